//! Global memory for the evaluator.

use crate::Allocation;

#[derive(Clone, Default)]
pub struct Memory {
    allocations: Vec<(Allocation, Vec<u8>)>,
}

impl Memory {
    /// Adds an allocation and gives its address.
    pub fn allocate(&mut self, contents: Vec<u8>) -> u64 {
        let index = self.allocations.len();
        // Just short of a multiple of 4 GiB, so that address arithmetic has to carry.
        let address = ((index as u64 + 1) << 36) - 256;
        self.allocations.push((
            Allocation {
                address,
                size: contents.len() as u64,
                label: format!("alloc {index}").as_str().into(),
            },
            contents,
        ));
        address
    }

    /// The contents of each allocation, in the order they were made.
    pub fn into_contents(self) -> Vec<Vec<u8>> {
        self.allocations.into_iter().map(|(_, contents)| contents).collect()
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        self.allocations.iter().map(|(allocation, _)| allocation)
    }

    pub(super) fn bytes(&mut self, address: u64, count: usize) -> Option<&mut [u8]> {
        self.allocations.iter_mut().find_map(|(allocation, contents)| {
            let offset = allocation.offset_of(address, count as u64)? as usize;
            Some(&mut contents[offset..offset + count])
        })
    }
}
