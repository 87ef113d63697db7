//! The forward pass's light block.

use std::mem::offset_of;

use froxel::glam::Vec3;
use froxel::{ForwardLightBlock, GpuLight, Light};

use crate::check::*;

#[test]
fn the_block_holds_the_main_light_then_the_others_then_the_nearest_visible() {
    let sun = |lux| Light::directional(Vec3::NEG_Y, Vec3::ONE, lux).with_shadow(false);
    let ahead = (0..40).map(|index| point([0.0, 0.0, -5.0 - (index * 7 % 40) as f32], 1.0));
    let unseen = [point([0.0, 0.0, 2.0], 1.0), point(Vec3::NEG_Z, 1.0).with_enabled(false)];
    let suns = [sun(1.0), sun(2.0).with_enabled(false), sun(3.0).with_shadow(true), sun(4.0)];
    let lights = set_of(ahead.chain(unseen).chain(suns));
    let (block, handles) = ForwardLightBlock::with_handles(&lights, &view(lens())).unwrap();
    assert_eq!((block.directional_count, block.local_count, block.count), (3, 13, 16));
    assert!(block.lights[..3].iter().map(|light| light.color.x).eq([3.0, 1.0, 4.0]));
    assert!(block.lights[3..].iter().map(|light| light.position.z).eq((5..18).map(|z| -z as f32)));
    let named =
        handles.map(|handle| GpuLight::new(&lights.get(handle.unwrap()).unwrap(), Vec3::ZERO, 1.0));
    assert_eq!(named, block.lights);
}

#[test]
fn slot_0_is_black_without_a_sun_and_many_suns_fill_the_block() {
    let lamp = point(Vec3::NEG_Z, 1.0);
    let block = ForwardLightBlock::new(&set_of([lamp]), &view(lens())).unwrap();
    assert_eq!(
        (block.lights[0].kind(), block.lights[0].color),
        (GpuLight::DIRECTIONAL, Vec3::ZERO)
    );
    assert_eq!((block.directional_count, block.local_count, size_of_val(&block)), (1, 1, 1040));

    let suns = [Light::directional(Vec3::X, Vec3::ONE, 1.0); 20];
    let block =
        ForwardLightBlock::new(&set_of(suns.into_iter().chain([lamp])), &view(lens())).unwrap();
    assert_eq!((block.directional_count, block.local_count), (16, 0));
}

#[test]
fn the_block_has_its_documented_layout() {
    macro_rules! offsets {
        ($type:ty: $($field:ident)*) => { [$(offset_of!($type, $field)),*] };
    }
    let light = offsets!(GpuLight: position reach color softness direction flags shape);
    assert_eq!((light, size_of::<GpuLight>()), ([0, 12, 16, 28, 32, 44, 48], 64));
    let block = offsets!(ForwardLightBlock: lights directional_count local_count count padding);
    assert_eq!(block, [0, 1024, 1028, 1032, 1036]);
}
