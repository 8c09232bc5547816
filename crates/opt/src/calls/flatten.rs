//! Makes one function of a module, in which a call is a jump and the return point is data.
//!
//! Vulkan has no recursion and no function pointers, and its drivers inline all else. So each function's entry and each call's
//! return point get a number, and every call and return goes through one *dispatcher*, which branches on that number:
//!
//! ```text
//! %y = call.0 %x    becomes      store.local (%top - 4), 1:i32    ; the return point
//!                                jump dispatcher(0:i32, %top, %x)
//!                              dispatcher(%target, %top, %slot):
//!                                branch (%target < 1), function0, return_point1
//!                              function0:
//!                                ...
//!                                jump dispatcher(load.local (%top - 4), %top, %result)
//!                              return_point1:                      ; %y is %slot
//! ```
//!
//! Arguments and results share the dispatcher's slots, and all else is on the stack of `frames`. So the code grows only with
//! the number of calls.

use super::copy::{Linker, copy_body};
use super::frames::{RETURN_POINT_BYTES, WORD, add_call_stack};
use super::indirect::indirect_targets;
use super::reconverge::{Turns, add_meeting_points, broadcast, call_after_barriers, earliest};
use crate::rewrite;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// A block whose parameters are a number, the top of the stack, and enough slots of each type for any signature.
struct Junction {
    block: Block,
    number: Value,
    top: Value,
    slots: Vec<Value>,
}

impl Junction {
    fn new(b: &Builder, slot_types: &[Type]) -> Self {
        let block = b.new_block();
        let number = b.add_param(block, Type::I32);
        let top = b.add_param(block, Type::I32);
        let slots = slot_types.iter().map(|&ty| b.add_param(block, ty)).collect();
        Junction { block, number, top, slots }
    }

    /// The slot of each type in turn. The last type is that of the top, which has no slot.
    fn positions(&self, b: &Builder, types: &[Type]) -> Vec<usize> {
        let mut next = FxHashMap::default();
        let position_of = |&ty: &Type| {
            let first = || self.slots.partition_point(|&slot| b.type_of(slot) < ty);
            let position = next.entry(ty).or_insert_with(first);
            std::mem::replace(position, *position + 1)
        };
        types[..types.len() - 1].iter().map(position_of).collect()
    }

    /// The last of `values` is the top of the stack.
    fn edge(&self, b: &Builder, number: Value, values: &[Value]) -> Edge {
        let mut slots: Vec<Value> = self.slots.iter().map(|&slot| b.unspecified(b.type_of(slot))).collect();
        let types = b.function().types_of(values);
        for (position, &value) in self.positions(b, &types).into_iter().zip(values) {
            slots[position] = value;
        }
        Edge::new(self.block, [&[number, values[values.len() - 1]], &slots[..]].concat())
    }

    /// The values that an [`edge`](Self::edge) brought.
    fn received(&self, b: &Builder, types: &[Type]) -> Values {
        self.positions(b, types).into_iter().map(|position| self.slots[position]).chain([self.top]).collect()
    }

    /// Passes on all that `from` received, with another number.
    fn forward(&self, from: &Junction, number: Value) -> Edge {
        Edge::new(self.block, [&[number, from.top], &from.slots[..]].concat())
    }
}

/// Sorted by type.
fn slot_types(module: &Module) -> Vec<Type> {
    let of_calls = module.all().flat_map(|function| {
        function.calls().into_iter().map(|(_, call)| function.call_signature(&function.insts[call]))
    });
    let signatures: Vec<Signature> =
        of_calls.chain(module.all().filter_map(|own| own.signature.clone())).collect();
    let lists = || signatures.iter().flat_map(|signature| [&signature.arguments, &signature.results]);
    let most =
        |ty: Type| lists().map(|types| types.iter().rev().skip(1).filter(|&&own| own == ty).count()).max();
    Type::ALL.iter().flat_map(|&ty| std::iter::repeat_n(ty, most(ty).unwrap_or(0))).collect()
}

struct Flattener {
    dispatcher: Junction,
    /// The block of each number. Functions come first.
    targets: Vec<Block>,
    /// For the function being copied, the number of each call's return point, by the call's last result. A tail call has none.
    return_points: FxHashMap<Value, u32>,
    /// Where indirect calls with each signature go, with the callee's address for a number.
    resolvers: FxHashMap<Signature, Junction>,
    slot_types: Vec<Type>,
    turns: Turns,
}

impl Linker for Flattener {
    fn call(&mut self, b: &Builder, call: &Instruction, result_types: &[Type]) -> Values {
        let arguments = call.arguments();
        let return_point = self.return_points.get(&call.results[call.results.len() - 1]).copied();
        if let Some(number) = return_point {
            b.store(WORD, b.sub(arguments[arguments.len() - 1], RETURN_POINT_BYTES), number);
        }
        if let Op::Call(id) = call.op {
            b.jump(self.dispatcher.edge(b, b.word(id.as_u32()), arguments));
        } else {
            let signature =
                Signature { arguments: b.function().types_of(arguments), results: result_types.to_vec() };
            let resolver =
                self.resolvers.entry(signature).or_insert_with(|| Junction::new(b, &self.slot_types));
            b.jump(resolver.edge(b, call.operands[0], arguments));
        }
        // Nothing reaches what follows a tail call.
        b.switch_to(return_point.map_or_else(|| b.new_block(), |number| self.targets[number as usize]));
        self.dispatcher.received(b, result_types)
    }

    fn leave(&mut self, b: &Builder, results: Vec<Value>) {
        let return_point = return_point(b, results[results.len() - 1]);
        b.jump(self.dispatcher.edge(b, return_point, &results));
    }
}

fn return_point(b: &Builder, top: Value) -> Value {
    b.load(WORD, b.sub(top, RETURN_POINT_BYTES))[0]
}

