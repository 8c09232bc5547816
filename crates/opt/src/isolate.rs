//! Lets each lane run by itself through code that is sure to trap, such as a failed `assert`.
//!
//! Such code prints a message through a library that works across lanes. Left so, it would make the whole kernel need warps, and
//! on a host with narrow subgroups be repeated for each layer. But the launch fails anyway, and the guest's code is right under
//! any mask. So each active lane runs it as though it were the only one in the mask:
//!
//! ```text
//! doomed %exec                        if !%exec { trap; halt }
//! %m = ballot %c           becomes    %m = select %c, (1 << lane), 0
//! %v = shuffle %x, (first of %m)      ; %v is %x
//! ```
//!
//! If any operation could read a lane outside the mask, the code stays as it is. What memory holds after a failed launch is
//! unspecified, so stores of words and atomic loads also lose their fallbacks for unaligned addresses, which are half the code.

use crate::{rewrite, structure};
use anywarp_ir::analysis::{Cfg, Dominators, Uniformity};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Each thread takes a packet of the host's buffer to print, where a whole warp would have shared one. Later threads trap at once.
const MAX_DOOMED_THREADS: u32 = 4096;
const MAX_LANE_DEPTH: u32 = 8;

/// The doomed instructions of each function in [`Module::all`].
type Doomed = Vec<FxHashSet<Inst>>;

/// Those from each marker on, if nothing else leads to them.
fn after_markers(function: &Function) -> Option<FxHashSet<Inst>> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut doomed = FxHashSet::default();
    for &start in &cfg.order {
        let Some(first) = function.block_instructions(start).position(|inst| inst.op == Op::Doomed) else {
            continue;
        };
        let mut seen = FxHashSet::default();
        let mut pending = vec![(start, first)];
        while let Some((block, first)) = pending.pop() {
            doomed.extend(&function.blocks[block].insts[first..]);
            let halts = function.block_instructions(block).any(|inst| inst.op == Op::Halt);
            for next in function.successors(block).filter(|&next| !halts && seen.insert(next)) {
                if next == start || !dominators.dominates(start, next) {
                    return None;
                }
                pending.push((next, 0));
            }
        }
    }
    Some(doomed)
}

/// With all that the doomed code calls. `None` if other code calls one of those functions too.
fn find_doomed(module: &Module) -> Option<Doomed> {
    let mut doomed: Doomed = module.all().map(after_markers).collect::<Option<_>>()?;
    let calls = |index: usize, function: &Function| {
        let of_call = |(_, call): (Block, Inst)| (index, call, function.insts[call].op);
        function.calls().into_iter().map(of_call).collect::<Vec<_>>()
    };
    let calls: Vec<(usize, Inst, Op)> =
        module.all().enumerate().flat_map(|(index, function)| calls(index, function)).collect();
    let mut callees = FxHashSet::default();
    loop {
        let known = callees.len();
        for &(caller, call, op) in &calls {
            match op {
                _ if !doomed[caller].contains(&call) => {}
                Op::Call(id) if callees.insert(id) => {
                    doomed[1 + id.index()].extend(module.functions[id].insts.keys())
                }
                Op::Call(_) => {}
                _ => return None,
            }
        }
        if callees.len() == known {
            break;
        }
    }
    let is_shared = |&(caller, call, op): &(usize, Inst, Op)| {
        matches!(op, Op::Call(id) if callees.contains(&id)) && !doomed[caller].contains(&call)
    };
    let has_address = |&id: &FunctionId| module.functions[id].address.is_some();
    (!calls.iter().any(is_shared) && !callees.iter().any(has_address)).then_some(doomed)
}

/// Whether a lane's number is computed from masks alone, as that of the first active lane is.
fn is_chosen_by_mask(function: &Function, value: Value, depth: u32) -> bool {
    let Some(inst) = function.producer(value).filter(|_| depth > 0) else { return false };
    let mut variable = inst.operands.iter().filter(|&&operand| !function.is_literal(operand)).peekable();
    let has_mask = variable.peek().is_some();
    let only_masks = variable.all(|&operand| is_chosen_by_mask(function, operand, depth - 1));
    inst.op == Op::Ballot || inst.op.effect() == Effect::Pure && has_mask && only_masks
}

