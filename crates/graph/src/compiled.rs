//! A graph on a device, and what it keeps between calls.

use crate::operation::Kind;
use crate::plan::{Key, Plan};
use crate::recording::Recording;

use anywarp_ir::lock;

use crate::target::Target;
use crate::workspace::Workspace;
use crate::{Data, Graph, malformed};
use anywarp_runtime::{Device, Format, Result};
use std::sync::{Arc, Mutex};

const MAX_PLANS: usize = 32;
/// The outputs of this many calls are kept, to be used again once the caller has dropped them.
const RECYCLED_CALLS: usize = 3;

/// A graph on a device. It keeps its kernels for the last 32 sets of shapes, and threads can share it.
pub struct CompiledGraph {
    pub(crate) device: Device,
    pub(crate) recording: Recording,
    target: Target,
    exact: bool,
    /// The one that was used last is last.
    plans: Mutex<Vec<(Key, Arc<Plan>)>>,
    made: Mutex<Vec<(Kind, Option<Format>, Data)>>,
    /// For calls without a queue.
    pub(crate) workspace: Mutex<Workspace>,
}

impl CompiledGraph {
    pub(crate) fn new(device: &Device, recording: Recording) -> Self {
        CompiledGraph {
            device: device.clone(),
            recording,
            target: Target::of(device),
            exact: false,
            plans: Mutex::default(),
            made: Mutex::default(),
            workspace: Mutex::default(),
        }
    }

    /// Keeps `f32` denormals on a GPU that may not, at a cost in speed. The CPU engine always does.
    #[must_use]
    pub fn exact(self, exact: bool) -> Self {
        CompiledGraph { exact, plans: Mutex::default(), ..self }
    }

    /// Schedules small tensors as it does large ones, and as on `model`. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn in_miniature(self, model: &Device) -> Self {
        CompiledGraph { target: Target::of(model).in_miniature(), plans: Mutex::default(), ..self }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The names of its inputs.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.recording.inputs.iter().map(|port| port.name.as_str())
    }

    /// The names of its outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.recording.outputs.iter().map(|port| port.name.as_str())
    }

    pub(crate) fn plan(&self, key: Key) -> Result<Arc<Plan>> {
        let mut plans = lock(&self.plans);
        let plan = match plans.iter().rposition(|(other, _)| *other == key) {
            Some(found) => plans.remove(found).1,
            None => {
                // Compiling runs on a pool, whose threads could meanwhile take up another call of this graph.
                drop(plans);
                let plan = Plan::new(&self.device, self.target, self.exact, &self.recording, &key)?.into();
                plans = lock(&self.plans);
                plan
            }
        };
        plans.push((key, plan.clone()));
        let excess = plans.len().saturating_sub(MAX_PLANS);
        plans.drain(..excess);
        Ok(plan)
    }

    pub(crate) fn new_output(&self, kind: &Kind, format: Option<Format>) -> Result<Data> {
        let mut made = lock(&self.made);
        let is_spare = |(own_kind, own_format, data): &(Kind, Option<Format>, Data)| {
            (own_kind, *own_format) == (kind, format) && Arc::strong_count(data.memory().0) == 1
        };
        let data = match made.iter().position(is_spare) {
            Some(found) => made.remove(found).2,
            None => Data::allocate(&self.device, kind, format)?,
        };
        made.push((kind.clone(), format, data.clone()));
        let excess = made.len().saturating_sub(RECYCLED_CALLS * self.recording.outputs.len());
        made.drain(..excess);
        Ok(data)
    }
}

impl std::fmt::Debug for CompiledGraph {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "CompiledGraph({} operations on {})", self.recording.entries.len(), self.device.info().name)
    }
}

impl Graph {
    /// The graph as it is now, ready for calls on `device`. Its kernels are built at the first call with each set of shapes.
    pub fn compile(&self, device: &Device) -> Result<CompiledGraph> {
        self.check()?;
        let recording = self.recording();
        if recording.outputs.is_empty() {
            return Err(malformed("the graph has no output"));
        }
        Ok(CompiledGraph::new(device, recording))
    }
}
