//! Command queues, which run in order.
//!
//! After a command fails, the later ones fail too until a call that waits has told the program. So it never takes
//! stale data for a result.

use crate::abi::*;
use crate::constants::*;
use crate::device::{Context, require_same};
use crate::event::{Event, now};
use crate::mapping::Touched;
use crate::object::{Kind, Ref, Shared};
use anywarp_runtime::Prepared;
use anywarp_runtime::region::Region;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Queue {
    pub context: Shared<Context>,
    pub flags: u64,
    pub properties: Properties,
    inner: anywarp_runtime::Queue,
}

impl Kind for Queue {
    const INVALID: i32 = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub fn new(context: Shared<Context>, flags: u64, properties: Properties) -> Result<Queue> {
        let reported = context.clone();
        let inner = anywarp_runtime::Queue::new(&context.device.inner, move |error| {
            reported.report(error.to_string())
        })?;
        Ok(Queue { context, flags, properties, inner })
    }

    pub fn profiles(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub fn take_failure(&self) -> Result {
        self.inner.take_failure().map_or(Ok(()), |_| Err(CL_OUT_OF_RESOURCES.into()))
    }

    pub fn finish(&self) -> Result {
        self.inner.mark().wait();
        self.take_failure()
    }
}

/// The last three arguments of a `clEnqueue...` function.
pub struct Events(pub u32, pub In<Ref<Event>>, pub Out<Ref<Event>>);

/// A command that is not yet in its queue.
pub struct Command {
    pub queue: Shared<Queue>,
    /// Those that have not succeeded yet.
    awaited: Vec<Shared<Event>>,
    event: Shared<Event>,
    wanted: Option<Out<Ref<Event>>>,
    blocks: bool,
    mapped: Touched,
}

/// Ends a command's event, as a failure if it is dropped before.
struct Ending(Shared<Queue>, Shared<Event>);

impl Ending {
    /// `nanoseconds` is how long the device took, if it says.
    fn finish(self, outcome: anywarp::Result<Option<u64>>) {
        let Ending(queue, event) = &self;
        let end = outcome
            .as_ref()
            .ok()
            .copied()
            .flatten()
            .map_or_else(now, |nanoseconds| event.time(CL_RUNNING) + nanoseconds);
        if let Err(error) = outcome {
            queue.inner.fail(error);
        }
        let status = queue.inner.failure().map_or(CL_COMPLETE, |_| CL_OUT_OF_RESOURCES);
        event.advance(status, end);
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        self.1.advance(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, now());
    }
}

impl Command {
    pub fn new(queue: Ref<Queue>, ty: u32, Events(count, list, wanted): Events) -> Result<Command> {
        let queue = queue.get()?;
        require((count == 0) == list.is_null(), CL_INVALID_EVENT_WAIT_LIST)?;
        let all = list.list(count as usize)?.into_iter().map(|event| event.get().ok());
        let mut awaited: Vec<_> = all.collect::<Option<_>>().ok_or(CL_INVALID_EVENT_WAIT_LIST)?;
        awaited.iter().try_for_each(|event| require_same(&event.context, &queue.context))?;
        awaited.retain(|event| event.status() != CL_COMPLETE || queue.context.device.inner.follows_streams());
        let event = Event::new(queue.context.clone(), Some(queue.clone()), ty);
        Ok(Command {
            queue,
            awaited,
            event,
            wanted: wanted.checked().ok(),
            blocks: false,
            mapped: Touched::default(),
        })
    }

    /// `flag` is a `cl_bool`.
    pub fn blocking(self, flag: u32) -> Self {
        Command { blocks: flag != 0, ..self }
    }

    /// Names all the memory that it reads or writes, some of which may be mapped.
    pub fn using<'r>(self, regions: impl IntoIterator<Item = &'r Region, IntoIter: Clone>) -> Self {
        Command { mapped: self.queue.context.copies.overlapping(regions.into_iter()), ..self }
    }

    /// `work` is left out if an awaited event fails.
    pub fn run(self, work: impl FnOnce() -> anywarp::Result<()> + Send + 'static) -> Result {
        self.run_timed(move || work().map(|()| None))
    }

    fn run_timed(mut self, work: impl FnOnce() -> anywarp::Result<Option<u64>> + Send + 'static) -> Result {
        let (awaited, ending) = (std::mem::take(&mut self.awaited), self.ending());
        let mapped = std::mem::take(&mut self.mapped);
        let work = move || mapped.around(work);
        self.queue.inner.push(anywarp_runtime::Command::call_once(move || {
            if awaited.iter().all(|event| event.wait()) {
                ending.1.advance(CL_RUNNING, now());
                let panicked = |_| Err(anywarp::Error::new(anywarp::ErrorKind::Bug, "a command panicked"));
                ending.finish(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked));
            }
            Ok(())
        }));
        self.hand_over()
    }

    /// Whether it needs nothing of the host around it, and so can share a submission.
    fn is_plain(&self) -> bool {
        self.awaited.is_empty() && self.mapped.is_empty() && !(self.queue.profiles() && self.wanted.is_some())
    }

    fn push(self, command: anywarp_runtime::Command, needed: impl Send + 'static) -> Result {
        let ending = self.ending();
        self.queue.inner.push_then(command, move |outcome| {
            drop(needed);
            ending.finish(outcome.map(|()| None))
        });
        self.hand_over()
    }

    pub fn copy(self, to: Region, from: Region) -> Result {
        let command = self.using([&to, &from]);
        if !command.is_plain() {
            return command.run(move || to.copy_from(&from));
        }
        let copy = anywarp_runtime::Command::copy(&command.queue.context.device.inner, to, from);
        command.push(copy, ())
    }

    /// `needed` is kept until the launch has run.
    pub fn launch(self, prepared: Prepared, needed: impl Send + 'static) -> Result {
        let is_timed = self.queue.profiles() && self.wanted.is_some();
        if self.is_plain() {
            return self.push(prepared.into(), needed);
        }
        self.run_timed(move || {
            let _needed = needed;
            match is_timed {
                true => prepared.time(1).map(|times| times.first().map(|time| time.as_nanos() as u64)),
                false => prepared.run().map(|()| None),
            }
        })
    }

    fn ending(&self) -> Ending {
        Ending(self.queue.clone(), self.event.clone())
    }

    fn hand_over(self) -> Result {
        if self.blocks && !self.event.wait() {
            // Not the failure's own code: PyOpenCL takes that for a lack of memory, and quietly tries again.
            _ = self.queue.take_failure();
            return Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.into());
        }
        self.wanted.map_or(Ok(()), |wanted| wanted.set(self.event.retained()?))
    }
}
