//! The local lights, as a structure of arrays. Enabled lights fill the first rows, so a build never
//! sees a disabled one.

use std::sync::Arc;

use glam::Vec3;

use super::{GpuLight, Light, LightHandle, LightKind};
use crate::jobs::Workers;

/// Rows in one job of a column update: enough to pay for waking a thread.
const UPDATE_ROWS: usize = 4096;

/// Declares a group of columns once, for every operation that treats them alike.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($(#[$note:meta])* $name:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $table {
            $($(#[$note])* pub $name: Vec<$type>,)*
        }

        impl $table {
            fn push(&mut self, $($name: $type),*) {
                $(self.$name.push($name);)*
            }

            fn swap(&mut self, a: usize, b: usize) {
                $(self.$name.swap(a, b);)*
            }

            fn pop(&mut self) {
                $(self.$name.pop();)*
            }

            fn copy_from(&mut self, source: &Self) {
                $(self.$name.clone_from(&source.$name);)*
            }
        }
    };
}

table! {
    /// The volume that each light fills: all that a build reads before it packs.
    Bounds {
        x: f32,
        y: f32,
        z: f32,
        /// The fixed part of the bounding sphere's radius. Its sign bit is set if the light fills
        /// only a cone of that sphere.
        reach: f32,
        /// The part of the radius that grows with the root of the exposure.
        glow: f32,
        /// The cone's unit axis, and the tangent of half its half-angle.
        cone: [f32; 4],
    }
}

/// A [`GpuLight::template`] in a cache line of its own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Template(GpuLight);

table! {
    /// Everything else about each light.
    Details {
        tag: u32,
        handle: LightHandle,
        /// The handle's index again, so that a gather of them touches a third of the memory.
        slot: u32,
        template: Template,
        /// The light as it was given, but for its position.
        description: Light,
    }
}

#[derive(Debug, Default)]
pub(crate) struct Columns {
    /// Shared with a build's threads while it runs, and with nobody otherwise.
    pub bounds: Arc<Bounds>,
    pub details: Details,
    /// How many of the first rows are enabled.
    pub enabled: usize,
    /// How many rows have a `glow`. Without any, the cull leaves that column unread.
    pub glowing: usize,
    /// The area lights among all rows.
    pub areas: usize,
    /// The rows that cast no shadow.
    pub shadowless: usize,
}

impl Columns {
    pub fn len(&self) -> usize {
        self.details.handle.len()
    }

    #[inline(always)]
    pub fn position(&self, row: usize) -> Vec3 {
        Vec3::new(self.bounds.x[row], self.bounds.y[row], self.bounds.z[row])
    }

    /// The finished record of a row that lies at `relative` from the camera.
    #[inline(always)]
    pub fn record(&self, row: usize, relative: Vec3, root_exposure: f32) -> GpuLight {
        self.details.template[row].0.placed(relative, root_exposure)
    }

    /// Starts to bring a row's record into the cache.
    #[inline(always)]
    pub fn prefetch_record(&self, row: usize) {
        prefetch_index::prefetch_index(&self.details.template, row);
    }

    pub(super) fn light(&self, row: usize) -> Light {
        Light { position: self.position(row), ..self.details.description[row] }
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        Arc::make_mut(&mut self.bounds).copy_from(&source.bounds);
        self.details.copy_from(&source.details);
        (self.enabled, self.glowing, self.areas) = (source.enabled, source.glowing, source.areas);
        self.shadowless = source.shadowless;
    }

    pub(super) fn copy_positions_from(&mut self, source: &Self) {
        let Bounds { x, y, z, .. } = Arc::make_mut(&mut self.bounds);
        x.clone_from(&source.bounds.x);
        y.clone_from(&source.bounds.y);
        z.clone_from(&source.bounds.z);
    }

    pub(super) fn set_position(&mut self, row: usize, position: Vec3) {
        let Bounds { x, y, z, .. } = Arc::make_mut(&mut self.bounds);
        (x[row], y[row], z[row]) = position.into();
    }

    /// Adds a light. `moved` hears the new row of every light whose row changes, this one included.
    pub(super) fn push(
        &mut self,
        handle: LightHandle,
        light: &Light,
        mut moved: impl FnMut(LightHandle, usize),
    ) {
        let row = self.len();
        Arc::make_mut(&mut self.bounds).push(0.0, 0.0, 0.0, 0.0, 0.0, [0.0; 4]);
        self.details.push(0, handle, handle.slot, Template::default(), *light);
        moved(handle, row);
        self.set(row, light, moved);
    }

