//! Pictures that never replace a file.

use std::{
    fs::{self, File},
    io::{BufWriter, ErrorKind, Write},
    path::PathBuf,
};

use image::{ImageFormat, ImageResult, RgbaImage};

use super::ViewerError;

/// Saves a picture in the current folder, under the first free name of `froxel.png`,
/// `froxel-2.png` and so on, and returns that name.
pub fn save_new_png(picture: &RgbaImage) -> Result<PathBuf, ViewerError> {
    let (mut path, mut number) = (PathBuf::from("froxel.png"), 1u64);
    let written = loop {
        match File::create_new(&path) {
            Ok(file) => break write(picture, file).inspect_err(|_| _ = fs::remove_file(&path)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => break Err(error.into()),
        }
        path = format!("froxel-{number}.png").into();
    };
    match written {
        Ok(()) => Ok(path),
        Err(error) => Err(ViewerError::Save { path, cause: error.to_string() }),
    }
}

fn write(picture: &RgbaImage, file: File) -> ImageResult<()> {
    let mut writer = BufWriter::new(file);
    picture.write_to(&mut writer, ImageFormat::Png)?;
    Ok(writer.flush()?)
}
