//! Named sets of bits in an instruction word.

use std::ops::Range;

/// The bits need not be adjacent; the lowest is the value's lowest.
#[derive(Clone, Copy, Debug)]
pub struct Field(pub u128);

pub const fn bits(range: Range<u32>) -> Field {
    Field(u128::MAX >> (128 - (range.end - range.start)) << range.start)
}

pub const fn bit(index: u32) -> Field {
    Field(1 << index)
}

impl Field {
    pub const fn and(self, more: Field) -> Field {
        Field(self.0 | more.0)
    }

    /// For a field of at most 64 bits.
    pub fn read(self, word: u128) -> u64 {
        self.read_wide(word) as u64
    }

    pub fn read_wide(self, word: u128) -> u128 {
        let (mut rest, mut value, mut filled) = (self.0, 0, 0);
        while rest != 0 {
            let start = rest.trailing_zeros();
            let run = bits(start..start + (rest >> start).trailing_ones()).0;
            value |= (word & run) >> start << filled;
            filled += run.count_ones();
            rest &= !run;
        }
        value
    }

    pub fn read_signed(self, word: u128) -> i64 {
        let spare = 64 - self.0.count_ones();
        (self.read(word) << spare) as i64 >> spare
    }
}

/// Lists the bits, as in `72, 74`.
impl std::fmt::Display for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let indices: Vec<String> =
            (0..128).filter(|index| self.0 >> index & 1 == 1).map(|index| index.to_string()).collect();
        f.write_str(&indices.join(", "))
    }
}
