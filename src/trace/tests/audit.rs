//! Walks the arrays as a shader would, and holds them against the scene.

use std::collections::BTreeMap;

use bytemuck::Pod;
use glam::{DAffine3, DVec3, Vec3};

use crate::jobs::Workers;
use crate::scene::{AlphaMode, Instance, Scene, Topology};
use crate::trace::{Child, Contents, MAX_DEPTH, Mirror, Tree, Triangle};

/// A tree, and a copy of its arrays that is given only the changed ranges.
pub struct Audit {
    pub tree: Tree,
    contents: Contents,
    copies: [Vec<u8>; 3],
}

/// What an update wrote.
#[derive(Debug, PartialEq)]
pub struct Upload {
    pub ranges: usize,
    /// Of the children, the triangles and the masks.
    pub bytes: [usize; 3],
}

#[derive(Debug, Default)]
pub struct Census {
    pub pieces: usize,
    pub top_nodes: usize,
    /// The sum of the areas of the top-level nodes.
    pub top_area: f64,
    /// The triangles that were reached, by instance.
    found: BTreeMap<usize, Vec<u32>>,
}

fn fetch<T: Pod>(copy: &mut Vec<u8>, mirror: &Mirror<T>) -> [usize; 2] {
    let (all, size): (&[u8], _) = (bytemuck::cast_slice(mirror), size_of::<T>());
    copy.resize(all.len(), 0xab);
    let ranges = mirror.changed();
    assert!(ranges.is_sorted_by(|a, b| a.end < b.start) && !ranges.iter().any(|r| r.is_empty()));
    for bytes in ranges.iter().map(|range| range.start * size..range.end * size) {
        copy[bytes.clone()].copy_from_slice(&all[bytes]);
    }
    assert!(!all.is_empty() && copy == all, "a write was not recorded");
    [ranges.len(), ranges.iter().map(|range| range.len() * size).sum()]
}

fn double(point: [f32; 3]) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

impl Audit {
    pub fn new(contents: Contents) -> Self {
        Self { tree: Tree::new(contents), contents, copies: Default::default() }
    }

    pub fn update(&mut self, scene: &Scene) -> Upload {
        self.tree.update(scene, Workers::Current);
        let [children, triangles, masks] = &mut self.copies;
        let all = [
            fetch(children, self.tree.children()),
            fetch(triangles, self.tree.triangles()),
            fetch(masks, self.tree.masks()),
        ];
        Upload { ranges: all.iter().map(|one| one[0]).sum(), bytes: all.map(|one| one[1]) }
    }

    pub fn bytes(&self) -> [usize; 3] {
        self.copies.each_ref().map(Vec::len)
    }

    /// Updates the tree, and checks all of it.
    pub fn check(&mut self, scene: &Scene) -> Census {
        self.update(scene);
        assert_eq!(self.tree.masks()[..16], [0; 16]);
        let mut walk =
            Walk { tree: &self.tree, scene, path: Vec::new(), census: Census::default() };
        walk.node(0, None);
        let mut census = walk.census;
        for (handle, instance) in scene.instances.iter() {
            let mut found = census.found.remove(&handle.index()).unwrap_or_default();
            found.sort_unstable();
            assert!(found == self.expected(scene, instance), "{handle:?} has {found:?}");
        }
        census
    }

