//! The trees of the meshes that are in use, and their place in the arrays.

use std::collections::BTreeMap;
use std::ops::Range;

use super::format::{Child, MAX_TRIANGLES, Triangle, WIDTH};
use super::mask::{
    CORNER_WORDS, HEADER_WORDS, Images, MAX_TEXEL_WORDS, Mask, RESERVED_WORDS, Surface,
};
use super::mesh_tree::MeshTree;
use super::mirror::Mirror;
use crate::jobs::Workers;
use crate::scene::{Asset, MaterialHandle, Mesh, MeshHandle, Revision, Scene};

/// A refitted tree that costs this many times what it did when built is built again.
const MOST_DECAY: f32 = 3.0;
/// Fewer indices take less time than a thread takes to wake.
const FEWEST_SHARED: usize = 3 * 1024;

/// A mesh, with its material if that is masked.
pub(super) type Key = (MeshHandle, Option<MaterialHandle>);

pub(super) struct Shape {
    key: Key,
    pub users: usize,
    /// In mesh space. Unused if there are no triangles.
    pub root: Child,
    /// What it was made from.
    revision: Revision,
    index_count: usize,
    mask: Option<Mask>,
    built_cost: f32,
    children: Range<usize>,
    triangles: Range<usize>,
    words: Range<usize>,
}

impl Shape {
    fn new(key: Key) -> Self {
        Self {
            key,
            users: 0,
            root: Child::EMPTY,
            revision: Revision::default(),
            index_count: 0,
            mask: None,
            built_cost: 0.0,
            children: 0..0,
            triangles: 0..0,
            words: 0..0,
        }
    }

    /// Its tree for `mesh`, and that tree's cost when it was last built.
    fn make_tree(
        &self,
        mesh: &Mesh,
        children: &[Child],
        triangles: &[Triangle],
        workers: Workers,
    ) -> (MeshTree, f32) {
        if mesh.indices().len() == self.index_count {
            let back = [self.children.start / WIDTH, self.triangles.start];
            let [nodes, first] = back.map(|start| (start as u32).wrapping_neg());
            let local = |child: Child| child.shifted(nodes, first);
            let nodes = children[self.children.clone()].as_chunks().0;
            let nodes = nodes.iter().map(|node| node.map(local)).collect();
            let order = &triangles[self.triangles.clone()];
            let tree = MeshTree::refit(mesh, local(self.root), nodes, order, workers);
            if let Some(tree) = tree.filter(|tree| tree.cost() <= MOST_DECAY * self.built_cost) {
                return (tree, self.built_cost);
            }
        }
        let tree = MeshTree::build(mesh, workers);
        let cost = tree.cost();
        (tree, cost)
    }
}

pub(super) struct Shapes {
    pub triangles: Mirror<Triangle>,
    pub masks: Mirror<u32>,
    images: Images,
    all: Vec<Shape>,
    free: Vec<u32>,
    ids: BTreeMap<Key, u32>,
    /// Those that gained or lost a user in this update.
    touched: Vec<u32>,
}

impl Shapes {
    pub fn new() -> Self {
        Self {
            triangles: Mirror::new(&[bytemuck::Zeroable::zeroed()]),
            masks: Mirror::new(&[0; RESERVED_WORDS]),
            images: Images::default(),
            all: Vec::new(),
            free: Vec::new(),
            ids: BTreeMap::new(),
            touched: Vec::new(),
        }
    }

    pub fn get(&self, id: u32) -> &Shape {
        &self.all[id as usize]
    }

    /// The shape is current after the next [`Self::settle`].
    pub fn acquire(&mut self, key: Key) -> u32 {
        let id = *self.ids.entry(key).or_insert_with(|| {
            let id = self.free.pop().unwrap_or_else(|| {
                self.all.push(Shape::new(key));
                self.all.len() as u32 - 1
            });
            self.all[id as usize].key = key;
            id
        });
        self.count_users(id, 1);
        id
    }

    pub fn release(&mut self, id: u32) {
        self.count_users(id, -1);
    }

    fn count_users(&mut self, id: u32, change: isize) {
        let users = &mut self.all[id as usize].users;
        *users = users.strict_add_signed(change);
        if self.touched.last() != Some(&id) {
            self.touched.push(id);
        }
    }

