//! The node tree, as a flat list. Nothing recurses, so its depth has no limit.

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use serde::Deserialize;

use super::document::{extension, extensions_of, follow};
use super::error::{Context, Fault, Result, ensure};
use super::source::Source;

#[derive(Clone)]
pub struct Node {
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// Stands in for the three above, until an animation sets one of them.
    pub matrix: Option<Affine3A>,
    pub weights: Vec<f32>,
    pub visible: bool,
    /// Whether the scene that is shown includes it.
    pub in_scene: bool,
    pub world_from_node: Affine3A,
    /// Whether it and all its ancestors are visible.
    pub shown: bool,
}

#[derive(Clone, Default)]
pub struct Hierarchy {
    pub nodes: Vec<Node>,
    /// The nodes that [`Self::propagate`] updates, parents first.
    pub order: Vec<usize>,
}

impl Hierarchy {
    pub fn new(source: &Source) -> Result<Self> {
        let root = &source.document.root;
        let all = root.nodes.iter().enumerate();
        let mut nodes =
            all.map(|(i, json)| node(source, json).at("node", i)).collect::<Result<Vec<_>>>()?;
        let children = |parent: usize| root.nodes[parent].children.iter().flatten();
        for parent in 0..nodes.len() {
            for &child in children(parent) {
                follow(&nodes, child, "node").at("a child of node", parent)?;
                if let Some(other) = nodes[child.value()].parent.replace(parent) {
                    let cause =
                        format!("node {child} is a child of both node {other} and node {parent}");
                    return Err(Fault::invalid(format!(
                        "{cause}: nodes must form trees, with no cycle"
                    )));
                }
            }
        }

        let mut order: Vec<usize> =
            (0..nodes.len()).filter(|&i| nodes[i].parent.is_none()).collect();
        let mut next = 0;
        while let Some(&parent) = order.get(next) {
            order.extend(children(parent).map(|child| child.value()));
            next += 1;
        }
        if order.len() < nodes.len() {
            order.sort_unstable();
            let stray = order.iter().enumerate().take_while(|(place, node)| place == *node).count();
            return Err(Fault::invalid(format!("the ancestors of node {stray} form a cycle")));
        }

        let scene = root.scene.map(|index| follow(&root.scenes, index, "scene")).transpose()?;
        let scene = scene.or(root.scenes.first());
        for &top in scene.iter().flat_map(|scene| &scene.nodes) {
            follow(&nodes, top, "the scene's node")?;
            nodes[top.value()].in_scene = true;
        }
        for &index in &order {
            nodes[index].in_scene |=
                nodes[index].parent.map_or(scene.is_none(), |p| nodes[p].in_scene);
        }
        Ok(Self { nodes, order })
    }

    /// Brings world transforms and visibility up to date.
    pub fn propagate(&mut self) {
        for &index in &self.order {
            let parent = self.nodes[index].parent.map(|parent| &self.nodes[parent]);
            let (world, shown) =
                parent.map_or((Affine3A::IDENTITY, true), |p| (p.world_from_node, p.shown));
            let node = &mut self.nodes[index];
            let composed = || {
                Affine3A::from_scale_rotation_translation(
                    node.scale,
                    node.rotation,
                    node.translation,
                )
            };
            node.world_from_node = world * node.matrix.unwrap_or_else(composed);
            node.shown = shown && node.visible;
        }
    }
}

/// Rotations are often stored rounded, and some exporters write all zeros for none.
pub fn unit_rotation(xyzw: [f32; 4]) -> Quat {
    Quat::from_vec4(glam::Vec4::from(xyzw).normalize_or(glam::Vec4::W))
}

fn node(source: &Source, json: &json::Node) -> Result<Node> {
    #[derive(Deserialize)]
    struct Visibility {
        visible: Option<bool>,
    }
    let visibility = extension::<Visibility>(extensions_of!(json), "KHR_node_visibility")?;
    let mesh =
        json.mesh.map(|mesh| follow(&source.document.root.meshes, mesh, "mesh")).transpose()?;
    let weights = json
        .weights
        .as_deref()
        .or(mesh.and_then(|mesh| mesh.weights.as_deref()))
        .unwrap_or_default();
    source.allowance.spend_on::<f32>(weights.len())?;

    let matrix = json.matrix.map(|columns| Affine3A::from_mat4(Mat4::from_cols_array(&columns)));
    let translation = json.translation.map_or(Vec3::ZERO, Vec3::from);
    let (scale, rotation) =
        (json.scale.map_or(Vec3::ONE, Vec3::from), json.rotation.unwrap_or_default().0);
    let is_finite =
        matrix.is_none_or(|m| m.is_finite()) && translation.is_finite() && scale.is_finite();
    ensure!(is_finite && Quat::from_array(rotation).is_finite(), "its transform is not finite");
    let (scale, rotation, translation) =
        match matrix.filter(|m| m.matrix3.determinant().is_normal()) {
            Some(matrix) => matrix.to_scale_rotation_translation(),
            None => (scale, unit_rotation(rotation), translation),
        };
    Ok(Node {
        parent: None,
        translation,
        rotation,
        scale,
        matrix,
        weights: weights.to_vec(),
        visible: visibility.and_then(|v| v.visible).unwrap_or(true),
        in_scene: false,
        world_from_node: Affine3A::IDENTITY,
        shown: true,
    })
}
