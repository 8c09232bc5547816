//! A graph for one set of shapes: its kernels in order, and the memory that each is given.

use crate::bounds::bounds;

use crate::emit::{Context, Emitted, emit};
use crate::expand::{Expansion, expand};
use crate::fuse::{Form, Group, fuse};
use crate::layout::Given;
use crate::layout::usual_layout;

use crate::hazards::Touch;
use crate::node::{Layout, NodeId, Nodes, Primitive};
use crate::operation::Kind;
use crate::recording::Recording;
use crate::target::{THREADS, Target};
use anywarp_runtime::{
    Buffer, Device, Error, ErrorKind, Kernel, Launch, Prepared, Program, Result, load_kernel,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A kernel that moves more than this leaves only its last part in the device's cache.
const CACHED_BYTES: i64 = 8 << 20;

/// All that a plan depends on.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub inputs: Vec<Given>,
    /// The layouts of outputs, where they are not those of new memory.
    pub outputs: Vec<Option<Given>>,
}

pub struct Plan {
    steps: Vec<Step>,
    pub outputs: Vec<Kind>,
    /// The size of each temporary buffer.
    pub temporaries: Vec<u64>,
    pub summaries: Vec<KernelSummary>,
    exact: bool,
}

struct Step {
    kernel: Arc<Kernel>,
    groups: u32,
    word: u32,
    buffers: Vec<Argument>,
}

/// A buffer that a step is given.
struct Argument {
    home: Home,
    length: u64,
    is_written: bool,
}

#[derive(Clone)]
enum Home {
    Input(usize),
    Output(usize),
    Temporary(usize),
    Constant(Arc<Buffer>),
}

/// One of the kernels that a call runs. How a graph is split into kernels may change between releases.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelSummary {
    /// `map`, `reduce`, `matmul` or `sort`.
    pub kind: &'static str,
    /// The operations that are fused into it, each named once.
    pub operations: Vec<&'static str>,
    /// The inputs and temporaries that it reads, each with its type and shape.
    pub reads: Vec<String>,
    /// The outputs and temporaries that it writes.
    pub writes: Vec<String>,
}

impl std::fmt::Display for KernelSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (reads, writes) = (self.reads.join(", "), self.writes.join(", "));
        write!(f, "{} ({}): {reads} -> {writes}", self.kind, self.operations.join(" "))
    }
}

fn kind_of(nodes: &Nodes, id: NodeId) -> Kind {
    Kind { ty: nodes[id].ty, shape: nodes[id].shape.clone() }
}

/// Gives each stored node that is no output the buffer of one that is no longer needed, and the buffers' sizes.
fn share_temporaries(
    nodes: &Nodes,
    groups: &[Group],
    kernels: &[Emitted],
    homes: &mut FxHashMap<NodeId, Home>,
) -> Vec<u64> {
    let uses = kernels
        .iter()
        .enumerate()
        .flat_map(|(step, kernel)| kernel.buffers.iter().map(move |&id| (id, step)));
    let last_use: FxHashMap<NodeId, usize> = uses.collect();
    // Each with its size, and the last step that needs it.
    let mut buffers: Vec<(u64, usize)> = Vec::new();
    for (step, &id) in
        groups.iter().enumerate().flat_map(|(step, group)| group.nodes.iter().map(move |id| (step, id)))
    {
        homes.entry(id).or_insert_with(|| {
            let size = nodes[id].bytes() as u64;
            let free = (0..buffers.len()).filter(|&slot| buffers[slot].1 < step);
            let slot = free.min_by_key(|&slot| buffers[slot].0.abs_diff(size)).unwrap_or(buffers.len());
            buffers.resize(buffers.len().max(slot + 1), (0, 0));
            buffers[slot] = (size.max(buffers[slot].0), last_use.get(&id).copied().unwrap_or(step));
            Home::Temporary(slot)
        });
    }
    buffers.into_iter().map(|(size, _)| size).collect()
}

