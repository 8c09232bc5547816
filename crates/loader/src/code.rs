//! What a front end offers.

use anywarp_ir::{Arrays, Module, ModuleImage, Result, SourceFrame};
use anywarp_runtime::Parameter;
use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

/// The contents of a module. `kernel` counts in the order of [`Code::kernel_names`].
pub trait Code: Any + Send + Sync {
    /// A kernel that has no name answers to any.
    fn kernel_names(&self) -> Vec<Option<String>>;

    /// Such as `gfx1101`.
    fn instruction_set(&self) -> &str;

    /// `extra_stack_bytes` are for a kernel whose compiler could not bound its stack.
    fn lift(&self, kernel: usize, name: &str, extra_stack_bytes: u32) -> Result<Module>;

    /// The text of the instruction at an offset.
    fn describe(&self, kernel: usize, offset: u32) -> Option<String>;

    /// Where that instruction came from, with each call that the guest's compiler inlined on the way.
    fn source_frames(&self, _offset: u32) -> Vec<SourceFrame> {
        Vec::new()
    }

    /// How to build a module that has those, if there is a way.
    fn debug_advice(&self) -> Option<&'static str> {
        None
    }

    /// A kernel's variables in shared and local memory, as far as the module describes them.
    fn arrays(&self, _kernel: usize) -> Arrays {
        Arrays::default()
    }

    fn disassemble(&self, kernel: usize) -> Result<String>;

    fn instruction_count(&self, kernel: usize) -> Result<usize>;

    /// Of the instructions that any kernel can reach.
    fn mnemonics(&self) -> Vec<String> {
        Vec::new()
    }

    /// `None` if the format does not say.
    fn parameters(&self, _kernel: usize) -> Option<Vec<Parameter>> {
        None
    }

    /// Its variables, as they lie in memory.
    fn image(&self) -> Option<Arc<ModuleImage>> {
        None
    }

    /// Whether kernels may write some of the image.
    fn has_variables(&self) -> bool {
        self.image().is_some()
    }

    /// The offset in the image and the size of a variable.
    fn symbol(&self, _name: &str) -> Option<(u64, u64)> {
        None
    }

    /// `file`, which this was loaded from, in a smaller form that loads the same.
    fn compressed<'a>(&self, file: &'a [u8]) -> Cow<'a, [u8]> {
        file.into()
    }

    /// Where a kernel may not do all that the guest's code does.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
