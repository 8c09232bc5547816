//! Just enough of an sm_86 assembler for tests. Its bit positions are taken from NAK's encoder
//! anew, and not from anywarp's decoder.

pub const RZ: u32 = 255;
pub const PT: u32 = 7;

#[derive(Clone, Copy, Debug)]
pub struct Word(pub u128);

/// An unguarded instruction with these registers in the destination and the first source.
pub fn op(opcode: u32, destination: u32, a: u32) -> Word {
    Word(opcode.into()).with(12, PT).with(16, destination).with(24, a)
}

impl Word {
    /// Sets the bits of `value` from `bit` up.
    pub fn with(self, bit: u32, value: u32) -> Word {
        Word(self.0 | u128::from(value) << bit)
    }

    pub fn b(self, value: u32) -> Word {
        self.with(32, value)
    }

    pub fn c(self, register: u32) -> Word {
        self.with(64, register)
    }

    pub fn constant(self, bank: u32, offset: u32) -> Word {
        self.with(54, bank).with(38, offset & 0xffff)
    }

    pub fn offset(self, bytes: i32) -> Word {
        self.with(40, bytes as u32 & 0xff_ffff)
    }

    pub fn when(self, predicate: u32) -> Word {
        Word(self.0 & !(15 << 12)).with(12, predicate)
    }

    pub fn unless(self, predicate: u32) -> Word {
        self.when(predicate | 8)
    }
}

/// The width field of an access: `U8`, `S8`, `U16`, `S16`, 32, 64 and 128 bits.
pub mod width {
    pub const U8: u32 = 0;
    pub const S8: u32 = 1;
    pub const U16: u32 = 2;
    pub const S16: u32 = 3;
    pub const B32: u32 = 4;
    pub const B64: u32 = 5;
    pub const B128: u32 = 6;
}

pub mod compare {
    pub const LT: u32 = 1;
    pub const EQ: u32 = 2;
    pub const NE: u32 = 5;
    pub const GE: u32 = 6;
}

pub fn mov(destination: u32, value: u32) -> Word {
    op(0x802, destination, 0).b(value).with(72, 15)
}

pub fn copy(destination: u32, source: u32) -> Word {
    op(0x202, destination, 0).b(source).with(72, 15)
}

pub fn mov_constant(destination: u32, bank: u32, offset: u32) -> Word {
    op(0xa02, destination, 0).constant(bank, offset).with(72, 15)
}

pub fn umov(register: u32, value: u32) -> Word {
    op(0x882, register, 0).b(value)
}

pub fn from_uniform(destination: u32, register: u32) -> Word {
    op(0xc02, destination, 0).with(72, 15).b(register).with(91, 1)
}

pub fn uldc(width: u32, register: u32, bank: u32, offset: u32) -> Word {
    op(0xab9, register, 0).constant(bank, offset).with(73, width)
}

fn add3(opcode: u32, destination: u32, a: u32, b: u32) -> Word {
    op(opcode, destination, a).b(b).c(RZ).with(81, PT).with(84, PT)
}

pub fn add(destination: u32, a: u32, b: u32) -> Word {
    add3(0x210, destination, a, b)
}

pub fn add_immediate(destination: u32, a: u32, value: i32) -> Word {
    add3(0x810, destination, a, value as u32)
}

/// `LOP3` of a register and an immediate.
fn logic(table: u32, destination: u32, a: u32, value: u32) -> Word {
    op(0x812, destination, a).b(value).c(RZ).with(72, table).with(81, PT)
}

pub fn and(destination: u32, a: u32, value: u32) -> Word {
    logic(0xc0, destination, a, value)
}

pub fn xor(destination: u32, a: u32, value: u32) -> Word {
    logic(0x3c, destination, a, value)
}

/// `a * factor + c`.
pub fn mad(destination: u32, a: u32, factor: u32, c: u32) -> Word {
    op(0x824, destination, a).b(factor).c(c).with(81, PT)
}