/// Branches to the last of the ascending `cases` that is not above `key`, or else to the first.
pub fn binary_search(b: &Builder, key: Value, cases: &[(u32, Block)]) {
    if let [(_, only)] = cases {
        return b.jump(*only);
    }
    let (lower, upper) = cases.split_at(cases.len() / 2);
    let halves = [b.new_block(), b.new_block()];
    b.branch(b.ult(key, upper[0].0), halves[0], halves[1]);
    for (block, cases) in halves.into_iter().zip([lower, upper]) {
        b.switch_to(block);
        binary_search(b, key, cases);
    }
}

impl Flattener {
    /// Numbers the return points of the function that is copied next.
    fn number_calls(&mut self, b: &Builder, calls: impl Iterator<Item = Value>) {
        self.return_points.clear();
        for last_result in calls {
            self.return_points.insert(last_result, self.targets.len() as u32);
            self.targets.push(b.new_block());
        }
    }

    /// Turns an address into a function's number. `promote_indirect_calls` left no call without a target.
    fn build_resolver(&self, b: &Builder, resolver: &Junction, targets: &[(u32, FunctionId)]) {
        let found = b.new_block();
        let [address, number] = [(); 2].map(|()| b.add_param(found, Type::I32));
        let mut cases = Vec::new();
        for &(own_address, id) in targets {
            b.switch_to(b.new_block());
            b.jump(Edge::new(found, [b.word(own_address), b.word(id.as_u32())]));
            cases.push((own_address, b.block()));
        }
        b.switch_to(resolver.block);
        let wanted =
            if self.turns == Turns::Together { broadcast(b, resolver.number) } else { resolver.number };
        binary_search(b, wanted, &cases);
        b.switch_to(found);
        b.abort_if(b.ne(address, wanted), TrapReason::Guest);
        b.jump(self.dispatcher.forward(resolver, number));
    }

    fn build_dispatcher(&self, b: &Builder) {
        let dispatcher = &self.dispatcher;
        b.switch_to(dispatcher.block);
        let keys = match self.turns {
            Turns::None | Turns::Together => vec![],
            Turns::ByNumber => vec![dispatcher.number],
            Turns::InOrder => vec![b.not(dispatcher.top), return_point(b, dispatcher.top), dispatcher.number],
        };
        let mut number = dispatcher.number;
        if self.turns == Turns::Together {
            number = broadcast(b, number);
        }
        if !keys.is_empty() {
            let (has_turn, least) = earliest(b, &keys);
            let go = b.new_block();
            number = least;
            b.branch(has_turn, go, dispatcher.forward(dispatcher, dispatcher.number));
            b.switch_to(go);
        }
        let cases: Vec<(u32, Block)> = (0..).zip(self.targets.iter().copied()).collect();
        binary_search(b, number, &cases);
    }
}

/// `calls_together` says that a warp makes each call as a whole. The result may halt and trap.
pub fn flatten_calls(mut module: Module, calls_together: bool) -> Result<Function> {
    if module.functions.is_empty() {
        return Ok(module.kernel);
    }
    call_after_barriers(&mut module);
    let turns = Turns::of(&module, calls_together);
    let is_ordered = turns == Turns::InOrder;
    let any_order = |function: &Function| function.calls().into_iter().map(|(_, call)| call).collect();
    let calls =
        if is_ordered { add_meeting_points(&mut module)? } else { module.all().map(any_order).collect() };
    let tail_calls = add_call_stack(&mut module, turns)?;
    let mut returning_calls = Vec::new();
    for ((function, calls), tail_calls) in module.all().zip(calls).zip(tail_calls) {
        let returning = calls.into_iter().filter(|call| !tail_calls.contains(call));
        returning_calls.push(
            returning.filter_map(|call| function.insts[call].results.last().copied()).collect::<Vec<_>>(),
        );
    }
    let slot_types = slot_types(&module);
    let indirect_targets = indirect_targets(&module);
    let indirect_origin = module
        .all()
        .flat_map(Function::instructions)
        .find(|inst| inst.op == Op::CallIndirect)
        .and_then(|inst| inst.origin);

    let Module { mut kernel, functions } = module;
    let entry = kernel.entry;
    let b = Builder::new(&mut kernel, entry);
    let mut flattener = Flattener {
        dispatcher: Junction::new(&b, &slot_types),
        targets: functions.keys().map(|_| b.new_block()).collect(),
        return_points: FxHashMap::default(),
        resolvers: FxHashMap::default(),
        slot_types,
        turns,
    };
    let mut returning_calls = returning_calls.into_iter();
    flattener.number_calls(&b, returning_calls.next().into_iter().flatten());
    let kernel_points = std::mem::take(&mut flattener.return_points);
    for ((id, function), calls) in functions.iter().zip(returning_calls) {
        flattener.number_calls(&b, calls.into_iter());
        b.switch_to(flattener.targets[id.index()]);
        let arguments = flattener.dispatcher.received(&b, function.argument_types());
        copy_body(&b, function, &arguments, None, &mut flattener);
    }
    b.set_location(None);
    flattener.build_dispatcher(&b);

    flattener.return_points = kernel_points;
    rewrite(&mut kernel, |b, inst| {
        let result_types = b.function().types_of(&inst.results);
        inst.op.is_call().then(|| flattener.call(b, inst, &result_types))
    });
    let b = Builder::new(&mut kernel, entry);
    b.set_origin(indirect_origin);
    for (signature, resolver) in &flattener.resolvers {
        let targets =
            indirect_targets.get(signature).ok_or_else(|| Error::bug("an indirect call has no target"))?;
        flattener.build_resolver(&b, resolver, targets);
    }
    kernel.resolve_aliases();
    Ok(kernel)
}
