//! Runs Bevy's `assign_objects_to_clusters` system alone, with no window and no GPU.

use std::time::{Duration, Instant};

use bevy_app::{App, PostUpdate, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_camera::visibility::ViewVisibility;
use bevy_camera::{
    Camera, CameraProjection, OrthographicProjection, PerspectiveProjection, RenderTargetInfo,
};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::NodeId;
use bevy_ecs::schedule::graph::Direction;
use bevy_light::cluster::{
    ClusterConfig, ClusterFarZMode, ClusterZConfig, ClusterableObjects, Clusters,
    GlobalClusterSettings,
};
use bevy_light::{LightPlugin, PointLight, SimulationLightSystems, SpotLight};
use bevy_math::{Mat4, Rect, UVec2, Vec3};
use bevy_transform::components::{GlobalTransform, Transform};
use froxel::{Grid, LightKind, Projection, View};

use crate::workloads::Workload;

pub struct Bevy {
    app: App,
    schedule: Schedule,
    camera: Entity,
    lens: Box<dyn CameraProjection>,
}

impl Bevy {
    pub fn new(workload: &Workload, grid: Grid) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), LightPlugin));
        app.insert_resource(GlobalClusterSettings {
            supports_storage_buffers: true,
            clustered_decals_are_usable: false,
            gpu_clustering: None,
            max_uniform_buffer_clusterable_objects: usize::MAX,
            view_cluster_bindings_max_indices: usize::MAX,
        });
        let world = app.world_mut();
        for light in &workload.lights {
            let place = Transform::from_translation(light.position.to_array().into());
            let place = place.looking_to(Vec3::from(light.direction.to_array()), Vec3::Y);
            let mut entity = world.spawn_empty();
            match light.kind {
                LightKind::Spot { inner: inner_angle, outer: outer_angle } => {
                    entity.insert(SpotLight {
                        range: light.range,
                        inner_angle,
                        outer_angle,
                        ..Default::default()
                    })
                }
                _ => entity.insert(PointLight { range: light.range, ..Default::default() }),
            };
            entity.insert((GlobalTransform::from(place), ViewVisibility::VISIBLE));
        }

        let lens = lens(workload.lens);
        let mut camera = Camera::default();
        camera.computed.clip_from_view = lens.get_clip_from_view();
        camera.computed.target_info =
            Some(RenderTargetInfo { physical_size: UVec2::new(1920, 1080), scale_factor: 1.0 });
        let config = ClusterConfig::XYZ {
            dimensions: grid.size.into(),
            z_config: ClusterZConfig {
                first_slice_depth: grid.first_depth,
                far_z_mode: ClusterFarZMode::Constant(workload.lens.far()),
            },
            dynamic_resizing: false,
        };
        let camera = world.spawn((camera, config, Clusters::default())).id();
        let mut schedule = world.resource_mut::<Schedules>().remove(PostUpdate).unwrap();
        assign_system(&mut schedule).initialize(world);
        Self { app, schedule, camera, lens }
    }

    /// The time of one assignment, and its pairs.
    pub fn build(&mut self, view: &View) -> (Duration, usize) {
        let world = self.app.world_mut();
        let matrix = Mat4::from_cols_array(&view.camera.world_from_view.to_cols_array());
        let place = GlobalTransform::from(matrix);
        world.entity_mut(self.camera).insert((place, self.lens.compute_frustum(&place)));
        let system = assign_system(&mut self.schedule);

        let start = Instant::now();
        system.run((), world).unwrap();
        let time = start.elapsed();

        let clusters = world.get::<Clusters>(self.camera).unwrap();
        let ClusterableObjects::Cpu(lists) = &clusters.clusterable_objects else {
            unreachable!("GPU clustering is off")
        };
        (time, lists.iter().map(|list| list.iter().count()).sum())
    }
}

/// The system is private, but it is the only member of a public set.
fn assign_system(schedule: &mut Schedule) -> &mut dyn System<In = (), Out = ()> {
    let graph = schedule.graph_mut();
    let set = graph.system_sets.get_key(SimulationLightSystems::AssignLightsToClusters.intern());
    let members =
        graph.hierarchy().neighbors_directed(NodeId::Set(set.unwrap()), Direction::Outgoing);
    let key = members.filter_map(|member| member.as_system()).next().unwrap();
    graph.systems.get_mut(key).unwrap()
}

fn lens(lens: Projection) -> Box<dyn CameraProjection> {
    let ((min, max), near, far) = (lens.window_at(1.0), lens.near(), lens.far());
    if lens.is_orthographic() {
        let area = Rect::new(min.x, min.y, max.x, max.y);
        Box::new(OrthographicProjection { near, far, area, ..OrthographicProjection::default_3d() })
    } else {
        let (fov, aspect_ratio) = (2.0 * max.y.atan(), lens.aspect());
        Box::new(PerspectiveProjection { fov, aspect_ratio, near, far, ..Default::default() })
    }
}
