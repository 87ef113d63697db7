//! `froxel shader`.

use std::io::{Write, stdout};

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use froxel::render::{ShadingLanguage, built_in_shaders, cluster_module};

use crate::words::{LANGUAGES, one_of};

#[derive(clap::Args)]
pub struct Args {
    /// The language to print the cluster lookup and the falloff in
    #[arg(value_parser = one_of(LANGUAGES), default_value = "wgsl")]
    language: ShadingLanguage,
    /// Prints this built-in shader instead, as a start for an override
    #[arg(long, value_name = "NAME", conflicts_with = "language", value_parser = PossibleValuesParser::new(built_in_shaders().map(|(name, _)| name)))]
    file: Option<String>,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let text = match built_in_shaders().find(|(name, _)| Some(*name) == self.file.as_deref()) {
            Some((_, source)) => source.to_owned(),
            None => cluster_module(self.language)?,
        };
        Ok(stdout().write_all(text.as_bytes())?)
    }
}
