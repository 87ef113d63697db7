//! `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};
use gltf::json::{self, Index};
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{extension, extensions_of, known};
use super::error::{Context, Fault, Result};
use super::source::Source;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compressed {
    buffer_view: Index<json::buffer::View>,
    attributes: BTreeMap<String, u32>,
}

/// A decompressed primitive.
pub struct Draco {
    mesh: draco_core::Mesh,
    ids: BTreeMap<String, u32>,
}

impl Draco {
    /// `None` for a primitive that is not compressed.
    pub fn decode(source: &Source, primitive: &json::mesh::Primitive) -> Result<Option<Self>> {
        let compressed = extension(extensions_of!(primitive), "KHR_draco_mesh_compression")?;
        let Some(Compressed { buffer_view, attributes }) = compressed else { return Ok(None) };
        // The decoder's own tables take roughly this much for each point and face.
        const OVERHEAD: usize = 64;
        let bytes = source.allowance.left();
        let limits = DecodeLimits::default()
            .with_max_points(bytes / OVERHEAD as u64)
            .with_max_faces(bytes / OVERHEAD as u64)
            .with_max_decoded_bytes(bytes);
        let mut input = DecoderBuffer::new(source.view(buffer_view)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        let decoded =
            MeshDecoder::new().decode(&mut input, &mut mesh).map_err(|error| match error.kind() {
                ErrorKind::LimitExceeded => Fault::too_large(error),
                _ => Fault::invalid(error),
            });
        decoded.at("cannot decode", "Draco data")?;
        source.allowance.spend((mesh.num_points() + mesh.num_faces()) as u64, OVERHEAD)?;
        Ok(Some(Self { mesh, ids: attributes }))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored uncompressed.
    pub fn attribute(
        &self,
        name: &str,
        declared: &json::Accessor,
    ) -> Result<Option<Accessor<'static>>> {
        let Some(&id) = self.ids.get(name) else { return Ok(None) };
        let missing = || Fault::invalid(format!("the Draco data has no attribute {id}"));
        let attribute = self.mesh.attribute_by_unique_id(id).ok_or_else(missing)?;
        let width = known(&declared.type_, "type")?.multiplicity();
        Accessor::decoded(declared, &attribute.read_f32s(self.mesh.num_points(), width)).map(Some)
    }
}
