//! Whole programs for the native tier: every operation on every type, in nested branches and loops, with more live
//! values than registers, and with addresses of each shape that selection tells apart.
//!
//! No two threads race, and at most one access faults, so the IR defines the ending.

mod expressions;
mod memory;

use super::{Case, argument, chains};
use anywarp_ir::*;
use fastrand::Rng;

const GROUPS: u32 = 2;
/// The bytes of the buffer that is only read. It starts with 0, which no compiler can know.
const TABLE_BYTES: u32 = 1 << 14;
const MAX_DEPTH: u32 = 3;
const TYPES: [Type; 9] =
    [Type::I32, Type::I32, Type::I32, Type::I64, Type::F32, Type::F32, Type::F64, Type::F16, Type::Bool];

struct Generator<'f> {
    b: Builder<'f>,
    rng: Rng,
    threads: u32,
    variables: Vec<(Type, Variable)>,
    /// What has been computed so far, mixed into one word.
    digest: Variable,
    /// The counters of the loops around this point, each with its greatest value.
    counters: Vec<(Value, u32)>,
    /// Whether all threads of the workgroup get here together.
    is_convergent: bool,
    uses_warps: bool,
    denormals: Denormals,
    may_fault: bool,
    /// How much of the output buffer has been given out.
    output_bytes: u32,
}

/// Each statement has its own seed, so that a fuzzer which changes one keeps the rest. The first is the kernel's.
pub fn from_seeds(seeds: &[u64]) -> Case {
    let mut rng = Rng::with_seed(seeds.first().copied().unwrap_or(0));
    let mut function = Function::new("random", rng.choice([8, 16, 32, 32, 64]).unwrap());
    let shapes =
        [[64, 1, 1], [64, 1, 1], [16, 4, 1], [4, 8, 2], [40, 1, 1], [7, 3, 1], [128, 1, 1], [8, 1, 1]];
    (function.workgroup, function.nans) = (rng.choice(shapes), Nans::AllOnes);
    (function.shared_bytes, function.local_bytes) = (16 * function.threads(), memory::LOCAL_BYTES);
    let mut table: Vec<u32> = (0..TABLE_BYTES / 4).map(|_| chains::operand(&mut rng)).collect();
    table[0] = 0;

    let (entry, threads) = (function.entry, function.threads());
    let b = Builder::new(&mut function, entry);
    let count = rng.choice([TYPES.len(), 2 * TYPES.len(), 5 * TYPES.len()]).unwrap();
    let mut generator = Generator {
        variables: TYPES.into_iter().cycle().take(count).map(|ty| (ty, b.new_variable(ty))).collect(),
        digest: b.new_variable(Type::I32),
        counters: Vec::new(),
        is_convergent: true,
        uses_warps: rng.bool(),
        denormals: rng.choice([Denormals::Keep, Denormals::Flush]).unwrap(),
        may_fault: rng.u8(..4) == 0,
        output_bytes: 0,
        b,
        rng,
        threads,
    };
    generator.start();
    for &seed in seeds.iter().skip(1) {
        generator.rng = Rng::with_seed(seed);
        generator.statement(0);
    }
    generator.finish();
    let output = vec![0x5a5a_5a5a; generator.output_bytes as usize / 4];
    Case { function, groups: GROUPS, buffers: vec![table, output] }
}

pub fn generate(mut rng: Rng) -> Case {
    from_seeds(&(0..rng.usize(2..12)).map(|_| rng.u64(..)).collect::<Vec<_>>())
}

