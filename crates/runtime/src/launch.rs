//! What one launch is given.

use crate::arguments::Argument;
use anywarp_check::Permissions;
use anywarp_ir::{CONSTANT_BANKS, Error, MAX_BANK_BYTES, Result};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// The most workgroups along each axis, as on the hardware that machine code is for.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, u16::MAX as u32, u16::MAX as u32];

/// The shape, arguments and options of a launch.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    pub(crate) grid: [u32; 3],
    pub(crate) workgroup: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) banks: BTreeMap<u32, Vec<u8>>,
    /// Those that were given one by one, and are not in bank 0 yet.
    pub(crate) arguments: Vec<Argument>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) exact: bool,
    /// The address of a recorded copy of the module's variables.
    pub(crate) variables: Option<u64>,
    /// The size of a grid that ends in partial workgroups.
    pub(crate) grid_threads: Option<[u32; 3]>,
    pub(crate) is_cooperative: bool,
    pub(crate) permissions: Option<Arc<Permissions>>,
}

impl Launch {
    /// `grid` workgroups, each of `workgroup` threads.
    pub fn new(grid: [u32; 3], workgroup: [u32; 3]) -> Self {
        Launch {
            grid,
            workgroup,
            shared_bytes: 0,
            banks: BTreeMap::new(),
            arguments: Vec::new(),
            timeout: None,
            exact: false,
            variables: None,
            grid_threads: None,
            is_cooperative: false,
            permissions: None,
        }
    }

    /// The argument block. NVIDIA code reads it as constant bank 0. For AMD code it is extended with
    /// zeros to the kernel's size, and the hidden arguments are filled in. An OpenCL kernel's lie as the members of
    /// a C structure would; `docs/opencl.md` has the details.
    pub fn args(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.bank(0, bytes)
    }

    /// The contents of a constant bank, from 0 to 31. Reads past a bank's end give 0.
    pub fn bank(mut self, number: u32, bytes: impl Into<Vec<u8>>) -> Self {
        self.banks.insert(number, bytes.into());
        self
    }

    /// Shared memory on top of what the kernel declares.
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Launch { shared_bytes, ..self }
    }

    /// Fails with [`ErrorKind::Timeout`](crate::ErrorKind::Timeout) if the kernel runs for longer.
    /// Vulkan cannot stop a kernel, so a Vulkan device is unusable after that.
    pub fn timeout(self, limit: Duration) -> Self {
        Launch { timeout: Some(limit), ..self }
    }

    /// Gives the CPU engine's results on a GPU even where the guest leaves them open, as it does the order of a matrix
    /// product's sums, at a cost in speed. This overrides [`Device::allow_fast_denormals`](crate::Device::allow_fast_denormals).
    pub fn exact(self, exact: bool) -> Self {
        Launch { exact, ..self }
    }

    /// Ends the grid after this many threads, which lie in its last workgroups.
    #[doc(hidden)]
    pub fn grid_threads(self, threads: [u32; 3]) -> Self {
        let is_partial = (0..3).any(|axis| !threads[axis].is_multiple_of(self.workgroup[axis]));
        Launch { grid_threads: is_partial.then_some(threads), ..self }
    }

    /// Gives the kernel the state of a barrier across its workgroups, which the caller knows to run all at once.
    #[doc(hidden)]
    pub fn cooperative(self, is_cooperative: bool) -> Self {
        Launch { is_cooperative, ..self }
    }

    /// What the `check` device holds the launch to.
    #[doc(hidden)]
    pub fn permissions(self, permissions: Permissions) -> Self {
        Launch { permissions: Some(permissions.into()), ..self }
    }

    /// Whether a capture can say all of it.
    #[doc(hidden)]
    pub fn can_be_captured(&self) -> bool {
        self.grid_threads.is_none() && !self.is_cooperative
    }

    /// Checks the grid and the banks, and lists the banks from 0.
    pub(crate) fn checked_banks(&self, has_unlimited_grid: bool) -> Result<Vec<Vec<u8>>> {
        let limits = if has_unlimited_grid { [u32::MAX; 3] } else { MAX_GRID };
        if self.grid.iter().zip(limits).any(|(count, most)| !(1..=most).contains(count)) {
            return Err(Error::limit(format!(
                "a grid has from [1, 1, 1] to {limits:?} workgroups, not {:?}",
                self.grid
            )));
        }
        let mut banks = Vec::new();
        for (&number, bytes) in &self.banks {
            if number >= CONSTANT_BANKS {
                return Err(Error::limit(format!(
                    "there is no constant bank {number}: the last is {}",
                    CONSTANT_BANKS - 1
                )));
            }
            if bytes.len() > MAX_BANK_BYTES {
                return Err(Error::limit(format!(
                    "constant bank {number} has {} bytes, over the limit of {MAX_BANK_BYTES}",
                    bytes.len()
                )));
            }
            banks.resize(number as usize, Vec::new());
            banks.push(bytes.clone());
        }
        Ok(banks)
    }

    /// The same arguments for another grid and workgroup.
    #[doc(hidden)]
    pub fn reshaped(&self, grid: [u32; 3], workgroup: [u32; 3]) -> Self {
        Launch { grid, workgroup, ..self.clone() }
    }
}
