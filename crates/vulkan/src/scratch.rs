//! Small pieces of memory for one launch, which take no submission to get, write or read.

use crate::Gpu;
use crate::block::{Block, Home};
use anywarp_ir::Result;
use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

const LEAST_BYTES: usize = 256;
const PAGE_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Pool {
    pub pages: Vec<Block>,
    /// The device's and the host's address of each free piece, by its size.
    free: HashMap<usize, Vec<(u64, usize)>>,
}

pub struct Scratch {
    gpu: Arc<Gpu>,
    room: usize,
    address: u64,
    host: usize,
}

impl Scratch {
    /// It holds whatever its last owner left.
    pub fn new(gpu: &Arc<Gpu>, size: usize) -> Result<Self> {
        let (room, mut pool) = (
            size.next_power_of_two().max(LEAST_BYTES),
            gpu.scratch.lock().unwrap_or_else(PoisonError::into_inner),
        );
        loop {
            if let Some((address, host)) = pool.free.entry(room).or_default().pop() {
                return Ok(Scratch { gpu: gpu.clone(), room, address, host });
            }
            let (page, host) = Block::mapped(gpu, room.max(PAGE_BYTES) as u64, Home::Window)?;
            pool.pages.push(page);
            let pieces =
                (0..PAGE_BYTES).step_by(room).map(|start| (page.address + start as u64, host + start));
            pool.free.entry(room).or_default().extend(pieces);
        }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// Only while no launch that was given its address is running.
    pub fn contents(&mut self) -> &mut [u8] {
        // SAFETY: the piece is mapped for as long as the device lives, and belongs to this alone.
        unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(self.host), self.room) }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut pool = self.gpu.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        pool.free.entry(self.room).or_default().push((self.address, self.host));
    }
}
