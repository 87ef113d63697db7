//! Reads environment maps from Radiance and OpenEXR files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use exr::block::reader::ChunksReader;
use exr::meta::{attribute::SampleType, header::Header};
use image::{DynamicImage, ImageDecoder, Rgb32FImage, codecs::hdr::HdrDecoder, imageops};

/// The largest file's width. Its height may be half as much.
pub(crate) const MAX_PANORAMA_WIDTH: u32 = 16_384;

type Decoded<T> = Result<T, Box<dyn std::error::Error>>;

pub(crate) fn read_panorama(path: &Path) -> Decoded<Rgb32FImage> {
    if !std::fs::metadata(path)?.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    let is_exr = file.fill_buf()?.starts_with(&exr::meta::magic_number::BYTES);
    if is_exr { decode_exr(file) } else { decode_radiance(file) }
}

fn check_size(width: usize, height: usize) -> Decoded<()> {
    let (widest, tallest) = (MAX_PANORAMA_WIDTH, MAX_PANORAMA_WIDTH / 2);
    if width > widest as usize || height > tallest as usize {
        return Err(format!("{width}x{height} is past the limit of {widest}x{tallest}").into());
    }
    Ok(())
}

/// The decoder takes only one spelling of the header, and one order of rows, so it is given those.
fn decode_radiance(mut file: impl BufRead) -> Decoded<Rgb32FImage> {
    const LONGEST_HEADER: u64 = 1 << 20;
    let mut lines = (&mut file).take(LONGEST_HEADER).split(b'\n').map_while(Result::ok);
    let mut line = || lines.next().map(|line| String::from_utf8_lossy(&line).trim().to_owned());
    let header = Vec::from_iter(std::iter::from_fn(&mut line).take_while(|line| !line.is_empty()));
    let format = header.iter().find(|line| line.starts_with("FORMAT="));
    let signature = header.first().filter(|line| line.starts_with("#?"));
    let format =
        format.or(signature).ok_or("it is not a high-dynamic-range image (.hdr or .exr)")?;
    let axes = line().unwrap_or_default();

    let plain = format!("{format}\n\n{}\n", axes.replace("+Y", "-Y").replace("-X", "+X"));
    let decoder = HdrDecoder::new_nonstrict(plain.as_bytes().chain(file))?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    let mut image = DynamicImage::from_decoder(decoder)?.into_rgb32f();
    if axes.contains("+Y") {
        imageops::flip_vertical_in_place(&mut image);
    }
    if axes.contains("-X") {
        imageops::flip_horizontal_in_place(&mut image);
    }
    Ok(image)
}

/// Decodes a block at a time, so that other layers take no memory.
fn decode_exr(file: BufReader<File>) -> Decoded<Rgb32FImage> {
    let reader = exr::block::read(file, false)?;
    let parts = reader.headers().iter().enumerate().filter(|(_, header)| !header.deep);
    let (part, Layer { channels, .. }) = parts
        .flat_map(|(part, header)| layers(header).map(move |layer| (part, layer)))
        .min_by_key(|(_, layer)| layer.rank())
        .ok_or("it has no layer of red, green and blue, or of grey")?;
    let header = reader.headers()[part].clone();
    let window = header.shared_attributes.display_window;
    check_size(window.size.width(), window.size.height())?;
    check_size(header.layer_size.width(), header.layer_size.height())?;

    let mut image = Rgb32FImage::new(window.size.width() as u32, window.size.height() as u32);
    let (origin, corner) = (header.own_attributes.layer_position, window.position);
    let chunks = reader.filter_chunks(false, |_, tile, block| {
        block.layer == part && tile.is_largest_resolution_level()
    })?;
    for block in chunks.sequential_decompressor(false) {
        let block = block?;
        let lines = block.lines(&header.channels);
        for line in lines.filter(|line| channels.contains(&line.location.channel)) {
            let (channel, start) = (line.location.channel, line.location.position);
            let samples: exr::error::Result<Vec<f32>> =
                match header.channels.list[channel].sample_type {
                    SampleType::F16 => {
                        line.read_samples::<exr::prelude::f16>().map(|s| s.map(f32::from)).collect()
                    }
                    SampleType::F32 => line.read_samples().collect(),
                    SampleType::U32 => {
                        line.read_samples::<u32>().map(|s| s.map(|s| s as f32)).collect()
                    }
                };
            let left = start.x() as i64 + i64::from(origin.x()) - i64::from(corner.x());
            let y = start.y() as i64 + i64::from(origin.y()) - i64::from(corner.y());
            for (x, sample) in (left..).zip(samples?) {
                if let (Ok(x), Ok(y)) = (x.try_into(), y.try_into())
                    && let Some(pixel) = image.get_pixel_mut_checked(x, y)
                {
                    (0..3).filter(|&at| channels[at] == channel).for_each(|at| pixel[at] = sample);
                }
            }
        }
    }
    Ok(image)
}

/// A picture among the channels of an OpenEXR file.
struct Layer {
    /// In lower case.
    name: String,
    /// The places in the header's list of red, green and blue: all the same for grey.
    channels: [usize; 3],
}

impl Layer {
    /// Lowest for the finished picture, which programs leave unnamed or give one of a few names.
    fn rank(&self) -> impl Ord + use<> {
        let pass = self.name.rsplit('.').find(|word| !word.is_empty()).unwrap_or("");
        let is_finished = ["", "combined", "beauty", "rgba", "rgb", "image"].contains(&pass);
        (!is_finished, self.channels[0] == self.channels[1], !pass.is_empty())
    }
}

/// Channels are named `layer.component`.
fn layers(header: &Header) -> impl Iterator<Item = Layer> {
    let part = header.own_attributes.layer_name.as_ref().map(|name| name.to_string());
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let name = format!("{}.{}", part.as_deref().unwrap_or(""), channel.name).to_lowercase();
        let (layer, component) = name.rsplit_once('.').unwrap_or_default();
        if !["a", "alpha", "z"].contains(&component) {
            groups.entry(layer.to_owned()).or_default().insert(component.to_owned(), index);
        }
    }
    groups.into_iter().filter_map(|(name, group)| {
        let find = |word: &str| group.get(&word[..1]).or(group.get(word)).copied();
        let channels = match Vec::from_iter(group.values())[..] {
            [&grey] => [grey; 3],
            _ => [find("red")?, find("green")?, find("blue")?],
        };
        Some(Layer { name, channels })
    })
}
