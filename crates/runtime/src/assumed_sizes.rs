//! Shared and local memory of a kernel whose module does not say how much it has.
//!
//! Such a size is noted, and never overrun in silence. A launch fails at an access past it. A shader for use
//! elsewhere cannot report one, so it gets what its addresses can reach, or is refused.

use crate::{Header, Program};

use anywarp_ir::{Error, ErrorKind, Function, Instruction, Result, Shape, Space};
use anywarp_opt::access_end;

/// The shared memory that every Vulkan device has.
const MAX_EXPORTED_BYTES: u32 = 16 << 10;

#[derive(Clone, Copy)]
pub(crate) struct AssumedSize {
    pub space: Space,
    pub bytes: u32,
    /// The job's field that gives the size.
    field: &'static str,
}

const SHARED: AssumedSize = AssumedSize { space: Space::Shared, bytes: 4096, field: "shared" };
const LOCAL: AssumedSize = AssumedSize { space: Space::Local, bytes: 128, field: "local_memory" };

/// The sizes that a function needs and lacks, if a launch gives it `extra_shared_bytes`.
pub(crate) fn assumed_sizes(header: &Header, extra_shared_bytes: u32) -> Vec<AssumedSize> {
    // A module that states limits also states its sizes.
    if header.convention.max_shared_bytes.is_some() {
        return Vec::new();
    }
    let given = [(SHARED, header.shared_bytes | extra_shared_bytes), (LOCAL, header.local_bytes)];
    let is_lacking =
        |&(size, given): &(AssumedSize, u32)| given == 0 && header.accessed_spaces.contains(&size.space);
    given.into_iter().filter(is_lacking).map(|(size, _)| size).collect()
}

impl AssumedSize {
    fn accesses(self, function: &Function) -> impl Iterator<Item = &Instruction> {
        function.instructions().filter(move |inst| inst.op.space() == Some(self.space))
    }

    pub(crate) fn apply(self, function: &mut Function) {
        match self.space {
            Space::Shared => function.shared_bytes = self.bytes,
            _ => function.local_bytes = self.bytes,
        }
    }

    pub(crate) fn note(self) -> String {
        let AssumedSize { space, bytes, field } = self;
        format!("`{field}` is not given, so the code is assumed to have {bytes} bytes of {space} memory")
    }

    /// Grown to hold every access of a specialised function.
    fn covering(self, function: &Function) -> Result<AssumedSize> {
        let AssumedSize { space, mut bytes, field } = self;
        for inst in self.accesses(function) {
            bytes = bytes.max(access_end(function, inst));
            if bytes > MAX_EXPORTED_BYTES {
                let problem = format!(
                    "the code does not show how much {space} memory it uses, so `{field}` must give that"
                );
                return Err(Error::unsupported(problem).at(inst.origin));
            }
        }
        Ok(AssumedSize { bytes: bytes.next_multiple_of(4), ..self })
    }
}

impl Program {
    /// [`Program::specialized`] for a shader that runs elsewhere, with a note for each size that was assumed. One that
    /// `has_bindings` has nowhere to report a trap.
    pub fn exported(&self, shape: &Shape, has_bindings: bool) -> Result<(Function, Vec<String>)> {
        let mut module = self.module()?.clone();
        if has_bindings {
            if !module.functions.is_empty() {
                return Err(Error::limit(
                    "a shader with bindings cannot recurse, or make calls that are too large to inline",
                ));
            }
            anywarp_opt::remove_traps(&mut module.kernel);
        }
        let mut function = self.specialize(module, shape)?;
        let mut notes = Vec::new();
        for size in assumed_sizes(self.header(), shape.extra_shared_bytes) {
            let size = size.covering(&function)?;
            size.apply(&mut function);
            notes.push(size.note());
        }
        Ok((function, notes))
    }

    /// The error for a trap at `origin`, if that is an access past an assumed size.
    pub(crate) fn overrun_at(&self, origin: u32) -> Option<Error> {
        let function = &self.module().ok()?.kernel;
        let is_there =
            |size: &AssumedSize| size.accesses(function).any(|inst| inst.origin.unwrap_or(0) == origin);
        let AssumedSize { space, bytes, field } =
            assumed_sizes(self.header(), 0).into_iter().find(is_there)?;
        let problem = format!(
            "it went past the {bytes} bytes of {space} memory that are assumed when `{field}` is not given"
        );
        Some(Error::new(ErrorKind::Fault, problem).at(Some(origin)))
    }
}
