//! A batch's registers, which are made of *rows* of 16 words.
//!
//! Places are checked as they are handed out, and not again as steps use them.
#![allow(unsafe_code)]

use anywarp_ir::{Error, Result};
use std::marker::PhantomData;

/// Lanes in a row.
pub const ROW: usize = 16;
/// Enough lanes to make up for dispatching a step, and few enough for the registers to stay in cache.
pub const MAX_ROWS: usize = 16;

pub type Words = [u32; ROW];
pub const LANE_NUMBERS: Words = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// One bit for each lane of a row.
pub type Bits = u16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[allow(dead_code, reason = "read through `File`")] Words);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A word for each lane.
    Varying,
    /// One word, repeated through a row that stands for all rows. So no step needs a scalar variant.
    Uniform,
    /// A bit for each lane, all in one row. A uniform truth fills that row.
    Mask,
}

/// An offset in bytes, with the lowest bit set if the register is [`Class::Varying`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Register(u32);

/// A row's number, which is below [`MAX_ROWS`].
#[derive(Clone, Copy)]
pub struct Row(usize);

impl Row {
    pub const FIRST: Row = Row(0);

    #[inline(always)]
    pub fn of_lane(lane: usize) -> Row {
        Row(lane / ROW % MAX_ROWS)
    }

    #[inline(always)]
    pub fn first_lane(self) -> usize {
        self.0 * ROW
    }

    /// `rows` has a bit for each row.
    #[inline(always)]
    pub fn is_in(self, rows: u32) -> bool {
        rows >> self.0 & 1 != 0
    }
}

/// How many rows a step works on: one if it is uniform, and otherwise the batch's, which are an even number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rows(u8);

impl Rows {
    pub const ONE: Rows = Rows(1);

    pub fn of_width(lanes: u32) -> Rows {
        Rows((lanes as usize / ROW).min(MAX_ROWS) as u8)
    }

    #[inline(always)]
    pub fn lanes(self) -> usize {
        usize::from(self.0) * ROW
    }

    /// A bit for each.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        (1 << self.0) - 1
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Row> {
        (0..self.0.into()).map(Row)
    }

    /// Gives `visit` each row, and whether there are several. There must be a multiple of `UNROLL`.
    ///
    /// Every taken branch pushes an earlier step out of the history from which the processor predicts the next.
    #[inline(always)]
    pub fn for_each<const UNROLL: usize>(self, mut visit: impl FnMut(Row, bool)) {
        if UNROLL == 1 && self == Rows::ONE {
            return visit(Row::FIRST, false);
        }
        let mut row = 0;
        loop {
            for _ in 0..UNROLL {
                visit(Row(row), true);
                row += 1;
            }
            if row >= usize::from(self.0) {
                break;
            }
        }
    }
}

/// The numbers of the bits that are set, in order.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let number = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        number
    })
}

const MASK_WORDS: usize = MAX_ROWS * ROW / 64;
/// What [`Lanes::list`] needs, since it writes eight numbers at a time.
pub const LIST_ROOM: usize = MAX_ROWS * ROW + 8;
const _: () = assert!(MAX_ROWS * ROW <= 1 << u8::BITS);

/// A set of a batch's lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lanes([u64; MASK_WORDS]);

impl Lanes {
    #[inline(always)]
    fn all(rows: Rows) -> Lanes {
        static ALL: [Lanes; MAX_ROWS + 1] = {
            let (mut all, mut lane) = ([Lanes([0; MASK_WORDS]); MAX_ROWS + 1], 0);
            while lane < MAX_ROWS * ROW {
                if lane % ROW == 0 {
                    all[lane / ROW + 1] = all[lane / ROW];
                }
                all[lane / ROW + 1].0[lane / 64] |= 1 << (lane % 64);
                lane += 1;
            }
            all
        };
        ALL[usize::from(rows.0).min(MAX_ROWS)]
    }

    #[inline(always)]
    pub fn is_all(self, rows: Rows) -> bool {
        self == Lanes::all(rows)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.into_iter().fold(0, |all, word| all | word) == 0
    }

    /// The bits of 64 lanes at a time, each with the number of the first.
    #[inline(always)]
    pub fn words(self) -> impl Iterator<Item = (usize, u64)> {
        (0..MASK_WORDS).map(move |index| (64 * index, self.0[index]))
    }

    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        self.words().find(|&(_, word)| word != 0).map(|(first, word)| first + word.trailing_zeros() as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(first, word)| ones(word).map(move |lane| first + lane))
    }

    /// Whether all lanes of some row are in the set.
    #[inline(always)]
    pub fn has_whole_row(self) -> bool {
        // Adding 1 to a row clears its top bit only if all its bits are set, or if a lower row carries.
        const LOWEST: u64 = u64::MAX / Bits::MAX as u64;
        let cleared = self.0.into_iter().fold(0, |all, word| all | word & !word.wrapping_add(LOWEST));
        cleared & LOWEST << (ROW - 1) != 0
    }

    /// The lanes' numbers, in order. Unlike a loop over the bits, this has few branches to mispredict.
    #[inline(always)]
    pub fn list(self, room: &mut [u8; LIST_ROOM]) -> &[u8] {
        /// The numbers of the bits that are set in each byte, a byte for each.
        static NUMBERS: [u64; 256] = {
            let (mut numbers, mut byte) = ([0; 256], 1usize);
            while byte < numbers.len() {
                numbers[byte] = numbers[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
                byte += 1;
            }
            numbers
        };
        let mut count = 0;
        for (first, word) in self.words().filter(|&(_, word)| word != 0) {
            for (index, byte) in word.to_le_bytes().into_iter().enumerate() {
                let numbers = NUMBERS[usize::from(byte)] + u64::from_ne_bytes([(first + 8 * index) as u8; 8]);
                room[usize::from(count as u8)..][..8].copy_from_slice(&numbers.to_le_bytes());
                count += byte.count_ones() as usize;
            }
        }
        &room[..count]
    }
}

