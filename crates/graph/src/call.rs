//! One run of a compiled graph.

use crate::workspace::Lease;

use anywarp_ir::lock;

use crate::layout::{in_words, usual_layout};

use crate::data::Contents;
use crate::infer::{check_number, reshaped};
use crate::layout::Given;
use crate::plan::{Key, Plan};

use crate::workspace::Workspace;
use crate::{
    Array, CompiledGraph, Data, Input, KernelSummary, OPEN, Outputs, Pending, Queue, listed, malformed,
};
use anywarp_ir::overlap;
use anywarp_runtime::{Error, Prepared, Result};
use std::ops::Range;
use std::sync::Arc;

/// The inputs of one run, and perhaps the places for its outputs.
#[derive(Clone, Debug)]
#[must_use]
pub struct Call<'c> {
    graph: &'c CompiledGraph,
    inputs: Vec<(String, Input)>,
    outputs: Vec<(String, Data)>,
}

/// A call that is checked and compiled.
struct Bound {
    plan: Arc<Plan>,
    inputs: Vec<Data>,
    outputs: Vec<Option<Data>>,
}

/// What was given for each of `names`.
fn in_order<'a, T>(role: &str, names: &[&str], given: &'a [(String, T)]) -> Result<Vec<Option<&'a T>>> {
    let mut found = vec![None; names.len()];
    for (name, value) in given {
        let Some(number) = names.iter().position(|own| own == name) else {
            return Err(malformed(format!(
                "the graph has no {role} `{name}`; it has {}",
                listed(names.iter().copied())
            )));
        };
        if found[number].replace(value).is_some() {
            return Err(malformed(format!("{role} `{name}` is given twice")));
        }
    }
    Ok(found)
}

fn extent(data: &Data, given: &Given) -> Range<u64> {
    data.address()..data.address() + given.layout.length as u64
}

impl CompiledGraph {
    /// Starts a call, which then needs each input.
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }
}

impl<'c> Call<'c> {
    pub(crate) fn new(graph: &'c CompiledGraph) -> Self {
        Call { graph, inputs: Vec::new(), outputs: Vec::new() }
    }

    /// An array or an image is used where it is, without a copy.
    pub fn input(mut self, name: &str, input: impl Into<Input>) -> Self {
        self.inputs.push((name.to_owned(), input.into()));
        self
    }

    /// Writes an output here, and not to new memory. It must have the output's size and type, and overlap nothing else in the call.
    pub fn output(mut self, name: &str, place: impl Into<Data>) -> Self {
        self.outputs.push((name.to_owned(), place.into()));
        self
    }

    /// Compiles the kernels for these shapes if that is yet to be done, and lists them in order. It runs nothing.
    pub fn kernels(&self) -> Result<Vec<KernelSummary>> {
        Ok(self.bind()?.plan.summaries.clone())
    }

    /// Runs it, and waits for it.
    pub fn run(&self) -> Result<Outputs> {
        let bound = self.bind()?;
        // Not under the lock, since the CPU engine's threads could meanwhile take up another call of this graph.
        let mut workspace = std::mem::take(&mut *lock(&self.graph.workspace));
        let (launches, _lease, outputs) = self.prepare(bound, &mut workspace)?;
        let outcome = anywarp_runtime::run_launches(launches);
        *lock(&self.graph.workspace) = workspace;
        outcome.map(|()| outputs).map_err(crate::plan::explain)
    }

    /// Puts it behind the queue's other calls, and returns. Only compiling, allocating and copying slices can wait for the device.
    ///
    /// Until it has run, only later calls in that queue should touch its outputs or change its inputs.
    pub fn submit(&self, queue: &Queue) -> Result<Pending> {
        let bound = self.bind()?;
        queue.submit(&self.graph.device, |workspace| self.prepare(bound, workspace))
    }

