//! One recorded launch: its shape, arguments and memory.

mod filter;
mod manifest;
mod record;
mod store;
mod strangers;
mod trial;

pub use filter::{CAPTURE_KERNELS_VARIABLE, CAPTURE_LAUNCHES_VARIABLE, CaptureFilter};
pub use record::{Allocations, CAPTURE_VARIABLE, record};
pub use store::Store;

use crate::{Buffer, Device, Error, ErrorKind, Kernel, Launch, Result, read_file};
use anywarp_devicelib::sampler::set_texel_address;
use anywarp_ir::{BankHandle, MAX_BANK_BYTES};
use manifest::{Doubt, Form, Manifest, Patch, Place};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MANIFEST: &str = "manifest.txt";
const MODULE_FILES: [&str; 3] = ["module.hsaco", "module.spv", "shader.json"];
/// A recording has a line for each pointer in memory.
const MAX_MANIFEST_BYTES: u64 = 1 << 30;
/// The part of an image's descriptor with its address and its type.
const DESCRIPTOR_BYTES: u64 = 16;

/// The bytes of each allocation, by its ID.
type Contents = BTreeMap<u64, Vec<u8>>;

/// A recorded launch, read whole from its folder and checked.
pub struct Capture {
    folder: PathBuf,
    kernel: Option<String>,
    launch: Launch,
    allocations: Contents,
    patches: Vec<Patch>,
    variables: Option<u64>,
    /// Each with its line.
    doubts: Vec<(Doubt, usize)>,
    /// What the manifest has that is ignored.
    notes: Vec<String>,
}

/// What a replay left behind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The contents of each allocation after one launch, by its ID.
    pub allocations: BTreeMap<u64, Vec<u8>>,
    /// The time that each further launch took on the device.
    pub times: Vec<Duration>,
    /// The bytes of allocations that still hold an address which the replay put there. They show the recorded one.
    #[doc(hidden)]
    pub addresses: BTreeSet<(u64, usize, usize)>,
}

pub fn allocation_file(id: u64) -> String {
    format!("alloc-{id}.bin")
}

fn malformed(message: String) -> Error {
    Error::new(ErrorKind::Malformed, message)
}

/// A file of the wrong size is refused unread.
fn read_allocation(folder: &Path, id: u64, size: u64) -> Result<Vec<u8>> {
    let (name, path) = (allocation_file(id), folder.join(allocation_file(id)));
    let wrong = |found: u64| Err(malformed(format!("{name} holds {found} bytes, not {size}")));
    match path.metadata() {
        Ok(about) if about.is_file() && about.len() != size => wrong(about.len()),
        _ => match read_file(&path, size)? {
            contents if contents.len() as u64 == size => Ok(contents),
            contents => wrong(contents.len() as u64),
        },
    }
}

impl Capture {
    /// Reads the capture in `folder`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Capture> {
        let folder = folder.as_ref();
        let read_bank = |name: &str| read_file(&folder.join(name), MAX_BANK_BYTES as u64);
        let manifest_path = folder.join(MANIFEST);
        let at_line =
            |line: usize, error: Error| error.within(format_args!("{}:{line}", manifest_path.display()));
        let text = read_file(&manifest_path, MAX_MANIFEST_BYTES)?;
        if text.contains(&0) {
            return Err(malformed("this is not UTF-8 text".to_owned()).within(manifest_path.display()));
        }
        let manifest = Manifest::parse(&String::from_utf8_lossy(&text))
            .map_err(|(line, error)| at_line(line, error.into()))?;
        let no_launch =
            || malformed("there is no `launch` record".to_owned()).within(manifest_path.display());
        let (grid, workgroup, shared_bytes) = manifest.launch.ok_or_else(no_launch)?;

