//! A graph for one set of shapes: its kernels in order, and the memory that each is given.

mod summary;

pub use summary::KernelSummary;

use crate::bounds::bounds;
use crate::constants::{Constants, digests};
use crate::emit::{self, Context, Emitted, emit};
use crate::expand::{Expansion, expand};
use crate::fuse::{Form, Group, fuse};
use crate::hazards::Touch;
use crate::layout::{Given, usual_layout};
use crate::node::{Layout, NodeId, Nodes, Primitive};
use crate::operation::Kind;
use crate::recording::Recording;
use crate::target::Target;
use anywarp_runtime::{
    Buffer, Device, Error, ErrorKind, Format, Kernel, Launch, Prepared, Program, Result, load_kernel,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use summary::summarise;

/// A kernel that moves more than this leaves only its last part in the device's cache.
const CACHED_BYTES: i64 = 8 << 20;

/// What a kernel says of itself where it traps.
const BAD_INDEX: &str = "an index of a gather is out of range";

/// The only fault that a graph's kernels can have is the user's.
pub fn explain(error: Error) -> Error {
    if error.to_string().contains(BAD_INDEX) { Error::new(ErrorKind::Fault, BAD_INDEX) } else { error }
}

/// All that a plan depends on.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub inputs: Vec<Given>,
    /// The layouts of outputs, where they are not those of new memory.
    pub outputs: Vec<Option<Given>>,
}

pub struct Plan {
    steps: Vec<Step>,
    /// An image has its format.
    pub outputs: Vec<(Kind, Option<Format>)>,
    /// The size of each temporary buffer.
    pub temporaries: Vec<u64>,
    pub summaries: Vec<KernelSummary>,
    exact: bool,
}

struct Step {
    kernel: Arc<Kernel>,
    groups: u32,
    workgroup: [u32; 3],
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
            Form::Product(_) | Form::Merge(_) => return false,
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
                load_kernel(
                    device,
                    Program::new(
                        kernel.function.clone(),
                        Box::new(|origin| (origin == emit::BAD_INDEX).then(|| BAD_INDEX.to_owned())),
                    )?
                    .into(),
                )
                .into(),
            ))
        })
        .collect::<Result<_>>()?;
    Ok(texts.iter().map(|text| loaded[text].clone()).collect())
}

/// The groups that depend on constants alone, and so run once for all calls.
fn constant_groups(expansion: &Expansion, groups: &[Group], kernels: &[Emitted]) -> Vec<bool> {
    let mut is_known: Vec<bool> =
        expansion.nodes.iter().map(|node| matches!(node.primitive, Primitive::Constant(_))).collect();
    let runs_once = |(group, kernel): (&Group, &Emitted)| {
        let writes_output = group.nodes.iter().any(|id| expansion.outputs.contains(id));
        let reads_constants = kernel.buffers.iter().all(|id| is_known[*id] || group.nodes.contains(id));
        let runs_once =
            !writes_output && reads_constants && group.nodes.iter().all(|&id| expansion.is_constant[id]);
        group.nodes.iter().for_each(|&id| is_known[id] = runs_once);
        runs_once
    };
    groups.iter().zip(kernels).map(runs_once).collect()
}

impl Step {
    fn new(
        kernel: Arc<Kernel>,
        group: &Group,
        emitted: &Emitted,
        homes: Vec<Home>,
        layouts: &[Option<Layout>],
    ) -> Result<Step> {
        let too_large =
            |_| Error::new(ErrorKind::Limit, "a kernel of the graph would have too many workgroups");
        let argument = |(id, home): (&NodeId, Home)| Argument {
            home,
            length: layouts[*id].as_ref().map_or(0, |layout| layout.length as u64),
            is_written: group.nodes.contains(id),
        };
        Ok(Step {
            kernel,
            groups: emitted.groups.try_into().map_err(too_large)?,
            workgroup: emitted.function.workgroup.unwrap_or([1; 3]),
            word: emitted.word,
            buffers: emitted.buffers.iter().zip(homes).map(argument).collect(),
        })
    }
}

