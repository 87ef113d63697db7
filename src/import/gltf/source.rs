use std::borrow::Cow;

use super::document::Document;
use super::files::Files;
use super::limits::Allowance;

/// An opened file: what every step of an import reads from.
pub struct Source<'a> {
    pub document: &'a Document,
    pub files: &'a Files,
    pub views: Vec<Cow<'a, [u8]>>,
    pub allowance: &'a Allowance,
}
