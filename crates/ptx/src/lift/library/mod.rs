//! The functions that a module may call without defining them: CUDA's system calls, and libdevice's mathematics.

pub mod intrinsics;
mod math;
mod printing;

use super::link::{LEADING_ARGUMENTS, Linker, read_hidden, signature};
use anywarp_devicelib::heap;
use anywarp_ir::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Builtin {
    Printf,
    AssertFail,
    Malloc,
    Free,
    Math(math::Function),
}

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        Some(match name {
            "vprintf" => Builtin::Printf,
            "__assertfail" => Builtin::AssertFail,
            "malloc" => Builtin::Malloc,
            "free" => Builtin::Free,
            _ => Builtin::Math(math::Function::named(name.strip_prefix("__nv_")?)?),
        })
    }

    /// The types of its parameters, and that of its result.
    fn types(self) -> (Vec<Type>, Option<Type>) {
        use Type::{I32, I64};
        match self {
            Builtin::Printf => (vec![I64, I64], Some(I32)),
            Builtin::AssertFail => (vec![I64, I64, I32, I64, I64], None),
            Builtin::Malloc => (vec![I64], Some(I64)),
            Builtin::Free => (vec![I64], None),
            Builtin::Math(function) => function.types(),
        }
    }

    pub fn signature(self) -> Signature {
        let ((parameters, result), words) = (self.types(), |ty: Type| Size::of(ty).words());
        signature(parameters.into_iter().map(words).sum(), result.map_or(0, words))
    }

    fn body(self, b: &Builder, arguments: &[Value]) -> Option<Value> {
        let heap = || read_hidden(b, HiddenValue::Heap);
        match self {
            Builtin::Printf => return Some(printing::printf(b, arguments[0], arguments[1])),
            Builtin::Malloc => return Some(heap::allocate(b, heap(), b.umax(arguments[0], 1))),
            Builtin::Math(function) => return function.body(b, arguments),
            Builtin::AssertFail => printing::assertion(b, arguments),
            Builtin::Free => {
                let release = || {
                    heap::free(b, heap(), arguments[0]);
                    Values::new()
                };
                b.choose(b.ne(arguments[0], 0), release, Values::new);
            }
        }
        None
    }

    pub fn build(self, linker: &Linker, kernel: &Function) -> Function {
        linker.facts.borrow_mut().uses_heap |= matches!(self, Builtin::Malloc | Builtin::Free);
        let mut function = kernel.new_callee("builtin", self.signature());
        let words: Values =
            (0..function.argument_types().len()).map(|index| function.argument(index)).collect();
        let entry = function.entry;
        let (b, mut rest) = (Builder::new(&mut function, entry), &words[LEADING_ARGUMENTS..]);
        let argument =
            |ty: Type| b.bitcast(ty, b.join(rest.split_off(..Size::of(ty).words()).unwrap_or_default()));
        let arguments: Values = self.types().0.into_iter().map(argument).collect();
        let result = self.body(&b, &arguments).map(|value| b.split(b.bits_of(value)));
        b.terminate(Terminator::Return([words[1]].into_iter().chain(result.into_iter().flatten()).collect()));
        function
    }
}
