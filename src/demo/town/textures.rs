//! The town's textures, each a tiling function of UV.

use glam::{IVec2, Vec2, Vec3, Vec4, ivec2, vec2, vec3};

use crate::scene::{SceneError, Texture};

/// What a pattern gives at one point.
pub struct Texel {
    /// sRGB and alpha.
    color: Vec4,
    /// In units of the tile's side.
    height: f32,
    roughness: f32,
}

impl Texel {
    fn new(color: Vec3, height: f32, roughness: f32) -> Self {
        Self { color: color.extend(1.0), height, roughness }
    }
}

pub type Pattern = fn(Vec2) -> Texel;

/// The base colour, metallic-roughness and normal textures of a pattern.
pub fn bake(pattern: Pattern, size: u32) -> Result<[Texture; 3], SceneError> {
    let side = size as i32;
    let pixel = |index: usize| ivec2(index as i32 % side, index as i32 / side);
    let texels: Vec<Texel> = (0..(size * size) as usize)
        .map(|index| pattern((pixel(index).as_vec2() + 0.5) / size as f32))
        .collect();
    let height = |p: IVec2| {
        let p = p & (side - 1);
        texels[(p.y * side + p.x) as usize].height * size as f32
    };
    let normal = |p: IVec2| {
        let rightward = height(p + IVec2::X) - height(p - IVec2::X);
        let downward = height(p + IVec2::Y) - height(p - IVec2::Y);
        (vec3(-rightward, downward, 2.0).normalize() * 0.5 + 0.5).extend(1.0)
    };
    let texture = |value: &dyn Fn(usize) -> Vec4| {
        let bytes = |index| (value(index) * 255.0 + 0.5).to_array().map(|channel| channel as u8);
        Texture::new(size, size, (0..texels.len()).map(bytes).collect::<Vec<_>>().into_flattened())
    };
    Ok([
        texture(&|index| texels[index].color)?,
        texture(&|index| Vec4::ONE.with_y(texels[index].roughness))?,
        texture(&|index| normal(pixel(index)))?,
    ])
}

/// A repeatable number in 0..1 for a cell.
fn hash(cell: IVec2) -> f32 {
    let seed = u64::from(cell.x as u32) << 32 | u64::from(cell.y as u32);
    fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)).f32()
}

