//! Kernel objects and their arguments.

use super::prelude::*;
use super::samplers::Sampler;
use crate::memory::Memory;
use crate::program::{Built, Program};
use anywarp_clspirv::{AccessQualifier, ArgumentKind, SHARED_ALIGNMENT};
use anywarp_ir::ImageType;
use std::sync::{Arc, Mutex, Weak};

/// A whole number of subgroups on most GPUs, and of the CPU engine's chunks.
pub const PREFERRED_MULTIPLE: u64 = 32;

pub struct Kernel {
    pub program: Shared<Program>,
    pub built: Arc<Built>,
    index: usize,
    pub arguments: Mutex<Vec<Option<Given>>>,
}

/// An argument's value. A kernel does not keep a memory object alive.
#[derive(Clone)]
pub enum Given {
    Bytes(Vec<u8>),
    /// With a buffer's address, which a check still passes once the buffer is released.
    Memory(Weak<Object<Memory>>, u64),
    Sampler(Shared<Sampler>),
    SharedBytes(u64),
}

impl Kind for Kernel {
    const INVALID: i32 = CL_INVALID_KERNEL;
}

impl Kernel {
    fn create(program: &Shared<Program>, built: &Arc<Built>, index: usize) -> Result<Ref<Kernel>> {
        let arguments = vec![None; built.module.kernels[index].arguments.len()].into();
        Object::create(Kernel { program: program.clone(), built: built.clone(), index, arguments })
    }

    pub fn signature(&self) -> &anywarp_clspirv::EntryPoint {
        &self.built.module.kernels[self.index]
    }

    pub fn inner(&self) -> &anywarp::Kernel {
        &self.built.kernels[self.index]
    }

    /// Its own, and that of the arguments so far.
    pub fn shared_bytes(&self) -> u64 {
        let own = self.inner().program().header().shared_bytes.into();
        lock(&self.arguments).iter().fold(own, |end: u64, given| match given {
            Some(Given::SharedBytes(size)) => {
                end.next_multiple_of(SHARED_ALIGNMENT.into()) + size.min(&u32::MAX.into())
            }
            _ => end,
        })
    }
}

pub fn clCreateKernel(program: Ref<Program>, name: CText) -> Result<Ref<Kernel>> {
    let program = program.get()?;
    let (built, name) = (program.built()?, name.get()?);
    Kernel::create(
        &program,
        &built,
        built.module.kernels.iter().position(|kernel| kernel.name == name).ok_or(CL_INVALID_KERNEL_NAME)?,
    )
}

pub fn clCreateKernelsInProgram(
    program: Ref<Program>,
    room: u32,
    kernels: Out<Ref<Kernel>>,
    count: Out<u32>,
) -> Result {
    let program = program.get()?;
    let built = program.built()?;
    if kernels.checked().is_ok() {
        require(built.kernels.len() <= room as usize, CL_INVALID_VALUE)?;
        kernels.set_all(
            &(0..built.kernels.len())
                .map(|index| Kernel::create(&program, &built, index))
                .collect::<Result<Vec<_>>>()?,
        )?;
    }
    count.set_if_given(built.kernels.len() as u32);
    Ok(())
}

pub fn clCloneKernel(kernel: Ref<Kernel>) -> Result<Ref<Kernel>> {
    let kernel = kernel.get()?;
    let arguments = lock(&kernel.arguments).clone().into();
    Object::create(Kernel {
        program: kernel.program.clone(),
        built: kernel.built.clone(),
        index: kernel.index,
        arguments,
    })
}

fn image_type(ty: ImageType) -> u32 {
    match ty {
        ImageType::Line => CL_MEM_OBJECT_IMAGE1D,
        ImageType::LineArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageType::Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageType::PlaneArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageType::Volume => CL_MEM_OBJECT_IMAGE3D,
        _ => CL_MEM_OBJECT_IMAGE2D,
    }
}

