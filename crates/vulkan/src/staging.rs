//! Copies between a buffer and the host's own memory. They are ordered with no other work, and have ended on return.

use crate::{Buffer, CopyRegion, Engine, Recording, Submission};
use anywarp_ir::Result;
use std::ops::Range;
use std::panic::resume_unwind;

/// Data passes through staging buffers of this size. The device copies one while the host copies the next.
const LOAD_BYTES: u64 = 4 << 20;

/// One thread copies more slowly than the bus, so a transfer gets one for each run of this many loads.
const LOADS_PER_THREAD: usize = 8;
const MAX_THREADS: usize = 4;

/// What passes through a staging buffer at once.
#[derive(Default)]
struct Load {
    /// They lead from the buffer to the staging buffer.
    regions: Vec<CopyRegion>,
    bytes: u64,
}

fn loads(ranges: &[Range<u64>]) -> Vec<Load> {
    let mut loads: Vec<Load> = Vec::new();
    for mut range in ranges.iter().cloned() {
        while !range.is_empty() {
            let mut load = loads.pop_if(|load| load.bytes < LOAD_BYTES).unwrap_or_default();
            let size = (range.end - range.start).min(LOAD_BYTES - load.bytes);
            load.regions.push(CopyRegion { from: range.start, to: load.bytes, size });
            load.bytes += size;
            range.start += size;
            loads.push(load);
        }
    }
    loads
}

/// Gives `transfer` runs of the loads, each with its bytes on the host.
fn in_parallel<Bytes: Send>(
    loads: &mut [(Bytes, Load)],
    transfer: impl Fn(&mut [(Bytes, Load)]) -> Result<()> + Sync,
) -> Result<()> {
    let threads = (loads.len() / LOADS_PER_THREAD).min(MAX_THREADS);
    if threads < 2 {
        return transfer(loads);
    }
    std::thread::scope(|scope| {
        let runs = loads.chunks_mut(loads.len().div_ceil(threads));
        let started: Vec<_> = runs.map(|run| scope.spawn(|| transfer(run))).collect();
        started.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// The submission comes first, so that dropping this waits before it frees the staging buffer.
struct UnderWay(Submission, Buffer);

impl Buffer {
    /// Spreads `data` over `ranges`, which lie inside the buffer and are as long in all.
    pub fn write(&self, ranges: &[Range<u64>], mut data: &[u8]) -> Result<()> {
        let mut next_bytes = |size: u64| data.split_off(..size as usize).unwrap_or_default();
        if self.is_mapped() {
            ranges
                .iter()
                .for_each(|range| self.write_in_place(range.start, next_bytes(range.end - range.start)));
            return Ok(());
        }
        let mut all: Vec<_> = loads(ranges).into_iter().map(|load| (next_bytes(load.bytes), load)).collect();
        in_parallel(&mut all, |run| self.write_loads(run))
    }

    fn write_loads(&self, loads: &[(&[u8], Load)]) -> Result<()> {
        let mut last: Option<UnderWay> = None;
        for (bytes, load) in loads {
            let staging = Buffer::staging(&self.gpu, load.bytes)?;
            staging.write_in_place(0, bytes);
            let mut recording = Recording::new(&self.gpu, Engine::Transfer)?;
            let inward =
                load.regions.iter().map(|&region| CopyRegion { to: region.from, from: region.to, ..region });
            recording.copy(self, &staging, inward);
            if let Some(earlier) = last.replace(UnderWay(recording.submit(None)?, staging)) {
                earlier.0.wait(None)?;
            }
        }
        last.map_or(Ok(()), |last| last.0.wait(None))
    }

    /// The reverse of [`Buffer::write`].
    pub fn read(&self, ranges: &[Range<u64>], mut data: &mut [u8]) -> Result<()> {
        let mut next_bytes = |size: u64| data.split_off_mut(..size as usize).unwrap_or_default();
        if self.is_mapped() {
            ranges
                .iter()
                .for_each(|range| self.read_in_place(range.start, next_bytes(range.end - range.start)));
            return Ok(());
        }
        let mut all: Vec<_> = loads(ranges).into_iter().map(|load| (next_bytes(load.bytes), load)).collect();
        in_parallel(&mut all, |run| self.read_loads(run))
    }

    fn read_loads(&self, loads: &mut [(&mut [u8], Load)]) -> Result<()> {
        let finish =
            |(load, bytes): (UnderWay, &mut [u8])| load.0.wait(None).map(|()| load.1.read_in_place(0, bytes));
        let mut last = None;
        for (bytes, load) in loads {
            let staging = Buffer::staging(&self.gpu, load.bytes)?;
            let mut recording = Recording::new(&self.gpu, Engine::Transfer)?;
            recording.copy(&staging, self, load.regions.iter().copied());
            let started = UnderWay(recording.submit(None)?, staging);
            last.replace((started, &mut **bytes)).map_or(Ok(()), finish)?;
        }
        last.map_or(Ok(()), finish)
    }
}
