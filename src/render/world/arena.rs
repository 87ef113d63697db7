//! Many small things in a few large buffers.
//!
//! The first page grows until it is as large as a shader may bind, and only then is a second one
//! opened. A freed range can be written again at once, since copies wait for earlier frames' reads.

use std::ops::{Range, RangeInclusive};

use crossbeam::channel::{Receiver, Sender, unbounded};

use crate::gpu::{BufferId, GpuError, Memory, Owned, Transfer};
use crate::ranges::Ranges;
use crate::render::graph::Gpu;

/// Part of a page, in the arena's units. Dropping it frees it.
pub(super) struct Lease {
    pub page: usize,
    pub range: Range<u32>,
    ended: Sender<(usize, Range<u32>)>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A closed channel means that the whole arena has gone.
        self.ended.send((self.page, self.range.clone())).ok();
    }
}

#[derive(Default)]
struct Page {
    buffer: Option<Owned<BufferId>>,
    capacity: u32,
    ranges: Ranges,
}

pub(super) struct Arena {
    name: &'static str,
    unit_bytes: usize,
    /// In units. One thing that is larger gets a page to itself.
    page_size: RangeInclusive<u32>,
    pages: Vec<Page>,
    sender: Sender<(usize, Range<u32>)>,
    ended: Receiver<(usize, Range<u32>)>,
}

impl Arena {
    pub fn new(name: &'static str, unit_bytes: usize, page_size: RangeInclusive<u32>) -> Self {
        let (sender, ended) = unbounded();
        Self { name, unit_bytes, page_size, pages: Vec::new(), sender, ended }
    }

    /// Each page's buffer, if it holds anything. A page that grows or shrinks gets another.
    pub fn buffers(&self) -> impl Iterator<Item = Option<BufferId>> {
        self.pages.iter().map(|page| page.buffer.as_ref().map(Owned::id))
    }

    /// Room for `bytes`, its page's buffer, and the memory that the caller writes them to.
    pub fn store<'a>(
        &mut self,
        gpu: &'a mut Gpu,
        bytes: usize,
    ) -> Result<(Lease, BufferId, &'a mut [u8]), GpuError> {
        let units = u32::try_from(bytes.div_ceil(self.unit_bytes).max(1))
            .map_err(|_| GpuError::OutOfMemory)?;
        let (page, range) = self.find_room(units);
        let lease = Lease { page, range, ended: self.sender.clone() };
        let buffer = match &self.pages[page] {
            Page { buffer: Some(buffer), capacity, .. } if lease.range.end <= *capacity => {
                buffer.id()
            }
            _ => self.resize(gpu, page)?,
        };
        let memory =
            gpu.write_buffer(buffer, lease.range.start as usize * self.unit_bytes, bytes)?;
        Ok((lease, buffer, memory))
    }

    /// Takes back what was dropped, and shrinks the pages that this leaves mostly empty.
    pub fn collect(&mut self, gpu: &mut Gpu) -> Result<(), GpuError> {
        for (page, range) in self.ended.try_iter() {
            self.pages[page].ranges.give_back(range);
        }
        for page in 0..self.pages.len() {
            let Page { capacity, ranges: Ranges { end, .. }, .. } = self.pages[page];
            if end == 0 && (page > 0 || capacity > *self.page_size.start()) {
                self.pages[page] = Page::default();
            } else if 4 * u64::from(self.capacity_for(end)) <= u64::from(capacity) {
                self.resize(gpu, page)?;
            }
        }
        Ok(())
    }

    fn find_room(&mut self, units: u32) -> (usize, Range<u32>) {
        let limit = units.max(*self.page_size.end());
        loop {
            let mut pages = self.pages.iter_mut().enumerate();
            match pages.find_map(|(at, page)| Some((at, page.ranges.take(units, limit)?))) {
                Some(found) => return found,
                None => self.pages.push(Page::default()),
            }
        }
    }

    fn capacity_for(&self, end: u32) -> u32 {
        end.saturating_add(end / 2).clamp(*self.page_size.start(), *self.page_size.end()).max(end)
    }

    fn resize(&mut self, gpu: &mut Gpu, page: usize) -> Result<BufferId, GpuError> {
        let capacity = self.capacity_for(self.pages[page].ranges.end);
        let buffer = gpu.buffer(self.name, capacity as usize * self.unit_bytes, Memory::Device)?;
        let (id, page) = (buffer.id(), &mut self.pages[page]);
        let kept = std::mem::replace(&mut page.capacity, capacity).min(capacity) as usize;
        if let Some(old) = page.buffer.replace(buffer) {
            gpu.copy("upload", Transfer::bytes((old.id(), 0), (id, 0), kept * self.unit_bytes));
        }
        Ok(id)
    }
}
