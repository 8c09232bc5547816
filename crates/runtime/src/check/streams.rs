//! Finds races between streams, and between a stream and the host's copies.
//!
//! The host and each stream have a vector clock. A stream learns the host's when it is given a command, and another stream's when
//! it waits for an event. The host learns a stream's when it waits for that. So the order is the one that the program asks for,
//! however the commands happen to run. All of the host's threads share one clock.

use super::{AccessedMemory, Checker, Finding, FindingKind, Severity, Witness, completed, readable};
use crate::Program;
use crate::queue::current_stream;
use anywarp_check::{Class, Sites, Span, within};
use anywarp_ir::{Allocation, CallStack, lock};
use rangemap::RangeMap;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A stream by its number, or else the host.
pub type Actor = Option<usize>;

/// How many commands of each actor are known to be over.
#[derive(Clone, Default)]
pub struct Moment(BTreeMap<Actor, u64>);

#[derive(Default)]
pub struct Streams(Mutex<State>);

#[derive(Default)]
struct State {
    clocks: BTreeMap<Actor, Moment>,
    /// Where the program queued each stream's current command.
    callers: BTreeMap<Actor, Arc<dyn CallStack>>,
    /// By the address of an allocation.
    trails: BTreeMap<u64, Vec<Trail>>,
}

/// The last access of one class that an actor has made to each byte of an allocation.
struct Trail {
    actor: Actor,
    class: Class,
    last_epoch: u64,
    visits: RangeMap<u64, Visit>,
}

pub(crate) enum Work {
    Launch(Arc<Program>, Arc<Sites>),
    /// "copy" or "fill".
    Transfer(&'static str),
}

struct Command {
    actor: Actor,
    /// Its number among those of its actor.
    epoch: u64,
    work: Work,
    caller: Option<Arc<dyn CallStack>>,
}

#[derive(Clone)]
struct Visit {
    command: Arc<Command>,
    class: Class,
    site: u32,
}

struct Clash {
    visits: [Visit; 2],
    allocation: Allocation,
    address: u64,
}

impl PartialEq for Visit {
    fn eq(&self, other: &Visit) -> bool {
        Arc::ptr_eq(&self.command, &other.command) && self.site == other.site
    }
}

impl Eq for Visit {}

impl Moment {
    fn of(&self, actor: Actor) -> u64 {
        self.0.get(&actor).copied().unwrap_or(0)
    }

    fn join(&mut self, other: &Moment) {
        for (&actor, &epoch) in &other.0 {
            let own = self.0.entry(actor).or_default();
            *own = epoch.max(*own);
        }
    }
}

impl Streams {
    /// What is known to an actor, or to the thread that asks.
    pub fn now(&self, actor: Actor) -> Moment {
        let (state, mut moment) = (lock(&self.0), Moment::default());
        [actor, current_stream()]
            .iter()
            .filter_map(|actor| state.clocks.get(actor))
            .for_each(|clock| moment.join(clock));
        moment
    }

    pub fn teach(&self, actor: Actor, moment: &Moment) {
        lock(&self.0).clocks.entry(actor).or_default().join(moment);
    }

    /// For a stream that has waited for something which the clocks do not follow.
    pub fn teach_everything(&self, actor: Actor) {
        let clocks: Vec<Moment> = lock(&self.0).clocks.values().cloned().collect();
        clocks.iter().for_each(|clock| self.teach(actor, clock));
    }

    pub fn set_caller(&self, actor: Actor, caller: Option<Arc<dyn CallStack>>) {
        lock(&self.0).callers.extend(caller.map(|caller| (actor, caller)));
    }

    pub(crate) fn forget(&self, allocation: &Allocation) {
        lock(&self.0).trails.remove(&allocation.address);
    }

