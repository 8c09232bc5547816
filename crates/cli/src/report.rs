//! The commands that only print: `devices`, `disasm` and `inspect`.

use crate::output::{print, print_json};
use crate::source::Source;
use anywarp::graph::Model;
use anywarp::{Device, DeviceInfo, KernelInfo, Module, Result};
use serde_json::json;

/// Lists the devices, and what probing them found
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp devices --json")]
pub struct Devices {
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Prints a module's machine code
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp disasm kernels.hsaco --kernel saxpy")]
pub struct Disasm {
    #[command(flatten)]
    source: Source,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Says what each kernel of a module needs, or what an ONNX model takes, gives and lacks
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp inspect kernels.spv")]
pub struct Inspect {
    #[command(flatten)]
    source: Source,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

pub fn listed(items: &[impl ToString]) -> String {
    if items.is_empty() {
        "none".to_owned()
    } else {
        items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl Devices {
    pub fn run(self) -> Result<()> {
        let devices = Device::list();
        if self.json {
            print_json(json!(devices))
        } else {
            print(devices.iter().map(describe_device).collect::<String>())
        }
    }
}

fn describe_device(device: &DeviceInfo) -> String {
    let subgroups = (!device.subgroup_sizes.is_empty())
        .then(|| format!("subgroups of {} lanes", listed(&device.subgroup_sizes)));
    let problem = device.problem.as_ref().map(|problem| format!("cannot be used: {problem}"));
    let details =
        subgroups.iter().chain(&device.remarks).chain(&problem).map(|detail| format!("{:10}{detail}\n", ""));
    format!("{:10}{}\n{}", device.name, device.description, details.collect::<String>())
}

/// Reports on the kernels that `describe` takes, and then fails if it refused any.
fn each_kernel<T>(
    module: &Module,
    only: Option<&str>,
    describe: impl Fn(&str) -> Result<T>,
    report: impl FnOnce(Vec<T>) -> Result<()>,
) -> Result<()> {
    let (mut described, mut errors) = (Vec::new(), Vec::new());
    for name in only.map_or(module.kernel_names(), |name| vec![name]) {
        describe(name).map_or_else(|error| errors.push(error), |description| described.push(description));
    }
    if !described.is_empty() {
        report(described)?;
    }
    let last = errors.pop();
    errors.iter().for_each(crate::complain);
    last.map_or(Ok(()), Err)
}

impl Disasm {
    pub fn run(self) -> Result<()> {
        let module = self.source.load()?;
        each_kernel(
            &module,
            self.kernel.as_deref(),
            |name| module.disassemble_kernel(name),
            |texts| {
                let text = texts.join("\n");
                if self.json {
                    print_json(json!({"lines": text.lines().collect::<Vec<_>>()}))
                } else {
                    print(text)
                }
            },
        )
    }
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        if Model::is_in(self.source.path()) {
            return crate::model::inspect(&Model::load(self.source.path())?, self.json);
        }
        let module = self.source.load()?;
        each_kernel(
            &module,
            self.kernel.as_deref(),
            |name| module.inspect(name),
            |kernels| {
                if self.json {
                    print_json(json!({"kernels": kernels}))
                } else {
                    print(kernels.iter().map(describe_kernel).collect::<String>())
                }
            },
        )
    }
}

fn describe_kernel(kernel: &KernelInfo) -> String {
    let warp = match &kernel.cross_lane[..] {
        [] => "no cross-lane behaviour; runs as it is on any subgroup size".to_owned(),
        uses => format!("needs {} lanes, for {}", kernel.warp_width, listed(uses)),
    };
    let rows = [
        ("code", format!("{}, {} instructions", kernel.architecture, kernel.instructions)),
        (
            "stage",
            format!(
                "{}{}",
                kernel.stage,
                if kernel.needs_bindings { "; translated with bindings, and not launched" } else { "" }
            ),
        ),
        (
            "workgroup",
            kernel.workgroup.map_or("set by the launch".to_owned(), |[x, y, z]| format!("{x} x {y} x {z}")),
        ),
        ("warp", warp),
        ("shared memory", format!("{} bytes", kernel.shared_bytes)),
        ("local memory", format!("{} bytes a thread", kernel.local_bytes)),
        ("constant banks", listed(&kernel.constant_banks)),
        ("features", listed(&kernel.features)),
    ];
    let applies = |(label, _): &(&str, String)| {
        kernel.stage == "compute" || !matches!(*label, "workgroup" | "shared memory")
    };
    format!(
        "kernel {}\n{}",
        kernel.name,
        rows.into_iter()
            .filter(applies)
            .map(|(label, value)| format!("  {label:16}{value}\n"))
            .collect::<String>()
    )
}