/// An unsigned comparison with an immediate.
pub fn isetp(predicate: u32, relation: u32, a: u32, value: u32) -> Word {
    op(0x80c, 0, a).b(value).with(76, relation).with(81, predicate).with(84, PT).with(87, PT)
}

pub fn s2r(destination: u32, special: u32) -> Word {
    op(0x919, destination, 0).with(72, special)
}

/// The fields of a 64-bit address with `.STRONG.GPU`.
pub fn global(word: Word) -> Word {
    word.with(72, 1).with(77, 7).with(84, 1)
}

pub fn ldg(width: u32, destination: u32, address: u32) -> Word {
    global(op(0x381, destination, address)).with(73, width).with(81, PT)
}

pub fn stg(width: u32, address: u32, data: u32) -> Word {
    global(op(0x386, 0, address)).with(73, width).b(data)
}

pub fn lds(width: u32, destination: u32, address: u32) -> Word {
    op(0x984, destination, address).with(73, width)
}

pub fn sts(width: u32, address: u32, data: u32) -> Word {
    op(0x388, 0, address).with(73, width).b(data)
}

pub fn ldl(width: u32, destination: u32, address: u32) -> Word {
    op(0x983, destination, address).with(73, width).with(84, 1)
}

pub fn stl(width: u32, address: u32, data: u32) -> Word {
    op(0x387, 0, address).with(73, width).with(84, 1).b(data)
}

pub fn ldc(width: u32, destination: u32, index: u32) -> Word {
    op(0xb82, destination, index).with(73, width)
}

/// The lanes in which `predicate` holds.
pub fn ballot(destination: u32, predicate: u32) -> Word {
    op(0x806, destination, 0).with(72, 1).with(81, PT).with(87, predicate)
}

pub fn bar() -> Word {
    op(0xb1d, 0, 0)
}

pub fn exit() -> Word {
    op(0x94d, 0, 0).with(87, PT)
}

/// `distance` counts instructions from this one.
fn relative(word: Word, distance: i32, bits: u32) -> Word {
    Word(word.0 | ((4 * (i128::from(distance) - 1)) as u128 & ((1 << bits) - 1)) << 34)
}

pub fn bra(distance: i32) -> Word {
    relative(op(0x947, 0, 0).with(87, PT), distance, 48)
}

pub fn bssy(barrier: u32, distance: i32) -> Word {
    relative(op(0x945, barrier, 0).with(87, PT), distance, 30)
}

pub fn bsync(barrier: u32) -> Word {
    op(0x941, barrier, 0).with(87, PT)
}

pub fn assemble(words: &[Word]) -> Vec<u8> {
    words.iter().flat_map(|word| word.0.to_le_bytes()).collect()
}

/// In [`with_records`], the registers with the record's address and the thread's number in its workgroup.
pub const RECORD: u32 = 16;
pub const THREAD: u32 = 18;
pub const RECORD_WORDS: usize = 16;
/// The first of the four registers and record words that are results.
pub const RESULT: u32 = 12;

/// A kernel in which each thread of one workgroup has a record of 16 words, from the address in the
/// first 8 bytes of the arguments. R0 to R11 are loaded from it before `body`, and R12 to R15 stored after.
pub fn with_records(body: &[Word]) -> Vec<u8> {
    let address = op(0x625, RECORD, THREAD).constant(0, 0).c(19).with(81, PT);
    let loads = [0, 4, 8].map(|first| ldg(width::B128, first, RECORD).offset(4 * first as i32));
    let end = [stg(width::B128, RECORD, RESULT).offset(4 * RESULT as i32), exit()];
    assemble(
        &[&[s2r(THREAD, 0x21), mov(19, 4 * RECORD_WORDS as u32), address], &loads[..], body, &end].concat(),
    )
}

/// An instruction of some generation.
pub trait Assembled: Sized {
    const ARCH: &str;
    /// See [`with_records`].
    fn with_records(body: &[Self]) -> Vec<u8>;
}

impl Assembled for Word {
    const ARCH: &str = "sm86";

    fn with_records(body: &[Word]) -> Vec<u8> {
        with_records(body)
    }
}
