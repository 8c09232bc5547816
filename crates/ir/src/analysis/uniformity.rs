//! Which values are the same in all lanes that compute them together.

use super::{Node, Region};
use crate::*;
use smallvec::SmallVec;

pub struct Uniformity {
    varying: SecondaryMap<Value, bool>,
    /// Whether some threads may be in this block while others of the scope are not.
    divergent: SecondaryMap<Block, bool>,
    /// The first value that was made after the analysis.
    unseen: Value,
}

type Dependents = SecondaryMap<Value, SmallVec<[Value; 2]>>;

impl Uniformity {
    /// [`Scope::Device`] stands for a whole draw, or for a workgroup of a dispatch. A warp's load from one address is a single access. Between
    /// warps a plain one counts as uniform too, since a race would make its value unspecified anyway.
    pub fn new(function: &Function, body: &Region, scope: Scope) -> Self {
        let mut dependents = Dependents::new();
        // Nothing is known of a function's callers.
        let is_argument = |&value: &Value| matches!(function.definition(value), Definition::Argument(_));
        let mut pending: Vec<Value> = function.values.keys().filter(is_argument).collect();
        for block in body.blocks() {
            for inst in function.block_instructions(block) {
                match sources(function, inst, scope) {
                    Some(sources) => sources
                        .iter()
                        .chain(&inst.guard)
                        .for_each(|&source| dependents[source].extend_from_slice(&inst.results)),
                    None => pending.extend_from_slice(&inst.results),
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                edge.args
                    .iter()
                    .zip(&function.blocks[edge.target].params)
                    .for_each(|(&arg, &param)| dependents[arg].push(param));
            }
        }
        add_control_dependents(function, body, &mut dependents);

        let mut uniformity = Uniformity {
            varying: SecondaryMap::new(),
            divergent: SecondaryMap::new(),
            unseen: function.values.next_key(),
        };
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut uniformity.varying[value], true) {
                pending.extend_from_slice(&dependents[value]);
            }
        }
        uniformity.mark_divergent(function, body, false);
        uniformity
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying[value]
    }

    /// [`Uniformity::is_uniform`] for a value that may be newer than the analysis.
    pub fn is_known_uniform(&self, function: &Function, value: Value) -> bool {
        function.is_literal(value) || value < self.unseen && self.is_uniform(value)
    }

    /// Whether all threads of the scope reach `block` equally often.
    pub fn is_convergent(&self, block: Block) -> bool {
        !self.divergent[block]
    }

    fn mark_divergent(&mut self, function: &Function, region: &Region, divergent: bool) {
        self.divergent[region.first] = divergent;
        for (before, node, after) in region.constructs() {
            let splits = condition(function, before, node).is_some_and(|condition| self.varying[condition]);
            node.regions()
                .into_iter()
                .for_each(|inner| self.mark_divergent(function, inner, divergent || splits));
            self.divergent[after] = divergent;
        }
    }
}

fn condition(function: &Function, before: Block, node: &Node) -> Option<Value> {
    function.blocks[node.deciding(before)].terminator.condition()
}

/// Lanes that part at a construct bring different values to the block after it.
fn add_control_dependents(function: &Function, region: &Region, dependents: &mut Dependents) {
    for (before, node, after) in region.constructs() {
        if let Some(condition) = condition(function, before, node) {
            dependents[condition].extend_from_slice(&function.blocks[after].params);
        }
        node.regions().into_iter().for_each(|inner| add_control_dependents(function, inner, dependents));
    }
}

/// The operands that must be uniform for the results to be; `None` if they never are.
fn sources<'a>(function: &'a Function, inst: &'a Instruction, scope: Scope) -> Option<&'a [Value]> {
    let in_warp = scope == Scope::Warp;
    match inst.op {
        Op::LocalId(axis) => {
            let inner: u32 = function.workgroup?[..axis as usize].iter().product();
            (in_warp && inner.is_multiple_of(function.warp_width)).then_some(&[])
        }
        Op::Shr | Op::Sar | Op::And if in_warp && let Some(start) = drops_lane(function, inst) => Some(start),
        Op::AnyLane => Some(&[]),
        Op::Ballot if in_warp => Some(&[]),
        Op::Shuffle | Op::Reduce(_) if in_warp => Some(&inst.operands[1..]),
        Op::Load(Access { space: Space::Local | Space::Generic, .. }) => None,
        Op::Load(access) if in_warp || access.order != Order::Coherent => Some(&inst.operands),
        Op::BufferLoad(access) if in_warp || access.order != Order::Coherent => Some(&inst.operands),
        Op::LoadUniform(_) | Op::BufferBytes(_) => Some(&inst.operands),
        Op::Texture(access) if !access.lookup.needs_derivatives() => Some(&inst.operands),
        // A hull shader's patch is both its warp and its workgroup.
        Op::Input(port) => {
            let is_of_patch = function.stage == Stage::Hull
                && scope != Scope::Device
                && port.varying != Varying::InvocationId;
            (port.varying.is_uniform() || is_of_patch).then_some(&inst.operands)
        }
        Op::LocalIndex | Op::Interpolate(_) => None,
        op => (op.effect() == Effect::Pure).then_some(&inst.operands),
    }
}

/// If `inst` takes a thread's number and drops the bits of its lane, what the number adds to the thread's index in the workgroup.
fn drops_lane<'a>(function: &'a Function, inst: &Instruction) -> Option<&'a [Value]> {
    let (number, constant) = (inst.operands[0], function.as_constant(inst.operands[1])?);
    let lane_bits = u64::from(function.warp_width - 1);
    let is_dropped = if inst.op == Op::And {
        constant & lane_bits == 0
    } else {
        constant % 32 >= lane_bits.count_ones().into()
    };
    let counts_lanes = |value| match function.producer(value).map(|own| own.op) {
        Some(Op::LocalIndex) => true,
        Some(Op::LocalId(Axis::X)) => {
            function.workgroup.is_some_and(|size| size[0].is_multiple_of(function.warp_width))
        }
        _ => false,
    };
    if !is_dropped || counts_lanes(number) {
        return is_dropped.then_some(&[]);
    }
    let sum = function.producer(number).filter(|sum| matches!(sum.op, Op::Add | Op::Or))?;
    let start = (0..2).find(|&side| counts_lanes(sum.operands[1 - side]))?;
    (function.known(sum.operands[start]).possible & lane_bits == 0).then(|| &sum.operands[start..=start])
}
