//! Random kernels aimed at the CPU engine, and their comparison with the evaluator: in the interpreter and as native
//! code, for each instruction set at hand.

pub mod accesses;
pub mod chains;
pub mod clusters;
pub mod programs;

use anywarp_cpu::{Heap, InstructionSet, Options, Tier, compile};
use anywarp_ir::*;
use fastrand::Rng;
use std::sync::Arc;

/// A kernel whose arguments are the addresses of buffers with these words.
pub struct Case {
    pub function: Function,
    pub groups: u32,
    pub buffers: Vec<Vec<u32>>,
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

/// Each way in which this processor can run a kernel.
pub fn engines() -> Vec<Options> {
    let tiers = |set: InstructionSet| {
        let tiers = [Tier::Interpreter].into_iter().chain(set.has_native_code().then_some(Tier::Native));
        tiers.map(move |tier| Options { set, tier, optional_shared_bytes: 0 })
    };
    InstructionSet::available().into_iter().flat_map(tiers).collect()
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

    fn on_engine(&self, specialized: &Function, options: Options) -> Ending {
        let heap = Arc::new(Heap::default());
        let upload = |bytes: Vec<u8>| {
            let buffer = heap.allocate(bytes.len() as u64, "buffer".into()).unwrap();
            buffer.write(0, &bytes);
            buffer
        };
        let buffers: Vec<_> = self.contents().map(upload).collect();
        let banks = [buffers.iter().flat_map(|buffer| buffer.address().to_le_bytes()).collect()];
        let program = compile(specialized.clone(), options).map_err(|error| error.to_string())?;
        program.run(&heap, &self.dispatch(&banks)).map_err(without_addresses)?;
        let mut contents: Vec<Vec<u8>> = self.contents().collect();
        buffers.iter().zip(&mut contents).for_each(|(buffer, bytes)| buffer.read(0, bytes));
        Ok(contents)
    }

    /// Says whether the kernel faults, or else how the engines differ from the evaluator.
    pub fn compare(&self, engines: &[Options]) -> std::result::Result<bool, String> {
        let expected = self.on_evaluator();
        let module = anywarp_opt::optimize(self.function.clone()).unwrap();
        let specialized =
            anywarp_opt::specialize(module, &Shape::new(self.function.workgroup.unwrap())).unwrap();
        let mut differences = Vec::new();
        for &options in engines {
            let difference = match (self.on_engine(&specialized, options), &expected) {
                (found, _) if found == expected => continue,
                (Ok(found), Ok(expected)) => first_difference(&found, expected),
                (found, expected) => format!("{:?} in place of {:?}", found.err(), expected.as_ref().err()),
            };
            differences.push(format!("{difference}, with {} and {:?}", options.set.name(), options.tier));
        }
        if differences.is_empty() { Ok(expected.is_err()) } else { Err(differences.join("; ")) }
    }
}

fn first_difference(found: &[Vec<u8>], expected: &[Vec<u8>]) -> String {
    let mut differences = found.iter().zip(expected).enumerate().flat_map(|(buffer, (found, expected))| {
        let words = crate::words(found).into_iter().zip(crate::words(expected)).enumerate();
        let wrong = words.filter(|(_, (found, expected))| found != expected);
        wrong.map(move |(word, (found, expected))| {
            format!("word {word} of buffer {buffer} is {found:#x} in place of {expected:#x}")
        })
    });
    differences.next().unwrap_or_default()
}
