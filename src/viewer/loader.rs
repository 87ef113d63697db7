//! Loads a glTF file in the background.

use std::{path::PathBuf, sync::Arc, thread};

use crossbeam::{
    atomic::AtomicCell,
    channel::{Receiver, TryRecvError, bounded},
};

use super::{error::ViewerError, exhibit::Exhibit, recipe::Recipe};
use crate::{
    Settings, Stage,
    import::{ImportOptions, load_gltf_with_progress},
};

/// Dropping it abandons the load.
pub struct Loader {
    pub file: PathBuf,
    progress: Arc<AtomicCell<f32>>,
    loaded: Receiver<Result<Exhibit, ViewerError>>,
}

impl Loader {
    /// The file gets a look of its own, and keeps the rest of `settings`.
    pub fn start(
        file: PathBuf,
        options: ImportOptions,
        recipe: Recipe,
        settings: Settings,
        aspect: f32,
    ) -> Result<Self, ViewerError> {
        let (sender, loaded) = bounded(1);
        let progress = Arc::new(AtomicCell::new(0.0));
        let this = Self { file: file.clone(), progress: progress.clone(), loaded };
        let load = move || {
            let gltf = load_gltf_with_progress(&file, &options, |share| progress.store(share));
            let stage = gltf.map(Stage::from).map_err(ViewerError::from);
            sender
                .send(stage.and_then(|stage| exhibit(stage, file, recipe, settings, aspect)))
                .ok();
        };
        thread::Builder::new().name("loader".into()).spawn(load).map_err(ViewerError::Thread)?;
        Ok(this)
    }

    pub fn progress(&self) -> f32 {
        self.progress.load()
    }

    /// The exhibit or why there is none, once the load is over.
    pub fn take(&self) -> Option<Result<Exhibit, String>> {
        match self.loaded.try_recv() {
            Ok(loaded) => Some(loaded.map_err(|error| error.to_string())),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => {
                Some(Err(format!("loading {} stopped short", self.file.display())))
            }
        }
    }
}

fn exhibit(
    mut stage: Stage,
    file: PathBuf,
    recipe: Recipe,
    kept: Settings,
    aspect: f32,
) -> Result<Exhibit, ViewerError> {
    recipe.apply(&mut stage)?;
    let Settings { sky, exposure, fog, wrap, bloom, shadows, .. } = Settings::for_file(&stage);
    if kept.environment.is_none() {
        stage.add_sun_if_unlit(kept.ambient);
    }
    Ok(Exhibit {
        camera: stage.cameras.first().copied().unwrap_or_else(|| stage.framing_camera(aspect)),
        stage,
        settings: Settings { sky, exposure, fog, wrap, bloom, shadows, ..kept },
        file: Some(file),
        recipe,
        ..Exhibit::default()
    })
}
