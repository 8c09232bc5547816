//! A kernel with the functions that it calls.

use crate::{Function, FunctionId, Op, Type};
use cranelift_entity::PrimaryMap;

/// The types of a function's arguments and results. A kernel has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub arguments: Vec<Type>,
    pub results: Vec<Type>,
}

/// Each function has a copy of the kernel's header, such as its warp width and its convention, so that a pass needs only
/// the function that it works on.
#[derive(Clone, Debug)]
pub struct Module {
    pub kernel: Function,
    pub functions: PrimaryMap<FunctionId, Function>,
}

impl From<Function> for Module {
    fn from(kernel: Function) -> Self {
        Module { kernel, functions: PrimaryMap::new() }
    }
}

impl Module {
    /// The kernel, and then each function.
    pub fn all(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.kernel).chain(self.functions.values())
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        std::iter::once(&mut self.kernel).chain(self.functions.values_mut())
    }

    /// Whether any instruction's operation passes `test`.
    pub fn has_op(&self, test: impl Fn(Op) -> bool) -> bool {
        self.all().flat_map(Function::instructions).any(|inst| test(inst.op))
    }

    /// Gives each function the kernel's header, after a change to it.
    pub fn share_header(&mut self) {
        for function in self.functions.values_mut() {
            function.copy_header(&self.kernel);
        }
    }
}
