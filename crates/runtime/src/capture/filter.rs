//! Which launches a program's recording takes.

use crate::{Error, ErrorKind, Result, readable};
use std::ops::RangeInclusive;
use wildmatch::WildMatch;

/// Has a pattern for the kernels' names on each line.
pub const CAPTURE_KERNELS_VARIABLE: &str = "ANYWARP_CAPTURE_KERNELS";
/// Has the numbers of the launches, such as `0,4-7`.
pub const CAPTURE_LAUNCHES_VARIABLE: &str = "ANYWARP_CAPTURE_LAUNCHES";

/// An empty list takes all.
pub struct CaptureFilter {
    kernels: Vec<WildMatch>,
    launches: Vec<RangeInclusive<u64>>,
}

impl CaptureFilter {
    pub fn from_environment() -> Result<Self> {
        let [kernels, launches] = [CAPTURE_KERNELS_VARIABLE, CAPTURE_LAUNCHES_VARIABLE]
            .map(|name| std::env::var(name).unwrap_or_default());
        let launches = if launches.is_empty() { Ok(Vec::new()) } else { Self::parse_launches(&launches) };
        Ok(CaptureFilter {
            kernels: kernels.lines().map(|pattern| WildMatch::new(&format!("*{pattern}*"))).collect(),
            launches: launches.map_err(|error| error.within(CAPTURE_LAUNCHES_VARIABLE))?,
        })
    }

    pub fn parse_launches(text: &str) -> Result<Vec<RangeInclusive<u64>>> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let last = if last.trim().is_empty() { u64::MAX } else { last.trim().parse().ok()? };
            Some(first.trim().parse().ok()?..=last).filter(|range| !range.is_empty())
        };
        let problem = || {
            Error::new(
                ErrorKind::Malformed,
                "launches are numbers from 0 and ranges of them, such as `3` or `0,4-7,20-`",
            )
        };
        text.split(',').map(|part| range(part).ok_or_else(problem)).collect()
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty()
            || self.kernels.iter().any(|pattern| pattern.matches(name) || pattern.matches(&readable(name)))
    }

    pub fn has_launch(&self, number: u64) -> bool {
        self.launches.is_empty() || self.launches.iter().any(|range| range.contains(&number))
    }
}
