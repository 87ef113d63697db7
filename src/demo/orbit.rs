//! The paths of scattered things.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, Vec3};

use super::surfaces::SurfacePoint;
use crate::light::LightHandle;
use crate::scene::InstanceHandle;

/// Orbits share this many rhythms, so that a frame takes no sine per orbit.
const RHYTHMS: usize = 256;

/// The cosine and sine of each rhythm's angle at one moment.
pub struct Beat([Vec2; RHYTHMS]);

impl Beat {
    pub fn at(seconds: f64) -> Self {
        Self(std::array::from_fn(|rhythm| {
            let turns_per_second = 0.06 + 0.12 * rhythm as f64 / RHYTHMS as f64;
            Vec2::from_angle((seconds * turns_per_second).fract() as f32 * TAU)
        }))
    }

    pub fn of(&self, orbit: usize) -> Vec2 {
        self.0[orbit % RHYTHMS]
    }
}

/// An ellipse parallel to a surface.
#[derive(Clone, Copy)]
pub struct Orbit {
    pub center: Vec3,
    axes: [Vec3; 2],
}

impl Orbit {
    pub fn over(point: &SurfacePoint, height: f32, radius: f32, rng: &mut Rng) -> Self {
        let (u, v) = point.normal.any_orthonormal_pair();
        let start = Vec2::from_angle(rng.f32() * TAU);
        let major = (u * start.x + v * start.y) * radius;
        let minor = point.normal.cross(major) * (2.0 * rng.f32() - 1.0);
        Self { center: point.position + point.normal * height, axes: [major, minor] }
    }

    pub fn position(&self, beat: Vec2) -> Vec3 {
        self.center + self.axes[0] * beat.x + self.axes[1] * beat.y
    }
}

/// A generator for one item, so that items can be made in parallel and stay put as the count grows.
pub fn rng_for(seed: u64, item: usize) -> Rng {
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ item as u64);
    rng.fork()
}

pub trait Slotted: Copy + Eq {
    /// A small number that no other live handle has.
    fn slot(self) -> usize;
}

impl Slotted for LightHandle {
    fn slot(self) -> usize {
        self.index()
    }
}

impl Slotted for InstanceHandle {
    fn slot(self) -> usize {
        self.index()
    }
}

/// The numbers and orbits of scattered things, which a frame looks up by handle with no hashing.
#[derive(Clone)]
pub struct Orbits<H> {
    /// In the order of their numbers.
    handles: Vec<H>,
    by_slot: Vec<Option<(H, u32, Orbit)>>,
}

impl<H> Default for Orbits<H> {
    fn default() -> Self {
        Self { handles: Vec::new(), by_slot: Vec::new() }
    }
}

impl<H: Slotted> Orbits<H> {
    pub fn handles(&self) -> &[H] {
        &self.handles
    }

    pub fn push(&mut self, handle: H, orbit: Orbit) {
        self.by_slot.resize(self.by_slot.len().max(handle.slot() + 1), None);
        self.by_slot[handle.slot()] = Some((handle, self.handles.len() as u32, orbit));
        self.handles.push(handle);
    }

    /// `None` for a thing of the game's, also one that has taken a scattered thing's slot.
    #[inline]
    pub fn get(&self, handle: H) -> Option<(usize, &Orbit)> {
        let (owner, number, orbit) = self.by_slot.get(handle.slot())?.as_ref()?;
        (*owner == handle).then_some((*number as usize, orbit))
    }
}
