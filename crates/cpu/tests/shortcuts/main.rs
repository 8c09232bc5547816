//! Random kernels aimed at the engine's shortcuts, on each instruction set at hand and on the evaluator.
//!
//! `ANYWARP_TEST_SEEDS` sets the number of kernels.

mod accesses;
mod chains;

use anywarp_cpu::{Heap, InstructionSet, compile_for};
use anywarp_ir::*;
use fastrand::Rng;
use std::sync::Arc;

/// A kernel whose arguments are the addresses of buffers with these words.
struct Case {
    function: Function,
    groups: u32,
    buffers: Vec<Vec<u32>>,
}

/// The buffers' bytes, or what a fault says apart from addresses.
type Ending = std::result::Result<Vec<Vec<u8>>, String>;

/// Sizes that make short, odd, padded, full and several batches.
fn new_function(rng: &mut Rng) -> Function {
    let mut function = Function::new("random", 32);
    function.workgroup = Some([rng.choice([32, 96, 100, 256, 320]).unwrap(), 1, 1]);
    function
}

fn argument(b: &Builder, index: u32) -> Value {
    b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 8 * index))
}

fn global_word() -> Access {
    Access::new(Space::Global, Size::B4, Order::Plain)
}

fn word_address(b: &Builder, buffer: Value, index: Value) -> Value {
    b.add(buffer, b.zero_extend(b.shl(index, 2)))
}

fn without_addresses(error: Error) -> String {
    assert_eq!(error.kind, ErrorKind::Fault, "{error}");
    let words = error.message.split(';').next().unwrap().split(' ');
    words.filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ")
}

impl Case {
    fn contents(&self) -> impl Iterator<Item = Vec<u8>> {
        self.buffers.iter().map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    fn dispatch<'a>(&self, banks: &'a [Vec<u8>]) -> Dispatch<'a> {
        Dispatch::new([self.groups, 1, 1], banks)
    }

    fn on_evaluator(&self) -> Ending {
        let mut memory = eval::Memory::default();
        let banks = [self.contents().flat_map(|bytes| memory.allocate(bytes).to_le_bytes()).collect()];
        eval::run(&self.function, &self.dispatch(&banks), &mut memory).map_err(without_addresses)?;
        Ok(memory.into_contents())
    }

    fn on_engine(&self, set: InstructionSet) -> Ending {
        let (heap, function) = (Arc::new(Heap::default()), self.function.clone());
        let upload = |bytes: Vec<u8>| {
            let buffer = heap.allocate(bytes.len() as u64, "buffer").unwrap();
            buffer.write(0, &bytes);
            buffer
        };
        let buffers: Vec<_> = self.contents().map(upload).collect();
        let banks = [buffers.iter().flat_map(|buffer| buffer.address().to_le_bytes()).collect()];
        let module = anywarp_opt::optimize(function).unwrap();
        let function =
            anywarp_opt::specialize(module, &Shape::new(self.function.workgroup.unwrap())).unwrap();
        compile_for(function, set).unwrap().run(&heap, &self.dispatch(&banks)).map_err(without_addresses)?;
        let mut contents: Vec<Vec<u8>> = self.contents().collect();
        buffers.iter().zip(&mut contents).for_each(|(buffer, bytes)| buffer.read(0, bytes));
        Ok(contents)
    }
}

/// Gives the share of the kernels that fault.
fn compare(seeds: u64, generate: fn(Rng) -> Case) -> f64 {
    let seeds = std::env::var("ANYWARP_TEST_SEEDS").map_or(seeds, |count| count.parse().unwrap());
    let mut faults = 0.0;
    for seed in 0..seeds {
        let case = generate(Rng::with_seed(seed));
        let expected = case.on_evaluator();
        faults += f64::from(expected.is_err());
        for set in InstructionSet::available() {
            let (found, name, function) = (case.on_engine(set), set.name(), &case.function);
            assert_eq!(found.as_ref().err(), expected.as_ref().err(), "seed {seed} with {name}:\n{function}");
            for (buffer, (found, expected)) in
                found.iter().flatten().zip(expected.iter().flatten()).enumerate()
            {
                let wrong = found.iter().zip(expected).position(|(found, expected)| found != expected);
                assert_eq!(
                    wrong, None,
                    "a byte of buffer {buffer}, for seed {seed} with {name}:\n{function}"
                );
            }
        }
    }
    faults / seeds as f64
}

#[test]
fn accesses_give_the_evaluators_values_and_faults() {
    let faults = compare(2000, accesses::generate);
    assert!((0.1..0.5).contains(&faults), "{faults} of the kernels fault");
}

#[test]
fn fused_chains_give_the_evaluators_bits() {
    assert_eq!(compare(200, chains::generate), 0.0);
}
