//! Rays that a game casts into its scene.

use glam::{Affine3A, Vec3};

use super::format::{Child, INSTANCE_INDEX, Link, WIDTH, places, used};
use super::mask;
use super::ray::{LocalRay, Ray};
use super::tree::{Contents, Tree};
use crate::jobs::Workers;
use crate::scene::{AlphaMode, InstanceHandle, Scene};

/// Where a ray first meets a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// What it hit.
    pub instance: InstanceHandle,
    /// Which triangle of the instance's mesh: its indices start at three times this.
    pub triangle: u32,
    /// Metres from the ray's origin.
    pub distance: f32,
    /// In world space.
    pub position: Vec3,
    /// The triangle's own unit normal in world space, on the side that the ray came from.
    pub normal: Vec3,
}

/// Rays.
///
/// They meet both sides of the triangles of visible instances, and pass where an alpha mask cuts a
/// surface away. Any number of threads may cast at once. The first ray builds a tree over the
/// scene, with help from rayon's current pool, and the first after an edit updates what changed.
/// A clone builds a tree of its own.
impl Scene {
    /// The nearest surface within `max_distance` metres, which may be infinite.
    ///
    /// `direction` may have any length. A ray that is not finite or has no direction hits nothing.
    ///
    /// ```
    /// # use froxel::{Instance, Material, Mesh, Scene, glam::{Affine3A, Vec3}};
    /// let mut scene = Scene::default();
    /// let mesh = scene.add_mesh(Mesh::cuboid(Vec3::splat(2.0)))?;
    /// let material = scene.add_material(Material::default())?;
    /// let cube = scene.add_instance(Instance::new(mesh, material, Affine3A::IDENTITY))?;
    ///
    /// let hit = scene.raycast(Vec3::Z * 5.0, Vec3::NEG_Z, f32::INFINITY).unwrap();
    /// assert_eq!((hit.instance, hit.distance, hit.normal), (cube, 4.0, Vec3::Z));
    /// # Ok::<(), froxel::scene::SceneError>(())
    /// ```
    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        let ray = Ray::new(origin.as_dvec3(), direction.as_dvec3())?;
        cast(self, self.ray_tree(), &ray, [0.0, max_distance.into()], Goal::Nearest)
    }

    /// Whether one point can be seen from the other.
    ///
    /// Blended surfaces do not block the line, nor does a surface that an end merely lies on. A
    /// line that is not finite is clear.
    pub fn is_line_clear(&self, from: Vec3, to: Vec3) -> bool {
        let [start, end] = [from, to].map(Vec3::as_dvec3);
        let rounding = |point: glam::DVec3| point.length() * f64::from(f32::EPSILON);
        let length = start.distance(end);
        let span = [rounding(start) + length * 1e-7, length * (1.0 - 1e-7) - rounding(end)];
        let ray = Ray::new(start, end - start);
        ray.and_then(|ray| cast(self, self.ray_tree(), &ray, span, Goal::AnyUnblended)).is_none()
    }

    fn ray_tree(&self) -> &Tree {
        self.ray_tree.get(|outdated| {
            let mut tree = outdated.unwrap_or_else(|| Box::new(Tree::new(Contents::Visible)));
            tree.update(self, Workers::Current);
            tree
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Nearest,
    AnyUnblended,
}

/// The tree is in step with the scene.
pub(super) fn cast(
    scene: &Scene,
    tree: &Tree,
    ray: &Ray,
    [near, far]: [f64; 2],
    goal: Goal,
) -> Option<RayHit> {
    let mut walk = Walk { scene, tree, ray, goal, near, far, hit: None };
    walk.node(0, &ray.in_space(&Affine3A::IDENTITY), InstanceHandle::default());
    walk.hit
}

struct Walk<'a> {
    scene: &'a Scene,
    tree: &'a Tree,
    ray: &'a Ray,
    goal: Goal,
    near: f64,
    far: f64,
    hit: Option<RayHit>,
}

impl Walk<'_> {
    fn node(&mut self, node: usize, ray: &LocalRay, instance: InstanceHandle) {
        let children = &self.tree.children()[places(node)];
        let (mut met, mut count) = ([(0.0, &children[0]); WIDTH], 0);
        for child in used(children) {
            if let Some([enter, leave]) = ray.span(child)
                && enter <= self.far
                && leave >= self.near
            {
                met[count] = (enter, child);
                count += 1;
            }
        }
        met[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(enter, child) in &met[..count] {
            if enter > self.far || (self.goal == Goal::AnyUnblended && self.hit.is_some()) {
                return;
            }
            if child.enters_instance() {
                self.instance(child)
            } else {
                self.follow(child, ray, instance)
            }
        }
    }

    fn instance(&mut self, child: &Child) {
        let slot = (child.instance & INSTANCE_INDEX) as usize;
        let Some((handle, instance)) = self.scene.instances.in_slot(slot) else { return };
        let alpha = || self.scene.material(instance.material).map(|material| material.alpha);
        if self.goal == Goal::Nearest || alpha() != Some(AlphaMode::Blend) {
            self.follow(child, &self.ray.in_space(&instance.world_from_mesh), handle);
        }
    }

    fn follow(&mut self, child: &Child, ray: &LocalRay, instance: InstanceHandle) {
        let leaf = match child.link() {
            Link::Node(node) => return self.node(node, ray, instance),
            Link::Leaf(leaf) => leaf,
        };
        for triangle in &self.tree.triangles()[leaf] {
            if let Some(crossing) = ray.cross(triangle)
                && (self.near..=self.far).contains(&crossing.distance)
                && mask::stops(self.tree.masks(), triangle, crossing.barycentric)
            {
                let normal = crossing.normal / crossing.normal.abs().max_element();
                let side = -normal.dot(self.ray.direction).signum();
                self.far = crossing.distance;
                self.hit = Some(RayHit {
                    instance,
                    triangle: triangle.index,
                    distance: crossing.distance as f32,
                    position: (self.ray.origin + self.ray.direction * self.far).as_vec3(),
                    normal: (normal.normalize() * side).as_vec3(),
                });
            }
        }
    }
}
