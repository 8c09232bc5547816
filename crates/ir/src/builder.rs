//! Appends instructions to a function, simplifying them on the way.
//!
//! Methods take `&self` so that calls nest: `b.add(b.shl(x, 2), y)`. There is one for each row of
//! `op.rs`; this file has the rest.

use crate::analysis::KnownBits;
use crate::op::Role;
use crate::*;
use smallvec::{SmallVec, smallvec};
use std::cell::{Cell, Ref, RefCell, RefMut};

pub struct Builder<'f> {
    function: RefCell<&'f mut Function>,
    block: Cell<Block>,
    origin: Cell<Option<u32>>,
    location: Cell<Option<Location>>,
    guard: Cell<Option<Value>>,
    /// How many simplification rules are on the stack.
    depth: Cell<u32>,
}

/// Rules build their replacements through the builder, so this bounds their recursion.
const MAX_RULE_DEPTH: u32 = 16;

#[derive(Clone, Copy)]
pub enum Argument {
    Value(Value),
    Bits(u64),
    Float(f64),
}

/// A value, several values, or a literal that takes its type from where it stands.
pub trait Operand {
    fn each(self, visit: impl FnMut(Argument));
}

macro_rules! operands {
    ($($ty:ty => |$this:ident| $argument:expr;)*) => {$(
        impl Operand for $ty {
            fn each(self, mut visit: impl FnMut(Argument)) {
                let $this = self;
                visit($argument)
            }
        }
    )*};
}

operands! {
    Value => |value| Argument::Value(value);
    bool => |bits| Argument::Bits(bits.into());
    u32 => |bits| Argument::Bits(bits.into());
    i32 => |bits| Argument::Bits(i64::from(bits) as u64);
    u64 => |bits| Argument::Bits(bits);
    f64 => |number| Argument::Float(number);
}

impl Operand for &[Value] {
    fn each(self, visit: impl FnMut(Argument)) {
        self.iter().copied().map(Argument::Value).for_each(visit)
    }
}

#[derive(Default)]
pub(crate) struct Arguments(SmallVec<[(Role, Argument); 4]>);

