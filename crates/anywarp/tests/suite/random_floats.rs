//! Random `f32` programs on numbers near the denormals, bit for bit against the evaluator.
//!
//! A driver that is right for each instruction alone may not be once it folds constants, unrolls loops, moves products
//! out of them or shares them between sums. The programs are short and rich in those shapes.
//! `ANYWARP_TEST_SEEDS` sets their number, and `ANYWARP_TEST_FIRST_SEED` the first.

use anywarp::{Device, Launch};

use anywarp_ir::*;
use anywarp_lower::{Exactness, FloatSupport, Quirks};
use anywarp_lower::{FloatOptions, OpaqueZero, legalize_floats};
use anywarp_runtime::{Program, load_kernel, with_profile};
use anywarp_spirv::{Precision, Profile};
use anywarp_testing::{bytes, cpu, plain_vulkan, seeds, vulkan, words};
use fastrand::Rng;
use std::cell::Cell;

const THREADS: u32 = 256;
const INPUTS: u32 = 8;
const OUTPUTS: u32 = 3;
const RECORD_WORDS: u32 = INPUTS + OUTPUTS;
/// The arguments are the address of the records, a count of trips, and these many floats.
const UNIFORMS: u32 = 2;
const TRIPS: u32 = 3;

/// With all bits of its fraction in use, so that a product is rarely exact. Its exponent is near `exponent`.
fn number(rng: &mut Rng, exponent: i32) -> f32 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    match rng.u8(..16) {
        0 => 0.0 * sign as f32,
        _ => (sign * (1.0 + rng.f64()) * 2f64.powi(exponent + rng.i32(-3..4))) as f32,
    }
}

fn any_exponent(rng: &mut Rng) -> i32 {
    rng.choice([0, 0, 0, 20, -66, -110, -126, -130, -143]).unwrap()
}

struct Generator<'f> {
    b: Builder<'f>,
    rng: Rng,
    record: Value,
    /// The modes that this program uses.
    modes: &'static [Denormals],
    has_other_types: bool,
    /// The floats that the current block can use.
    pool: Vec<Value>,
    products: Vec<[Value; 2]>,
}

impl Generator<'_> {
    fn argument(&self, word: u32) -> Value {
        self.b.load(Access::new(Space::Constant, Size::B4, Order::ReadOnly), 4 * word)[0]
    }

    fn input(&self, index: Value) -> Value {
        let b = &self.b;
        let address = b.add(self.record, b.zero_extend(b.shl(b.and(index, INPUTS - 1), 2)));
        b.bitcast(Type::F32, b.load(Access::new(Space::Global, Size::B4, Order::Plain), address)[0])
    }

    fn constant(&mut self) -> Value {
        let exponent = any_exponent(&mut self.rng);
        let [plain, any] = [0, exponent].map(|exponent| number(&mut self.rng, exponent));
        let constant = self.rng.choice([0.0, -0.0, 1.0, -1.0, 2.0, 0.5, plain, plain, plain, any]).unwrap();
        self.b.float(Type::F32, constant.into())
    }

    fn operand(&mut self) -> Value {
        let recent = self.pool.len() - 1 - self.rng.usize(..2);
        let value = match self.rng.u8(..10) {
            0 | 1 => self.constant(),
            2..6 => self.pool[recent],
            _ => self.pool[self.rng.usize(..self.pool.len())],
        };
        match self.rng.u8(..10) {
            0 => self.b.fneg(value),
            1 => self.b.fabs(value),
            _ => value,
        }
    }

    /// Often those of an earlier product.
    fn factors(&mut self) -> [Value; 2] {
        let fresh = [self.operand(), self.operand()];
        self.products.push(fresh);
        if self.rng.u8(..3) == 0 { self.products[self.rng.usize(..self.products.len())] } else { fresh }
    }

    fn operation(&mut self) -> Value {
        let denormals = self.modes[self.rng.usize(..self.modes.len())];
        let mode = FloatMode { denormals, ..FloatMode::IEEE };
        let ([x, y], z) = (self.factors(), self.operand());
        let (first, second) = (self.constant(), self.constant());
        let comparison = Comparison { relation: *self.rng.choice(Relation::ALL).unwrap(), denormals };
        let b = &self.b;
        match self.rng.u8(..20) {
            0..3 => b.fadd(mode, x, z),
            3..5 => b.fmul(mode, x, y),
            5 => b.fmin(denormals, x, z),
            6 => b.fmax(denormals, x, z),
            7 => b.select(b.compare(comparison, x, z), x, z),
            8 => b.select(b.compare(comparison, x, z), first, second),
            9 if self.rng.bool() => b.saturate(denormals, z),
            9 => b.round(FloatMode { rounding: *self.rng.choice(Rounding::ALL).unwrap(), denormals }, z),
            10 if self.has_other_types => b.resize(Type::F32, b.resize(Type::F16, z)),
            10 if self.rng.bool() => b.fdiv(x, z),
            10 => b.sqrt(b.fabs(z)),
            // The error of a product.
            11 => b.fma(mode, x, y, b.fneg(b.fmul(mode, x, y))),
            _ => b.fma(mode, x, y, z),
        }
    }

    /// A loop that carries two floats, and whose count the driver may or may not know.
    fn repeat(&mut self, depth: u32) {
        let trips = if self.rng.bool() { self.b.word(self.rng.u32(1..=TRIPS)) } else { self.argument(2) };
        let start = vec![self.b.word(0), self.operand(), self.operand()];
        let (body, after) = (self.b.new_block(), self.b.new_block());
        let state = [Type::I32, Type::F32, Type::F32].map(|ty| self.b.add_param(body, ty));
        self.b.jump(Edge::new(body, start));
        self.b.switch_to(body);
        let to_float = IntConversion { to: Type::F32, sign: Signedness::Signed, rounding: Rounding::Nearest };
        self.pool.extend([self.b.from_int(to_float, state[0]), self.input(state[0]), state[1], state[2]]);
        self.statements(depth + 1);
        let next = self.b.add(state[0], 1);
        let carried = [&[next], &self.pool[self.pool.len() - 2..]].concat();
        self.b.branch(self.b.ult(next, trips), Edge::new(body, carried), after);
        self.b.switch_to(after);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(2..6) {
            if depth < 2 && self.rng.u8(..6) == 0 {
                self.repeat(depth);
            }
            let value = self.operation();
            self.pool.push(value);
        }
    }
}

