//! Gives a shader one function for each float operation that it must emulate.
//!
//! An emulated `fma` takes over a hundred instructions. With one copy of those, the shader stays small.
//!
//! ```text
//! %r = fma %x, %y, %z    becomes    %r = call.0 %x, %y, %z
//! ```
//!
//! In a typical shader the routines are longer than the rest, so a process builds each only once.

use super::{Legalizer, OpaqueZero};
use crate::{FloatSupport, finish_for_drivers};
use anywarp_ir::analysis::Region;
use anywarp_ir::*;
use anywarp_opt::{clean_up, compact, run_passes};
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// In a kernel with fewer float operations, short emulations stay in line, where constant operands simplify them.
const MIN_OPERATIONS: usize = 2000;
/// A routine does not work across lanes.
const ANY_WARP_WIDTH: u32 = 32;

/// `operations` is how many float operations the kernel has.
pub fn is_worth_a_call(op: Op, operations: usize) -> bool {
    matches!(op, Op::Fma(_) | Op::Special(_)) || operations >= MIN_OPERATIONS
}

/// A function that is ready for a back end. It is pure, makes no call, and has one result.
#[derive(Debug)]
pub struct Routine {
    pub function: Function,
    pub body: Region,
}

/// All that a routine depends on.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    form: Form,
    is_exposed: bool,
    support: FloatSupport,
    request: Denormals,
    zero: Option<OpaqueZero>,
    stage: Stage,
    nans: Nans,
}

/// `None` if the device's own instruction will do.
type Built = Option<Arc<Routine>>;

#[derive(Default)]
pub struct Routines {
    pub called: PrimaryMap<FunctionId, Arc<Routine>>,
    /// By the form and whether denormals can reach it.
    ids: FxHashMap<(Form, bool), Option<FunctionId>>,
    /// The first failure to build one.
    pub failure: Option<Error>,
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
        let find = || {
            let Legalizer { support, request, zero } = *legalizer;
            let Function { stage, nans, .. } = *b.function();
            match (Recipe { form, is_exposed, support: support.clone(), request, zero, stage, nans }).find() {
                Ok(routine) => Some(self.called.push(routine?)),
                Err(error) => {
                    self.failure.get_or_insert(error);
                    None
                }
            }
        };
        let id = (*self.ids.entry((form, is_exposed)).or_insert_with(find))?;
        Some(b.results_of(b.call(id, operands), self.called[id].function.result_types())[0])
    }
}

impl Recipe {
    fn find(self) -> Result<Built> {
        static BUILT: LazyLock<Mutex<FxHashMap<Recipe, Built>>> = LazyLock::new(Mutex::default);
        if let Some(built) = lock(&BUILT).get(&self) {
            return Ok(built.clone());
        }
        let built = self.build()?;
        lock(&BUILT).insert(self, built.clone());
        Ok(built)
    }

    fn build(&self) -> Result<Built> {
        let (op, t) = self.form;
        let mut function = Function::new(&op.to_string(), ANY_WARP_WIDTH);
        let arguments = op.operand_types(t).collect();
        function.signature = Some(Signature { arguments, results: vec![op.result_type(t)] });
        function.stage = self.stage;
        function.nans = self.nans;
        let operands: Values =
            (0..function.argument_types().len()).map(|index| function.argument(index)).collect();

        let legalizer = Legalizer { support: &self.support, request: self.request, zero: self.zero };
        let entry = function.entry;
        let b = Builder::new(&mut function, entry);
        let Some(result) = legalizer.mend(&b, self.form, self.is_exposed, &operands) else { return Ok(None) };
        b.terminate(Terminator::Return(vec![result]));
        legalizer.secure(&mut function)?;
        run_passes!(&mut function; compact(), clean_up());
        let body = finish_for_drivers(&mut function)?;
        Ok(Some(Routine { function, body }.into()))
    }
}
