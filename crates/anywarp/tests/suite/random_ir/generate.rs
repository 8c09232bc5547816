//! Seeded random kernels whose results the IR defines: arbitrary control flow, irreducible loops
//! too, with cross-lane operations, memory of every kind and barriers under it. Some have calls of every
//! kind under it too.

use anywarp_ir::*;
use fastrand::Rng;

const REGISTERS: usize = 6;
/// A thread's record: its registers, its fuel, and the bits that its branches consume.
pub const RECORD_WORDS: u32 = REGISTERS as u32 + 2;
/// How often a lane may go back. Each trip can pass a barrier, and each barrier has a counter.
const FUEL: u32 = 3;
const BARRIER_COUNTERS: u32 = 64;
const LOCAL_BYTES: u32 = 32;

struct Generator<'f> {
    b: Builder<'f>,
    rng: Rng,
    width: u32,
    threads: u32,
    registers: [Variable; REGISTERS],
    fuel: Variable,
    dice: Variable,
    barriers_passed: Variable,
    record: Value,
    /// Lanes of a warp that wait at different barriers have no defined companions, so a kernel has
    /// either such barriers or cross-lane operations.
    has_stray_barriers: bool,
    calls: Calls,
    /// The functions from this number on can be called without fuel, since they cannot call back without it.
    first_free_callee: u32,
}

#[derive(Clone, Copy)]
struct Calls {
    /// The address of each is a multiple of [`ADDRESS_STEP`].
    functions: u32,
    may_recurse: bool,
    /// Whether a function may end its thread.
    may_halt: bool,
}

const ADDRESS_STEP: u32 = 40;

fn access(space: Space, size: Size) -> Access {
    Access::new(space, size, if space == Space::Local { Order::Plain } else { Order::Coherent })
}

/// The kernel's one argument is the address of a record for each thread.
pub fn generate(seed: u64, width: u32, has_calls: bool) -> Module {
    let mut rng = Rng::with_seed(seed);
    let workgroup = rng
        .choice([
            [width, 1, 1],
            [2 * width, 1, 1],
            [width + 5, 1, 1],
            [7, 3, 2],
            [width / 2, 3, 1],
            [3, 1, 1],
            [96, 3, 1],
        ])
        .unwrap();
    let mut function = Function::new("random", width);
    (function.workgroup, function.local_bytes) = (Some(workgroup), LOCAL_BYTES);
    let threads = function.threads();
    function.shared_bytes = 4 * (BARRIER_COUNTERS + threads.next_multiple_of(width));
    let has_stray_barriers = rng.u8(..5) == 0;
    let calls = match has_calls {
        true => Calls { functions: rng.u32(1..7), may_recurse: rng.u8(..4) != 0, may_halt: rng.u8(..4) == 0 },
        false => Calls { functions: 0, may_recurse: false, may_halt: false },
    };
    let mut module = Module::from(function);
    for number in 0..calls.functions {
        let signature = Signature { arguments: vec![Type::I32], results: vec![Type::I32] };
        let mut callee = module.kernel.new_callee(&format!("f{number}"), signature);
        // Fuel keeps a recursion within the depth that this allows.
        callee.frame_bytes = 1;
        callee.address = calls.may_recurse.then_some(ADDRESS_STEP * number);
        Generator::new(&mut callee, rng.fork(), has_stray_barriers, calls, number + 1).callee();
        module.functions.push(callee);
    }
    Generator::new(&mut module.kernel, rng, has_stray_barriers, calls, 0).kernel();
    anywarp_opt::pass_in_registers(&mut module, REGISTERS + 3, &SecondaryMap::new());
    module
}

impl<'f> Generator<'f> {
    fn new(
        function: &'f mut Function,
        rng: Rng,
        has_stray_barriers: bool,
        calls: Calls,
        first_free_callee: u32,
    ) -> Self {
        let (entry, threads, width) = (function.entry, function.threads(), function.warp_width);
        let b = Builder::new(function, entry);
        let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
        let thread = b.add(b.mul(b.group_id(Axis::X), threads), b.local_index());
        let [fuel, dice, barriers_passed] = [(); 3].map(|()| b.new_variable(Type::I32));
        Generator {
            record: b.add(base, b.zero_extend(b.mul(thread, 4 * RECORD_WORDS))),
            registers: [(); REGISTERS].map(|()| b.new_variable(Type::I32)),
            has_stray_barriers,
            calls,
            first_free_callee,
            b,
            rng,
            width,
            threads,
            fuel,
            dice,
            barriers_passed,
        }
    }

