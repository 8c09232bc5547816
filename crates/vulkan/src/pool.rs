//! Cuts buffers from large blocks, since a driver's allocations are slow, and some allow only 4096.
//!
//! A new buffer must read as zeros. On a GPU it is cleared just before the next submission, so allocating needs none.

use crate::block::{Block, Home};
use crate::{Engine, Gpu, Recording, lock};
use anywarp_ir::Result;
use ash::vk;
use range_alloc::RangeAllocator;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

const ALIGNMENT: u64 = 256;
/// Programs expect pinned memory to start a page.
const HOST_ALIGNMENT: u64 = 4096;
/// Blocks for small buffers grow with what is in use, between these sizes.
const BLOCK_BYTES: [u64; 2] = [1 << 20, 64 << 20];
/// A larger buffer has a block to itself.
const MAX_SMALL_BYTES: u64 = 16 << 20;
/// Empty blocks are kept up to this size in all, and a sixteenth of the device's memory.
const MAX_SPARE_BYTES: u64 = 1 << 30;

struct Chunk {
    block: Block,
    home: Home,
    is_for_one: bool,
    ranges: RangeAllocator<u64>,
}

#[derive(Default)]
pub(crate) struct Pool {
    chunks: Vec<Chunk>,
}

/// A part of a block.
#[derive(Clone)]
pub(crate) struct Piece {
    pub block: Block,
    pub range: Range<u64>,
}

/// The pieces that are still to be cleared, by their address.
pub(crate) type Uncleared = BTreeMap<u64, (vk::Buffer, Range<u64>)>;

impl Chunk {
    fn take(&mut self, size: u64) -> Option<Piece> {
        Some(Piece { block: self.block, range: self.ranges.allocate_range(size).ok()? })
    }

    fn suits(&self, home: Home, size: u64) -> bool {
        let wastes_little = self.block.size.saturating_sub(size) <= size / 4;
        self.home == home
            && if size > MAX_SMALL_BYTES { self.is_for_one && wastes_little } else { !self.is_for_one }
    }
}

impl Pool {
    fn bytes(&self, counts: impl Fn(&Chunk) -> bool) -> u64 {
        self.chunks.iter().filter(|chunk| counts(chunk)).map(|chunk| chunk.block.size).sum()
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.chunks.iter().map(|chunk| chunk.block)
    }
}

impl Piece {
    pub fn address(&self) -> u64 {
        self.block.address + self.range.start
    }
}

impl Gpu {
    pub(crate) fn take_piece(&self, size: u64, home: Home) -> Result<Piece> {
        let alignment = if home == Home::Shared { HOST_ALIGNMENT } else { ALIGNMENT };
        let size = size.max(1).checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let mut pool = lock(&self.pool);
        let mut suitable = pool.chunks.iter_mut().rev().filter(|chunk| chunk.suits(home, size));
        if let Some(piece) = suitable.find_map(|chunk| chunk.take(size)) {
            return Ok(piece);
        }
        let is_for_one = size > MAX_SMALL_BYTES;
        let usual =
            pool.bytes(|chunk| chunk.home == home && !chunk.is_for_one).clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]);
        drop(pool);
        let block =
            Block::new(self, if is_for_one { size } else { size.max(usual) }, home).or_else(|_| {
                self.release_spare_blocks(0);
                Block::new(self, size, home)
            })?;
        let mut chunk = Chunk { block, home, is_for_one, ranges: RangeAllocator::new(0..block.size) };
        let piece = chunk.take(size).ok_or_else(|| anywarp_ir::Error::bug("a new block has no room"))?;
        lock(&self.pool).chunks.push(chunk);
        Ok(piece)
    }

    pub(crate) fn give_back(&self, piece: Piece) {
        lock(&self.uncleared).remove(&piece.address());
        let mut pool = lock(&self.pool);
        let Some(chunk) = pool.chunks.iter_mut().rfind(|chunk| chunk.block.raw == piece.block.raw) else {
            return;
        };
        chunk.ranges.free_range(piece.range);
        let is_empty = chunk.ranges.is_empty();
        drop(pool);
        if is_empty {
            self.release_spare_blocks(MAX_SPARE_BYTES.min(self.memory_bytes() / 16));
        }
    }

    /// Frees the oldest empty blocks, until the rest have at most `kept_bytes`.
    fn release_spare_blocks(&self, kept_bytes: u64) {
        let mut pool = lock(&self.pool);
        let mut spare_bytes = pool.bytes(|chunk| chunk.ranges.is_empty());
        let is_surplus = |chunk: &mut Chunk| {
            let goes = spare_bytes > kept_bytes && chunk.ranges.is_empty();
            spare_bytes -= if goes { chunk.block.size } else { 0 };
            goes
        };
        let surplus: Vec<Chunk> = pool.chunks.extract_if(.., is_surplus).collect();
        drop(pool);
        // SAFETY: no buffer lies in an empty block.
        self.unless_abandoned(|device| surplus.iter().for_each(|chunk| unsafe { chunk.block.free(device) }));
    }

    /// For a piece that the host cannot reach.
    pub(crate) fn clear_later(self: &Arc<Self>, piece: &Piece) -> Result<()> {
        lock(&self.uncleared).insert(piece.address(), (piece.block.raw, piece.range.clone()));
        // A running kernel may be told the address through pinned memory, with no submission.
        if self.is_idle() { Ok(()) } else { self.clear_new_buffers() }
    }

    pub(crate) fn clear_new_buffers(self: &Arc<Self>) -> Result<()> {
        // The lock holds back other submissions, which may use these buffers.
        let mut uncleared = lock(&self.uncleared);
        if uncleared.is_empty() {
            return Ok(());
        }
        let recording = Recording::new(self, Engine::Transfer)?;
        let pieces: Vec<_> = std::mem::take(&mut *uncleared).into_values().collect();
        for run in pieces.chunk_by(|one, next| one.0 == next.0 && one.1.end == next.1.start) {
            recording.fill_block(run[0].0, run[0].1.start..run[run.len() - 1].1.end, 0);
        }
        recording.send(None)?.wait(None)
    }
}
