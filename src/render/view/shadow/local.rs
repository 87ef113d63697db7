//! Shadows of local lights: which lights get one, how large its maps are, and when they are redrawn.

use std::collections::{HashMap, HashSet};

use glam::{Mat4, UVec2, Vec3, Vec3A, Vec4};

use super::atlas::Atlas;
use super::map::{AtlasPlan, Map, Redraw, ShadowView};
use crate::render::view::shot::Shot;
use crate::render::world::{Bounds, Instances, World};
use crate::{
    Frustum, Light, LightHandle, LightKind, Projection, View, jobs::Workers, scene::Revision,
};

const SMALLEST_MAP: u32 = 16;
/// Texels by which a map reaches past its face, for the filter.
const MARGIN: f32 = 2.0;
/// A wider spot is drawn as a cube, since one map would stretch too far.
const WIDEST_SINGLE_MAP: f32 = 1.1;
const FADE_SECONDS: f32 = 0.3;
/// How much more a light must matter than a shadowed one to take its place.
const INCUMBENCY: f32 = 1.3;

/// What `shadows.wgsl` finds in a shadowed light's flags.
pub(in crate::render) type ShadowFlags = Vec<(LightHandle, u32)>;
const IS_CUBE: u32 = 1 << 8;
const VIEW_SHIFT: u32 = 9;

/// All that a light's maps depend on, but for its range.
#[derive(Clone, Copy, PartialEq)]
struct Beam {
    position: Vec3,
    direction: Vec3,
    half_angle: f32,
}

impl Beam {
    fn new(light: &Light) -> Self {
        use std::f32::consts::{FRAC_PI_2, PI};
        let (direction, half_angle) = match light.kind {
            LightKind::Spot { outer, .. } => (light.direction, outer),
            LightKind::Area { two_sided: false, .. } => (light.direction, FRAC_PI_2),
            _ => (Vec3::NEG_Z, PI),
        };
        Self {
            position: light.position,
            direction: direction.normalize_or(Vec3::NEG_Z),
            half_angle,
        }
    }

    fn faces(&self) -> usize {
        if self.half_angle <= WIDEST_SINGLE_MAP { 1 } else { 6 }
    }

    fn reaches(&self, bounds: &Bounds, reach: f32) -> bool {
        let offset = bounds.center - Vec3A::from(self.position);
        (offset.abs() - bounds.half_size).max(Vec3A::ZERO).length_squared() <= reach * reach && {
            let (axis, (sin, cos)) = (self.direction.into(), self.half_angle.sin_cos());
            cos * offset.cross(axis).length() - sin * offset.dot(axis) <= bounds.half_size.length()
        }
    }

    fn map(&self, face: usize, reach: f32, area: crate::gpu::Rect, atlas_size: u32) -> Map {
        const CUBE: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
        let (forward, tangent) = match self.faces() {
            1 => (self.direction, self.half_angle.tan().max(1e-4)),
            _ => (CUBE[face], 1.0),
        };
        let texels = area.size.x as f32;
        let window = glam::Vec2::splat(tangent * texels / (texels - 2.0 * MARGIN));
        let lens = Projection::perspective_off_center(
            -window,
            window,
            (reach * 0.002).clamp(1e-4, 0.05),
            f32::INFINITY,
        );
        let (up, right) = forward.any_orthonormal_pair();
        let view =
            Mat4::from_cols(right.extend(0.0), up.extend(0.0), -forward.extend(0.0), Vec4::W)
                .transpose();
        Map::new(
            lens.clip_from_view() * view,
            self.position,
            window.x,
            area,
            UVec2::splat(atlas_size),
        )
    }
}

struct Candidate {
    handle: LightHandle,
    beam: Beam,
    reach: f32,
    /// Exposure moves the range of a light that has none, so its maps hold a little more.
    headroom: f32,
    importance: f32,
    /// The side of a map whose texels are about as large as pixels.
    ideal_size: f32,
}

struct Shadowed {
    light: Candidate,
    strength: f32,
    size: u32,
    /// Empty until they are placed in the atlas.
    maps: Vec<Map>,
    /// The beam and the reach that the maps were drawn for.
    drawn: Option<(Beam, f32)>,
}

/// The lights that have a shadow, and the atlas that they share.
#[derive(Default)]
pub(super) struct LocalShadows {
    shadowed: Vec<Shadowed>,
    atlas: Atlas,
    /// Whether the last frame showed a light without the shadow that it asked for.
    contended: bool,
    /// Whether the next frame owes nothing to the last, so that no shadow fades.
    pub cut: bool,
}