/// The memory of a batch's registers. [`MAX_ROWS`] rows follow the start of each.
#[derive(Clone)]
pub struct Storage {
    lines: Vec<Line>,
    rows: Rows,
}

impl Storage {
    pub fn new(rows: Rows) -> Self {
        Storage { lines: vec![Line([0; ROW]); MAX_ROWS], rows }
    }

    /// Adds a register that starts with `word` in each place.
    pub fn add(&mut self, class: Class, word: u32) -> Result<Register> {
        let (first, is_varying) = (self.lines.len() - MAX_ROWS, class == Class::Varying);
        let offset = u32::try_from(first * size_of::<Line>())
            .map_err(|_| Error::limit("the kernel has too many live values for the CPU engine"))?;
        let count = if is_varying { self.rows.0.into() } else { 1 };
        self.lines.splice(first..first, std::iter::repeat_n(Line([word; ROW]), count));
        Ok(Register(offset | u32::from(is_varying)))
    }

    /// # Safety
    /// The file is used only with registers that were added to this storage, or to one that it is a clone of.
    pub unsafe fn file(&mut self) -> File<'_> {
        File(self.lines.as_mut_ptr().cast(), PhantomData)
    }
}

#[derive(Clone, Copy)]
pub struct File<'a>(*mut u8, PhantomData<&'a mut Storage>);

impl File<'_> {
    /// Points to a whole, aligned line of the storage.
    #[inline(always)]
    fn line(self, Register(register): Register, Row(row): Row) -> *mut Line {
        let stride = (register & 1) as usize * size_of::<Line>();
        self.0.wrapping_add((register & !1) as usize + row * stride).cast()
    }

    #[inline(always)]
    pub fn read(self, register: Register, row: Row) -> Words {
        // SAFETY: see `line`.
        unsafe { self.line(register, row).read().0 }
    }

    #[inline(always)]
    pub fn write(self, register: Register, row: Row, words: Words) {
        // SAFETY: see `line`.
        unsafe { self.line(register, row).write(Line(words)) }
    }

    /// The word of one of a row's lanes.
    #[inline(always)]
    pub fn row_word(self, register: Register, row: Row, lane: usize) -> u32 {
        // SAFETY: the word is inside the line.
        unsafe { self.line(register, row).cast::<u32>().add(lane % ROW).read() }
    }

    #[inline(always)]
    pub fn set_row_word(self, register: Register, row: Row, lane: usize, word: u32) {
        // SAFETY: the word is inside the line.
        unsafe { self.line(register, row).cast::<u32>().add(lane % ROW).write(word) }
    }

    /// Points to a word of the storage. `lane` counts from the start of the batch.
    #[inline(always)]
    fn place(self, register: Register, lane: usize) -> *mut u32 {
        let lane_bits = (register.0 & 1) as usize * (MAX_ROWS * ROW - 1);
        self.line(register, Row::FIRST).cast::<u32>().wrapping_add(lane & lane_bits)
    }

    #[inline(always)]
    pub fn word(self, register: Register, lane: usize) -> u32 {
        // SAFETY: see `place`.
        unsafe { self.place(register, lane).read() }
    }

    #[inline(always)]
    pub fn set_word(self, register: Register, lane: usize, word: u32) {
        // SAFETY: see `place`.
        unsafe { self.place(register, lane).write(word) }
    }

    #[inline(always)]
    pub fn uniform(self, register: Register) -> u32 {
        self.word(register, 0)
    }

    /// A row's part of a mask.
    #[inline(always)]
    pub fn bits(self, mask: Register, Row(row): Row) -> Bits {
        // SAFETY: the bits of all rows take up half of the line.
        unsafe { self.line(mask, Row::FIRST).cast::<Bits>().add(row).read() }
    }

    #[inline(always)]
    pub fn set_bits(self, mask: Register, Row(row): Row, bits: Bits) {
        // SAFETY: as for `bits`.
        unsafe { self.line(mask, Row::FIRST).cast::<Bits>().add(row).write(bits) }
    }

    #[inline(always)]
    pub fn set_lanes(self, mask: Register, words: [u64; MASK_WORDS]) {
        // SAFETY: as for `bits`.
        unsafe { self.line(mask, Row::FIRST).cast::<[u64; MASK_WORDS]>().write(words) }
    }

    /// The lanes of `rows` in which a mask holds.
    #[inline(always)]
    pub fn lanes(self, mask: Register, rows: Rows) -> Lanes {
        // SAFETY: as for `bits`.
        let words = unsafe { self.line(mask, Row::FIRST).cast::<[u64; MASK_WORDS]>().read() };
        Lanes(std::array::from_fn(|index| words[index] & Lanes::all(rows).0[index]))
    }
}

/// `std::array::from_fn`, in a form that is sure to be inlined into a function with vector features.
#[inline(always)]
pub fn each_lane(mut word: impl FnMut(usize) -> u32) -> Words {
    let mut words = [0; ROW];
    for (lane, slot) in words.iter_mut().enumerate() {
        *slot = word(lane);
    }
    words
}