fn can_run_alone(function: &Function, doomed: &FxHashSet<Inst>) -> Result<bool> {
    if doomed.is_empty() {
        return Ok(true);
    }
    // Structuring keeps the handles of instructions.
    let mut structured = function.clone();
    let body = structure(&mut structured)?;
    let uniformity = Uniformity::new(&structured, &body, Scope::Warp);
    let insts = body.blocks().into_iter().flat_map(|block| &structured.blocks[block].insts);
    Ok(insts.filter(|id| doomed.contains(id)).map(|&id| &structured.insts[id]).all(|inst| match inst.op {
        Op::Shuffle => {
            uniformity.is_uniform(inst.operands[0])
                || is_chosen_by_mask(&structured, inst.operands[1], MAX_LANE_DEPTH)
        }
        Op::Ballot | Op::Halt | Op::Call(_) => true,
        op => !matches!(op.effect(), Effect::CrossLane | Effect::Sync),
    }))
}

/// Removes every [`Op::Doomed`]. Says whether a lane may now make a call alone.
pub fn isolate_doomed_lanes(module: &mut Module) -> Result<bool> {
    if !module.has_op(|op| op == Op::Doomed) {
        return Ok(false);
    }
    let mut doomed = find_doomed(module).unwrap_or_default();
    for (index, function) in module.all().enumerate() {
        if !doomed.is_empty() && !can_run_alone(function, &doomed[index])? {
            doomed.clear();
        }
    }
    let has_doomed_call = |(function, doomed): (&Function, &FxHashSet<Inst>)| {
        function.calls().iter().any(|(_, call)| doomed.contains(call))
    };
    let calls_alone = module.all().zip(&doomed).any(has_doomed_call);
    for (index, function) in module.all_mut().enumerate() {
        isolate(function, doomed.get(index).unwrap_or(&FxHashSet::default()));
    }
    Ok(calls_alone)
}

fn isolate(function: &mut Function, doomed: &FxHashSet<Inst>) {
    let order = Cfg::reachable(function).into_iter().flat_map(|block| &function.blocks[block].insts);
    // `rewrite` offers the instructions in this order.
    let mut are_doomed = order.map(|inst| doomed.contains(inst)).collect::<Vec<_>>().into_iter();
    let doomed_ballots: FxHashSet<Value> = doomed
        .iter()
        .map(|&id| &function.insts[id])
        .filter(|inst| inst.op == Op::Ballot)
        .map(|inst| inst.results[0])
        .collect();
    let tests = function
        .instructions()
        .filter(|inst| inst.operands.first().is_some_and(|mask| doomed_ballots.contains(mask)));
    let as_vote = |inst: &Instruction| Some((*inst.results.first()?, function.as_vote(inst.results[0])?));
    let votes: FxHashMap<Value, (Value, bool)> = tests.filter_map(as_vote).collect();
    let atomic_origins: FxHashSet<u32> = function.convention.atomic_origins.iter().copied().collect();
    let is_atomic = |inst: &Instruction| inst.origin.is_some_and(|origin| atomic_origins.contains(&origin));
    let trap_address = function.convention.trap_address();
    let lane_mask = Type::lane_mask(function.warp_width);
    rewrite(function, |b, inst| {
        let is_doomed = are_doomed.next()?;
        let result = match inst.op {
            Op::Doomed => {
                if let (true, Some(address)) = (is_doomed, trap_address) {
                    admit(b, address, inst.operands[0]);
                }
                return Some(Values::new());
            }
            _ if !is_doomed => return None,
            Op::Fence(scope) => {
                inst.op = Op::SoloFence(scope);
                return None;
            }
            Op::Store(access) if access.unaligned && access.size >= Size::B4 => {
                let word = Access { size: Size::B4, unaligned: false, ..access };
                return Some(b.in_pieces(
                    word,
                    access.size.bytes(),
                    b.and(inst.operands[0], -4),
                    &inst.operands[1..],
                ));
            }
            Op::Load(access) if access.unaligned && is_atomic(inst) => {
                let address = b.and(inst.operands[0], -(access.size.bytes() as i32));
                return Some(b.load(Access { unaligned: false, ..access }, address));
            }
            Op::Ballot => b.select(inst.operands[0], b.shl(b.constant(lane_mask, 1), b.lane()), 0),
            Op::Shuffle => inst.operands[0],
            Op::Eq | Op::Ne => {
                let (is_in_mask, is_any) = *votes.get(&inst.results[0])?;
                let is_in_mask = b.function().resolve(is_in_mask);
                if is_any { is_in_mask } else { b.not(is_in_mask) }
            }
            _ => return None,
        };
        Some(Values::from_slice(&[result]))
    });
}

fn admit(b: &Builder, trap_address: HiddenArgument, is_active: Value) {
    let counter = b.add(b.read_hidden(trap_address), 4);
    let add = AtomicReduction { space: Space::Global, reduction: Reduction::Add };
    let earlier = b.guarded(is_active, || b.atomic(add, counter, b.word(1)));
    b.abort_if(b.not(b.and(is_active, b.ult(earlier, MAX_DOOMED_THREADS))), TrapReason::Guest);
}