impl LocalShadows {
    pub fn choose(&mut self, shot: &Shot) {
        puffin::profile_scope!("choose shadows");
        let (view, settings) = (&shot.view, &shot.settings.shadows);
        if self.atlas.size != settings.atlas_size || settings.local_lights < self.shadowed.len() {
            *self = Self { atlas: Atlas::new(settings.atlas_size), ..Self::default() };
        }
        let cut = std::mem::take(&mut self.cut);
        let frustum = Frustum::from_clip_from_world(view.camera.clip_from_relative());
        let places: HashMap<_, _> =
            self.shadowed.iter().enumerate().map(|(at, held)| (held.light.handle, at)).collect();
        let mut candidates: Vec<_> = (shot.scene.lights.shadow_casters())
            .filter(|(_, light)| {
                frustum.intersects_sphere(
                    light.position - view.camera.position(),
                    light.reach(view.exposure),
                )
            })
            .map(|(handle, light)| Candidate::new(handle, &light, view, shot.output_size.y))
            .collect();
        for candidate in
            candidates.iter_mut().filter(|candidate| !cut && places.contains_key(&candidate.handle))
        {
            candidate.importance *= INCUMBENCY;
        }
        candidates.sort_by(|a, b| b.importance.total_cmp(&a.importance));

        let (step, wanted) =
            (if cut { 2.0 } else { shot.clock.elapsed / FADE_SECONDS }, candidates.len());
        let mut in_view = HashSet::new();
        let mut newcomers = Vec::new();
        for (rank, light) in candidates.into_iter().enumerate() {
            let chosen = rank < settings.local_lights;
            match places.get(&light.handle).map(|&at| &mut self.shadowed[at]) {
                Some(held) => {
                    in_view.insert(light.handle);
                    held.strength = (held.strength + if chosen { step } else { -step }).min(1.0);
                    held.light = light;
                }
                None if chosen => newcomers.push(light),
                None => {}
            }
        }
        for gone in self
            .shadowed
            .extract_if(.., |held| held.strength < 0.0 || !in_view.contains(&held.light.handle))
        {
            gone.maps.iter().for_each(|map| self.atlas.give_back(map.area));
        }
        // A light that has only now come into view has no unshadowed look to fade from.
        let strength = if self.contended { step.min(1.0) } else { 1.0 };
        let room = settings.local_lights - self.shadowed.len();
        let admit = |light| Shadowed { light, strength, size: 0, maps: Vec::new(), drawn: None };
        self.shadowed.extend(newcomers.into_iter().take(room).map(admit));
        self.contended = wanted > self.shadowed.len();
        self.fit_sizes();
        while !self.place_maps() {
            // The free space is in pieces. From an empty atlas, what `fit_sizes` chose always fits.
            self.atlas = Atlas::new(self.atlas.size);
            self.shadowed.iter_mut().for_each(|held| held.maps.clear());
        }
    }

    /// Sizes follow the screen, and all shrink together while they do not fit.
    fn fit_sizes(&mut self) {
        let atlas_size = self.atlas.size;
        let size_at = |held: &Shadowed, scale: f32| {
            let ideal = held.light.ideal_size.min(atlas_size as f32 / 4.0);
            // A size is kept within a factor of two, so that a swaying camera redraws nothing.
            let near_enough = (0.5 * ideal..2.0 * ideal).contains(&(held.size as f32));
            let wanted = if near_enough { held.size } else { ideal.log2().round().exp2() as u32 };
            wanted.min(1 << ((2.0 * ideal * scale) as u32).max(1).ilog2()).max(SMALLEST_MAP)
        };
        let area = |scale| -> u64 {
            self.shadowed
                .iter()
                .map(|held| held.light.beam.faces() as u64 * u64::from(size_at(held, scale)).pow(2))
                .sum()
        };
        let mut scale = 1.0;
        while area(scale) > u64::from(atlas_size).pow(2) {
            scale *= 0.84;
        }
        for held in &mut self.shadowed {
            held.size = size_at(held, scale);
            if held.maps.len() != held.light.beam.faces() || held.maps[0].area.size.x != held.size {
                held.maps.drain(..).for_each(|map| self.atlas.give_back(map.area));
            }
        }
    }

    fn place_maps(&mut self) -> bool {
        let mut unplaced: Vec<_> =
            self.shadowed.iter_mut().filter(|held| held.maps.is_empty()).collect();
        unplaced.sort_by_key(|held| std::cmp::Reverse(held.size));
        for held in unplaced {
            held.drawn = None;
            for face in 0..held.light.beam.faces() {
                let Some(area) = self.atlas.take(held.size) else { return false };
                held.maps.push(held.light.beam.map(face, held.light.reach, area, self.atlas.size));
            }
        }
        true
    }

