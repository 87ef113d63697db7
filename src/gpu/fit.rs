//! Whether a resource is what a shader declares. Drivers do not check, and may crash if it is not.

use naga::{ImageClass, ScalarKind};

use super::device::Device;
use super::pass::Resource;
use super::resource::{FilledBy, Format};
use super::shader::{Needs, Slot};

impl Slot {
    /// What is wrong with a resource of the slot's kind, if anything.
    pub fn misfit(&self, resource: Resource, device: &dyn Device) -> Option<String> {
        match (self.needs, resource) {
            (Needs::Bytes(needed), Resource::Buffer(id)) => {
                let size = device.buffer_size(id);
                (size < needed.into())
                    .then(|| format!("needs {needed} bytes, and its buffer has {size}"))
            }
            (Needs::Texels(class), Resource::Texture(id) | Resource::Level(id, _)) => {
                let desc = device.texture_desc(id);
                let fits = match class {
                    ImageClass::Sampled { kind: ScalarKind::Uint, multi: false } => {
                        desc.format.is_integer()
                    }
                    ImageClass::Sampled { kind: ScalarKind::Float, multi: false } => {
                        !desc.format.is_integer()
                    }
                    ImageClass::Depth { multi: false } => desc.format == Format::Depth32,
                    ImageClass::Storage { format, .. } => {
                        desc.format.storage() == Some(format)
                            && !matches!(desc.filled, FilledBy::Copy | FilledBy::Draw)
                    }
                    _ => false,
                };
                (!fits).then(|| {
                    format!("is not declared as its {:?} texture can be used", desc.format)
                })
            }
            (Needs::Unknown, _) => Some("is not a plain 2D texture".into()),
            _ => None,
        }
    }
}
