//! PNG, JPEG, WebP and Basis Universal KTX2 images.

use std::borrow::Cow;
use std::fmt::Debug;
use std::io::Cursor;

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use bytemuck::pod_read_unaligned;
use gltf::json;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::buffers::slice;
use super::error::{Context, Fault, Result, contained, ensure};
use super::limits::PixelAllowance;
use super::source::Source;
use crate::scene::Texture;

/// Decodes an image by its content, since declared MIME types are often wrong.
pub fn decode(source: &Source, image: &json::Image, pixels: &PixelAllowance) -> Result<Texture> {
    puffin::profile_function!();
    let bytes: Cow<[u8]> = match (&image.uri, image.buffer_view) {
        (_, Some(view)) => source.view(view)?.into(),
        (Some(uri), None) => source.files.read_uri(uri, u64::MAX)?.into(),
        (None, None) => return Err(Fault::invalid("it has neither a `uri` nor a `bufferView`")),
    };
    let decoded = contained(|| {
        if bytes.starts_with(b"\xabKTX 20") {
            decode_ktx2(&bytes, pixels)
        } else {
            decode_plain(&bytes, pixels)
        }
    });
    match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(name) => decoded.at("file", name),
        None => decoded,
    }
}

fn decode_plain(bytes: &[u8], pixels: &PixelAllowance) -> Result<Texture> {
    use ImageFormat::{Jpeg, Png, WebP};
    let Ok(format @ (Png | Jpeg | WebP)) = image::guess_format(bytes) else {
        return Err(Fault::unsupported("it is not a PNG, JPEG, WebP or KTX2 image"));
    };
    let decoder = ImageReader::with_format(Cursor::new(bytes), format)
        .into_decoder()
        .map_err(Fault::invalid)?;
    pixels.admit(decoder.dimensions(), bytes.len(), format == WebP)?;
    let image = DynamicImage::from_decoder(decoder).map_err(Fault::invalid)?.into_rgba8();
    Ok(Texture::new(image.width(), image.height(), image.into_raw())?)
}

fn decode_ktx2(bytes: &[u8], pixels: &PixelAllowance) -> Result<Texture> {
    // The transcoder trusts these fields of the header, so they are checked first.
    let word = |offset| slice(bytes, offset, 4).map(|word| u32::from_le(pod_read_unaligned(word)));
    let (width, height, layers) = (word(20)?, word(24)?, word(32)?);
    pixels.admit((width, height), bytes.len(), true)?;
    ensure!(layers <= 1, "it is an array of {layers} images");
    let long = |offset| slice(bytes, offset, 8).map(|long| u64::from_le(pod_read_unaligned(long)));
    slice(bytes, long(64)?, long(72)?).at("its", "codebooks")?;
    slice(bytes, long(80)?, long(88)?).at("its", "first level")?;
    let inflated_bytes = long(96)?;
    let block_bytes = u64::from(width.div_ceil(4) * height.div_ceil(4)) * 16;
    let fault = |cause: &dyn Debug| {
        Fault::invalid(format!(
            "it is corrupt, or not the ETC1S or UASTC that KHR_texture_basisu asks for \
             ({cause:?}); `ktx extract` converts other KTX2 files to PNG"
        ))
    };
    if inflated_bytes > block_bytes {
        return Err(fault(&format_args!("{inflated_bytes} bytes for {width}x{height} pixels")));
    }
    let transcoder = Transcoder::new(bytes).map_err(|error| fault(&error))?;
    let rgba8 = match transcoder.source_format() {
        SourceFormat::Etc1s | SourceFormat::UastcLdr => {
            transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE)
        }
        other => return Err(fault(&other)),
    };
    Ok(Texture::new(width, height, rgba8.map_err(|error| fault(&error))?)?)
}
