//! Making, building and linking programs. A build ends before its call returns.

use super::prelude::*;
use crate::compiler::Options;
use crate::entry::Partly;
use crate::program::{Origin, Program, State};
use anywarp_driver::host;

fn bytes_at(address: Address, length: u64) -> Result<Vec<u8>> {
    require(length > 0, CL_INVALID_VALUE)?;
    Ok(host::memory(address, length)?.read(<[u8]>::to_vec))
}

pub fn clCreateProgramWithSource(
    context: Ref<Context>,
    count: u32,
    strings: In<CText>,
    lengths: In<u64>,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    require(count > 0, CL_INVALID_VALUE)?;
    let part = |index| match lengths.at(index) {
        Ok(length @ 1..) => bytes_at(strings.cast().at(index)?, length),
        _ => strings.at(index)?.bytes(),
    };
    let mut source = (0..count as usize).map(part).collect::<Result<Vec<_>>>()?.concat();
    // Programs often count a terminator in a length.
    source.retain(|&byte| byte != 0);
    Object::create(Program::new(
        context,
        Origin::Source(source),
        State::unbuilt(CL_PROGRAM_BINARY_TYPE_NONE, Vec::new()),
    ))
}

pub fn clCreateProgramWithIL(context: Ref<Context>, il: Address, length: u64) -> Result<Ref<Program>> {
    let (context, il) = (context.get()?, bytes_at(il, length)?);
    anywarp_clspirv::Module::check(&il).map_err(because(CL_INVALID_VALUE))?;
    Object::create(Program::new(
        context,
        Origin::Il(il.clone()),
        State::unbuilt(CL_PROGRAM_BINARY_TYPE_NONE, il),
    ))
}

pub fn clCreateProgramWithBinary(
    context: Ref<Context>,
    count: u32,
    devices: In<Ref<Device>>,
    lengths: In<u64>,
    binaries: In<Address>,
    status: Out<i32>,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    require(count == 1, CL_INVALID_VALUE).and_then(|()| Device::check_list(count, devices))?;
    let state = bytes_at(binaries.get()?, lengths.get()?).and_then(|bytes| State::from_binary(&bytes));
    status.set_if_given(state.as_ref().map_or_else(|failure| failure.code, |_| CL_SUCCESS));
    Object::create(Program::new(context, Origin::Binary, state?))
}

pub fn clSetProgramSpecializationConstant(
    program: Ref<Program>,
    number: u32,
    size: u64,
    value: Address,
) -> Result {
    let program = program.get()?;
    require(matches!(program.origin, Origin::Il(_)), CL_INVALID_PROGRAM)?;
    let (value, mut state) = (bytes_at(value, size)?, lock(&program.state));
    state.code =
        anywarp_clspirv::set_specialization(&state.code, number, &value).map_err(|error| match error {
            anywarp_clspirv::SpecializationError::Missing => CL_INVALID_SPEC_ID,
            anywarp_clspirv::SpecializationError::Size => CL_INVALID_VALUE,
        })?;
    Ok(())
}

/// The arguments that all steps of a build share.
struct Step {
    options: Options,
    callback: Callback,
    data: Address,
}

impl Step {
    /// `invalid` is the code for bad options.
    fn new(
        count: u32,
        devices: In<Ref<Device>>,
        options: CText,
        invalid: i32,
        callback: Callback,
        data: Address,
    ) -> Result<Self> {
        Device::check_list(count, devices)?;
        require(callback.is_some() || data == 0, CL_INVALID_VALUE)?;
        let mut options = Options::parse(options.get().unwrap_or_default()).map_err(because(invalid))?;
        options.has_lines |= Device::get()?.inner.is_checking();
        Ok(Step { options, callback, data })
    }

    fn run(
        &self,
        program: &Shared<Program>,
        failure: i32,
        step: impl FnOnce(&[u8]) -> crate::program::Outcome,
    ) -> Result {
        let outcome = program.advance(&self.options, failure, step);
        if let Some(callback) =
            self.callback.filter(|_| outcome.as_ref().err().is_none_or(|own| own.code == failure))
        {
            callback(program.handle().address(), self.data);
        }
        outcome
    }
}

pub fn clBuildProgram(
    program: Ref<Program>,
    count: u32,
    devices: In<Ref<Device>>,
    options: CText,
    callback: Callback,
    data: Address,
) -> Result {
    let (program, mut step) =
        (program.get()?, Step::new(count, devices, options, CL_INVALID_BUILD_OPTIONS, callback, data)?);
    require(!matches!(program.origin, Origin::Linked), CL_INVALID_OPERATION)?;
    step.options.is_whole = true;
    step.run(&program, CL_BUILD_PROGRAM_FAILURE, |code| program.build(&step.options, code))
}

