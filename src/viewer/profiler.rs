//! puffin's frames: ending them and saving them.

use std::io::{self, Write};

use puffin::{GlobalFrameView, GlobalProfiler};

/// Tells puffin that a frame is over, if profiling is on. The viewer does this itself.
pub fn end_profile_frame() {
    if puffin::are_scopes_on() {
        GlobalProfiler::lock().new_frame();
    }
}

/// Holds puffin's last thousand frames, and the slowest of those before them.
pub struct Recording(GlobalFrameView);

impl Recording {
    /// Turns profiling on, and records from now on.
    pub fn start() -> Self {
        puffin::set_scopes_on(true);
        Self(GlobalFrameView::default())
    }

    /// Turns profiling off, and writes a `.puffin` file's contents.
    pub fn finish(self, writer: &mut impl Write) -> io::Result<()> {
        // A scope's name comes with the first frame that has it, which may be long gone. So the last
        // frame brings them all, and needs a scope, since puffin discards an empty frame.
        puffin::set_scopes_on(true);
        GlobalProfiler::lock().emit_scope_snapshot();
        {
            puffin::profile_scope!("end of the recording");
        }
        end_profile_frame();
        puffin::set_scopes_on(false);
        self.0.lock().write(writer).map_err(io::Error::other)
    }
}
