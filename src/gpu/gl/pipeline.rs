//! Programs, and the vertex arrays that feed them.

use std::{cell::OnceCell, sync::Arc};

use glow::HasContext;
use naga::ShaderStage;

use crate::gpu::*;

pub(super) struct Pipeline {
    pub program: glow::Program,
    pub vertex_array: glow::VertexArray,
    pub shader: Arc<ShaderModule>,
    pub raster: Option<RasterState>,
    /// Positions in the shader's slots: a texture, and the sampler that it is read through.
    pub samplers: Vec<(usize, usize)>,
    pub clip_distances: u32,
    stages: Vec<glow::Shader>,
    /// Asked for on first use, so that a driver can link a first frame's programs side by side.
    linked: OnceCell<Result<Linked, GpuError>>,
}

#[derive(Clone, Copy)]
pub(super) struct Linked {
    pub first_instance: Option<glow::UniformLocation>,
}

impl Pipeline {
    pub fn new(gl: &glow::Context, desc: &PipelineDesc) -> Result<Self, GpuError> {
        let wanted: &[_] = match desc.raster {
            Some(_) => &[
                (ShaderStage::Vertex, glow::VERTEX_SHADER),
                (ShaderStage::Fragment, glow::FRAGMENT_SHADER),
            ],
            None => &[(ShaderStage::Compute, glow::COMPUTE_SHADER)],
        };
        let sources = (wanted.iter())
            .filter_map(|&(stage, kind)| Some((desc.shader.entry_point(stage)?, kind)))
            .map(|(entry, kind)| Ok((desc.shader.to_glsl(entry)?, kind)))
            .collect::<Result<Vec<_>, GpuError>>()?;
        // SAFETY: the caller has made the context current.
        unsafe {
            let mut this = Self {
                program: gl.create_program().map_err(GpuError::Driver)?,
                vertex_array: gl.create_named_vertex_array().map_err(GpuError::Driver)?,
                shader: desc.shader.clone(),
                raster: desc.raster.clone(),
                samplers: Vec::new(),
                clip_distances: 0,
                stages: Vec::new(),
                linked: OnceCell::new(),
            };
            for (glsl, kind) in sources {
                let stage = gl.create_shader(kind).map_err(GpuError::Driver)?;
                gl.shader_source(stage, &glsl.source);
                gl.compile_shader(stage);
                gl.attach_shader(this.program, stage);
                this.stages.push(stage);
                this.samplers.extend(glsl.samplers);
                this.clip_distances += glsl.clip_distances;
            }
            gl.link_program(this.program);
            for (location, offset, kind) in
                desc.raster.iter().flat_map(|state| state.vertices.read_by(&desc.shader))
            {
                let (count, scalar) = match kind {
                    Attribute::Float2 => (2, glow::FLOAT),
                    Attribute::Float3 => (3, glow::FLOAT),
                    Attribute::Float4 => (4, glow::FLOAT),
                    Attribute::Unorm8x4 => (4, glow::UNSIGNED_BYTE),
                };
                gl.enable_vertex_array_attrib(this.vertex_array, location);
                gl.vertex_array_attrib_format_f32(
                    this.vertex_array,
                    location,
                    count,
                    scalar,
                    true,
                    offset,
                );
                gl.vertex_array_attrib_binding_f32(this.vertex_array, location, 0);
            }
            Ok(this)
        }
    }

    pub fn linked(&self, gl: &glow::Context) -> Result<Linked, GpuError> {
        // SAFETY: the caller has made the context current.
        let check = || unsafe {
            if gl.get_program_link_status(self.program) {
                let first_instance =
                    gl.get_uniform_location(self.program, naga::back::glsl::FIRST_INSTANCE_BINDING);
                return Ok(Linked { first_instance });
            }
            let stages: String =
                self.stages.iter().map(|&stage| gl.get_shader_info_log(stage)).collect();
            Err(GpuError::Driver(format!(
                "{}: {stages}{}",
                self.shader.name,
                gl.get_program_info_log(self.program)
            )))
        };
        self.linked.get_or_init(check).clone()
    }

    pub fn destroy(self, gl: &glow::Context) {
        // SAFETY: the caller has made the context current.
        unsafe {
            gl.delete_program(self.program);
            gl.delete_vertex_array(self.vertex_array);
            self.stages.into_iter().for_each(|stage| gl.delete_shader(stage));
        }
    }
}
