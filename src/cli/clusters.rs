//! `froxel clusters`.

use std::io::{BufWriter, Write, stdout};

use anyhow::Result;

use crate::{options::Options, progress, setup::Setup};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub options: Options,
}

/// Not a JSON tree, which would take 32 bytes for each of up to 32 Mi indices.
#[derive(serde::Serialize)]
struct Build<'a> {
    grid: [u32; 3],
    depth_edges: &'a [f32],
    lights: Vec<Option<u32>>,
    cells: Vec<[u32; 2]>,
    indices: Vec<u32>,
}

impl Args {
    pub fn run(&self, setup: Setup) -> Result<()> {
        let spinner = progress::spinner("building clusters");
        let mut builder = setup.builder()?;
        let view = froxel::View { camera: setup.camera, exposure: setup.exposure_without_gpu() };
        let clusters = builder.build(&setup.stage.scene.lights, &view)?;
        let build = Build {
            grid: clusters.params().grid,
            depth_edges: clusters.depth_edges(),
            lights: clusters.handles().map(|light| setup.stage.light_number(light)).collect(),
            cells: clusters.cells.iter().map(|cell| [cell.offset, cell.count]).collect(),
            indices: clusters.indices().collect(),
        };
        drop(spinner);
        let mut out = BufWriter::new(stdout().lock());
        serde_json::to_writer(&mut out, &build).map_err(std::io::Error::from)?;
        writeln!(out)?;
        Ok(out.flush()?)
    }
}