    fn expected(&self, scene: &Scene, instance: &Instance) -> Vec<u32> {
        let mesh = scene.mesh(instance.mesh).unwrap();
        let is_blended = scene.material(instance.material).unwrap().alpha == AlphaMode::Blend;
        let is_wanted = self.contents == Contents::Visible || instance.casts_shadow && !is_blended;
        let is_in = instance.visible && is_wanted && mesh.topology() == Topology::Triangles;
        let has_area = |&index: &usize| {
            let corner = |at| mesh.vertices()[mesh.indices()[3 * index + at] as usize].position;
            let [a, b, c] = [0, 1, 2].map(corner).map(double);
            [(a, b, c), (b, c, a)].iter().any(|&(a, b, c)| (b - a).cross(c - a) != DVec3::ZERO)
        };
        let count = if is_in { mesh.indices().len() / 3 } else { 0 };
        (0..count).filter(has_area).map(|index| index as u32).collect()
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    scene: &'a Scene,
    /// The children that led here, and whether each one's box is in world space.
    path: Vec<(Child, bool)>,
    census: Census,
}

impl Walk<'_> {
    fn node(&mut self, node: u32, instance: Option<usize>) {
        assert!(self.path.len() < MAX_DEPTH && (node as usize) < self.tree.children().len() / 8);
        let children = &self.tree.children()[node as usize * 8..][..8];
        let (used, empty) = children.split_at(children.partition_point(|c| c.link != u32::MAX));
        assert!(node == 0 || !used.is_empty());
        assert!(empty.iter().all(|c| (c.link, c.center, c.half_size) == (!0, [0.0; 3], [0.0; 3])));
        self.census.top_nodes += usize::from(instance.is_none());
        for child in used {
            let half = double(child.half_size);
            assert!(
                double(child.center).is_finite() && half.is_finite() && half.min_element() >= 0.0
            );
            self.path.push((*child, instance.is_none()));
            let entered = (child.instance != u32::MAX).then(|| self.enter(child));
            assert!(entered.is_none() || instance.is_none());
            if entered.or(instance).is_none() {
                self.census.top_area += half.x * half.y + half.y * half.z + half.z * half.x;
            }
            if child.link >> 31 == 0 {
                self.node(child.link, entered.or(instance));
            } else {
                let (first, count) = ((child.link << 1 >> 4) as usize, child.link as usize % 8 + 1);
                for triangle in &self.tree.triangles()[first..][..count] {
                    self.triangle(triangle, entered.or(instance).unwrap());
                }
            }
            self.path.pop();
        }
    }

    fn instance(&self, slot: usize) -> (&Instance, DAffine3) {
        let instance = self.scene.instances.in_slot(slot).unwrap().1;
        (instance, instance.world_from_mesh.as_daffine3())
    }

    fn enter(&mut self, child: &Child) -> usize {
        self.census.pieces += 1;
        let slot = child.instance as usize % (1 << 28);
        let determinant = self.instance(slot).1.matrix3.determinant();
        assert_eq!(child.instance >> 28 & 1 == 1, determinant < 0.0);
        // A small instance is never opened, so this is its whole box.
        assert!(child.instance >> 29 == 0 || double(child.half_size).length() < 0.76);
        assert_eq!(child.instance >> 30, 0);
        slot
    }

    fn triangle(&mut self, triangle: &Triangle, slot: usize) {
        let (instance, transform) = self.instance(slot);
        let mesh = self.scene.mesh(instance.mesh).unwrap();
        let indices = &mesh.indices()[3 * triangle.index as usize..];
        for (point, &index) in [triangle.a, triangle.b, triangle.c].into_iter().zip(indices) {
            assert_eq!(point, mesh.vertices()[index as usize].position);
            let limit = DVec3::splat(f32::MAX.into());
            let world = transform.transform_point3(double(point)).clamp(-limit, limit);
            for (child, is_world) in &self.path {
                let offset = if *is_world { world } else { double(point) } - double(child.center);
                assert!(offset.abs().cmple(double(child.half_size)).all(), "{child:?} {world}");
            }
        }
        let alpha = self.scene.material(instance.material).unwrap().alpha;
        assert_eq!(triangle.corners != 0, matches!(alpha, AlphaMode::Mask(cutoff) if cutoff > 0.0));
        let masks = self.tree.masks();
        assert!(
            masks[triangle.corners as usize..][..9].iter().all(|&w| f32::from_bits(w).is_finite())
        );
        let header = &masks[triangle.image as usize..][..4];
        assert!((header[3] + (header[0] * header[1]).div_ceil(4)) as usize <= masks.len());
        self.census.found.entry(slot).or_default().push(triangle.index);
    }
}
