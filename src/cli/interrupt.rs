//! Holds Ctrl-C back while a temporary file exists.

use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use signal_hook::{consts::TERM_SIGNALS, flag, low_level::emulate_default_handler};

#[derive(Default)]
struct Signals {
    may_stop: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    pending: Arc<AtomicUsize>,
}

/// A signal that asks the program to stop takes effect only after `work`.
pub fn held_back<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    static SIGNALS: OnceLock<Signals> = OnceLock::new();
    let is_first = SIGNALS.get().is_none();
    let Signals { may_stop, pending } = SIGNALS.get_or_init(Signals::default);
    if is_first {
        for &signal in TERM_SIGNALS {
            flag::register_usize(signal, pending.clone(), signal as usize)?;
            flag::register_conditional_default(signal, may_stop.clone())?;
        }
    }
    may_stop.store(false, SeqCst);
    let result = work();
    may_stop.store(true, SeqCst);
    if let signal @ 1.. = pending.load(SeqCst) {
        emulate_default_handler(signal as i32)?;
    }
    Ok(result)
}
