//! What the workgroups of one launch share, and the findings that they collect.

use crate::Ledger;
use crate::bounds::Layout;
use crate::finding::Finding;
use crate::global::{GlobalShadow, Span};
use crate::order::Releases;
use crate::reporter::Findings;
use crate::sites::Sites;
use anywarp_ir::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// What a launch's interface allows beyond the kernel's own code.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// Addresses of global memory.
    pub read_only: Vec<Range<u64>>,
    pub write_only: Vec<Range<u64>>,
    /// The shared memory of each argument that points to some, by the argument's offset.
    pub shared_arguments: BTreeMap<u32, Range<u32>>,
}

pub struct Watch<'a> {
    pub(crate) sites: &'a Sites,
    pub(crate) global: GlobalShadow<'a>,
    pub(crate) releases: Releases,
    pub(crate) findings: Findings<'a>,
}

impl<'a> Watch<'a> {
    /// `allocations` are in order of address.
    pub fn new(
        sites: &'a Sites,
        permissions: &'a Permissions,
        ledger: Option<&'a Ledger>,
        allocations: &'a [Allocation],
        dispatch: &Dispatch,
    ) -> Result<Self> {
        if dispatch.groups() > u32::MAX.into() {
            return Err(Error::limit(format!("a check can follow {} workgroups", u32::MAX)));
        }
        let global = GlobalShadow::new(ledger, allocations, permissions);
        let findings = Findings::new(sites, Layout::new(sites, permissions), allocations, dispatch.grid);
        Ok(Watch { sites, global, releases: Releases::default(), findings })
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.findings.to_vec()
    }

    /// The global memory that the launch has accessed.
    pub fn footprint(&self) -> impl Iterator<Item = (&Allocation, Vec<Span>)> {
        self.global.footprint()
    }
}
