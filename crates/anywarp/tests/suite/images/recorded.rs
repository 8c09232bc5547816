//! Samples that an H100's texture unit gave.

use super::*;
use anywarp::{Edge, Filter, Sampler};
use anywarp_testing::{all_devices, fixture};
use serde::Deserialize;

#[derive(Deserialize)]
struct Recording {
    dims: usize,
    size: [u32; 3],
    format: String,
    filter: String,
    address: String,
    normalized: bool,
    levels: Vec<Vec<f32>>,
    /// x, y, z, the level of detail and the result.
    samples: Vec<[f32; 5]>,
}

impl Recording {
    fn image(&self, device: &Device) -> Image {
        let (channel, encode): (_, fn(f32) -> Vec<u8>) = match self.format.as_str() {
            "unorm8" => (Channel::Unorm8, |texel| vec![texel as u8]),
            "snorm8" => (Channel::Snorm8, |texel| vec![texel as i32 as u8]),
            "unorm16" => (Channel::Unorm16, |texel| (texel as u16).to_le_bytes().into()),
            "f32" => (Channel::Float32, |texel| texel.to_le_bytes().into()),
            other => panic!("{other}"),
        };
        let [width, height, depth] = self.size;
        let extent =
            [Extent::line(width), Extent::plane(width, height), Extent::volume(width, height, depth)];
        let image =
            device.image(extent[self.dims - 1].levels(self.levels.len() as u32), format(channel, 1)).unwrap();
        for (level, texels) in (0..).zip(&self.levels) {
            image
                .level(level)
                .unwrap()
                .write(&texels.iter().copied().flat_map(encode).collect::<Vec<_>>())
                .unwrap();
        }
        image
    }

    fn sampler(&self) -> Sampler {
        let filter = if self.filter == "linear" { Filter::Linear } else { Filter::Point };
        let edge = match self.address.as_str() {
            "clamp" => Edge::Clamp,
            "border" => Edge::Border,
            "wrap" => Edge::Wrap,
            "mirror" => Edge::Mirror,
            other => panic!("{other}"),
        };
        Sampler::new().filter(filter).level_filter(filter).edges([edge; 3]).in_texels(!self.normalized)
    }
}

#[test]
fn point_samples_are_those_of_hardware_and_linear_ones_are_within_a_hundredth() {
    let text = std::fs::read_to_string(fixture("corpus/textures.jsonl")).unwrap();
    let recordings: Vec<Recording> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(recordings.len(), 144);
    let mut failures = Vec::new();
    for (name, device) in all_devices() {
        for (line, recording) in (1..).zip(&recordings) {
            let places: Vec<_> =
                recording.samples.iter().map(|&[x, y, z, lod, _]| ([x, y, z, 0.0], lod)).collect();
            let found =
                recording.image(&device).texture(&recording.sampler()).unwrap().sample(&places).unwrap();
            let allowed = if recording.filter == "linear" { 0.01 } else { 0.0 };
            for (sample, [red, ..]) in recording.samples.iter().zip(found) {
                let is_near = (red - sample[4]).abs() <= allowed;
                failures.extend((!is_near).then(|| format!("line {line} on {name}: {red} for {sample:?}")));
            }
        }
    }
    assert!(
        failures.is_empty(),
        "{} differ:\n{}",
        failures.len(),
        failures[..failures.len().min(20)].join("\n")
    );
}
