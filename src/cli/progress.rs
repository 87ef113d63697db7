//! Bars and spinners. They show only on a terminal, and vanish when dropped.

use std::{sync::LazyLock, time::Duration};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use indicatif_log_bridge::LogWrapper;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Installs a logger whose lines do not tear the bars.
pub fn log_above(logger: env_logger::Logger) {
    let level = logger.filter();
    LogWrapper::new(BARS.clone(), logger).try_init().expect("there is no logger yet");
    log::set_max_level(level);
}

/// For work that does not say how far it is.
pub fn spinner(doing: &'static str) -> ProgressBar {
    show(ProgressBar::no_length(), doing, "{spinner} {msg} {elapsed}")
}

/// Returns a function that takes the share that is done.
pub fn bar(doing: &'static str) -> impl Fn(f32) + Sync {
    const STEPS: u64 = 1000;
    let bar =
        show(ProgressBar::new(STEPS), doing, "{spinner} {msg} [{bar:30}] {percent}% {elapsed}");
    move |share| bar.set_position((share * STEPS as f32) as u64)
}

fn show(bar: ProgressBar, doing: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = BARS.add(bar).with_style(style.progress_chars("=> "));
    bar.set_message(doing);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
