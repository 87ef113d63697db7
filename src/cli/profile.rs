//! `--profile`: records puffin's frames and saves them.

use std::path::Path;

use anyhow::Result;
use froxel::viewer::Recording;

use crate::output::OutputFile;

pub struct Capture {
    file: OutputFile,
    recording: Recording,
}

impl Capture {
    pub fn start(path: &Path) -> Result<Self> {
        Ok(Self { file: OutputFile::new(path)?, recording: Recording::start() })
    }

    pub fn save(self) -> Result<()> {
        self.file.write(|writer| Ok(self.recording.finish(writer)?))
    }
}
