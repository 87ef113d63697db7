//! One frame's lighting pass, done in each way.

use std::time::Duration;

use anyhow::Result;
use froxel::{
    Renderer, Scene,
    render::{LightCounts, Shading},
};

use super::{
    length::Length,
    results::{Comparison, median_ms},
};
use crate::{progress, setup::Setup};

const EACH_WAY: Length = Length { least: 1, most: 15, time: Duration::from_secs(1) };
/// Brute force gets fewer lights if all of them would keep the device busy for longer than this.
const BRUTE_FORCE_MS: f64 = 2000.0;
/// The same bound in pairs of a pixel and a light, for a device that is too fast to judge by.
const BRUTE_FORCE_PAIRS: f64 = 5e10;

pub fn compare(
    renderer: &mut Renderer,
    setup: &Setup,
    counts: LightCounts,
    most_frames: u32,
) -> Result<Comparison> {
    let (progress, mut ways_done) = (progress::bar("comparing"), 0.0);
    let mut time = |scene: &Scene, shading, most: u32| {
        renderer.settings.shading = shading;
        let mut frame = || {
            let kept = renderer.render(scene, &setup.camera)?.build.map_or(0, |build| build.kept);
            let passes = renderer.finish()?;
            let lighting = passes.iter().filter(|pass| pass.name == "lighting");
            anyhow::Ok((lighting.map(|pass| pass.duration).sum::<Duration>(), kept))
        };
        // The first frame compiles the shader.
        let ((_, kept), mut times) = (frame()?, Vec::new());
        for share in (Length { most: most.min(most_frames), ..EACH_WAY }).frames() {
            progress((ways_done + share) / 4.0);
            times.push(frame()?.0);
        }
        ways_done += 1.0;
        anyhow::Ok((median_ms(times), kept as f64))
    };
    let (scene, pixels) = (&setup.stage.scene, counts.pixels as f64);
    let (tuned_ms, kept) = time(scene, Shading::Deferred, EACH_WAY.most)?;
    let (plain_loop_ms, _) = time(scene, Shading::PlainLoop, EACH_WAY.most)?;
    let (no_local_lights_ms, _) =
        time(&with_share_of_lights(scene, 0.0)?, Shading::Deferred, EACH_WAY.most)?;
    // The tuned pass does more than loop over its lights, so this errs toward too few.
    let affordable = BRUTE_FORCE_MS * counts.shaded.max(1.0) / tuned_ms;
    let share = (affordable.min(BRUTE_FORCE_PAIRS / pixels).max(1.0) / kept).min(1.0);
    let (brute_force_ms, brute_force_lights) =
        time(&with_share_of_lights(scene, share)?, Shading::BruteForce, 3)?;
    let ms_per_light = (brute_force_ms - no_local_lights_ms).max(0.0) / brute_force_lights.max(1.0);
    Ok(Comparison {
        tuned_ms,
        plain_loop_ms,
        brute_force_ms,
        brute_force_lights: brute_force_lights as usize,
        no_local_lights_ms,
        floor_ms: no_local_lights_ms + ms_per_light * counts.reaching,
    })
}

/// A copy with an even share of the local lights.
fn with_share_of_lights(scene: &Scene, share: f64) -> Result<Scene> {
    let mut copy = scene.clone();
    let mut owed = 0.0;
    for (handle, _) in scene.lights.iter().filter(|(_, light)| light.is_local()) {
        owed += share;
        if owed >= 1.0 {
            owed -= 1.0;
        } else {
            copy.lights.remove(handle)?;
        }
    }
    Ok(copy)
}
