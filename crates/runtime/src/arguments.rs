//! A kernel's arguments one by one, and the block that they make.

use crate::{Buffer, Error, ErrorKind, Kernel, Launch, Result, Texture};
use bytemuck::NoUninit;
use std::ops::Range;

/// An OpenCL `local` array suits any type.
const SHARED_ALIGNMENT: u32 = 128;

/// An argument that a kernel's caller gives.
#[derive(Clone)]
pub struct Parameter {
    /// In the argument block.
    pub bytes: Range<usize>,
    pub is_pointer: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    bytes: Vec<u8>,
    alignment: usize,
    is_address: bool,
}

/// Each of these adds the kernel's next argument. Where the module describes its arguments, as AMD code and OpenCL's SPIR-V do, a launch
/// fails unless their number and sizes agree. Otherwise they follow any [`Launch::args`] as the members of a C structure would.
impl Launch {
    /// A number, or a plain structure.
    pub fn value<T: NoUninit>(self, value: T) -> Self {
        self.value_bytes(bytemuck::bytes_of(&value).to_vec(), align_of::<T>())
    }

    #[doc(hidden)]
    pub fn value_bytes(mut self, bytes: Vec<u8>, alignment: usize) -> Self {
        self.arguments.push(Argument { bytes, alignment, is_address: false });
        self
    }

    /// A pointer to the start of a buffer, which must live until the kernel has run.
    pub fn buffer(self, buffer: &Buffer) -> Self {
        self.address(buffer.address())
    }

    /// A texture object, or an OpenCL image or sampler.
    pub fn texture(self, texture: &Texture) -> Self {
        self.address(texture.address())
    }

    /// A pointer, such as one into the middle of a buffer, or 0.
    pub fn address(mut self, address: u64) -> Self {
        self.arguments.push(Argument {
            bytes: address.to_le_bytes().to_vec(),
            alignment: size_of::<u64>(),
            is_address: true,
        });
        self
    }

    /// An OpenCL `local` pointer to this many bytes, which are added to the launch's shared memory.
    pub fn local_array(self, bytes: u32) -> Self {
        let offset = self.shared_bytes.checked_next_multiple_of(SHARED_ALIGNMENT).unwrap_or(u32::MAX);
        self.shared_bytes(offset.saturating_add(bytes)).value(u64::from(offset))
    }
}

impl Argument {
    fn check(&self, parameter: &Parameter) -> std::result::Result<(), String> {
        match (parameter.is_pointer, parameter.bytes.len(), self.bytes.len()) {
            (true, ..) if !self.is_address => Err("is a pointer, and is given a value".to_owned()),
            (_, wanted, _) if self.is_address && wanted != size_of::<u64>() => {
                Err(format!("has {wanted} bytes, and is given a pointer"))
            }
            (_, wanted, given) if wanted != given => Err(format!("has {wanted} bytes, and is given {given}")),
            _ => Ok(()),
        }
    }
}

impl Kernel {
    /// The same launch, with its arguments in its block.
    pub(crate) fn with_block(&self, launch: &Launch) -> Result<Launch> {
        let mut launch = launch.clone();
        let (arguments, block) = (std::mem::take(&mut launch.arguments), launch.banks.entry(0).or_default());
        let Some(parameters) = &self.program().parameters else {
            for argument in arguments {
                block.resize(block.len().next_multiple_of(argument.alignment), 0);
                block.extend(argument.bytes);
            }
            return Ok(launch);
        };
        let name = crate::readable(&self.program().header().name);
        let wrong = |problem: String| Error::new(ErrorKind::Malformed, format!("kernel `{name}`: {problem}"));
        if !block.is_empty() {
            return Err(wrong("it is given both an argument block and single arguments".to_owned()));
        }
        if parameters.len() != arguments.len() {
            return Err(wrong(format!(
                "it takes {} argument(s), and is given {}",
                parameters.len(),
                arguments.len()
            )));
        }
        for (number, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            argument.check(parameter).map_err(|problem| wrong(format!("argument {number} {problem}")))?;
            if parameter.bytes.end > anywarp_ir::MAX_BANK_BYTES {
                return Err(wrong(format!("argument {number} lies beyond any argument block")));
            }
            block.resize(block.len().max(parameter.bytes.end), 0);
            block[parameter.bytes.clone()].copy_from_slice(&argument.bytes);
        }
        Ok(launch)
    }
}
