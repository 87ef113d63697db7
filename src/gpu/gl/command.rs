//! Runs passes. The context is current throughout.

use glow::HasContext;

use super::{
    context::Context,
    pipeline::{Linked, Pipeline},
    resource::{Resources, format},
};
use crate::{gpu::*, raster::Topology};

/// As many as any pass has.
const COLOR_ATTACHMENTS: u32 = 4;
/// As many as WGSL allows, and the least that GL offers.
const CLIP_DISTANCES: u32 = 8;

pub(super) fn run(context: &Context, resources: &Resources, pass: &Pass) -> Result<(), GpuError> {
    let gl = &context.gl;
    match &pass.work {
        Work::Copy(transfers) => {
            transfers.iter().for_each(|transfer| copy(gl, resources, transfer))
        }
        Work::Compute(dispatch) => {
            bind(
                gl,
                resources,
                &resources.pipelines[dispatch.pipeline],
                Scope::of_dispatch(pass.name, dispatch),
            )?;
            // SAFETY: the program and all that it uses are bound.
            unsafe {
                gl.dispatch_compute(
                    dispatch.workgroups.x,
                    dispatch.workgroups.y,
                    dispatch.workgroups.z,
                );
                gl.memory_barrier(glow::ALL_BARRIER_BITS);
            }
        }
        Work::Raster(raster) => {
            attach(context, resources, &raster.colors, raster.depth);
            let mut linked = Linked { first_instance: None };
            let mut last = None;
            for (draw, rebind) in raster.draws_with_rebinds() {
                let pipeline = &resources.pipelines[draw.pipeline];
                if rebind {
                    linked =
                        bind(gl, resources, pipeline, Scope::of_draw(pass.name, raster, draw))?;
                }
                issue(gl, resources, pipeline, linked, draw, last.replace(draw));
            }
            if raster.draws.first().is_some_and(|draw| {
                resources.pipelines[draw.pipeline]
                    .shader
                    .slots
                    .iter()
                    .any(|slot| slot.kind.writes())
            }) {
                // SAFETY: the context is current.
                unsafe { gl.memory_barrier(glow::ALL_BARRIER_BITS) };
            }
        }
        Work::Present(texture) => {
            attach(context, resources, &[Attachment { texture: *texture, clear: None }], None);
            let (from, to) = (
                resources.textures[*texture].desc.size.as_ivec2(),
                context.window_size().as_ivec2(),
            );
            let (source, colors) = (Some(context.framebuffer), glow::COLOR_BUFFER_BIT);
            // SAFETY: the framebuffer has the texture as its first colour attachment.
            unsafe {
                gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None);
                gl.scissor(0, 0, to.x, to.y);
                gl.blit_named_framebuffer(
                    source,
                    None,
                    0,
                    0,
                    from.x,
                    from.y,
                    0,
                    to.y,
                    to.x,
                    0,
                    colors,
                    glow::LINEAR,
                );
            }
            context.swap_buffers()?;
        }
    }
    Ok(())
}

fn attach(
    context: &Context,
    resources: &Resources,
    colors: &[Attachment],
    depth: Option<Attachment>,
) {
    let (gl, framebuffer) = (&context.gl, Some(context.framebuffer));
    let raw = |attachment: &Attachment| resources.textures[attachment.texture].raw;
    let points: Vec<_> =
        (0..COLOR_ATTACHMENTS).map(|index| glow::COLOR_ATTACHMENT0 + index).collect();
    // SAFETY: the textures are alive and of one size, and each clear matches its attachment's type.
    unsafe {
        for (index, &point) in points.iter().enumerate() {
            gl.named_framebuffer_texture(framebuffer, point, colors.get(index).map(raw), 0);
        }
        gl.named_framebuffer_texture(
            framebuffer,
            glow::DEPTH_ATTACHMENT,
            depth.as_ref().map(raw),
            0,
        );
        gl.named_framebuffer_draw_buffers(framebuffer, &points[..colors.len()]);
        gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, framebuffer);
        // Clears obey the scissor and the depth mask.
        gl.disable(glow::SCISSOR_TEST);
        gl.depth_mask(true);
        for (index, color) in (0..).zip(colors) {
            match (color.clear, resources.textures[color.texture].desc.format.is_integer()) {
                (Some(_), true) => gl.clear_buffer_u32_slice(glow::COLOR, index, &[0; 4]),
                (Some(value), false) => gl.clear_buffer_f32_slice(glow::COLOR, index, &value),
                (None, _) => {}
            }
        }
        if depth.is_some_and(|depth| depth.clear.is_some()) {
            gl.clear_buffer_f32_slice(glow::DEPTH, 0, &[0.0]);
        }
        gl.enable(glow::SCISSOR_TEST);
    }
}

