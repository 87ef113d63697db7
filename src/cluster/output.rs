//! What a build hands back.

use std::ops::Deref;
use std::time::Instant;

use super::assigner::Assigner;
use super::pack::{self, Packer};
use super::{BuildStats, Cell, ClusterError, ClusterParams};
use crate::light::{GpuLight, LightHandle, LightSet};

/// The lengths that [`ClusterBuffers`] need, in their own elements. Lights and words may be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferSizes {
    /// Records of 64 bytes.
    pub lights: usize,
    /// Cells of 8 bytes.
    pub cells: usize,
    /// Words of 4 bytes, each one 32-bit index or two 16-bit ones.
    pub index_words: usize,
}

/// Memory to write a build into. It is written in order and never read, as suits write-combined
/// memory, and what lies past [`BufferSizes`] is left alone.
#[derive(Debug)]
pub struct ClusterBuffers<'a> {
    /// For the extra directional lights, then the kept local lights.
    pub lights: &'a mut [GpuLight],
    /// For the cells.
    pub cells: &'a mut [Cell],
    /// For the index list.
    pub index_words: &'a mut [u32],
}

/// A build whose sizes are known, ready to be written.
///
/// An *index* here is what the lists hold: a kept local light's rank, from 0 for the nearest. Its
/// record is at [`ClusterParams::global_light_count`] plus that index.
pub struct Assignment<'a> {
    pub(super) assigner: &'a mut Assigner,
    pub(super) lights: &'a LightSet,
}

impl Assignment<'_> {
    /// The shaders' uniform block.
    pub fn params(&self) -> ClusterParams {
        self.assigner.jobs.state.volume.params
    }

    /// The counts and times.
    pub fn stats(&self) -> BuildStats {
        self.assigner.stats
    }

    /// The depths in metres that bound the slices: one more than there are slices, all finite. With
    /// an infinite far plane, the last lies beyond every kept light.
    pub fn depth_edges(&self) -> &[f32] {
        &self.assigner.jobs.state.volume.edges
    }

    /// The room that [`Self::write`] needs.
    pub fn sizes(&self) -> BufferSizes {
        let params = self.params();
        BufferSizes {
            lights: (params.global_light_count + params.local_light_count) as usize,
            cells: params.grid.iter().product::<u32>() as usize,
            index_words: (params.index_count * params.index_bits).div_ceil(32) as usize,
        }
    }

    /// Merges the lists and packs the lights into the caller's memory.
    pub fn write(&mut self, buffers: ClusterBuffers) -> Result<(), ClusterError> {
        let sizes = self.sizes();
        let lights = fit("light", buffers.lights, sizes.lights)?;
        let cells = fit("cell", buffers.cells, sizes.cells)?;
        let index_words = fit("index", buffers.index_words, sizes.index_words)?;

        let start = Instant::now();
        {
            puffin::profile_scope!("merge");
            let Assigner { jobs, layout, .. } = &*self.assigner;
            fearless_simd::dispatch!(jobs.level.0, _ => layout.place(jobs, cells, index_words));
        }
        let merged = Instant::now();
        self.pack(lights);
        let end = Instant::now();
        (self.assigner.stats.times.merge, self.assigner.stats.times.pack) =
            (merged - start, end - merged);
        self.assigner.last_end = Some(end);
        Ok(())
    }

    fn pack(&mut self, out: &mut [GpuLight]) {
        puffin::profile_scope!("pack");
        let (global, local) = out.split_at_mut(self.params().global_light_count as usize);
        global.iter_mut().zip(self.lights.global_records()).for_each(|(out, record)| *out = record);
        if !self.is_large() {
            return self.packer().pack(0, local);
        }
        // The helpers of the earlier stages go back to the pool, to be free for these jobs.
        self.assigner.crew.resize(1);
        let (packer, jobs) = (self.packer(), local.chunks_mut(pack::JOB_LIGHTS).enumerate());
        self.assigner.crew.workers().for_each(jobs, |(job, out)| {
            puffin::profile_scope!("pack job");
            packer.pack(job * pack::JOB_LIGHTS, out);
        });
    }

    /// Says which light each record is: writes its [`LightHandle::index`] at the record's place,
    /// directional lights included.
    ///
    /// `slots` needs room for [`BufferSizes::lights`]. Like [`ClusterBuffers`] it is written in
    /// order and never read, and what lies past that is left alone.
    pub fn write_slots(&self, slots: &mut [u32]) -> Result<(), ClusterError> {
        puffin::profile_scope!("slots");
        let slots = fit("slot", slots, self.sizes().lights)?;
        let (global, mut local) = slots.split_at_mut(self.params().global_light_count as usize);
        for (out, (handle, _)) in global.iter_mut().zip(self.lights.extra_directionals()) {
            *out = handle.index() as u32;
        }
        let runs = self.rows().flat_map(|rows| rows.chunks(pack::JOB_LIGHTS));
        let jobs = runs.map(|rows| (rows, local.split_off_mut(..rows.len()).expect("it fits")));
        let by_row = &self.lights.local.details.slot[..];
        self.assigner.crew.workers().when(self.is_large()).for_each(jobs, |(rows, out)| {
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = by_row[row as usize]);
        });
        Ok(())
    }

    /// Whether a loop over the kept lights is worth sharing.
    fn is_large(&self) -> bool {
        let BuildStats { threads, kept, .. } = self.assigner.stats;
        threads > 1 && kept >= 4 * pack::JOB_LIGHTS
    }

    fn packer(&self) -> Packer<'_> {
        let Assigner { ref jobs, root_exposure, fade, .. } = *self.assigner;
        Packer { state: &jobs.state, lights: self.lights, root_exposure, fade }
    }

    /// The kept local lights, nearest first.
    pub fn handles(&self) -> impl Iterator<Item = LightHandle> {
        self.rows().flatten().map(|&row| self.lights.local.details.handle[row as usize])
    }

    /// The light with this index.
    ///
    /// # Panics
    /// If the index is not below [`ClusterParams::local_light_count`].
    pub fn handle(&self, index: u32) -> LightHandle {
        let row = self.rows().flatten().nth(index as usize).expect("the index is of a kept light");
        self.lights.local.details.handle[*row as usize]
    }

    /// A kept local light's place **in the light buffer**, and the record that is written there. A
    /// renderer can change the record and store it again without reading mapped memory.
    pub fn find(&self, handle: LightHandle) -> Option<(usize, GpuLight)> {
        let state = &self.assigner.jobs.state;
        let row = self.lights.row(handle)?;
        let distance = |row: u32| {
            (self.lights.local.position(row as usize) - state.volume.eye).length_squared()
        };
        // The order is right to within 0.2% of the squared distance, so only such near ties are
        // scanned.
        let (low, high) = (distance(row) * 0.997 - 1e-36, distance(row) * 1.003 + 1e-36);
        let index = state.shells.iter().zip(self.rows()).find_map(|(shell, rows)| {
            let start = rows.partition_point(|&other| distance(other) < low);
            let end = start + rows[start..].partition_point(|&other| distance(other) <= high);
            Some(shell.first + start + rows[start..end].iter().position(|&other| other == row)?)
        })?;
        let mut record = [GpuLight::default()];
        self.packer().pack(index, &mut record);
        Some((self.params().global_light_count as usize + index, record[0]))
    }

    /// The kept lights' rows, a shell at a time.
    fn rows(&self) -> impl Iterator<Item = &[u32]> {
        let state = &self.assigner.jobs.state;
        state.shells.iter().map(|shell| &shell.row[..shell.kept(state.kept)])
    }
}

