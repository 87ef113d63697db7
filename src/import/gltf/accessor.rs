//! Typed, checked views of a file's numbers: strided, quantized or sparse.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use bytemuck::pod_read_unaligned as read;
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::{self, Index};

use super::buffers::slice;
use super::document::{follow, known};
use super::error::{Context, Result, ensure};
use super::source::Source;

/// Elements whose bytes are known to exist.
pub struct Accessor<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: ComponentType,
    /// What a stored number is divided by.
    divisor: f32,
    /// Numbers in an element.
    pub width: usize,
    pub count: usize,
}

impl<'a> Accessor<'a> {
    /// The elements that a decoder produced for a declared accessor.
    pub fn decoded(declared: &json::Accessor, numbers: &[f32]) -> Result<Self> {
        let width = known(&declared.type_, "type")?.multiplicity();
        Ok(Self {
            bytes: numbers.iter().flat_map(|number| number.to_le_bytes()).collect(),
            stride: width * size_of::<f32>(),
            component: ComponentType::F32,
            divisor: divisor(declared)?,
            width,
            count: numbers.len() / width,
        })
    }

    pub fn with_width(self, allowed: RangeInclusive<usize>) -> Result<Self> {
        let (width, least) = (self.width, allowed.start());
        ensure!(allowed.contains(&width), "its elements have {width} components, not {least}");
        Ok(self)
    }

    /// An element below `count`. Components that it lacks are 1, as a colour's alpha is.
    pub fn get<const N: usize>(&self, element: usize) -> [f32; N] {
        let bytes = &self.bytes[element * self.stride..];
        let size = self.component.size();
        std::array::from_fn(|index| {
            if index >= self.width {
                return 1.0;
            }
            let bytes = &bytes[index * size..][..size];
            let stored = match self.component {
                ComponentType::F32 => f32::from_bits(u32::from_le(read(bytes))),
                ComponentType::I8 => f32::from(bytes[0].cast_signed()),
                ComponentType::I16 => f32::from(i16::from_le(read(bytes))),
                _ => unsigned(bytes) as f32,
            };
            if self.divisor == 1.0 { stored } else { (stored / self.divisor).max(-1.0) }
        })
    }

    /// Every component of every element.
    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        (0..self.count).flat_map(|element| self.get::<16>(element).into_iter().take(self.width))
    }

    pub fn indices(&self) -> Result<impl Iterator<Item = u32>> {
        use ComponentType::{U8, U16, U32};
        ensure!(matches!(self.component, U8 | U16 | U32), "indices must be unsigned integers");
        let size = self.component.size();
        Ok(self.bytes.chunks(self.stride).map(move |element| unsigned(&element[..size])))
    }
}

fn unsigned(little_endian: &[u8]) -> u32 {
    little_endian.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn divisor(accessor: &json::Accessor) -> Result<f32> {
    Ok(match (accessor.normalized, known(&accessor.component_type, "componentType")?.0) {
        (false, _) | (_, ComponentType::F32 | ComponentType::U32) => 1.0,
        (_, ComponentType::I8) => 127.0,
        (_, ComponentType::U8) => 255.0,
        (_, ComponentType::I16) => 32_767.0,
        (_, ComponentType::U16) => 65_535.0,
    })
}

impl Source<'_> {
    pub fn view(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        follow(&self.views, index, "buffer view").map(|view| &**view)
    }

    /// Opens an accessor whose elements must have one of the `allowed` numbers of components.
    pub fn accessor(
        &self,
        index: Index<json::Accessor>,
        allowed: RangeInclusive<usize>,
    ) -> Result<Accessor<'_>> {
        let declared = follow(&self.document.root.accessors, index, "accessor")?;
        self.open(declared).and_then(|accessor| accessor.with_width(allowed)).at("accessor", index)
    }

    fn open(&self, declared: &json::Accessor) -> Result<Accessor<'_>> {
        let component = known(&declared.component_type, "componentType")?.0;
        let width = known(&declared.type_, "type")?.multiplicity();
        let (size, count) = (component.size() * width, declared.count.0);
        let (mut bytes, mut stride) = (Cow::default(), size);
        if let Some(view) = declared.buffer_view {
            let all = self.view(view)?;
            let declared_stride = self.document.root.buffer_views[view.value()].byte_stride;
            stride = declared_stride.map(|stride| stride.0).filter(|&s| s > 0).unwrap_or(size);
            ensure!(stride >= size, "its {size}-byte elements overlap at a stride of {stride}");
            let length = count
                .checked_sub(1)
                .map_or(0, |gaps| gaps.saturating_mul(stride as u64).saturating_add(size as u64));
            let offset = declared.byte_offset.unwrap_or_default().0;
            bytes = slice(all, offset, length).at("with count", count)?.into();
        }
        if declared.buffer_view.is_none() || declared.sparse.is_some() {
            self.allowance.spend(count, size).at("with count", count)?;
            let mut dense = vec![0; count as usize * size];
            for (to, from) in dense.chunks_mut(size).zip(bytes.chunks(stride)) {
                to.copy_from_slice(&from[..size]);
            }
            if let Some(sparse) = &declared.sparse {
                self.overlay(sparse, size, &mut dense).at("sparse", "data")?;
            }
            (bytes, stride) = (dense.into(), size);
        }
        Ok(Accessor {
            bytes,
            stride,
            component,
            divisor: divisor(declared)?,
            width,
            count: count as usize,
        })
    }

    fn overlay(&self, sparse: &Sparse, size: usize, dense: &mut [u8]) -> Result<()> {
        let Sparse { count, indices, values, .. } = sparse;
        let total = dense.len() / size;
        ensure!(count.0 <= total as u64, "it replaces {} of only {total} elements", count.0);
        let index_size = known(&indices.component_type, "componentType")?.0.size();
        let indices = slice(
            self.view(indices.buffer_view)?,
            indices.byte_offset.0,
            count.0 * index_size as u64,
        )?;
        let values =
            slice(self.view(values.buffer_view)?, values.byte_offset.0, count.0 * size as u64)?;
        for (index, value) in indices.chunks(index_size).zip(values.chunks(size)) {
            let index = unsigned(index) as usize;
            ensure!(index < total, "index {index} is out of range for {total} elements");
            dense[index * size..][..size].copy_from_slice(value);
        }
        Ok(())
    }
}
