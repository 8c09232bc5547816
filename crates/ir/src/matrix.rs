//! Warp-wide matrix products, and how their matrices are spread over the lanes.

use crate::attribute::{Attribute, Words, records};
use crate::keywords;
use serde::{Deserialize, Serialize};

keywords! {
    pub enum MatrixShape {
        M8N8K16 = "m8n8k16", M8N8K32 = "m8n8k32", M16N8K8 = "m16n8k8", M16N8K16 = "m16n8k16",
        M16N8K32 = "m16n8k32", M16N8K64 = "m16n8k64",
    }

    pub enum MatrixElement {
        F16 = "f16", BF16 = "bf16", F32 = "f32", U4 = "u4", S4 = "s4", U8 = "u8", S8 = "s8", S32 = "s32",
        /// A 32-bit sum that is clamped instead of wrapping.
        SaturatingS32 = "s32sat",
    }
}

records! {
    /// `a * b + c`, where the result is like `c`. B counts as transposed, so a row of A or B runs along K.
    #[derive(Serialize, Deserialize)]
    pub struct MatrixProduct { a: Fragment, b: Fragment, c: Fragment }
}

/// What one bit of an element's place says about the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Digit {
    /// It is this bit of the row's number.
    Row(u32),
    Column(u32),
    /// Nothing: both places hold the same element. A result is unspecified if they differ.
    Copy,
}

/// Where a matrix lies in a warp. An element's place is its slot and its lane, each as digits from the
/// lowest up. A lane's slots fill its words from the lowest bit up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub slots: Vec<Digit>,
    pub lanes: Vec<Digit>,
}

/// An element's row and column.
pub type Cell = [u32; 2];

/// A matrix's type and [`Layout`]. Its text is `f16.c0r3_c1c2r0r1r2`: the slots, then the lanes, with `x` for a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fragment {
    pub element: MatrixElement,
    /// Four bits for each digit, to keep an [`Op`](crate::Op) small.
    packed: [u32; 2],
}

const SIDE_DIGITS: u32 = 7;
const MAX_DIGITS: usize = 8;

impl MatrixElement {
    pub fn bits(self) -> u32 {
        match self {
            Self::U4 | Self::S4 => 4,
            Self::U8 | Self::S8 => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 | Self::S32 | Self::SaturatingS32 => 32,
        }
    }

    pub fn wrapping(self) -> Self {
        if self == Self::SaturatingS32 { Self::S32 } else { self }
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U4 | Self::U8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32)
    }
}

impl Digit {
    /// The digits of a row's or a column's number, as `kind` says, from one bit to before another.
    pub fn run(kind: fn(u32) -> Digit, bits: std::ops::Range<u32>) -> Vec<Digit> {
        bits.map(kind).collect()
    }

    /// The element whose numbers have only this digit set.
    pub fn cell(self) -> Cell {
        match self {
            Digit::Row(bit) => [1 << bit, 0],
            Digit::Column(bit) => [0, 1 << bit],
            Digit::Copy => [0, 0],
        }
    }

    pub fn transposed(self) -> Digit {
        match self {
            Digit::Row(bit) => Digit::Column(bit),
            Digit::Column(bit) => Digit::Row(bit),
            Digit::Copy => Digit::Copy,
        }
    }

    fn code(self) -> Option<u32> {
        match self {
            Digit::Row(bit) => (bit < SIDE_DIGITS).then(|| 1 + bit),
            Digit::Column(bit) => (bit < SIDE_DIGITS).then(|| 1 + SIDE_DIGITS + bit),
            Digit::Copy => Some(1 + 2 * SIDE_DIGITS),
        }
    }

    fn from_code(code: u32) -> Option<Digit> {
        Some(match code.checked_sub(1)? {
            bit if bit < SIDE_DIGITS => Digit::Row(bit),
            bit if bit < 2 * SIDE_DIGITS => Digit::Column(bit - SIDE_DIGITS),
            _ => Digit::Copy,
        })
    }
}

