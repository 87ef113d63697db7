//! The meshes, materials and textures of the shown scene.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use gltf::json::{self, Index};
use rayon::prelude::*;

use super::bake::Baker;
use super::deform::Deformable;
use super::error::{Context, Result};
use super::limits::PixelAllowance;
use super::material::MaterialPlan;
use super::source::Source;
use super::warnings::Warnings;
use super::{glass, glossiness, images, primitive, specular};
use crate::scene::{MaterialHandle, Mesh, MeshHandle, Scene};

/// A material's index, or `None` for glTF's default material.
type MaterialKey = Option<Index<json::Material>>;

/// A primitive that is ready to be placed.
pub struct Part {
    pub geometry: Geometry,
    pub material: MaterialHandle,
}

pub enum Geometry {
    /// All its nodes share one mesh.
    Rigid(MeshHandle),
    /// Each of its nodes gets a mesh of its own.
    Deformable(Arc<Deformable>),
}

/// Decodes `meshes` and the images of their materials, all in parallel.
pub fn add_assets(
    source: &Source,
    meshes: &BTreeSet<Index<json::Mesh>>,
    scene: &mut Scene,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<BTreeMap<Index<json::Mesh>, Vec<Part>>> {
    let (document, warnings) = (source.document, &source.document.warnings);
    let primitives_of = |&mesh: &Index<json::Mesh>| {
        let all = document.root.meshes[mesh.value()].primitives.iter().enumerate();
        all.map(move |(index, json)| (mesh, index, json))
    };
    let primitives: Vec<_> = meshes.iter().flat_map(primitives_of).collect();
    let mut plans = BTreeMap::new();
    for key in primitives.iter().map(|(_, _, json)| json.material).collect::<BTreeSet<_>>() {
        plans.insert(key, MaterialPlan::new(document, key)?);
    }
    let images: BTreeSet<usize> = plans
        .values_mut()
        .flat_map(|plan| plan.slots.all())
        .flatten()
        .map(|slot| slot.image)
        .collect();

    let (done, steps) = (Mutex::new(0), images.len() + primitives.len() + plans.len() + 1);
    let tick = || {
        let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        progress(*done as f32 / steps as f32);
    };
    let pixels = PixelAllowance::default();
    let decode_image = |&index: &usize| {
        let json = document.images.get(Index::new(index as u32));
        let texture =
            json.and_then(|json| images::decode(source, json, &pixels).at("image", index));
        tick();
        let texture = warnings.excuse(texture, "materials are drawn without it");
        texture.map(|texture| Some((index, texture?))).transpose()
    };
    let decode_shape = |&(mesh, index, json): &(_, _, &json::mesh::Primitive)| {
        let place = format!("mesh {mesh}: primitive {index}");
        let shape = primitive::read(source, json, &plans[&json.material], &place);
        tick();
        shape.at("primitive", index).at("mesh", mesh)
    };
    let (images, shapes): (Result<_>, Vec<_>) = rayon::join(
        || images.par_iter().filter_map(decode_image).collect(),
        || primitives.par_iter().map(decode_shape).collect(),
    );
    // A broken primitive costs only itself, unless it leaves nothing to show.
    let is_any_sound = shapes.iter().any(|shape| matches!(shape, Ok(Some(_))));
    let excuse = |shape| match is_any_sound {
        true => warnings.excuse(shape, "the primitive is left out").map(Option::flatten),
        false => shape,
    };
    let shapes = shapes.into_iter().map(excuse).collect::<Result<Vec<_>>>()?;

    let mut users = BTreeMap::<MaterialKey, Vec<&Mesh>>::new();
    for ((_, _, json), shape) in primitives.iter().zip(&shapes) {
        users.entry(json.material).or_default().extend(shape.as_ref().map(|shape| &shape.rest));
    }
    let materials = add_materials(
        plans,
        Baker::new(images?, &pixels, warnings),
        &users,
        scene,
        warnings,
        tick,
    )?;
    let mut parts = BTreeMap::<_, Vec<Part>>::new();
    for (&(mesh, _, json), shape) in primitives.iter().zip(shapes) {
        let geometry = match shape {
            Some(shape) if shape.is_rigid() => Geometry::Rigid(scene.add_mesh(shape.rest)?),
            Some(shape) => Geometry::Deformable(Arc::new(shape)),
            None => continue,
        };
        parts.entry(mesh).or_default().push(Part { geometry, material: materials[&json.material] });
    }
    Ok(parts)
}

fn add_materials<'a>(
    mut plans: BTreeMap<MaterialKey, MaterialPlan>,
    mut baker: Baker<'a>,
    users: &'a BTreeMap<MaterialKey, Vec<&Mesh>>,
    scene: &mut Scene,
    warnings: &Warnings,
    tick: impl Fn(),
) -> Result<BTreeMap<MaterialKey, MaterialHandle>> {
    for (key, plan) in &mut plans {
        for slot in plan.slots.all() {
            slot.take_if(|slot| !baker.images.contains_key(&slot.image));
        }
        baker.turn_to(&plan.place, &users[key]);
        glossiness::convert(plan, &mut baker)?;
        specular::combine(plan, &mut baker)?;
        glass::blend(plan, &mut baker)?;
        tick();
    }

    let (mut images, mut textures, mut materials) =
        (baker.images, BTreeMap::new(), BTreeMap::new());
    for (key, plan) in plans {
        let material = plan.resolve(|image| {
            textures
                .extend(images.remove(&image).map(|texture| (image, scene.add_texture(texture))));
            textures[&image]
        });
        let added = scene.add_material(material).at("in", &plan.place);
        let handle = match warnings.excuse(added, "a plain material stands in")? {
            Some(handle) => handle,
            None => scene.add_material(Default::default())?,
        };
        materials.insert(key, handle);
    }
    Ok(materials)
}
