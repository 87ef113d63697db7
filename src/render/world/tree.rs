//! The tree of shadow casters, and its copy on the GPU.

use bytemuck::{Pod, cast_slice};

use crate::gpu::{BufferId, GpuError, Memory, Owned};
use crate::jobs::Workers;
use crate::render::graph::{Bindable, Bindings, Gpu};
use crate::scene::Scene;
use crate::trace::{Contents, Mirror, Tree};

const LEAST_BYTES: usize = 4096;

pub(in crate::render) struct GpuTree {
    tree: Tree,
    /// The children, triangles and masks.
    copies: [BufferCopy; 3],
    /// Whether the last update reached the copies.
    is_sent: bool,
}

/// A buffer and its size in bytes.
#[derive(Default)]
struct BufferCopy(Option<(Owned<BufferId>, usize)>);

impl Default for GpuTree {
    fn default() -> Self {
        Self { tree: Tree::new(Contents::Casters), copies: Default::default(), is_sent: true }
    }
}

impl GpuTree {
    pub fn update(&mut self, scene: &Scene, workers: Workers) {
        if !std::mem::take(&mut self.is_sent) {
            self.copies = Default::default();
        }
        self.tree.update(scene, workers);
    }

    /// Sends what the last update changed.
    pub fn upload(&mut self, gpu: &mut Gpu) -> Result<Bindings, GpuError> {
        puffin::profile_scope!("upload the tree");
        let Self { tree, copies: [children, triangles, masks], .. } = self;
        let bindings = Bindings::default()
            .bind(
                "tree_children",
                children.follow(gpu, "the tree of shadow casters", tree.children())?,
            )
            .bind(
                "tree_triangles",
                triangles.follow(gpu, "triangles that cast shadows", tree.triangles())?,
            )
            .bind("tree_masks", masks.follow(gpu, "alpha masks that cast shadows", tree.masks())?);
        gpu.commit();
        self.is_sent = true;
        Ok(bindings)
    }
}

impl BufferCopy {
    fn follow<T: Pod>(
        &mut self,
        gpu: &mut Gpu,
        name: &'static str,
        mirror: &Mirror<T>,
    ) -> Result<Bindable, GpuError> {
        let (needed, whole) = (size_of_val(&**mirror), 0..mirror.len());
        gpu.device.info().check_storage(name, needed)?;
        let most = gpu.device.info().max_storage_buffer_size as usize;
        let roomy = (needed + needed / 4).clamp(LEAST_BYTES, most);
        let (held, ranges) =
            match self.0.take().filter(|(_, size)| (needed..4 * roomy).contains(size)) {
                Some(held) => (held, mirror.changed()),
                None => (
                    (gpu.buffer(name, roomy, Memory::Device)?, roomy),
                    std::slice::from_ref(&whole),
                ),
            };
        let (buffer, _) = self.0.insert(held);
        for range in ranges {
            let bytes = cast_slice(&mirror[range.clone()]);
            gpu.write_buffer(buffer.id(), range.start * size_of::<T>(), bytes.len())?
                .copy_from_slice(bytes);
        }
        Ok(Bindable::owned(&*buffer))
    }
}
