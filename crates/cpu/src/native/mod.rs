//! Compiles a kernel to x86-64 code, for AVX2 or AVX-512.
//!
//! A *gang* is the 8 to 64 lanes that run together, as one warp. Its values live in registers, and it runs alone up
//! to a barrier. The kernel is predicated as for the interpreter, and then:
//!
//! | Module | Job |
//! |---|---|
//! | [`plan`] | Chooses the gang's width |
//! | [`select`] | Turns the IR into [`machine`] instructions on virtual registers |
//! | [`allocate`] | Gives those real registers |
//! | [`emit`] | Encodes them, and expands each access into the paths of its [`site`] |
//! | [`group`] | Runs the code, which calls [`slow_path`] for all that is rare |
#![allow(unsafe_code)]

mod allocate;
mod emit;
mod group;
mod isa;
mod layout;
mod machine;
mod plan;
mod select;
mod site;
mod slow_path;

pub use group::Group;
pub use isa::Isa;

use crate::program::Step;
use crate::tier::Source;
use anywarp_ir::*;
use anywarp_lower::*;
use anywarp_opt::{clean_up, compact, run_passes, structure};
use group::Pause;
use layout::Layout;
use machine::Stage;
use memmap2::{Mmap, MmapMut};
use plan::Plan;
use site::Site;

/// The most instructions, times the parts of a gang, that are compiled. It bounds the memory that compiling takes,
/// and keeps every displacement far from overflow.
const MAX_SIZE: usize = 1 << 20;

pub struct Native {
    code: Mmap,
    /// Where each [`Stage`] starts in the code.
    stages: [usize; 3],
    plan: Plan,
    layout: Layout,
    sites: Vec<Site>,
    steps: Vec<Step>,
    /// The addresses in the constant banks of the words that the workspace has.
    arguments: Vec<u64>,
}

/// The memory is writable until it has the code, and only then executable.
fn make_executable(bytes: &[u8]) -> std::io::Result<Mmap> {
    let mut memory = MmapMut::map_anon(bytes.len())?;
    memory.copy_from_slice(bytes);
    memory.make_exec()
}

/// The passes before predication.
fn prepared(mut function: Function, plan: &Plan) -> Result<Function> {
    crate::legalize(&mut function, plan.width())?;
    run_passes!(&mut function; simplify_staying()?, clean_up());
    Ok(function)
}

impl Native {
    pub fn compile(mut source: Source) -> Result<Native> {
        run_passes!(&mut source.function; expand_cross_lane(true));
        let (threads, mut plan) = (source.function.threads(), Plan::new(&mut source)?);
        let function = &mut prepared(source.function.clone(), &plan)?;
        // Gangs can wait at different barriers, but the lanes of one cannot.
        if has_stray_barriers(function, Scope::Warp)? {
            run_passes!(&mut source.function; converge_barriers()?);
            *function = prepared(source.function, &plan)?;
        }
        plan.all_shared_bytes = plan.all_shared_bytes.max(function.shared_bytes);
        if function.instructions().count() * plan.parts > MAX_SIZE {
            return Err(Error::limit("the kernel is too large for native code"));
        }
        plan.choose_denormals(function)?;
        run_passes!(function; predicate_keeping_guards(threads)?, clean_up(), compact());
        let body = structure(function)?;
        let machine = select::select(function, &body, &plan)?;
        let allocated = allocate::allocate(&machine);
        let layout = Layout::new(&machine, &allocated.slots, &plan);
        let emitted = emit::emit(&machine, &allocated, &plan, &layout)?;
        let code = make_executable(&emitted.bytes).map_err(|error| {
            Error::new(ErrorKind::Device, format!("memory cannot be made executable: {error}"))
        })?;
        let machine::Machine { sites, steps, arguments, .. } = machine;
        Ok(Native { code, stages: emitted.stages, plan, layout, sites, steps, arguments })
    }

    fn entry(&self, stage: Stage) -> *const u8 {
        self.code[self.stages[stage as usize]..].as_ptr()
    }

    /// # Safety
    /// `workspace` is laid out for this code, and its next frame can resume.
    unsafe fn run(&self, workspace: *mut u8) -> Pause {
        // SAFETY: the code starts with such a function, for instructions that this processor has.
        unsafe {
            std::mem::transmute::<*const u8, extern "sysv64" fn(*mut u8) -> Pause>(self.code.as_ptr())(
                workspace,
            )
        }
    }
}
