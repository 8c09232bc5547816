//! A quick test of whether two threads may have met at a word of shared memory since the last barrier.

use crate::lanes::{Lanes, ones};

use crate::class::Class;
use anywarp_ir::MAX_THREADS;

const WORD_BYTES: u32 = 4;

// A word's tag has, from the lowest bit up: the thread that accessed it, whether others did too, the
// classes of all those accesses, and their interval between barriers.
const THREAD: u32 = MAX_THREADS - 1;
const BY_OTHERS: u32 = MAX_THREADS;
const READ: u32 = BY_OTHERS << 1;
const ATOMIC: u32 = BY_OTHERS << 2;
const INTERVAL: u32 = BY_OTHERS << 3;
/// A write counts as both classes, since it races with either.
const SUSPECT: u32 = BY_OTHERS | READ | ATOMIC;

pub struct Screen {
    tags: Vec<u32>,
    /// A multiple of [`INTERVAL`], and no less than in any tag.
    interval: u32,
}

impl Screen {
    pub fn new(bytes: u32) -> Self {
        Screen { tags: vec![0; bytes.div_ceil(WORD_BYTES) as usize], interval: INTERVAL }
    }

    pub fn barrier(&mut self) {
        self.interval = self.interval.checked_add(INTERVAL).unwrap_or_else(|| {
            self.tags.fill(0);
            INTERVAL
        });
    }

    /// Takes note of accesses within its bytes, and says whether it is sure that they race with none so far.
    pub fn passes(&mut self, lanes: &Lanes, each: u32, class: Class) -> bool {
        let classes = match class {
            Class::Read => READ,
            Class::Atomic => ATOMIC,
            Class::Write | Class::Signal => READ | ATOMIC,
        };
        let (interval, tags, mut is_suspect) = (self.interval, &mut self.tags[..], false);
        for lane in ones(lanes.active) {
            let (address, own) = (lanes.low[lane as usize], interval | classes | (lanes.first_thread + lane));
            let (mut word, last) = (address / WORD_BYTES, (address + each - 1) / WORD_BYTES);
            loop {
                let tag = &mut tags[word as usize];
                let joined = *tag | classes | (BY_OTHERS * u32::from((*tag ^ own) & THREAD != 0));
                *tag = std::hint::select_unpredictable(*tag < interval, own, joined);
                is_suspect |= *tag & SUSPECT == SUSPECT;
                if word == last {
                    break;
                }
                word += 1;
            }
        }
        !is_suspect
    }
}
