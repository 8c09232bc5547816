//! Writes a launch as a capture, with all the memory that it can reach.

use super::{MANIFEST, allocation_file};
use crate::{Error, Kernel, Launch, Result, write_files};
use anywarp_ir::sampler::{OBJECT_BYTES, texel_address};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

/// Names the folder in which the C libraries record launches.
pub const CAPTURE_VARIABLE: &str = "ANYWARP_CAPTURE_DIR";

/// The memory of the program that launches.
pub trait Allocations {
    /// The one that `address` lies in, or just past.
    fn around(&self, address: u64) -> Option<Range<u64>>;
    fn read(&self, allocation: Range<u64>) -> Result<Vec<u8>>;
}

struct Recorder<'a> {
    kernel: &'a Kernel,
    memory: &'a dyn Allocations,
    /// In the order of their IDs.
    found: Vec<Range<u64>>,
    ids: BTreeMap<u64, usize>,
}

impl Recorder<'_> {
    /// The ID of what `address` points into, and how far.
    fn target(&mut self, address: u64) -> Option<(usize, u64)> {
        let texture = self
            .kernel
            .device()
            .textures()
            .words(address)
            .map(|_| address..address + u64::from(OBJECT_BYTES));
        let range = texture.or_else(|| self.memory.around(address))?;
        let (start, next) = (range.start, self.found.len());
        let id = *self.ids.entry(start).or_insert(next);
        self.found.extend((id == next).then_some(range));
        Some((id, address - start))
    }

    /// Any aligned 8 bytes that hold an address in an allocation are taken for a pointer.
    fn pointers(&mut self, bytes: &[u8], record: &str, manifest: &mut String) {
        for (offset, &word) in
            (0u64..).step_by(8).zip(bytes.as_chunks().0).filter(|(_, word)| **word != [0; 8])
        {
            if let Some((id, delta)) = self.target(u64::from_le_bytes(word)) {
                _ = writeln!(manifest, "{record} {offset} {id} {delta}");
            }
        }
    }
}

/// Writes `folder`, calls `run` to do the launch, and then writes the allocations again under `after`.
pub fn record(
    folder: &Path,
    kernel: &Kernel,
    launch: &Launch,
    memory: &dyn Allocations,
    run: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let write = |name: &str, bytes: &[u8]| write_files([(folder.join(name), bytes)]);
    std::fs::create_dir_all(folder.join("after")).map_err(Error::io("create", folder))?;
    let ([gx, gy, gz], [bx, by, bz], name) =
        (launch.grid, launch.workgroup, &kernel.program().function().name);
    let mut manifest =
        format!("anywarp 2\nkernel {name}\nlaunch {gx} {gy} {gz} {bx} {by} {bz} {}\n", launch.shared_bytes);
    let mut recorder = Recorder { kernel, memory, found: Vec::new(), ids: BTreeMap::new() };
    let arguments = launch.banks.get(&0).map_or(&[][..], Vec::as_slice);
    write("args.bin", arguments)?;
    recorder.pointers(arguments, "pointer", &mut manifest);
    for (number, bytes) in launch.banks.range(1..) {
        write(&format!("bank-{number}.bin"), bytes)?;
        _ = writeln!(manifest, "bank {number}");
    }
    if let Some(variables) = &kernel.program().variables
        && let Some((id, _)) = recorder.target(variables.on(kernel.device())?.address())
    {
        _ = writeln!(manifest, "variables {id}");
    }
    let object = |range: &Range<u64>| kernel.device().textures().words(range.start);
    let contents = |range: &Range<u64>| match object(range) {
        Some(words) => Ok(words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .chain(std::iter::repeat(0))
            .take(OBJECT_BYTES as usize)
            .collect()),
        None => memory.read(range.clone()),
    };
    for id in 0.. {
        let Some(range) = recorder.found.get(id).cloned() else { break };
        let bytes: Vec<u8> = contents(&range)?;
        write(&allocation_file(id as u64), &bytes)?;
        _ = writeln!(manifest, "alloc {id} {:#x} {}", range.start, bytes.len());
        match object(&range).map(|words| recorder.target(texel_address(&words))) {
            Some(Some((texels, delta))) => _ = writeln!(manifest, "texels alloc:{id} 0 {texels} {delta}"),
            Some(None) => _ = writeln!(manifest, "texture 0"),
            None => recorder.pointers(&bytes, &format!("address alloc:{id}"), &mut manifest),
        }
    }
    // Last, so that a capture which was cut short does not open.
    write(MANIFEST, manifest.as_bytes())?;
    run()?;
    (0..)
        .zip(&recorder.found)
        .try_for_each(|(id, range)| write(&format!("after/{}", allocation_file(id)), &contents(range)?))
}
