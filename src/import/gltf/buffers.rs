//! Buffers and their views, with meshopt compression undone.

use std::borrow::Cow;

use gltf::json::Index;
use gltf::json::buffer::{Buffer, View};
use meshoptimizer_rs::{Workspace, codec};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::{Document, extension, extensions_of, follow};
use super::error::{Context, Fault, Result, ensure};
use super::files::Files;
use super::limits::Allowance;

pub struct Buffers<'a>(Vec<Cow<'a, [u8]>>);

impl<'a> Buffers<'a> {
    pub fn load(
        document: &Document,
        files: &Files,
        mut binary_chunk: Option<&'a [u8]>,
    ) -> Result<Self> {
        puffin::profile_function!();
        let all = document.root.buffers.iter().enumerate();
        let all =
            all.map(|(index, buffer)| load(buffer, files, &mut binary_chunk).at("buffer", index));
        all.collect::<Result<_>>().map(Self)
    }

    /// The bytes of every buffer view.
    pub fn views(&self, document: &Document, allowance: &Allowance) -> Result<Vec<Cow<'_, [u8]>>> {
        let all = document.root.buffer_views.par_iter().enumerate();
        all.map(|(index, view)| self.view(view, allowance).at("buffer view", index)).collect()
    }

    fn view(&self, view: &View, allowance: &Allowance) -> Result<Cow<'_, [u8]>> {
        let Some(packed) = meshopt_extension::<Meshopt>(extensions_of!(view))? else {
            let offset = view.byte_offset.unwrap_or_default().0;
            return slice(follow(&self.0, view.buffer, "buffer")?, offset, view.byte_length.0)
                .map(Cow::from);
        };
        let buffer = follow(&self.0, packed.buffer, "buffer")?;
        let source = slice(buffer, packed.byte_offset, packed.byte_length)?;
        allowance.spend(packed.count as u64, packed.byte_stride)?;
        packed.decode(source).map(Cow::from).map_err(Fault::invalid).at("corrupt", "meshopt data")
    }
}

fn load<'a>(
    buffer: &Buffer,
    files: &Files,
    binary_chunk: &mut Option<&'a [u8]>,
) -> Result<Cow<'a, [u8]>> {
    #[derive(Deserialize)]
    struct Role {
        #[serde(default)]
        fallback: bool,
    }
    if meshopt_extension(extensions_of!(buffer))?.is_some_and(|role: Role| role.fallback) {
        return Ok(Cow::default());
    }
    let length = buffer.byte_length.0;
    let bytes: Cow<[u8]> = match (&buffer.uri, binary_chunk.take_if(|_| buffer.uri.is_none())) {
        (Some(uri), _) => files.read_uri(uri, length)?.into(),
        (None, Some(chunk)) => chunk.into(),
        // A placeholder for meshopt's output need not be marked. A plain view of it still fails.
        (None, None) => return Ok(Cow::default()),
    };
    ensure!(
        bytes.len() as u64 >= length,
        "it is truncated: it has {} of its {length} bytes",
        bytes.len()
    );
    Ok(bytes)
}

/// A checked part of `bytes`.
pub fn slice(bytes: &[u8], offset: u64, length: u64) -> Result<&[u8]> {
    let end = offset.saturating_add(length);
    ensure!(
        end <= bytes.len() as u64,
        "it needs bytes {offset} to {end}, but there are only {}",
        bytes.len()
    );
    Ok(&bytes[offset as usize..end as usize])
}

fn meshopt_extension<'de, T: Deserialize<'de>>(
    all: Option<&'de Map<String, Value>>,
) -> Result<Option<T>> {
    Ok(extension(all, "KHR_meshopt_compression")?.or(extension(all, "EXT_meshopt_compression")?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meshopt {
    buffer: Index<Buffer>,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: MeshoptMode,
    #[serde(default)]
    filter: MeshoptFilter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Meshopt {
    fn decode(&self, source: &[u8]) -> Result<Vec<u8>, meshoptimizer_rs::Error> {
        let workspace = &mut Workspace::default();
        let decode = match self.mode {
            MeshoptMode::Attributes => codec::decode_vertex_buffer,
            MeshoptMode::Triangles => codec::decode_index_buffer,
            MeshoptMode::Indices => codec::decode_index_sequence,
        };
        let mut bytes = decode(self.count, self.byte_stride, source, workspace)?;
        let unfilter = match self.filter {
            MeshoptFilter::None => return Ok(bytes),
            MeshoptFilter::Octahedral => codec::decode_filter_oct,
            MeshoptFilter::Quaternion => codec::decode_filter_quat,
            MeshoptFilter::Exponential => codec::decode_filter_exp,
            MeshoptFilter::Color => codec::decode_filter_color,
        };
        unfilter(&mut bytes, self.count, self.byte_stride, workspace)?;
        Ok(bytes)
    }
}