fn layouts(
    recording: &Recording,
    key: &Key,
    expansion: &Expansion,
    groups: &[Group],
) -> Result<Vec<Option<Layout>>> {
    let nodes = &expansion.nodes;
    let dense = |id: NodeId| Some(Layout::dense(nodes[id].ty, &nodes[id].shape));
    let of_leaf = |id: NodeId| match nodes[id].primitive {
        Primitive::Input(number) => Some(key.inputs[number].layout.clone()),
        Primitive::Constant(_) => dense(id),
        _ => None,
    };
    let mut layouts: Vec<Option<Layout>> = (0..nodes.len()).map(of_leaf).collect();
    for &id in groups.iter().flat_map(|group| &group.nodes) {
        crate::infer::check_size(&kind_of(nodes, id))
            .map_err(|error| error.within(format_args!("`{}`", nodes.names[id])))?;
        layouts[id] = dense(id);
    }
    for ((&id, port), given) in expansion.outputs.iter().zip(&recording.outputs).zip(&key.outputs) {
        let kind = kind_of(nodes, id);
        let own = given.as_ref().filter(|given| given.kind == kind).map(|given| given.layout.clone());
        layouts[id] = Some(own.unwrap_or_else(|| usual_layout(&kind, port.format)));
    }
    Ok(layouts)
}

/// Large kernels run in turn forward and backward, so that each starts on what the last left in the cache.
fn emit_all(context: Context, groups: &[Group]) -> Vec<Emitted> {
    let mut is_backward = true;
    let direction = |group: &Group| {
        let shape = match &group.form {
            Form::Map { shape } | Form::Reduce { source: shape, .. } => shape,
            Form::MatMul(_) | Form::Merge(_) => return false,
        };
        let is_large = crate::operation::element_count(shape) > CACHED_BYTES / 4;
        is_backward ^= is_large;
        is_large && is_backward
    };
    let directions: Vec<bool> = groups.iter().map(direction).collect();
    groups.par_iter().zip(directions).map(|(group, is_backward)| emit(context, group, is_backward)).collect()
}

/// Equal functions, such as the passes of a sort, are compiled once.
fn load_all(device: &Device, kernels: &[Emitted]) -> Result<Vec<Arc<Kernel>>> {
    let texts: Vec<String> = kernels.par_iter().map(|kernel| kernel.function.to_string()).collect();
    let distinct: FxHashMap<&String, &Emitted> = texts.iter().zip(kernels).collect();
    let loaded: FxHashMap<&String, Arc<Kernel>> = distinct
        .into_par_iter()
        .map(|(text, kernel)| {
            Ok((
                text,
                load_kernel(device, Program::new(kernel.function.clone(), Box::new(|_| None))?.into()).into(),
            ))
        })
        .collect::<Result<_>>()?;
    Ok(texts.iter().map(|text| loaded[text].clone()).collect())
}

fn summarise(
    recording: &Recording,
    nodes: &Nodes,
    group: &Group,
    kernel: &Emitted,
    homes: &[Home],
) -> KernelSummary {
    let buffers = |is_written: bool| {
        let all = kernel.buffers.iter().zip(homes).filter(|(id, _)| group.nodes.contains(id) == is_written);
        let describe = |(&id, home): (&NodeId, &Home)| {
            let name = match *home {
                Home::Input(number) => recording.inputs[number].name.clone(),
                Home::Output(number) => recording.outputs[number].name.clone(),
                Home::Temporary(number) => format!("#{number}"),
                Home::Constant(_) => "#constant".to_owned(),
            };
            format!("{name} {}", kind_of(nodes, id))
        };
        all.map(describe).collect()
    };
    let mut operations = Vec::new();
    for name in kernel.computed.iter().map(|&id| nodes.names[id]) {
        if !operations.contains(&name) {
            operations.push(name);
        }
    }
    let kind = match group.form {
        Form::Map { .. } => "map",
        Form::Reduce { .. } => "reduce",
        Form::MatMul(_) => "matmul",
        Form::Merge(_) => "sort",
    };
    KernelSummary { kind, operations, reads: buffers(false), writes: buffers(true) }
}