fn generate(seed: u64) -> Function {
    let mut function = Function::new("floats", 32);
    function.workgroup = Some([THREADS, 1, 1]);
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
    let mut rng = Rng::with_seed(seed);
    let mut this = Generator {
        record: b.add(base, b.zero_extend(b.mul(b.local_index(), 4 * RECORD_WORDS))),
        modes: [&Denormals::ALL[..1], &Denormals::ALL[..1], &Denormals::ALL[1..], Denormals::ALL]
            [rng.usize(..4)],
        has_other_types: rng.u8(..4) == 0,
        pool: Vec::new(),
        products: Vec::new(),
        rng,
        b,
    };
    let uniforms = (0..UNIFORMS).map(|index| this.b.bitcast(Type::F32, this.argument(3 + index)));
    this.pool = uniforms.chain((0..3).map(|index| this.input(this.b.word(index)))).collect();
    this.statements(0);
    let b = &this.b;
    for (index, &value) in (INPUTS..RECORD_WORDS).zip(this.pool.iter().rev()) {
        b.store(
            Access::new(Space::Global, Size::B4, Order::Plain),
            b.add(this.record, 4 * index),
            b.bits_of(value),
        );
    }
    function
}

/// A program with its input.
struct Case {
    function: Function,
    records: Vec<u32>,
    uniforms: [u32; UNIFORMS as usize],
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut records = Vec::new();
        for _ in 0..THREADS {
            let exponents = [any_exponent(&mut rng), any_exponent(&mut rng)];
            let word = |index: usize| number(&mut rng, exponents[index % 2]).to_bits();
            records.extend((0..RECORD_WORDS as usize).map(word));
        }
        let uniforms = [0, any_exponent(&mut rng)].map(|exponent| number(&mut rng, exponent).to_bits());
        Case { function: generate(seed), records, uniforms }
    }

    fn arguments(&self, address: u64) -> Vec<u8> {
        [&address.to_le_bytes()[..], &bytes(&[TRIPS]), &bytes(&self.uniforms)].concat()
    }

    fn evaluate(&self, function: &Function) -> Vec<u32> {
        let mut memory = eval::Memory::default();
        let banks = [self.arguments(memory.allocate(bytes(&self.records)))];
        eval::run(function, &Dispatch::new([1; 3], &banks), &mut memory).unwrap();
        words(&memory.into_contents().remove(0))
    }

    fn program(&self) -> Program {
        Program::new(self.function.clone(), Box::new(|_| None)).unwrap()
    }

    fn launch(&self, device: &Device) -> Vec<u32> {
        let buffer = device.upload(&bytes(&self.records)).unwrap();
        let launch = Launch::new([1; 3], [THREADS, 1, 1]).args(self.arguments(buffer.address()));
        load_kernel(device, self.program().into()).launch(&launch).unwrap();
        words(&buffer.to_vec().unwrap())
    }
}

