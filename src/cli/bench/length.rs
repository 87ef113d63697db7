//! How many frames a measurement takes, on a device of any speed.

use std::time::{Duration, Instant};

/// Up to `most` frames, but past `least` only while the time lasts.
#[derive(Clone, Copy)]
pub struct Length {
    pub least: u32,
    pub most: u32,
    pub time: Duration,
}

impl Length {
    pub fn exactly(frames: u32) -> Self {
        Self { least: frames, most: frames, time: Duration::ZERO }
    }

    /// An item for each frame that is to be drawn: the share of the length that is behind.
    pub fn frames(self) -> impl Iterator<Item = f32> {
        let start = Instant::now();
        (0..).map(move |done| self.share(done, start.elapsed())).take_while(|&share| share < 1.0)
    }

    fn share(self, frames: u32, elapsed: Duration) -> f32 {
        let of = |total: u32| frames as f32 / total as f32;
        of(self.most).max(of(self.least).min(elapsed.div_duration_f32(self.time)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_device_draws_fewer_frames_unless_the_count_is_given() {
        let count = |length: Length, millis: u64| {
            (0..).find(|&done| length.share(done, Duration::from_millis(millis) * done) >= 1.0)
        };
        let fitted = Length { least: 3, most: 200, time: Duration::from_secs(10) };
        assert_eq!([1, 500, 60_000].map(|millis| count(fitted, millis)), [200, 20, 3].map(Some));
        assert_eq!([0, 60_000].map(|millis| count(Length::exactly(7), millis)), [Some(7); 2]);
    }
}
