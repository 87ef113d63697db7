use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{GpuLight, Light, LightHandle, LightSet};
use crate::camera::{CameraError, Frustum, View};

/// The lights of a forward pass that uses no clusters: 1,040 bytes, valid as a std140 uniform block
/// and as an HLSL cbuffer.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ForwardLightBlock {
    /// The main directional light (black if there is none), the other directional lights, then the
    /// nearest visible local lights, nearest first. Unused entries are zero.
    pub lights: [GpuLight; ForwardLightBlock::CAPACITY],
    /// The directional entries, slot 0 included: at least 1.
    pub directional_count: u32,
    /// The local entries, which follow the directional ones.
    pub local_count: u32,
    /// All the entries in use: the sum of the other two counts.
    pub count: u32,
    /// Zero. It rounds the block up to 16 bytes.
    pub padding: u32,
}

impl ForwardLightBlock {
    /// The number of entries.
    pub const CAPACITY: usize = 16;

    /// Chooses the lights for a view.
    pub fn new(lights: &LightSet, view: &View) -> Result<Self, CameraError> {
        Self::with_handles(lights, view).map(|(block, _)| block)
    }

    /// Like [`Self::new`], and also says which light each entry is.
    pub fn with_handles(
        lights: &LightSet,
        view: &View,
    ) -> Result<(Self, [Option<LightHandle>; Self::CAPACITY]), CameraError> {
        puffin::profile_scope!("forward block");
        view.validate()?;
        let mut block = Self::zeroed();
        let mut handles = [None; Self::CAPACITY];

        let black = (None, Light::directional(Vec3::NEG_Y, Vec3::ZERO, 0.0));
        let named = |(handle, light)| (Some(handle), light);
        let main = lights.main_directional().map_or(black, named);
        let directionals = std::iter::once(main).chain(lights.extra_directionals().map(named));
        let mut first_local = 0;
        for (handle, light) in directionals.take(Self::CAPACITY) {
            (handles[first_local], block.lights[first_local]) =
                (handle, GpuLight::template(&light));
            first_local += 1;
        }

        let frustum = Frustum::from_clip_from_world(view.camera.clip_from_relative());
        let (eye, root_exposure) = (view.camera.position(), view.exposure.sqrt());
        let mut distances = [f32::INFINITY; Self::CAPACITY];
        distances[..first_local].fill(0.0);
        for row in 0..lights.local.enabled {
            let relative = lights.local.position(row) - eye;
            let distance = relative.length_squared();
            if distance < distances[Self::CAPACITY - 1] {
                let record = lights.local.record(row, relative, root_exposure);
                if record.reach > 0.0 && frustum.intersects_sphere(relative, record.reach) {
                    let at = distances.partition_point(|&other| other <= distance);
                    insert(&mut distances[at..], distance);
                    insert(&mut block.lights[at..], record);
                    insert(&mut handles[at..], Some(lights.local.details.handle[row]));
                }
            }
        }

        block.count = distances.partition_point(|distance| distance.is_finite()) as u32;
        block.directional_count = first_local as u32;
        block.local_count = block.count - block.directional_count;
        Ok((block, handles))
    }
}

/// Puts `value` first and drops the last entry.
fn insert<T>(entries: &mut [T], value: T) {
    entries.rotate_right(1);
    entries[0] = value;
}
