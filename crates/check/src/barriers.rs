//! Which threads wait at which barrier.

use crate::lanes::{Lanes, ones};
use crate::order::Stamp;

use crate::reporter::Reporter;

/// Some lanes that wait at one barrier.
struct Arrival {
    stamp: Stamp,
    first_thread: u32,
    lanes: u64,
}

impl Arrival {
    fn threads(&self) -> impl Iterator<Item = u32> {
        ones(self.lanes).map(|lane| self.first_thread + lane)
    }

    fn first(&self) -> Stamp {
        self.stamp.by(self.first_thread + self.lanes.trailing_zeros())
    }
}

#[derive(Default)]
pub struct Barriers(Vec<Arrival>);

impl Barriers {
    pub fn arrive(&mut self, stamp: Stamp, lanes: &Lanes) {
        self.0.push(Arrival { stamp, first_thread: lanes.first_thread, lanes: lanes.active });
    }

    /// Says whether these are the first lanes to go on, so that all threads have now arrived or exited.
    pub fn leave(&mut self, lanes: &Lanes, threads: u32, reporter: &mut Reporter) -> bool {
        let waited = |arrival: &&Arrival| {
            arrival.first_thread == lanes.first_thread && arrival.lanes & lanes.active != 0
        };
        let Some(present) = self.0.iter().find(waited) else { return false };
        let is_here = |arrival: &&Arrival| arrival.stamp.site() == present.stamp.site();
        let count: u32 = self.0.iter().filter(is_here).map(|arrival| arrival.lanes.count_ones()).sum();
        if count < threads {
            let mut others = self.0.iter().filter(|arrival| !is_here(arrival)).peekable();
            if others.peek().is_none() {
                let mut waiting: Vec<u32> = self.0.iter().flat_map(Arrival::threads).collect();
                waiting.sort_unstable();
                let gone = (0..)
                    .zip(waiting)
                    .find(|(thread, waiting)| thread != waiting)
                    .map_or(count, |(thread, _)| thread);
                reporter.partial_barrier(count, present.first(), present.stamp.by(gone), true);
            }
            others.for_each(|other| reporter.partial_barrier(count, present.first(), other.first(), false));
        }
        self.0.clear();
        true
    }
}