        let mut launch = Launch::new(grid, workgroup).shared_bytes(shared_bytes).args(read_bank("args.bin")?);
        for number in manifest.banks {
            launch = launch.bank(number, read_bank(&format!("bank-{number}.bin"))?);
        }
        let mut allocations = BTreeMap::new();
        for (id, (size, line)) in manifest.allocations {
            allocations.insert(id, read_allocation(folder, id, size).map_err(|error| at_line(line, error))?);
        }
        if let Some((id, line)) = manifest.variables.filter(|(id, _)| !allocations.contains_key(id)) {
            return Err(at_line(line, malformed(format!("there is no allocation {id}"))));
        }
        let variables = manifest.variables.map(|(id, _)| id);
        let located = |(line, note)| format!("{}:{line}: {note}", manifest_path.display());
        let capture = Capture {
            folder: folder.to_owned(),
            kernel: manifest.kernel,
            launch,
            allocations,
            patches: manifest.patches,
            variables,
            doubts: manifest.doubts,
            notes: manifest.strangers.notes().map(located).collect(),
        };
        capture.patches.iter().try_for_each(|patch| {
            capture.check(patch).map_err(|problem| at_line(patch.line, malformed(problem)))
        })?;
        Ok(capture)
    }

    fn check(&self, patch: &Patch) -> std::result::Result<(), String> {
        let size_of = |id| {
            self.allocations
                .get(&id)
                .map(|contents| contents.len() as u64)
                .ok_or(format!("there is no allocation {id}"))
        };
        let (name, size) = match patch.place {
            Place::Bank(0) => ("args.bin".to_owned(), self.launch.banks[&0].len() as u64),
            Place::Bank(number) => (
                format!("bank {number}"),
                self.launch.banks.get(&number).ok_or(format!("there is no bank {number}"))?.len() as u64,
            ),
            Place::Allocation(id) => (format!("allocation {id}"), size_of(id)?),
        };
        let bytes = if let Form::Texels = patch.form { DESCRIPTOR_BYTES } else { 8 };
        if patch.offset.checked_add(bytes).is_none_or(|end| end > size) {
            return Err(format!(
                "{bytes} bytes at offset {} do not fit the {size} bytes of {name}",
                patch.offset
            ));
        }
        let bank_bytes = if let Form::Bank(bytes) = patch.form { Some(bytes) } else { None };
        let (target, reach) =
            (size_of(patch.allocation)?, patch.delta.saturating_add(bank_bytes.unwrap_or(0).into()));
        if reach > target {
            return Err(format!(
                "it points to byte {reach} of allocation {}, which has {target}",
                patch.allocation
            ));
        }
        match bank_bytes {
            Some(bytes) if BankHandle::pack(patch.delta, bytes).is_none() => {
                Err("a bindless bank starts and ends at multiples of 16, and has less than 8 MiB".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// See [`Launch::timeout`].
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        Capture { launch: self.launch.timeout(limit), ..self }
    }

    /// See [`Launch::exact`].
    #[must_use]
    pub fn exact(self, exact: bool) -> Self {
        Capture { launch: self.launch.exact(exact), ..self }
    }

    /// The folder that it was read from.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The name of the kernel that was launched, if the manifest has it.
    pub fn kernel_name(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    /// The file of that kernel's module, if the folder holds it.
    pub fn module_path(&self) -> Option<PathBuf> {
        MODULE_FILES.iter().map(|name| self.folder.join(name)).find(|path| path.is_file())
    }

    /// Launches `kernel` once and reads back every allocation. Then times `timed_launches` more,
    /// without restoring the memory.
    pub fn replay(&self, kernel: &Kernel, timed_launches: u32) -> Result<Replay> {
        self.with_memory(
            kernel.device(),
            |launch| kernel.launch(launch),
            |launch| match timed_launches {
                0 => Ok(Vec::new()),
                count => kernel.time(launch, count),
            },
        )
    }

    /// The grid and the workgroup.
    #[doc(hidden)]
    pub fn shape(&self) -> ([u32; 3], [u32; 3]) {
        (self.launch.grid, self.launch.workgroup)
    }

    /// The bytes that a patch puts in for its target's address.
    fn patched(&self, patch: &Patch, address: u64) -> Result<Vec<u8>> {
        let bytes = match patch.form {
            Form::Address => Some(address.to_le_bytes().to_vec()),
            Form::Bank(size) => BankHandle::pack(address, size).map(|handle| handle.to_le_bytes().to_vec()),
            Form::Texels => {
                let recorded = match patch.place {
                    Place::Bank(number) => &self.launch.banks[&number],
                    Place::Allocation(id) => &self.allocations[&id],
                };
                let descriptor = recorded[patch.offset as usize..][..DESCRIPTOR_BYTES as usize].as_chunks().0;
                let mut words: Vec<u32> = descriptor.iter().map(|&word| u32::from_le_bytes(word)).collect();
                set_texel_address(&mut words, address)
                    .then(|| words.iter().flat_map(|word| word.to_le_bytes()).collect())
            }
        };
        let problem = || {
            format!("the handle or descriptor on line {} cannot hold the address {address:#x}", patch.line)
        };
        bytes.ok_or_else(|| Error::new(ErrorKind::Unsupported, problem()))
    }

    /// Replays with other launches than the recorded one, which `run` and `time` are given.
    #[doc(hidden)]
    pub fn with_memory(
        &self,
        device: &Device,
        run: impl FnOnce(&Launch) -> Result<()>,
        time: impl FnOnce(&Launch) -> Result<Vec<Duration>>,
    ) -> Result<Replay> {
        self.notes.iter().for_each(|note| device.notify(note.clone()));
        self.doubts.iter().try_for_each(|&(doubt, line)| self.weigh(doubt, line, device))?;
        self.run_in(&self.allocate(device)?, &self.patches, run, time)
    }

    /// Refuses a replay that would give a wrong result if the recorder's doubt is founded.
    fn weigh(&self, doubt: Doubt, line: usize, device: &Device) -> Result<()> {
        let problem = format!("{}:{line}: {}", self.folder.join(MANIFEST).display(), doubt.explanation());
        let refusal =
            |kind| Err(Error::new(kind, format!("{problem}; delete that line to replay it all the same")));
        match doubt {
            // The CPU engine stops such an access itself, and says where it is.
            Doubt::Stray if crate::cpu_heap(device).is_some() => Ok(()),
            Doubt::Stray => refusal(ErrorKind::Unsupported),
            Doubt::Ambiguous | Doubt::Untried => refusal(ErrorKind::Incomplete),
        }
    }

    fn allocate(&self, device: &Device) -> Result<BTreeMap<u64, Buffer>> {
        let allocate = |(&id, contents): (&u64, &Vec<u8>)| {
            Ok((id, device.alloc_labelled(contents.len() as u64, &format!("alloc {id}"))?))
        };
        self.allocations.iter().map(allocate).collect()
    }

    fn run_in<'p>(
        &self,
        buffers: &BTreeMap<u64, Buffer>,
        patches: impl IntoIterator<Item = &'p Patch>,
        run: impl FnOnce(&Launch) -> Result<()>,
        time: impl FnOnce(&Launch) -> Result<Vec<Duration>>,
    ) -> Result<Replay> {
        self.allocations.iter().try_for_each(|(id, contents)| buffers[id].write(0, contents))?;
        let mut launch =
            Launch { variables: self.variables.map(|id| buffers[&id].address()), ..self.launch.clone() };
        let mut placed = Vec::new();
        for patch in patches {
            let bytes = self.patched(patch, buffers[&patch.allocation].address() + patch.delta)?;
            match patch.place {
                Place::Bank(number) => launch.banks.entry(number).or_default()[patch.offset as usize..]
                    [..bytes.len()]
                    .copy_from_slice(&bytes),
                Place::Allocation(id) => {
                    buffers[&id].write(patch.offset, &bytes)?;
                    placed.push((id, patch.offset as usize, bytes));
                }
            }
        }
        run(&launch)?;
        let mut allocations: Contents =
            buffers.iter().map(|(&id, buffer)| Ok((id, buffer.to_vec()?))).collect::<Result<_>>()?;
        let kept = placed.iter().filter(|(id, start, bytes)| allocations[id][*start..].starts_with(bytes));
        let addresses: BTreeSet<_> =
            kept.map(|(id, start, bytes)| (*id, *start, start + bytes.len())).collect();
        // So the result is the same in each run, and right for a number that only looks like an address.
        for &(id, start, end) in &addresses {
            let recorded = &self.allocations[&id][start..end];
            allocations.entry(id).and_modify(|result| result[start..end].copy_from_slice(recorded));
        }
        Ok(Replay { allocations, times: time(&launch)?, addresses })
    }
}

impl std::fmt::Debug for Capture {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Capture").field(&self.folder).finish()
    }
}
