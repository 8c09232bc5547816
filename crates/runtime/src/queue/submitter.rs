//! Groups commands into submissions, and gives them back with their outcomes, in order.

use super::command::{Action, Command, Need};
use crate::device::Backend;
use crate::gpu_kernel::Dispatches;
use crate::{Device, Prepared, Result};
use anywarp_vulkan::{Engine, Recording, Submission};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// With this many, the device is never short of work while the host records.
const MAX_IN_FLIGHT: usize = 3;
/// The most commands in a submission, by how many are in flight. An idle device gets its first ones soon.
const MAX_COMMANDS: [usize; MAX_IN_FLIGHT] = [12, 64, 256];
/// A desktop resets a GPU that spends about two seconds on one submission.
pub const MAX_SUBMISSION_TIME: Duration = Duration::from_millis(100);

/// Takes the outcome of a command, in place of the queue's own record.
pub(super) type Afterwards = Box<dyn FnOnce(Result<()>) + Send>;

pub(super) struct Entry {
    pub command: Command,
    pub afterwards: Option<Afterwards>,
}

struct Batch {
    /// `None` if its commands need nothing of the device.
    submission: anywarp_ir::Result<Option<Arc<Submission>>>,
    entries: Vec<Entry>,
    _transfers: Vec<Dispatches>,
    start: Instant,
}

pub(super) struct Submitter {
    device: Device,
    in_flight: VecDeque<Batch>,
}

impl From<Command> for Entry {
    fn from(command: Command) -> Self {
        Entry { command, afterwards: None }
    }
}

fn expected_time(command: &Command) -> Duration {
    let launch = command.prepared().and_then(Prepared::recordable);
    launch.map_or(Duration::ZERO, |(kernel, dispatches)| kernel.expected_time(dispatches))
}

impl Batch {
    fn submission(&self) -> Option<&Arc<Submission>> {
        self.submission.as_ref().ok()?.as_ref()
    }

    /// Shares the time that it took among its launches, as they were expected to.
    fn learn_times(&self) {
        let expected: Duration = self.entries.iter().map(|entry| expected_time(&entry.command)).sum();
        let factor = self.start.elapsed().div_duration_f64(expected);
        let launches = self.entries.iter().filter_map(|entry| entry.command.prepared()?.recordable());
        let times: Vec<_> = launches.map(|(kernel, own)| (kernel, own, kernel.expected_time(own))).collect();
        times.into_iter().for_each(|(kernel, own, time)| kernel.learn_time(own, time.as_secs_f64() * factor));
    }
}

