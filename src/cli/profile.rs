//! `--profile`: records puffin's frames and saves them.

use std::path::Path;

use anyhow::Result;
use puffin::{GlobalFrameView, GlobalProfiler};

use crate::output::OutputFile;

/// Holds the last thousand frames, and the slowest of those before them.
pub struct Capture {
    file: OutputFile,
    frames: GlobalFrameView,
}

impl Capture {
    pub fn start(path: &Path) -> Result<Self> {
        let capture = Self { file: OutputFile::new(path)?, frames: GlobalFrameView::default() };
        puffin::set_scopes_on(true);
        Ok(capture)
    }

    pub fn save(self) -> Result<()> {
        end_frame();
        self.file.write(|writer| self.frames.lock().write(writer))
    }
}

pub fn end_frame() {
    if puffin::are_scopes_on() {
        GlobalProfiler::lock().new_frame();
    }
}
