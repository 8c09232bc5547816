//! Replaces constant banks by what a Vulkan dispatch has: a few words of parameters, and memory.

use anywarp_ir::*;
use anywarp_opt::rewrite;
use smallvec::smallvec;

/// What the host puts in one word of the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Parameter {
    /// The word at this [`Space::Constant`] address.
    Constant(u64),
    /// The id of the dispatch's first workgroup. A grid too large for the device takes several dispatches.
    FirstGroup(Axis),
    /// Half of the address of [`bank_table`]'s bytes.
    BankTable { is_high: bool },
    /// Half of the address of the buffer that holds local memory.
    LocalMemory { is_high: bool },
    /// The same for shared memory, on a device that has too little.
    SharedMemory { is_high: bool },
    /// The number of workgroups in the dispatch.
    Groups(Axis),
    /// Half of a number that the [`Preamble`](crate::Preamble) gives.
    Computed { step: u32, is_high: bool },
}

impl Parameter {
    /// A word past the end of every bank.
    pub const ZERO: Parameter = Parameter::Constant(MAX_BANK_BYTES as u64);
}

/// Each bank has an entry of its start and size. One more, all zeros, stands for any other bank and
/// for any byte past a bank's end.
const ENTRY_BYTES: u32 = 16;
const ZEROS: u32 = CONSTANT_BANKS * ENTRY_BYTES;

/// The banks as the kernel expects them in memory.
pub fn bank_table(banks: &[Vec<u8>]) -> Vec<u8> {
    let mut table = vec![0; (ZEROS + ENTRY_BYTES) as usize];
    for (bank, entry) in banks.iter().zip((0..ZEROS as usize).step_by(ENTRY_BYTES as usize)) {
        let fields = [table.len() as u32, bank.len() as u32].map(u32::to_le_bytes);
        table[entry..entry + 8].copy_from_slice(fields.as_flattened());
        table.extend_from_slice(bank);
        table.resize(table.len().next_multiple_of(Size::B16.bytes() as usize), 0);
    }
    table
}

/// Words at fixed addresses become parameters while fewer than `capacity` are taken; other reads go
/// through the table.
pub fn bind_constants(function: &mut Function, parameters: &mut Vec<Parameter>, capacity: usize) {
    // The three first groups and the table's address must always find room.
    let room = capacity.saturating_sub(5);
    rewrite(function, |b, inst| {
        let access = match inst.op {
            Op::GroupId(axis) => {
                return Some(smallvec![
                    b.add(b.group_id(axis), parameter(b, parameters, Parameter::FirstGroup(axis)))
                ]);
            }
            Op::Load(access) if access.space == Space::Constant => access,
            _ => return None,
        };
        let (address, bytes) = (inst.operands[0], access.size.bytes());
        if let Some(fixed) = b.as_constant(address).filter(|fixed| fixed % u64::from(bytes) == 0) {
            let words =
                (0..inst.results.len() as u64).map(|index| Parameter::Constant((fixed & !3) + 4 * index));
            if parameters.len() + inst.results.len() <= room
                || words.clone().all(|word| parameters.contains(&word))
            {
                let extract =
                    |word| b.field(word, fixed as u32 % 4 * 8, (8 * bytes).min(32), Signedness::Unsigned);
                return Some(words.map(|word| extract(parameter(b, parameters, word))).collect());
            }
        }
        let [low, high] =
            [false, true].map(|is_high| parameter(b, parameters, Parameter::BankTable { is_high }));
        let read = |size, offset| {
            b.load(
                Access::new(Space::Global, size, Order::ReadOnly),
                b.add(b.pack(low, high), b.zero_extend(offset)),
            )
        };
        b.set_guard(None);
        let entry = read(Size::B8, b.mul(b.umin(b.high(address), CONSTANT_BANKS), ENTRY_BYTES));
        let offset = b.and(b.low(address), !(bytes - 1));
        Some(read(access.size, b.select(b.ult(offset, entry[1]), b.add(entry[0], offset), ZEROS)))
    });
}

/// The workgroup's number in its dispatch.
pub fn group_in_dispatch(b: &Builder, parameters: &mut Vec<Parameter>) -> Value {
    [Axis::Y, Axis::X].into_iter().fold(b.group_id(Axis::Z), |outer, axis| {
        b.add(b.mul(outer, parameter(b, parameters, Parameter::Groups(axis))), b.group_id(axis))
    })
}

pub fn parameter(b: &Builder, parameters: &mut Vec<Parameter>, wanted: Parameter) -> Value {
    let index = parameters.iter().position(|&other| other == wanted).unwrap_or_else(|| {
        parameters.push(wanted);
        parameters.len() - 1
    });
    b.parameter(index as u32)
}
