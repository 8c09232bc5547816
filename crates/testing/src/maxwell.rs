//! Just enough of an sm_53 assembler for tests. Its bit positions are taken anew from NAK's encoder and
//! Ryujinx's decoder, and not from anywarp's.

use crate::asm::{Assembled, PT, RECORD, RECORD_WORDS, RESULT, RZ, THREAD, width};

/// The condition that always holds.
pub const ALWAYS: u32 = 15;

#[derive(Clone, Copy, Debug)]
pub struct Word {
    bits: u64,
    /// Where it branches, counted in instructions from itself.
    distance: Option<isize>,
}

/// An unguarded instruction with these bits on top, and these registers in the destination and the first source.
pub fn op(top: u32, destination: u32, a: u32) -> Word {
    Word { bits: 0, distance: None }.with(48, top).with(16, PT).with(0, destination).with(8, a)
}

impl Word {
    /// Sets the bits of `value` from `bit` up.
    pub fn with(self, bit: u32, value: u32) -> Word {
        Word { bits: self.bits | u64::from(value) << bit, ..self }
    }

    pub fn set(self, bit: u32) -> Word {
        self.with(bit, 1)
    }

    /// A register, or a long immediate.
    pub fn b(self, value: u32) -> Word {
        self.with(20, value)
    }

    /// A register, or a predicate with its negation.
    pub fn c(self, value: u32) -> Word {
        self.with(39, value)
    }

    /// A short immediate: an integer's low 20 bits, or a float's top ones.
    pub fn short(self, bits: u32) -> Word {
        self.with(20, bits & 0x7_ffff).with(56, bits >> 19 & 1)
    }

    pub fn constant(self, bank: u32, offset: u32) -> Word {
        self.with(34, bank).with(20, offset / 4)
    }

    pub fn cc(self) -> Word {
        self.set(47)
    }

    pub fn when(self, predicate: u32) -> Word {
        Word { bits: self.bits & !(15 << 16), ..self }.with(16, predicate)
    }

    pub fn unless(self, predicate: u32) -> Word {
        self.when(predicate | 8)
    }

    pub fn to(self, distance: isize) -> Word {
        Word { distance: Some(distance), ..self }
    }
}

pub fn mov(destination: u32, value: u32) -> Word {
    op(0x0100, destination, 0).b(value).with(12, 15)
}

pub fn add_immediate(destination: u32, a: u32, value: u32) -> Word {
    op(0x1c00, destination, a).b(value)
}

/// An unsigned comparison with an immediate.
pub fn isetp(predicate: u32, relation: u32, a: u32, value: u32) -> Word {
    op(0x3660, predicate << 3 | PT, a).short(value).c(PT).with(49, relation)
}

/// All ones or zero.
pub fn from_predicate(destination: u32, predicate: u32) -> Word {
    op(0x38a0, destination, RZ).short(u32::MAX).c(predicate | 8)
}

/// The lanes that are active.
pub fn active_lanes(destination: u32) -> Word {
    op(0x50d8, destination, 0).c(PT).with(45, PT).set(48)
}

pub fn control(top: u32) -> Word {
    op(top, ALWAYS, 0)
}

pub fn bra(distance: isize) -> Word {
    control(0xe240).to(distance)
}

pub fn exit() -> Word {
    control(0xe300)
}

/// Where an instruction lies, after the words of scheduling.
pub fn offset_of(index: usize) -> usize {
    8 * (index + index / 3 + 1)
}

pub fn assemble(words: &[Word]) -> Vec<u8> {
    const SCHEDULING: u64 = 0x001f_8000_fc00_07e0;
    let mut code = Vec::new();
    for (index, word) in words.iter().enumerate() {
        if index % 3 == 0 {
            code.extend(SCHEDULING.to_le_bytes());
        }
        let step = |distance| offset_of(index.strict_add_signed(distance)).wrapping_sub(offset_of(index) + 8);
        let relative = word.distance.map_or(0, step) as u32 & 0xff_ffff;
        code.extend(word.with(20, relative).bits.to_le_bytes());
    }
    code
}

/// How many instructions [`Assembled::with_records`] puts before a body.
pub const PROLOGUE: usize = 6;

impl Assembled for Word {
    const ARCH: &str = "sm53";

    fn with_records(body: &[Word]) -> Vec<u8> {
        let access = |top, data| op(top, data, RECORD).b(4 * data).set(45).with(48, width::B128);
        let start: [Word; PROLOGUE] = [
            op(0xf0c8, THREAD, 0).b(0x21),
            op(0x4c18, RECORD, THREAD).constant(0, 0).c((4 * RECORD_WORDS).ilog2()).cc(),
            op(0x4c10, RECORD + 1, RZ).constant(0, 4).set(43),
            access(0xeed0, 0),
            access(0xeed0, 4),
            access(0xeed0, 8),
        ];
        assemble(&[&start, body, &[access(0xeed8, RESULT), exit()]].concat())
    }
}
