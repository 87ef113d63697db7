//! The local lights, as a structure of arrays. Enabled lights fill the first rows, so a build never
//! sees a disabled one.

use glam::Vec3;
use rayon::prelude::*;

use super::{GpuLight, Light, LightHandle};

/// Rows in one job of a column update: enough to pay for waking a thread.
const UPDATE_ROWS: usize = 4096;

/// Declares the columns once, for every operation that treats them alike.
macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Columns {
            /// World x, y and z.
            pub position: [Vec<f32>; 3],
            $($(#[$doc])* pub $name: Vec<$type>,)*
            /// How many of the first rows are enabled.
            pub enabled: usize,
            /// How many rows have a `glow`. Without any, the cull leaves that column unread.
            pub glowing: usize,
        }

        impl Columns {
            fn swap(&mut self, a: usize, b: usize) {
                self.position.iter_mut().for_each(|axis| axis.swap(a, b));
                $(self.$name.swap(a, b);)*
            }

            fn truncate(&mut self, len: usize) {
                self.position.iter_mut().for_each(|axis| axis.truncate(len));
                $(self.$name.truncate(len);)*
            }

            /// Copies everything but the positions, reusing the allocations.
            pub(super) fn clone_properties_from(&mut self, source: &Self) {
                $(self.$name.clone_from(&source.$name);)*
                (self.enabled, self.glowing) = (source.enabled, source.glowing);
            }
        }
    };
}

columns! {
    /// The fixed part of the bounding sphere's radius. Its sign bit is set if the light fills only a
    /// cone of that sphere, so that a build reads no more than this of a point light.
    reach: f32,
    /// The part of the radius that grows with the root of the exposure.
    glow: f32,
    tag: u32,
    handle: LightHandle,
    /// See [`GpuLight::template`].
    template: GpuLight,
    /// The light as it was given, but for its position.
    description: Light,
}

impl Columns {
    pub fn len(&self) -> usize {
        self.handle.len()
    }

    #[inline(always)]
    pub fn position(&self, row: usize) -> Vec3 {
        Vec3::new(self.position[0][row], self.position[1][row], self.position[2][row])
    }

    /// The finished record of a row that lies at `relative` from the camera.
    #[inline(always)]
    pub fn record(&self, row: usize, relative: Vec3, root_exposure: f32) -> GpuLight {
        self.template[row].placed(relative, root_exposure)
    }

    pub(super) fn light(&self, row: usize) -> Light {
        Light { position: self.position(row), ..self.description[row] }
    }

    pub(super) fn set_position(&mut self, row: usize, position: Vec3) {
        for (axis, value) in self.position.iter_mut().zip(position.to_array()) {
            axis[row] = value;
        }
    }

    /// Adds a light. `moved` hears the new row of every light whose row changes, this one included.
    pub(super) fn push(
        &mut self,
        handle: LightHandle,
        light: &Light,
        mut moved: impl FnMut(LightHandle, usize),
    ) {
        let row = self.len();
        self.position.iter_mut().for_each(|axis| axis.push(0.0));
        self.reach.push(0.0);
        self.glow.push(0.0);
        self.tag.push(0);
        self.handle.push(handle);
        self.template.push(GpuLight::default());
        self.description.push(*light);
        moved(handle, row);
        self.set(row, light, moved);
    }

    pub(super) fn set(&mut self, row: usize, light: &Light, moved: impl FnMut(LightHandle, usize)) {
        let template = GpuLight::template(light);
        let (reach, glow) = light.reach_terms();
        let is_cone = matches!(template.flags, GpuLight::SPOT | GpuLight::AREA);
        self.glowing = self.glowing + usize::from(glow > 0.0) - usize::from(self.glow[row] > 0.0);
        self.set_position(row, light.position);
        self.reach[row] = reach.copysign(if is_cone { -1.0 } else { 1.0 });
        self.glow[row] = glow;
        self.tag[row] = light.tag;
        self.template[row] = template;
        self.description[row] = *light;
        self.set_enabled(row, light.enabled, moved);
    }

    /// Returns the light's new row.
    pub(super) fn set_enabled(
        &mut self,
        row: usize,
        enabled: bool,
        mut moved: impl FnMut(LightHandle, usize),
    ) -> usize {
        self.description[row].enabled = enabled;
        if enabled == (row < self.enabled) {
            return row;
        }
        let boundary = if enabled { self.enabled } else { self.enabled - 1 };
        self.enabled = boundary + usize::from(enabled);
        self.exchange(row, boundary, &mut moved);
        boundary
    }

    pub(super) fn remove(&mut self, row: usize, mut moved: impl FnMut(LightHandle, usize)) {
        let row = self.set_enabled(row, false, &mut moved);
        let last = self.len() - 1;
        self.glowing -= usize::from(self.glow[row] > 0.0);
        self.exchange(row, last, &mut moved);
        self.truncate(last);
    }

    fn exchange(&mut self, a: usize, b: usize, moved: &mut impl FnMut(LightHandle, usize)) {
        if a != b {
            self.swap(a, b);
            moved(self.handle[a], a);
            moved(self.handle[b], b);
        }
    }

    pub(super) fn update_positions(&mut self, update: impl Fn(u32, Vec3) -> Vec3 + Sync) {
        let [x, y, z] = &mut self.position;
        let job = |(x, y, z, tags): (&mut [f32], &mut [f32], &mut [f32], &[u32])| {
            puffin::profile_scope!("update positions");
            for (((x, y), z), &tag) in x.iter_mut().zip(y).zip(z).zip(tags) {
                (*x, *y, *z) = update(tag, Vec3::new(*x, *y, *z)).into();
            }
        };
        if self.tag.len() <= UPDATE_ROWS {
            return job((x, y, z, &self.tag));
        }
        let [x, y, z] = [x, y, z].map(|axis| axis.par_chunks_mut(UPDATE_ROWS));
        (x, y, z, self.tag.par_chunks(UPDATE_ROWS)).into_par_iter().for_each(job);
    }

    pub(super) fn update_directions(&mut self, update: impl Fn(u32, Vec3) -> Vec3 + Sync) {
        let rows = (&mut self.description, &mut self.template).into_par_iter();
        rows.with_min_len(UPDATE_ROWS).for_each(|(light, template)| {
            if template.kind() == GpuLight::SPOT {
                let direction = update(light.tag, light.direction);
                if let Some(unit) = direction.try_normalize() {
                    (light.direction, template.direction) = (direction, unit);
                }
            }
        });
    }
}
