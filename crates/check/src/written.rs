//! Which bytes have been written.

use crate::sites::Touch;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A bit for each byte.
pub struct Written(Box<[AtomicU64]>);

/// The first unwritten byte that matters to a read.
#[derive(Clone, Copy)]
pub(crate) struct Lack {
    pub offset: u64,
    /// Whether that thread reads written bytes too.
    pub is_partial: bool,
}

/// The words that a range of bytes has bits in, each with those bits.
#[inline]
fn words(Range { start, end }: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).filter(move |_| start < end).map(move |word| {
        let (below, above) = (start.saturating_sub(64 * word), (64 * word + 64).saturating_sub(end));
        (word as usize, u64::MAX << below & u64::MAX >> above)
    })
}

impl Written {
    pub fn none_of(bytes: u64) -> Self {
        Written((0..bytes.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn mark(&self, bytes: Range<u64>) {
        for (word, bits) in words(bytes).filter(|&(word, bits)| bits & !self.0[word].load(Relaxed) != 0) {
            self.0[word].fetch_or(bits, Relaxed);
        }
    }

    /// [`Written::mark`] where no other thread comes.
    #[inline]
    pub fn mark_alone(&mut self, bytes: Range<u64>) {
        words(bytes).for_each(|(word, bits)| *self.0[word].get_mut() |= bits);
    }

    fn has_any(&self, bytes: Range<u64>) -> bool {
        words(bytes).any(|(word, bits)| bits & self.0[word].load(Relaxed) != 0)
    }

    #[inline]
    pub fn first_gap(&self, bytes: Range<u64>) -> Option<u64> {
        words(bytes).find_map(|(word, bits)| {
            let missing = bits & !self.0[word].load(Relaxed);
            (missing != 0).then(|| 64 * word as u64 + u64::from(missing.trailing_zeros()))
        })
    }

    /// `bytes` are those of one or more threads in turn.
    #[inline]
    pub(crate) fn lack(&self, bytes: Range<u64>, touch: Touch) -> Option<Lack> {
        let gap = self.first_gap(bytes.clone()).filter(|_| touch.reads)?;
        let start_of = |offset: u64, size: u32| offset - (offset - bytes.start) % u64::from(size);
        let has_any = |start: u64, size: u32| self.has_any(start..bytes.end.min(start + u64::from(size)));
        let mut grains = (start_of(gap, touch.grain)..bytes.end).step_by(touch.grain as usize);
        let offset = grains.find(|&start| !has_any(start, touch.grain))?;
        Some(Lack { offset, is_partial: has_any(start_of(offset, touch.bytes), touch.bytes) })
    }
}
