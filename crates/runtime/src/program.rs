//! A kernel between its front end and a device.

use crate::assumed_sizes::assumed_sizes;
use crate::cache::{BUILD, Digest, digest};
use crate::check::readable;
use crate::progress::translating;
use crate::{CacheEntry, Error, Result, Variables};
use anywarp_ir::{
    Arrays, Convention, ErrorKind, Function, HiddenArgument, Module, Op, Shape, SourceFrame, Space, Stage,
    TrapReason,
};
use std::sync::{Arc, OnceLock};

/// Gives the text of the guest instruction at an offset.
type Describe = dyn Fn(u32) -> Option<String> + Send + Sync;
/// Runs a front end.
type Lift = dyn Fn() -> anywarp_ir::Result<Module> + Send + Sync;

/// What a module's debug information says of one kernel.
pub trait SourceMap: Send + Sync {
    /// Where the instruction at an offset came from, with each call that the guest's compiler inlined on the way.
    fn frames(&self, offset: u32) -> Vec<SourceFrame>;
    /// How to build a module that has those.
    fn advice(&self) -> Option<&'static str>;
    fn arrays(&self) -> Arrays;
}

/// All that a launch must know of a kernel but its code. It is kept on disk, so that a launch whose translation is there too
/// lifts nothing.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Header {
    pub name: String,
    pub stage: Stage,
    pub warp_width: u32,
    pub workgroup: Option<[u32; 3]>,
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub convention: Convention,
    takes_handles: bool,
    pub(crate) accessed_spaces: Vec<Space>,
}

impl Header {
    fn of(module: &Module) -> Self {
        let kernel = &module.kernel;
        let is_accessed = |&space: &Space| module.has_op(|op| op.space() == Some(space));
        Header {
            name: kernel.name.clone(),
            stage: kernel.stage,
            warp_width: kernel.warp_width,
            workgroup: kernel.workgroup,
            shared_bytes: kernel.shared_bytes,
            local_bytes: kernel.local_bytes,
            convention: kernel.convention.clone(),
            takes_handles: module.has_op(Op::takes_handle),
            accessed_spaces: [Space::Shared, Space::Local].into_iter().filter(is_accessed).collect(),
        }
    }
}

/// A kernel's optimised IR, which is only made when it is needed.
struct Code {
    name: String,
    module: OnceLock<anywarp_ir::Result<Module>>,
    lift: Box<Lift>,
    describe: Box<Describe>,
    /// Of what `lift` reads. Without one, the IR's text identifies the code.
    source: Option<Digest>,
}

fn optimized(module: Module) -> anywarp_ir::Result<Module> {
    anywarp_ir::verify_module(&module)?;
    anywarp_opt::optimize(module)
}

impl Code {
    fn module(&self) -> anywarp_ir::Result<&Module> {
        self.module
            .get_or_init(|| translating(&self.name, || optimized((self.lift)()?)))
            .as_ref()
            .map_err(Clone::clone)
    }
}

#[derive(Clone)]
pub struct Program {
    header: Header,
    code: Arc<Code>,
    /// Where the function may not do all that the guest's code does.
    pub notes: Vec<String>,
    /// `None` if the module does not describe them.
    pub parameters: Option<Vec<crate::Parameter>>,
    pub variables: Option<Arc<Variables>>,
    pub source_map: Option<Arc<dyn SourceMap>>,
    /// Whether an access past an assumed size traps, for a device that does not check accesses.
    traps_overruns: bool,
}

impl Program {
    /// Optimises code that is lifted already.
    pub fn new(module: impl Into<Module>, describe: Box<Describe>) -> anywarp_ir::Result<Self> {
        let module = Ok(optimized(module.into())?).into();
        let lift = Box::new(|| Err(anywarp_ir::Error::bug("a kernel was lifted twice")));
        Self::of(Code { name: String::new(), module, lift, describe, source: None })
    }

    /// `source` is a digest of all that `lift` reads. With one, `lift` only runs for what the cache does not have.
    pub fn lazy(
        name: &str,
        source: Option<Digest>,
        lift: Box<Lift>,
        describe: Box<Describe>,
    ) -> anywarp_ir::Result<Self> {
        Self::of(Code { name: name.to_owned(), module: OnceLock::new(), lift, describe, source })
    }