fn ease(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Value noise with `cells` bumps a side, which must be a power of two.
fn noise(uv: Vec2, cells: i32) -> f32 {
    let point = uv * cells as f32;
    let cell = point.as_ivec2();
    let t = (point - cell.as_vec2()).map(|x| ease(0.0, 1.0, x));
    let corner = |x, y| hash((cell + ivec2(x, y)) & (cells - 1));
    let row = |y| corner(0, y) * (1.0 - t.x) + corner(1, y) * t.x;
    row(0) * (1.0 - t.y) + row(1) * t.y
}

/// Blocks laid in staggered rows: a number for the block, and the place in it from -1 to 1.
fn bond(uv: Vec2, columns: i32, rows: i32) -> (f32, Vec2) {
    let row = (uv.y * rows as f32) as i32;
    let point = uv * ivec2(columns, rows).as_vec2() + vec2(0.5 * (row % 2) as f32, 0.0);
    let cell = point.as_ivec2();
    (hash(cell % ivec2(columns, rows) + 77), (point - cell.as_vec2()) * 2.0 - 1.0)
}

/// Rounded setts after rain, with puddles between them.
pub fn cobbles(uv: Vec2) -> Texel {
    let grain = noise(uv, 32);
    let (stone, place) = bond(uv, 11, 16);
    let squared = place * place;
    let dome = 1.0 - ease(0.15, 1.15, squared.length() + 0.25 * grain);
    let relief = dome * (0.7 + 0.3 * stone);
    let level = noise(uv, 4) * 1.3 - 0.35;
    let wet = ease(-0.15, 0.05, level - relief);
    let color = vec3(0.56, 0.55, 0.55).lerp(vec3(0.68, 0.62, 0.55), (stone * 7.0).fract());
    let shade = (0.66 + 0.34 * dome) * (0.75 + 0.25 * stone) * (1.0 - 0.2 * wet);
    Texel::new(color * shade, relief.max(level) * 0.007, 0.42 - 0.24 * wet)
}

/// Pale bricks, to be tinted.
pub fn brick(uv: Vec2) -> Texel {
    let grain = noise(uv, 64);
    let (brick, place) = bond(uv, 7, 22);
    let face = ease(1.0, 0.88, place.x.abs()) * ease(1.0, 0.65, place.y.abs());
    let color = vec3(0.95, 0.8, 0.72) * (0.62 + 0.28 * brick + 0.1 * grain);
    Texel::new(Vec3::splat(0.85).lerp(color, face), face * 0.004 + grain * 0.001, 0.8)
}

/// Large dressed blocks.
pub fn stone(uv: Vec2) -> Texel {
    let grain = noise(uv, 32) * 0.6 + noise(uv, 8) * 0.4;
    let (block, place) = bond(uv, 3, 6);
    let face = ease(1.0, 0.94, place.x.abs()) * ease(1.0, 0.88, place.y.abs());
    let shade = (0.55 + 0.45 * face) * (0.7 + 0.15 * block + 0.15 * grain);
    Texel::new(vec3(0.8, 0.77, 0.71) * shade, face * 0.006 + grain * 0.007, 0.7)
}

/// Stained lime plaster, to be tinted.
pub fn plaster(uv: Vec2) -> Texel {
    let grain = noise(uv, 32);
    Texel::new(Vec3::splat(0.82 + 0.1 * noise(uv, 4) + 0.04 * grain), grain * 0.004, 0.9)
}

/// Glazed, overlapping roof tiles, to be tinted.
pub fn tiles(uv: Vec2) -> Texel {
    let (tile, place) = bond(uv, 8, 8);
    let lip = ease(1.0, 0.75, place.y + 0.3 * place.x * place.x);
    let height = (1.0 - place.x * place.x) * 0.012 + (place.y + 1.0) * lip * 0.008;
    Texel::new(Vec3::splat((0.7 + 0.3 * tile) * (0.55 + 0.45 * lip)), height, 0.35 + 0.2 * tile)
}

/// Hammered metal.
pub fn metal(uv: Vec2) -> Texel {
    let dents = noise(uv, 16);
    Texel::new(Vec3::splat(0.85 + 0.15 * dents), dents * 0.008, 0.3 + 0.2 * noise(uv, 4))
}

/// Small waves.
pub fn ripples(uv: Vec2) -> Texel {
    Texel::new(Vec3::ONE, noise(uv, 8) * 0.016 + noise(uv, 16) * 0.007, 0.17)
}

/// A spray of leaves on a clear ground.
pub fn leaves(uv: Vec2) -> Texel {
    let (leaf, place) = bond(uv, 6, 6);
    let place = Vec2::from_angle(leaf * 40.0).rotate(place);
    let inside =
        place.y.abs() < 0.62 * (1.0 - place.x * place.x) && uv.distance(Vec2::splat(0.5)) < 0.5;
    let color = vec3(0.36, 0.52, 0.24).lerp(vec3(0.62, 0.66, 0.28), leaf);
    Texel { color: color.extend(f32::from(inside)), height: place.y.abs() * 0.03, roughness: 0.55 }
}

/// Six panes between dark bars, with curtains drawn aside.
pub fn window(uv: Vec2) -> Texel {
    let pane = ((uv * vec2(2.0, 3.0)).fract() * 2.0 - 1.0).abs().max_element();
    let glass = ease(0.92, 0.84, pane);
    let curtain = ease(0.0, 0.06, (uv.x - 0.5).abs() - 0.1 - 0.3 * uv.y * (2.0 - uv.y));
    let folds = vec3(0.8, 0.66, 0.52) * (0.88 + 0.12 * (uv.x * 75.0).sin());
    let color = Vec3::splat(1.0 - 0.25 * uv.y).lerp(folds, curtain);
    Texel::new(color * (0.08 + 0.92 * glass), -glass * 0.01, 0.7 - 0.55 * glass)
}

/// Shelves of goods against a bright wall.
pub fn shop(uv: Vec2) -> Texel {
    let (item, place) = bond(uv, 13, 4);
    let goods = place.x.abs() < 0.5 + 0.3 * item && place.y > 0.6 - 1.3 * item;
    let bar = place.y > 0.85 || ((uv.x * 3.0).fract() - 0.5).abs() > 0.475;
    let color = match (bar, goods) {
        (true, _) => Vec3::splat(0.12),
        (_, true) => (vec3(7.0, 13.0, 29.0) * item).fract() * 0.45 + 0.3,
        _ => Vec3::splat(0.92 - 0.08 * place.y),
    };
    Texel::new(color, 0.0, 0.15)
}
