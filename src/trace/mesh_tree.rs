//! The tree of one mesh, with links that count from its own first node and triangle.

use bytemuck::Zeroable;
use glam::Vec3;

use super::bounds::Bounds;
use super::build::Builder;
use super::format::{Child, Link, MESH_DEPTH, Node, Triangle, WIDTH, node_bounds, used};
use super::split::Item;
use crate::jobs::Workers;
use crate::scene::Mesh;

const TRIANGLES_PER_JOB: usize = 8192;

pub(super) struct MeshTree {
    /// Unused if there are no triangles, and a leaf if there are few.
    pub root: Child,
    pub nodes: Vec<Node>,
    pub triangles: Vec<Triangle>,
}

impl MeshTree {
    pub fn build(mesh: &Mesh, workers: Workers) -> Self {
        let count = mesh.indices().len() / 3;
        puffin::profile_function_if!(count >= 256);
        let mut items = vec![Item::new(Bounds::EMPTY, 0); count];
        workers.for_each(items.chunks_mut(TRIANGLES_PER_JOB).enumerate(), |(job, items)| {
            for (index, item) in (job * TRIANGLES_PER_JOB..).zip(items) {
                let triangle = triangle(mesh, index);
                if has_area(&triangle) {
                    *item = Item::new(triangle.bounds(), index);
                }
            }
        });
        items.retain(|item| item.bounds().min.x <= item.bounds().max.x);

        let (mut root, mut nodes) = (Child::EMPTY, Vec::new());
        if items.len() > WIDTH {
            nodes = Builder { leaf: WIDTH, workers }.build(&mut items, MESH_DEPTH);
            root = Child::new(node_bounds(&nodes[0]), Link::Node(0));
        } else if !items.is_empty() {
            let bounds = Bounds::of(items.iter().map(Item::bounds));
            root = Child::new(bounds, Link::Leaf(0..items.len()));
        }
        let triangles = triangles(mesh, &items, Item::id, workers);
        Self { root, nodes, triangles }
    }

    /// The tree with these links and this order of triangles, around other vertices. `None` unless
    /// those are still the triangles that have an area. The mesh has as many indices as before.
    pub fn refit(
        mesh: &Mesh,
        root: Child,
        mut nodes: Vec<Node>,
        order: &[Triangle],
        workers: Workers,
    ) -> Option<Self> {
        puffin::profile_function_if!(order.len() >= 256);
        let triangles = triangles(mesh, order, |triangle| triangle.index as usize, workers);
        let count = mesh.indices().len() / 3;
        let with_area = || (0..count).filter(|&index| has_area(&triangle(mesh, index))).count();
        let mut are_whole =
            workers.map(triangles.chunks(TRIANGLES_PER_JOB), |run| run.iter().all(has_area));
        are_whole.push(count == order.len() || with_area() == order.len());
        if are_whole.contains(&false) {
            return None;
        }
        let fit = |child: Child, nodes: &[Node]| match child.is_used().then(|| child.link()) {
            Some(Link::Node(node)) => child.with_bounds(node_bounds(&nodes[node])),
            Some(Link::Leaf(leaf)) => {
                child.with_bounds(Bounds::of(triangles[leaf].iter().map(Triangle::bounds)))
            }
            None => child,
        };
        for node in (0..nodes.len()).rev() {
            nodes[node] = nodes[node].map(|child| fit(child, &nodes));
        }
        Some(Self { root: fit(root, &nodes), nodes, triangles })
    }

    /// How many nodes and leaves a ray through the root's box can expect to visit.
    pub fn cost(&self) -> f32 {
        let areas =
            self.nodes.iter().flat_map(|node| used(node)).map(|child| child.bounds().area());
        1.0 + areas.sum::<f32>() / self.root.bounds().area().max(f32::MIN_POSITIVE)
    }
}

fn triangle(mesh: &Mesh, index: usize) -> Triangle {
    let corner =
        |corner: usize| mesh.vertices()[mesh.indices()[3 * index + corner] as usize].position;
    Triangle { a: corner(0), b: corner(1), c: corner(2), index: index as u32, corners: 0, image: 0 }
}

fn triangles<T: Sync>(
    mesh: &Mesh,
    order: &[T],
    index: impl Fn(&T) -> usize + Sync,
    workers: Workers,
) -> Vec<Triangle> {
    let mut all = vec![Triangle::zeroed(); order.len()];
    let jobs = all.chunks_mut(TRIANGLES_PER_JOB).zip(order.chunks(TRIANGLES_PER_JOB));
    workers.for_each(jobs, |(all, order)| {
        all.iter_mut().zip(order).for_each(|(out, entry)| *out = triangle(mesh, index(entry)));
    });
    all
}

fn has_area(triangle: &Triangle) -> bool {
    let [a, b, c] = [triangle.a, triangle.b, triangle.c].map(|point| Vec3::from(point).as_dvec3());
    // Beside a huge corner, the two others can round to the same edge.
    (b - a).cross(c - a) != glam::DVec3::ZERO || (c - b).cross(a - b) != glam::DVec3::ZERO
}