    fn of(code: Code) -> anywarp_ir::Result<Self> {
        let source = code.source.filter(|_| !anywarp_opt::is_dumping());
        let entry = source.and_then(|source| CacheEntry::new("headers", &[BUILD.as_bytes(), &source]));
        let header = CacheEntry::get_or_make(entry, || code.module().map(Header::of))?;
        Ok(Program {
            header,
            code: code.into(),
            notes: Vec::new(),
            parameters: None,
            variables: None,
            source_map: None,
            traps_overruns: false,
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The optimised IR.
    pub fn module(&self) -> anywarp_ir::Result<&Module> {
        self.code.module()
    }

    /// Tells its translations from those of any other program.
    pub(crate) fn identity(&self) -> anywarp_ir::Result<Digest> {
        let code = match self.code.source {
            Some(source) => source,
            None => digest(&[self.module()?.to_string().as_bytes()]),
        };
        Ok(digest(&[&code, format!("{:?} {}", self.header, self.traps_overruns).as_bytes()]))
    }

    /// The text of the guest instruction at an offset.
    pub(crate) fn describe(&self, offset: u32) -> Option<String> {
        (self.code.describe)(offset)
    }

    /// Why its translation needs a renderer's bindings, if it does.
    pub fn needs_renderer(&self) -> Option<String> {
        match self.header.stage {
            Stage::Compute => self.header.takes_handles.then(|| "it uses textures or images".to_owned()),
            stage => Some(format!("it is a {stage} shader and cannot be launched")),
        }
    }

    pub fn refuse_bindings(&self) -> Result<()> {
        let refusal = |reason| {
            anywarp_ir::Error::unsupported(format!("{reason}, so it can only be translated with bindings"))
        };
        self.explain(self.needs_renderer().map_or(Ok(()), |reason| Err(refusal(reason))))
    }

    /// The same kernel with its textures and images on the software sampler.
    pub fn with_software_sampler(&self) -> anywarp_ir::Result<Program> {
        let (lifted, described) = (self.code.clone(), self.code.clone());
        let lift = move || {
            let mut module = lifted.module()?.clone();
            anywarp_lower::sample_in_software(&mut module.kernel)?;
            Ok(module)
        };
        let source = self.code.source.map(|source| digest(&[&source, b"with the software sampler"]));
        let program = Program::lazy(
            &self.header.name,
            source,
            Box::new(lift),
            Box::new(move |offset| (described.describe)(offset)),
        )?;
        Ok(Program { header: program.header, code: program.code, ..self.clone() })
    }

    /// The same kernel for a device that does not check accesses.
    pub(crate) fn trapping_overruns(self: Arc<Self>) -> Arc<Program> {
        if assumed_sizes(&self.header, 0).is_empty() {
            return self;
        }
        let mut program = Program { traps_overruns: true, ..Program::clone(&self) };
        program.header.convention.allow_traps();
        program.into()
    }

    /// The same kernel, with one more thing in its convention.
    pub(crate) fn with_hidden_argument(&self, hidden: HiddenArgument) -> Program {
        let mut program = self.clone();
        program.header.convention.hidden_arguments.push(hidden);
        program
    }

    /// The size that the code was compiled for, if there is only one.
    pub fn workgroup(&self) -> Option<[u32; 3]> {
        self.header.workgroup.or(self.header.convention.required_workgroup)
    }

    /// Refuses a launch that the guest's own runtime would.
    pub(crate) fn check(&self, workgroup: [u32; 3], extra_shared_bytes: u32) -> anywarp_ir::Result<()> {
        if let Some(own) = self.workgroup().filter(|&own| own != workgroup) {
            return Err(anywarp_ir::Error::malformed(format!(
                "it was compiled for workgroups of {own:?} threads, not {workgroup:?}"
            )));
        }
        let convention = &self.header.convention;
        let threads: u128 = workgroup.map(u128::from).iter().product();
        let shared_bytes = u128::from(self.header.shared_bytes) + u128::from(extra_shared_bytes);
        let limits = [
            (convention.max_threads, threads, "threads"),
            (convention.max_shared_bytes, shared_bytes, "bytes of shared memory"),
        ];
        for (most, wanted, what) in limits {
            if let Some(most) = most.filter(|&most| wanted > most.into()) {
                let problem = format!("it can have at most {most} {what} in a workgroup, not {wanted}");
                return Err(anywarp_ir::Error::limit(problem));
            }
        }
        Ok(())
    }

    /// The function for one shape of launch, which a graphics stage ignores.
    pub fn specialized(&self, shape: &Shape) -> anywarp_ir::Result<Function> {
        self.specialize(self.module()?.clone(), shape)
    }

    /// `module` is this program's, perhaps edited.
    pub(crate) fn specialize(&self, mut module: Module, shape: &Shape) -> anywarp_ir::Result<Function> {
        self.check(shape.workgroup, shape.extra_shared_bytes)?;
        module.kernel.convention = self.header.convention.clone();
        let assumed = assumed_sizes(&self.header, shape.extra_shared_bytes);
        assumed.iter().for_each(|size| size.apply(&mut module.kernel));
        if self.header.stage != Stage::Compute {
            anywarp_graphics::specialize_stage(&mut module.kernel)?;
            return Ok(module.kernel);
        }
        let mut function = anywarp_opt::specialize(module, shape)?;
        if self.traps_overruns {
            for size in assumed {
                anywarp_opt::trap_overruns(&mut function, size.space, size.bytes, TrapReason::Guest);
            }
            anywarp_opt::lower_traps(&mut function)?;
        }
        Ok(function)
    }

    /// Names the kernel, and the instruction if one is at fault.
    pub fn explain<T>(&self, result: anywarp_ir::Result<T>) -> Result<T> {
        result.map_err(|error| {
            if error.kind == ErrorKind::Fault {
                let report = self.fault(&error).to_string();
                return Error::from(anywarp_ir::Error {
                    message: report,
                    ..error.clone().with_cause(error.message)
                });
            }
            let place = match error.origin.map(|offset| (offset, self.describe(offset))) {
                Some((offset, Some(text))) => format!(", `{text}` at {offset:#x}"),
                Some((offset, None)) => format!(" at {offset:#x}"),
                None => String::new(),
            };
            Error::from(error).within(format_args!("kernel `{}`{place}", readable(&self.header.name)))
        })
    }
}
