//! PNG, JPEG, WebP and Basis Universal KTX2 images.

use std::borrow::Cow;
use std::io::Cursor;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use gltf::json;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::Source;
use super::error::{Context, Fault, Result};
use super::limits::{Allowance, max_pixels};
use crate::scene::Texture;

/// Decodes an image by its content, since declared MIME types are often wrong.
pub fn decode(source: &Source, image: &json::Image, pixels: &Allowance) -> Result<Texture> {
    puffin::profile_function!();
    let bytes: Cow<[u8]> = match (&image.uri, image.buffer_view) {
        (_, Some(view)) => source.view(view)?.into(),
        (Some(uri), None) => source.files.read_uri(uri, u64::MAX)?.into(),
        (None, None) => return Err(Fault::invalid("it has neither a `uri` nor a `bufferView`")),
    };
    let admit = |(width, height): (u32, u32)| {
        let decoded_bytes = Texture::byte_len(width, height)? as u64;
        if decoded_bytes / 4 > max_pixels(bytes.len()) {
            let cause = format!(
                "{width}x{height} pixels are past the limit for {} encoded bytes",
                bytes.len()
            );
            return Err(Fault::too_large(cause));
        }
        pixels.spend(decoded_bytes, 1)
    };
    let decoded = if bytes.starts_with(b"\xabKTX 20") {
        decode_ktx2(&bytes, admit)
    } else {
        decode_plain(&bytes, admit)
    };
    match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(name) => decoded.at("file", name),
        None => decoded,
    }
}

fn decode_plain(bytes: &[u8], admit: impl Fn((u32, u32)) -> Result<()>) -> Result<Texture> {
    use ImageFormat::{Jpeg, Png, WebP};
    let Ok(format @ (Png | Jpeg | WebP)) = image::guess_format(bytes) else {
        return Err(Fault::unsupported("it is not a PNG, JPEG, WebP or KTX2 image"));
    };
    let decoder = ImageReader::with_format(Cursor::new(bytes), format)
        .into_decoder()
        .map_err(Fault::invalid)?;
    admit(decoder.dimensions())?;
    let image = DynamicImage::from_decoder(decoder).map_err(Fault::invalid)?.into_rgba8();
    Ok(Texture::new(image.width(), image.height(), image.into_raw())?)
}

fn decode_ktx2(bytes: &[u8], admit: impl Fn((u32, u32)) -> Result<()>) -> Result<Texture> {
    let fault = |error| {
        Fault::invalid(format!(
            "it is corrupt, or not the Basis Universal KTX2 that KHR_texture_basisu asks for \
             ({error:?}); `ktx extract` converts other KTX2 files to PNG"
        ))
    };
    let transcoder = Transcoder::new(bytes).map_err(fault)?;
    let (width, height) = transcoder.base_dimensions();
    admit((width, height))?;
    let rgba8 = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(fault)?;
    Ok(Texture::new(width, height, rgba8)?)
}
