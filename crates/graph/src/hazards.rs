//! Finds the launches that may overlap, so that one fills the device while another drains.

use anywarp_ir::overlap;
use std::ops::Range;

/// Longer runs would gain little, and each touch is compared with all before it.
const MAX_TOUCHES: usize = 64;

/// Bytes that a launch reads or writes.
#[derive(Clone)]
pub struct Touch {
    pub bytes: Range<u64>,
    pub writes: bool,
}

/// What the launches that may be running together touch.
#[derive(Default)]
pub struct Hazards(Vec<Touch>);

impl Hazards {
    /// Whether the next launch may join them. If not, it must wait for them all.
    pub fn admit(&mut self, touches: Vec<Touch>) -> bool {
        let clashes = |own: &Touch| {
            self.0.iter().any(|other| (own.writes || other.writes) && overlap(&own.bytes, &other.bytes))
        };
        let joins = (1..MAX_TOUCHES).contains(&self.0.len()) && !touches.iter().any(clashes);
        if !joins {
            self.0.clear();
        }
        self.0.extend(touches);
        joins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_waits_if_it_shares_a_byte_that_either_writes() {
        let mut hazards = Hazards::default();
        for (read, written, joins) in [
            (0..8, 8..16, false),
            (0..8, 16..24, true),
            // It reads what the last but one wrote.
            (15..16, 24..32, false),
            (8..15, 32..40, true),
            // It writes what another reads, and then what another writes.
            (40..48, 14..15, false),
            (40..48, 14..15, false),
            (24..32, 0..8, true),
        ] {
            let touches =
                vec![Touch { bytes: read.clone(), writes: false }, Touch { bytes: written, writes: true }];
            assert_eq!(hazards.admit(touches), joins, "{read:?}");
        }
    }
}
