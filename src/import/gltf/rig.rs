//! What ties a file's nodes to the scene's objects, and poses them.

use std::sync::Arc;

use glam::{Affine3A, Mat3, Mat4, Vec3, vec3};

use super::animation::{Channel, Property};
use super::deform::Deformable;
use super::error::{Context, Result};
use super::hierarchy::{Hierarchy, Node, unit_rotation};
use crate::camera::Camera;
use crate::jobs::Workers;
use crate::light::{Light, LightHandle};
use crate::scene::{InstanceHandle, Mesh, MeshHandle, Scene};

/// A file's animation: what ties its nodes to the instances, lights and cameras that it was loaded as.
#[derive(Clone, Default)]
pub struct Animation {
    pub(super) hierarchy: Hierarchy,
    pub(super) channels: Arc<[Channel]>,
    /// The file's lights, in node space.
    pub(super) lights: Vec<Light>,
    /// Each with the node that it hangs on.
    pub(super) attachments: Vec<(usize, Attachment)>,
    pub(super) deformers: Vec<Deformer>,
}

#[derive(Clone)]
pub enum Attachment {
    Instance { handle: InstanceHandle, node_from_mesh: Affine3A, is_skinned: bool },
    Light { handle: LightHandle, index: usize },
    Camera { index: usize },
}

/// Each joint's node and inverse bind matrix.
pub type Skin = Arc<[(usize, Affine3A)]>;

/// A mesh that is remade from a node's morph weights and its skin's joints.
#[derive(Clone)]
pub struct Deformer {
    pub node: usize,
    pub shape: Arc<Deformable>,
    /// Empty without a skin.
    pub skin: Skin,
    pub mesh: MeshHandle,
}

impl Animation {
    /// Poses everything for time 0, then forgets what will never move.
    pub(super) fn settle(&mut self, scene: &mut Scene, cameras: &mut [Camera]) -> Result<()> {
        self.pose(0.0, scene, cameras)?;
        let Hierarchy { nodes, order } = &mut self.hierarchy;
        let (mut moves, mut morphs) = (vec![false; nodes.len()], vec![false; nodes.len()]);
        let mut flickers = vec![false; self.lights.len()];
        for channel in self.channels.iter() {
            match channel.property {
                property if property.is_of_light() => flickers[channel.object] = true,
                Property::Weights => morphs[channel.object] = true,
                _ => moves[channel.object] = true,
            }
        }
        order.retain(|&node| {
            moves[node] |= nodes[node].parent.is_some_and(|parent| moves[parent]);
            moves[node]
        });
        self.attachments.retain(|(node, attachment)| {
            moves[*node]
                || matches!(attachment, Attachment::Light { index, .. } if flickers[*index])
        });
        self.deformers.retain(|Deformer { node, skin, .. }| {
            morphs[*node] || skin.iter().any(|&(joint, _)| moves[joint] || moves[*node])
        });
        Ok(())
    }

    /// Poses the scene and cameras that came with it, or clones of them. The result depends only on
    /// `seconds`, and clips loop. What the game has removed is left out.
    pub fn play(&mut self, seconds: f64, scene: &mut Scene, cameras: &mut [Camera]) {
        if !self.channels.is_empty()
            && seconds.is_finite()
            && let Err(fault) = self.pose(seconds, scene, cameras)
        {
            // The game may have removed it, so this is no cause for a warning every frame.
            log::debug!("part of the animation stayed as it was: {fault:?}");
        }
    }

    /// An object that cannot be posed does not stop the others.
    fn pose(&mut self, seconds: f64, scene: &mut Scene, cameras: &mut [Camera]) -> Result<()> {
        self.apply_channels(seconds);
        self.hierarchy.propagate();
        let nodes = &self.hierarchy.nodes;
        let mut outcome = Ok(());
        for (node, attachment) in &self.attachments {
            outcome =
                outcome.and(self.carry(&nodes[*node], attachment, scene, cameras).at("node", node));
        }
        let meshes = Workers::Current.map(self.deformers.iter(), |deformer| deformer.mesh(nodes));
        for (deformer, mesh) in self.deformers.iter().zip(meshes) {
            outcome = outcome.and(scene.set_mesh(deformer.mesh, mesh).at("node", deformer.node));
        }
        outcome
    }

