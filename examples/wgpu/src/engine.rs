//! The part that is plain wgpu: one pipeline, one pass, two pictures read back.

use std::error::Error;

use froxel::glam::Vec4;
use wgpu::{util::DeviceExt, *};

pub const WIDTH: u32 = 640;
pub const HEIGHT: u32 = 360;
const SIZE: Extent3d = Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 };
const ROW_BYTES: u32 = WIDTH * size_of::<Vec4>() as u32;
const COLOR: TextureFormat = TextureFormat::Rgba32Float;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const BOXES: u32 = 256;

pub struct Engine {
    device: Device,
    queue: Queue,
}

impl Engine {
    pub fn new() -> Result<Self, Box<dyn Error>> {
        let adapter = pollster::block_on(Instance::default().request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    /// `groups` holds the contents of each bind group's buffers, in order of binding.
    pub fn draw(&self, wgsl: &str, groups: &[&[&[u8]]]) -> Result<[Vec<Vec4>; 2], Box<dyn Error>> {
        let pipeline = self.pipeline(wgsl);
        let pictures = [COLOR; 2].map(|format| self.target(format));
        let views = pictures.each_ref().map(|picture| picture.create_view(&Default::default()));
        let depth = self.target(DEPTH).create_view(&Default::default());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &views.each_ref().map(|view| {
                let ops = Operations::default();
                Some(RenderPassColorAttachment {
                    view,
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                })
            }),
            depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Operations { load: LoadOp::Clear(1.0), store: StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        for (group, contents) in (0..).zip(groups) {
            let layout = pipeline.get_bind_group_layout(group);
            pass.set_bind_group(group, &self.bind_group(&layout, contents), &[]);
        }
        pass.draw(0..36, 0..BOXES);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        Ok([self.read(&pictures[0])?, self.read(&pictures[1])?])
    }

    fn pipeline(&self, wgsl: &str) -> RenderPipeline {
        let source = ShaderSource::Wgsl(wgsl.into());
        let module =
            &self.device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        self.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(COLOR.into()), Some(COLOR.into())],
            }),
            depth_stencil: Some(DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: Default::default(),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    fn bind_group(&self, layout: &BindGroupLayout, contents: &[&[u8]]) -> BindGroup {
        let upload = |bytes: &&[u8]| {
            // A binding cannot be empty, and with no light in view two of froxel's buffers are.
            let contents = if bytes.is_empty() { &[0; 64][..] } else { bytes };
            let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE;
            self.device.create_buffer_init(&util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let buffers: Vec<_> = contents.iter().map(upload).collect();
        let entries: Vec<_> = ((0..).zip(&buffers))
            .map(|(binding, buffer)| BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    fn target(&self, format: TextureFormat) -> Texture {
        self.device.create_texture(&TextureDescriptor {
            label: None,
            size: SIZE,
            mip_level_count: 1,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    fn read(&self, picture: &Texture) -> Result<Vec<Vec4>, Box<dyn Error>> {
        let buffer = &self.device.create_buffer(&BufferDescriptor {
            label: None,
            size: (ROW_BYTES * HEIGHT).into(),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(ROW_BYTES), ..Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            picture.as_image_copy(),
            TexelCopyBufferInfo { buffer, layout },
            SIZE,
        );
        self.queue.submit([encoder.finish()]);
        // If mapping fails, so does `get_mapped_range`.
        buffer.map_async(MapMode::Read, .., drop);
        self.device.poll(PollType::wait_indefinitely())?;
        let texels = buffer.get_mapped_range(..)?;
        Ok(texels.chunks(size_of::<Vec4>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