    fn record<'a>(
        &self,
        work: Work,
        footprint: impl Iterator<Item = (&'a Allocation, Vec<Span>)>,
    ) -> Vec<Clash> {
        let (actor, mut clashes) = (current_stream(), Vec::new());
        let State { clocks, callers, trails } = &mut *lock(&self.0);
        let clock = clocks.entry(actor).or_default();
        let epoch = clock.of(actor) + 1;
        clock.0.insert(actor, epoch);
        let command = Arc::new(Command { actor, epoch, work, caller: callers.get(&actor).cloned() });
        for (allocation, spans) in footprint {
            let trails = trails.entry(allocation.address).or_default();
            let visit = |span: &Span| Visit { command: command.clone(), class: span.class, site: span.site };
            for trail in trails.iter().filter(|trail| trail.last_epoch > clock.of(trail.actor)) {
                let conflicts = |span: &&Span| span.class != trail.class || span.class == Class::Write;
                let clash = |span: &Span| {
                    let mut earlier = trail.visits.overlapping(&span.bytes);
                    let (bytes, earlier) =
                        earlier.find(|(_, earlier)| earlier.command.epoch > clock.of(trail.actor))?;
                    let address = bytes.start.max(span.bytes.start);
                    Some(Clash {
                        visits: [earlier.clone(), visit(span)],
                        allocation: allocation.clone(),
                        address,
                    })
                };
                clashes.extend(spans.iter().filter(conflicts).find_map(clash));
            }
            for span in spans.iter().filter(|span| !span.bytes.is_empty()) {
                let index = trails.iter().position(|trail| (trail.actor, trail.class) == (actor, span.class));
                let index = index.unwrap_or_else(|| {
                    trails.push(Trail { actor, class: span.class, last_epoch: 0, visits: RangeMap::new() });
                    trails.len() - 1
                });
                trails[index].last_epoch = epoch;
                trails[index].visits.insert(span.bytes.clone(), visit(span));
            }
        }
        clashes
    }
}

impl Visit {
    fn launch(&self) -> Option<(&Program, &Sites)> {
        if let Work::Launch(program, sites) = &self.command.work { Some((program, sites)) } else { None }
    }

    fn witness(&self) -> Witness {
        let action = match self.class {
            Class::Read => "reads",
            Class::Atomic => "accesses it atomically",
            Class::Write | Class::Signal => "writes",
        };
        let place =
            self.command.actor.map_or("by the host".to_owned(), |stream| format!("in stream {stream}"));
        let (what, mut witness) = match &self.command.work {
            Work::Launch(program, sites) => (
                format!("kernel `{}`", readable(&program.header().name)),
                program.witness(action, sites.origins(self.site)),
            ),
            Work::Transfer(name) => {
                (format!("a {name}"), Witness { action: action.to_owned(), ..Witness::default() })
            }
        };
        witness.source.extend(completed(self.command.caller.iter().flat_map(|caller| caller.frames())));
        Witness { actor: Some(format!("{what} {place}")), ..witness }
    }

    fn site(&self) -> super::Site {
        match self.launch() {
            Some((program, sites)) => super::site(program, sites.origins(self.site).first().copied()),
            None => (format!("{:?}", self.command.caller.as_ref().map(|caller| caller.frames())), None, None),
        }
    }
}

impl Checker {
    /// Takes note of a command that this thread has run, and reports its races with earlier ones.
    pub fn follow<'a>(&self, work: Work, footprint: impl Iterator<Item = (&'a Allocation, Vec<Span>)>) {
        let Some(streams) = &self.streams else { return };
        if current_stream().is_none() {
            streams.set_caller(None, self.call_stack());
        }
        for Clash { visits, allocation, address } in streams.record(work, footprint) {
            let may_synchronise =
                visits.iter().all(|visit| visit.launch().is_some_and(|(_, sites)| sites.may_synchronise()));
            let (severity, remark) = match may_synchronise {
                true => (Severity::Note, ", but the kernels may order their accesses with fences or atomics"),
                false => (Severity::Error, ""),
            };
            if self.is_new(FindingKind::StreamRace, severity, visits.iter().map(Visit::site)) {
                let kind = FindingKind::StreamRace;
                let summary = format!("race between streams in {}{remark}", within(&allocation, address));
                let witnesses = visits.iter().map(Visit::witness).collect();
                let finding = match visits.iter().rev().find_map(Visit::launch) {
                    Some((program, _)) => program.finding(kind, summary, witnesses),
                    None => Finding { witnesses, ..Finding::new(kind, severity, summary) },
                };
                self.deliver(&Finding {
                    severity,
                    memory: Some(AccessedMemory::from(&allocation)),
                    ..finding
                });
            }
        }
    }
}
