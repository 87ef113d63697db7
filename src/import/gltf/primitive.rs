//! One primitive's geometry as a [`Mesh`], with what deforms it.

use std::ops::RangeInclusive;

use glam::{Vec3, Vec4};
use gltf::json::mesh::{Mode, MorphTarget, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self};

use super::accessor::Accessor;
use super::deform::{Deformable, Influence, Morph};
use super::document::{follow, known};
use super::draco::Draco;
use super::error::{Context, Result, contained, ensure};
use super::material::MaterialPlan;
use super::source::Source;
use super::tangents;
use crate::scene::{Mesh, SceneError, Topology, Vertex};

/// Reads a primitive for its material. One without positions has nothing to draw.
pub fn read(
    source: &Source,
    json: &json::mesh::Primitive,
    material: &MaterialPlan,
    place: &str,
) -> Result<Option<Deformable>> {
    let draco = contained(|| Draco::decode(source, json))?;
    let mut reader =
        PrimitiveReader { source, json, place, draco, vertex_count: 0, kept: Vec::new() };
    let Some(positions) = reader.attribute(Semantic::Positions, 3..=3)? else { return Ok(None) };
    reader.vertex_count = positions.count;
    let (mut indices, topology) = reader.indices()?;
    reader.keep_used_vertices(&mut indices)?;
    let mut vertices = reader.vertices(&positions, material.uv_sets)?;
    reader.drop_stray_positions(&mut vertices, &mut indices, topology)?;

    let has_tangents = vertices.iter().any(|vertex| vertex.tangent != [0.0; 4]);
    // A flat-shaded triangle's frame follows from its UVs alone, and the shader derives it.
    let is_smooth =
        topology == Topology::Triangles && vertices.iter().any(|vertex| vertex.normal != [0.0; 3]);
    if let Some(slot) = material.slots.normal.filter(|_| is_smooth && !has_tangents) {
        source.allowance.spend_on::<[f32; 4]>(indices.len())?;
        let originals = tangents::generate(&mut vertices, &mut indices, slot.uv_set as usize);
        source.allowance.spend_on::<Vertex>(originals.len())?;
        for original in originals {
            reader.kept.push(reader.kept[original as usize]);
        }
    }
    let rest = Mesh::new(vertices, indices, topology)?;
    let targets = json.targets.iter().flatten().enumerate();
    let morphs =
        targets.map(|(index, target)| reader.morph(target, has_tangents).at("morph target", index));
    Ok(Some(Deformable {
        rest,
        morphs: morphs.collect::<Result<_>>()?,
        influences: reader.influences()?,
    }))
}

struct PrimitiveReader<'a> {
    source: &'a Source<'a>,
    json: &'a json::mesh::Primitive,
    /// Its name in warnings.
    place: &'a str,
    draco: Option<Draco>,
    vertex_count: usize,
    /// The file's vertex for each of the mesh's.
    kept: Vec<u32>,
}

