//! Programs: their code, their binary form, and how they are built.

use crate::abi::*;
use crate::compiler::Options;
use crate::constants::*;
use crate::device::Context;
use crate::object::{Kind, Shared};
use anywarp::{ErrorKind, Module};
use std::sync::{Arc, Mutex};

/// A binary is these bytes, a `cl_program_binary_type` as one more, and then SPIR-V modules. The last is a version.
const BINARY_MAGIC: &[u8] = b"anywarp OpenCL\x01";

pub struct Program {
    pub context: Shared<Context>,
    pub origin: Origin,
    pub state: Mutex<State>,
}

pub enum Origin {
    Source(Vec<u8>),
    Il(Vec<u8>),
    Binary,
    Linked,
}

pub struct State {
    pub status: i32,
    pub options: String,
    pub log: String,
    pub binary_type: u32,
    pub code: Vec<u8>,
    /// Each kernel object holds it too.
    pub built: Option<Arc<Built>>,
}

pub struct Built {
    pub code: Vec<u8>,
    pub module: Arc<anywarp_clspirv::Module>,
    /// In the module's order.
    pub kernels: Vec<anywarp::Kernel>,
}

/// What a step of a build left, or the log of its failure.
pub type Outcome = std::result::Result<State, String>;

impl Kind for Program {
    const INVALID: i32 = CL_INVALID_PROGRAM;
}

impl State {
    pub fn unbuilt(binary_type: u32, code: Vec<u8>) -> Self {
        State {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary_type,
            code,
            built: None,
        }
    }

    /// Plain SPIR-V serves too.
    pub fn from_binary(bytes: &[u8]) -> Result<Self> {
        let (binary_type, code) = match bytes.strip_prefix(BINARY_MAGIC) {
            Some([binary_type, code @ ..]) => (u32::from(*binary_type), code),
            _ => (CL_PROGRAM_BINARY_TYPE_EXECUTABLE, bytes),
        };
        require(
            binary_type.is_power_of_two() && binary_type <= CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            CL_INVALID_BINARY,
        )?;
        anywarp_clspirv::Module::check(code).map_err(because(CL_INVALID_BINARY))?;
        Ok(State::unbuilt(binary_type, code.to_vec()))
    }

    pub fn binary(&self) -> Vec<u8> {
        match self.binary_type {
            CL_PROGRAM_BINARY_TYPE_NONE => Vec::new(),
            binary_type => [BINARY_MAGIC, &[binary_type as u8], &self.code].concat(),
        }
    }
}

impl Program {
    pub fn new(context: Shared<Context>, origin: Origin, state: State) -> Self {
        Program { context, origin, state: state.into() }
    }

    pub fn built(&self) -> Result<Arc<Built>> {
        Ok(lock(&self.state).built.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?)
    }

    /// Lifts every kernel, so that what cannot run is in the build log.
    pub fn executable(&self, code: Vec<u8>) -> anywarp::Result<State> {
        let whole = Module::from_any_opencl_spirv(&code)?;
        let kernels =
            whole.kernel_names().into_iter().map(|name| whole.kernel(&self.context.device.inner, name));
        let kernels = kernels.collect::<anywarp::Result<_>>()?;
        let built = whole
            .opencl()
            .map(|module| Arc::new(Built { code: code.clone(), module: module.clone(), kernels }));
        Ok(State { built, ..State::unbuilt(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, code) })
    }

    pub fn build(&self, options: &Options, code: &[u8]) -> Outcome {
        let Origin::Source(source) = &self.origin else {
            return self.executable(code.to_vec()).map_err(|error| error.to_string());
        };
        let attempt = |options: &Options| {
            options.compile(source).map(|compiled| {
                self.executable(compiled.code).map(|state| State { log: compiled.log, ..state })
            })
        };
        match attempt(options)? {
            // The optimiser makes types and intrinsics that the source did not ask for.
            Err(error) if [ErrorKind::Unsupported, ErrorKind::Malformed].contains(&error.kind()) => {
                attempt(&options.unoptimised())?
            }
            outcome => outcome,
        }
        .map_err(|error| error.to_string())
    }

    /// Runs one step of a build, with the code so far, and keeps what it leaves.
    pub fn advance(&self, options: &Options, failure: i32, step: impl FnOnce(&[u8]) -> Outcome) -> Result {
        let mut state = lock(&self.state);
        let has_kernels = state.built.as_ref().is_some_and(|built| Arc::strong_count(built) > 1);
        require(!has_kernels && state.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION)?;
        (state.status, state.built) = (CL_BUILD_IN_PROGRESS, None);
        let code = state.code.clone();
        drop(state);
        let outcome = step(&code);
        let (mut state, options) = (lock(&self.state), options.text.clone());
        match outcome {
            Ok(new) => *state = State { status: CL_BUILD_SUCCESS, options, ..new },
            Err(log) => (state.status, state.options, state.log) = (CL_BUILD_ERROR, options, log),
        }
        require(state.status == CL_BUILD_SUCCESS, failure)
    }
}
