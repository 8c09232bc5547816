//! Fills in what a kernel's convention promises it for one launch.

use crate::device::Backend;
use crate::printf::Printer;
use crate::{Buffer, Device, Error, ErrorKind, Launch, Program, Result};
use anywarp_ir::{HiddenArgument, HiddenValue, Shape, TRAP_BYTES, TRAP_STACK_OVERFLOW};
use std::sync::Arc;

/// The banks of a launch, and the memory that they point to.
pub struct LaunchBanks {
    pub banks: Vec<Vec<u8>>,
    trap: Option<Temporary>,
    printer: Option<(Device, Arc<Printer>)>,
    _copies: Vec<Temporary>,
}

enum Temporary {
    /// Of its exact size, so that accesses to it are checked.
    Checked(Buffer),
    Scratch(anywarp_vulkan::Scratch),
}

impl Temporary {
    fn new(device: &Device, size: usize, label: &str) -> Result<Self> {
        Ok(match device.backend() {
            Backend::Vulkan(gpu, _) if device.guard().is_none() => {
                Temporary::Scratch(anywarp_vulkan::Scratch::new(gpu, size)?)
            }
            _ => Temporary::Checked(device.alloc_labelled(size as u64, label)?),
        })
    }

    fn address(&self) -> u64 {
        match self {
            Temporary::Checked(buffer) => buffer.address(),
            Temporary::Scratch(scratch) => scratch.address(),
        }
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        match self {
            Temporary::Checked(buffer) => return buffer.write(0, data),
            Temporary::Scratch(scratch) => scratch.contents()[..data.len()].copy_from_slice(data),
        }
        Ok(())
    }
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

        let (mut trap, mut printer, mut copies) = (None, None, Vec::new());
        for &HiddenArgument { bank, offset, bytes, value } in &convention.hidden_arguments {
            let number = match value {
                _ if value.is_address() && !wanted.contains(&value) => 0,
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
                    let word = trap.insert(Temporary::new(device, TRAP_BYTES, "the trap word")?);
                    word.write(&[0; TRAP_BYTES]).map(|()| word.address())?
                }
                HiddenValue::HostCalls => printer.insert((device.clone(), device.printer()?)).1.address(),
                HiddenValue::TextureTable => device.textures().address(device)?,
                HiddenValue::GuardTable => device.guard().map_or(0, |guard| guard.address()),
                HiddenValue::BankAddress(copied) => {
                    let size = extend(&mut banks, copied, 0).len().next_multiple_of(16);
                    let copy = Temporary::new(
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
        copies.iter_mut().try_for_each(|(bank, copy)| copy.write(&banks[*bank as usize]))?;
        Ok(LaunchBanks { banks, trap, printer, _copies: copies.into_iter().map(|(_, copy)| copy).collect() })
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

    /// Why and where the kernel gave up, if it did.
    pub fn trap(&mut self, program: &Program) -> Result<Option<anywarp_ir::Error>> {
        let mut word = [0; 4];
        match &mut self.trap {
            Some(Temporary::Checked(buffer)) => buffer.read(0, &mut word)?,
            Some(Temporary::Scratch(scratch)) => word.copy_from_slice(&scratch.contents()[..4]),
            None => {}
        }
        let word = u32::from_le_bytes(word);
        let Some(origin) = (word & !TRAP_STACK_OVERFLOW).checked_sub(1) else { return Ok(None) };
        if let Some(overrun) = program.overrun_at(origin) {
            return Ok(Some(overrun));
        }
        let reason = if word & TRAP_STACK_OVERFLOW == 0 {
            "it trapped there, or could not be followed further".to_owned()
        } else {
            format!("stack overflow: a thread's stack has {} bytes", program.header().local_bytes)
        };
        Ok(Some(anywarp_ir::Error::new(ErrorKind::Fault, reason).at(Some(origin))))
    }
}
