//! A small glTF writer, and ways to look at what was loaded.

use std::io::Cursor;

use froxel::glam::Vec3;
use froxel::scene::{ImportError, Material, Mesh, Stage, TextureSlot};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const F32: u32 = 5126;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub struct File {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl File {
    /// Node 0 shows mesh 0, whose positions are accessor 0.
    pub fn with_positions(positions: &[[f32; 3]]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.floats(positions);
        file
    }

    pub fn triangle() -> Self {
        Self::with_positions(&TRIANGLE)
    }

    /// Appends to a top-level list, and returns the new index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let root = self.json.as_object_mut().unwrap();
        let list = root.entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    /// Adds a node at the top of the scene.
    pub fn root_node(&mut self, node: Value) -> usize {
        let index = self.push("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        index
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod, const N: usize>(
        &mut self,
        component: u32,
        elements: &[[T; N]],
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()));
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        self.push("accessors", json!({"bufferView": view, "componentType": component, "type": shape, "count": elements.len()}))
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(F32, elements)
    }

    pub fn normalized<T: bytemuck::Pod, const N: usize>(
        &mut self,
        component: u32,
        elements: &[[T; N]],
    ) -> usize {
        let index = self.accessor(component, elements);
        self.json["accessors"][index]["normalized"] = true.into();
        index
    }

    pub fn attribute<const N: usize>(&mut self, name: &str, elements: &[[f32; N]]) {
        self.primitive()["attributes"][name] = self.floats(elements).into();
    }

    pub fn material(&mut self, material: Value) {
        self.primitive()["material"] = self.push("materials", material).into();
    }

    /// Adds an image, and a texture that shows it.
    pub fn texture(&mut self, encoded: &[u8]) -> usize {
        let view = self.view(encoded);
        let image = self.push("images", json!({"bufferView": view}));
        self.push("textures", json!({"source": image}))
    }

    /// Adds an animation of one channel.
    pub fn animate<const N: usize>(
        &mut self,
        target: Value,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let (input, output) = (self.floats(times.as_chunks::<1>().0), self.floats(values));
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        self.push(
            "animations",
            json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}),
        );
    }

    /// The JSON, with buffer 0 at `uri`.
    pub fn gltf(&self, uri: &str) -> Vec<u8> {
        self.text(json!({"byteLength": self.buffer.len(), "uri": uri}))
    }

    fn text(&self, buffer: Value) -> Vec<u8> {
        let mut file = self.clone();
        file.push("buffers", buffer);
        file.json["buffers"].as_array_mut().unwrap().rotate_right(1);
        serde_json::to_vec(&file.json).unwrap()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.text(json!({"byteLength": self.buffer.len()}));
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            word(2),
            word(28 + text.len() + self.buffer.len()),
            word(text.len()),
            *b"JSON",
        ];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    pub fn try_load(&self) -> Result<Stage, ImportError> {
        load_files(&[("model.glb", &self.glb())])
    }

    pub fn load(&self) -> Stage {
        self.try_load().unwrap()
    }
}

/// Writes files into a fresh folder, and loads the first.
pub fn load_files(files: &[(&str, &[u8])]) -> Result<Stage, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    Stage::load(folder.path().join(files[0].0))
}

/// One row of pixels, encoded.
pub fn image(format: ImageFormat, pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image::DynamicImage::from(image).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

pub fn first_mesh(stage: &Stage) -> &Mesh {
    stage.scene.mesh(stage.scene.instances().1[0].mesh).unwrap()
}

pub fn first_material(stage: &Stage) -> &Material {
    stage.scene.material(stage.scene.instances().1[0].material).unwrap()
}

pub fn pixels(stage: &Stage, slot: Option<TextureSlot>) -> &[[u8; 4]] {
    stage.scene.texture(slot.unwrap().texture).unwrap().rgba8().as_chunks().0
}

/// Where each index of an instance's mesh lies in the world.
pub fn corners(stage: &Stage, instance: usize) -> Vec<Vec3> {
    let instance = stage.scene.instances().1[instance];
    let mesh = stage.scene.mesh(instance.mesh).unwrap();
    let positions = mesh.indices().iter().map(|&index| mesh.vertices()[index as usize].position);
    positions.map(|position| instance.world_from_mesh.transform_point3(position.into())).collect()
}

#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 1e-3), "{found} is not {expected:?}");
}
