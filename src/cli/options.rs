//! The options that the commands share.

use std::{ops::RangeInclusive, path::PathBuf, str::FromStr, sync::Arc};

use anyhow::{Result, ensure};
use froxel::{
    Budget, Grid, RendererOptions, Settings, Stage,
    glam::UVec2,
    import::{ImportOptions, load_gltf_with_progress},
    light::MAX_LOCAL_LIGHTS,
    render::{
        Backend, DebugView, EnvironmentMap, Exposure, Fog, RenderError, Shading, ToneMap,
        ValidationLog,
    },
    viewer::{Recipe, Recording},
};

use crate::{
    placement::Placement,
    progress,
    setup::Setup,
    words::{BACKENDS, DEBUG_VIEWS, SHADINGS, TONE_MAPS, one_of},
};

#[derive(clap::Args)]
pub struct Options {
    /// A .gltf or .glb file [default: the built-in town]
    pub scene: Option<PathBuf>,

    /// The folder that a scene's buffers and images must lie under [default: the parent of its folder]
    #[arg(long, value_name = "DIR", help_heading = "Scene")]
    asset_root: Option<PathBuf>,
    #[command(flatten)]
    placement: Placement,
    /// Scatters N moving lights, every fifth a spot [default: 4096 in the town]
    #[arg(long, value_name = "N", value_parser = within(0..=MAX_LOCAL_LIGHTS), help_heading = "Scene")]
    lights: Option<usize>,
    /// Scatters N small moving objects
    #[arg(long, value_name = "N", value_parser = within(0..=Stage::MAX_SCATTERED_INSTANCES), help_heading = "Scene")]
    instances: Option<usize>,
    /// Picks another scattering
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "Scene")]
    seed: u64,
    /// The moment of the animation
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = within(0.0..=1e9), help_heading = "Scene")]
    time: f64,

    /// Keeps at most N local lights, the nearest visible ones
    #[arg(long, value_name = "N", help_heading = "Clusters")]
    max_lights: Option<usize>,
    /// Keeps at most N entries in the light lists
    #[arg(long, value_name = "N", help_heading = "Clusters")]
    max_indices: Option<usize>,
    /// Columns, rows and slices
    #[arg(long, value_name = "XxYxZ", default_value = "16x9x24", value_parser = parse_grid, help_heading = "Clusters")]
    grid: Grid,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = within(1..=1024usize), help_heading = "Clusters")]
    threads: Option<usize>,

    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size, help_heading = "Picture")]
    pub size: UVec2,
    /// How pixels find their lights
    #[arg(long, value_parser = one_of(SHADINGS), default_value = "deferred", help_heading = "Picture")]
    shading: Shading,
    /// A fixed exposure [default: automatic]
    #[arg(long, value_name = "EV100", allow_negative_numbers = true, value_parser = within(-40.0..=40.0f32), help_heading = "Picture")]
    exposure: Option<f32>,
    /// The curve from exposed radiance to the display
    #[arg(long, value_name = "CURVE", value_parser = one_of(TONE_MAPS), default_value = "aces", help_heading = "Picture")]
    tone_map: ToneMap,
    /// Scales the sky and the default sun; 0 leaves only the scene's lights
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = within(0.0..=1e9f32), help_heading = "Picture")]
    ambient: f32,
    /// Lights the scene with an environment map
    #[arg(long, value_name = "FILE.hdr", help_heading = "Picture")]
    env: Option<PathBuf>,
    /// At most N local lights cast shadows, the nearest ones [default: all]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    shadows: Option<usize>,
    /// Cheaper shadows: a pixel has its own rays to N lights, and shares the others with its neighbours
    #[arg(long, value_name = "N", value_parser = within(1..=1024u32), help_heading = "Picture")]
    rays: Option<u32>,
    /// The main light's shadow cascades
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = within(0..=4u32), help_heading = "Picture")]
    cascades: u32,
    /// Distance fog, as extinction per metre; 0 turns all fog off
    #[arg(long, value_name = "DENSITY", value_parser = within(0.0..=1e6f32), help_heading = "Picture")]
    fog: Option<f32>,
    /// Wraps the main light past the terminator, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = within(0.0..=1.0f32), help_heading = "Picture")]
    wrap: Option<f32>,
    /// The share of light that spreads into a glow, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = within(0.0..=1.0f32), help_heading = "Picture")]
    bloom: Option<f32>,
    /// Anti-aliasing samples in a saved picture; 1 turns anti-aliasing off everywhere [default: 8]
    #[arg(long, value_name = "N", value_parser = within(1..=256u32), help_heading = "Picture")]
    pub samples: Option<u32>,
    /// Shows one of the frame's inputs in place of the picture
    #[arg(long, value_name = "VIEW", value_parser = one_of(DEBUG_VIEWS), help_heading = "Picture")]
    debug_view: Option<DebugView>,

    /// [default: Vulkan, else OpenGL; a real GPU before a software one]
    #[arg(long, value_parser = one_of(BACKENDS), help_heading = "Device")]
    backend: Option<Backend>,
    /// A folder of .wgsl files that replace the built-in ones of the same names
    #[arg(long, value_name = "DIR", help_heading = "Device")]
    shaders: Option<PathBuf>,
    /// Fails if Vulkan's validation layer or OpenGL's debug output reports anything
    #[arg(long, help_heading = "Device")]
    validate: bool,
    /// Saves a puffin capture
    #[arg(long, value_name = "FILE.puffin", value_parser = parse_capture_path, help_heading = "Device")]
    profile: Option<PathBuf>,
}

