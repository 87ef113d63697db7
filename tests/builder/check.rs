//! What must hold of every build, and the scenes' common parts.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use froxel::cluster::{SimdLevel, ThreadPool, thread_pool};
use froxel::glam::{DVec3, Vec3};
use froxel::{
    Camera, ClusterBuilder, Clusters, Grid, Light, LightKind, LightSet, Projection, View,
};

use crate::oracle::{self, Oracle};

pub fn lens() -> Projection {
    Projection::perspective(60f32.to_radians(), 16.0 / 9.0, 0.1, 500.0)
}

/// From the origin, down -Z.
pub fn view(lens: Projection) -> View {
    Camera::look_at(Vec3::ZERO, Vec3::NEG_Z, lens).into()
}

pub fn point(position: impl Into<Vec3>, range: f32) -> Light {
    Light::point(position.into(), Vec3::ONE, 10.0).with_range(range)
}

pub fn spot(position: impl Into<Vec3>, direction: Vec3, degrees: f32, range: f32) -> Light {
    let outer = degrees.to_radians();
    Light::spot(position.into(), direction, Vec3::ONE, 10.0, outer / 2.0, outer).with_range(range)
}

pub fn set_of(lights: impl IntoIterator<Item = Light>) -> LightSet {
    let mut set = LightSet::new();
    for light in lights {
        set.add(light).unwrap();
    }
    set
}

/// A builder that spreads every build over 1, 2 or 8 threads.
pub fn builder_on(threads: usize) -> ClusterBuilder {
    static POOLS: LazyLock<HashMap<usize, Arc<ThreadPool>>> =
        LazyLock::new(|| [1, 2, 8].map(|threads| (threads, thread_pool(threads).unwrap())).into());
    let mut builder = ClusterBuilder::new();
    builder.set_pool(Some(POOLS[&threads].clone()));
    builder.set_parallel_threshold(Duration::ZERO);
    builder
}

pub fn bytes(clusters: &Clusters) -> Vec<u8> {
    let params = clusters.params();
    let parts = [
        bytemuck::bytes_of(&params),
        bytemuck::cast_slice(clusters.lights),
        bytemuck::cast_slice(clusters.cells),
        bytemuck::cast_slice(clusters.index_words),
    ];
    parts.concat()
}

/// The pairs that a build listed, and those that it had to.
#[derive(Clone, Copy, Debug)]
pub struct Pairs {
    pub listed: usize,
    pub needed: usize,
}

/// Builds at every SIMD level, and checks each build's form and that no light is missing.
#[track_caller]
pub fn verify(lights: &LightSet, view: &View, grid: Grid) -> Pairs {
    let mut builder = builder_on(1);
    builder.set_grid(grid).unwrap();
    let mut edges = builder.build(lights, view).unwrap().depth_edges().to_vec();
    if view.camera.projection.far().is_infinite() {
        edges[grid.size[2] as usize] = 1e6;
    }
    let oracle = Oracle::new(&view.camera, grid.size, &edges);
    let local = lights.iter().filter(|(_, l)| l.is_local() && l.enabled && l.position.is_finite());
    let needs: Vec<_> = local.map(|(h, l)| (h, l, oracle.reached(&l, view.exposure))).collect();

    let mut listed = 0;
    for level in SimdLevel::available() {
        builder.set_simd_level(level);
        let clusters = builder.build(lights, view).unwrap();
        check_form(&clusters);
        let indices: Vec<u32> = clusters.indices().collect();
        let index_of: HashMap<_, _> = clusters.handles().zip(0..).collect();
        for (handle, light, cells) in &needs {
            let index = index_of.get(handle);
            for &cell in cells {
                let place = clusters.cells[cell];
                let list = &indices[place.offset as usize..][..place.count as usize];
                let found = index.is_some_and(|index| list.binary_search(index).is_ok());
                assert!(found, "{level:?}: cell {cell} lacks {light:?} in {view:?}, {grid:?}");
            }
        }
        listed = listed.max(indices.len());
    }
    Pairs { listed, needed: needs.iter().map(|(_, _, cells)| cells.len()).sum() }
}

/// Cells tile the index list, lights and lists are nearest first, and every number is finite.
#[track_caller]
pub fn check_form(clusters: &Clusters) {
    let (params, stats) = (clusters.params(), clusters.stats());
    let edges = clusters.depth_edges();
    assert_eq!(edges.len(), params.grid[2] as usize + 1);
    assert!(edges.is_sorted() && edges.iter().all(|edge| edge.is_finite()), "{edges:?}");

    let mut end = 0;
    for (cell, place) in clusters.cells.iter().enumerate() {
        assert_eq!(place.offset, end);
        assert!(clusters.list(cell).is_sorted_by(|a, b| a < b));
        end += place.count;
    }
    assert_eq!((end, stats.pairs), (params.index_count, end as usize));
    assert!(clusters.indices().all(|index| index < params.local_light_count));

    let local = &clusters.lights[params.global_light_count as usize..];
    assert_eq!((local.len(), stats.kept + stats.dropped), (stats.kept, stats.visible));
    let mut farthest = 0.0;
    for light in local {
        let distance = light.position.as_dvec3().length().min(1e19);
        assert!(distance * 1.001 >= farthest, "{distance} after {farthest}");
        farthest = distance.max(farthest);
        let scalars = [light.reach * light.reach, light.softness];
        assert!(light.color.is_finite() && light.direction.is_normalized());
        assert!(scalars.iter().chain(&light.shape).all(|value| value.is_finite()), "{light:?}");
    }
}

fn shines_on(light: &Light, offset: DVec3, exposure: f32) -> bool {
    let half_angle = match light.kind {
        LightKind::Spot { outer, .. } => outer.into(),
        LightKind::Area { two_sided: false, .. } => std::f64::consts::FRAC_PI_2,
        _ => f64::INFINITY,
    };
    let axis = light.direction.as_dvec3();
    offset.length() < oracle::reach(light, exposure)
        && offset.cross(axis).length().atan2(offset.dot(axis)) < half_angle
}

/// Checks that each camera-relative point's list has the lights that reach it, and counts those.
#[track_caller]
pub fn check_lookups(
    clusters: &Clusters,
    lights: &LightSet,
    view: &View,
    points: impl IntoIterator<Item = Vec3>,
) -> usize {
    let eye = view.camera.position();
    let lights: Vec<_> = lights.iter().filter(|(_, l)| l.is_local() && l.enabled).collect();
    let handles: Vec<_> = clusters.handles().collect();
    let mut lit = 0;
    for point in points {
        let list = clusters.list(clusters.params().cell_at(point));
        let listed: Vec<_> = list.map(|index| handles[index as usize]).collect();
        for (handle, light) in &lights {
            let offset = point.as_dvec3() - (light.position - eye).as_dvec3();
            if shines_on(light, offset, view.exposure) {
                assert!(listed.contains(handle), "{point} lacks {light:?} in {view:?}");
                lit += 1;
            }
        }
    }
    lit
}