/// What `run` gives that the evaluator does not, if anything.
fn difference(seed: u64, run: impl Fn(&Case) -> Vec<u32>) -> Option<String> {
    let case = Case::new(seed);
    let expected = case.evaluate(&case.function);
    let found = run(&case);

    let is_nan = |bits: u32| f32::from_bits(bits).is_nan();
    let word = found.iter().zip(&expected).position(|(&x, &y)| x != y && !(is_nan(x) && is_nan(y)))?;
    let record = word - word % RECORD_WORDS as usize..;
    let [found, expected] =
        [found, expected].map(|all| all[record.clone()][..RECORD_WORDS as usize].to_vec());
    let text = case.program().module().unwrap().kernel.to_string();
    let uniforms = case.uniforms;
    Some(format!("seed {seed} with {uniforms:08x?}:\n{found:08x?}, not\n{expected:08x?}\n{text}"))
}

fn check(count: u64, run: impl Fn(&Case) -> Vec<u32>) {
    let mut failures: Vec<String> = seeds(count).filter_map(|seed| difference(seed, &run)).collect();
    failures.sort_by_key(String::len);
    let shortest = &failures[..failures.len().min(20)];
    assert!(
        failures.is_empty(),
        "{} programs differ. The shortest:\n{}",
        failures.len(),
        shortest.join("\n")
    );
}

#[test]
fn on_the_cpu() {
    let cpu = cpu();
    check(300, |case| case.launch(&cpu));
}

/// Only a GPU shows whether its driver fuses. This shows that the rewriting changes no value if it does.
#[test]
fn lowered_as_for_nvidia_on_the_cpu() {
    let mut support = FloatSupport::lacking(|(op, _)| matches!(op, Op::FDiv | Op::Sqrt));
    support.fixed_request = Some(Denormals::Keep);
    support.insert((Op::MulAdd, Type::F32), Quirks::default());
    support.insert(
        (Op::Fma(FloatMode::IEEE), Type::F32),
        Quirks { f32_denormals: [true; 2], ..Quirks::default() },
    );
    let options = FloatOptions {
        exactness: Exactness::Guest,
        zero: Some(OpaqueZero::Computed),
        allows_routines: false,
    };
    let fusing = Cell::new(0);
    check(100, |case| {
        let mut function = case.program().module().unwrap().kernel.clone();
        legalize_floats(&mut function, &support, options).unwrap();
        fusing.set(fusing.get() + u32::from(function.instructions().any(|inst| inst.op == Op::MulAdd)));
        case.evaluate(&function)
    });
    assert!(fusing.get() > 0);
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(|device| check(200, |case| case.launch(device)));
}

/// Runs `function` as a shader for any device, which knows neither the driver nor its faults.
fn exporting(device: &Device, function: &Function) -> Device {
    with_profile(device, |own| {
        let subgroup_size = own.subgroup_sizes[0];
        let exported = Profile::exported(function, subgroup_size, Precision::Exact, true);
        *own = Profile { address_bias: own.address_bias, avoids_packing: own.avoids_packing, ..exported };
    })
}

#[test]
fn exported_on_vulkan() {
    let Some(device) = vulkan() else { return };
    check(60, |case| case.launch(&exporting(&device, &case.function)));
}

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(|device| check(30, |case| case.launch(device)));
}

/// With so many operations, each emulation becomes a function of the shader.
#[test]
fn a_large_kernel_exported_on_vulkan() {
    let Some(device) = vulkan() else { return };
    let mut function = Function::new("large", 32);
    function.workgroup = Some([THREADS, 1, 1]);
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
    let record = b.add(base, b.zero_extend(b.mul(b.local_index(), 4 * RECORD_WORDS)));
    let word = Access::new(Space::Global, Size::B4, Order::Plain);
    let [x, y] = [0u32, 4].map(|offset| b.bitcast(Type::F32, b.load(word, b.add(record, offset))[0]));
    // Minima are many and cheap, which keeps a software driver's time short.
    let least = (0..2000).fold(x, |least, _| b.fneg(b.fmin(Denormals::Keep, b.fabs(least), y)));
    let results = [b.fma(FloatMode::IEEE, least, y, x), b.fdiv(x, y), b.fmul(FloatMode::IEEE, x, y)];
    for (index, result) in (INPUTS..RECORD_WORDS).zip(results) {
        b.store(word, b.add(record, 4 * index), b.bits_of(result));
    }

    let case = Case { function, ..Case::new(1) };
    let exporting = exporting(&device, &case.function);
    let without_nans = |all: Vec<u32>| -> Vec<Option<u32>> {
        all.into_iter().map(|bits| (!f32::from_bits(bits).is_nan()).then_some(bits)).collect()
    };
    assert_eq!(without_nans(case.launch(&exporting)), without_nans(case.evaluate(&case.function)));
}
