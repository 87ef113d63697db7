//! Simulates the next frame on a thread of its own while this one is drawn.
//!
//! Two snapshots take turns. While the renderer reads one, the other travels to the simulation
//! thread with the next request, and comes back filled:
//!
//! ```text
//! simulation   | step 2, copy to B |  | step 3, copy to A |
//! rendering    | draw 1 from A        | draw 2 from B        |
//! ```

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, Sender, bounded};

use super::playback::Stage;
use crate::camera::Camera;
use crate::light::{LightError, LightQueue};
use crate::scene::Scene;

type Edit = Box<dyn FnOnce(&mut Stage) + Send>;

/// A stage as one step of a [`Simulation`] left it.
#[derive(Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// What to draw.
    pub scene: Scene,
    /// The stage's cameras. Any other camera, such as one moved by this frame's input, works too.
    pub cameras: Vec<Camera>,
    /// How long the edits, the step and this copy took.
    pub duration: Duration,
    /// The first of this step's queued light edits that failed. The others were applied.
    pub light_error: Option<LightError>,
}

impl Snapshot {
    fn copy(&mut self, stage: &Stage) {
        puffin::profile_scope!("snapshot");
        self.scene.clone_from(&stage.scene);
        self.cameras.clone_from(&stage.cameras);
    }
}

/// What travels to the thread and back.
#[derive(Default)]
struct Parcel {
    seconds: f64,
    edits: Vec<Edit>,
    snapshot: Snapshot,
}

/// Owns a [`Stage`] on a thread that stays one frame ahead of the renderer.
///
/// ```
/// use froxel::{Light, Stage, glam::Vec3, scene::Simulation};
///
/// let mut simulation = Simulation::start(Stage::default(), Stage::set_time)?;
/// simulation.lights().add(Light::point(Vec3::Y, Vec3::ONE, 50.0))?;
/// simulation.advance(0.016);
/// let frame = simulation.advance(0.033);
/// assert_eq!(frame.scene.lights.len(), 1); // and `renderer.render(&frame.scene, &camera)`
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    current: Snapshot,
    edits: Vec<Edit>,
    lights: LightQueue,
    finished: Receiver<Parcel>,
    thread: Option<(Sender<Parcel>, JoinHandle<()>)>,
}

impl Simulation {
    /// Moves the stage to a new thread, where `step` poses it for each time that
    /// [`Self::advance`] names. It fails if the system will not start a thread.
    pub fn start(
        mut stage: Stage,
        mut step: impl FnMut(&mut Stage, f64) + Send + 'static,
    ) -> std::io::Result<Self> {
        let (requests, requested) = bounded::<Parcel>(1);
        let (finish, finished) = bounded(1);
        let (mut current, mut first) = (Snapshot::default(), Parcel::default());
        current.copy(&stage);
        first.snapshot.copy(&stage);
        let lights = LightQueue::new();
        let queue = lights.clone();
        let thread = thread::Builder::new().name("simulation".into()).spawn(move || {
            finish.send(first).ok();
            for mut parcel in requested {
                let start = Instant::now();
                {
                    puffin::profile_scope!("simulate");
                    parcel.edits.drain(..).for_each(|edit| edit(&mut stage));
                    parcel.snapshot.light_error = queue.drain_into(&mut stage.scene.lights).err();
                    step(&mut stage, parcel.seconds);
                    parcel.snapshot.copy(&stage);
                }
                parcel.snapshot.duration = start.elapsed();
                finish.send(parcel).ok();
            }
        })?;
        Ok(Self { current, edits: Vec::new(), lights, finished, thread: Some((requests, thread)) })
    }

    /// Waits for the step in progress, starts the step for `seconds`, and returns the finished one.
    /// The first call returns the stage as it was given.
    ///
    /// # Panics
    /// If the step or an edit panicked.
    pub fn advance(&mut self, seconds: f64) -> &Snapshot {
        puffin::profile_scope!("wait for the simulation");
        let Ok(mut parcel) = self.finished.recv() else {
            let panic = self.stop().err();
            std::panic::resume_unwind(panic.unwrap_or_else(|| Box::new("the simulation has ended")))
        };
        parcel.seconds = seconds;
        std::mem::swap(&mut parcel.snapshot, &mut self.current);
        std::mem::swap(&mut parcel.edits, &mut self.edits);
        if let Some((requests, _)) = &self.thread {
            requests.send(parcel).ok();
        }
        &self.current
    }

    /// The snapshot that [`Self::advance`] last returned.
    pub fn current(&self) -> &Snapshot {
        &self.current
    }

    /// Changes the stage before the step that the next [`Self::advance`] starts.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Stage) + Send + 'static) {
        self.edits.push(Box::new(edit));
    }

    /// Light edits that are applied before each step. Any thread may hold a clone.
    pub fn lights(&self) -> &LightQueue {
        &self.lights
    }

    fn stop(&mut self) -> thread::Result<()> {
        let Some((requests, thread)) = self.thread.take() else { return Ok(()) };
        drop(requests);
        thread.join()
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        self.stop().ok();
    }
}