impl Options {
    /// Runs a command, then saves the profile and judges validation, which also covers shutdown.
    pub fn run(&self, command: impl FnOnce(Setup) -> Result<()>) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0));
        pool.thread_name(|index| format!("worker {index}")).build_global()?;
        let recording = self.profile.is_some().then(Recording::start);
        let validation = self.validate.then(ValidationLog::default);
        let setup = self.set_up(validation.clone())?;
        let profile = self.profile.as_deref().map(|path| setup.output(path)).transpose()?;
        command(setup)?;
        if let Some((file, recording)) = profile.zip(recording) {
            file.write(|writer| Ok(recording.finish(writer)?))?;
        }
        let messages = validation.map_or(0, |log| log.messages().len());
        ensure!(messages == 0, "validation reported {messages} messages");
        Ok(())
    }

    pub fn recipe(&self) -> Recipe {
        Recipe {
            lights: self.lights,
            instances: self.instances.unwrap_or(0),
            seed: self.seed,
            ..Recipe::default()
        }
    }

    pub fn import(&self) -> ImportOptions {
        ImportOptions { asset_root: self.asset_root.clone(), ..ImportOptions::default() }
    }

    /// The stage, and the files that it is made of.
    fn load(&self) -> Result<(Stage, Vec<PathBuf>)> {
        let Some(path) = &self.scene else { return Ok((Stage::demo(), Vec::new())) };
        let mut gltf = load_gltf_with_progress(path, &self.import(), progress::bar("loading"))?;
        let files = std::mem::take(&mut gltf.files);
        Ok((gltf.into(), files))
    }

    fn set_up(&self, validation: Option<ValidationLog>) -> Result<Setup> {
        let (mut stage, mut inputs) = self.load()?;
        let _spinner = progress::spinner("preparing the scene");
        let shaders = self.shaders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        inputs.extend(
            shaders
                .map(|entry| entry.path())
                .filter(|path| path.extension().is_some_and(|kind| kind == "wgsl")),
        );
        inputs.extend(self.env.clone());
        self.recipe().apply(&mut stage)?;
        stage.set_time(self.time);
        let look =
            if self.scene.is_some() { Settings::for_file(&stage) } else { Settings::for_demo() };
        let settings = self.settings(look)?;
        if settings.environment.is_none() {
            stage.add_sun_if_unlit(self.ambient);
        }
        let renderer_options = RendererOptions {
            backend: self.backend,
            validation,
            shader_overrides: self.shaders.clone(),
            ..Default::default()
        };
        Ok(Setup {
            camera: self.placement.camera(&stage, self.size.x as f32 / self.size.y as f32)?,
            inputs,
            stage,
            settings,
            size: self.size,
            renderer_options,
        })
    }

    fn settings(&self, look: Settings) -> Result<Settings, RenderError> {
        let mut budget = Budget::UNLIMITED;
        if self.max_lights.is_some() || self.max_indices.is_some() {
            let (max_lights, max_indices) =
                (self.max_lights.unwrap_or(usize::MAX), self.max_indices.unwrap_or(usize::MAX));
            budget = Budget { max_lights, max_indices, ..Budget::PRESET };
        }
        let fog = look.fog.unwrap_or(Fog { color: look.sky.horizon, ..Fog::default() });
        Ok(Settings {
            shading: self.shading,
            grid: self.grid,
            budget,
            exposure: self.exposure.map_or(look.exposure, Exposure::Ev100),
            environment: self.env.as_ref().map(EnvironmentMap::load).transpose()?.map(Arc::new),
            tone_map: self.tone_map,
            ambient: self.ambient,
            fog: self
                .fog
                .map_or(look.fog, |density| (density > 0.0).then_some(Fog { density, ..fog })),
            wrap: self.wrap.unwrap_or(look.wrap),
            shadows: froxel::render::Shadows {
                cascades: self.cascades,
                local_lights: self.shadows.unwrap_or(look.shadows.local_lights),
                rays: self.rays,
                ..look.shadows
            },
            anti_aliasing: self.samples != Some(1),
            still_samples: self.samples.unwrap_or(look.still_samples),
            bloom: self.bloom.unwrap_or(look.bloom),
            debug_view: self.debug_view,
            ..look
        })
    }
}

pub fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Clone + std::fmt::Display,
{
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

fn parse_sides<const N: usize>(text: &str, example: &str) -> Result<[u32; N], String> {
    let sides: Option<Vec<u32>> =
        text.split(['x', 'X']).map(|side| side.parse().ok().filter(|&side| side > 0)).collect();
    sides
        .and_then(|sides| sides.try_into().ok())
        .ok_or_else(|| format!("expected {N} numbers above 0, like {example}"))
}

/// The extension keeps a slip of the hand from replacing a picture or a scene.
fn parse_capture_path(text: &str) -> Result<PathBuf, &'static str> {
    text.ends_with(".puffin").then(|| text.into()).ok_or("the name must end in .puffin")
}

fn parse_size(text: &str) -> Result<UVec2, String> {
    parse_sides(text, "1920x1080").map(UVec2::from)
}

fn parse_grid(text: &str) -> Result<Grid, String> {
    let [columns, rows, slices] = parse_sides(text, "16x9x24")?;
    let grid = Grid::new(columns, rows, slices);
    grid.validate().map(|()| grid).map_err(|error| error.to_string())
}