impl Generator<'_> {
    fn start(&mut self) {
        self.b.set(self.digest, 0);
        self.clear_local();
        for (ty, variable) in self.variables.clone() {
            let words = [(); 2].map(|()| self.source());
            self.b.set(variable, self.of_words(ty, words));
        }
    }

    fn finish(&mut self) {
        for (_, variable) in self.variables.clone() {
            self.absorb(self.b.get(variable));
        }
        self.store_own(Size::B4, &[self.b.get(self.digest)]);
        self.b.terminate(Terminator::Exit);
    }

    fn table(&self) -> Value {
        self.b.unguarded(|| argument(&self.b, 0))
    }

    fn absorb(&self, value: Value) {
        let b = &self.b;
        let mix = |digest, word| b.xor(b.add(b.shl(digest, 5), b.shr(digest, 27)), word);
        b.set(self.digest, self.words_of(value).into_iter().fold(b.get(self.digest), mix));
    }

    /// Keeps a value, where later statements can find it.
    fn assign(&mut self, value: Value) {
        let variable = self.variable(self.b.type_of(value));
        self.b.set(variable, value);
        if self.rng.bool() {
            self.absorb(value);
        }
    }

    fn variable(&mut self, ty: Type) -> Variable {
        let fitting: Vec<Variable> =
            self.variables.iter().filter(|(own, _)| *own == ty).map(|&(_, own)| own).collect();
        self.rng.choice(fitting).unwrap()
    }

    fn statements(&mut self, depth: u32) {
        (0..self.rng.u8(1..4)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..16) {
            0 | 1 if depth < MAX_DEPTH => self.branch(depth),
            2 | 3 if depth < MAX_DEPTH => self.repeat(depth),
            4 if self.is_convergent => self.exchange(),
            5 if self.uses_warps => self.across_lanes(),
            6..11 => self.access(),
            _ => {
                let ty = self.rng.choice(TYPES).unwrap();
                let value = self.expression(ty, 3);
                self.assign(value);
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        let (was_convergent, is_uniform) = (self.is_convergent, self.rng.u8(..3) == 0);
        let condition = if is_uniform {
            self.b.eq(self.b.group_id(Axis::X), self.rng.u32(..GROUPS))
        } else {
            let number = if self.rng.bool() { self.index().0 } else { self.source() };
            // One that is always true or false would leave it open where lanes meet.
            self.b.ult(self.b.and(self.b.xor(number, self.opaque(0)), 63), self.rng.u32(1..64))
        };
        let [then, otherwise, after] = [(); 3].map(|()| self.b.new_block());
        self.is_convergent &= is_uniform;
        self.b.branch(condition, then, otherwise);
        for arm in [then, otherwise] {
            self.b.switch_to(arm);
            if arm == then || self.rng.bool() {
                self.statements(depth + 1);
            }
            self.b.jump(after);
        }
        self.b.switch_to(after);
        self.is_convergent = was_convergent;
    }

    /// The counter starts at a constant or at the thread's number, and the trips may differ between lanes.
    fn repeat(&mut self, depth: u32) {
        let (was_convergent, step) = (self.is_convergent, self.rng.choice([1, 1, 4, 32]).unwrap());
        let (trips, kind) = (self.rng.u32(1..4), self.rng.u8(..4));
        let (first, most_first) =
            if kind >= 2 { (self.b.local_index(), self.threads) } else { (self.b.word(0), 0) };
        let span = match kind {
            0 => self.b.word(trips * step),
            1 | 2 => self.opaque(trips * step),
            _ => {
                let word = self.source();
                self.b.mul(self.b.and(word, 3), step)
            }
        };
        self.is_convergent &= kind < 2;
        let (b, [top, body, after]) = (&self.b, [(); 3].map(|()| self.b.new_block()));
        let (counter, end) = (b.add_param(top, Type::I32), b.add(first, span));
        b.jump(Edge::new(top, [first]));
        b.switch_to(top);
        b.branch(b.ult(counter, end), body, after);
        b.switch_to(body);
        self.counters.push((counter, most_first + 3 * step));
        self.statements(depth + 1);
        self.advance_variables();
        self.counters.pop();
        self.b.jump(Edge::new(top, [self.b.add(counter, step)]));
        self.b.switch_to(after);
        self.is_convergent = was_convergent;
    }

    /// Steps one by a uniform amount, and swaps two, which makes a cycle of moves.
    fn advance_variables(&mut self) {
        let (ty, amount) = (self.rng.choice([Type::I32, Type::I64]).unwrap(), self.rng.u32(..64));
        let (stepped, op) = (self.variable(ty), self.rng.choice([Op::Add, Op::Sub]).unwrap());
        let step = if self.rng.bool() { self.opaque(amount) } else { self.b.word(amount) };
        self.b.set(
            stepped,
            self.b.apply(op, &[self.b.get(stepped), self.of_words(ty, [step, self.b.word(0)])]),
        );
        let ty = self.rng.choice(TYPES).unwrap();
        let swapped = [(); 2].map(|()| self.variable(ty));
        let [first, second] = swapped.map(|variable| self.b.get(variable));
        self.b.set(swapped[0], second);
        self.b.set(swapped[1], first);
    }

    fn across_lanes(&mut self) {
        let (x, truth) = (self.expression(Type::I32, 1), self.expression(Type::Bool, 1));
        let (b, width) = (&self.b, self.b.function().warp_width);
        let number = self.rng.u32(..width);
        let sources =
            [x, b.word(number), b.xor(b.lane(), number), b.add(b.lane(), number), b.and(b.lane(), number)];
        let source = b.and(self.rng.choice(sources).unwrap(), width - 1);
        let value = match self.rng.u8(..4) {
            0 => b.ballot(truth),
            1 => b.reduce(*self.rng.choice(Reduction::ALL).unwrap(), x, u64::MAX),
            _ => b.select(b.ne(b.and(b.shr(b.ballot(true), source), 1), 0), b.shuffle(x, source), 1),
        };
        self.assign(value);
    }
}
