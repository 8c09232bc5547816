//! What a kernel needs of a launch and of a device.

use crate::{Module, Result};
use anywarp_ir::{Function, Instruction, Op, Shape, Size, Space, Type};
use std::collections::BTreeSet;

/// The workgroup that is assumed where the module gives none.
const ASSUMED_THREADS: u32 = 256;

/// A kernel's description.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct KernelInfo {
    /// What to pass to [`Module::kernel`].
    pub name: String,
    /// The instruction set, such as `sm86`, `gfx1101` or `opencl`.
    pub architecture: String,
    /// `compute`, `vertex`, `hull`, `domain`, `geometry` or `pixel`.
    pub stage: String,
    /// Whether it can only be translated, by [`Module::to_shader`], and not launched.
    pub needs_bindings: bool,
    /// How many instructions its code has.
    pub instructions: usize,
    /// The workgroup size that it was compiled for, if the module says.
    pub workgroup: Option<[u32; 3]>,
    /// Shared memory for each workgroup.
    pub shared_bytes: u32,
    /// Local memory for each thread.
    pub local_bytes: u32,
    /// The constant banks that it reads by number.
    pub constant_banks: Vec<u32>,
    /// The lanes in one of the guest's warps.
    pub warp_width: u32,
    /// What it does across the lanes of a warp. If nothing, it runs as it is on subgroups of any size.
    pub cross_lane: Vec<String>,
    /// What else it uses that not every device does well or at all.
    pub features: Vec<String>,
}

fn cross_lane(op: Op) -> Option<&'static str> {
    match op {
        Op::Ballot | Op::Agree | Op::AnyLane => Some("votes"),
        Op::Shuffle => Some("shuffles"),
        Op::Reduce(_) => Some("reductions"),
        Op::MatrixMultiply(_) => Some("matrix products"),
        Op::WarpSync(_) => Some("exchange through memory"),
        _ => None,
    }
}

fn feature(function: &Function, inst: &Instruction) -> Option<&'static str> {
    let has = |ty| inst.operands.iter().chain(&inst.results).any(|&value| function.type_of(value) == ty);
    match inst.op {
        Op::Barrier(_) => Some("barriers"),
        Op::Clock => Some("clock"),
        Op::Texture(_) => Some("textures"),
        op if op.image_access().is_some() => Some("storage images"),
        Op::Derivative(_) | Op::QuadSwap(_) | Op::QuadBroadcast(_) => Some("derivatives or quads"),
        Op::Load(access) | Op::Store(access) => (access.size < Size::B4).then_some("8- or 16-bit accesses"),
        op if op.is_atomic() => {
            Some(if function.type_of(inst.results[0]) == Type::I64 { "64-bit atomics" } else { "atomics" })
        }
        _ if has(Type::F64) => Some("f64"),
        _ => has(Type::F16).then_some("f16"),
    }
}

fn bank(function: &Function, inst: &Instruction) -> Option<u32> {
    let address = *inst.operands.first().filter(|_| inst.op.space() == Some(Space::Constant))?;
    let known = function.known(address);
    (known.certain >> 32 == known.possible >> 32).then_some((known.certain >> 32) as u32)
}

impl Module {
    /// Describes a kernel. This fails where translating it would, whatever the device.
    pub fn inspect(&self, kernel: &str) -> Result<KernelInfo> {
        let program = self.program(kernel)?;
        let workgroup = program.workgroup();
        let assumed = ASSUMED_THREADS.min(program.header().convention.max_threads.unwrap_or(u32::MAX));
        let function =
            program.explain(program.specialized(&Shape::new(workgroup.unwrap_or([assumed, 1, 1]))))?;
        let names = |name: &dyn Fn(&Instruction) -> Option<&'static str>| {
            function
                .instructions()
                .filter_map(name)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let (architecture, instructions) = self.contents(kernel)?;
        Ok(KernelInfo {
            name: function.name.clone(),
            architecture: architecture.to_owned(),
            stage: function.stage.to_string(),
            needs_bindings: program.needs_renderer().is_some(),
            instructions,
            workgroup,
            shared_bytes: function.shared_bytes,
            local_bytes: function.local_bytes,
            constant_banks: function
                .instructions()
                .filter_map(|inst| bank(&function, inst))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            warp_width: function.warp_width,
            cross_lane: names(&|inst| cross_lane(inst.op)),
            features: names(&|inst| feature(&function, inst)),
        })
    }
}
