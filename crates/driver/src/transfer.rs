//! Copies, fills and words of memory in a stream.

use crate::graph::{Operation, Parameters, Work};
use crate::memory::Kind;
use crate::{Address, Allocation, Cause, Context, Result, Stream, host, require};
use anywarp_runtime::Command;
use anywarp_runtime::region::{Memory, Region, fits};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A pageable copy of up to this size goes through the stream's own submissions.
const MAX_STAGED_BYTES: u64 = 256 << 10;
/// A wait for a value looks this often, at first and in the end.
const POLLING_PERIODS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];

/// One end of a copy.
pub struct Place {
    pub region: Region,
    /// Whether the program may reuse or read the memory as soon as the call returns.
    pub is_pageable: bool,
    /// Whether a synchronous call may return before it is done with the memory, since the host cannot tell.
    pub may_lag: bool,
}

/// What a stream waits for in a word of memory.
#[derive(Clone, Copy)]
pub enum Comparison {
    AtLeast,
    Equal,
    /// Some bit is set in both.
    And,
    /// Some bit is clear in both.
    Nor,
}

impl Comparison {
    fn holds(self, found: u64, wanted: u64, mask: u64) -> bool {
        match self {
            Comparison::AtLeast => found & mask >= wanted,
            Comparison::Equal => found & mask == wanted,
            Comparison::And => found & mask & wanted != 0,
            Comparison::Nor => !(found | wanted) & mask != 0,
        }
    }
}

impl Context {
    /// The box whose bytes lie within `span` from `address`. `found` is the allocation there.
    pub fn place(
        &self,
        found: Option<Arc<Allocation>>,
        address: Address,
        span: Range<u64>,
        steps: [u64; 2],
        size: [u64; 3],
    ) -> Result<Place> {
        let offset = found.as_ref().map_or(0, |found| address - found.range.start);
        let is_inside = found.as_ref().is_some_and(|found| fits(offset, span.end, found.size()));
        let (memory, start) = match found.as_deref() {
            Some(Allocation { buffer: Some(buffer), kind, .. }) if is_inside => {
                require(
                    *kind != Kind::Reserved
                        || self.virtual_memory.is_mapped(address + span.start..address + span.end),
                )?;
                (Memory::Buffer(buffer.clone()), offset + span.start)
            }
            Some(found) if found.kind != Kind::Registered => {
                let (end, size) = (offset.saturating_add(span.end), found.size());
                return Err(Cause::InvalidValue
                    .because(format!("the bytes end at {end}, in an allocation of {size}")));
            }
            _ => (Memory::Host(host::memory(address, span.end)?), span.start),
        };
        let may_lag =
            found.is_some_and(|found| found.is_device_only() && !found.syncs_transfers.load(Relaxed));
        Ok(Place { region: Region { memory, start, steps, size }, is_pageable: !is_inside, may_lag })
    }

    pub fn copy_work(&self, to: Place, from: Place) -> Work {
        Work::Copy(Command::copy(&self.device, to.region, from.region))
    }

    pub fn fill_work(&self, to: Place, pattern: [u8; 4]) -> Work {
        Work::Fill(Command::fill(&self.device, to.region, pattern))
    }

    /// As in ROCm, pageable memory is read or written in the stream's order, and before the call returns.
    ///
    /// With `waits`, the copy has ended on return. One within the device's memory may still be queued if the stream was busy.
    pub fn copy(
        &self,
        stream: &Stream,
        to: Place,
        from: Place,
        waits: bool,
        describe: impl FnOnce() -> Parameters,
    ) -> Result {
        if waits {
            stream.spoil_capture(Cause::CaptureUnsupported)?;
        } else if stream.is_capturing() {
            return self.submit(stream, self.copy_work(to, from), describe);
        }
        let queue = self.streams.ordered(stream)?;
        let is_small = to.region.bytes() <= MAX_STAGED_BYTES;
        let command = match (to.is_pageable, from.is_pageable) {
            (false, false) => Command::copy(&self.device, to.region, from.region),
            (false, true) if is_small && !queue.may_write_host() => {
                Command::write(&self.device, to.region, &from.region.to_vec()?)?
            }
            (true, false) if is_small && let Some((staged, event)) = queue.download(&from.region)? => {
                self.streams.finish(stream, &event)?;
                return Ok(to.region.copy_from(&staged)?);
            }
            _ => {
                self.streams.finish(stream, &queue.mark())?;
                return Ok(to.region.copy_from(&from.region)?);
            }
        };
        let may_stay_queued = to.may_lag && from.may_lag && !queue.is_idle();
        self.enqueue(stream, command, waits && !may_stay_queued)
    }

    /// `waits` is as for [`Context::copy`].
    pub fn fill(
        &self,
        stream: &Stream,
        to: Place,
        pattern: [u8; 4],
        waits: bool,
        describe: impl FnOnce() -> Parameters,
    ) -> Result {
        if !waits {
            return self.submit(stream, self.fill_work(to, pattern), describe);
        }
        stream.spoil_capture(Cause::CaptureUnsupported)?;
        let may_stay_queued = !self.streams.ordered(stream)?.is_idle() && to.may_lag;
        self.enqueue(stream, Command::fill(&self.device, to.region, pattern), !may_stay_queued)
    }

    fn enqueue(&self, stream: &Stream, command: Command, waits: bool) -> Result {
        if waits {
            return self.streams.finish(stream, &stream.queue.mark_after(Some(command)));
        }
        stream.queue.push(command);
        Ok(())
    }

    /// Runs the work in its turn, or adds it to the stream's graph with what `describe` gives.
    pub fn submit(&self, stream: &Stream, work: Work, describe: impl FnOnce() -> Parameters) -> Result {
        if stream.capture(|| Ok(Operation { work: work.clone(), parameters: Some(describe()) }))? {
            return Ok(());
        }
        let queue = self.streams.ordered(stream)?;
        match work {
            Work::Launch(launch) => self.start(stream, &launch),
            Work::Copy(command) | Work::Fill(command) | Work::Host(command) => {
                queue.push(command);
                Ok(())
            }
            _ => Err(Cause::Internal.because("only a graph can hold this work")),
        }
    }

    fn word(&self, address: Address, bytes: u64) -> Result<Region> {
        let found = self.allocation(address).ok_or(Cause::InvalidValue)?;
        Ok(self.place(Some(found), address, 0..bytes, [bytes; 2], [bytes, 1, 1])?.region)
    }

    pub fn write_value(&self, stream: &Stream, address: Address, value: &[u8]) -> Result {
        let command = Command::write(&self.device, self.word(address, value.len() as u64)?, value)?;
        self.submit(stream, Work::Copy(command), || Arc::new(()))
    }

    /// The stream's own thread watches the word, so the device is free meanwhile.
    pub fn wait_for_value(
        &self,
        stream: &Stream,
        address: Address,
        bytes: usize,
        comparison: Comparison,
        [wanted, mask]: [u64; 2],
    ) -> Result {
        let word = self.word(address, bytes as u64)?;
        let device = self.device.clone();
        let wait = move || {
            let mut period = POLLING_PERIODS[0];
            loop {
                let mut found = [0; 8];
                found[..bytes].copy_from_slice(&word.to_vec()?);
                if comparison.holds(u64::from_le_bytes(found), wanted, mask) {
                    device.learn_everything();
                    return Ok(());
                }
                std::thread::sleep(period);
                period = POLLING_PERIODS[1].min(2 * period);
            }
        };
        self.submit(stream, Work::Host(Command::call(wait)), || Arc::new(()))
    }
}
