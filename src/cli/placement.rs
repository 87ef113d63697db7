//! The options that choose and place the camera.

use froxel::{Camera, Stage, glam::Vec3};

use crate::usage::WrongUsage;

/// Near enough for the inside of a room, in metres.
const NEAR: f32 = 0.05;

#[derive(clap::Args)]
pub struct Placement {
    /// The scene's camera to look through [default: its first, else one that frames it]
    #[arg(long, value_name = "N", help_heading = "Scene")]
    camera: Option<usize>,
    /// Moves the camera to this point
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, help_heading = "Scene")]
    eye: Option<Vec3>,
    /// Turns the camera toward this point
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, help_heading = "Scene")]
    look_at: Option<Vec3>,
}

impl Placement {
    pub fn camera(&self, stage: &Stage, aspect: f32) -> Result<Camera, WrongUsage> {
        let mut camera = self.chosen(stage, aspect)?;
        if self.eye.is_none() && self.look_at.is_none() {
            return Ok(camera);
        }
        let (eye, lens) = (self.eye.unwrap_or(camera.position()), camera.projection);
        if self.look_at == Some(eye) {
            return Err(WrongUsage(
                "--look-at is where the eye is, so it gives no direction".into(),
            ));
        }
        // The lens's planes were chosen for another place.
        let bounds = stage.scene.bounds();
        let deepest = eye.distance(bounds.center()) + bounds.half_size().length();
        let far = if deepest.is_finite() { lens.far().max(1.01 * deepest) } else { lens.far() };
        let projection = lens.with_depth_range(lens.near().min(NEAR), far);
        camera.world_from_view.w_axis = eye.extend(1.0);
        Ok(self.look_at.map_or(Camera { projection, ..camera }, |target| {
            Camera::look_at(eye, target, projection)
        }))
    }

    fn chosen(&self, stage: &Stage, aspect: f32) -> Result<Camera, WrongUsage> {
        match (stage.cameras.get(self.camera.unwrap_or(0)), self.camera) {
            (Some(camera), _) => {
                Ok(Camera { projection: camera.projection.with_aspect(aspect), ..*camera })
            }
            (None, None) => Ok(stage.framing_camera(aspect)),
            (None, Some(index)) => {
                let count = stage.cameras.len();
                Err(WrongUsage(format!(
                    "--camera {index}: cameras are numbered from 0, and the scene has {count}"
                )))
            }
        }
    }
}

fn parse_point(text: &str) -> Result<Vec3, &'static str> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f32| number.is_finite());
    let numbers: Option<Vec<f32>> = text.split(',').map(number).collect();
    let point = numbers.and_then(|numbers| numbers.try_into().ok()).map(Vec3::from_array);
    point.ok_or("expected three numbers, like 2,1.7,-5")
}