    fn callee(&mut self) {
        let argument = self.b.function_mut().argument(0);
        self.absorb(argument);
        self.tangle(self.calls.may_halt);
        let register = self.register();
        let result = if self.rng.bool() { self.call(argument) } else { self.b.xor(register, argument) };
        self.b.terminate(Terminator::Return(vec![result]));
    }

    /// A call that might recurse costs fuel, and only the lanes that have some make it.
    fn call(&mut self, argument: Value) -> Value {
        let number = self.rng.u32(..self.calls.functions);
        let is_indirect = self.calls.may_recurse && self.rng.u8(..3) == 0;
        let b = &self.b;
        let call = || {
            if !is_indirect {
                return b.results_of(b.call(FunctionId::from_u32(number), argument), &[Type::I32]);
            }
            let chosen = b.umin(b.shr(b.get(self.dice), 29), self.calls.functions - 1);
            b.results_of(b.call_indirect(b.mul(chosen, ADDRESS_STEP), argument), &[Type::I32])
        };
        if !is_indirect && number >= self.first_free_callee {
            return call()[0];
        }
        if !self.calls.may_recurse {
            return argument;
        }
        let with_fuel = || {
            b.set(self.fuel, b.sub(b.get(self.fuel), 1));
            call()
        };
        b.choose(b.ne(b.get(self.fuel), 0), with_fuel, || Values::from_slice(&[argument]))[0]
    }

    fn kernel(&mut self) {
        self.start();
        for may_exit in [false, self.rng.bool()] {
            self.tangle(may_exit);
            if !may_exit && !self.has_stray_barriers && !self.calls.may_halt {
                self.all_together();
            }
        }
        self.finish();
    }

    fn record_word(&self, index: usize) -> Value {
        self.b.add(self.record, 4 * index as u32)
    }

    fn start(&self) {
        let (b, word) = (&self.b, access(Space::Global, Size::B4));
        for (index, &variable) in self.registers.iter().chain([&self.dice]).enumerate() {
            b.set(variable, b.load(word, self.record_word(index))[0]);
        }
        b.set(self.fuel, FUEL);
        b.set(self.barriers_passed, 0);
        (0..LOCAL_BYTES)
            .step_by(4)
            .for_each(|offset| b.store(access(Space::Local, Size::B4), offset, offset));
        if self.has_stray_barriers {
            let clear = || {
                (0..BARRIER_COUNTERS / 4).for_each(|quad| {
                    b.store(access(Space::Shared, Size::B16), 16 * quad, &[b.word(0); 4][..])
                })
            };
            b.guarded(b.eq(b.local_index(), 0), clear);
            b.barrier(Ordered::All);
        }
    }

    fn finish(&self) {
        for (index, &variable) in self.registers.iter().chain([&self.dice, &self.fuel]).enumerate() {
            self.b.store(access(Space::Global, Size::B4), self.record_word(index), self.b.get(variable));
        }
        self.b.end_thread();
    }

    /// Blocks with edges anywhere. Each also reaches the next, and going back costs fuel.
    fn tangle(&mut self, may_exit: bool) {
        let most_blocks = if self.calls.functions > 0 { 5 } else { 9 };
        let blocks: Vec<Block> = (0..self.rng.usize(3..most_blocks)).map(|_| self.b.new_block()).collect();
        self.b.jump(blocks[0]);
        for index in 0..blocks.len() - 1 {
            self.b.switch_to(blocks[index]);
            (0..self.rng.u8(1..4)).for_each(|_| self.statement());
            let (mut condition, other) = (self.condition(), self.rng.usize(..blocks.len()));
            let b = &self.b;
            if other <= index {
                condition = b.and(condition, b.ne(b.get(self.fuel), 0));
                b.set(self.fuel, b.sub(b.get(self.fuel), b.bit(condition)));
            }
            let exits = may_exit && self.rng.u8(..5) == 0;
            let target = if exits { b.new_block() } else { blocks[other] };
            if self.rng.bool() {
                b.branch(condition, target, blocks[index + 1])
            } else {
                b.branch(b.not(condition), blocks[index + 1], target)
            }
            if exits {
                b.switch_to(target);
                // Lanes that can only halt have no defined companions.
                if b.function().is_kernel() {
                    self.statement();
                }
                self.finish();
            }
        }
        self.b.switch_to(blocks[blocks.len() - 1]);
    }