pub fn clSetKernelArg(kernel: Ref<Kernel>, index: u32, size: u64, value: In<u8>) -> Result {
    let kernel = kernel.get()?;
    let (argument, context) = (
        kernel.signature().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?,
        &kernel.program.context,
    );
    require(
        if argument.kind == ArgumentKind::Shared { size > 0 } else { size == u64::from(argument.size) },
        CL_INVALID_ARG_SIZE,
    )?;
    let handle = || value.cast::<Address>().optional().ok_or(CL_INVALID_ARG_VALUE);
    let given = match argument.kind {
        ArgumentKind::Shared => {
            require(value.is_null(), CL_INVALID_ARG_VALUE).map(|()| Given::SharedBytes(size))?
        }
        ArgumentKind::Value => Given::Bytes(value.list(size as usize).map_err(|_| CL_INVALID_ARG_VALUE)?),
        ArgumentKind::Sampler => {
            let sampler = Ref::<Sampler>::at(handle().unwrap_or(0)).get()?;
            require(Shared::ptr_eq(&sampler.context, context), CL_INVALID_SAMPLER)
                .map(|()| Given::Sampler(sampler))?
        }
        ArgumentKind::Global | ArgumentKind::Constant if handle().unwrap_or(0) == 0 => {
            Given::Bytes(Vec::new())
        }
        kind => {
            let memory = Ref::<Memory>::at(handle()?).get()?;
            let (wanted, forbidden) = match kind {
                ArgumentKind::Image(ty, AccessQualifier::ReadOnly) => {
                    (Some(image_type(ty)), CL_MEM_WRITE_ONLY)
                }
                ArgumentKind::Image(ty, AccessQualifier::WriteOnly) => {
                    (Some(image_type(ty)), CL_MEM_READ_ONLY)
                }
                ArgumentKind::Image(ty, _) => (Some(image_type(ty)), CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
                _ => (None, 0),
            };
            let fits = memory.picture.as_ref().map(|picture| picture.ty) == wanted;
            require(fits && Shared::ptr_eq(&memory.context, context), CL_INVALID_MEM_OBJECT)?;
            require(memory.flags & forbidden == 0, CL_INVALID_ARG_VALUE)
                .map(|()| Given::Memory(Arc::downgrade(&memory), memory.address()))?
        }
    };
    lock(&kernel.arguments)[index as usize] = Some(given);
    Ok(())
}

fn attributes(kernel: &anywarp_clspirv::EntryPoint) -> String {
    let size = |name, size: Option<[u32; 3]>| size.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let subgroup = kernel.required_subgroup_size.map(|size| format!("intel_reqd_sub_group_size({size})"));
    let all = [
        size("reqd_work_group_size", kernel.workgroup),
        size("work_group_size_hint", kernel.workgroup_hint),
        subgroup,
        kernel.vector_hint.as_ref().map(|name| format!("vec_type_hint({name})")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn clGetKernelInfo(kernel: Ref<Kernel>, name: u32, room: u64, value: Out<u8>, size: Out<u64>) -> Result {
    let (kernel, reply) = (kernel.get()?, Reply(room, value, size));
    match name {
        CL_KERNEL_FUNCTION_NAME => reply.with(kernel.signature().name.as_str()),
        CL_KERNEL_NUM_ARGS => reply.with(kernel.signature().arguments.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => reply.with(kernel.references()),
        CL_KERNEL_CONTEXT => reply.with(kernel.program.context.handle()),
        CL_KERNEL_PROGRAM => reply.with(kernel.program.handle()),
        CL_KERNEL_ATTRIBUTES => reply.with(attributes(kernel.signature()).as_str()),
        _ => unknown_query(),
    }
}

pub fn clGetKernelArgInfo(
    kernel: Ref<Kernel>,
    index: u32,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    const QUALIFIERS: [(&str, u64); 3] = [
        ("const", CL_KERNEL_ARG_TYPE_CONST),
        ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
        ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    let (kernel, reply) = (kernel.get()?, Reply(room, value, size));
    let argument = kernel.signature().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
    let kept = |text: &Option<String>| text.clone().ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => reply.with(match argument.kind {
            ArgumentKind::Global | ArgumentKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Shared => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Value | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => reply.with(match argument.kind {
            ArgumentKind::Image(_, access) => CL_KERNEL_ARG_ACCESS_READ_ONLY + access as u32,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let words = kept(&argument.qualifiers)?;
            reply.with(
                QUALIFIERS
                    .into_iter()
                    .filter(|(word, _)| words.contains(word))
                    .map(|(_, flag)| flag)
                    .sum::<u64>(),
            )
        }
        CL_KERNEL_ARG_TYPE_NAME => reply.with(kept(&argument.type_name)?.as_str()),
        CL_KERNEL_ARG_NAME => reply.with(kept(&argument.name)?.as_str()),
        _ => unknown_query(),
    }
}

pub fn clGetKernelWorkGroupInfo(
    kernel: Ref<Kernel>,
    device: Ref<Device>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (kernel, _, reply) = (kernel.get()?, device.optional()?, Reply(room, value, size));
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => reply.with(kernel.program.context.device.max_threads()),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            reply.list(kernel.signature().workgroup.unwrap_or_default().map(u64::from))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => reply.with(kernel.shared_bytes()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.with(PREFERRED_MULTIPLE),
        CL_KERNEL_PRIVATE_MEM_SIZE => reply.with(u64::from(kernel.inner().program().header().local_bytes)),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => reply.with(0u64),
        _ => unknown_query(),
    }
}

pub fn clGetKernelSubGroupInfo(
    kernel: Ref<Kernel>,
    device: Ref<Device>,
    name: u32,
    input_size: u64,
    input: In<u64>,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (kernel, _, reply) = (kernel.get()?, device.optional()?, Reply(room, value, size));
    let (lanes, most) =
        (u64::from(kernel.signature().subgroup_size()), kernel.program.context.device.max_threads());
    let threads = || {
        require([8, 16, 24].contains(&input_size), CL_INVALID_VALUE)?;
        Ok::<_, Failure>(input.list(input_size as usize / 8)?.into_iter().fold(1, u64::saturating_mul))
    };
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => threads().and_then(|_| reply.with(lanes)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => reply.with(threads()?.div_ceil(lanes)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            require(input_size == 8, CL_INVALID_VALUE)?;
            let row = input.get()?.saturating_mul(lanes);
            let sizes = if (1..=most).contains(&row) { [row, 1, 1] } else { [0; 3] };
            reply.list(sizes.into_iter().take(if room == 0 { 3 } else { (room as usize / 8).max(1) }))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.with(most / lanes),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => reply.with(0u64),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            reply.with(u64::from(kernel.signature().required_subgroup_size.unwrap_or(0)))
        }
        _ => unknown_query(),
    }
}
