//! Writes a launch as a capture, with all the memory that it can reach.

use super::manifest::{Doubt, Place};
use super::trial::{Places, Trial, Verdict};
use super::{Contents, MANIFEST, Store, allocation_file};
use crate::{Error, Kernel, Launch, Result, write_files};
use anywarp_devicelib::sampler::{OBJECT_BYTES, texel_address};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

/// Names the folder in which the C libraries record launches.
pub const CAPTURE_VARIABLE: &str = "ANYWARP_CAPTURE_DIR";

const POINTER_BYTES: usize = 8;

/// The memory of the program that launches.
pub trait Allocations {
    /// The one that `address` lies in, or just past.
    fn around(&self, address: u64) -> Option<Range<u64>>;
    fn read(&self, allocation: Range<u64>) -> Result<Vec<u8>>;
}

/// Bytes that hold an address in an allocation.
struct Pointer {
    id: usize,
    delta: u64,
    /// It is not known to be one.
    is_guess: bool,
}

struct Recorder<'a> {
    folder: &'a Path,
    store: &'a mut Store,
    kernel: &'a Kernel,
    launch: &'a Launch,
    memory: &'a dyn Allocations,
    /// Pointers are looked for at each multiple of this many bytes.
    step: usize,
    /// In the order of their IDs.
    found: Vec<Range<u64>>,
    ids: BTreeMap<u64, usize>,
    pointers: BTreeMap<(Place, u64), Pointer>,
    /// The manifest's other records.
    records: String,
}

impl<'a> Recorder<'a> {
    /// Writes the whole capture.
    fn write(
        folder: &'a Path,
        store: &'a mut Store,
        kernel: &'a Kernel,
        launch: &'a Launch,
        memory: &'a dyn Allocations,
        step: usize,
    ) -> Result<Self> {
        let (found, ids, pointers, records) = Default::default();
        let mut recorder =
            Recorder { folder, store, kernel, launch, memory, step, found, ids, pointers, records };
        recorder.write_launch()?;
        recorder.write_memory()?;
        // Last, so that a capture which was cut short does not open.
        recorder.write_manifest(&Verdict::default())?;
        Ok(recorder)
    }