    /// Never a constant: an edge that is never taken has no say in where lanes meet.
    fn condition(&mut self) -> Value {
        let (b, salt) = (&self.b, self.rng.u32(..) | 1);
        b.set(self.dice, b.add(b.mul(b.get(self.dice), 0x2c92_77b5), 0x5bd1_e995));
        let source = match self.rng.u8(..6) {
            0 => b.add(b.group_id(Axis::X), self.rng.u32(..9)),
            1 => b.add(b.shr(b.local_index(), self.width.ilog2()), b.group_id(Axis::X)),
            _ => b.get(self.dice),
        };
        b.slt(b.mul(source, salt), self.rng.i32(-(1 << 30)..1 << 30))
    }

    fn register(&mut self) -> Value {
        self.b.get(self.registers[self.rng.usize(..REGISTERS)])
    }

    /// Mixed in, so that no earlier result is lost.
    fn absorb(&mut self, value: Value) {
        let (b, register) = (&self.b, self.registers[self.rng.usize(..REGISTERS)]);
        b.set(
            register,
            b.split(value).into_iter().fold(b.get(register), |mixed, word| b.add(b.mul(mixed, 33), word)),
        );
    }

    /// Heavy in constants and masks, to give the simplifier's rules work.
    fn expression(&mut self, depth: u32) -> Value {
        use Op::*;
        if depth == 0 {
            let (register, random, bit) = (self.register(), self.rng.u32(..), self.rng.u32(..32));
            let constant = self.b.word(
                self.rng.choice([0, 1, bit, 31, 1 << bit, (1 << bit) - 1, u32::MAX << bit, random]).unwrap(),
            );
            return self
                .rng
                .choice([
                    register,
                    register,
                    constant,
                    constant,
                    self.b.local_id(Axis::ALL[bit as usize % 3]),
                    self.b.lane(),
                ])
                .unwrap();
        }
        let [x, y, z] = [depth - 1, self.rng.u32(..depth), 0].map(|depth| self.expression(depth));
        let b = &self.b;
        let op = self.rng.choice([Add, Add, Sub, Mul, And, And, Or, Xor, Shl, Shr, Sar, UMin, SMax]).unwrap();
        let wide = |low, high| if matches!(op, Shl | Shr | Sar) { low } else { b.pack(low, high) };
        match self.rng.u8(..10) {
            0 => b.select(
                b.apply(self.rng.choice([Eq, Ne, ULt, ULe, SLt, SLe, Carry]).unwrap(), &[x, y]),
                z,
                x,
            ),
            1 => b.apply(self.rng.choice([Not, HighestBit, CountBits]).unwrap(), &[x]),
            2 => b.apply(
                self.rng.choice([Low, High]).unwrap(),
                &[b.apply(op, &[b.sign_extend(x), wide(y, z)])],
            ),
            // Split 64-bit sums, as compilers leave them.
            3 => b.high(b.mul(b.pack(b.add(x, y), b.add(b.add(z, x), b.bit(b.carry(x, y)))), 3)),
            4 => b.high(b.mul(b.pack(b.sub(x, y), b.add(b.add(z, b.not(x)), b.bit(b.ule(y, x)))), 3)),
            _ => b.apply(op, &[x, y]),
        }
    }

    fn statement(&mut self) {
        if self.calls.functions > 0 && self.rng.u8(..5) == 0 {
            let (argument, kept) = (self.expression(1), self.expression(1));
            let result = self.call(argument);
            return self.absorb(self.b.add(result, kept));
        }
        let guard = (self.rng.u8(..4) == 0).then(|| self.condition());
        let kind = self.rng.u8(..10);
        if kind >= 6 && self.has_stray_barriers {
            return self.stray_barrier();
        }
        let (x, y) = (self.expression(2), self.expression(1));
        self.b.set_guard(guard);
        let value = match kind {
            0 | 1 => self.expression(4),
            2 => self.local_access(x, y),
            _ if self.has_stray_barriers => x,
            _ => self.across_lanes(x, y),
        };
        self.b.set_guard(None);
        self.absorb(guard.map_or(value, |guard| self.b.select(guard, value, 7)));
    }