/// The part of an element's row and column that `digits` give for the slot or lane `index`.
pub fn cell_at(digits: &[Digit], index: u32) -> Cell {
    let set = (0..).zip(digits).filter(|(bit, _)| index >> bit & 1 == 1);
    set.fold([0, 0], |cell, (_, digit)| merge_cells(cell, digit.cell()))
}

/// The first slot or lane that has an element.
pub fn index_of(digits: &[Digit], [row, column]: Cell) -> u32 {
    let is_set = |[in_row, in_column]: Cell| row & in_row | column & in_column != 0;
    (0..).zip(digits).map(|(bit, digit)| u32::from(is_set(digit.cell())) << bit).sum()
}

pub fn merge_cells(one: Cell, other: Cell) -> Cell {
    [one[0] | other[0], one[1] | other[1]]
}

impl Layout {
    /// As in the PTX manual's `mma`. A row belongs to the four lanes of quad `row % 8`, which take turns holding a `run` of
    /// adjacent elements.
    pub fn of_ptx(rows: u32, columns: u32, run: u32) -> Layout {
        let [rows, columns, run] = [rows, columns, run].map(u32::ilog2);
        let slots = [
            Digit::run(Digit::Column, 0..run),
            Digit::run(Digit::Row, 3..rows),
            Digit::run(Digit::Column, run + 2..columns),
        ];
        let lanes = [Digit::run(Digit::Column, run..run + 2), Digit::run(Digit::Row, 0..3)];
        Layout { slots: slots.concat(), lanes: lanes.concat() }
    }

    pub fn digits(&self) -> impl Iterator<Item = Digit> {
        self.slots.iter().chain(&self.lanes).copied()
    }

    pub fn has(&self, digit: Digit) -> bool {
        digit != Digit::Copy && self.digits().any(|own| own == digit)
    }

    /// The numbers of rows and of columns.
    pub fn size(&self) -> Cell {
        self.digits().map(Digit::cell).fold([0, 0], merge_cells).map(|last| last + 1)
    }

    pub fn cell(&self, slot: u32, lane: u32) -> Cell {
        merge_cells(cell_at(&self.slots, slot), cell_at(&self.lanes, lane))
    }

    /// The slot and the lane of an element. Of its copies, this is the one nearest to `reader`.
    pub fn locate(&self, cell: Cell, reader: u32) -> (u32, u32) {
        let copies: u32 =
            (0..).zip(&self.lanes).map(|(bit, &digit)| u32::from(digit == Digit::Copy) << bit).sum();
        (index_of(&self.slots, cell), index_of(&self.lanes, cell) | reader & copies)
    }

    /// Whether it has each element of a matrix, and no lane has one twice.
    fn is_whole(&self) -> bool {
        let ([rows, columns], count) =
            (self.size(), self.digits().filter(|&digit| digit != Digit::Copy).count());
        rows * columns == 1 << count
            && self.digits().map(Digit::cell).fold([0, 0], |sum, cell| [sum[0] + cell[0], sum[1] + cell[1]])
                == [rows - 1, columns - 1]
            && !self.slots.contains(&Digit::Copy)
    }
}

impl Fragment {
    /// `None` unless the layout holds a whole matrix of at most 128 by 128, in whole words.
    pub fn new(element: MatrixElement, layout: &Layout) -> Option<Fragment> {
        let pack = |digits: &[Digit]| {
            digits
                .iter()
                .try_rfold(0u32, |packed, digit| Some(packed << 4 | digit.code()?))
                .filter(|_| digits.len() <= MAX_DIGITS)
        };
        let packed = [pack(&layout.slots)?, pack(&layout.lanes)?];
        (layout.is_whole() && element.bits() << layout.slots.len() >= 32)
            .then_some(Fragment { element, packed })
    }

    pub fn layout(self) -> Layout {
        let [slots, lanes] = self.packed.map(|packed| {
            (0..u32::BITS).step_by(4).map_while(|shift| Digit::from_code(packed >> shift & 0xf)).collect()
        });
        Layout { slots, lanes }
    }

