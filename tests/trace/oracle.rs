//! Every triangle in turn, by Möller and Trumbore's test in `f64`.

use froxel::glam::{DVec2, DVec3, Vec2, Vec3};
use froxel::scene::{AlphaMode, Filter, InstanceHandle, Topology, Vertex, Wrap};
use froxel::{Material, Scene};

#[derive(Clone, Copy, Debug)]
struct Hit {
    instance: InstanceHandle,
    triangle: u32,
    distance: f64,
    normal: DVec3,
    is_blended: bool,
    /// Too near an edge, of the triangle or of its mask, for rounding to have no say.
    is_doubtful: bool,
}

fn texel_index(at: f64, side: u32, wrap: Wrap) -> usize {
    let (mut at, side) = (at.floor() as i64, i64::from(side));
    while !(0..side).contains(&at) {
        at = match wrap {
            Wrap::Repeat => at - side * at.signum(),
            Wrap::Mirror if at < 0 => -1 - at,
            Wrap::Mirror => 2 * side - 1 - at,
            Wrap::Clamp => at.clamp(0, side - 1),
        };
    }
    at as usize
}

fn alpha(scene: &Scene, material: &Material, corners: [&Vertex; 3], shares: [f64; 3]) -> f64 {
    let mix = |value: &dyn Fn(&Vertex) -> f32| -> f64 {
        corners.iter().zip(shares).map(|(corner, share)| f64::from(value(corner)) * share).sum()
    };
    let factor = mix(&|corner| corner.color[3]) * f64::from(material.base_color.w);
    let Some(slot) = material.base_color_texture else { return factor };
    let texture = scene.texture(slot.texture).unwrap();
    if texture.is_render_target() {
        return factor;
    }
    let uv = |corner: &Vertex| {
        slot.transform.transform_point2(Vec2::from(corner.uv[slot.uv_set as usize]))
    };
    let at = DVec2::new(mix(&|corner| uv(corner).x), mix(&|corner| uv(corner).y))
        * DVec2::new(texture.width().into(), texture.height().into());
    let texel = |at: DVec2| {
        let x = texel_index(at.x, texture.width(), slot.sampler.wrap[0]);
        let y = texel_index(at.y, texture.height(), slot.sampler.wrap[1]);
        f64::from(texture.rgba8()[(y * texture.width() as usize + x) * 4 + 3]) / 255.0
    };
    if slot.sampler.mag == Filter::Nearest {
        return factor * texel(at);
    }
    let tent = |offset: [f64; 2]| {
        let center = (at + DVec2::from(offset)).floor() + 0.5;
        texel(center) * (1.0 - (center - at).abs()).element_product()
    };
    factor * [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]].map(tent).iter().sum::<f64>()
}

fn hits(scene: &Scene, origin: DVec3, direction: DVec3) -> Vec<Hit> {
    let mut hits = Vec::new();
    let (handles, instances) = scene.instances();
    for (&handle, instance) in handles.iter().zip(instances).filter(|(_, i)| i.visible) {
        let mesh = scene.mesh(instance.mesh).unwrap();
        let material = scene.material(instance.material).unwrap();
        if mesh.topology() != Topology::Triangles {
            continue;
        }
        let transform = instance.world_from_mesh.as_daffine3();
        for (triangle, indices) in mesh.indices().chunks(3).enumerate() {
            let corners = [0, 1, 2].map(|corner| &mesh.vertices()[indices[corner] as usize]);
            let [a, b, c] =
                corners.map(|v| transform.transform_point3(Vec3::from(v.position).as_dvec3()));
            let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
            let determinant = (b - a).dot(p);
            let [u, v, distance] =
                [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / determinant);
            let shares = [1.0 - u - v, u, v];
            if !(shares.iter().all(|&share| share > -1e-7) && distance >= 0.0) {
                continue;
            }
            let mut is_doubtful = shares.iter().any(|&share| share < 1e-7);
            if let AlphaMode::Mask(cutoff) = material.alpha {
                let nudged = [[1e-5, -1e-5, 0.0], [0.0, 1e-5, -1e-5], [-1e-5, 0.0, 1e-5]]
                    .map(|nudge| (DVec3::from(shares) + DVec3::from(nudge)).to_array());
                let stops =
                    nudged.map(|shares| alpha(scene, material, corners, shares) >= cutoff.into());
                if stops == [false; 3] {
                    continue;
                }
                is_doubtful |= stops != [true; 3];
            }
            hits.push(Hit {
                instance: handle,
                triangle: triangle as u32,
                distance,
                normal: (b - a).cross(c - a).normalize() * determinant.signum(),
                is_blended: material.alpha == AlphaMode::Blend,
                is_doubtful,
            });
        }
    }
    hits
}

/// Checks both kinds of ray from one point to another, and returns whether something lies between.
#[track_caller]
pub fn check(scene: &Scene, from: Vec3, to: Vec3) -> bool {
    let direction = to - from;
    let (length, unit) = (direction.length(), direction.as_dvec3().normalize());
    let mut all = hits(scene, from.as_dvec3(), unit);
    all.retain(|hit| hit.distance <= length.into());
    let sure = all.iter().filter(|hit| !hit.is_doubtful);
    let nearest = sure.clone().map(|hit| hit.distance).fold(f64::INFINITY, f64::min);
    let found = scene.raycast(from, direction, length);
    if let Some(found) = found {
        let same =
            all.iter().find(|hit| (hit.instance, hit.triangle) == (found.instance, found.triangle));
        let same = same.unwrap_or_else(|| panic!("{from} to {to}: {found:?} is not in {all:?}"));
        assert!(same.distance <= nearest * (1.0 + 1e-9), "{from} to {to}: {found:?}, {nearest}");
        assert!((f64::from(found.distance) - same.distance).abs() <= 1e-6 * same.distance);
        assert!(found.normal.as_dvec3().distance(same.normal) < 1e-5);
        let position = from.as_dvec3() + unit * same.distance;
        assert!(
            found.position.as_dvec3().distance(position)
                <= 1e-6 * (position.length() + same.distance)
        );
    } else {
        assert_eq!(nearest, f64::INFINITY, "{from} to {to} passed through");
    }

    let line = to.as_dvec3() - from.as_dvec3();
    let margin = 1e-6 * f64::from(from.length() + to.length());
    let mut all = hits(scene, from.as_dvec3(), line.normalize());
    all.retain(|hit| !hit.is_blended && hit.distance <= line.length());
    let is_inside = |hit: &Hit| (margin..line.length() - margin).contains(&hit.distance);
    if scene.is_line_clear(from, to) {
        assert!(!all.iter().any(|hit| !hit.is_doubtful && is_inside(hit)), "{from} to {to}");
    } else {
        assert!(!all.is_empty(), "nothing blocks {from} to {to}");
    }
    found.is_some()
}