impl Submitter {
    pub fn new(device: &Device) -> Self {
        Submitter { device: device.clone(), in_flight: VecDeque::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    fn submissions(&self) -> impl DoubleEndedIterator<Item = &Arc<Submission>> {
        self.in_flight.iter().filter_map(Batch::submission)
    }

    pub fn oldest(&self) -> Option<Arc<Submission>> {
        self.submissions().next().cloned()
    }

    /// Whether it is a transfer that only other streams' kernels would hold up. The queue's thread gives that to the copy engine.
    pub fn should_bypass(&self, command: &Command) -> bool {
        let Backend::Vulkan(gpu, _) = self.device.backend() else { return false };
        matches!(command.0, Action::Transfer(..)) && self.oldest().is_none() && gpu.can_bypass_kernels()
    }

    /// The first commands of `backlog` that can start now as one submission. An event ends it, so that it is passed in time.
    pub fn next_batch(&self, backlog: &mut VecDeque<Entry>) -> Vec<Entry> {
        let most = MAX_COMMANDS.get(self.submissions().count()).copied().unwrap_or(0);
        let mut batch = Vec::new();
        let mut time = Duration::ZERO;
        let (mut uses_device, mut has_event) = (false, false);
        while let Some(Entry { command, .. }) = backlog.front() {
            let own_time = expected_time(command);
            let fits = match command.need() {
                Need::Nothing => true,
                Need::Device if !uses_device && self.should_bypass(command) => false,
                Need::Device => {
                    !has_event
                        && batch.len() < most
                        && (time.is_zero() || time + own_time <= MAX_SUBMISSION_TIME)
                }
                Need::Host | Need::Patience => false,
            };
            if !fits {
                break;
            }
            time += own_time;
            uses_device |= command.need() == Need::Device;
            has_event |= matches!(command.0, Action::Signal(_));
            batch.extend(backlog.pop_front());
        }
        batch
    }

    pub fn submit(&mut self, entries: Vec<Entry>) {
        let mut transfers = Vec::new();
        let submission = self.record(&entries, &mut transfers);
        self.in_flight.push_back(Batch { submission, entries, _transfers: transfers, start: Instant::now() });
    }

    fn record(
        &self,
        entries: &[Entry],
        transfers: &mut Vec<Dispatches>,
    ) -> anywarp_ir::Result<Option<Arc<Submission>>> {
        let uses_device = entries.iter().any(|entry| entry.command.need() == Need::Device);
        let (true, Backend::Vulkan(gpu, profile)) = (uses_device, self.device.backend()) else {
            return Ok(None);
        };
        let mut recording = Recording::new(gpu, Engine::Compute)?;
        for Entry { command, .. } in entries {
            if let Action::Transfer(transfer, _) = &command.0 {
                transfers.extend(transfer.record(&mut recording, profile, self.device.movers())?);
            } else if let Some(prepared) = command.prepared()
                && let Some((kernel, dispatches)) = prepared.recordable()
            {
                kernel.record(&mut recording, dispatches, prepared.overlaps);
            }
        }
        let earlier = self.submissions().next_back();
        Ok(Some(recording.submit(earlier.map(|earlier| &**earlier))?.into()))
    }

    /// The commands of the oldest batch with their outcomes, if it has ended and `may_take` agrees.
    pub fn retire(&mut self, may_take: impl FnOnce(&[Entry]) -> bool) -> Option<Vec<(Entry, Result<()>)>> {
        let has_ended = |batch: &mut Batch| {
            batch.submission().is_none_or(|own| own.is_done()) && may_take(&batch.entries)
        };
        let batch = self.in_flight.pop_front_if(has_ended)?;
        batch.learn_times();
        if let Some(next) = self.in_flight.front_mut() {
            next.start = Instant::now();
        }
        let outcome = batch.submission.and_then(|submission| submission.map_or(Ok(()), |own| own.wait(None)));
        let conclude = |entry: Entry| {
            let own = match entry.command.prepared() {
                Some(prepared) => prepared.finish(|| outcome.clone()),
                None if entry.command.need() == Need::Device => outcome.clone().map_err(Into::into),
                None => Ok(()),
            };
            (entry, own)
        };
        Some(batch.entries.into_iter().map(conclude).collect())
    }
}

/// Runs launches for one device in order on this thread, and gives the first failure.
pub fn run_launches(launches: Vec<Prepared>) -> Result<()> {
    let Some(first) = launches.first() else { return Ok(()) };
    let mut submitter = Submitter::new(&first.device);
    let mut backlog: VecDeque<Entry> =
        launches.into_iter().map(|launch| Command::from(launch).into()).collect();
    let mut outcome = Ok(());
    loop {
        let batch = submitter.next_batch(&mut backlog);
        if !batch.is_empty() {
            submitter.submit(batch);
        } else if let Some(ended) = submitter.retire(|_| true) {
            outcome = ended.into_iter().fold(outcome, |first, (_, own)| first.and(own));
        } else if let Some(oldest) = submitter.oldest() {
            outcome = outcome.and(oldest.wait(None).map_err(Into::into));
        } else if let Some(alone) = backlog.pop_front() {
            outcome = outcome.and(alone.command.run_on_host());
        } else {
            return outcome;
        }
    }
}
