//! Fills in what a kernel's convention promises it for one launch.

use crate::buffer::Memory;
use crate::device::Backend;
use crate::printf::Printer;
use crate::{Buffer, Device, Error, ErrorKind, Launch, Program, Result};
use anywarp_ir::{
    ASSERTION_FAILED, HiddenArgument, HiddenValue, Shape, TRAP_ASSERTION, TRAP_BYTES, TRAP_STACK_OVERFLOW,
};
use std::sync::Arc;

/// The banks of a launch, and the memory that they point to.
pub struct LaunchBanks {
    pub banks: Vec<Vec<u8>>,
    trap: Option<Buffer>,
    printer: Option<(Device, Arc<Printer>)>,
    _copies: Vec<Buffer>,
    _grid_sync: Option<Buffer>,
}

/// AMD's device library keeps the state of a barrier across workgroups in a structure of this size, with their number there.
const GRID_SYNC_BYTES: usize = 48;
const GRID_SYNC_GROUPS: u64 = 40;

/// It holds anything at first.
fn temporary(device: &Device, size: usize, label: &str) -> Result<Buffer> {
    match device.backend() {
        Backend::Vulkan(gpu, _) if device.guard().is_none() => Ok(Buffer::of(
            Memory::Vulkan(anywarp_vulkan::Buffer::scratch(gpu, size as u64)?.into()),
            size as u64,
        )),
        _ => device.alloc_labelled(size as u64, label),
    }
}

fn grid_sync(device: &Device, launch: &Launch) -> Result<Buffer> {
    let state = device.alloc_labelled(GRID_SYNC_BYTES as u64, "the grid's barrier")?;
    let groups = launch.grid.iter().fold(1u32, |product, &count| product.saturating_mul(count));
    state.write(GRID_SYNC_GROUPS, &groups.to_le_bytes())?;
    Ok(state)
}

fn extend(banks: &mut Vec<Vec<u8>>, bank: u32, bytes: u32) -> &mut Vec<u8> {
    banks.resize(banks.len().max(bank as usize + 1), Vec::new());
    let bank = &mut banks[bank as usize];
    bank.resize(bank.len().max(bytes as usize), 0);
    bank
}

