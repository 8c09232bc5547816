//! Tests a recording's guesses about pointers, by replaying it on the CPU engine.
//!
//! Memory does not say which of its bytes are pointers. A pointer that was missed still holds its old address, where
//! the engine stops the kernel. A number that was taken for a pointer changes with the allocation that it seems to
//! point into, and so changes the result.

use super::manifest::{Doubt, Patch, Place};
use super::{Capture, Contents};
use crate::{Buffer, Device, ErrorKind, Kernel, Result, load_kernel};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

/// The program waits for each replay, and its kernel may in turn wait for the program.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// Each group of guesses costs a replay.
const MAX_GROUPS: usize = 16;
/// How often two replays must give their results again before the difference is not put down to timing.
const REPEATS: usize = 3;

/// Where pointers lie.
pub type Places = BTreeSet<(Place, u64)>;

pub struct Trial {
    capture: Capture,
    kernel: Kernel,
    /// Every replay uses these, so that addresses which the kernel stores are the same in each.
    buffers: BTreeMap<u64, Buffer>,
    /// That of the replay with every guess.
    outcome: Result<Contents>,
}

/// What the trial says of the guesses.
#[derive(Default)]
pub struct Verdict {
    /// Those that are plain numbers.
    pub wrong: Places,
    pub doubt: Option<Doubt>,
}

impl Verdict {
    pub fn doubting(doubt: Doubt) -> Self {
        Verdict { wrong: Places::new(), doubt: Some(doubt) }
    }
}

/// Each guess alone if there are few, or else those of each allocation together, or else all as one.
fn groups(guesses: &Places) -> Vec<Places> {
    let mut by_place = BTreeMap::<Place, Places>::new();
    for &guess in guesses {
        by_place.entry(guess.0).or_default().insert(guess);
    }
    if guesses.len() <= MAX_GROUPS {
        guesses.iter().map(|&guess| Places::from([guess])).collect()
    } else if by_place.len() <= MAX_GROUPS {
        by_place.into_values().collect()
    } else {
        vec![guesses.clone()]
    }
}

impl Trial {
    /// Replays the capture in `folder`, on a device that cannot reach the program's memory.
    pub fn new(folder: &Path, original: &Kernel) -> Result<Trial> {
        let device = Device::open("cpu")?;
        device.on_print(|_, _| {});
        device.on_notice(|_| {});
        let capture = Capture::open(folder)?.timeout(TIME_LIMIT);
        let kernel = load_kernel(&device, original.program().clone());
        let buffers = capture.allocate(&device)?;
        let mut trial = Trial { capture, kernel, buffers, outcome: Ok(Contents::new()) };
        trial.outcome = trial.without(&Places::new());
        Ok(trial)
    }

    pub fn faults(&self) -> bool {
        self.outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Fault)
    }

    /// The result of a replay that leaves the bytes at `numbers` as they were recorded.
    fn without(&self, numbers: &Places) -> Result<Contents> {
        let is_pointer = |patch: &&Patch| !numbers.contains(&(patch.place, patch.offset));
        let patches = self.capture.patches.iter().filter(is_pointer);
        let replay = self.capture.run_in(
            &self.buffers,
            patches,
            |launch| self.kernel.launch(launch),
            |_| Ok(Vec::new()),
        )?;
        Ok(replay.allocations)
    }

    /// `after` is what the launch itself left.
    pub fn judge(&self, guesses: &Places, after: &Contents) -> Verdict {
        let with_all = match &self.outcome {
            _ if self.faults() => return Verdict::doubting(Doubt::Stray),
            _ if guesses.is_empty() => return Verdict::default(),
            Ok(result) if result == after => return Verdict::default(),
            Ok(result) => result,
            Err(_) => return Verdict::doubting(Doubt::Untried),
        };
        // The result may also differ by a GPU's rounding, by timing, or by an address that the kernel stores. What
        // the kernel cannot run without is a pointer for certain.
        let unproven: Places =
            groups(guesses).into_iter().filter(|group| self.without(group).is_ok()).flatten().collect();
        if unproven.is_empty() {
            return Verdict::default();
        }
        let Ok(with_proven) = self.without(&unproven) else { return Verdict::doubting(Doubt::Untried) };
        if with_proven == *after {
            return Verdict { wrong: unproven, doubt: None };
        }
        if with_proven == *with_all {
            return Verdict::default();
        }
        let repeats =
            |numbers: &Places, result: &Contents| self.without(numbers).is_ok_and(|again| again == *result);
        let is_steady =
            (0..REPEATS).all(|_| repeats(&Places::new(), with_all) && repeats(&unproven, &with_proven));
        Verdict::doubting(if is_steady { Doubt::Ambiguous } else { Doubt::Untried })
    }
}
