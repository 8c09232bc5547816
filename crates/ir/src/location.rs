//! Where an instruction came from in the program's source, and through which inlined calls.

use crate::Location;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Lines and columns count from 1, and are 0 where they are not known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

/// A call that was inlined, as its instruction described it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub origin: Option<u32>,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LocationData {
    pub source: Option<SourceLine>,
    /// Following these gives the inline stack, from the innermost call outward.
    pub inlined_at: Option<CallSite>,
}

/// A function's locations. Each is stored once, and only names earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    entries: PrimaryMap<Location, LocationData>,
    known: FxHashMap<LocationData, Location>,
}

impl Locations {
    pub fn intern(&mut self, data: LocationData) -> Location {
        *self.known.entry(data).or_insert_with_key(|data| self.entries.push(data.clone()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Location, &LocationData)> {
        self.entries.iter()
    }

    /// The calls that were inlined on the way to `location`, innermost first.
    pub fn inline_stack(&self, location: Location) -> impl Iterator<Item = CallSite> {
        std::iter::successors(self[location].inlined_at, |call| self[call.location?].inlined_at)
    }
}

impl std::ops::Index<Location> for Locations {
    type Output = LocationData;

    fn index(&self, location: Location) -> &LocationData {
        &self.entries[location]
    }
}
