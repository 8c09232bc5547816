//! Random kernels with what only a GPU's translation rewrites: short loops of loads, arithmetic on pairs of words, packed halves and
//! sums of the arguments. The evaluator's run of the plain kernel is the oracle.

use anywarp::{Device, Launch};
use anywarp_ir::*;
use anywarp_runtime::{Program, load_kernel, with_profile};
use anywarp_testing::{bytes, cpu, seeds, vulkan, words};
use fastrand::Rng;

const THREADS: u32 = 64;
/// All threads read these words. Each thread's results follow them.
const TABLE_WORDS: u32 = 2048;
const RESULTS: u32 = 4;
const ARGUMENTS: u32 = 3;

struct Generator<'f> {
    b: Builder<'f>,
    rng: Rng,
    table: Value,
    /// The words that the current block can use.
    pool: Vec<Value>,
}

impl Generator<'_> {
    fn word(&mut self) -> Value {
        let recent = self.pool.len() - 1 - self.rng.usize(..3);
        self.pool[if self.rng.bool() { recent } else { self.rng.usize(..self.pool.len()) }]
    }

    /// A few loads near one place, which is aligned to some size.
    fn loads(&mut self) {
        let (index, unit) = (self.word(), 1 << self.rng.u32(..5));
        let b = &self.b;
        let base = b.add(self.table, b.zero_extend(b.mul(b.and(index, 255), unit)));
        for _ in 0..self.rng.u8(1..5) {
            let size = self.rng.choice([Size::B2, Size::B4, Size::B4, Size::B4, Size::B8]).unwrap();
            let access = Access { unaligned: true, ..Access::new(Space::Global, size, Order::Plain) };
            self.pool.extend(b.load(access, b.add(base, 4 * self.rng.u32(..5))));
        }
    }

    /// Both halves get the same operations, as in a packed instruction. They are finite and small.
    fn packed(&mut self, words: [Value; 3]) -> Value {
        let b = &self.b;
        let mut halves = words.map(|word| {
            let word = b.and(word, 0xbfff_bfffu32);
            [0; 2].map(|_| b.bitcast(Type::F16, b.shr(word, 16 * self.rng.u32(..2))))
        });
        for _ in 0..self.rng.u8(1..4) {
            let op = self.rng.choice([Op::FAdd, Op::FMul, Op::Fma]).unwrap()(FloatMode::IEEE);
            let count = op.operand_types(Type::F16).count();
            halves[0] = [0, 1].map(|side| b.apply(op, &halves.map(|pair| pair[side])[..count]));
            if self.rng.u8(..4) == 0 {
                halves[0] = halves[0]
                    .map(|half| b.resize(Type::F16, b.fmul(FloatMode::IEEE, b.resize(Type::F32, half), 0.7)));
            }
        }
        b.or(b.bits_of(halves[0][0]), b.shl(b.bits_of(halves[0][1]), 16))
    }

    fn step(&mut self) {
        let [x, y, z, w] = [(); 4].map(|()| self.word());
        let count = self.rng.u32(1..32);
        let b = &self.b;
        let results = match self.rng.u8(..12) {
            0 => vec![b.add(x, y), b.add(b.add(z, w), b.bit(b.carry(x, y)))],
            1 => {
                let sum = b.add(b.mul(b.zero_extend(x), b.zero_extend(y)), b.pack(z, w));
                vec![b.add(b.mul(x, y), z), b.high(sum)]
            }
            2 => b.split(b.shl(b.pack(x, y), self.rng.u32(..64))).to_vec(),
            3 => b.split(b.shr(b.pack(x, y), self.rng.u32(..64))).to_vec(),
            4 => vec![b.or(b.shr(x, count), b.shl(y, 32 - count))],
            5 => vec![b.or(b.shr(x, z), b.shl(b.shl(y, 1), b.not(z)))],
            6 => vec![b.add(b.dot(self.rng.choice(Vec::from_iter(Signs::all())).unwrap(), x, y), z)],
            7 => {
                let narrow =
                    b.sub(b.field(x, 0, count, Signedness::Signed), b.field(y, 0, 8, Signedness::Unsigned));
                vec![b.field(narrow, 0, self.rng.u32(1..32), Signedness::Signed)]
            }
            8 => vec![b.udiv(x, b.add(y, z))],
            9 => vec![self.packed([x, y, z])],
            _ => return self.loads(),
        };
        self.pool.extend(results);
    }

    /// Its count differs between lanes, or is an argument.
    fn repeat(&mut self) {
        let start = vec![self.b.word(0), self.word(), self.word()];
        let count = self.word();
        let count = self.b.and(count, 15);
        let (body, after) = (self.b.new_block(), self.b.new_block());
        let state = [Type::I32; 3].map(|ty| self.b.add_param(body, ty));
        self.b.jump(Edge::new(body, start));
        self.b.switch_to(body);
        self.pool.extend(state);
        self.loads();
        self.step();
        let (word, b) = (self.word(), &self.b);
        if self.rng.u8(..3) == 0 {
            self.pool.push(b.ballot(b.slt(word, 0)));
        }
        let [one, other] = [1, 2].map(|back| self.pool[self.pool.len() - back]);
        let next = b.add(state[0], self.rng.u32(1..3));
        let again = Edge::new(body, [next, b.add(state[2], one), b.xor(state[1], other)]);
        self.pool.extend(&again.args);
        if self.rng.bool() {
            b.branch(b.ult(next, count), again, after);
        } else {
            b.branch(b.sle(count, state[0]), after, again);
        }
        b.switch_to(after);
    }
}

