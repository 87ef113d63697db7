//! What closes round a light: a bulb lets it out, and a room does not.

use crate::case::Case;
use crate::{common::*, props::*};

/// Each 30 cm across, and 1 cm from a wall that must still stop the light.
pub fn bulbs() -> Vec<Case> {
    let center = Vec3::Y * 1.5;
    let wall = reshaped(&Mesh::cuboid(vec3(0.02, 3.0, 5.0)), |corner| corner - Vec3::X * 0.17);
    let (globe, lantern) = (ball(0.15, 12), Mesh::cuboid(Vec3::splat(0.3)));
    let thick = joined(&[lantern.clone(), inside_out(&Mesh::cuboid(Vec3::splat(0.26)))]);
    let nested = joined(&[lantern.clone(), ball(0.04, 8)]);
    let lit_ground = || lit(ground(), [lamp(center + vec3(0.01, -0.02, 0.0))]);
    let mut cases = Vec::new();
    for (name, bulb, material, mirror, is_part_of_wall) in [
        ("a one-sided bulb", &globe, grey(), 1.0, false),
        ("a two-sided bulb", &globe, two_sided(), 1.0, false),
        ("a mirrored bulb", &globe, grey(), -1.0, false),
        ("a two-sided lantern", &lantern, two_sided(), 1.0, false),
        ("a thick-walled lantern", &thick, grey(), 1.0, false),
        ("a bulb in a lantern", &nested, two_sided(), 1.0, false),
        ("a bulb in its wall's mesh", &globe, two_sided(), 1.0, true),
    ] {
        let at = Affine3A::from_translation(center) * Affine3A::from_scale(vec3(1.0, 1.0, mirror));
        let parts = [wall.clone(), bulb.clone()];
        let mut scene = lit_ground();
        for mesh in if is_part_of_wall { vec![joined(&parts)] } else { parts.to_vec() } {
            place(&mut scene, mesh, material, at);
        }
        let mut bare = lit_ground();
        place(&mut bare, wall.clone(), material, at);
        cases.push(Case::new(name, scene, floor_only()).looking_like(bare));
    }
    cases
}

pub fn rooms() -> Vec<Case> {
    let (size, center) = (vec3(2.0, 2.0, 2.0), Vec3::Y * 1.7);
    let [mut inward, mut both_ways, mut outward, mut built] = [(); 4].map(|()| ground());
    put(&mut inward, inside_out(&Mesh::cuboid(size)), grey(), center);
    put(&mut both_ways, Mesh::cuboid(size), two_sided(), center);
    put(&mut outward, Mesh::cuboid(size), grey(), center);
    slabs(&mut built, size, center);
    let in_corner = lamp(center + size / 2.0 - 0.1);
    [
        ("inward faces", inward),
        ("two-sided faces", both_ways),
        ("outward faces", outward),
        ("six slabs", built),
    ]
    .map(|(walls, scene)| {
        Case::new(
            format!("a closed room of {walls}"),
            lit(scene, [lamp(center), in_corner]),
            overview(),
        )
    })
    .into()
}
