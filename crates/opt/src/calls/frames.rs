//! Gives calls a stack, so that no value is live across one.
//!
//! The stack lies in local memory, after the guest's own. Its top becomes the last argument and the last result of each
//! function. A frame holds the values that pass between the function's [segments](super::segments), and ends in the word for a
//! return point. A value is stored where it is computed, and each segment that uses it loads it as it starts:
//!
//! ```text
//! %x = mul %n, 3         becomes    %x = mul %n, 3
//! %y = call.0 %n                    store.local %top, %x
//! %z = add %x, %y                   %y, %end = call.0 %n, (%top + 8)
//!                                   %z = add (load.local (%end - 8)), %y
//! ```
//!
//! So the segments share no values. That matters once they are arms of one dispatcher, since structuring would carry each such
//! value past every join on its way, and a driver's time grows with the square of that.

use super::graph::CallGraph;
use super::reconverge::Turns;
use super::segments::{Segments, words};
use crate::{promote_variables, structure};
use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub const WORD: Access = Access::new(Space::Local, Size::B4, Order::Plain);
pub const RETURN_POINT_BYTES: u32 = 4;
/// How deep a function can recurse if it does not say how much of the guest's stack it takes.
const DEFAULT_DEPTH: u32 = 256;

/// What one function keeps across its calls.
struct Frame {
    bytes: u32,
    segments: Segments,
    /// The calls whose results are the function's own. They need no frame, and return to its caller.
    tail_calls: FxHashSet<Inst>,
    /// The conditions that must still be seen to be uniform when their operands come from the frame.
    uniform_conditions: FxHashSet<Value>,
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

fn store(b: &Builder, address: Value, value: Value) {
    let ty = b.type_of(value);
    let bits = if ty == Type::Bool { b.bit(value) } else { b.bits_of(value) };
    b.in_pieces(WORD, 4 * words(ty), address, &b.split(bits));
}

fn load(b: &Builder, address: Value, ty: Type) -> Value {
    let bits = b.join(&b.in_pieces(WORD, 4 * words(ty), address, &[]));
    if ty == Type::Bool { b.ne(bits, 0) } else { b.bitcast(ty, bits) }
}

fn uniform_conditions(function: &mut Function) -> Result<FxHashSet<Value>> {
    let body = structure(function)?;
    let uniformity = Uniformity::new(function, &body, Scope::Warp);
    let conditions =
        body.blocks().into_iter().filter_map(|block| function.blocks[block].terminator.condition());
    Ok(conditions.filter(|&condition| uniformity.is_uniform(condition)).collect())
}

impl Frame {
    /// Gives the function an entry of its own, and has each tail call return at once.
    fn new(function: &mut Function, turns: Turns) -> Result<Self> {
        let uniform_conditions =
            if turns == Turns::Together { uniform_conditions(function)? } else { FxHashSet::default() };
        let start = function.new_block();
        let old_entry = std::mem::replace(&mut function.entry, start);
        function.blocks[start].terminator = Terminator::Jump(old_entry.into());
        let mut tail_calls = FxHashSet::default();
        for (block, call) in function.calls() {
            if turns != Turns::InOrder && is_tail_call(function, block, call) {
                function.blocks[block].terminator = Terminator::Return(function.insts[call].results.to_vec());
                tail_calls.insert(call);
            }
        }
        let segments = Segments::new(function, &tail_calls);
        let bytes = if segments.calls.is_empty() { 0 } else { 4 * segments.frame_words + RETURN_POINT_BYTES };
        Ok(Frame { bytes, segments, tail_calls, uniform_conditions })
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
pub fn add_call_stack(module: &mut Module, turns: Turns) -> Result<Vec<FxHashSet<Inst>>> {
    let graph = CallGraph::new(module);
    let frames = module.all_mut().map(|function| Frame::new(function, turns)).collect::<Result<Vec<_>>>()?;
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
        Spiller::run(function, frame, bounds);
    }
    Ok(frames.into_iter().map(|frame| frame.tail_calls).collect())
}

#[derive(Clone, Copy)]
struct Bounds {
    bottom: u32,
    /// `None` if the stack cannot overflow.
    limit: Option<u32>,
}

struct Spiller<'a, 'f> {
    b: Builder<'f>,
    original: Function,
    frame: &'a Frame,
    bounds: Bounds,
    top: Variable,
    /// What stands for a value in the segment with this head.
    imported: FxHashMap<(Block, Value), Value>,
    /// The top of the stack that the call before this head gave back.
    ends: FxHashMap<Block, Value>,
}

impl Spiller<'_, '_> {
    fn run(function: &mut Function, frame: &Frame, bounds: Bounds) {
        let original = function.clone();
        let top = function.variables.push(Type::I32);
        let b = Builder::new(function, original.entry);
        let mut spiller = Spiller {
            b,
            original,
            frame,
            bounds,
            top,
            imported: FxHashMap::default(),
            ends: FxHashMap::default(),
        };
        spiller.enter();
        for &block in &frame.segments.order[1..] {
            spiller.block(block);
        }
        promote_variables(function);
    }