fn generate(seed: u64) -> Function {
    let mut function = Function::new("tuned", 32);
    function.workgroup = Some([THREADS, 1, 1]);
    function.convention.pointers = vec![0];
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let arguments = b.in_pieces(
        Access::new(Space::Constant, Size::B4, Order::ReadOnly),
        8 + 4 * ARGUMENTS,
        b.constant(Type::I64, 0),
        &[],
    );
    let table = b.join(&arguments[..2]);
    let pool = [&arguments[2..], &[b.mul(b.local_index(), 0x9e37_79b9u32)]].concat();
    let mut this = Generator { b, rng: Rng::with_seed(seed), table, pool };
    for _ in 0..8 {
        if this.rng.u8(..5) == 0 { this.repeat() } else { this.step() }
    }
    let b = &this.b;
    let record = b.add(table, b.zero_extend(b.add(b.mul(b.local_index(), 4 * RESULTS), 4 * TABLE_WORDS)));
    for index in 0..RESULTS {
        let share = this.pool.iter().rev().take(16).skip(index as usize).step_by(RESULTS as usize);
        let mixed = share.fold(b.word(0), |mixed, &word| b.xor(b.mul(mixed, 5), word));
        b.store(Access::new(Space::Global, Size::B4, Order::Plain), b.add(record, 4 * index), mixed);
    }
    function
}

fn check(device: &Device, count: u64) {
    let differs = |&seed: &u64| {
        let (function, mut rng) = (generate(seed), Rng::with_seed(seed));
        let mut random = |count| bytes(&Vec::from_iter((0..count).map(|_| rng.u32(..))));
        let (input, numbers) = (random(TABLE_WORDS + THREADS * RESULTS), random(ARGUMENTS));
        let arguments = |address: u64| [&address.to_le_bytes()[..], &numbers].concat();
        let mut memory = eval::Memory::default();
        let banks = [arguments(memory.allocate(input.clone()))];
        eval::run(&function, &Dispatch::new([1; 3], &banks), &mut memory).unwrap();

        let buffer = device.upload(&input).unwrap();
        let kernel = load_kernel(device, Program::new(function, Box::new(|_| None)).unwrap().into());
        kernel.launch(&Launch::new([1; 3], [THREADS, 1, 1]).args(arguments(buffer.address()))).unwrap();
        words(&buffer.to_vec().unwrap()) != words(&memory.into_contents()[0])
    };
    let failures: Vec<u64> = seeds(count).filter(differs).collect();
    let shortest = failures.iter().map(|&seed| generate(seed).to_string()).min_by_key(String::len);
    assert!(
        failures.is_empty(),
        "seeds {failures:?} differ. The shortest:\n{}",
        shortest.unwrap_or_default()
    );
}

#[test]
fn on_the_cpu() {
    check(&cpu(), 200);
}

/// A software driver gets the GPU's translation too.
#[test]
fn on_vulkan() {
    let Some(device) = vulkan() else { return };
    let tuned = with_profile(&device, |profile| {
        profile.is_worth_tuning = true;
        profile.avoids_packing &= profile.subgroup_sizes.contains(&16);
    });
    check(&tuned, 100);
}
