//! The state of a command, or of a user event.

use crate::abi::*;
use crate::constants::*;
use crate::device::Context;
use crate::object::{Kind, Object, Shared};
use crate::queue::Queue;
use anywarp_runtime::Moment;
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::Instant;

pub type StatusCallback = extern "C" fn(Address, i32, Address);

pub struct Event {
    pub context: Shared<Context>,
    /// `None` for a user event.
    pub queue: Option<Shared<Queue>>,
    pub command: u32,
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    /// It only falls. A failure is below [`CL_COMPLETE`].
    status: i32,
    /// When it got to each status.
    times: [u64; 4],
    /// What a check knew to be over when it ended.
    moment: Moment,
    callbacks: Vec<(i32, StatusCallback, Address)>,
}

impl Kind for Event {
    const INVALID: i32 = CL_INVALID_EVENT;
}

/// In nanoseconds. Host and device have this one clock.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

impl Event {
    /// A queue takes its commands at once, so an event starts as submitted.
    pub fn new(context: Shared<Context>, queue: Option<Shared<Queue>>, command: u32) -> Shared<Event> {
        let state = State {
            status: CL_SUBMITTED,
            times: [now(); 4],
            moment: Moment::default(),
            callbacks: Vec::new(),
        };
        Object::new(Event { context, queue, command, state: state.into(), ended: Condvar::new() })
    }

    pub fn status(&self) -> i32 {
        lock(&self.state).status
    }

    pub fn time(&self, status: i32) -> u64 {
        lock(&self.state).times[status as usize]
    }

    /// Its status. If it has ended, a check takes what this thread does from now on to come after it.
    pub fn observe(&self) -> i32 {
        let state = lock(&self.state);
        self.context.device.inner.learn(&state.moment);
        state.status
    }

    /// Says whether the command succeeded.
    pub fn wait(&self) -> bool {
        drop(self.ended.wait_while(lock(&self.state), |state| state.status > CL_COMPLETE));
        self.observe() == CL_COMPLETE
    }
}

impl Object<Event> {
    /// Says whether it had not ended before.
    pub fn advance(&self, status: i32, time: u64) -> bool {
        let mut state = lock(&self.state);
        if state.status <= CL_COMPLETE {
            return false;
        }
        state.status = status;
        if status <= CL_COMPLETE {
            state.moment = self.context.device.inner.moment();
        }
        state.times[..=status.max(0) as usize].fill(time);
        drop(state);
        self.call_back();
        self.ended.notify_all();
        true
    }

    pub fn on_status(&self, status: i32, callback: StatusCallback, data: Address) {
        lock(&self.state).callbacks.push((status, callback, data));
        self.call_back();
    }

    fn call_back(&self) {
        let mut state = lock(&self.state);
        let status = state.status;
        let due: Vec<_> = state.callbacks.extract_if(.., |(awaited, ..)| status <= *awaited).collect();
        drop(state);
        for (awaited, callback, data) in due {
            self.observe();
            self.context.device.inner.tell_host();
            callback(self.handle().address(), if status < 0 { status } else { awaited }, data);
        }
    }
}