    /// Drops the touched shapes that have no users, and remakes those whose mesh or mask differs.
    pub fn settle(&mut self, scene: &Scene, children: &mut Mirror<Child>, workers: Workers) {
        puffin::profile_function!();
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable();
        touched.dedup();
        let (mut stale, mut textures) = (Vec::new(), Vec::new());
        for id in touched {
            let shape = self.get(id);
            textures.extend(shape.mask.and_then(|mask| mask.texture));
            let material = shape.key.1.and_then(|material| scene.material(material));
            let mask = material.and_then(|material| Surface::of(material).mask());
            match scene.mesh(shape.key.0).filter(|_| shape.users > 0) {
                Some(mesh) if mesh.revision() == shape.revision && mask == shape.mask => {}
                Some(mesh) => stale.push((id, mesh, mask)),
                None => {
                    self.ids.remove(&shape.key.clone());
                    self.free.push(id);
                    self.clear(id, children);
                }
            }
        }
        // The largest first, so that none is left to finish alone.
        stale.sort_by_key(|(_, mesh, _)| std::cmp::Reverse(mesh.indices().len()));
        let indices: usize = stale.iter().map(|(_, mesh, _)| mesh.indices().len()).sum();
        let trees = workers.when(indices >= FEWEST_SHARED).map(stale.iter(), |&(id, mesh, _)| {
            self.get(id).make_tree(mesh, children, &self.triangles, workers)
        });
        stale.iter().for_each(|&(id, ..)| self.clear(id, children));
        for ((id, mesh, mask), (tree, built_cost)) in stale.into_iter().zip(trees) {
            self.all[id as usize].built_cost = built_cost;
            if self.store(id, mesh, tree, children)
                && let Some(mask) = mask
            {
                self.store_mask(id, mesh, mask, scene, workers);
            }
        }
        textures
            .into_iter()
            .for_each(|texture| self.images.drop_if_unused(texture, &mut self.masks));
    }

    fn clear(&mut self, id: u32, children: &mut Mirror<Child>) {
        let shape = &mut self.all[id as usize];
        let old = std::mem::replace(shape, Shape { users: shape.users, ..Shape::new(shape.key) });
        children.give_back(old.children);
        self.triangles.give_back(old.triangles);
        self.masks.give_back(old.words);
        old.mask.inspect(|mask| self.images.release(mask));
    }

    /// Returns whether there was room, also for a mask.
    fn store(
        &mut self,
        id: u32,
        mesh: &Asset<Mesh>,
        tree: MeshTree,
        children: &mut Mirror<Child>,
    ) -> bool {
        let (shape, count) = (&mut self.all[id as usize], tree.triangles.len());
        let words = HEADER_WORDS + count * CORNER_WORDS + MAX_TEXEL_WORDS;
        if !self.triangles.has_room(count, MAX_TRIANGLES) || !self.masks.has_room(words, u32::MAX) {
            log::error!("rays pass through a mesh of {count} triangles: the ray tree is full");
            return false;
        }
        (shape.revision, shape.index_count) = (mesh.revision(), mesh.indices().len());
        shape.triangles = self.triangles.take(count);
        self.triangles.write(shape.triangles.clone()).copy_from_slice(&tree.triangles);
        shape.children = children.take(tree.nodes.len() * WIDTH);
        let [node, triangle] = [shape.children.start / WIDTH, shape.triangles.start];
        let placed = |child: &Child| child.shifted(node as u32, triangle as u32);
        let pairs =
            children.write(shape.children.clone()).iter_mut().zip(tree.nodes.as_flattened());
        pairs.for_each(|(out, child)| *out = placed(child));
        shape.root = placed(&tree.root);
        true
    }

    fn store_mask(&mut self, id: u32, mesh: &Mesh, mask: Mask, scene: &Scene, workers: Workers) {
        let shape = &mut self.all[id as usize];
        shape.mask = Some(mask);
        shape.words = self.masks.take(HEADER_WORDS + shape.triangles.len() * CORNER_WORDS);
        let image = shape.words.start;
        let header = self.images.acquire(&mask, image, scene, &mut self.masks, workers);
        let (first, rest) = self.masks.write(shape.words.clone()).split_at_mut(HEADER_WORDS);
        first.copy_from_slice(&header);
        let corners: &mut [[[f32; 3]; 3]] = bytemuck::cast_slice_mut(rest);
        for (at, triangle) in self.triangles.write(shape.triangles.clone()).iter_mut().enumerate() {
            let indices = mesh.indices().as_chunks().0[triangle.index as usize];
            corners[at] = indices.map(|index| mask.corner(&mesh.vertices()[index as usize]));
            triangle.corners = (image + HEADER_WORDS + at * CORNER_WORDS) as u32;
            triangle.image = image as u32;
        }
    }
}