impl Arguments {
    pub fn with(mut self, slot: Role, operand: impl Operand) -> Self {
        operand.each(|argument| self.0.push((slot, argument)));
        self
    }
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Builder {
            function: RefCell::new(function),
            block: Cell::new(block),
            origin: Cell::new(None),
            location: Cell::new(None),
            guard: Cell::new(None),
            depth: Cell::new(0),
        }
    }

    /// Do not hold this across a call that builds.
    #[inline]
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.function.borrow(), |function| &**function)
    }

    #[inline]
    pub fn function_mut(&self) -> RefMut<'_, Function> {
        RefMut::map(self.function.borrow_mut(), |function| &mut **function)
    }

    pub fn block(&self) -> Block {
        self.block.get()
    }

    pub fn switch_to(&self, block: Block) {
        self.block.set(block);
    }

    pub fn set_origin(&self, origin: Option<u32>) {
        self.origin.set(origin);
    }

    pub fn set_location(&self, location: Option<Location>) {
        self.location.set(location);
    }

    /// What is built from now on comes from where `inst` does.
    #[inline]
    pub fn inherit_origin(&self, inst: &Instruction) {
        self.set_origin(inst.origin);
        self.set_location(inst.location);
    }

    /// Guards the operations built from now on, if they take a guard.
    #[inline]
    pub fn set_guard(&self, guard: Option<Value>) -> Option<Value> {
        self.guard.replace(guard.filter(|&guard| self.as_constant(guard) != Some(1)))
    }

    #[inline]
    pub fn guard(&self) -> Option<Value> {
        self.guard.get()
    }

    /// Runs `build` under `condition` as well as the current guard.
    pub fn guarded<R>(&self, condition: Value, build: impl FnOnce() -> R) -> R {
        let outer = self.set_guard(Some(self.guard().map_or(condition, |outer| self.and(outer, condition))));
        let result = build();
        self.set_guard(outer);
        result
    }

    /// Runs `build` in every lane, whatever the current guard.
    pub fn unguarded<R>(&self, build: impl FnOnce() -> R) -> R {
        let outer = self.set_guard(None);
        let result = build();
        self.set_guard(outer);
        result
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.function_mut().constant(ty, bits)
    }

    pub fn word(&self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    /// The last of `choices` if `index` is beyond them.
    pub fn pick(&self, index: Value, choices: &[Value]) -> Value {
        let earlier = (0u32..).zip(&choices[..choices.len() - 1]);
        earlier.fold(choices[choices.len() - 1], |rest, (number, &choice)| {
            self.select(self.eq(index, number), choice, rest)
        })
    }

    pub fn boolean(&self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn float(&self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.float_bits(value))
    }

    pub fn unspecified(&self, ty: Type) -> Value {
        self.function_mut().unspecified(ty)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.function().type_of(value)
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.function().as_constant(value)
    }

    pub fn known(&self, value: Value) -> KnownBits {
        self.function().known(value)
    }

    pub fn operands_of<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        self.function().operands_of(op, value)
    }

    pub fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        self.function().with_constant(op, value)
    }

    /// The operation and operands that compute `value`.
    pub fn producer(&self, value: Value) -> Option<(Op, Values)> {
        let function = self.function();
        let producer = function.producer(value)?;
        Some((producer.op, producer.operands.iter().map(|&operand| function.resolve(operand)).collect()))
    }

    pub fn new_variable(&self, ty: Type) -> Variable {
        self.function_mut().variables.push(ty)
    }

    pub fn new_block(&self) -> Block {
        self.function_mut().new_block()
    }

    pub fn add_param(&self, block: Block, ty: Type) -> Value {
        self.function_mut().add_param(block, ty)
    }

    pub fn terminate(&self, terminator: Terminator) {
        self.function_mut().blocks[self.block()].terminator = terminator;
    }

    pub fn jump(&self, edge: impl Into<Edge>) {
        self.terminate(Terminator::Jump(edge.into()));
    }

    pub fn branch(&self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [then.into(), otherwise.into()]));
    }

    pub(crate) fn emit_arguments(&self, op: Op, arguments: Arguments) -> Values {
        let t = arguments.0.iter().find_map(|argument| match argument {
            (Role::T, Argument::Value(value)) => Some(self.type_of(*value)),
            _ => None,
        });
        let type_of = |slot| op.slot_types(slot, t.unwrap_or(Type::I32), &self.function())[0];
        let operands = arguments.0.into_iter().map(|(slot, argument)| match argument {
            Argument::Value(value) => value,
            Argument::Bits(bits) => self.constant(type_of(slot), bits),
            Argument::Float(number) => self.float(type_of(slot), number),
        });
        self.emit(op, &operands.collect::<Values>())
    }

    /// Appends `op`, or whatever simpler form gives the same results.
    pub fn emit(&self, op: Op, operands: &[Value]) -> Values {
        let mut operands = Values::from_slice(operands);
        if let Some(simpler) = self.simplify(op, &mut operands) {
            return smallvec![simpler];
        }
        let guard = self.guard().filter(|_| op.takes_guard());
        let inst = self.function_mut().new_inst(op, operands, guard, self.origin.get());
        self.function_mut().insts[inst].location = self.location.get();
        self.append(inst);
        self.function().insts[inst].results.clone()
    }

    /// The instruction that was built last.
    pub(crate) fn last_inst(&self) -> Inst {
        Inst::new(self.function().insts.len() - 1)
    }

    /// [`Builder::emit`] for an operation with one result.
    pub fn apply(&self, op: Op, operands: &[Value]) -> Value {
        self.emit(op, operands)[0]
    }

    /// Puts `operands` in canonical order, and gives a simpler value for `op` of them if there is one.
    pub fn simplify(&self, op: Op, operands: &mut [Value]) -> Option<Value> {
        if self.depth.get() == MAX_RULE_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let simpler = crate::simplify::simplify(self, op, operands);
        self.depth.set(self.depth.get() - 1);
        simpler
    }

    /// Appends an existing instruction as it is.
    pub fn append(&self, inst: Inst) {
        let mut function = self.function_mut();
        function.blocks[self.block()].insts.push(inst);
        let Instruction { op, operands, results, .. } = &function.insts[inst];
        if let [result] = results[..] {
            function.values[result].known = KnownBits::of(&function, *op, operands, function.type_of(result));
        }
    }
}

