//! Builds a scene from an opened file. Only what the shown scene uses is decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Affine3A, Mat4, Vec3};
use gltf::json::{self, Index};
use rayon::prelude::*;
use serde::Deserialize;

use super::deform::Deformable;
use super::document::{extension, extensions_of, follow};
use super::error::{Context, Result, ensure};
use super::hierarchy::{Hierarchy, unit_rotation};
use super::limits::{Allowance, MAX_TOTAL_BYTES};
use super::material::MaterialPlan;
use super::rig::{Animation, Attachment, Deformer, Skin};
use super::source::Source;
use super::{animation, glass, images, optics, primitive};
use crate::camera::Camera;
use crate::light::LightHandle;
use crate::scene::{Instance, MaterialHandle, MeshHandle, Scene, Texture, Vertex};

/// What a glTF file holds.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Gltf {
    /// The file's default scene. Its lights all ask for shadows, and the renderer's budget decides.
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

/// A material's index, or `None` for glTF's default material.
type MaterialKey = Option<Index<json::Material>>;

/// A primitive that is ready to be placed.
struct Part {
    geometry: Geometry,
    material: MaterialHandle,
}

enum Geometry {
    /// All its nodes share one mesh.
    Rigid(MeshHandle),
    /// Each of its nodes gets a mesh of its own.
    Deformable(Arc<Deformable>),
}

pub fn assemble(source: &Source, progress: &(dyn Fn(f32) + Sync)) -> Result<Gltf> {
    let root = &source.document.root;
    let hierarchy = Hierarchy::new(source)?;
    let shown: Vec<_> =
        root.nodes.iter().enumerate().filter(|(i, _)| hierarchy.nodes[*i].in_scene).collect();
    let mut gltf = Gltf { node_count: root.nodes.len() as u32, ..Gltf::default() };
    gltf.animation.hierarchy = hierarchy;

    let lights =
        root.extensions.iter().flat_map(|all| &all.khr_lights_punctual).flat_map(|l| &l.lights);
    gltf.animation.lights = lights
        .enumerate()
        .map(|(i, light)| optics::light(light).at("light", i))
        .collect::<Result<_>>()?;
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
        add_light(index, node, &mut gltf).at("node", index)?;
    }
    add_cameras(root, &shown, &mut gltf)?;
    gltf.animation.settle(&mut gltf.scene, &mut gltf.cameras)?;
    gltf.warnings = source.document.warnings();
    if gltf.scene.instances().0.is_empty() {
        gltf.warnings.push("its scene holds no mesh, so there is nothing to draw".into());
    }
    Ok(gltf)
}

/// Decodes `meshes` and the images of their materials, all in parallel.
fn add_assets(
    source: &Source,
    meshes: &BTreeSet<Index<json::Mesh>>,
    scene: &mut Scene,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<BTreeMap<Index<json::Mesh>, Vec<Part>>> {
    let root = &source.document.root;
    let primitives_of = |&mesh: &Index<json::Mesh>| {
        root.meshes[mesh.value()]
            .primitives
            .iter()
            .enumerate()
            .map(move |(index, json)| (mesh, index, json))
    };
    let primitives: Vec<_> = meshes.iter().flat_map(primitives_of).collect();
    let mut plans = BTreeMap::new();
    for key in primitives.iter().map(|(_, _, json)| json.material).collect::<BTreeSet<_>>() {
        let json = key.map(|index| follow(&root.materials, index, "material")).transpose()?;
        let plan = MaterialPlan::new(source.document, json.unwrap_or(&json::Material::default()));
        plans.insert(key, plan.at("material", key.map_or(0, |index| index.value()))?);
    }
    let images: BTreeSet<usize> =
        plans.values().flat_map(|plan| plan.slots).flatten().map(|slot| slot.image).collect();

    let done = Mutex::new(0);
    let tick = || {
        let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        progress(*done as f32 / (images.len() + primitives.len() + 1) as f32);
    };
    let pixels = Allowance::new("all decoded images together", MAX_TOTAL_BYTES);
    let decode_image = |&index: &usize| {
        let texture = images::decode(source, &root.images[index], &pixels).at("image", index)?;
        tick();
        Ok((index, texture))
    };
    let decode_shape = |&(mesh, index, json): &(_, _, &json::mesh::Primitive)| {
        let shape = primitive::read(source, json, plans[&json.material].uv_sets);
        tick();
        shape.at("primitive", index).at("mesh", mesh)
    };
    let (images, shapes): (Result<_>, Result<Vec<_>>) = rayon::join(
        || images.par_iter().map(decode_image).collect(),
        || primitives.par_iter().map(decode_shape).collect(),
    );

    let materials = add_materials(plans, images?, &pixels, scene)?;
    let mut parts = BTreeMap::<_, Vec<Part>>::new();
    for (&(mesh, _, json), shape) in primitives.iter().zip(shapes?) {
        let geometry = match shape {
            Some(shape) if shape.is_rigid() => Geometry::Rigid(scene.add_mesh(shape.rest)?),
            Some(shape) => Geometry::Deformable(Arc::new(shape)),
            None => continue,
        };
        parts.entry(mesh).or_default().push(Part { geometry, material: materials[&json.material] });
    }
    Ok(parts)
}

fn add_materials(
    mut plans: BTreeMap<MaterialKey, MaterialPlan>,
    mut images: BTreeMap<usize, Texture>,
    pixels: &Allowance,
    scene: &mut Scene,
) -> Result<BTreeMap<MaterialKey, MaterialHandle>> {
    for plan in plans.values_mut() {
        glass::blend(plan, &images, pixels, scene)?;
    }
    let mut textures = BTreeMap::new();
    let add = |(key, plan): (MaterialKey, MaterialPlan)| {
        let material = plan.resolve(|image| {
            textures
                .extend(images.remove(&image).map(|texture| (image, scene.add_texture(texture))));
            textures[&image]
        });
        Ok((
            key,
            scene.add_material(material).at("material", key.map_or(0, |index| index.value()))?,
        ))
    };
    plans.into_iter().map(add).collect()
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

fn add_light(node: usize, json: &json::Node, gltf: &mut Gltf) -> Result<()> {
    if let Some(reference) =
        json.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref())
    {
        let handle =
            gltf.scene.lights.add(*follow(&gltf.animation.lights, reference.light, "light")?)?;
        gltf.animation
            .attachments
            .push((node, Attachment::Light { handle, index: reference.light.value() }));
        gltf.light_nodes.push((handle, node as u32));
    }
    Ok(())
}

/// In the order of the file's `cameras`, then of the nodes that hold them.
fn add_cameras(root: &json::Root, shown: &[(usize, &json::Node)], gltf: &mut Gltf) -> Result<()> {
    let placed: BTreeSet<_> =
        shown.iter().filter_map(|(node, json)| Some((json.camera?, *node))).collect();
    for (index, (camera, node)) in placed.into_iter().enumerate() {
        let json = follow(&root.cameras, camera, "camera").at("node", node)?;
        let projection = optics::projection(json).at("camera", camera)?;
        gltf.cameras.push(Camera { world_from_view: Mat4::IDENTITY, projection });
        gltf.animation.attachments.push((node, Attachment::Camera { index }));
    }
    Ok(())
}
