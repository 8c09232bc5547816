//! Which bytes have been written.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A bit for each byte.
pub struct Written(Box<[AtomicU64]>);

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

    pub fn unmark(&mut self, bytes: Range<u64>) {
        words(bytes).for_each(|(word, bits)| *self.0[word].get_mut() &= !bits);
    }

    /// A quick test, which may say no wrongly. `count` is less than 64.
    #[inline]
    pub fn has_all(&self, start: u64, count: u32) -> bool {
        let wanted = (1 << count) - 1;
        self.0[start as usize / 64].load(Relaxed) >> (start % 64) & wanted == wanted
    }

    pub fn has_any(&self, bytes: Range<u64>) -> bool {
        words(bytes).any(|(word, bits)| bits & self.0[word].load(Relaxed) != 0)
    }

    #[inline]
    pub fn first_gap(&self, bytes: Range<u64>) -> Option<u64> {
        words(bytes).find_map(|(word, bits)| {
            let missing = bits & !self.0[word].load(Relaxed);
            (missing != 0).then(|| 64 * word as u64 + u64::from(missing.trailing_zeros()))
        })
    }
}