pub fn clCompileProgram(
    program: Ref<Program>,
    count: u32,
    devices: In<Ref<Device>>,
    options: CText,
    header_count: u32,
    headers: In<Ref<Program>>,
    names: In<CText>,
    callback: Callback,
    data: Address,
) -> Result {
    let (program, mut step) =
        (program.get()?, Step::new(count, devices, options, CL_INVALID_COMPILER_OPTIONS, callback, data)?);
    require(header_count > 0 || headers.is_null() && names.is_null(), CL_INVALID_VALUE)?;
    for index in 0..header_count as usize {
        let header = headers.at(index)?.get()?;
        let Origin::Source(text) = &header.origin else { return Err(CL_INVALID_OPERATION.into()) };
        step.options.headers.push((names.at(index)?.get()?, text.clone()));
    }
    require(matches!(program.origin, Origin::Source(_) | Origin::Il(_)), CL_INVALID_OPERATION)?;
    let object = |code| State::unbuilt(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, code);
    step.run(&program, CL_COMPILE_PROGRAM_FAILURE, |code| match &program.origin {
        Origin::Source(source) => {
            step.options.compile(source).map(|compiled| State { log: compiled.log, ..object(compiled.code) })
        }
        _ => Ok(object(code.to_vec())),
    })
}

/// A failed link still gives a program, for its log.
pub fn clLinkProgram(
    context: Ref<Context>,
    count: u32,
    devices: In<Ref<Device>>,
    options: CText,
    input_count: u32,
    inputs: In<Ref<Program>>,
    callback: Callback,
    data: Address,
) -> Result<Partly<Program>> {
    let (context, step) =
        (context.get()?, Step::new(count, devices, options, CL_INVALID_LINKER_OPTIONS, callback, data)?);
    require(input_count > 0, CL_INVALID_VALUE)?;
    let mut code = Vec::new();
    for input in inputs.list(input_count as usize)? {
        let input = input.get()?;
        let state = lock(&input.state);
        let is_linkable = [CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY]
            .contains(&state.binary_type);
        require(is_linkable, CL_INVALID_OPERATION)?;
        code.extend(&state.code);
    }
    let program = Object::new(Program::new(
        context,
        Origin::Linked,
        State::unbuilt(CL_PROGRAM_BINARY_TYPE_NONE, Vec::new()),
    ));
    let handle = program.retained()?;
    let outcome = step.run(&program, CL_LINK_PROGRAM_FAILURE, |_| match step.options.creates_library {
        true => Ok(State::unbuilt(CL_PROGRAM_BINARY_TYPE_LIBRARY, code)),
        false => program.executable(code).map_err(|error| error.to_string()),
    });
    Ok(Partly(handle, outcome))
}

pub fn clGetProgramInfo(
    program: Ref<Program>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (program, reply) = (program.get()?, Reply(room, value, size));
    match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => reply.with(program.references()),
        (CL_PROGRAM_CONTEXT, _) => reply.with(program.context.handle()),
        (CL_PROGRAM_NUM_DEVICES, _) => reply.with(1),
        (CL_PROGRAM_DEVICES, _) => reply.with(program.context.device.handle()),
        (CL_PROGRAM_SOURCE, Origin::Source(source)) => reply.list(source.iter().copied().chain([0])),
        (CL_PROGRAM_SOURCE, _) => reply.with(""),
        (CL_PROGRAM_IL, Origin::Il(il)) => reply.list(il.iter().copied()),
        (CL_PROGRAM_IL, _) => reply.nothing(),
        (CL_PROGRAM_BINARY_SIZES, _) => reply.with(lock(&program.state).binary().len() as u64),
        // The value is a list of the caller's own places, which stays as it is.
        (CL_PROGRAM_BINARIES, _) => {
            let place =
                if room >= 8 { value.cast::<Out<u8>>().get().unwrap_or(Out::NULL) } else { Out::NULL };
            _ = place.set_all(&lock(&program.state).binary());
            reply.with(place.address())
        }
        (CL_PROGRAM_NUM_KERNELS, _) => reply.with(program.built()?.kernels.len() as u64),
        (CL_PROGRAM_KERNEL_NAMES, _) => reply.with(
            program
                .built()?
                .module
                .kernels
                .iter()
                .map(|kernel| kernel.name.as_str())
                .collect::<Vec<_>>()
                .join(";")
                .as_str(),
        ),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            reply.with(false)
        }
        _ => unknown_query(),
    }
}

pub fn clGetProgramBuildInfo(
    program: Ref<Program>,
    device: Ref<Device>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (program, _, reply) = (program.get()?, device.get()?, Reply(room, value, size));
    let state = lock(&program.state);
    match name {
        CL_PROGRAM_BUILD_STATUS => reply.with(state.status),
        CL_PROGRAM_BUILD_OPTIONS => reply.with(state.options.as_str()),
        CL_PROGRAM_BUILD_LOG => reply.with(state.log.as_str()),
        CL_PROGRAM_BINARY_TYPE => reply.with(state.binary_type),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            reply.with(state.built.as_ref().map_or(0, |built| built.module.image.size))
        }
        _ => unknown_query(),
    }
}