impl<'a> PrimitiveReader<'a> {
    fn attribute(
        &self,
        semantic: Semantic,
        width: RangeInclusive<usize>,
    ) -> Result<Option<Accessor<'a>>> {
        let name = semantic.to_string();
        let Some(&index) = self.json.attributes.get(&Checked::Valid(semantic)) else {
            return Ok(None);
        };
        let open = || {
            let declared = follow(&self.source.document.root.accessors, index, "accessor")?;
            let decoded = self.draco.as_ref().map(|draco| draco.attribute(&name, declared));
            match decoded.transpose()?.flatten() {
                Some(accessor) => accessor.with_width(width),
                None => self.source.accessor(index, width),
            }
        };
        open().and_then(|accessor| self.per_vertex(accessor)).map(Some).at("attribute", &name)
    }

    fn per_vertex(&self, accessor: Accessor<'a>) -> Result<Accessor<'a>> {
        let (count, vertices) = (accessor.count, self.vertex_count);
        ensure!(count >= vertices, "it has {count} elements for {vertices} vertices");
        Ok(accessor)
    }

    /// The element of an accessor for each of the mesh's vertices.
    fn gather<const N: usize>(&self, accessor: &Accessor) -> impl Iterator<Item = [f32; N]> {
        self.kept.iter().map(|&vertex| accessor.get(vertex as usize))
    }

    fn indices(&self) -> Result<(Vec<u32>, Topology)> {
        if let Some(draco) = &self.draco {
            return Ok((draco.indices(), Topology::Triangles));
        }
        let accessor =
            self.json.indices.map(|index| self.source.accessor(index, 1..=1)).transpose()?;
        let count = accessor.as_ref().map_or(self.vertex_count, |accessor| accessor.count);
        // A strip or fan grows to three indices for each of its own.
        self.source.allowance.spend_on::<[u32; 3]>(count)?;
        let listed = match accessor {
            Some(accessor) => accessor.indices()?.collect(),
            None => (0..count as u32).collect(),
        };
        Ok(unroll(known(&self.json.mode, "mode")?, listed))
    }

    /// Some exporters give many primitives one vertex buffer, which must not be copied for each.
    fn keep_used_vertices(&mut self, indices: &mut [u32]) -> Result<()> {
        let vertices = self.vertex_count;
        let (first, last) =
            indices.iter().fold((u32::MAX, 0), |(lo, hi), &i| (lo.min(i), hi.max(i)));
        if indices.is_empty() {
            return Ok(());
        } else if last as usize >= vertices {
            return Err(SceneError::IndexOutOfRange { index: last, vertices }.into());
        } else if ((last - first) as usize) < indices.len() {
            self.kept = (first..=last).collect();
            indices.iter_mut().for_each(|index| *index -= first);
        } else {
            self.kept = indices.to_vec();
            self.kept.sort_unstable();
            self.kept.dedup();
            for index in indices {
                *index = self.kept.partition_point(|kept| kept < index) as u32;
            }
        }
        self.source.allowance.spend_on::<Vertex>(self.kept.len())
    }

    fn vertices(&self, positions: &Accessor, uv_sets: [u32; 2]) -> Result<Vec<Vertex>> {
        let at = |position| Vertex { position, ..Vertex::default() };
        let mut vertices: Vec<Vertex> = self.gather(positions).map(at).collect();
        // Directions are normalised, which undoes quantization error.
        let has_normals =
            self.fill(&mut vertices, Semantic::Normals, 3..=3, |vertex, normal| {
                vertex.normal = Vec3::from(normal).normalize_or_zero().into();
            })?;
        if has_normals {
            self.fill(&mut vertices, Semantic::Tangents, 4..=4, |vertex, [x, y, z, sign]| {
                let unit = Vec3::new(x, y, z).try_normalize();
                vertex.tangent = unit.map_or(Vec4::ZERO, |t| t.extend(1f32.copysign(sign))).into();
            })?;
        }
        for (slot, set) in uv_sets.into_iter().enumerate() {
            self.fill(&mut vertices, Semantic::TexCoords(set), 2..=2, |vertex, uv| {
                vertex.uv[slot] = uv
            })?;
        }
        self.fill(&mut vertices, Semantic::Colors(0), 3..=4, |vertex, color| vertex.color = color)?;
        Ok(vertices)
    }

    /// Copies an attribute into the vertices, and says whether there is one.
    fn fill<const N: usize>(
        &self,
        vertices: &mut [Vertex],
        semantic: Semantic,
        width: RangeInclusive<usize>,
        store: impl Fn(&mut Vertex, [f32; N]),
    ) -> Result<bool> {
        let name = semantic.to_string();
        let accessor = self.attribute(semantic, width).at("in", self.place);
        let accessor =
            self.source.document.warnings.excuse(accessor, "the attribute is ignored")?;
        let Some(accessor) = accessor.flatten() else { return Ok(false) };
        let mut is_sound = true;
        for (vertex, value) in vertices.iter_mut().zip(self.gather(&accessor)) {
            match value.iter().all(|number| number.is_finite()) {
                true => store(vertex, value),
                false => is_sound = false,
            }
        }
        if !is_sound {
            self.warn_of_strays(&name, "their vertices go without");
        }
        Ok(true)
    }

    /// Leaves out what touches a position that is not finite, unless that is everything.
    fn drop_stray_positions(
        &self,
        vertices: &mut [Vertex],
        indices: &mut Vec<u32>,
        topology: Topology,
    ) -> Result<()> {
        let is_sound = |vertex: &Vertex| Vec3::from(vertex.position).is_finite();
        if vertices.iter().all(is_sound) {
            return Ok(());
        }
        let corners = match topology {
            Topology::Triangles => 3,
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        let sound = indices
            .chunks(corners)
            .filter(|face| face.iter().all(|&i| is_sound(&vertices[i as usize])));
        *indices = sound.flatten().copied().collect();
        let &first = indices.first().ok_or(SceneError::NonFinite("a vertex"))?;
        // In a place that leaves the bounds as they are.
        let stand_in = vertices[first as usize];
        vertices
            .iter_mut()
            .filter(|vertex| !is_sound(vertex))
            .for_each(|vertex| *vertex = stand_in);
        self.warn_of_strays("POSITION", "what touches them is left out");
        Ok(())
    }

    fn warn_of_strays(&self, what: &str, cost: &str) {
        let warning = format!("{}: {what} holds numbers that are not finite; {cost}", self.place);
        self.source.document.warnings.add(warning);
    }

    fn morph(&self, target: &MorphTarget, has_tangents: bool) -> Result<Morph> {
        let offsets = |index: Option<_>| -> Result<Vec<(u32, Vec3)>> {
            let Some(index) = index else { return Ok(Vec::new()) };
            let accessor = self.per_vertex(self.source.accessor(index, 3..=3)?)?;
            self.source.allowance.spend_on::<(u32, Vec3)>(self.kept.len())?;
            let all = (0..).zip(self.gather(&accessor).map(Vec3::from));
            let mut moved: Vec<_> = all.filter(|(_, offset)| *offset != Vec3::ZERO).collect();
            if moved.extract_if(.., |(_, offset)| !offset.is_finite()).count() > 0 {
                self.warn_of_strays("a morph target", "they move nothing");
            }
            Ok(moved)
        };
        Ok([
            offsets(target.positions)?,
            offsets(target.normals)?,
            offsets(target.tangents.filter(|_| has_tangents))?,
        ])
    }

    fn influences(&self) -> Result<Vec<Vec<Influence>>> {
        let mut sets = Vec::new();
        while let Some(joints) = self.attribute(Semantic::Joints(sets.len() as u32), 4..=4)?
            && let Some(weights) = self.attribute(Semantic::Weights(sets.len() as u32), 4..=4)?
        {
            self.source.allowance.spend_on::<Influence>(self.kept.len())?;
            let both = self.gather(&joints).zip(self.gather(&weights));
            let influence = |(joints, weights): ([f32; 4], _)| Influence {
                joints: joints.map(|j| j as u16),
                weights,
            };
            sets.push(both.map(influence).collect());
        }
        Ok(sets)
    }
}

/// Turns strips, fans and loops into lists.
fn unroll(mode: Mode, mut indices: Vec<u32>) -> (Vec<u32>, Topology) {
    if mode == Mode::LineLoop {
        indices.extend(indices.first().copied());
    }
    let triples = indices.windows(3);
    match mode {
        Mode::Points => (indices, Topology::Points),
        Mode::Lines => (indices, Topology::Lines),
        Mode::Triangles => (indices, Topology::Triangles),
        Mode::LineStrip | Mode::LineLoop => {
            (indices.windows(2).flatten().copied().collect(), Topology::Lines)
        }
        Mode::TriangleStrip => {
            let faces = triples.enumerate().flat_map(|(i, t)| [t[0], t[1 + i % 2], t[2 - i % 2]]);
            (faces.collect(), Topology::Triangles)
        }
        Mode::TriangleFan => {
            (triples.flat_map(|t| [t[1], t[2], indices[0]]).collect(), Topology::Triangles)
        }
    }
}