    fn write_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.store.write(self.folder.join(name), bytes)
    }

    /// The ID of what `address` points into, and how far.
    fn target(&mut self, address: u64) -> Option<(usize, u64)> {
        let texture = self.texture(address).map(|_| address..address + u64::from(OBJECT_BYTES));
        let range = texture.or_else(|| self.memory.around(address))?;
        let (start, next) = (range.start, self.found.len());
        let id = *self.ids.entry(start).or_insert(next);
        self.found.extend((id == next).then_some(range));
        Some((id, address - start))
    }

    /// The words of the texture object at `address`, if there is one.
    fn texture(&self, address: u64) -> Option<Vec<u32>> {
        self.kernel.device().textures().words(address).map(|words| words.to_vec())
    }

    fn contents(&self, range: &Range<u64>) -> Result<Vec<u8>> {
        let Some(words) = self.texture(range.start) else { return self.memory.read(range.clone()) };
        let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        bytes.resize(OBJECT_BYTES as usize, 0);
        Ok(bytes)
    }

    /// Takes any 8 bytes that hold an address in an allocation for a pointer.
    fn find_pointers(&mut self, place: Place, bytes: &[u8]) {
        // An OpenCL kernel declares which of its arguments are pointers. Machine code only says which may be.
        let convention = &self.kernel.program().header().convention;
        let is_declared = |offset: usize| {
            place == Place::Bank(0)
                && convention.declares_pointers
                && convention.pointers.contains(&(offset as u32))
        };
        let mut offset = 0;
        while let Some(&word) = bytes[offset..].first_chunk() {
            let target = if word == [0; 8] { None } else { self.target(u64::from_le_bytes(word)) };
            if let Some((id, delta)) = target {
                self.pointers
                    .insert((place, offset as u64), Pointer { id, delta, is_guess: !is_declared(offset) });
            }
            offset += if target.is_some() { POINTER_BYTES } else { self.step };
        }
    }

    fn write_launch(&mut self) -> Result<()> {
        let (launch, program) = (self.launch, self.kernel.program());
        let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.workgroup);
        _ = writeln!(self.records, "anywarp 2\nkernel {}", program.header().name.escape_debug());
        _ = writeln!(self.records, "launch {gx} {gy} {gz} {bx} {by} {bz} {}", launch.shared_bytes);
        let arguments = launch.banks.get(&0).map_or(&[][..], Vec::as_slice);
        self.write_file("args.bin", arguments)?;
        self.find_pointers(Place::Bank(0), arguments);
        for (number, bytes) in launch.banks.range(1..) {
            self.write_file(&format!("bank-{number}.bin"), bytes)?;
            _ = writeln!(self.records, "bank {number}");
        }
        Ok(())
    }

    /// A replay makes the module's memory anew, unless that has changed, can change, or something points into it.
    fn write_memory(&mut self) -> Result<()> {
        let Some(variables) = &self.kernel.program().variables else { return self.write_allocations() };
        let address = variables.on(self.kernel.device())?.address();
        if !variables.are_constant_on(self.kernel.device())? {
            self.target(address);
        }
        self.write_allocations()?;
        if let Some(id) = self.ids.get(&address) {
            _ = writeln!(self.records, "variables {id}");
        }
        Ok(())
    }

    /// Those found so far, and all that they lead to.
    fn write_allocations(&mut self) -> Result<()> {
        for id in 0.. {
            let Some(range) = self.found.get(id).cloned() else { break };
            let bytes = self.contents(&range)?;
            self.write_file(&allocation_file(id as u64), &bytes)?;
            _ = writeln!(self.records, "alloc {id} {:#x} {}", range.start, bytes.len());
            match self.texture(range.start).map(|words| self.target(texel_address(&words))) {
                Some(Some((texels, delta))) => {
                    _ = writeln!(self.records, "texels alloc:{id} 0 {texels} {delta}")
                }
                Some(None) => _ = writeln!(self.records, "texture 0"),
                None => self.find_pointers(Place::Allocation(id as u64), &bytes),
            }
        }
        Ok(())
    }

    fn write_manifest(&mut self, verdict: &Verdict) -> Result<()> {
        let mut manifest = self.records.clone();
        for (&(place, offset), Pointer { id, delta, .. }) in &self.pointers {
            _ = match place {
                _ if verdict.wrong.contains(&(place, offset)) => continue,
                Place::Bank(_) => writeln!(manifest, "pointer {offset} {id} {delta}"),
                Place::Allocation(own) => writeln!(manifest, "address alloc:{own} {offset} {id} {delta}"),
            };
        }
        if let Some(doubt) = verdict.doubt {
            _ = writeln!(manifest, "doubt {}", doubt.word());
        }
        write_files([(self.folder.join(MANIFEST), manifest.as_bytes())])
    }

    fn write_after(&mut self) -> Result<Contents> {
        let mut after = Contents::new();
        for (id, range) in (0..).zip(self.found.clone()) {
            let bytes = self.contents(&range)?;
            self.write_file(&format!("after/{}", allocation_file(id)), &bytes)?;
            after.insert(id, bytes);
        }
        Ok(after)
    }

    fn guesses(&self) -> Places {
        self.pointers.iter().filter(|(_, pointer)| pointer.is_guess).map(|(&place, _)| place).collect()
    }
}

/// Writes `folder`, calls `run` to do the launch, and then writes the allocations again under `after`. `run` says
/// whether the launch succeeded.
pub fn record(
    folder: &Path,
    store: &mut Store,
    kernel: &Kernel,
    launch: &Launch,
    memory: &dyn Allocations,
    run: impl FnOnce() -> bool,
) -> Result<()> {
    std::fs::create_dir_all(folder.join("after")).map_err(Error::io("create", folder))?;
    let mut recorder = Recorder::write(folder, store, kernel, launch, memory, POINTER_BYTES)?;
    let mut trial = Trial::new(folder, kernel);
    if trial.as_ref().is_ok_and(Trial::faults) {
        // A packed structure may have a pointer at any byte.
        drop((trial, recorder));
        recorder = Recorder::write(folder, store, kernel, launch, memory, 1)?;
        trial = Trial::new(folder, kernel);
    }
    let has_succeeded = run();
    let after = recorder.write_after()?;
    // The capture of a launch that fails is there to show the failure.
    if !has_succeeded {
        return Ok(());
    }
    let verdict = match trial {
        Ok(trial) => trial.judge(&recorder.guesses(), &after),
        Err(_) => Verdict::doubting(Doubt::Untried),
    };
    recorder.write_manifest(&verdict)
}