/// Short sequences that several front ends and passes need.
impl Builder<'_> {
    pub fn zero_extend(&self, value: Value) -> Value {
        self.pack(value, 0)
    }

    pub fn trap_if(&self, condition: Value, reason: TrapReason) {
        self.guarded(condition, || self.trap(reason));
    }

    /// Traps and ends the thread if `condition` holds.
    pub fn abort_if(&self, condition: Value, reason: TrapReason) {
        let abort = || {
            self.trap(reason);
            self.halt();
            Values::new()
        };
        self.choose(condition, abort, Values::new);
    }

    /// Ends the block and the thread, in a kernel or in any other function.
    pub fn end_thread(&self) {
        if self.function().is_kernel() {
            return self.terminate(Terminator::Exit);
        }
        self.halt();
        let types = self.function().result_types().to_vec();
        self.terminate(Terminator::Return(types.into_iter().map(|ty| self.unspecified(ty)).collect()));
    }

    /// Gives a call results of these types.
    pub fn results_of(&self, call: Inst, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.function_mut().add_result(call, ty)).collect()
    }

    /// 1 or 0.
    pub fn bit(&self, condition: Value) -> Value {
        self.select(condition, 1, 0)
    }

    /// The `width` bits of a word from bit `first`.
    pub fn field(&self, word: Value, first: u32, width: u32, sign: Signedness) -> Value {
        match sign {
            Signedness::Unsigned => self.and(self.shr(word, first), u32::MAX >> (32 - width)),
            Signedness::Signed => self.sar(self.shl(word, 32 - first - width), 32 - width),
        }
    }

    /// The dot product of the fields of `width` bits in two words.
    pub fn sum_of_products(&self, [x, y]: [Value; 2], width: u32, signs: Signs) -> Value {
        let product = |first| {
            self.mul(self.field(x, first, width, signs.left), self.field(y, first, width, signs.right))
        };
        (0..32).step_by(width as usize).fold(self.word(0), |sum, first| self.add(sum, product(first)))
    }

    /// A number's bits, in the integer type that holds them.
    pub fn bits_of(&self, value: Value) -> Value {
        self.bitcast(self.type_of(value).container(), value)
    }

    pub fn relation(&self, relation: Relation, a: Value, b: impl Operand) -> Value {
        self.compare(Comparison { relation, denormals: Denormals::Keep }, a, b)
    }

    pub fn is_nan(&self, value: Value) -> Value {
        self.relation(Relation::Unordered, value, value)
    }

    /// Converts between float types in IEEE 754's default mode.
    pub fn resize(&self, to: Type, value: Value) -> Value {
        if self.type_of(value) == to {
            value
        } else {
            self.convert(Conversion { to, mode: FloatMode::IEEE }, value)
        }
    }

    /// The index of the highest set bit of an `i32` or `i64`, or -1.
    pub fn highest_set(&self, value: Value) -> Value {
        if self.type_of(value) == Type::I32 {
            return self.highest_bit(value);
        }
        let high = self.high(value);
        self.select(self.eq(high, 0), self.highest_bit(self.low(value)), self.add(self.highest_bit(high), 32))
    }

    /// The high half of the product of two `i32` or `i64`.
    pub fn mul_high(&self, sign: Signedness, x: Value, y: Value) -> Value {
        let product = |x, y| self.mul(self.zero_extend(x), self.zero_extend(y));
        let unsigned = match (&self.split(x)[..], &self.split(y)[..]) {
            (&[x_low, x_high], &[y_low, y_high]) => {
                let middle = self.add(product(x_high, y_low), self.shr(product(x_low, y_low), 32));
                let other = self.add(product(x_low, y_high), self.zero_extend(self.low(middle)));
                self.add(product(x_high, y_high), self.add(self.shr(middle, 32), self.shr(other, 32)))
            }
            _ => self.high(product(x, y)),
        };
        let excess = |x, y| self.and(self.sar(x, self.type_of(x).bits() - 1), y);
        match sign {
            Signedness::Unsigned => unsigned,
            Signedness::Signed => self.sub(unsigned, self.add(excess(x, y), excess(y, x))),
        }
    }

    /// The low half of an `i64`. Kernels compute indices in 64 bits, and often need only these.
    pub fn low_word(&self, wide: Value) -> Value {
        fn narrowed(b: &Builder, wide: Value, depth: u32) -> Value {
            match b.producer(wide).filter(|_| depth > 0) {
                Some((op @ (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor), operands)) => {
                    b.apply(op, &[0, 1].map(|index| narrowed(b, operands[index], depth - 1)))
                }
                Some((Op::Shl, operands)) if b.known(operands[1]).possible < 32 => {
                    b.shl(narrowed(b, operands[0], depth - 1), operands[1])
                }
                _ => b.low(wide),
            }
        }
        narrowed(self, wide, 4)
    }

    /// The thread's place in its warp.
    pub fn lane(&self) -> Value {
        let width = self.function().warp_width;
        self.and(self.local_index(), width - 1)
    }

    /// One or two words as an `i32` or `i64`.
    pub fn join(&self, words: &[Value]) -> Value {
        if let [low, high] = *words { self.pack(low, high) } else { words[0] }
    }

    /// The one or two words of an `i32` or `i64`.
    pub fn split(&self, value: Value) -> Values {
        if self.type_of(value) == Type::I64 {
            smallvec![self.low(value), self.high(value)]
        } else {
            smallvec![value]
        }
    }

    /// Counts up from 0 to `limit`, and then starts again.
    pub fn increment_within(&self, count: Value, limit: Value) -> Value {
        self.select(self.ule(limit, count), 0, self.add(count, 1))
    }

    /// Counts down from `limit` to 0, and then starts again.
    pub fn decrement_within(&self, count: Value, limit: Value) -> Value {
        self.select(self.or(self.eq(count, 0), self.ult(limit, count)), limit, self.sub(count, 1))
    }

    /// Stores `data`, or loads if there is none, as accesses like `piece` that cover `bytes`.
    pub fn in_pieces(&self, piece: Access, bytes: u32, address: Value, data: &[Value]) -> Values {
        let places = (0..bytes).step_by(piece.size.bytes() as usize).map(|offset| self.add(address, offset));
        if data.is_empty() {
            return places.flat_map(|place| self.load(piece, place)).collect();
        }
        places
            .zip(data.chunks(piece.size.words()))
            .for_each(|(place, words)| self.store(piece, place, words));
        Values::new()
    }

    /// Branches to what one of the two builds, and gives its results.
    pub fn choose(
        &self,
        condition: Value,
        then: impl FnOnce() -> Values,
        otherwise: impl FnOnce() -> Values,
    ) -> Values {
        let [first, second, after] = [(); 3].map(|()| self.new_block());
        self.branch(condition, first, second);
        self.switch_to(first);
        let results = then();
        self.jump(Edge::new(after, results.iter().copied()));
        self.switch_to(second);
        self.jump(Edge::new(after, otherwise()));
        self.switch_to(after);
        results.into_iter().map(|result| self.add_param(after, self.type_of(result))).collect()
    }

    /// Replaces the state by what `body` makes of it while `holds` says so, and gives the last one.
    pub fn repeat_while<const N: usize>(
        &self,
        start: [Value; N],
        holds: impl FnOnce([Value; N]) -> Value,
        body: impl FnOnce([Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let [test, each, done] = [(); 3].map(|()| self.new_block());
        let state = start.map(|value| self.add_param(test, self.type_of(value)));
        self.jump(Edge::new(test, start));
        self.switch_to(test);
        self.branch(holds(state), each, done);
        self.switch_to(each);
        self.jump(Edge::new(test, body(state)));
        self.switch_to(done);
        state
    }

    /// Atomically replaces the integer at `address` with `update` of it, and gives the old one.
    pub fn atomic_update(
        &self,
        space: Space,
        ty: Type,
        address: Value,
        update: impl FnOnce(Value) -> Value,
    ) -> Value {
        let (attempt, done) = (self.new_block(), self.new_block());
        let (expected, old) = (self.add_param(attempt, ty), self.add_param(done, ty));
        let access = Access::new(space, Size::of(ty), Order::Coherent);
        let start = Edge::new(attempt, [self.join(&self.load(access, address))]);
        let guard = self.set_guard(None);
        // A helper's exchange would never succeed.
        let has_helpers = self.function().stage == Stage::Pixel;
        let is_real = has_helpers.then(|| self.not(self.is_helper()));
        match guard.into_iter().chain(is_real).reduce(|both, next| self.and(both, next)) {
            Some(guard) => self.branch(guard, start, Edge::new(done, [self.unspecified(ty)])),
            None => self.jump(start),
        }
        self.switch_to(attempt);
        let found = self.compare_exchange(space, address, expected, update(expected));
        let [finish, retry] = [done, attempt].map(|target| Edge::new(target, [found]));
        self.branch(self.eq(found, expected), finish, retry);
        self.switch_to(done);
        self.set_guard(guard);
        old
    }
}
