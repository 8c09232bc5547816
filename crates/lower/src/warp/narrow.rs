//! Gives each invocation of a narrow subgroup several lanes of a wider warp.
//!
//! With `size` invocations in a subgroup, lane `layer * size + n` lives in invocation `n`. A value
//! that differs between lanes gets one copy for each layer. The function is predicated, so its
//! branches are uniform and stay as they are.

use super::serial::THREAD_ARGUMENT;
use crate::Subgroup;
use anywarp_ir::analysis::{Cfg, Uniformity};
use anywarp_ir::*;
use anywarp_opt::{inline_all, rewrite, structure};

const MOST_SHUFFLES_A_LAYER: usize = 4;

struct Stacker<'f> {
    b: Builder<'f>,
    uniformity: Uniformity,
    size: u32,
    layers: u32,
    local_stride: u32,
    /// Where shared memory has room for a word of each thread, if it does.
    scratch: Option<u32>,
    /// Whether an access is written once, in a loop over the layers.
    loops_accesses: bool,
    /// One value for each layer, or just one if it is uniform.
    copies: SecondaryMap<Value, Values>,
}

/// `serial` has the functions of [`outline_solitary_arms`](super::serial::outline_solitary_arms).
pub fn stack_lanes(
    function: &mut Function,
    host: Subgroup,
    mut serial: PrimaryMap<FunctionId, Function>,
) -> Result<()> {
    let body = structure(function)?;
    let uniformity = Uniformity::new(function, &body, Scope::Warp);
    let blocks = Cfg::reachable(function);
    if blocks
        .iter()
        .filter_map(|&block| function.blocks[block].terminator.condition())
        .any(|condition| !uniformity.is_uniform(condition))
    {
        return Err(Error::bug("a branch is divergent after predication"));
    }
    let (size, layers) = (host.size, function.warp_width / host.size);
    let scratch = (function.shared_bytes.checked_next_multiple_of(4))
        .filter(|start| start.saturating_add(4 * function.threads()) <= host.max_shared_bytes);
    let accessed_words: usize = function.instructions().map(|inst| words_accessed(function, inst)).sum();
    let loops_accesses = accessed_words * layers as usize > host.max_repeated as usize;
    let local_stride = function.local_bytes.next_multiple_of(Size::B16.bytes());
    function.workgroup = Some([function.threads() / layers, 1, 1]);
    function.local_bytes = local_stride * layers;
    function.warp_width = size;

    let b = Builder::new(function, blocks[0]);
    let mut stacker = Stacker {
        b,
        uniformity,
        size,
        layers,
        local_stride,
        scratch,
        loops_accesses,
        copies: SecondaryMap::new(),
    };
    let mut old_params = SecondaryMap::new();
    blocks.iter().for_each(|&block| old_params[block] = stacker.stack_params(block));
    blocks.into_iter().for_each(|block| stacker.stack_block(block, &old_params));
    for callee in serial.values_mut() {
        rewrite(callee, |b, inst| {
            if inst.op.space() == Some(Space::Local) {
                let thread = b.function_mut().argument(THREAD_ARGUMENT);
                let layer = b.and(b.shr(thread, size.ilog2()), layers - 1);
                inst.operands[0] = b.add(inst.operands[0], b.mul(layer, local_stride));
            }
            None
        });
    }
    inline_all(function, serial);
    Ok(())
}

/// Of an access that a driver must make as the kernel runs. It keeps local memory at a fixed address in a register.
fn words_accessed(function: &Function, inst: &Instruction) -> usize {
    match inst.op.space() {
        None | Some(Space::Constant) => 0,
        Some(Space::Local) if function.is_literal(inst.operands[0]) => 0,
        Some(_) => inst.results.len().max(inst.operands.len() - 1),
    }
}