    pub(super) fn set(&mut self, row: usize, light: &Light, moved: impl FnMut(LightHandle, usize)) {
        let template = GpuLight::template(light);
        let (reach, glow) = light.reach_terms();
        let spread = bounding_spread(light.kind);
        let bounds = Arc::make_mut(&mut self.bounds);
        self.glowing = self.glowing + usize::from(glow > 0.0) - usize::from(bounds.glow[row] > 0.0);
        (bounds.x[row], bounds.y[row], bounds.z[row]) = light.position.into();
        bounds.reach[row] = reach.copysign(if spread.is_some() { -1.0 } else { 1.0 });
        bounds.glow[row] = glow;
        bounds.cone[row] = template.direction.extend(spread.unwrap_or(0.0)).to_array();
        self.details.tag[row] = light.tag;
        let before = std::mem::replace(&mut self.details.template[row].0, template);
        self.areas = self.areas + area_count(&template) - area_count(&before);
        self.shadowless = self.shadowless + shadowless_count(&template) - shadowless_count(&before);
        self.details.description[row] = *light;
        self.set_enabled(row, light.enabled, moved);
    }

    /// Returns the light's new row.
    pub(super) fn set_enabled(
        &mut self,
        row: usize,
        enabled: bool,
        mut moved: impl FnMut(LightHandle, usize),
    ) -> usize {
        self.details.description[row].enabled = enabled;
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
        self.glowing -= usize::from(self.bounds.glow[row] > 0.0);
        self.areas -= area_count(&self.details.template[row].0);
        self.shadowless -= shadowless_count(&self.details.template[row].0);
        self.exchange(row, self.len() - 1, &mut moved);
        Arc::make_mut(&mut self.bounds).pop();
        self.details.pop();
    }

    fn exchange(&mut self, a: usize, b: usize, moved: &mut impl FnMut(LightHandle, usize)) {
        if a != b {
            Arc::make_mut(&mut self.bounds).swap(a, b);
            self.details.swap(a, b);
            moved(self.details.handle[a], a);
            moved(self.details.handle[b], b);
        }
    }

    /// `keys` picks the column that tells `update` which light it has.
    pub(super) fn update_positions<K: Copy + Sync>(
        &mut self,
        keys: impl FnOnce(&Details) -> &[K],
        update: impl Fn(K, Vec3) -> Vec3 + Sync,
    ) {
        let Bounds { x, y, z, .. } = Arc::make_mut(&mut self.bounds);
        let [x, y, z] = [x, y, z].map(|axis| axis.chunks_mut(UPDATE_ROWS));
        let jobs = x.zip(y).zip(z).zip(keys(&self.details).chunks(UPDATE_ROWS));
        Workers::Current.for_each(jobs, |(((x, y), z), keys)| {
            puffin::profile_scope!("update positions");
            for (((x, y), z), &key) in x.iter_mut().zip(y).zip(z).zip(keys) {
                (*x, *y, *z) = update(key, Vec3::new(*x, *y, *z)).into();
            }
        });
    }

    pub(super) fn update_directions(&mut self, update: impl Fn(u32, Vec3) -> Vec3 + Sync) {
        let cones = Arc::make_mut(&mut self.bounds).cone.chunks_mut(UPDATE_ROWS);
        let lights = self.details.description.chunks_mut(UPDATE_ROWS);
        let jobs = lights.zip(self.details.template.chunks_mut(UPDATE_ROWS)).zip(cones);
        Workers::Current.for_each(jobs, |((lights, templates), cones)| {
            puffin::profile_scope!("update directions");
            for ((light, Template(template)), cone) in lights.iter_mut().zip(templates).zip(cones) {
                if template.kind() == GpuLight::SPOT {
                    let direction = update(light.tag, light.direction);
                    if let Some(unit) = direction.try_normalize() {
                        (light.direction, template.direction) = (direction, unit);
                        unit.write_to_slice(cone);
                    }
                }
            }
        });
    }
}

/// The tangent of half the half-angle of a cone around all that a light reaches, if one is of use.
fn bounding_spread(kind: LightKind) -> Option<f32> {
    let half_angle = match kind {
        LightKind::Spot { outer, .. } => outer,
        LightKind::Area { two_sided: false, .. } => std::f32::consts::FRAC_PI_2,
        _ => return None,
    };
    // Widening covers the builder's rounding. Its maths is ill-conditioned just short of a
    // half-space, so such a cone is opened to just past one.
    let widened = half_angle + 0.002;
    let widened = if widened > 1.545 { widened.max(1.572) } else { widened };
    (widened < 2.6).then(|| (widened / 2.0).tan())
}

fn area_count(record: &GpuLight) -> usize {
    usize::from(record.kind() == GpuLight::AREA)
}

fn shadowless_count(record: &GpuLight) -> usize {
    usize::from(record.flags & GpuLight::NO_SHADOW != 0)
}
