//! Builds a scene from an opened file. Only what the shown scene uses is decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec3};
use gltf::json::{self, Index};
use serde::Deserialize;

use super::assets::{Geometry, Part, add_assets};
use super::deform::Deformable;
use super::document::{Document, extension, extensions_of, follow};
use super::error::{Context, Result, ensure};
use super::hierarchy::{Hierarchy, unit_rotation};
use super::rig::{Animation, Attachment, Deformer, Skin};
use super::source::Source;
use super::{animation, optics};
use crate::camera::Camera;
use crate::light::{Light, LightHandle};
use crate::scene::{Instance, MeshHandle, Scene, Vertex};

/// What a glTF file holds.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Gltf {
    /// The file's default scene.
    pub scene: Scene,
    /// In the order of the file's `cameras`, without those that no node uses.
    pub cameras: Vec<Camera>,
    /// Moves the scene and the cameras.
    pub animation: Animation,
    /// Each light, with the index of its node.
    pub light_nodes: Vec<(LightHandle, u32)>,
    /// How many nodes the file has.
    pub node_count: u32,
    /// The file itself, then the buffers and images on disk that it names, whether read or not.
    pub files: Vec<PathBuf>,
    /// What is not drawn as the file says, such as a missing texture. Each was logged once.
    pub warnings: Vec<String>,
}

impl std::fmt::Debug for Gltf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gltf").field("files", &self.files).finish_non_exhaustive()
    }
}

pub fn assemble(source: &Source, progress: &(dyn Fn(f32) + Sync)) -> Result<Gltf> {
    let (document, root) = (source.document, &source.document.root);
    let hierarchy = Hierarchy::new(source)?;
    let shown: Vec<_> =
        root.nodes.iter().enumerate().filter(|(i, _)| hierarchy.nodes[*i].in_scene).collect();
    let mut gltf = Gltf { node_count: root.nodes.len() as u32, ..Gltf::default() };
    gltf.animation.hierarchy = hierarchy;

    let light = |index| optics::light(document.lights.get(index)?).at("light", index);
    let lights: Vec<_> = document.lights.indices().map(light).collect();
    // No node gets a broken light, but channels still need a place to write to.
    let dark = Light::point(Vec3::ZERO, Vec3::ZERO, 0.0);
    gltf.animation.lights = lights.iter().map(|light| *light.as_ref().unwrap_or(&dark)).collect();
    gltf.animation.channels = animation::playing(source, gltf.animation.lights.len())?.into();

    let meshes = shown.iter().filter_map(|(_, node)| node.mesh).collect();
    let parts = add_assets(source, &meshes, &mut gltf.scene, progress)?;
    let mut skins = BTreeMap::new();
    for index in shown.iter().filter_map(|(_, node)| node.skin).collect::<BTreeSet<_>>() {
        skins.insert(index, skin(source, follow(&root.skins, index, "skin")?).at("skin", index)?);
    }
    for &(index, node) in &shown {
        if let Some(parts) = node.mesh.and_then(|mesh| parts.get(&mesh)) {
            let skin = node.skin.map(|skin| skins[&skin].clone()).unwrap_or_default();
            add_instances(source, index, parts, &skin, &mut gltf).at("node", index)?;
        }
        let lit = add_light(index, node, &lights, &mut gltf).at("node", index);
        document.warnings.excuse(lit, "the light is left out")?;
    }
    add_cameras(document, &shown, &mut gltf);
    gltf.animation.settle(&mut gltf.scene, &mut gltf.cameras)?;
    gltf.warnings = document.warnings.list();
    if gltf.scene.instances().0.is_empty() {
        gltf.warnings.push("its scene holds no mesh, so there is nothing to draw".into());
    }
    Ok(gltf)
}

fn skin(source: &Source, json: &json::Skin) -> Result<Skin> {
    let matrices =
        json.inverse_bind_matrices.map(|index| source.accessor(index, 16..=16)).transpose()?;
    let count = matrices.as_ref().map_or(usize::MAX, |matrices| matrices.count);
    ensure!(
        count >= json.joints.len(),
        "it has {count} inverse bind matrices for {} joints",
        json.joints.len()
    );
    let joint = |(index, &node): (usize, &Index<json::Node>)| {
        follow(&source.document.root.nodes, node, "joint node")?;
        let unbind =
            matrices.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_array(&all.get(index)));
        Ok((node.value(), Affine3A::from_mat4(unbind)))
    };
    json.joints.iter().enumerate().map(joint).collect()
}

