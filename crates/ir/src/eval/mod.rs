//! The scalar evaluator: the IR's meaning, written for clarity and used as the oracle for passes
//! and back ends. It runs any verified function, with variables or irreducible control flow too.

mod float;
mod memory;
mod scalar;
mod table;
mod warp;

pub use memory::Memory;
pub use scalar::evaluate;
pub use table::{FormTable, agrees};

use crate::analysis::{Cfg, Loops};
use crate::*;
use warp::{Progress, Warp, Workgroup};

/// Runs every workgroup of a launch, one after another.
pub fn run(function: &Function, dispatch: &Dispatch, memory: &mut Memory) -> Result<()> {
    let size = function.workgroup.ok_or_else(|| Error::bug("the workgroup size is not set"))?;
    let loops = Loops::new(function, &Cfg::new(function))?;
    for index in 0..dispatch.groups() as u64 {
        let mut group = Workgroup {
            function,
            loops: &loops,
            dispatch,
            size,
            id: position(index, dispatch.grid),
            global: memory,
            shared: vec![0; function.shared_bytes as usize],
            clock: 0,
        };
        let firsts = (0..function.threads()).step_by(function.warp_width as usize);
        let mut warps: Vec<Warp> = firsts.map(|first| Warp::new(&group, first)).collect();
        while !warps.iter().all(Warp::has_exited) {
            dispatch.check_deadline()?;
            let mut all_stopped = true;
            for warp in &mut warps {
                all_stopped &= warp.advance(&mut group)? == Progress::Stopped;
            }
            if all_stopped {
                warps.iter_mut().for_each(Warp::leave_barrier);
            }
        }
    }
    Ok(())
}
