//! PNG, JPEG and EXR files.

use crate::{Data, DataType, Graph, malformed};
use anywarp_runtime::{Channel, Device, Error, ErrorKind, Extent, Format, Image, MAX_SIDE, Result};
use image::codecs::jpeg::JpegEncoder;
use image::{
    ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};
use std::io::Cursor;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

const MAX_PIXELS: u64 = 1 << 27;
/// The largest picture without compression, and room for what describes it.
pub const MAX_FILE_BYTES: u64 = 16 * MAX_PIXELS + (256 << 20);
const JPEG_QUALITY: u8 = 95;

fn damaged(problem: impl std::fmt::Display) -> Error {
    malformed(format!("the picture is damaged: {}", problem.to_string().trim()))
}

fn unreadable(error: ImageError) -> Error {
    match error {
        ImageError::Unsupported(error) => Error::new(ErrorKind::Unsupported, error.to_string()),
        ImageError::Limits(_) => Error::new(ErrorKind::Limit, "the picture is too large to decode"),
        other => damaged(other),
    }
}

/// `image` fills in a damaged scan with grey, and has no way to ask its decoder for an error instead.
fn decode_jpeg_strictly(bytes: &[u8], (width, height): (u32, u32), is_grey: bool) -> Result<DynamicImage> {
    let options = DecoderOptions::default()
        .set_max_width(MAX_SIDE as usize)
        .set_max_height(MAX_SIDE as usize)
        .jpeg_set_out_colorspace(if is_grey { ColorSpace::Luma } else { ColorSpace::RGB });
    // Cameras do leave stray bytes between headers.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(damaged)?;
    decoder.set_options(options.set_strict_mode(true));
    let samples = decoder.decode().map_err(damaged)?;
    let picture = match is_grey {
        true => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        false => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
    };
    picture.ok_or_else(|| damaged("it has too few pixels"))
}

pub fn decode(device: &Device, bytes: &[u8], file_format: ImageFormat) -> Result<Image> {
    let (mut reader, mut limits) =
        (ImageReader::with_format(Cursor::new(bytes), file_format), Limits::default());
    limits.max_alloc = Some(MAX_PIXELS * u64::from(Format::RGBA32F.bytes()));
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > MAX_PIXELS {
        let most = format!("a picture has at most {MAX_SIDE} pixels a side and {MAX_PIXELS} in all");
        return Err(Error::new(ErrorKind::Limit, format!("{most}, and this one is {width}x{height}")));
    }
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut picture = match file_format {
        ImageFormat::Jpeg => decode_jpeg_strictly(bytes, (width, height), !decoder.color_type().has_color())?,
        _ => DynamicImage::from_decoder(decoder).map_err(unreadable)?,
    };
    picture.apply_orientation(orientation);
    let (format, picture) = match picture.color() {
        ColorType::L8 => (Format::R8, picture),
        ColorType::L16 => (Format::R16, picture),
        ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8 => (Format::RGBA8, picture.into_rgba8().into()),
        ColorType::La16 | ColorType::Rgb16 | ColorType::Rgba16 => {
            (Format::RGBA16, picture.into_rgba16().into())
        }
        _ => (Format::RGBA32F, picture.into_rgba32f().into()),
    };
    let image = device.image(Extent::plane(picture.width(), picture.height()), format)?;
    image.write(picture.as_bytes()).map(|()| image)
}

/// `data` in the format that is nearest to its own among those that a file can have.
fn converted(data: &Data, file_format: ImageFormat) -> Result<Image> {
    let device = match data {
        Data::Array(array) => &array.device,
        Data::Image(image) => image.device(),
    };
    let given = data.describe(device)?;
    let (ty, channels) = (given.kind.ty, given.kind.shape.last().copied().unwrap_or(1));
    let is_srgb = given.format.is_some_and(|format| format.channel() == Channel::Srgb8);
    let is_deep = if given.format.is_some() { ty != DataType::U8 } else { ty == DataType::U16 };
    let channel = match file_format {
        ImageFormat::OpenExr => Channel::Float32,
        ImageFormat::Png if is_deep => Channel::Unorm16,
        _ if is_srgb => Channel::Srgb8,
        _ => Channel::Unorm8,
    };
    let format = Format::new(channel, if channels == 1 && channel != Channel::Float32 { 1 } else { 4 })?;
    let image = match data {
        Data::Array(array) => return array.to_image(format),
        Data::Image(image) if image.format() == format => return Ok(image.clone()),
        Data::Image(image) => image,
    };
    let graph = Graph::new();
    graph.output_image("converted", graph.image("image", DataType::F32, channels), format);
    graph.compile(device)?.call().input("image", image).run()?.image("converted")
}

pub fn encode(data: &Data, file_format: ImageFormat) -> Result<Vec<u8>> {
    let image = converted(data, file_format)?;
    let ([width, height, _], texels) = (image.extent().size(), image.to_vec()?);
    let colour = match image.format().bytes() {
        1 => ColorType::L8,
        2 => ColorType::L16,
        4 => ColorType::Rgba8,
        8 => ColorType::Rgba16,
        _ => ColorType::Rgba32F,
    };
    let mut file = Cursor::new(Vec::new());
    let outcome = match (file_format, colour) {
        (ImageFormat::Jpeg, ColorType::Rgba8) => {
            let opaque: Vec<u8> =
                texels.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
            JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY).encode(
                &opaque,
                width,
                height,
                ColorType::Rgb8.into(),
            )
        }
        (ImageFormat::Jpeg, _) => JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY).encode(
            &texels,
            width,
            height,
            colour.into(),
        ),
        _ => image::write_buffer_with_format(&mut file, &texels, width, height, colour, file_format),
    };
    outcome.map(|()| file.into_inner()).map_err(|error| Error::new(ErrorKind::Bug, error.to_string()))
}
