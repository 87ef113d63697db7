//! Turns a list of passes into a command buffer.

use ash::vk;
use glam::UVec2;

use super::{
    barrier::Barriers,
    convert::extent,
    descriptor::{Bound, BoundPass},
    resource::Resources,
    surface::SwapchainImage,
    usage::Usage,
};
use crate::gpu::*;

pub(super) struct Recorder<'a> {
    device: &'a ash::Device,
    timestamps: vk::QueryPool,
    commands: vk::CommandBuffer,
    resources: &'a mut Resources,
    barriers: Barriers,
}

impl<'a> Recorder<'a> {
    pub fn new(
        device: &'a ash::Device,
        commands: vk::CommandBuffer,
        timestamps: vk::QueryPool,
        resources: &'a mut Resources,
    ) -> Self {
        Self { device, commands, timestamps, resources, barriers: Barriers::default() }
    }

    /// Returns the names of the passes that were timed.
    pub fn record(
        mut self,
        passes: &[Pass],
        bound: &[BoundPass],
        target: Option<SwapchainImage>,
    ) -> Result<Vec<&'static str>, GpuError> {
        puffin::profile_scope!("record");
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer was reset.
        unsafe {
            self.device.begin_command_buffer(self.commands, &begin)?;
            self.device.cmd_reset_query_pool(
                self.commands,
                self.timestamps,
                0,
                MAX_TIMED_PASSES as u32 + 1,
            );
        }
        self.timestamp(0);
        let mut timed = Vec::new();
        for ((pass, is_timed), bound) in with_timing(passes).zip(bound) {
            for &(resource, usage) in &bound.uses {
                match resource {
                    Resource::Buffer(id) | Resource::Block(id, _) => {
                        self.barriers.buffer(self.resources, id, usage)
                    }
                    Resource::Texture(id) | Resource::Level(id, _) => {
                        self.barriers.texture(self.resources, id, usage);
                    }
                    Resource::Sampler(_) => {}
                }
            }
            match &pass.work {
                Work::Copy(transfers) => transfers.iter().for_each(|transfer| self.copy(transfer)),
                Work::Compute(dispatch) => self.compute(dispatch, &bound.binds[0]),
                Work::Raster(raster) => self.raster(raster, &bound.binds),
                Work::Present(texture) => {
                    target.into_iter().for_each(|to| self.present(*texture, to))
                }
            }
            if is_timed && timed.len() < MAX_TIMED_PASSES {
                timed.push(pass.name);
                self.timestamp(timed.len() as u32);
            }
        }
        self.barriers.host_read();
        self.flush();
        // SAFETY: the command buffer is recording, outside a rendering scope.
        unsafe { self.device.end_command_buffer(self.commands)? };
        Ok(timed)
    }

    fn flush(&mut self) {
        self.barriers.flush(self.device, self.commands);
    }

    fn timestamp(&self, index: u32) {
        let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
        // SAFETY: the query is within the pool, and was reset.
        unsafe { self.device.cmd_write_timestamp2(self.commands, stage, self.timestamps, index) };
    }

    fn bind(&self, point: vk::PipelineBindPoint, bound: &Bound) {
        // SAFETY: each set was made for its group of this pipeline's layout.
        unsafe {
            self.device.cmd_bind_pipeline(self.commands, point, bound.pipeline);
            for (group, set, offsets) in &bound.sets {
                self.device.cmd_bind_descriptor_sets(
                    self.commands,
                    point,
                    bound.layout,
                    *group,
                    &[*set],
                    offsets,
                );
            }
        }
    }

    fn compute(&mut self, dispatch: &Dispatch, bound: &Bound) {
        self.flush();
        self.bind(vk::PipelineBindPoint::COMPUTE, bound);
        // SAFETY: the pipeline and all that it uses are bound.
        unsafe {
            self.device.cmd_dispatch(
                self.commands,
                dispatch.workgroups.x,
                dispatch.workgroups.y,
                dispatch.workgroups.z,
            )
        };
    }

    fn raster(&mut self, raster: &Raster, binds: &[Bound]) {
        let mut size = UVec2::ZERO;
        let mut attach = |attachment: &Attachment, usage: Usage| {
            self.barriers.texture(self.resources, attachment.texture, usage);
            let texture = &self.resources.textures[attachment.texture];
            size = texture.desc.size;
            vk::RenderingAttachmentInfo::default()
                .image_view(texture.view)
                .image_layout(usage.layout())
                .clear_value(vk::ClearValue {
                    color: vk::ClearColorValue { float32: attachment.clear.unwrap_or_default() },
                })
                .load_op(if attachment.clear.is_some() {
                    vk::AttachmentLoadOp::CLEAR
                } else {
                    vk::AttachmentLoadOp::LOAD
                })
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let colors: Vec<_> =
            raster.colors.iter().map(|color| attach(color, Usage::Color)).collect();
        let depth = raster.depth.map(|depth| attach(&depth, Usage::Depth));
        for geometry in raster.draws.iter().filter_map(|draw| draw.geometry) {
            self.barriers.buffer(self.resources, geometry, Usage::Read);
        }
        self.flush();
        let mut info = vk::RenderingInfo::default()
            .render_area(extent(size).into())
            .layer_count(1)
            .color_attachments(&colors);
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        // SAFETY: the attachments are in their layouts, and all of one size.
        unsafe { self.device.cmd_begin_rendering(self.commands, &info) };
        let mut binds = binds.iter();
        let mut last = None;
        for (draw, rebind) in raster.draws_with_rebinds() {
            if let Some(bound) = rebind.then(|| binds.next()).flatten() {
                self.bind(vk::PipelineBindPoint::GRAPHICS, bound);
            }
            self.draw(draw, last.replace(draw));
        }
        // SAFETY: rendering was begun above.
        unsafe { self.device.cmd_end_rendering(self.commands) };
    }

    fn draw(&self, draw: &Draw, last: Option<&Draw>) {
        let (device, commands) = (self.device, self.commands);
        let (elements, instances) = (&draw.elements, &draw.instances);
        let (count, copies) = (elements.len() as u32, instances.len() as u32);
        // SAFETY: the pipeline is bound, its dynamic state is set here, and meshes check their indices.
        unsafe {
            if last
                .is_none_or(|last| (last.viewport, last.scissor) != (draw.viewport, draw.scissor))
            {
                let (origin, size) = (draw.viewport.origin.as_vec2(), draw.viewport.size.as_vec2());
                let viewport =
                    vk::Viewport::default().x(origin.x).y(origin.y).width(size.x).height(size.y);
                device.cmd_set_viewport(commands, 0, &[viewport.max_depth(1.0)]);
                let offset = vk::Offset2D {
                    x: draw.scissor.origin.x as i32,
                    y: draw.scissor.origin.y as i32,
                };
                device.cmd_set_scissor(
                    commands,
                    0,
                    &[vk::Rect2D { offset, extent: extent(draw.scissor.size) }],
                );
            }
            if last.is_none_or(|last| (last.cull, last.mirrored) != (draw.cull, draw.mirrored)) {
                let cull = match draw.cull {
                    Cull::None => vk::CullModeFlags::NONE,
                    Cull::Back => vk::CullModeFlags::BACK,
                    Cull::Front => vk::CullModeFlags::FRONT,
                };
                let front = if draw.mirrored {
                    vk::FrontFace::CLOCKWISE
                } else {
                    vk::FrontFace::COUNTER_CLOCKWISE
                };
                device.cmd_set_cull_mode(commands, cull);
                device.cmd_set_front_face(commands, front);
            }
            let Some(geometry) = draw.geometry else {
                return device.cmd_draw(commands, count, copies, elements.start, instances.start);
            };
            if last.is_none_or(|last| last.geometry != draw.geometry) {
                let buffer = self.resources.buffers[geometry].raw;
                device.cmd_bind_vertex_buffers(commands, 0, &[buffer], &[0]);
                device.cmd_bind_index_buffer(commands, buffer, 0, vk::IndexType::UINT32);
            }
            device.cmd_draw_indexed(
                commands,
                count,
                copies,
                elements.start,
                draw.first_vertex as i32,
                instances.start,
            );
        }
    }

    fn copy(&mut self, transfer: &Transfer) {
        let (device, commands) = (self.device, self.commands);
        let region = |level, area: Rect| {
            vk::BufferImageCopy::default()
                .image_subresource(color_level(level))
                .image_offset(corner(area.origin, 0))
                .image_extent(extent(area.size).into())
        };
        match *transfer {
            Transfer::Buffer { from, to, ref regions } => {
                self.barriers.buffer(self.resources, from, Usage::CopyFrom);
                self.barriers.buffer(self.resources, to, Usage::CopyTo);
                self.flush();
                let [from, to] = [from, to].map(|id| self.resources.buffers[id].raw);
                let copy = |region: &BufferRegion| vk::BufferCopy {
                    src_offset: region.from,
                    dst_offset: region.to,
                    size: region.size,
                };
                let regions: Vec<_> = regions.iter().map(copy).collect();
                // SAFETY: the regions lie within both buffers, and do not overlap.
                unsafe { device.cmd_copy_buffer(commands, from, to, &regions) };
            }
            Transfer::Texture { from, to, origin } => {
                self.barriers.texture(self.resources, from, Usage::CopyFrom);
                self.barriers.texture(self.resources, to, Usage::CopyTo);
                self.flush();
                let [from, to] = [from, to].map(|id| &self.resources.textures[id]);
                let whole = vk::ImageCopy::default()
                    .src_subresource(color_level(0))
                    .dst_subresource(color_level(0))
                    .dst_offset(corner(origin, 0))
                    .extent(extent(from.desc.size).into());
                let (source, target) = (Usage::CopyFrom.layout(), Usage::CopyTo.layout());
                // SAFETY: the texels are of one size, and the source fits at the origin.
                unsafe {
                    device.cmd_copy_image(commands, from.raw, source, to.raw, target, &[whole])
                };
            }
            Transfer::ToTexture { from, offset, to, level, area } => {
                self.barriers.buffer(self.resources, from, Usage::CopyFrom);
                self.barriers.texture(self.resources, to, Usage::CopyTo);
                self.flush();
                let (buffer, image) =
                    (self.resources.buffers[from].raw, self.resources.textures[to].raw);
                let layout = Usage::CopyTo.layout();
                // SAFETY: the buffer holds the area's texels, and the area is within the level.
                unsafe {
                    device.cmd_copy_buffer_to_image(
                        commands,
                        buffer,
                        image,
                        layout,
                        &[region(level, area).buffer_offset(offset)],
                    )
                };
            }
            Transfer::MakeLevels(id) => self.make_levels(id),
            Transfer::FromTexture { from, to } => {
                self.barriers.texture(self.resources, from, Usage::CopyFrom);
                self.barriers.buffer(self.resources, to, Usage::CopyTo);
                self.flush();
                let (texture, buffer) =
                    (&self.resources.textures[from], self.resources.buffers[to].raw);
                let (layout, all) =
                    (Usage::CopyFrom.layout(), region(0, Rect::whole(texture.desc.size)));
                // SAFETY: the buffer has room for the whole level.
                unsafe {
                    device.cmd_copy_image_to_buffer(commands, texture.raw, layout, buffer, &[all])
                };
            }
        }
    }

    /// Halves each level into the next, turning them from copy targets into sources one by one.
    fn make_levels(&mut self, id: TextureId) {
        self.barriers.texture(self.resources, id, Usage::CopyTo);
        self.flush();
        let (image, desc) = (self.resources.textures[id].raw, self.resources.textures[id].desc);
        for level in 0..desc.levels {
            let range = self.resources.textures[id].levels(level, 1);
            self.barriers.image(image, range, Usage::CopyTo, Usage::CopyFrom);
            self.flush();
            if level + 1 < desc.levels {
                let [from, to] =
                    [level, level + 1].map(|level| (image, level, desc.level_size(level)));
                self.blit(from, to);
            }
        }
        self.resources.textures[id].usage = Usage::CopyFrom;
    }

    fn present(&mut self, id: TextureId, target: SwapchainImage) {
        let range = self.resources.textures[id].levels(0, 1);
        self.barriers.texture(self.resources, id, Usage::CopyFrom);
        self.barriers.image(target.image, range, Usage::Acquired, Usage::CopyTo);
        self.flush();
        let texture = &self.resources.textures[id];
        self.blit((texture.raw, 0, texture.desc.size), (target.image, 0, target.size));
        self.barriers.image(target.image, range, Usage::CopyTo, Usage::Present);
        self.flush();
    }

    /// Each side is an image, a level, and that level's size.
    fn blit(&self, from: (vk::Image, u32, UVec2), to: (vk::Image, u32, UVec2)) {
        let region = vk::ImageBlit::default()
            .src_subresource(color_level(from.1))
            .src_offsets([corner(UVec2::ZERO, 0), corner(from.2, 1)])
            .dst_subresource(color_level(to.1))
            .dst_offsets([corner(UVec2::ZERO, 0), corner(to.2, 1)]);
        let (source, target) = (Usage::CopyFrom.layout(), Usage::CopyTo.layout());
        // SAFETY: the callers put both levels in those layouts.
        unsafe {
            self.device.cmd_blit_image(
                self.commands,
                from.0,
                source,
                to.0,
                target,
                &[region],
                vk::Filter::LINEAR,
            );
        }
    }
}

fn color_level(level: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .mip_level(level)
        .layer_count(1)
}

fn corner(at: UVec2, z: i32) -> vk::Offset3D {
    vk::Offset3D { x: at.x as i32, y: at.y as i32, z }
}
