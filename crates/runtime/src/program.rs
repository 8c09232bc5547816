//! A kernel between its front end and a device.

use crate::{Error, Result};
use anywarp_ir::{Denormals, Function, Space, Stage, passes};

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
}

impl Program {
    /// Optimises a lifted function.
    pub fn new(mut function: Function, describe: Box<Describe>) -> anywarp_ir::Result<Self> {
        anywarp_ir::verify(&function)?;
        passes::optimize(&mut function)?;
        Ok(Program { function, describe, notes: Vec::new() })
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Why only a renderer can run it, if that is so.
    pub fn needs_renderer(&self) -> Option<String> {
        match self.function.stage {
            Stage::Compute => self
                .function
                .instructions()
                .any(|inst| inst.op.takes_handle())
                .then(|| "it uses textures or images".to_owned()),
            stage => Some(format!("it is a {stage} shader")),
        }
    }

    /// The function for one shape of launch, which a graphics stage ignores.
    pub fn specialized(&self, workgroup: [u32; 3], extra_shared_bytes: u32) -> anywarp_ir::Result<Function> {
        if let Some(own) = self.function.workgroup.filter(|&own| own != workgroup) {
            return Err(anywarp_ir::Error::malformed(format!(
                "it was compiled for workgroups of {own:?} threads, not {workgroup:?}"
            )));
        }
        let mut function = self.function.clone();
        let uses = |space| self.function.instructions().any(|inst| inst.op.space() == Some(space));
        if function.shared_bytes == 0 && extra_shared_bytes == 0 && uses(Space::Shared) {
            function.shared_bytes = DEFAULT_SHARED_BYTES;
        }
        if function.local_bytes == 0 && uses(Space::Local) {
            function.local_bytes = DEFAULT_LOCAL_BYTES;
        }
        match function.stage {
            Stage::Compute => passes::specialize(&mut function, workgroup, extra_shared_bytes)?,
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