impl LaunchBanks {
    /// Memory is only allocated for the addresses in `wanted`.
    pub fn new(device: &Device, program: &Program, launch: &Launch, wanted: &[HiddenValue]) -> Result<Self> {
        let header = program.header();
        let mut banks = program.explain(launch.checked_banks(header.convention.has_unlimited_grid))?;
        let convention = &header.convention;
        let shape = Shape::new(launch.workgroup);
        extend(&mut banks, 0, convention.argument_bytes);
        convention
            .hidden_arguments
            .iter()
            .rev()
            .for_each(|hidden| _ = extend(&mut banks, hidden.bank, hidden.offset + hidden.bytes));

        let (mut trap, mut printer, mut copies, mut sync) = (None, None, Vec::new(), None);
        for &HiddenArgument { bank, offset, bytes, value } in &convention.hidden_arguments {
            let number = match value {
                _ if value.is_address() && !wanted.contains(&value) => 0,
                HiddenValue::Groups(axis) if let Some(threads) = launch.grid_threads => {
                    (threads[axis as usize] / launch.workgroup[axis as usize]).into()
                }
                HiddenValue::GridThreads(axis) if let Some(threads) = launch.grid_threads => {
                    threads[axis as usize].into()
                }
                HiddenValue::Remainder(axis) if let Some(threads) = launch.grid_threads => {
                    (threads[axis as usize] % launch.workgroup[axis as usize]).into()
                }
                HiddenValue::GridSync if launch.is_cooperative => {
                    sync.insert(grid_sync(device, launch)?).address()
                }
                HiddenValue::Heap => device.heap_address()?,
                HiddenValue::Groups(axis) => launch.grid[axis as usize].into(),
                HiddenValue::GridThreads(axis) => {
                    let threads = launch.grid[axis as usize].checked_mul(launch.workgroup[axis as usize]);
                    let too_many = || {
                        anywarp_ir::Error::limit(format!("a grid has fewer than 2^32 threads along {axis}"))
                    };
                    program.explain(threads.ok_or_else(too_many))?.into()
                }
                HiddenValue::ExtraShared => launch.shared_bytes.into(),
                HiddenValue::AllShared => u64::from(header.shared_bytes) + u64::from(launch.shared_bytes),
                HiddenValue::DataAddress => match (launch.variables, &program.variables) {
                    (Some(recorded), _) => recorded,
                    (None, Some(variables)) => variables.on(device)?.address(),
                    (None, None) => {
                        return Err(Error::new(
                            ErrorKind::Unsupported,
                            "the kernel uses its module's variables, which IR text does not hold",
                        ));
                    }
                },
                HiddenValue::TrapAddress => {
                    let word = trap.insert(temporary(device, TRAP_BYTES, "the trap word")?);
                    word.write(0, &[0; TRAP_BYTES]).map(|()| word.address())?
                }
                HiddenValue::HostCalls => printer.insert((device.clone(), device.printer()?)).1.address(),
                HiddenValue::TextureTable => device.textures().address(device)?,
                HiddenValue::GuardTable => device.guard().map_or(0, |guard| guard.address()),
                HiddenValue::BankAddress(copied) => {
                    let size = extend(&mut banks, copied, 0).len().next_multiple_of(16);
                    let copy = temporary(
                        device,
                        size,
                        if copied == 0 { "the arguments" } else { "the dispatch packet" },
                    )?;
                    let address = copy.address();
                    copies.push((copied, copy));
                    address
                }
                _ => value.known(&shape, header.warp_width, header.shared_bytes).unwrap_or(0).into(),
            };
            banks[bank as usize][offset as usize..][..bytes as usize]
                .copy_from_slice(&u64::to_le_bytes(number)[..bytes as usize]);
        }
        copies.iter().try_for_each(|(bank, copy)| copy.write(0, &banks[*bank as usize]))?;
        Ok(LaunchBanks {
            banks,
            trap,
            printer,
            _grid_sync: sync,
            _copies: copies.into_iter().map(|(_, copy)| copy).collect(),
        })
    }

    pub fn prints(&self) -> bool {
        self.printer.is_some()
    }

    pub fn printing<R>(
        &self,
        program: &Program,
        launch: impl FnOnce() -> anywarp_ir::Result<R>,
    ) -> Result<anywarp_ir::Result<R>> {
        match &self.printer {
            Some((device, printer)) => printer.printing(
                device,
                program.variables.as_ref().map(|variables| &*variables.image),
                launch,
            ),
            None => Ok(launch()),
        }
    }

    /// Why and where the kernel gave up, if it did. The next run starts afresh.
    pub fn take_trap(&self, program: &Program) -> Result<Option<anywarp_ir::Error>> {
        let Some(trap) = &self.trap else { return Ok(None) };
        let mut word = [0; 4];
        trap.read(0, &mut word)?;
        let word = u32::from_le_bytes(word);
        let Some(origin) = (word & !(TRAP_STACK_OVERFLOW | TRAP_ASSERTION)).checked_sub(1) else {
            return Ok(None);
        };
        trap.write(0, &[0; TRAP_BYTES])?;
        if let Some(overrun) = program.overrun_at(origin) {
            return Ok(Some(overrun));
        }
        let reason = if word & TRAP_ASSERTION != 0 {
            ASSERTION_FAILED.to_owned()
        } else if word & TRAP_STACK_OVERFLOW == 0 {
            "it trapped there, or could not be followed further".to_owned()
        } else {
            format!("stack overflow: a thread's stack has {} bytes", program.header().local_bytes)
        };
        Ok(Some(anywarp_ir::Error::new(ErrorKind::Fault, reason).at(Some(origin))))
    }
}
