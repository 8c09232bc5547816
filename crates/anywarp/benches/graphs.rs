//! The example graphs on a large frame, beside a plain copy. `tools/benchmarks/bench-graphs` runs this beside other compilers.
//!
//!     ANYWARP_DEVICE=vulkan cargo bench --bench graphs [-- FRAME_FILE OUT_DIR]
//!
//! It prints JSON: for each graph, the milliseconds of its first call and of a frame. Given a file of RGBA8 pixels,
//! it also writes each graph's result for those.

use anywarp::graph::{DataType, Graph, Queue};
use anywarp::{Device, DeviceKind, Error, Extent, Format, Image, Result};
use std::path::PathBuf;
use std::time::Instant;

const SIZE: [u32; 2] = [7680, 4320];
/// More than a GPU's cache holds.
const FRAMES: usize = 3;
const ROUNDS: usize = 7;

fn copy() -> Graph {
    let graph = Graph::new();
    graph.output_image("result", graph.image("image", DataType::U8, 4), Format::RGBA8);
    graph
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    let paths: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|argument| argument != "--bench").map(Into::into).collect();
    let pixels = match paths.first() {
        Some(path) => std::fs::read(path).map_err(Error::io("read", path))?,
        None => (0..SIZE[0] * SIZE[1]).flat_map(|_| fastrand::u32(..).to_le_bytes()).collect(),
    };
    let device = Device::open_default()?;
    let frame = |_| {
        let image = device.image(Extent::plane(SIZE[0], SIZE[1]), Format::RGBA8)?;
        image.write(&pixels).map(|()| image)
    };
    let frames: Vec<Image> = (0..FRAMES).map(frame).collect::<Result<_>>()?;
    let (queue, calls) =
        (Queue::new(&device)?, if device.info().kind == DeviceKind::Cpu { FRAMES } else { 100 * FRAMES });
    let graphs = [
        ("posterize", Graph::parse(include_str!("../../../examples/graphs/posterize.graph"))?),
        ("laplacian", Graph::parse(include_str!("../../../examples/graphs/laplacian.graph"))?),
        ("copy", copy()),
    ];
    let mut report = serde_json::json!({"device": device.info().description});
    for (name, graph) in graphs {
        let compiled = graph.compile(&device)?;
        let run = |frame: &Image| compiled.call().input("image", frame).run()?.image("result");
        let first = milliseconds(|| run(&frames[0]).map(drop))?;
        let results: Vec<Image> = frames.iter().map(run).collect::<Result<_>>()?;
        let round = || {
            let pairs = frames.iter().zip(&results).cycle().take(calls);
            let submitted = pairs.map(|(frame, result)| {
                compiled.call().input("image", frame).output("result", result).submit(&queue)
            });
            submitted
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .try_for_each(|pending| pending.wait().map(drop))
        };
        let mut times: Vec<f64> = (0..ROUNDS).map(|_| milliseconds(round)).collect::<Result<_>>()?;
        times.sort_by(f64::total_cmp);
        report[name] = serde_json::json!({"first_ms": first, "frame_ms": times[ROUNDS / 2] / calls as f64});
        if let Some(path) = paths.get(1).map(|folder| folder.join(name)) {
            std::fs::write(&path, results[0].to_vec()?).map_err(Error::io("write", &path))?;
        }
    }
    println!("{report:#}");
    Ok(())
}