    fn apply_channels(&mut self, seconds: f64) {
        let (nodes, lights) = (&mut self.hierarchy.nodes, &mut self.lights);
        let mut value = Vec::new();
        for channel in self.channels.iter() {
            channel.sample(seconds, &mut value);
            let object = channel.object;
            match channel.property {
                Property::Translation => nodes[object].translation = Vec3::from_slice(&value),
                Property::Rotation => {
                    nodes[object].rotation = unit_rotation(value.as_chunks().0[0])
                }
                Property::Scale => nodes[object].scale = Vec3::from_slice(&value),
                Property::Weights => nodes[object].weights.clone_from(&value),
                Property::Visible => nodes[object].visible = value[0] != 0.0,
                // A spline may overshoot below zero.
                Property::LightColor => {
                    lights[object].color = Vec3::from_slice(&value).max(Vec3::ZERO)
                }
                Property::LightIntensity => lights[object].intensity = value[0].max(0.0),
                Property::LightRange => lights[object].range = value[0].max(0.0),
            }
            if matches!(
                channel.property,
                Property::Translation | Property::Rotation | Property::Scale
            ) {
                nodes[object].matrix = None;
            }
        }
    }

    fn carry(
        &self,
        node: &Node,
        attachment: &Attachment,
        scene: &mut Scene,
        cameras: &mut [Camera],
    ) -> Result<()> {
        match *attachment {
            Attachment::Instance { handle, node_from_mesh, is_skinned } => {
                let world_from_node =
                    if is_skinned { handedness(node) } else { node.world_from_node };
                scene.set_transform(handle, world_from_node * node_from_mesh)?;
                scene.set_visible(handle, node.shown)?;
            }
            Attachment::Light { handle, index } => {
                let Light { casts_shadow, tag, .. } = scene.lights.get(handle)?;
                let light = self.lights[index].placed(&node.world_from_node);
                scene
                    .lights
                    .set(handle, Light { enabled: node.shown, casts_shadow, tag, ..light })?;
            }
            Attachment::Camera { index } => {
                let Some(camera) = cameras.get_mut(index) else { return Ok(()) };
                let posed =
                    Camera { world_from_view: without_scale(&node.world_from_node), ..*camera };
                posed.validate()?;
                *camera = posed;
            }
        }
        Ok(())
    }
}

impl Deformer {
    fn mesh(&self, nodes: &[Node]) -> Mesh {
        let node = &nodes[self.node];
        let mesh_from_world = handedness(node);
        let joint = |&(joint, unbind): &(usize, Affine3A)| {
            mesh_from_world * nodes[joint].world_from_node * unbind
        };
        self.shape.posed(&node.weights, &self.skin.iter().map(joint).collect::<Vec<_>>())
    }
}

/// Joints alone place a skinned mesh, but its node still decides the winding. This is its own inverse.
fn handedness(node: &Node) -> Affine3A {
    Affine3A::from_scale(vec3(1f32.copysign(node.world_from_node.matrix3.determinant()), 1.0, 1.0))
}

/// glTF's cameras ignore scale.
fn without_scale(transform: &Affine3A) -> Mat4 {
    let back = transform.transform_vector3(Vec3::Z).normalize_or(Vec3::Z);
    let right = transform
        .transform_vector3(Vec3::Y)
        .cross(back)
        .normalize_or(back.any_orthonormal_vector());
    Mat4::from_mat3_translation(
        Mat3::from_cols(right, back.cross(right), back),
        transform.translation.into(),
    )
}
