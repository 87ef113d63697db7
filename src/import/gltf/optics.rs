//! Cameras and lights, in the space of the node that holds them.

use std::fmt::Display;

use glam::Vec3;
use gltf::json::extensions::scene::khr_lights_punctual as punctual;
use gltf::json::{self, Index};

use super::document::{Document, known};
use super::error::{Fault, Result};
use crate::camera::Projection;
use crate::light::Light;

/// For a camera that leaves its aspect ratio to the viewport.
const DEFAULT_ASPECT: f32 = 16.0 / 9.0;
const DEFAULT_Y_FOV: f32 = 0.8;
const DEFAULT_NEAR: f32 = 0.01;
/// Finite, as an orthographic lens needs.
const DEFAULT_FAR: f32 = 10_000.0;

/// A camera with a broken lens gets a usable one, so that it keeps its place and its number.
pub fn projection(document: &Document, index: Index<json::Camera>) -> Projection {
    let fallback =
        Projection::perspective(DEFAULT_Y_FOV, DEFAULT_ASPECT, DEFAULT_NEAR, DEFAULT_FAR);
    let warn = |cause: &dyn Display, cost| {
        document.warnings.add(format!("camera {index}: {cause}; {cost}"))
    };
    let lens = document.cameras.get(index).and_then(declared_lens).unwrap_or_else(|fault| {
        warn(&fault.cause, "it gets a default lens");
        fallback
    });
    let Err(error) = lens.validate() else { return lens };
    let far = Some(lens.far()).filter(|&far| far > lens.near().max(0.0)).unwrap_or(DEFAULT_FAR);
    let near = Some(lens.near()).filter(|&near| near > 0.0).unwrap_or(DEFAULT_NEAR.min(far / 1e3));
    let mended = lens.with_depth_range(near, far);
    if mended.validate().is_ok() {
        warn(&error, "a usable `znear` and `zfar` stand in");
        return mended;
    }
    warn(&error, "it gets a default lens");
    fallback
}

fn declared_lens(camera: &json::Camera) -> Result<Projection> {
    let projection = match known(&camera.type_, "type")? {
        json::camera::Type::Perspective => camera.perspective.as_ref().map(|lens| {
            let aspect =
                lens.aspect_ratio.filter(|&aspect| aspect != 0.0).unwrap_or(DEFAULT_ASPECT);
            Projection::perspective(
                lens.yfov,
                aspect,
                lens.znear,
                lens.zfar.unwrap_or(f32::INFINITY),
            )
        }),
        json::camera::Type::Orthographic => camera.orthographic.as_ref().map(|lens| {
            Projection::orthographic(lens.xmag.abs(), lens.ymag.abs(), lens.znear, lens.zfar)
        }),
    };
    projection.ok_or_else(|| Fault::invalid("it lacks the lens that its `type` names"))
}

pub fn light(json: &punctual::Light) -> Result<Light> {
    let (color, intensity) = (Vec3::from(json.color), json.intensity);
    let light = match known(&json.type_, "type")? {
        punctual::Type::Directional => Light::directional(Vec3::NEG_Z, color, intensity),
        punctual::Type::Point => Light::point(Vec3::ZERO, color, intensity),
        punctual::Type::Spot => {
            let cone =
                json.spot.as_ref().map(|spot| (spot.inner_cone_angle, spot.outer_cone_angle));
            let (inner, outer) = cone.unwrap_or((0.0, std::f32::consts::FRAC_PI_4));
            Light::spot(Vec3::ZERO, Vec3::NEG_Z, color, intensity, inner, outer)
        }
    };
    // glTF forbids a range of zero. The exporters that write it mean none.
    let range = json.range.filter(|&range| range != 0.0).unwrap_or(f32::INFINITY);
    let light = light.with_range(range);
    light.validate()?;
    Ok(light)
}
