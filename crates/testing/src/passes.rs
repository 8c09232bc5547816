//! Runs each pass by itself on the file of its name under `tests/passes`.
//!
//! The kernel must leave the same memory on the evaluator afterwards. The file's comments say what its text then `; has:` and
//! `; lacks:`, and `; counts: 2 mul` says how often. [`PROLOGUE`] is put at the start of each kernel.

use anywarp_ir::*;

/// Gives each thread a `%word` at a `%place` of its own.
const PROLOGUE: &str = "entry:
  %base_low: i32, %base_high: i32 = load.constant.b64.readonly 0:i64
  %base: i64 = pack %base_low, %base_high
  %thread: i32 = local_index
  %offset: i32 = shl %thread, 2:i32
  %wide_offset: i64 = pack %offset, 0:i32
  %place: i64 = add %base, %wide_offset
  %word: i32 = load.global.b32 %place";
pub const THREADS: u32 = 8;
/// A matrix product takes a whole warp of this many threads.
const WORDS: u32 = 32;

/// What a kernel runs on. A lowering adds whatever the runtime would give the lowered kernel.
pub struct Setting {
    pub memory: eval::Memory,
    /// Where the threads' words are.
    pub address: u64,
    /// The first holds that address, the size of the workgroup and 1, in 64 bits each.
    pub banks: Vec<Vec<u8>>,
}

impl Setting {
    fn new() -> Self {
        let mut memory = eval::Memory::default();
        let words = (0..WORDS).flat_map(|thread| (3 * thread + 1).to_le_bytes());
        let address = memory.allocate(words.collect());
        let banks = vec![[address, THREADS.into(), 1].map(u64::to_le_bytes).concat()];
        Setting { memory, address, banks }
    }

    fn evaluate(mut self, module: &Module) -> Result<Vec<u8>> {
        eval::run_module(module, &Dispatch::new([1; 3], &self.banks), &mut self.memory)?;
        Ok(self.memory.into_contents().remove(0))
    }
}

/// The directives of `source` that `text` does not meet.
fn unmet<'a>(source: &'a str, text: &str) -> Vec<&'a str> {
    let is_met = |line: &str| match line.split_once(": ") {
        Some(("; has", part)) => text.contains(part),
        Some(("; lacks", part)) => !text.contains(part),
        Some(("; counts", rest)) => {
            let (count, part) = rest.split_once(' ').unwrap();
            text.matches(part).count() == count.parse::<usize>().unwrap()
        }
        _ => true,
    };
    source.lines().filter(|line| !is_met(line)).collect()
}

fn check_file(source: &str, run: impl FnOnce(&mut Module, &mut Setting)) -> Result<()> {
    let original = text::parse(&source.replacen("entry:", PROLOGUE, 1))?;
    if unmet(source, &original.to_string()).is_empty() {
        return Err(Error::bug("the pass has nothing to do"));
    }
    let expected = Setting::new().evaluate(&original)?;

    let mut module = original.clone();
    let mut setting = Setting::new();
    run(&mut module, &mut setting);
    verify_module(&module)?;
    if setting.evaluate(&module)? != expected {
        return Err(Error::bug(format!("the result has changed:\n{module}")));
    }

    module.all_mut().filter(|function| function.variables.is_empty()).for_each(anywarp_opt::remove_dead_code);
    match &unmet(source, &module.to_string())[..] {
        [] => Ok(()),
        unmet => Err(Error::bug(format!("it fails {unmet:?}:\n{module}"))),
    }
}

/// `run` is given the name of each file in the folder.
pub fn check_passes(folder: &str, run: impl Fn(&str, &mut Module, &mut Setting)) {
    let mut failures = Vec::new();
    for entry in crate::fixture("passes").join(folder).read_dir().unwrap() {
        let path = entry.unwrap().path();
        let pass = path.file_stem().unwrap().to_str().unwrap();
        let source = std::fs::read_to_string(&path).unwrap();
        let outcome = check_file(&source, |module, setting| run(pass, module, setting));
        failures.extend(outcome.err().map(|error| format!("{pass}: {error}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
