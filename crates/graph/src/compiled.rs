//! A graph on a device, and what it keeps between calls.

use crate::constants::Constants;
use crate::onnx::{Imported, import};
use crate::operation::Kind;
use crate::plan::{Key, Plan};
use crate::recording::Recording;

use anywarp_ir::lock;

use crate::target::Target;
use crate::workspace::Workspace;
use crate::{Data, Graph, Model, ModelOptions, malformed};
use anywarp_runtime::{Device, Format, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const MAX_PLANS: usize = 32;
/// The outputs of this many calls are kept, to be used again once the caller has dropped them.
const RECYCLED_CALLS: usize = 3;

pub(crate) enum Source {
    Recorded(Recording),
    Model(Model, ModelOptions),
}

/// A plan, and the calls that it is for.
struct Kept {
    key: Key,
    /// The contents of the inputs that a model's shapes depend on, by their numbers.
    assumed: BTreeMap<usize, Vec<u8>>,
    plan: Arc<Plan>,
}

/// A graph on a device. It keeps its kernels for the last 32 sets of shapes, and threads can share it.
pub struct CompiledGraph {
    pub(crate) device: Device,
    source: Source,
    /// The name and the type of each input.
    pub(crate) inputs: Vec<(String, Kind)>,
    outputs: Vec<String>,
    constants: Constants,
    target: Target,
    exact: bool,
    /// The one that was used last is last.
    plans: Mutex<Vec<Kept>>,
    made: Mutex<Vec<(Kind, Option<Format>, Data)>>,
    /// For calls without a queue.
    pub(crate) workspace: Mutex<Workspace>,
}

impl CompiledGraph {
    pub(crate) fn new(device: &Device, source: Source) -> Self {
        let (inputs, outputs) = match &source {
            Source::Recorded(recording) => (
                recording.inputs.iter().map(|port| (port.name.clone(), port.kind.clone())).collect(),
                recording.outputs.iter().map(|port| port.name.clone()).collect(),
            ),
            Source::Model(model, _) => (
                model.inputs().iter().map(|port| (port.name.clone(), port.kind())).collect(),
                model.outputs().iter().map(|port| port.name.clone()).collect(),
            ),
        };
        CompiledGraph {
            device: device.clone(),
            source,
            inputs,
            outputs,
            constants: Constants::default(),
            target: Target::of(device),
            exact: false,
            plans: Mutex::default(),
            made: Mutex::default(),
            workspace: Mutex::default(),
        }
    }

    /// Keeps `f32` denormals on a GPU that may not, and leaves its matrix units unused, at a cost in speed. The CPU engine always does.
    #[must_use]
    pub fn exact(self, exact: bool) -> Self {
        let target = Target { matrix_unit: self.target.matrix_unit.filter(|_| !exact), ..self.target };
        CompiledGraph { exact, target, plans: Mutex::default(), ..self }
    }

    /// Schedules it as on `model`. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn scheduled_as_on(self, model: &Device) -> Self {
        CompiledGraph { target: Target::of(model), plans: Mutex::default(), ..self }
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
        self.inputs.iter().map(|(name, _)| name.as_str())
    }

    /// The type of an input's elements.
    #[doc(hidden)]
    pub fn input_type(&self, name: &str) -> Option<crate::DataType> {
        self.inputs.iter().find(|(own, _)| own == name).map(|(_, kind)| kind.ty)
    }

    /// The names of its outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.outputs.iter().map(String::as_str)
    }

    pub(crate) fn plan(&self, key: Key, inputs: &[Data]) -> Result<Arc<Plan>> {
        let holds = |(&number, bytes): (&usize, &Vec<u8>)| matches!(&inputs[number], Data::Array(array) if array.to_bytes().is_ok_and(|now| now == *bytes));
        let mut plans = lock(&self.plans);
        let kept = match plans.iter().rposition(|kept| kept.key == key && kept.assumed.iter().all(holds)) {
            Some(found) => plans.remove(found),
            None => {
                // Compiling runs on a pool, whose threads could meanwhile take up another call of this graph.
                drop(plans);
                let kept = self.new_plan(key, inputs)?;
                plans = lock(&self.plans);
                kept
            }
        };
        let plan = kept.plan.clone();
        plans.push(kept);
        let excess = plans.len().saturating_sub(MAX_PLANS);
        plans.drain(..excess);
        Ok(plan)
    }

    fn new_plan(&self, key: Key, inputs: &[Data]) -> Result<Kept> {
        let Imported { recording, assumed } = match &self.source {
            Source::Recorded(recording) => {
                Imported { recording: recording.clone(), assumed: BTreeMap::new() }
            }
            Source::Model(model, options) => import(model, options, inputs, &key.inputs)?,
        };
        self.constants.forget_dropped();
        let plan =
            Plan::new(&self.device, self.target, self.exact, &recording, &key, &self.constants)?.into();
        Ok(Kept { key, assumed, plan })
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
        let excess = made.len().saturating_sub(RECYCLED_CALLS * self.outputs.len());
        made.drain(..excess);
        Ok(data)
    }
}

impl std::fmt::Debug for CompiledGraph {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.source {
            Source::Recorded(recording) => write!(
                f,
                "CompiledGraph({} operations on {})",
                recording.entries.len(),
                self.device.info().name
            ),
            Source::Model(model, _) => write!(f, "CompiledGraph({model:?} on {})", self.device.info().name),
        }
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
        Ok(CompiledGraph::new(device, Source::Recorded(recording)))
    }
}
