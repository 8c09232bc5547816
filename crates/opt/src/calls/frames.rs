//! Gives calls a stack, so that no value is live across one.
//!
//! The stack lies in local memory, after the guest's own. Its top becomes the last argument and the last result of each
//! function. A caller's frame holds the values that it still needs, and ends in the word for its return point:
//!
//! ```text
//! %y = call.0 %n         becomes    store.local %top, %x
//! %z = add %x, %y                   %y, %end = call.0 %n, (%top + 8)
//!                                   %z = add (load.local (%end - 8)), %y
//! ```

use super::graph::CallGraph;
use crate::promote_variables;
use anywarp_ir::analysis::{Cfg, live_across};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub const WORD: Access = Access::new(Space::Local, Size::B4, Order::Plain);
pub const RETURN_POINT_BYTES: u32 = 4;
/// How deep a function can recurse if it does not say how much of the guest's stack it takes.
const DEFAULT_DEPTH: u32 = 256;
/// Of the expression of a value that is computed again after a call.
const MAX_RECOMPUTED_DEPTH: u32 = 4;

/// What one function keeps across its calls.
struct Frame {
    bytes: u32,
    live: FxHashMap<Inst, Vec<Value>>,
    /// The calls whose results are the function's own. They need no frame, and return to its caller.
    tail_calls: FxHashSet<Inst>,
}

/// Whether the value depends only on the thread and the launch.
fn is_recomputable(function: &Function, value: Value, depth: u32) -> bool {
    let Some(inst) = function.producer(value) else { return function.is_literal(value) };
    let is_fixed = inst.op.effect() == Effect::Pure || inst.op.space() == Some(Space::Constant);
    let has_fixed_operands =
        || inst.operands.iter().all(|&operand| is_recomputable(function, operand, depth - 1));
    depth > 0 && is_fixed && inst.guard.is_none() && has_fixed_operands()
}

fn recompute(b: &Builder, original: &Function, value: Value) -> Value {
    let Some(inst) = original.producer(value) else { return value };
    let operands: Values = inst.operands.iter().map(|&operand| recompute(b, original, operand)).collect();
    let position = inst.results.iter().position(|&result| result == value).unwrap_or(0);
    b.emit(inst.op, &operands)[position]
}

/// Whether the function does nothing after `call` but return its results.
fn is_tail_call(function: &Function, mut block: Block, call: Inst) -> bool {
    const MAX_JUMPS: usize = 16;
    if function.blocks[block].insts.last() != Some(&call) {
        return false;
    }
    let mut passed = FxHashMap::<Value, Value>::default();
    for _ in 0..MAX_JUMPS {
        let terminator = &function.blocks[block].terminator;
        let values: Vec<Value> =
            terminator.uses().map(|value| *passed.get(&value).unwrap_or(&value)).collect();
        match terminator {
            Terminator::Return(_) => return values[..] == function.insts[call].results[..],
            Terminator::Jump(edge) if function.blocks[edge.target].insts.is_empty() => block = edge.target,
            _ => return false,
        }
        passed.extend(function.blocks[block].params.iter().copied().zip(values));
    }
    false
}

fn saved_bytes(ty: Type) -> u32 {
    ty.container().bits() / 8
}

fn save(b: &Builder, address: Value, value: Value) {
    let ty = b.type_of(value);
    let bits = if ty == Type::Bool { b.bit(value) } else { b.bits_of(value) };
    b.in_pieces(WORD, saved_bytes(ty), address, &b.split(bits));
}

fn restore(b: &Builder, address: Value, ty: Type) -> Value {
    let bits = b.join(&b.in_pieces(WORD, saved_bytes(ty), address, &[]));
    if ty == Type::Bool { b.ne(bits, 0) } else { b.bitcast(ty, bits) }
}

impl Frame {
    fn new(function: &Function, allows_tail_calls: bool) -> Self {
        let calls = function.calls();
        let is_tail =
            |&&(block, call): &&(Block, Inst)| allows_tail_calls && is_tail_call(function, block, call);
        let tail_calls: FxHashSet<Inst> = calls.iter().filter(is_tail).map(|&(_, call)| call).collect();
        let mut live = live_across(function, Op::is_call);
        live.retain(|call, _| !tail_calls.contains(call));
        let bytes_for = |values: &Vec<Value>| {
            let saved =
                values.iter().filter(|&&value| !is_recomputable(function, value, MAX_RECOMPUTED_DEPTH));
            RETURN_POINT_BYTES + saved.map(|&value| saved_bytes(function.type_of(value))).sum::<u32>()
        };
        Frame { bytes: live.values().map(bytes_for).max().unwrap_or(0), live, tail_calls }
    }
}

/// Enough for the deepest recursion that the guest's own stack allows, and for each other function once.
fn stack_bytes(module: &Module, graph: &CallGraph, frames: &[Frame]) -> u32 {
    let mut once = u64::from(frames[0].bytes);
    let mut deepest = 0;
    for ((id, function), frame) in module.functions.iter().zip(&frames[1..]) {
        once += u64::from(frame.bytes);
        if graph.is_recursive[id] {
            let depth = function.local_bytes.checked_div(function.frame_bytes).unwrap_or(DEFAULT_DEPTH);
            deepest = deepest.max(u64::from(depth) * u64::from(frame.bytes));
        }
    }
    (once + deepest).min(MAX_LOCAL_BYTES.into()) as u32
}

