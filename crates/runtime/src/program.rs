//! A kernel between its front end and a device.

use crate::{Error, Result, Variables};
use anywarp_ir::{Denormals, Function, Shape, Space, Stage, passes};
use std::sync::Arc;

/// What a kernel that uses such memory gets if nothing says how much it has.
const DEFAULT_SHARED_BYTES: u32 = 4096;
const DEFAULT_LOCAL_BYTES: u32 = 128;

/// Gives the text of the guest instruction at an offset.
type Describe = dyn Fn(u32) -> Option<String> + Send + Sync;

pub struct Program {
    function: Function,
    describe: Box<Describe>,
    /// Where the function may not do all that the guest's code does.
    pub notes: Vec<String>,
    pub variables: Option<Arc<Variables>>,
}

impl Program {
    /// Optimises a lifted function.
    pub fn new(mut function: Function, describe: Box<Describe>) -> anywarp_ir::Result<Self> {
        anywarp_ir::verify(&function)?;
        passes::optimize(&mut function)?;
        Ok(Program { function, describe, notes: Vec::new(), variables: None })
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
        passes::sample_in_software(&mut function)?;
        let program = Program::new(function, Box::new(move |offset| (original.describe)(offset)))?;
        Ok(Program { notes: self.notes.clone(), variables: self.variables.clone(), ..program })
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
        // A module that states limits also states its sizes.
        let lacks_sizes = function.convention.max_shared_bytes.is_none();
        let uses =
            |space| lacks_sizes && self.function.instructions().any(|inst| inst.op.space() == Some(space));
        if function.shared_bytes == 0 && shape.extra_shared_bytes == 0 && uses(Space::Shared) {
            function.shared_bytes = DEFAULT_SHARED_BYTES;
        }
        if function.local_bytes == 0 && uses(Space::Local) {
            function.local_bytes = DEFAULT_LOCAL_BYTES;
        }
        match function.stage {
            Stage::Compute => passes::specialize(&mut function, shape)?,
            _ => passes::specialize_stage(&mut function)?,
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

/// Says that a kernel follows a device which cannot treat `f32` denormals as `wanted`.
pub fn denormal_notice(device: &str, wanted: Denormals) -> String {
    let verb = if wanted == Denormals::Keep { "keep" } else { "flush" };
    format!(
        "{device} may not {verb} f32 denormals where the kernel asks it to, so such tiny results can differ; `--exact` emulates them"
    )
}