    /// How many 32-bit words each lane holds.
    pub fn words(self) -> usize {
        let slot_digits = (u32::BITS - self.packed[0].leading_zeros()).div_ceil(4);
        (self.element.bits() << slot_digits) as usize / 32
    }
}

impl Attribute for Fragment {
    fn print(&self, out: &mut String) {
        self.element.print(out);
        let Layout { slots, lanes } = self.layout();
        for (mark, digits) in [('.', slots), ('_', lanes)] {
            out.push(mark);
            out.extend(digits.into_iter().map(|digit| match digit {
                Digit::Row(bit) => format!("r{bit}"),
                Digit::Column(bit) => format!("c{bit}"),
                Digit::Copy => "x".to_owned(),
            }));
        }
    }

    fn parse(words: &mut Words) -> Option<Self> {
        let digits = |text: &str| {
            let (mut letters, mut digits) = (text.chars(), Vec::new());
            while let Some(letter) = letters.next() {
                digits.push(match letter {
                    'r' => Digit::Row(letters.next()?.to_digit(10)?),
                    'c' => Digit::Column(letters.next()?.to_digit(10)?),
                    'x' => Digit::Copy,
                    _ => return None,
                });
            }
            Some(digits)
        };
        let (element, (slots, lanes)) = (MatrixElement::parse(words)?, words.next()?.split_once('_')?);
        Fragment::new(element, &Layout { slots: digits(slots)?, lanes: digits(lanes)? })
    }
}

impl MatrixProduct {
    /// The PTX manual's `mma`, if it has this form.
    pub fn of_ptx(shape: MatrixShape, [a, b, c]: [MatrixElement; 3]) -> Option<Self> {
        let (m, k) = match shape {
            MatrixShape::M8N8K16 => (8, 16),
            MatrixShape::M8N8K32 => (8, 32),
            MatrixShape::M16N8K8 => (16, 8),
            MatrixShape::M16N8K16 => (16, 16),
            MatrixShape::M16N8K32 => (16, 32),
            MatrixShape::M16N8K64 => (16, 64),
        };
        let fragment =
            |element, rows, columns, run| Fragment::new(element, &Layout::of_ptx(rows, columns, run));
        let run = 32 / a.bits();
        let product = MatrixProduct {
            a: fragment(a, m, k, run)?,
            b: fragment(b, 8, k, run)?,
            c: fragment(c, m, 8, 2)?,
        };
        ([4 * run, 8 * run].contains(&k) && product.is_valid(32)).then_some(product)
    }

    pub fn fragments(self) -> [Fragment; 3] {
        [self.a, self.b, self.c]
    }

    /// The operands of A, B and C.
    pub fn split<T>(self, operands: &[T]) -> [&[T]; 3] {
        let (a, rest) = operands.split_at(self.a.words());
        let (b, c) = rest.split_at(self.b.words());
        [a, b, c]
    }

    /// M, N and K.
    pub fn size(self) -> [u32; 3] {
        let ([m, n], [_, k]) = (self.c.layout().size(), self.a.layout().size());
        [m, n, k]
    }

    pub fn is_float(self) -> bool {
        self.a.element.is_float()
    }

    pub fn is_valid(self, warp_width: u32) -> bool {
        use MatrixElement::*;
        let types = matches!(
            (self.a.element, self.b.element, self.c.element),
            (F16, F16, F16 | F32)
                | (BF16, BF16, F32)
                | (U4 | S4, U4 | S4, S32 | SaturatingS32)
                | (U8 | S8, U8 | S8, S32 | SaturatingS32)
        );
        let ([m, n, k], layouts) = (self.size(), self.fragments().map(Fragment::layout));
        types
            && layouts.iter().all(|layout| 1 << layout.lanes.len() == warp_width)
            && layouts.map(|layout| layout.size()) == [[m, k], [n, k], [m, n]]
    }
}