    fn enter(&self) {
        let b = &self.b;
        let terminator = self.original.blocks[self.original.entry].terminator.clone();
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
        for index in 0..self.original.argument_types().len() {
            let argument = b.function_mut().argument(index);
            self.spill(&[argument]);
        }
        b.terminate(terminator);
    }

    fn address(&self, place: u32) -> Value {
        self.b.add(self.b.get(self.top), 4 * place)
    }

    fn spill(&self, values: &[Value]) {
        for &value in values {
            if let Some(place) = self.frame.segments.places[value] {
                store(&self.b, self.address(place), value);
            }
        }
    }

    fn current(&self, head: Block, value: Value) -> Value {
        self.imported.get(&(head, value)).copied().unwrap_or(value)
    }

    /// All loads come first, since the segment may reuse their places.
    fn start_segment(&mut self, head: Block) {
        let (b, segments) = (&self.b, &self.frame.segments);
        b.function_mut().blocks[head].params.clear();
        if let Some(&end) = self.ends.get(&head).filter(|_| !self.original.is_kernel()) {
            b.set(self.top, b.sub(end, self.frame.bytes));
        }
        for &value in &segments.imports[head] {
            let again = match segments.places[value] {
                Some(place) => load(b, self.address(place), self.original.type_of(value)),
                None => recompute(b, &self.original, value),
            };
            self.imported.insert((head, value), again);
        }
        if let Some(&call) = segments.calls.get(&head) {
            self.spill(&self.original.insts[call].results);
        }
    }

    fn block(&mut self, block: Block) {
        let data = self.original.blocks[block].clone();
        let head = self.frame.segments.heads[block];
        self.b.function_mut().blocks[block].insts.clear();
        self.b.switch_to(block);
        if head == block {
            self.start_segment(head);
        } else {
            self.spill(&data.params);
        }
        for &id in &data.insts {
            let mut inst = self.original.insts[id].clone();
            inst.uses_mut().for_each(|value| *value = self.current(head, *value));
            self.b.inherit_origin(&inst);
            let is_call = inst.op.is_call();
            self.b.function_mut().insts[id] = inst;
            if is_call {
                self.call(id, &data.terminator);
            } else {
                self.b.append(id);
                self.spill(&self.original.insts[id].results);
            }
        }
        self.terminate(head, data.terminator);
    }

    /// A call ends its block: in a jump to the next segment, or as a tail call in a return.
    fn call(&mut self, call: Inst, terminator: &Terminator) {
        let b = &self.b;
        let after = terminator.edges().first().map(|edge| edge.target);
        let end = b.add(b.get(self.top), if after.is_some() { self.frame.bytes } else { 0 });
        b.function_mut().insts[call].operands.push(end);
        b.append(call);
        let end = b.function_mut().add_result(call, Type::I32);
        self.ends.extend(after.map(|after| (after, end)));
    }

    fn terminate(&self, head: Block, mut terminator: Terminator) {
        let b = &self.b;
        let block = b.block();
        for edge in terminator.edges_mut() {
            if self.frame.segments.is_head(edge.target) && !edge.args.is_empty() {
                b.switch_to(b.new_block());
                self.pass_in_frame(head, edge);
                b.jump(edge.target);
                *edge = b.block().into();
            }
        }
        b.switch_to(block);
        let was_uniform =
            terminator.condition().is_some_and(|it| self.frame.uniform_conditions.contains(&it));
        terminator.uses_mut().for_each(|value| *value = self.current(head, *value));
        match &mut terminator {
            Terminator::Return(results) => results.push(b.get(self.top)),
            Terminator::Branch(condition, _)
                if was_uniform
                    && head != self.original.entry
                    && b.function().as_vote(*condition).is_none() =>
            {
                *condition = b.ne(b.ballot(*condition), 0);
            }
            _ => {}
        }
        b.terminate(terminator);
    }

    fn pass_in_frame(&self, head: Block, edge: &Edge) {
        let places = &self.frame.segments.places;
        for (&param, &argument) in self.original.blocks[edge.target].params.iter().zip(&edge.args) {
            let is_unspecified = self.original.definition(argument) == Definition::Unspecified;
            if let Some(place) = places[param]
                && places[argument] != Some(place)
                && !is_unspecified
            {
                store(&self.b, self.address(place), self.current(head, argument));
            }
        }
    }
}
