//! Gives a shader one function for each float operation that it must emulate.
//!
//! An emulated `fma` takes over a hundred instructions. With one copy of those, the shader stays small.
//!
//! ```text
//! %r = fma %x, %y, %z    becomes    %r = call.0 %x, %y, %z
//! ```

use super::Legalizer;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// In a kernel with fewer float operations, short emulations stay in line, where constant operands simplify them.
const MIN_OPERATIONS: usize = 2000;

/// `operations` is how many float operations the kernel has.
pub fn is_worth_a_call(op: Op, operations: usize) -> bool {
    matches!(op, Op::Fma(_) | Op::Special(_)) || operations >= MIN_OPERATIONS
}

/// Each function is pure, makes no call, and has one result.
#[derive(Default)]
pub struct Routines {
    pub functions: PrimaryMap<FunctionId, Function>,
    /// By the form and whether denormals can reach it. `None` if the device's own instruction will do.
    ids: FxHashMap<(Form, bool), Option<FunctionId>>,
}

impl Routines {
    /// [`Legalizer::mend`] as a call.
    pub(super) fn call(
        &mut self,
        legalizer: &Legalizer,
        b: &Builder,
        form: Form,
        is_exposed: bool,
        operands: &[Value],
    ) -> Option<Value> {
        let build = || Some(self.functions.push(routine(legalizer, &b.function(), form, is_exposed)?));
        let id = (*self.ids.entry((form, is_exposed)).or_insert_with(build))?;
        Some(b.results_of(b.call(id, operands), self.functions[id].result_types())[0])
    }
}

fn routine(
    legalizer: &Legalizer,
    kernel: &Function,
    form @ (op, t): Form,
    is_exposed: bool,
) -> Option<Function> {
    let signature = Signature { arguments: op.operand_types(t).collect(), results: vec![op.result_type(t)] };
    let mut function = kernel.new_callee(&op.to_string(), signature);
    let operands: Values =
        (0..function.argument_types().len()).map(|index| function.argument(index)).collect();
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let result = legalizer.mend(&b, form, is_exposed, &operands)?;
    b.terminate(Terminator::Return(vec![result]));
    Some(function)
}