fn fit<'a, T>(
    buffer: &'static str,
    memory: &'a mut [T],
    needed: usize,
) -> Result<&'a mut [T], ClusterError> {
    let given = memory.len();
    memory.get_mut(..needed).ok_or(ClusterError::BufferTooSmall { buffer, needed, given })
}

/// A finished build, in the builder's own memory. It also has every query of an [`Assignment`].
pub struct Clusters<'a> {
    pub(super) assignment: Assignment<'a>,
    /// The extra directional lights, then the kept local lights, nearest first.
    pub lights: &'a [GpuLight],
    /// Each cluster's list, at `(slice * rows + row) * columns + column`.
    pub cells: &'a [Cell],
    /// The index list as it is uploaded: see [`ClusterParams::index_bits`].
    pub index_words: &'a [u32],
}

impl Clusters<'_> {
    /// The whole index list.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = u32> {
        self.read(Cell { offset: 0, count: self.params().index_count })
    }

    /// The indices of one cell, nearest first.
    ///
    /// # Panics
    /// If the grid has no such cell.
    pub fn list(&self, cell: usize) -> impl ExactSizeIterator<Item = u32> {
        self.read(self.cells[cell])
    }

    fn read(&self, Cell { offset, count }: Cell) -> impl ExactSizeIterator<Item = u32> {
        let (words, wide) = (self.index_words, self.assigner.jobs.state.is_wide());
        let halves: &[u16] = bytemuck::cast_slice(words);
        let positions = offset as usize..(offset + count) as usize;
        positions.map(move |at| if wide { words[at] } else { halves[at].into() })
    }
}

impl<'a> Deref for Clusters<'a> {
    type Target = Assignment<'a>;

    fn deref(&self) -> &Self::Target {
        &self.assignment
    }
}