    fn uploaded(&self, number: usize, input: Option<&Input>) -> Result<Data> {
        let kind = &self.graph.inputs[number].1;
        match &input.ok_or_else(|| malformed(format!("it is missing, and should be {kind}")))?.0 {
            Contents::Data(data) => Ok(data.clone()),
            Contents::Number(number) if kind.shape.iter().all(|&size| size == 1) => {
                check_number(*number, kind.ty)?;
                Array::from_bytes(&self.graph.device, kind.ty, &kind.ty.encode(&[*number]), &kind.shape)
                    .map(Data::Array)
            }
            Contents::Number(_) => Err(malformed(format!("it is {kind}, and cannot take one number"))),
            Contents::Slice(..) if kind.shape.iter().filter(|&&size| size == OPEN).count() > 1 => {
                Err(malformed(format!("a slice does not tell the sizes of {kind}; give an array")))
            }
            Contents::Slice(ty, bytes) => {
                let shape = reshaped(&[(bytes.len() / ty.bytes()) as i64], &kind.shape)?;
                Array::from_bytes(&self.graph.device, *ty, bytes, shape).map(Data::Array)
            }
        }
    }

    fn bind(&self) -> Result<Bound> {
        let (graph, device) = (self.graph, &self.graph.device);
        let (input_names, output_names): (Vec<&str>, Vec<&str>) =
            (graph.inputs().collect(), graph.outputs().collect());
        let of_input = |number: usize| {
            let name = input_names[number];
            move |error: Error| error.within(format_args!("input `{name}`"))
        };
        let (mut inputs, mut key) = (Vec::new(), Key { inputs: Vec::new(), outputs: Vec::new() });
        for (number, input) in in_order("input", &input_names, &self.inputs)?.into_iter().enumerate() {
            inputs.push(self.uploaded(number, input).map_err(of_input(number))?);
            key.inputs.push(inputs[number].describe(device).map_err(of_input(number))?);
        }
        let places = in_order("output", &output_names, &self.outputs)?;
        let mut taken: Vec<_> =
            inputs.iter().zip(&key.inputs).map(|(data, given)| extent(data, given)).collect();
        let mut described = Vec::new();
        for (&place, name) in places.iter().zip(&output_names) {
            let given = place.map(|data| data.describe(device)).transpose();
            let given = given.map_err(|error| error.within(format_args!("output `{name}`")))?;
            if let Some(own) = place.zip(given.as_ref()).map(|(data, given)| extent(data, given)) {
                if taken.iter().any(|other| overlap(&own, other)) {
                    return Err(malformed(format!("output `{name}` overlaps an input or another output")));
                }
                taken.push(own);
            }
            key.outputs
                .push(given.clone().filter(|given| given.layout != usual_layout(&given.kind, given.format)));
            described.push(given);
        }
        let plan = graph.plan(key, &inputs)?;
        for ((given, (kind, format)), name) in described.iter().zip(&plan.outputs).zip(output_names) {
            if let Some(given) = given.as_ref().filter(|given| (&given.kind, given.format) != (kind, *format))
            {
                let [wanted, found] = [(kind, *format), (&given.kind, given.format)]
                    .map(|(kind, format)| in_words(kind, format));
                return Err(malformed(format!("output `{name}` is {wanted}, and cannot go to {found}")));
            }
        }
        Ok(Bound { plan, outputs: places.into_iter().map(|place| place.cloned()).collect(), inputs })
    }

    fn prepare(
        &self,
        Bound { plan, inputs, outputs }: Bound,
        workspace: &mut Workspace,
    ) -> Result<(Vec<Prepared>, Lease, Outputs)> {
        let places = outputs.into_iter().zip(&plan.outputs);
        let outputs = places
            .map(|(place, (kind, format))| place.map_or_else(|| self.graph.new_output(kind, *format), Ok));
        let outputs: Vec<Data> = outputs.collect::<Result<_>>()?;
        let temporaries = workspace.buffers(&self.graph.device, &plan.temporaries)?;
        let [input_addresses, output_addresses] =
            [&inputs, &outputs].map(|all| all.iter().map(Data::address).collect::<Vec<_>>());
        let temporary_addresses: Vec<u64> = temporaries.iter().map(|buffer| buffer.address()).collect();
        let launches = plan.launches(&input_addresses, &output_addresses, &temporary_addresses)?;
        let memory =
            inputs.iter().chain(&outputs).map(|data| data.memory().0).chain(temporaries).cloned().collect();
        // Nothing can fail from here on, so the hazards only learn of launches that are made.
        let admit = |(mut launch, touches): (Prepared, _)| {
            launch.overlaps = workspace.hazards.admit(touches);
            launch
        };
        let launches = launches.into_iter().map(admit).collect();
        let named = self.graph.outputs().map(str::to_owned).zip(outputs).collect();
        Ok((launches, Lease { _plan: plan, _memory: memory }, Outputs(named)))
    }
}