impl Plan {
    pub fn new(
        device: &Device,
        target: Target,
        exact: bool,
        recording: &Recording,
        key: &Key,
    ) -> Result<Plan> {
        let expansion = expand(recording, &key.inputs, target)?;
        let (nodes, groups) = (&expansion.nodes, fuse(&expansion.nodes, &expansion.outputs, target));
        let layouts = layouts(recording, key, &expansion, &groups)?;
        let emitted = emit_all(Context { nodes, bounds: &bounds(nodes), layouts: &layouts, target }, &groups);

        let mut homes =
            expansion.outputs.iter().enumerate().map(|(number, &id)| (id, Home::Output(number))).collect();
        let temporaries = share_temporaries(nodes, &groups, &emitted, &mut homes);
        let outputs = expansion.outputs.iter().map(|&id| kind_of(nodes, id)).collect();
        let mut plan = Plan { steps: Vec::new(), outputs, temporaries, summaries: Vec::new(), exact };
        for ((group, emitted), kernel) in groups.iter().zip(&emitted).zip(load_all(device, &emitted)?) {
            for &id in &emitted.buffers {
                match &nodes[id].primitive {
                    Primitive::Input(number) => _ = homes.insert(id, Home::Input(*number)),
                    Primitive::Constant(bytes) if !homes.contains_key(&id) => {
                        homes.insert(id, Home::Constant(device.upload(bytes)?.into()));
                    }
                    _ => {}
                }
            }
            let buffers: Vec<Home> = emitted.buffers.iter().map(|id| homes[id].clone()).collect();
            plan.summaries.push(summarise(recording, nodes, group, emitted, &buffers));
            let too_large =
                |_| Error::new(ErrorKind::Limit, "a kernel of the graph would have too many workgroups");
            let argument = |(id, home): (&NodeId, Home)| Argument {
                home,
                length: layouts[*id].as_ref().map_or(0, |layout| layout.length as u64),
                is_written: group.nodes.contains(id),
            };
            plan.steps.push(Step {
                kernel,
                groups: emitted.groups.try_into().map_err(too_large)?,
                word: emitted.word,
                buffers: emitted.buffers.iter().zip(buffers).map(argument).collect(),
            });
        }
        // A kernel is compiled when its first launch is prepared.
        plan.steps.par_iter().try_for_each(|step| plan.prepare(step, |_| 0).map(drop))?;
        Ok(plan)
    }

    fn prepare(&self, step: &Step, address: impl Fn(&Home) -> u64) -> Result<Prepared> {
        let addresses = step.buffers.iter().map(|buffer| address(&buffer.home));
        let arguments = [step.word.into()].into_iter().chain(addresses).flat_map(u64::to_le_bytes);
        let launch = Launch::new([step.groups, 1, 1], [THREADS as u32, 1, 1]).exact(self.exact);
        step.kernel.prepare(&launch.args(arguments.collect::<Vec<_>>()))
    }

    /// Each list has the addresses of those buffers.
    pub fn launches(
        &self,
        inputs: &[u64],
        outputs: &[u64],
        temporaries: &[u64],
    ) -> Result<Vec<(Prepared, Vec<Touch>)>> {
        let address = |home: &Home| match home {
            Home::Input(number) => inputs[*number],
            Home::Output(number) => outputs[*number],
            Home::Temporary(number) => temporaries[*number],
            Home::Constant(buffer) => buffer.address(),
        };
        let touch = |buffer: &Argument| {
            let start = address(&buffer.home);
            Touch { bytes: start..start + buffer.length, writes: buffer.is_written }
        };
        let launch =
            |step: &Step| Ok((self.prepare(step, address)?, step.buffers.iter().map(touch).collect()));
        self.steps.iter().map(launch).collect()
    }
}
