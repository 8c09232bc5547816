//! The scalar evaluator: the IR's meaning, written for clarity and used as the oracle for passes
//! and back ends. It runs any verified function, with variables or irreducible control flow too.

mod cross_lane;
mod float;
mod lane;
mod memory;
mod scalar;
mod table;
mod warp;

pub use memory::Memory;
pub use scalar::evaluate;
pub use table::{FormTable, agrees};

use crate::*;
use lane::{Code, Lane, Workgroup};
use warp::{Pause, Warp};

/// [`run_module`] for a kernel that makes no calls.
pub fn run(kernel: &Function, dispatch: &Dispatch, memory: &mut Memory) -> Result<()> {
    run_module(&kernel.clone().into(), dispatch, memory)
}

/// Runs every workgroup of a launch, one after another.
pub fn run_module(module: &Module, dispatch: &Dispatch, memory: &mut Memory) -> Result<()> {
    let function = &module.kernel;
    let size = function.workgroup.ok_or_else(|| Error::bug("the workgroup size is not set"))?;
    let kernel = &Code::new(function)?;
    let functions = &module.functions.values().map(Code::new).collect::<Result<_>>()?;
    for index in 0..dispatch.groups() as u64 {
        let mut group = Workgroup {
            functions,
            dispatch,
            size,
            id: position(index, dispatch.grid),
            global: memory,
            shared: vec![0; function.shared_bytes as usize],
            clock: 0,
        };
        let warp_from = |first: u32| {
            let end = function.threads().min(first + function.warp_width);
            Warp::new((first..end).map(|index| Lane::new(kernel, index)))
        };
        let firsts = (0..function.threads()).step_by(function.warp_width as usize);
        let mut warps: Vec<Warp> = firsts.map(warp_from).collect();
        while !warps.iter().all(Warp::has_exited) {
            dispatch.check_deadline()?;
            let mut all_stopped = true;
            for warp in &mut warps {
                all_stopped &= warp.advance(&mut group)? == Pause::Stopped;
            }
            if all_stopped {
                warps.iter_mut().for_each(Warp::leave_barrier);
            }
        }
    }
    Ok(())
}