    fn local_access(&mut self, x: Value, y: Value) -> Value {
        let (b, [stored, loaded]) = (&self.b, [(); 2].map(|()| *self.rng.choice(Size::ALL).unwrap()));
        let address = |word, size: Size| b.and(word, LOCAL_BYTES - size.bytes());
        b.store(access(Space::Local, stored), address(x, stored), &[y, x, y, x][..stored.words()]);
        b.load(access(Space::Local, loaded), address(y, loaded))[loaded.words() - 1]
    }

    fn shared_slot(&self, thread: Value) -> Value {
        self.b.add(self.b.shl(thread, 2), 4 * BARRIER_COUNTERS)
    }

    fn across_lanes(&mut self, x: Value, y: Value) -> Value {
        let (b, width) = (&self.b, self.width);
        let truth = b.ne(b.and(b.xor(x, b.shr(b.get(self.dice), 20)), 1), 0);
        let patterns = [y, b.xor(b.lane(), self.rng.u32(..width)), b.add(b.lane(), 1)];
        let source = b.and(self.rng.choice(patterns).unwrap(), width - 1);
        let if_active = |value| b.select(b.ne(b.and(b.shr(b.ballot(true), source), 1), 0), value, 1);
        let reduction = *self.rng.choice(Reduction::ALL).unwrap();
        match self.rng.u8(..7) {
            0 | 1 => b.ballot(truth),
            2 => b.and(b.agree(truth), b.ballot(true)),
            3 => if_active(b.shuffle(x, source)),
            4 => b.reduce(reduction, y, u64::MAX),
            5 => b.reduce(reduction, y, b.agree(truth)),
            // Through shared memory, with nothing but the warp's own order to rely on.
            _ => {
                let size = self.rng.choice([Size::B1, Size::B2, Size::B4]).unwrap();
                b.store(access(Space::Shared, size), self.shared_slot(b.local_index()), x);
                if_active(
                    b.load(
                        access(Space::Shared, size),
                        self.shared_slot(b.or(b.and(b.local_index(), !(width - 1)), source)),
                    )[0],
                )
            }
        }
    }

    /// The threads that pass their nth barrier together add up a value each, wherever they wait.
    fn stray_barrier(&mut self) {
        let value = self.register();
        let b = &self.b;
        let passed = b.get(self.barriers_passed);
        let (has_counter, counter) = (b.ult(passed, BARRIER_COUNTERS), b.shl(passed, 2));
        b.guarded(has_counter, || {
            b.atomic(AtomicReduction { space: Space::Shared, reduction: Reduction::Add }, counter, value)
        });
        b.barrier(Ordered::All);
        b.set(self.barriers_passed, b.add(passed, 1));
        let total = b.select(
            has_counter,
            b.guarded(has_counter, || b.load(access(Space::Shared, Size::B4), counter)[0]),
            0,
        );
        self.absorb(total);
    }

    /// Where every thread is: an exchange between warps, and a matrix product if the warps are whole.
    fn all_together(&mut self) {
        let words: Vec<Value> = (0..10).map(|_| self.register()).collect();
        let (b, word) = (&self.b, access(Space::Shared, Size::B4));
        b.barrier(Ordered::All);
        b.store(word, self.shared_slot(b.local_index()), words[0]);
        b.barrier(Ordered::All);
        let mut results = b.load(word, self.shared_slot(b.sub(self.threads - 1, b.local_index())));
        b.barrier(Ordered::All);
        if self.width == 32 && self.threads.is_multiple_of(self.width) {
            let shape = self.rng.choice([MatrixShape::M8N8K16, MatrixShape::M16N8K16]).unwrap();
            let product =
                MatrixProduct::of_ptx(shape, [MatrixElement::S8, MatrixElement::U8, MatrixElement::S32])
                    .unwrap();
            results.extend(b.matrix_multiply(
                product,
                &words[..product.fragments().iter().map(|fragment| fragment.words()).sum()],
            ));
        }
        results.into_iter().for_each(|result| self.absorb(result));
    }
}
