//! `anywarp graph`.

use crate::floats::Floats;
use crate::model::ModelFlags;
use crate::output::{print, print_json, write_files};
use anywarp::graph::{CompiledGraph, Data, Graph, Input, Model};
use anywarp::{Device, Error, ErrorKind, Result};
use clap::builder::{OsStringValueParser, TypedValueParser};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Runs a graph file or an ONNX model on pictures (PNG, JPEG, EXR) and arrays (NumPy's .npy)
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  anywarp graph laplacian.graph --input image=photo.jpg --output result=edges.png\n  anywarp graph candy.onnx --input input1=tiger.jpg --output output1=painted.png --range 0,255"
)]
pub struct RunGraph {
    #[arg(value_name = "GRAPH_OR_MODEL")]
    graph_file: PathBuf,
    /// A file for each of the graph's inputs, or a number for one with no axes
    #[arg(long, value_name = "NAME=FILE", num_args = 1.., value_parser = OsStringValueParser::new().try_map(named_file))]
    input: Vec<(String, PathBuf)>,
    /// Where to write an output; the name's ending chooses the format
    #[arg(long, value_name = "NAME=FILE", num_args = 1.., value_parser = OsStringValueParser::new().try_map(named_file))]
    #[arg(required_unless_present = "kernels")]
    output: Vec<(String, PathBuf)>,
    /// cpu, vulkan, vulkan:N or auto [default: ANYWARP_DEVICE, or else auto]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    #[command(flatten)]
    floats: Floats,
    /// List the kernels that the graph becomes
    #[arg(long)]
    kernels: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
}

fn named_file(argument: OsString) -> std::result::Result<(String, PathBuf), &'static str> {
    use clap_lex::OsStrExt;
    let parts = argument.split_once("=").and_then(|(name, file)| Some((name.to_str()?, file)));
    let parts = parts.filter(|(name, file)| !name.is_empty() && !file.is_empty());
    parts.map(|(name, file)| (name.to_owned(), file.into())).ok_or("expected NAME=FILE")
}

fn load_input(device: &Device, file: &Path) -> Result<Input> {
    match file.to_str().and_then(|text| text.parse::<f64>().ok()) {
        Some(number) if !file.exists() => Ok(number.into()),
        _ => Data::load(device, file).map(Input::from),
    }
}

impl RunGraph {
    fn compile(&self) -> Result<CompiledGraph> {
        let open_device = || self.floats.open_device(self.device.as_deref());
        let compiled = if Model::is_in(&self.graph_file) {
            let pictures = self.output.iter().filter(|(_, file)| Data::is_picture_file(file));
            let options =
                pictures.fold(self.model.options(), |options, (name, _)| options.image_output(name));
            Model::load(&self.graph_file)?.compile(&open_device()?, options)
        } else if self.model == ModelFlags::default() {
            Graph::load(&self.graph_file)?.compile(&open_device()?)
        } else {
            Err(Error::new(
                ErrorKind::Unsupported,
                "the flags for precision, ranges and layout are for ONNX models; a graph file says those itself",
            ))
        };
        Ok(compiled.map_err(|error| error.within(self.graph_file.display()))?.exact(self.floats.exact))
    }

    pub fn run(self) -> Result<()> {
        crate::prepare_to_write();
        let compiled = self.compile()?;
        for (number, (_, file)) in self.output.iter().enumerate() {
            if self.output[..number].iter().any(|(_, other)| other == file) {
                return Err(Error::new(
                    ErrorKind::Io,
                    format!("two outputs would be written to {}", file.display()),
                ));
            }
        }
        let mut call = compiled.call();
        for (name, file) in &self.input {
            call = call.input(name, load_input(compiled.device(), file)?);
        }
        let kernels = call.kernels()?;
        if !self.output.is_empty() {
            let outputs = call.run()?;
            let contents = self.output.iter().map(|(name, file)| outputs.get(name)?.contents_for(file));
            let contents: Vec<Vec<u8>> = contents.collect::<Result<_>>()?;
            write_files(
                self.output.iter().zip(&contents).map(|((_, file), bytes)| (file.clone(), &bytes[..])),
            )?;
        }
        if self.json {
            let describe = |kernel: &anywarp::graph::KernelSummary| serde_json::json!({"kind": kernel.kind, "operations": kernel.operations, "reads": kernel.reads, "writes": kernel.writes});
            let kernels: Vec<_> = kernels.iter().map(describe).collect();
            return print_json(
                serde_json::json!({"device": compiled.device().info().name, "kernels": kernels}),
            );
        }
        kernels.iter().filter(|_| self.kernels).try_for_each(|kernel| print(format!("{kernel}\n")))
    }
}
