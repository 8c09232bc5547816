//! What the workgroups of one launch share, and the findings that they collect.

use crate::Ledger;
use crate::finding::Finding;
use crate::global::GlobalShadow;
use crate::order::Releases;
use crate::reporter::Findings;
use crate::sites::Sites;
use anywarp_ir::*;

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
        ledger: Option<&'a Ledger>,
        allocations: &'a [Allocation],
        dispatch: &Dispatch,
    ) -> Result<Self> {
        if dispatch.groups() > u32::MAX.into() {
            return Err(Error::limit(format!("a check can follow {} workgroups", u32::MAX)));
        }
        let global = GlobalShadow::new(ledger, allocations);
        let findings = Findings::new(sites, allocations, dispatch.grid);
        Ok(Watch { sites, global, releases: Releases::default(), findings })
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.findings.to_vec()
    }
}
