//! What the commands add for ONNX models.

use crate::output::{print, print_json};
use anywarp::Result;
use anywarp::graph::{ImageLayout, Model, ModelOptions, OPEN, Port, Precision};
use serde_json::json;
use std::str::FromStr;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "ONNX models")]
pub struct ModelFlags {
    /// Compute convolutions and matrix products in f16, or everything in f32 [default: the model's types]
    #[arg(long, value_name = "TYPE")]
    precision: Option<FloatType>,
    /// The numbers that stand for black and white in pictures, such as 0,255 or -1,1 [default: 0,1]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = parse_numbers::<f64, 2>, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// Another range for the pictures that are written [default: that of --range]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = parse_numbers::<f64, 2>, allow_hyphen_values = true)]
    output_range: Option<[f64; 2]>,
    /// Subtract these from the colours of the pictures that are read, such as 0.485,0.456,0.406
    #[arg(long, value_name = "R,G,B", value_parser = parse_numbers::<f32, 3>, allow_hyphen_values = true)]
    mean: Option<[f32; 3]>,
    /// Then divide by these, such as 0.229,0.224,0.225
    #[arg(long, value_name = "R,G,B", value_parser = parse_numbers::<f32, 3>)]
    std: Option<[f32; 3]>,
    /// Where pictures have their channels [default: nchw, unless only the last axis can be the channels]
    #[arg(long)]
    layout: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FloatType {
    F16,
    F32,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    Nchw,
    Nhwc,
}

fn parse_numbers<T: FromStr, const N: usize>(text: &str) -> std::result::Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or(format!("expected {N} numbers with commas between them"))
}

impl ModelFlags {
    pub fn options(&self) -> ModelOptions {
        let [black, white] = self.range.unwrap_or([0.0, 1.0]);
        let mut options = ModelOptions::new().range(black, white).precision(match self.precision {
            Some(FloatType::F16) => Precision::F16,
            Some(FloatType::F32) => Precision::F32,
            None => Precision::Declared,
        });
        if let Some([black, white]) = self.output_range {
            options = options.output_range(black, white);
        }
        if self.mean.or(self.std).is_some() {
            options = options.standardize(self.mean.unwrap_or([0.0; 3]), self.std.unwrap_or([1.0; 3]));
        }
        match self.layout {
            Some(Layout::Nchw) => options.layout(ImageLayout::Nchw),
            Some(Layout::Nhwc) => options.layout(ImageLayout::Nhwc),
            None => options,
        }
    }
}

pub fn inspect(model: &Model, as_json: bool) -> Result<()> {
    if as_json {
        let describe = |port: &Port| {
            let sizes =
                |shape: &Vec<i64>| Vec::from_iter(shape.iter().map(|&size| (size != OPEN).then_some(size)));
            json!({"name": port.name, "type": port.data_type.map(|ty| ty.to_string()), "shape": port.shape.as_ref().map(sizes)})
        };
        let [inputs, outputs] =
            [model.inputs(), model.outputs()].map(|ports| Vec::from_iter(ports.iter().map(describe)));
        return print_json(
            json!({"opset": model.opset(), "inputs": inputs, "outputs": outputs, "unsupported": model.unsupported()}),
        );
    }
    let mut text = format!("ONNX model of opset {}\n", model.opset());
    for (label, ports) in [("input", model.inputs()), ("output", model.outputs())] {
        text.extend(ports.iter().map(|port| format!("  {label:16}{}: {port}\n", port.name)));
    }
    print(format!("{text}  {:16}{}\n", "unsupported", crate::report::listed(model.unsupported())))
}
