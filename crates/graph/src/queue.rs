//! Calls that run while the host goes on.

use crate::workspace::{Lease, Workspace};
use crate::{Outputs, malformed};
use anywarp_ir::lock;
use anywarp_runtime::{Device, Error, ErrorKind, Prepared, Result, Ticket};
use std::sync::{Arc, Mutex};

/// Runs the calls of any graphs on one device, in the order that they are submitted. They share its temporaries.
pub struct Queue {
    device: Device,
    launches: anywarp_runtime::Queue,
    workspace: Mutex<Workspace>,
}

/// A call in a [`Queue`]. If this is dropped, the call still runs.
#[must_use = "only waiting tells whether the call failed"]
pub struct Pending {
    ticket: Ticket,
    status: Arc<Mutex<Status>>,
    outputs: Outputs,
}

struct Status {
    launches_left: usize,
    failure: Option<Error>,
    lease: Option<Lease>,
}

impl Queue {
    /// Starts the queue's thread, which ends once the queue is dropped and has nothing left.
    pub fn new(device: &Device) -> Result<Queue> {
        // Each launch reports to its own call.
        Ok(Queue {
            device: device.clone(),
            launches: anywarp_runtime::Queue::new(device, |_| {})?,
            workspace: Mutex::default(),
        })
    }

    pub(crate) fn submit(
        &self,
        device: &Device,
        prepare: impl FnOnce(&mut Workspace) -> Result<(Vec<Prepared>, Lease, Outputs)>,
    ) -> Result<Pending> {
        if !self.device.is(device) {
            return Err(malformed("the queue is for another device"));
        }
        // The lock also keeps another call's launches from coming between these.
        let mut workspace = lock(&self.workspace);
        let (launches, lease, outputs) = prepare(&mut workspace)?;
        let status =
            Arc::new(Mutex::new(Status { launches_left: launches.len(), failure: None, lease: Some(lease) }));
        for launch in launches {
            let status = status.clone();
            self.launches.push_then(launch.into(), move |outcome| {
                let status = &mut *lock(&status);
                status.launches_left -= 1;
                status.failure = status.failure.take().or(outcome.err());
                status.lease.take_if(|_| status.launches_left == 0);
            });
        }
        Ok(Pending { ticket: self.launches.ticket(), status, outputs })
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Queue(on {})", self.device.info().name)
    }
}

impl std::fmt::Debug for Pending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Pending({:?})", self.outputs)
    }
}

impl Pending {
    /// Where the results will be, for later calls in the same queue.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Waits until the call has run, and with it all that were submitted before it.
    pub fn wait(self) -> Result<Outputs> {
        self.ticket.wait();
        let mut status = lock(&self.status);
        let lost = (status.launches_left > 0).then(|| Error::new(ErrorKind::Bug, "queued work panicked"));
        status.failure.take().or(lost).map_or(Ok(self.outputs), |error| Err(crate::plan::explain(error)))
    }
}
