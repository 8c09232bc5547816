//! Moves a float operation that must be emulated, and that a kernel has many of, into a function.
//!
//! An emulated `fma` takes over a hundred instructions. With one copy of those, a large kernel's shader stays small.
//!
//! ```text
//! %r = fma %x, %y, %z    becomes    %r = call.0 %x, %y, %z
//!
//!                                   function fma(%a0, %a1, %a2) -> f32
//!                                     return fma %a0, %a1, %a2
//! ```

use super::form_of;
use crate::FloatSupport;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::FxHashMap;

/// Fewer stay in line, where their constant operands simplify the emulation.
const MIN_USES: u32 = 32;

/// Each function is pure, makes no call, and has one result. `legalize_floats` must then treat them all.
pub fn outline_emulated_floats(
    kernel: &mut Function,
    support: &FloatSupport,
) -> PrimaryMap<FunctionId, Function> {
    let mut uses = FxHashMap::<Form, u32>::default();
    for form in kernel.instructions().filter_map(|inst| form_of(kernel, inst)) {
        *uses.entry(form).or_default() += 1;
    }
    uses.retain(|&form, count| *count >= MIN_USES && support.quirks(form).values);
    let mut routines = PrimaryMap::new();
    let mut ids = FxHashMap::default();
    if !uses.is_empty() {
        rewrite_values(kernel, |b, inst| {
            let form = form_of(&b.function(), inst).filter(|form| uses.contains_key(form))?;
            let id = *ids.entry(form).or_insert_with(|| routines.push(routine(&b.function(), form)));
            Some(b.results_of(b.call(id, &inst.operands[..]), routines[id].result_types())[0])
        });
    }
    routines
}

fn routine(kernel: &Function, (op, t): Form) -> Function {
    let signature = Signature { arguments: op.operand_types(t).collect(), results: vec![op.result_type(t)] };
    let mut function = kernel.new_callee(&op.to_string(), signature);
    let operands: Values =
        (0..function.argument_types().len()).map(|index| function.argument(index)).collect();
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    b.terminate(Terminator::Return(vec![b.apply(op, &operands)]));
    function
}
