//! Fills in what a kernel's convention promises it for one launch.

use crate::{Buffer, Device, Error, ErrorKind, Launch, Program, Result};
use anywarp_ir::{Shape, Supplied, Supply};

/// The banks of a launch, and the memory that they point to.
pub struct Supplies {
    pub banks: Vec<Vec<u8>>,
    trap: Option<Buffer>,
    _copies: Vec<Buffer>,
}

fn extend(banks: &mut Vec<Vec<u8>>, bank: u32, bytes: u32) -> &mut Vec<u8> {
    banks.resize(banks.len().max(bank as usize + 1), Vec::new());
    let bank = &mut banks[bank as usize];
    bank.resize(bank.len().max(bytes as usize), 0);
    bank
}

impl Supplies {
    /// Memory is only allocated for the addresses in `wanted`.
    pub fn new(device: &Device, program: &Program, launch: &Launch, wanted: &[Supplied]) -> Result<Self> {
        let (function, mut banks) = (program.function(), program.explain(launch.checked_banks())?);
        let (convention, shape) = (
            &function.convention,
            Shape { extra_shared_bytes: launch.shared_bytes, ..Shape::new(launch.workgroup) },
        );
        extend(&mut banks, 0, convention.argument_bytes);
        convention
            .supplies
            .iter()
            .for_each(|supply| _ = extend(&mut banks, supply.bank, supply.offset + supply.bytes));

        let (mut trap, mut copies) = (None, Vec::new());
        for &Supply { bank, offset, bytes, value } in &convention.supplies {
            let number = match value {
                _ if value.is_address() && !wanted.contains(&value) => 0,
                Supplied::Groups(axis) => launch.grid[axis as usize].into(),
                Supplied::GridThreads(axis) => {
                    let threads = launch.grid[axis as usize].checked_mul(launch.workgroup[axis as usize]);
                    let too_many = || {
                        anywarp_ir::Error::limit(format!("a grid has fewer than 2^32 threads along {axis}"))
                    };
                    program.explain(threads.ok_or_else(too_many))?.into()
                }
                Supplied::DataAddress => {
                    let missing = || {
                        Error::new(
                            ErrorKind::Unsupported,
                            "the kernel uses its module's variables, which IR text does not hold",
                        )
                    };
                    program.variables.as_ref().ok_or_else(missing)?.address_on(device)?
                }
                Supplied::TrapAddress => trap.insert(device.alloc_labelled(4, "the trap word")?).address(),
                Supplied::BankAddress(copied) => {
                    let size = extend(&mut banks, copied, 0).len().next_multiple_of(16);
                    let copy = device.alloc_labelled(
                        size as u64,
                        if copied == 0 { "the arguments" } else { "the dispatch packet" },
                    )?;
                    let address = copy.address();
                    copies.push((copied, copy));
                    address
                }
                _ => value.known(&shape, function.warp_width, function.shared_bytes).unwrap_or(0).into(),
            };
            banks[bank as usize][offset as usize..][..bytes as usize]
                .copy_from_slice(&u64::to_le_bytes(number)[..bytes as usize]);
        }
        copies.iter().try_for_each(|(bank, copy)| copy.write(0, &banks[*bank as usize]))?;
        Ok(Supplies { banks, trap, _copies: copies.into_iter().map(|(_, copy)| copy).collect() })
    }

    /// The offset of an instruction at which the kernel gave up.
    pub fn trapped_at(&self) -> Result<Option<u32>> {
        let mut word = [0; 4];
        self.trap.iter().try_for_each(|trap| trap.read(0, &mut word))?;
        Ok(u32::from_le_bytes(word).checked_sub(1))
    }
}
