use std::sync::{Arc, OnceLock};

use crossbeam::queue::SegQueue;
use glam::Vec3;

use super::description::finite;
use super::{Light, LightError, LightHandle, LightSet};

/// Names a light in a [`LightQueue`]'s edits, even before its addition has been applied. A
/// [`LightHandle`] converts into one.
#[derive(Clone, Debug)]
pub struct QueuedLight(QueuedHandle);

#[derive(Clone, Debug)]
enum QueuedHandle {
    Known(LightHandle),
    Pending(Arc<OnceLock<LightHandle>>),
}

impl QueuedLight {
    /// The light's handle, once the set has taken it.
    pub fn handle(&self) -> Option<LightHandle> {
        match &self.0 {
            QueuedHandle::Known(handle) => Some(*handle),
            QueuedHandle::Pending(cell) => cell.get().copied(),
        }
    }
}

impl From<LightHandle> for QueuedLight {
    fn from(handle: LightHandle) -> Self {
        Self(QueuedHandle::Known(handle))
    }
}

impl From<&QueuedLight> for QueuedLight {
    fn from(light: &QueuedLight) -> Self {
        light.clone()
    }
}

#[derive(Debug)]
enum LightEdit {
    Add(Arc<OnceLock<LightHandle>>, Light),
    Set(QueuedLight, Light),
    Move(QueuedLight, Vec3),
    Enable(QueuedLight, bool),
    Remove(QueuedLight),
}

/// Carries light edits from any thread to the one that owns the [`LightSet`], without a lock.
/// Clones share one queue, and edits are applied in the order in which they were made.
///
/// ```
/// use froxel::{Light, LightQueue, LightSet, glam::Vec3};
///
/// let (mut lights, queue) = (LightSet::new(), LightQueue::new());
/// let edits = queue.clone();
/// let game = std::thread::spawn(move || {
///     let torch = edits.add(Light::point(Vec3::ZERO, Vec3::ONE, 50.0))?;
///     edits.set_position(&torch, Vec3::Y)
/// });
/// game.join().unwrap()?;
/// queue.drain_into(&mut lights)?;
/// assert_eq!(lights.iter().next().unwrap().1.position, Vec3::Y);
/// # Ok::<(), froxel::LightError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct LightQueue(Arc<SegQueue<LightEdit>>);

impl LightQueue {
    /// An empty queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Queues [`LightSet::add`]. A bad light is refused at once.
    pub fn add(&self, light: Light) -> Result<QueuedLight, LightError> {
        light.validate()?;
        let cell = Arc::new(OnceLock::new());
        self.0.push(LightEdit::Add(cell.clone(), light));
        Ok(QueuedLight(QueuedHandle::Pending(cell)))
    }

    /// Queues [`LightSet::set`]. A bad light is refused at once.
    pub fn set(&self, target: impl Into<QueuedLight>, light: Light) -> Result<(), LightError> {
        light.validate()?;
        self.0.push(LightEdit::Set(target.into(), light));
        Ok(())
    }

    /// Queues [`LightSet::set_position`]. A bad position is refused at once.
    pub fn set_position(
        &self,
        target: impl Into<QueuedLight>,
        position: Vec3,
    ) -> Result<(), LightError> {
        finite("position", position.is_finite())?;
        self.0.push(LightEdit::Move(target.into(), position));
        Ok(())
    }

    /// Queues [`LightSet::set_enabled`].
    pub fn set_enabled(&self, target: impl Into<QueuedLight>, enabled: bool) {
        self.0.push(LightEdit::Enable(target.into(), enabled));
    }

    /// Queues [`LightSet::remove`].
    pub fn remove(&self, target: impl Into<QueuedLight>) {
        self.0.push(LightEdit::Remove(target.into()));
    }

    /// Applies the edits that were queued before the call, and returns their number. One that fails
    /// does not stop the others; the first failure is returned after all have been tried.
    pub fn drain_into(&self, lights: &mut LightSet) -> Result<usize, LightError> {
        puffin::profile_scope!("light edits");
        // Counting first keeps a busy producer from holding up the frame.
        let count = self.0.len();
        let mut outcome = Ok(count);
        for edit in std::iter::from_fn(|| self.0.pop()).take(count) {
            let applied = edit.apply(lights);
            outcome = outcome.and_then(|count| applied.map(|()| count));
        }
        outcome
    }
}

impl LightEdit {
    fn apply(self, lights: &mut LightSet) -> Result<(), LightError> {
        let handle = |target: QueuedLight| target.handle().ok_or(LightError::StaleHandle);
        match self {
            Self::Add(cell, light) => lights.add(light).map(|added| _ = cell.set(added)),
            Self::Set(target, light) => lights.set(handle(target)?, light),
            Self::Move(target, position) => lights.set_position(handle(target)?, position),
            Self::Enable(target, enabled) => lights.set_enabled(handle(target)?, enabled),
            Self::Remove(target) => lights.remove(handle(target)?).map(drop),
        }
    }
}