fn bind(
    gl: &glow::Context,
    resources: &Resources,
    pipeline: &Pipeline,
    scope: Scope,
) -> Result<Linked, GpuError> {
    let linked = pipeline.linked(gl)?;
    let slots = &pipeline.shader.slots;
    // SAFETY: the objects are alive, and `Scope::resolve` matched each to its slot's kind.
    unsafe {
        gl.use_program(Some(pipeline.program));
        for (position, slot) in slots.iter().enumerate() {
            let unit = slot.unit.into();
            let bind_image = |id: TextureId, level: u32| {
                let texture = &resources.textures[id];
                let internal = format(texture.desc.format).internal;
                gl.bind_image_texture(
                    unit,
                    Some(texture.raw),
                    level as i32,
                    false,
                    0,
                    glow::READ_WRITE,
                    internal,
                );
            };
            let target = match slot.kind {
                SlotKind::Uniform => glow::UNIFORM_BUFFER,
                _ => glow::SHADER_STORAGE_BUFFER,
            };
            match (slot.kind, scope.resolve(slot)?) {
                (_, Resource::Buffer(id)) => {
                    gl.bind_buffer_base(target, unit, Some(resources.buffers[id].raw))
                }
                (_, Resource::Block(id, offset)) => {
                    let size = slot.bytes().next_multiple_of(16) as i32;
                    gl.bind_buffer_range(
                        target,
                        unit,
                        Some(resources.buffers[id].raw),
                        offset as i32,
                        size,
                    );
                }
                (SlotKind::Texture, Resource::Texture(id)) => {
                    let pair = pipeline.samplers.iter().find(|&&(texture, _)| texture == position);
                    let sampler = match pair
                        .map(|&(_, sampler)| scope.resolve(&slots[sampler]))
                        .transpose()?
                    {
                        Some(Resource::Sampler(id)) => Some(resources.samplers[id]),
                        _ => None,
                    };
                    gl.bind_texture_unit(unit, Some(resources.textures[id].raw));
                    gl.bind_sampler(unit, sampler);
                }
                (_, Resource::Texture(id)) => bind_image(id, 0),
                (_, Resource::Level(id, level)) => bind_image(id, level),
                (_, Resource::Sampler(_)) => {}
            }
        }
        if let Some(state) = &pipeline.raster {
            gl.bind_vertex_array(Some(pipeline.vertex_array));
            for index in 0..CLIP_DISTANCES {
                switch(gl, glow::CLIP_DISTANCE0 + index, index < pipeline.clip_distances);
            }
            switch(gl, glow::BLEND, state.blend != Blend::None);
            let alpha = if state.blend == Blend::OverWithoutAlpha { glow::ZERO } else { glow::ONE };
            gl.blend_func_separate(
                glow::ONE,
                glow::ONE_MINUS_SRC_ALPHA,
                alpha,
                glow::ONE_MINUS_SRC_ALPHA,
            );
            switch(gl, glow::DEPTH_CLAMP, state.depth == Depth::TestAndWriteClamped);
            switch(gl, glow::DEPTH_TEST, state.depth != Depth::None);
            gl.depth_mask(matches!(
                state.depth,
                Depth::TestAndWrite | Depth::TestAndWriteClamped | Depth::Overwrite
            ));
            gl.depth_func(if state.depth == Depth::Overwrite {
                glow::ALWAYS
            } else {
                glow::GEQUAL
            });
        }
    }
    Ok(linked)
}