    /// The flags of each shadowed light, when its views follow `first_view` others.
    pub fn flags(&self, first_view: u32) -> ShadowFlags {
        let flags = |held: &Shadowed, view: u32| {
            (view + 1) << VIEW_SHIFT | if held.maps.len() > 1 { IS_CUBE } else { 0 }
        };
        self.shadowed
            .iter()
            .zip(self.first_views(first_view))
            .map(|(held, view)| (held.light.handle, flags(held, view)))
            .collect()
    }

    fn first_views(&self, first_view: u32) -> Vec<u32> {
        let starts = self.shadowed.iter().scan(first_view, |next, held| {
            Some(std::mem::replace(next, *next + held.maps.len() as u32))
        });
        starts.collect()
    }

    /// Also returns how many lights have a map to redraw.
    pub fn plan(
        &mut self,
        world: &World,
        since: Revision,
        first_view: u32,
        workers: Workers,
    ) -> (AtlasPlan, usize) {
        puffin::profile_scope!("local shadows");
        let (first_views, atlas_size) = (self.first_views(first_view), self.atlas.size);
        let jobs = self.shadowed.iter_mut().zip(first_views);
        let redraws = workers
            .map(jobs, |(held, view)| held.redraws(&world.instances, since, view, atlas_size));
        let redrawn = redraws.iter().filter(|redraws| !redraws.is_empty()).count();
        let views = |held: &Shadowed| {
            let strength = held.strength;
            held.maps.iter().map(move |map| ShadowView { strength, ..map.view }).collect::<Vec<_>>()
        };
        let views = self.shadowed.iter().flat_map(views).collect();
        let redraws: Vec<_> = redraws.into_iter().flatten().collect();
        (AtlasPlan::new(world, UVec2::splat(atlas_size), views, &redraws), redrawn)
    }
}

impl Candidate {
    fn new(handle: LightHandle, light: &Light, view: &View, height: u32) -> Self {
        let (beam, reach) = (Beam::new(light), light.reach(view.exposure));
        let distance = light.position.distance(view.camera.position());
        let (bottom, top) = view.camera.projection.window_at(distance.max(reach));
        // The share of the screen's height that the light's range spans.
        let on_screen = (reach / (top.y - bottom.y)).min(1.0);
        let candela = match light.kind {
            LightKind::Area { size, .. } => light.intensity * size.element_product(),
            _ => light.intensity,
        };
        let spread = if beam.faces() == 1 { beam.half_angle.tan().clamp(0.25, 2.0) } else { 1.0 };
        Self {
            handle,
            beam,
            reach,
            headroom: if light.range.is_finite() { 1.0 } else { 1.5 },
            importance: candela * light.color.max_element() / (distance * distance + 1.0),
            ideal_size: (on_screen * spread * height as f32).max(SMALLEST_MAP as f32),
        }
    }
}

impl Shadowed {
    fn is_as_drawn(&self) -> bool {
        self.drawn.is_some_and(|(beam, reach)| beam == self.light.beam && reach >= self.light.reach)
    }

    fn redraws(
        &mut self,
        instances: &Instances,
        since: Revision,
        first_view: u32,
        atlas_size: u32,
    ) -> Vec<Redraw> {
        let disturbed = instances.disturbed_since(since);
        let moved = !self.is_as_drawn() || disturbed.is_none();
        let (beam, reach) = match self.drawn {
            Some(drawn) if !moved => drawn,
            _ => *self.drawn.insert((self.light.beam, self.light.reach * self.light.headroom)),
        };
        let mut stale = [moved; 6];
        for (face, map) in self.maps.iter_mut().enumerate().filter(|_| moved) {
            *map = beam.map(face, self.light.reach, map.area, atlas_size);
        }
        for bounds in disturbed.into_iter().flatten().filter(|bounds| beam.reaches(bounds, reach)) {
            stale
                .iter_mut()
                .zip(&self.maps)
                .for_each(|(stale, map)| *stale = *stale || map.volume.touches(bounds));
            if !stale[..self.maps.len()].contains(&false) {
                break;
            }
        }
        if !stale.contains(&true) {
            return Vec::new();
        }
        puffin::profile_scope!("cull casters");
        let near = instances.select(|bounds| beam.reaches(bounds, reach));
        let redraw = |(view, map): (u32, &Map)| Redraw {
            view,
            instances: near
                .iter()
                .copied()
                .filter(|&slot| map.volume.touches(instances.bounds(slot)))
                .collect(),
        };
        (first_view..)
            .zip(&self.maps)
            .zip(stale)
            .filter(|&(_, stale)| stale)
            .map(|(map, _)| redraw(map))
            .collect()
    }
}