/// Gives the tail calls of each function in [`Module::all`].
pub fn add_call_stack(module: &mut Module, allows_tail_calls: bool) -> Result<Vec<FxHashSet<Inst>>> {
    let graph = CallGraph::new(module);
    let frames: Vec<Frame> = module.all().map(|function| Frame::new(function, allows_tail_calls)).collect();
    let bottom = module.kernel.local_bytes.next_multiple_of(4);
    let limit = (bottom + stack_bytes(module, &graph, &frames)).min(MAX_LOCAL_BYTES);
    let all_frames = frames.iter().map(|frame| u64::from(frame.bytes)).sum::<u64>();
    if u64::from(bottom) + all_frames > limit.into() {
        return Err(Error::limit(format!(
            "its calls need more than {MAX_LOCAL_BYTES} bytes of local memory"
        )));
    }
    module.kernel.local_bytes = limit;
    module.share_header();
    let may_overflow = graph.is_recursive.values().any(|&is_recursive| is_recursive);
    for (function, frame) in module.all_mut().zip(&frames) {
        let bounds = Bounds { bottom, limit: may_overflow.then_some(limit) };
        Saver::run(function, frame, bounds);
    }
    Ok(frames.into_iter().map(|frame| frame.tail_calls).collect())
}

#[derive(Clone, Copy)]
struct Bounds {
    bottom: u32,
    /// `None` if the stack cannot overflow.
    limit: Option<u32>,
}

/// Routes each value that is live across a call through a variable, which the code after the call sets again.
struct Saver<'a, 'f> {
    b: Builder<'f>,
    original: Function,
    frame: &'a Frame,
    bounds: Bounds,
    top: Variable,
    homes: SecondaryMap<Value, Option<Variable>>,
}

impl Saver<'_, '_> {
    fn run(function: &mut Function, frame: &Frame, bounds: Bounds) {
        let original = function.clone();
        let mut homes = SecondaryMap::<Value, Option<Variable>>::new();
        for &value in frame.live.values().flatten() {
            homes[value].get_or_insert_with(|| function.variables.push(original.type_of(value)));
        }
        let top = function.variables.push(Type::I32);
        let start = function.new_block();
        function.entry = start;
        let saver = Saver { b: Builder::new(function, start), original, frame, bounds, top, homes };
        saver.enter();
        for block in Cfg::reachable(&saver.original) {
            saver.block(block);
        }
        promote_variables(function);
    }

    fn enter(&self) {
        let b = &self.b;
        for index in 0..self.original.argument_types().len() {
            let argument = b.function_mut().argument(index);
            self.define(&[argument]);
        }
        if self.original.is_kernel() {
            b.set(self.top, self.bounds.bottom);
        } else {
            let top = b.function_mut().add_argument(Type::I32);
            b.function_mut().signature.get_or_insert_default().results.push(Type::I32);
            b.set(self.top, top);
            if let (Some(limit), 1..) = (self.bounds.limit, self.frame.bytes) {
                let first_call = self.original.instructions().find(|inst| inst.op.is_call());
                first_call.into_iter().for_each(|call| b.inherit_origin(call));
                b.abort_if(b.ult(limit - self.frame.bytes, top), TrapReason::StackOverflow);
            }
        }
        b.jump(self.original.entry);
    }

    fn define(&self, values: &[Value]) {
        for &value in values {
            self.homes[value].into_iter().for_each(|home| self.b.set(home, value));
        }
    }

    fn current(&self, value: Value) -> Value {
        self.homes[value].map_or(value, |home| self.b.get(home))
    }

    fn block(&self, block: Block) {
        let (b, data) = (&self.b, &self.original.blocks[block]);
        b.function_mut().blocks[block].insts.clear();
        b.switch_to(block);
        self.define(&data.params);
        for &id in &data.insts {
            let mut inst = self.original.insts[id].clone();
            inst.uses_mut().for_each(|value| *value = self.current(*value));
            b.inherit_origin(&inst);
            let is_call = inst.op.is_call();
            b.function_mut().insts[id] = inst;
            if is_call {
                self.call(id)
            } else {
                b.append(id)
            }
            self.define(&self.original.insts[id].results);
        }
        let mut terminator = data.terminator.clone();
        terminator.uses_mut().for_each(|value| *value = self.current(*value));
        if let Terminator::Return(results) = &mut terminator {
            results.push(b.get(self.top));
        }
        b.terminate(terminator);
    }

    fn call(&self, call: Inst) {
        let (b, original) = (&self.b, &self.original);
        let live = self.frame.live.get(&call);
        let frame_bytes = if live.is_some() { self.frame.bytes } else { 0 };
        let (recomputed, saved): (Vec<Value>, Vec<Value>) = live
            .into_iter()
            .flatten()
            .partition(|&&value| is_recomputable(original, value, MAX_RECOMPUTED_DEPTH));
        let sizes = saved.iter().map(|&value| saved_bytes(original.type_of(value)));
        let offsets: Vec<u32> =
            sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();

        let top = b.get(self.top);
        for (&value, &offset) in saved.iter().zip(&offsets) {
            save(b, b.add(top, offset), self.current(value));
        }
        let end = b.add(top, frame_bytes);
        b.function_mut().insts[call].operands.push(end);
        b.append(call);
        let end = b.function_mut().add_result(call, Type::I32);
        let top = if original.is_kernel() { b.word(self.bounds.bottom) } else { b.sub(end, frame_bytes) };
        b.set(self.top, top);

        let restored = saved
            .iter()
            .zip(offsets)
            .map(|(&value, offset)| (value, restore(b, b.add(top, offset), original.type_of(value))));
        for (value, again) in
            restored.chain(recomputed.into_iter().map(|value| (value, recompute(b, original, value))))
        {
            self.homes[value].into_iter().for_each(|home| b.set(home, again));
        }
    }
}