fn add_instances(
    source: &Source,
    node: usize,
    parts: &[Part],
    skin: &Skin,
    gltf: &mut Gltf,
) -> Result<()> {
    let copies = copies(source, &source.document.root.nodes[node])?;
    source.allowance.spend_on::<(Instance, Attachment)>(parts.len() * copies.len())?;
    for part in parts {
        let (mesh, is_skinned) = match &part.geometry {
            Geometry::Rigid(mesh) => (*mesh, false),
            Geometry::Deformable(shape) => {
                let skin = if shape.influences.is_empty() { Skin::default() } else { skin.clone() };
                let is_skinned = !skin.is_empty();
                (add_deformer(source, node, shape, skin, gltf)?, is_skinned)
            }
        };
        for &node_from_mesh in &copies {
            let handle =
                gltf.scene.add_instance(Instance::new(mesh, part.material, node_from_mesh))?;
            gltf.animation
                .attachments
                .push((node, Attachment::Instance { handle, node_from_mesh, is_skinned }));
        }
    }
    Ok(())
}

fn add_deformer(
    source: &Source,
    node: usize,
    shape: &Arc<Deformable>,
    skin: Skin,
    gltf: &mut Gltf,
) -> Result<MeshHandle> {
    source.allowance.spend_on::<Vertex>(shape.rest.vertices().len() + skin.len())?;
    source.allowance.spend_on::<u32>(shape.rest.indices().len())?;
    let needed = if skin.is_empty() { 0 } else { shape.joints_needed() };
    ensure!(
        needed <= skin.len(),
        "joint {} is out of range: its skin has {}",
        needed - 1,
        skin.len()
    );
    let mesh = gltf.scene.add_mesh(shape.rest.clone())?;
    gltf.animation.deformers.push(Deformer { node, shape: Arc::clone(shape), skin, mesh });
    Ok(mesh)
}

/// Where a node draws its mesh: once, or as `EXT_mesh_gpu_instancing` says.
fn copies(source: &Source, node: &json::Node) -> Result<Vec<Affine3A>> {
    #[derive(Deserialize)]
    struct Instancing {
        attributes: BTreeMap<String, Index<json::Accessor>>,
    }
    let instancing = extension::<Instancing>(extensions_of!(node), "EXT_mesh_gpu_instancing")?;
    let open = |name, width| {
        let index = instancing.as_ref().and_then(|instancing| instancing.attributes.get(name));
        index.map(|&index| source.accessor(index, width..=width)).transpose().at("instance", name)
    };
    let columns = [open("SCALE", 3)?, open("ROTATION", 4)?, open("TRANSLATION", 3)?];
    let mut counts = columns.iter().flatten().map(|column| column.count);
    let count = counts.next().unwrap_or(1);
    ensure!(counts.all(|other| other == count), "its instance attributes differ in count");
    source.allowance.spend_on::<Affine3A>(count)?;
    let [scale, rotation, translation] = &columns;
    let copy = |index| {
        Affine3A::from_scale_rotation_translation(
            scale.as_ref().map_or(Vec3::ONE, |all| all.get(index).into()),
            unit_rotation(rotation.as_ref().map_or([0.0; 4], |all| all.get(index))),
            translation.as_ref().map_or(Vec3::ZERO, |all| all.get(index).into()),
        )
    };
    Ok((0..count).map(copy).collect())
}

fn add_light(
    node: usize,
    json: &json::Node,
    lights: &[Result<Light>],
    gltf: &mut Gltf,
) -> Result<()> {
    let reference = json.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref());
    let Some(index) = reference.map(|reference| reference.light) else { return Ok(()) };
    let handle = gltf.scene.lights.add(follow(lights, index, "light")?.clone()?)?;
    gltf.animation.attachments.push((node, Attachment::Light { handle, index: index.value() }));
    gltf.light_nodes.push((handle, node as u32));
    Ok(())
}

/// In the order of the file's `cameras`, then of the nodes that hold them.
fn add_cameras(document: &Document, shown: &[(usize, &json::Node)], gltf: &mut Gltf) {
    let placed: BTreeSet<_> =
        shown.iter().filter_map(|(node, json)| Some((json.camera?, *node))).collect();
    for (index, (camera, node)) in placed.into_iter().enumerate() {
        let projection = optics::projection(document, camera);
        gltf.cameras.push(Camera { world_from_view: Mat4::IDENTITY, projection });
        gltf.animation.attachments.push((node, Attachment::Camera { index }));
    }
}
