//! Keyframed channels: which of them play, and their values at a moment.

use std::collections::HashSet;

use gltf::json::{self, Index};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::{extension, follow, typed};
use super::error::{Context, Result, ensure};
use super::hierarchy::unit_rotation;
use super::source::Source;

#[derive(Deserialize)]
struct AnimationJson {
    #[serde(default)]
    channels: Vec<ChannelJson>,
    #[serde(default)]
    samplers: Vec<SamplerJson>,
}

#[derive(Deserialize)]
struct ChannelJson {
    sampler: Index<SamplerJson>,
    target: TargetJson,
}

#[derive(Deserialize)]
struct TargetJson {
    node: Option<u32>,
    path: String,
    extensions: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct SamplerJson {
    input: Index<json::Accessor>,
    output: Index<json::Accessor>,
    #[serde(default)]
    interpolation: Interpolation,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

/// What a channel changes: a node's property, or a light's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    Visible,
    LightColor,
    LightIntensity,
    LightRange,
}

impl Property {
    pub fn is_of_light(self) -> bool {
        matches!(self, Self::LightColor | Self::LightIntensity | Self::LightRange)
    }

    /// The components of an element of the output accessor.
    fn width(self) -> usize {
        match self {
            Self::Rotation => 4,
            Self::Translation | Self::Scale | Self::LightColor => 3,
            Self::Weights | Self::Visible | Self::LightIntensity | Self::LightRange => 1,
        }
    }
}

pub struct Channel {
    /// The index of the node or light.
    pub object: usize,
    pub property: Property,
    /// The length of the channel's whole animation, after which it loops.
    period: f64,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// For each key `width` numbers, or three such runs for a spline: in-tangent, value, out-tangent.
    values: Vec<f32>,
    width: usize,
}

/// The channels of every animation that touches nothing that an earlier one does. Independent
/// clips then play together, and of a character's alternative clips the first plays.
pub fn playing(source: &Source, light_count: usize) -> Result<Vec<Channel>> {
    let mut taken = HashSet::new();
    let mut playing = Vec::new();
    let (warnings, cost) = (&source.document.warnings, "it is not played");
    for (index, json) in source.document.animations.iter().enumerate() {
        let animation = typed::<AnimationJson>(json).at("animation", index);
        let Some(animation) = warnings.excuse(animation, cost)? else { continue };
        let target = |channel: &ChannelJson| {
            let target = target(source, &channel.target, light_count).at("animation", index);
            warnings.excuse(target, cost).map(Option::flatten)
        };
        let targets = animation.channels.iter().map(target).collect::<Result<Vec<_>>>()?;
        if targets.iter().flatten().any(|target| taken.contains(target)) {
            continue;
        }
        let first = playing.len();
        for (channel, target) in animation.channels.iter().zip(targets) {
            let Some(target) = target else { continue };
            let read =
                follow(&animation.samplers, channel.sampler, "sampler").and_then(|sampler| {
                    Channel::new(source, sampler, target).at("sampler", channel.sampler)
                });
            playing.extend(warnings.excuse(read.at("animation", index), cost)?);
            taken.insert(target);
        }
        let clip = &mut playing[first..];
        let period =
            clip.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        clip.iter_mut().for_each(|channel| channel.period = period.into());
    }
    Ok(playing)
}

/// `None` for a target that is not animated here.
fn target(
    source: &Source,
    json: &TargetJson,
    light_count: usize,
) -> Result<Option<(usize, Property)>> {
    #[derive(Deserialize)]
    struct Pointer {
        pointer: String,
    }
    let pointer = match (extension(json.extensions.as_ref(), "KHR_animation_pointer")?, json.node) {
        (Some(Pointer { pointer }), _) => pointer,
        (None, Some(node)) => format!("/nodes/{node}/{}", json.path),
        (None, None) => return Ok(None),
    };
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    let found = match steps[..] {
        ["nodes", node, "translation"] => Some((node, Property::Translation)),
        ["nodes", node, "rotation"] => Some((node, Property::Rotation)),
        ["nodes", node, "scale"] => Some((node, Property::Scale)),
        ["nodes", node, "weights"] => Some((node, Property::Weights)),
        ["nodes", node, "extensions", "KHR_node_visibility", "visible"] => {
            Some((node, Property::Visible))
        }
        ["extensions", "KHR_lights_punctual", "lights", light, name] => match name {
            "color" => Some((light, Property::LightColor)),
            "intensity" => Some((light, Property::LightIntensity)),
            "range" => Some((light, Property::LightRange)),
            _ => None,
        },
        _ => None,
    };
    let Some((object, property)) = found else {
        let property = steps.last().unwrap_or(&"");
        source.document.warnings.add(format!("animation of `{property}` is not played"));
        return Ok(None);
    };
    let count = if property.is_of_light() { light_count } else { source.document.root.nodes.len() };
    let object = object.parse().unwrap_or(usize::MAX);
    ensure!(object < count, "the target {pointer} is out of range: there are {count}");
    Ok(Some((object, property)))
}

impl Channel {
    fn new(
        source: &Source,
        sampler: &SamplerJson,
        (object, property): (usize, Property),
    ) -> Result<Self> {
        let numbers = |index, width: usize| -> Result<Vec<f32>> {
            let accessor = source.accessor(index, width..=width)?;
            source.allowance.spend_on::<f32>(accessor.count * width)?;
            let numbers: Vec<f32> = accessor.numbers().collect();
            ensure!(
                numbers.iter().all(|x| x.is_finite()),
                "accessor {index} holds a number that is not finite"
            );
            Ok(numbers)
        };
        let (times, values) =
            (numbers(sampler.input, 1)?, numbers(sampler.output, property.width())?);
        ensure!(
            !times.is_empty() && times.is_sorted(),
            "its key times are missing or out of order"
        );
        let interpolation = sampler.interpolation;
        let runs = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let width = if property == Property::Weights {
            (values.len() / runs).max(1)
        } else {
            property.width()
        };
        ensure!(
            values.len() == runs * width,
            "its {} output numbers do not fit {} keys",
            values.len(),
            times.len()
        );
        Ok(Self { object, property, period: 0.0, interpolation, times, values, width })
    }

    /// Replaces `out` with the value at a moment.
    pub fn sample(&self, seconds: f64, out: &mut Vec<f32>) {
        let loops = self.period > 0.0 && seconds as f32 != self.period as f32;
        let time = if loops { seconds.rem_euclid(self.period) } else { seconds } as f32;
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        let run = |index: usize| &self.values[index * self.width..][..self.width];
        out.clear();
        match self.interpolation {
            Interpolation::Step => out.extend(run(from)),
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] =
                    [from, to].map(|key| unit_rotation(self.values.as_chunks().0[key]));
                out.extend(from.slerp(to, t).to_array());
            }
            Interpolation::Linear => {
                out.extend(run(from).iter().zip(run(to)).map(|(a, b)| a + (b - a) * t))
            }
            Interpolation::CubicSpline => {
                let arrived = t * t * (3.0 - 2.0 * t);
                let hermite = [
                    (run(3 * from + 1), 1.0 - arrived),
                    (run(3 * from + 2), span * t * (t - 1.0) * (t - 1.0)),
                    (run(3 * to), span * t * t * (t - 1.0)),
                    (run(3 * to + 1), arrived),
                ];
                out.extend(
                    (0..self.width).map(|i| hermite.iter().map(|(run, k)| run[i] * k).sum::<f32>()),
                );
            }
        }
    }
}
