//! Blemishes, each of which costs only the thing that has it.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

use super::error::{Context, Fault, ImportErrorKind, Result};

#[derive(Default)]
pub struct Warnings(Mutex<BTreeSet<String>>);

impl Warnings {
    /// A repeated warning counts once.
    pub fn add(&self, warning: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    pub fn list(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Turns a fault into a warning that ends with its `cost`. A limit still refuses the file.
    pub fn excuse<T>(&self, result: Result<T>, cost: &str) -> Result<Option<T>> {
        match result {
            Err(Fault { kind, cause }) if kind != ImportErrorKind::TooLarge => {
                self.add(format!("{cause}; {cost}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Deserializes an object without those of its properties that have the wrong type.
    pub fn salvage<T: DeserializeOwned>(&self, mut json: Value, place: &str) -> Result<T> {
        loop {
            match serde_path_to_error::deserialize(&json) {
                Ok(object) => return Ok(object),
                Err(error) if remove_property(&mut json, error.path()).is_some() => {
                    self.add(format!("{place}: {error}; the property is ignored"));
                }
                Err(error) => return Err(Fault::invalid(error)).at("in", place),
            }
        }
    }
}

/// Removes the innermost property on a path.
fn remove_property(mut json: &mut Value, path: &Path) -> Option<Value> {
    let mut steps = path.iter().rev().skip_while(|step| !matches!(step, Segment::Map { .. }));
    let Segment::Map { key: doomed } = steps.next()? else { return None };
    for step in steps.collect::<Vec<_>>().into_iter().rev() {
        json = match step {
            Segment::Map { key } => json.get_mut(key)?,
            Segment::Seq { index } => json.get_mut(index)?,
            _ => return None,
        };
    }
    json.as_object_mut()?.remove(doomed)
}