fn issue(
    gl: &glow::Context,
    resources: &Resources,
    pipeline: &Pipeline,
    linked: Linked,
    draw: &Draw,
    last: Option<&Draw>,
) {
    let Some(state) = &pipeline.raster else { return };
    let mode = match state.topology {
        Topology::Triangles => glow::TRIANGLES,
        Topology::Lines => glow::LINES,
        Topology::Points => glow::POINTS,
    };
    let (first, count, copies) =
        (draw.elements.start as i32, draw.elements.len() as i32, draw.instances.len() as i32);
    // SAFETY: the program and its vertex array are bound, and meshes check their indices.
    unsafe {
        if last.is_none_or(|last| (last.viewport, last.scissor) != (draw.viewport, draw.scissor)) {
            let [viewport, scissor] =
                [draw.viewport, draw.scissor].map(|r| (r.origin.as_ivec2(), r.size.as_ivec2()));
            gl.viewport(viewport.0.x, viewport.0.y, viewport.1.x, viewport.1.y);
            gl.scissor(scissor.0.x, scissor.0.y, scissor.1.x, scissor.1.y);
        }
        if last.is_none_or(|last| (last.cull, last.mirrored) != (draw.cull, draw.mirrored)) {
            switch(gl, glow::CULL_FACE, draw.cull != Cull::None);
            gl.cull_face(if draw.cull == Cull::Front { glow::FRONT } else { glow::BACK });
            gl.front_face(if draw.mirrored { glow::CW } else { glow::CCW });
        }
        gl.uniform_1_u32(linked.first_instance.as_ref(), draw.instances.start);
        let Some(geometry) = draw.geometry else {
            return gl.draw_arrays_instanced(mode, first, count, copies);
        };
        if last.is_none_or(|last| (last.pipeline, last.geometry) != (draw.pipeline, draw.geometry))
        {
            let buffer = Some(resources.buffers[geometry].raw);
            gl.vertex_array_vertex_buffer(
                pipeline.vertex_array,
                0,
                buffer,
                0,
                state.vertices.stride as i32,
            );
            gl.vertex_array_element_buffer(pipeline.vertex_array, buffer);
        }
        gl.draw_elements_instanced_base_vertex(
            mode,
            count,
            glow::UNSIGNED_INT,
            first * 4,
            copies,
            draw.first_vertex as i32,
        );
    }
}

fn switch(gl: &glow::Context, capability: u32, on: bool) {
    // SAFETY: the context is current.
    unsafe { if on { gl.enable(capability) } else { gl.disable(capability) } }
}

fn copy(gl: &glow::Context, resources: &Resources, transfer: &Transfer) {
    let buffer = |id: BufferId| Some(resources.buffers[id].raw);
    // SAFETY: a buffer is bound for each transfer, so GL checks the sizes and touches no pointer.
    unsafe {
        match *transfer {
            Transfer::Buffer { from, to, ref regions } => {
                let (read, write) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
                gl.bind_buffer(read, buffer(from));
                gl.bind_buffer(write, buffer(to));
                for &BufferRegion { from, to, size } in regions {
                    gl.copy_buffer_sub_data(read, write, from as i32, to as i32, size as i32);
                }
            }
            Transfer::Texture { from, to, origin } => {
                let (from, to, kind) =
                    (&resources.textures[from], resources.textures[to].raw, glow::TEXTURE_2D);
                let ([x, y], [width, height]) =
                    (origin.as_ivec2().into(), from.desc.size.as_ivec2().into());
                gl.copy_image_sub_data(
                    from.raw, kind, 0, 0, 0, 0, to, kind, 0, x, y, 0, width, height, 1,
                );
            }
            Transfer::ToTexture { from, offset, to, level, area } => {
                let texture = &resources.textures[to];
                let (at, size, format) =
                    (area.origin.as_ivec2(), area.size.as_ivec2(), format(texture.desc.format));
                let texels = glow::PixelUnpackData::BufferOffset(offset as u32);
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, buffer(from));
                gl.texture_sub_image_2d(
                    texture.raw,
                    level as i32,
                    at.x,
                    at.y,
                    size.x,
                    size.y,
                    format.channels,
                    format.scalar,
                    texels,
                );
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            }
            Transfer::MakeLevels(id) => gl.generate_texture_mipmap(resources.textures[id].raw),
            Transfer::FromTexture { from, to } => {
                let texture = &resources.textures[from];
                let (format, texels) =
                    (format(texture.desc.format), glow::PixelPackData::BufferOffset(0));
                gl.bind_buffer(glow::PIXEL_PACK_BUFFER, buffer(to));
                gl.bind_texture_unit(0, Some(texture.raw));
                gl.get_tex_image(glow::TEXTURE_2D, 0, format.channels, format.scalar, texels);
                gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            }
        }
    }
}
