//! A kernel between its front end and a device.

use crate::assumed_sizes::assumed_sizes;
use crate::{Error, Result, Variables};
use anywarp_ir::{Function, Shape, Stage, Supply};
use std::sync::Arc;

/// Gives the text of the guest instruction at an offset.
type Describe = dyn Fn(u32) -> Option<String> + Send + Sync;

pub struct Program {
    function: Function,
    describe: Box<Describe>,
    /// Where the function may not do all that the guest's code does.
    pub notes: Vec<String>,
    pub variables: Option<Arc<Variables>>,
    /// Whether an access past an assumed size traps, for a device that does not check accesses.
    traps_overruns: bool,
}

impl Program {
    /// Optimises a lifted function.
    pub fn new(mut function: Function, describe: Box<Describe>) -> anywarp_ir::Result<Self> {
        anywarp_ir::verify(&function)?;
        anywarp_opt::optimize(&mut function)?;
        Ok(Program { function, describe, notes: Vec::new(), variables: None, traps_overruns: false })
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The text of the guest instruction at an offset.
    pub(crate) fn describe(&self, offset: u32) -> Option<String> {
        (self.describe)(offset)
    }

    /// Why its translation needs a renderer's bindings, if it does.
    pub fn needs_renderer(&self) -> Option<String> {
        match self.function.stage {
            Stage::Compute => self
                .function
                .instructions()
                .any(|inst| inst.op.takes_handle())
                .then(|| "it uses textures or images".to_owned()),
            stage => Some(format!("it is a {stage} shader and cannot be launched")),
        }
    }

    /// The same kernel with its textures and images on the software sampler.
    pub fn with_software_sampler(self: &Arc<Self>) -> anywarp_ir::Result<Program> {
        let (mut function, original) = (self.function.clone(), self.clone());
        anywarp_lower::sample_in_software(&mut function)?;
        let program = Program::new(function, Box::new(move |offset| (original.describe)(offset)))?;
        Ok(Program { notes: self.notes.clone(), variables: self.variables.clone(), ..program })
    }

    /// The same kernel for a device that does not check accesses.
    pub(crate) fn trapping_overruns(self: Arc<Self>) -> Arc<Program> {
        if assumed_sizes(&self.function, 0).is_empty() {
            return self;
        }
        Arc::new(Program { traps_overruns: true, ..self.supplied_with(anywarp_lower::OVERRUN_TRAP) })
    }

    /// The same kernel, with one more thing in its convention.
    pub(crate) fn supplied_with(self: Arc<Self>, supply: Supply) -> Program {
        let mut function = self.function.clone();
        if !function.convention.supplies.contains(&supply) {
            function.convention.supplies.push(supply);
        }
        Program {
            function,
            notes: self.notes.clone(),
            variables: self.variables.clone(),
            traps_overruns: self.traps_overruns,
            describe: Box::new(move |offset| (self.describe)(offset)),
        }
    }

    /// The size that the code was compiled for, if there is only one.
    pub fn workgroup(&self) -> Option<[u32; 3]> {
        self.function.workgroup.or(self.function.convention.required_workgroup)
    }

    fn check(&self, &Shape { workgroup, extra_shared_bytes, .. }: &Shape) -> anywarp_ir::Result<()> {
        if let Some(own) = self.workgroup().filter(|&own| own != workgroup) {
            return Err(anywarp_ir::Error::malformed(format!(
                "it was compiled for workgroups of {own:?} threads, not {workgroup:?}"
            )));
        }
        let (convention, shared_bytes) = (&self.function.convention, u128::from(self.function.shared_bytes));
        let limits = [
            (convention.max_threads, workgroup.map(u128::from).iter().product(), "threads"),
            (
                convention.max_shared_bytes,
                shared_bytes + u128::from(extra_shared_bytes),
                "bytes of shared memory",
            ),
        ];
        match limits.into_iter().find(|&(most, wanted, _)| most.is_some_and(|most| wanted > most.into())) {
            Some((Some(most), wanted, what)) => Err(anywarp_ir::Error::limit(format!(
                "it can have at most {most} {what} in a workgroup, not {wanted}"
            ))),
            _ => Ok(()),
        }
    }

    /// The function for one shape of launch, which a graphics stage ignores.
    pub fn specialized(&self, shape: &Shape) -> anywarp_ir::Result<Function> {
        self.check(shape)?;
        let mut function = self.function.clone();
        let assumed = assumed_sizes(&function, shape.extra_shared_bytes);
        assumed.iter().for_each(|size| size.apply(&mut function));
        match function.stage {
            Stage::Compute => anywarp_opt::specialize(&mut function, shape)?,
            _ => anywarp_graphics::specialize_stage(&mut function)?,
        }
        if self.traps_overruns {
            assumed.iter().for_each(|size| size.trap_overruns(&mut function));
        }
        Ok(function)
    }

    /// Names the kernel, and the instruction if one is at fault.
    pub fn explain<T>(&self, result: anywarp_ir::Result<T>) -> Result<T> {
        result.map_err(|error| {
            let place = error.origin.map(|offset| match (self.describe)(offset) {
                Some(text) => format!(", `{text}` at {offset:#x}"),
                None => format!(" at {offset:#x}"),
            });
            Error::from(error).within(format_args!(
                "kernel `{}`{}",
                self.function.name,
                place.unwrap_or_default()
            ))
        })
    }
}
