//! Pictures that never replace a file.

use std::{
    fs::{self, File},
    io::{Cursor, ErrorKind, Write},
    path::PathBuf,
};

use image::{ImageFormat, RgbaImage};

use super::error::ViewerError;

/// Saves a picture in the current folder, under the first free name of `froxel.png`,
/// `froxel-2.png` and so on, and returns that name.
pub fn save_new_png(picture: &RgbaImage) -> Result<PathBuf, ViewerError> {
    let (mut path, mut number) = (PathBuf::from("froxel.png"), 1u64);
    // Encoded first, so that a program that is stopped meanwhile leaves no half of a picture.
    let mut png = Cursor::new(Vec::new());
    let written = picture.write_to(&mut png, ImageFormat::Png).and_then(|()| {
        loop {
            match File::create_new(&path) {
                Ok(mut file) => {
                    break Ok(file
                        .write_all(png.get_ref())
                        .inspect_err(|_| _ = fs::remove_file(&path))?);
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) => break Err(error.into()),
            }
            path = format!("froxel-{number}.png").into();
        }
    });
    match written {
        Ok(()) => Ok(path),
        Err(error) => Err(ViewerError::Save { path, cause: error.to_string() }),
    }
}