impl Stacker<'_> {
    fn count(&self, value: Value) -> u32 {
        if self.uniformity.is_uniform(value) { 1 } else { self.layers }
    }

    fn copy(&self, value: Value, layer: u32) -> Value {
        match self.copies[value][..] {
            [] => value,
            [uniform] => uniform,
            ref copies => copies[layer as usize],
        }
    }

    /// Gives the old parameters.
    fn stack_params(&mut self, block: Block) -> Values {
        let params = std::mem::take(&mut self.b.function_mut().blocks[block].params);
        for &param in &params {
            self.copies[param] =
                (0..self.count(param)).map(|_| self.b.add_param(block, self.b.type_of(param))).collect();
        }
        params
    }

    fn stack_block(&mut self, block: Block, old_params: &SecondaryMap<Block, Values>) {
        self.b.switch_to(block);
        let insts = std::mem::take(&mut self.b.function_mut().blocks[block].insts);
        let mut terminator = self.b.function().blocks[block].terminator.clone();
        for id in insts {
            let inst = self.b.function().insts[id].clone();
            self.b.inherit_origin(&inst);
            let count = match inst.results.first() {
                Some(&result) => self.count(result),
                None if inst.op.is_access() => self.layers,
                None => 1,
            };
            if let Some(results) = self.shuffle_through_memory(&inst, count) {
                self.copies[inst.results[0]] = results;
                continue;
            }
            let is_slow = self.loops_accesses && count > 1 && words_accessed(&self.b.function(), &inst) > 0;
            if is_slow || inst.op.is_call() {
                for (&old, copies) in inst.results.iter().zip(self.in_loop(&inst)) {
                    self.copies[old] = copies;
                }
                continue;
            }
            for layer in 0..count {
                self.b.set_guard(inst.guard.map(|guard| self.copy(guard, layer)));
                let results = self.instruction(&inst, layer);
                inst.results.iter().zip(results).for_each(|(&old, new)| self.copies[old].push(new));
            }
        }
        if let Terminator::Branch(condition, _) = &mut terminator {
            *condition = self.copy(*condition, 0);
        }
        for edge in terminator.edges_mut() {
            let pairs = edge.args.iter().zip(&old_params[edge.target]);
            edge.args = pairs
                .flat_map(|(&arg, &param)| (0..self.count(param)).map(move |layer| (arg, layer)))
                .map(|(arg, layer)| self.copy(arg, layer))
                .collect();
        }
        self.b.terminate(terminator);
    }

    fn instruction(&self, inst: &Instruction, layer: u32) -> Values {
        let b = &self.b;
        let mut operands: Values = inst.operands.iter().map(|&operand| self.copy(operand, layer)).collect();
        let combined = |op: Op| {
            (1..self.layers)
                .fold(operands[0], |all, layer| b.apply(op, &[all, self.copy(inst.operands[0], layer)]))
        };
        let result = match inst.op {
            Op::LocalIndex => self.thread(layer),
            Op::AnyLane => b.any_lane(combined(Op::Or)),
            Op::Reduce(reduction) => b.reduce(reduction, combined(reduction.op()), u32::MAX),
            Op::Ballot => self.ballot(inst.operands[0]),
            Op::Shuffle => self.shuffle(inst.operands[0], operands[1], self.count(inst.operands[1]) == 1),
            op => {
                if op.space() == Some(Space::Local) {
                    operands[0] = b.add(operands[0], layer * self.local_stride);
                }
                return b.emit(op, &operands);
            }
        };
        Values::from_slice(&[result])
    }

    /// Each invocation goes through its own active layers, so the access or the call needs no guard. Gives the copies of each result.
    fn in_loop(&self, inst: &Instruction) -> Vec<Values> {
        let b = &self.b;
        b.set_guard(None);
        let guard = if inst.op.is_call() { Some(inst.operands[0]) } else { inst.guard };
        let is_active = |layer| guard.map_or(b.boolean(true), |guard| self.copy(guard, layer));
        let active = (0..self.layers)
            .fold(b.word(0), |bits, layer| b.or(bits, b.select(is_active(layer), 1u32 << layer, 0)));
        let [test, body, done] = [(); 3].map(|()| b.new_block());
        let pending = b.add_param(test, Type::I32);
        let copies_of =
            |&result: &Value| (0..self.layers).map(|_| b.add_param(test, b.type_of(result))).collect();
        let copies: Vec<Values> = inst.results.iter().map(copies_of).collect();
        let unset = copies.iter().flatten().map(|&copy| b.unspecified(b.type_of(copy)));
        b.jump(Edge::new(test, std::iter::once(active).chain(unset)));
        b.switch_to(test);
        b.branch(b.ne(pending, 0), body, done);

        b.switch_to(body);
        let later = b.and(pending, b.sub(pending, 1));
        let layer = b.highest_bit(b.xor(pending, later));
        let in_layer = |&value: &Value| {
            b.pick(layer, &(0..self.layers).map(|own| self.copy(value, own)).collect::<Values>())
        };
        let mut operands: Values = inst.operands.iter().map(in_layer).collect();
        if inst.op.space() == Some(Space::Local) {
            operands[0] = b.add(operands[0], b.mul(layer, self.local_stride));
        }
        let types = b.function().types_of(&inst.results);
        let results = match inst.op {
            Op::Call(callee) => b.results_of(b.call(callee, &operands[..]), &types),
            op => b.emit(op, &operands),
        };
        let mut args = vec![later];
        for (result, copies) in results.into_iter().zip(&copies) {
            args.extend((0u32..).zip(copies).map(|(own, &copy)| b.select(b.eq(layer, own), result, copy)));
        }
        b.jump(Edge::new(test, args));
        b.switch_to(done);
        copies
    }

    fn ballot(&self, condition: Value) -> Value {
        let b = &self.b;
        let mut words = vec![b.word(0); (self.layers * self.size).div_ceil(32) as usize];
        for layer in 0..self.layers {
            let first_lane = layer * self.size;
            let word = &mut words[first_lane as usize / 32];
            *word = b.or(*word, b.shl(b.ballot(self.copy(condition, layer)), first_lane % 32));
        }
        b.join(&words)
    }

    fn thread(&self, layer: u32) -> Value {
        let (b, host, size) = (&self.b, self.b.local_index(), self.size);
        b.or(b.or(b.mul(b.and(host, !(size - 1)), self.layers), b.and(host, size - 1)), layer * size)
    }

    /// The layers that `lane` can lie in, each with the condition that it does.
    fn sources(&self, lane: Value) -> impl Iterator<Item = (u32, Value)> {
        let b = &self.b;
        let wanted = b.and(b.shr(lane, self.size.ilog2()), self.layers - 1);
        (0..self.layers)
            .map(move |layer| (layer, b.eq(wanted, layer)))
            .filter(|&(_, is_wanted)| b.as_constant(is_wanted) != Some(0))
    }

    /// Most patterns fix the layer, and need one shuffle. So does a lane on which all agree.
    fn shuffle(&self, value: Value, lane: Value, is_uniform: bool) -> Value {
        let b = &self.b;
        let fetch = |value| b.shuffle(value, b.and(lane, self.size - 1));
        let chosen = self.sources(lane).fold(b.unspecified(Type::I32), |found, (layer, is_wanted)| {
            let copy = self.copy(value, layer);
            b.select(is_wanted, if is_uniform { copy } else { fetch(copy) }, found)
        });
        if is_uniform { fetch(chosen) } else { chosen }
    }

    /// An arbitrary shuffle takes a host shuffle for each pair of layers, but only two accesses for each layer.
    fn shuffle_through_memory(&self, inst: &Instruction, count: u32) -> Option<Values> {
        let (b, start) = (&self.b, self.scratch.filter(|_| inst.op == Op::Shuffle && count > 1)?);
        let [value, lane] = [inst.operands[0], inst.operands[1]];
        if self.count(lane) == 1 || self.sources(self.copy(lane, 0)).count() <= MOST_SHUFFLES_A_LAYER {
            return None;
        }
        let end = start + 4 * self.layers * b.function().threads();
        b.function_mut().shared_bytes = end;
        let word = Access::new(Space::Shared, Size::B4, Order::Plain);
        let (slot, last_lane) = (|thread| b.add(b.shl(thread, 2), start), self.layers * self.size - 1);
        b.set_guard(None);
        (0..self.layers).for_each(|layer| b.store(word, slot(self.thread(layer)), self.copy(value, layer)));
        b.warp_sync(Ordered::Shared);
        let source =
            |layer| b.or(b.and(self.thread(0), !last_lane), b.and(self.copy(lane, layer), last_lane));
        let results = (0..self.layers).map(|layer| b.load(word, slot(source(layer)))[0]).collect();
        b.warp_sync(Ordered::Shared);
        Some(results)
    }
}
