//! Image and tensor expressions, fused into kernels for any [`Device`](crate::Device).
//!
//! Record a [`Graph`], [compile](Graph::compile) it, and [call](CompiledGraph::call) it:
//!
//! ```
//! use anywarp::graph::{DataType, Graph};
//! use anywarp::{Device, Extent, Format};
//!
//! # fn main() -> anywarp::Result<()> {
//! let graph = Graph::new();
//! let grey = graph.image("image", DataType::F32, 3).sum([3]) / 3;
//! let (darkest, brightest) = (grey.min([1, 2]), grey.max([1, 2]));
//! graph.output_image("result", (grey - darkest) / (brightest - darkest), Format::R8);
//!
//! let device = Device::open_default()?;
//! let image = device.image(Extent::plane(3, 1), Format::RGBA8)?;
//! image.write(&[10, 10, 10, 255, 10, 20, 30, 255, 60, 60, 60, 255])?;
//!
//! let outputs = graph.compile(&device)?.call().input("image", &image).run()?;
//! assert_eq!(outputs.image("result")?.to_vec()?, [0, 51, 255]);
//! # Ok(())
//! # }
//! ```
//!
//! An ONNX [`Model`] compiles to the same kind of graph:
//!
//! ```no_run
//! use anywarp::Device;
//! use anywarp::graph::{Data, Model, ModelOptions};
//!
//! # fn main() -> anywarp::Result<()> {
//! let device = Device::open_default()?;
//! let options = ModelOptions::new().range(0.0, 255.0).image_output("output1");
//! let model = Model::load("candy.onnx")?.compile(&device, options)?;
//! let outputs = model.call().input("input1", Data::load(&device, "tiger.jpg")?).run()?;
//! outputs.get("output1")?.save("painted.png")
//! # }
//! ```
//!
//! [`Data::load`] and [`Data::save`] read and write pictures. `docs/graphs.md` has the rules for types,
//! rounding and pixel formats, and the text form.

pub use anywarp_graph::{
    Array, Boundary, Call, CompiledGraph, Data, DataType, Element, Graph, ImageLayout, Input, KernelSummary,
    Model, ModelOptions, OPEN, Operand, Outputs, Pending, Port, Precision, Queue, Reduction, Resize, Sizes,
    Stencil, Tensor, Windows, convert, f16, from_bytes, to_bytes,
};
