//! A picture of where two allocations differ.

use super::elements::{Distance, Element};
use anywarp::{Error, ErrorKind, Result};
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};

/// Black where the bits agree, blue where only the numbers do, and white for NaN against a number. Other errors go
/// from dark red to yellow by their logarithm, up to `largest`.
fn colour(element: Element, pair: [u64; 2], largest: u64) -> [u8; 3] {
    match element.distance(pair) {
        _ if pair[0] == pair[1] => [0; 3],
        Distance::Ulps(0) => [0, 0, 255],
        Distance::Nan => [255; 3],
        Distance::Ulps(ulps) => {
            let heat = if ulps == largest { 1.0 } else { (ulps as f64).log(largest as f64) };
            [(128.0 + 254.0 * heat) as u8, (510.0 * heat - 255.0) as u8, 0]
        }
    }
}

/// A PNG file with a pixel for each element.
pub fn heat_map(element: Element, contents: [&[u8]; 2], width: u32) -> Result<Vec<u8>> {
    let ulps = |pair| if let Distance::Ulps(ulps) = element.distance(pair) { ulps } else { 0 };
    let largest = element.pairs(contents).map(ulps).max().unwrap_or(0);
    let mut pixels: Vec<u8> =
        element.pairs(contents).flat_map(|pair| colour(element, pair, largest)).collect();
    let row = pixels.len().min(3 * width as usize);
    pixels.resize(pixels.len().next_multiple_of(row), 0);
    let failed = |problem: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Limit, format!("cannot make a heat map: {problem}"))
    };
    let height = u32::try_from(pixels.len() / row).map_err(|error| failed(&error))?;
    let mut file = Vec::new();
    let encoded =
        PngEncoder::new(&mut file).write_image(&pixels, (row / 3) as u32, height, ExtendedColorType::Rgb8);
    encoded.map_err(|error| failed(&error)).map(|()| file)
}