impl Plan {
    pub fn new(
        device: &Device,
        target: Target,
        exact: bool,
        recording: &Recording,
        key: &Key,
        constants: &Constants,
    ) -> Result<Plan> {
        let expansion = expand(recording, &key.inputs, target)?;
        let (nodes, groups) = (&expansion.nodes, fuse(&expansion, target));
        let layouts = layouts(recording, key, &expansion, &groups)?;
        let emitted = emit_all(Context { nodes, bounds: &bounds(nodes), layouts: &layouts, target }, &groups);
        let (names, run_once) =
            (digests(nodes, &expansion.is_constant), constant_groups(&expansion, &groups, &emitted));
        let name = |id: NodeId| names[id].unwrap_or_default();

        let mut homes: FxHashMap<NodeId, Home> =
            expansion.outputs.iter().enumerate().map(|(number, &id)| (id, Home::Output(number))).collect();
        let mut fresh = FxHashMap::default();
        for &id in groups.iter().zip(&run_once).filter(|(_, once)| **once).flat_map(|(group, _)| &group.nodes)
        {
            let kept = constants.get(&name(id));
            let buffer =
                kept.clone().map_or_else(|| device.alloc(nodes[id].bytes() as u64).map(Arc::new), Ok)?;
            fresh.extend(kept.is_none().then(|| (id, buffer.clone())));
            homes.insert(id, Home::Constant(buffer));
        }
        let temporaries = share_temporaries(nodes, &groups, &emitted, &mut homes);
        let outputs = expansion
            .outputs
            .iter()
            .zip(&recording.outputs)
            .map(|(&id, port)| (kind_of(nodes, id), port.format));
        let mut plan =
            Plan { steps: Vec::new(), outputs: outputs.collect(), temporaries, summaries: Vec::new(), exact };
        let mut once = Vec::new();
        for (number, kernel) in load_all(device, &emitted)?.into_iter().enumerate() {
            let (group, emitted) = (&groups[number], &emitted[number]);
            if run_once[number] && !group.nodes.iter().any(|id| fresh.contains_key(id)) {
                continue;
            }
            let home = |&id: &NodeId| match &nodes[id].primitive {
                Primitive::Input(number) => Ok(Home::Input(*number)),
                Primitive::Constant(bytes) => {
                    constants.get_or_make(name(id), || device.upload(bytes)).map(Home::Constant)
                }
                _ => Ok(homes[&id].clone()),
            };
            let buffers: Vec<Home> = emitted.buffers.iter().map(home).collect::<Result<_>>()?;
            plan.summaries
                .extend((!run_once[number]).then(|| summarise(recording, nodes, group, emitted, &buffers)));
            let steps = if run_once[number] { &mut once } else { &mut plan.steps };
            steps.push(Step::new(kernel, group, emitted, buffers, &layouts)?);
        }
        // A kernel is compiled when its first launch is prepared.
        let address = |home: &Home| if let Home::Constant(buffer) = home { buffer.address() } else { 0 };
        let launches = once.par_iter().chain(&plan.steps).map(|step| plan.prepare(step, address));
        let mut launches: Vec<Prepared> = launches.collect::<Result<_>>()?;
        launches.truncate(once.len());
        anywarp_runtime::run_launches(launches).map_err(explain)?;
        fresh.iter().for_each(|(&id, buffer)| constants.insert(name(id), buffer));
        Ok(plan)
    }

    fn prepare(&self, step: &Step, address: impl Fn(&Home) -> u64) -> Result<Prepared> {
        let addresses = step.buffers.iter().map(|buffer| address(&buffer.home));
        let arguments = [step.word.into()].into_iter().chain(addresses).flat_map(u64::to_le_bytes);
        let launch = Launch::new([step.groups, 1, 1], step.workgroup).exact(self.exact);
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
