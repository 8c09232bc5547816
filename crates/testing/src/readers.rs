//! Each reader of bytes that anywarp has, as one function for the fuzzer and for seeded tests.
//!
//! A function panics if anywarp does, or if it ends in an internal error.

use crate::{cpu, fixture, fixtures};
use anywarp::graph::{Array, Data, Graph, Model, ModelOptions, OPEN};
use anywarp::{Capture, ErrorKind, Extent, Format, Launch, Module, Result, SassOptions, TranslateOptions};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_millis(10);
/// Larger samples only slow the fuzzer.
const MAX_SAMPLE_BYTES: usize = 24 << 10;
/// Where NAK's code has its first argument.
const PUSH_CONSTANTS: usize = 0x700;

pub struct Reader {
    pub name: &'static str,
    read: fn(&[u8]) -> Result<()>,
    samples: fn() -> Vec<Vec<u8>>,
}

pub const READERS: &[Reader] = &[
    Reader { name: "sass", read: sass, samples: || files(&["corpus/sm86", "programs/sm86"], "code.bin") },
    Reader { name: "job", read: job, samples: jobs },
    Reader {
        name: "amd",
        read: amd,
        samples: || [".hsaco", ".bundle"].map(|end| files(&["rdna", "check"], end)).concat(),
    },
    Reader { name: "spirv", read: spirv, samples: || files(&["opencl", "check"], ".spv") },
    Reader { name: "ptx", read: ptx, samples: ptx_modules },
    Reader { name: "ir", read: ir, samples: || files(&["ir"], ".ir") },
    Reader { name: "manifest", read: manifest, samples: manifests },
    Reader { name: "graph", read: graph, samples: || files(&["graphs", "../examples/graphs"], ".graph") },
    Reader { name: "model", read: model, samples: || files(&["models"], ".onnx") },
    Reader {
        name: "data",
        read: data,
        samples: || [".npy", ".png", ".jpg"].map(|end| files(&["pictures"], end)).concat(),
    },
    Reader { name: "printf", read: printf, samples: formats },
];

impl Reader {
    pub fn named(name: &str) -> &'static Reader {
        READERS.iter().find(|reader| reader.name == name).expect("there is no such reader")
    }

    /// Says whether the bytes were accepted.
    pub fn survives(&self, bytes: &[u8]) -> bool {
        is_ok((self.read)(bytes))
    }

    pub fn samples(&self) -> Vec<Vec<u8>> {
        (self.samples)().into_iter().filter(|sample| sample.len() <= MAX_SAMPLE_BYTES).collect()
    }
}

fn is_ok<T>(result: Result<T>) -> bool {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Bug, "{error}")).is_ok()
}

/// In these folders, and one level down.
fn files(folders: &[&str], ending: &str) -> Vec<Vec<u8>> {
    let paths = folders.iter().flat_map(|folder| fixtures(folder));
    let paths = paths.map(|path| if path.is_dir() { path.join(ending) } else { path });
    paths
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .filter_map(|path| fs::read(path).ok())
        .collect()
}

/// A file in a folder of this thread's own.
fn file(name: &str, contents: &[u8]) -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let path = FOLDER.with(|folder| folder.path().join(name));
    fs::write(&path, contents).unwrap();
    path
}

/// Does with one of its kernels all that the commands can. `choice` picks the kernel and the targets.
fn exercise(module: &Module, choice: usize) -> Result<()> {
    let names = module.kernel_names();
    let name = names[choice % names.len()];
    is_ok(module.disassemble_kernel(name));
    let (info, options) = (module.inspect(name)?, TranslateOptions::new().subgroup_size(16 << (choice % 3)));
    let workgroup = info.workgroup.unwrap_or([40, 1, 1]);
    let options = options.workgroup(workgroup);
    if info.needs_bindings {
        return module.to_shader(name, &options).map(drop);
    }
    is_ok(module.to_spirv(name, &options));
    let device = anywarp::Device::open(["cpu", "check"][choice % 2])?;
    device.on_finding(|_| {});
    device.on_print(|_, _| {});
    let memory = device.alloc(1 << 16)?;
    let args = memory.address().to_le_bytes().repeat(PUSH_CONSTANTS / 8 + 4);
    is_ok(module.kernel(&device, name)?.launch(&Launch::new([1; 3], workgroup).args(args).timeout(TIMEOUT)));
    Ok(())
}

fn checksum(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| usize::from(byte)).sum()
}

fn sass(bytes: &[u8]) -> Result<()> {
    exercise(
        &Module::from_sass(bytes, SassOptions::new("sm86", "cs").shared_bytes(16 << 10))?,
        checksum(bytes),
    )
}

fn amd(bytes: &[u8]) -> Result<()> {
    exercise(&Module::from_code_object(bytes)?, checksum(bytes))
}

fn spirv(bytes: &[u8]) -> Result<()> {
    exercise(&Module::from_opencl_spirv(bytes)?, checksum(bytes))
}

/// Each of clang's kernels is a module of its own, since all together are too large.
fn ptx_modules() -> Vec<Vec<u8>> {
    let all = fs::read_to_string(fixture("cuda/kernels.ptx")).unwrap();
    let mut pieces = all.split("// .globl");
    let header = pieces.next().unwrap();
    let kernels = pieces.map(|kernel| format!("{header}//{kernel}").into_bytes());
    kernels.chain(files(&["cuda"], ".ptx")).chain(files(&["random/ptx"], "O3.ptx")).collect()
}

fn ptx(bytes: &[u8]) -> Result<()> {
    exercise(&Module::from_ptx(bytes)?, checksum(bytes))
}

fn ir(bytes: &[u8]) -> Result<()> {
    // A job could name any file.
    if String::from_utf8_lossy(bytes).contains("\"code") {
        return Ok(());
    }
    exercise(&Module::load(file("module", bytes))?, checksum(bytes))
}

/// A job's fields but `code`, a zero, and the code.
fn jobs() -> Vec<Vec<u8>> {
    let jobs = fixtures("graphics/built")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "json"));
    let sample = |path: PathBuf| {
        let mut fields: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        fields.as_object_mut().unwrap().remove("code");
        [&fields.to_string().as_bytes()[1..], &[0], &fs::read(path.with_extension("bin")).unwrap()].concat()
    };
    jobs.map(sample).collect()
}

fn job(bytes: &[u8]) -> Result<()> {
    let (fields, code) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    if String::from_utf8_lossy(fields).contains("\"code") {
        return Ok(());
    }
    file("code", code.get(1..).unwrap_or_default());
    let module = Module::load(file("job", &[br#"{"code":"code","#, fields].concat()))?;
    module.to_shader(module.kernel_names()[0], &TranslateOptions::new()).map(drop)
}

fn manifests() -> Vec<Vec<u8>> {
    let plain =
        "launch 2 1 1 4 1 1 0\nalloc 0 0x1000 256\npointer 0 0 0\nalloc 1 0xAB00 256\npointer 8 1 16\n";
    let own = "anywarp 2\nbank 1\naddress alloc:0 8 1 0\nbindless bank:1 0 1 16 32\ntexels alloc:1 0 0 0\nvariables 1\n";
    vec![
        plain.into(),
        [plain, own].concat().into(),
        fs::read(fixture("corpus/sm86/saxpy/manifest.txt")).unwrap(),
    ]
}

fn manifest(bytes: &[u8]) -> Result<()> {
    static MODULE: LazyLock<Module> = LazyLock::new(|| {
        Module::from_sass(&crate::asm::with_records(&[]), SassOptions::new("sm86", "cs")).unwrap()
    });
    for name in ["args.bin", "bank-1.bin", "alloc-0.bin", "alloc-1.bin"] {
        file(name, &[0; 256]);
    }
    let capture = Capture::open(file("manifest.txt", bytes).with_file_name(""))?.timeout(TIMEOUT);
    capture.replay(&MODULE.kernel(&cpu(), "main")?, 0).map(drop)
}

fn graph(bytes: &[u8]) -> Result<()> {
    let (graph, device) = (Graph::load(file("graph", bytes))?, cpu());
    let (compiled, picture) = (graph.compile(&device)?, device.image(Extent::plane(3, 3), Format::RGBA8)?);
    let pictures =
        |names: &[&str]| names.iter().fold(compiled.call(), |call, name| call.input(name, &picture));
    // The kernels are built and not run, since a graph may ask for any amount of work.
    is_ok(pictures(&["image"]).kernels());
    is_ok(pictures(&["picture", "planes"]).input("x", &[1f32; 6]).kernels());
    Ok(())
}

/// Each open size is 9, and every input is zeros.
fn model(bytes: &[u8]) -> Result<()> {
    const MAX_ELEMENTS: i64 = 1 << 16;
    let (model, device) = (Model::from_bytes(bytes)?, cpu());
    let compiled = model.compile(&device, ModelOptions::new())?;
    let mut call = compiled.call();
    for port in model.inputs() {
        let shape: Vec<i64> =
            port.shape.iter().flatten().map(|&size| if size == OPEN { 9 } else { size }).collect();
        let is_small = shape.iter().fold(1, |count: i64, &size| count.saturating_mul(size)) <= MAX_ELEMENTS;
        if let Some(ty) = port.data_type.filter(|_| is_small) {
            call = call.input(&port.name, &Array::zeros(&device, ty, shape)?);
        }
    }
    call.kernels().map(drop)
}

fn data(bytes: &[u8]) -> Result<()> {
    Data::load(&cpu(), file("data", bytes)).map(drop)
}

/// A control word, a format and its arguments.
fn formats() -> Vec<Vec<u8>> {
    let formats = ["%d %5.2f %s|%%\n", "%*.*e %#llx %c %p", "%v4hhx %.1v2hlf %-8a %+G"];
    let padded = |format: &str| [format.as_bytes(), &[0; 8][format.len() % 8..]].concat();
    formats.map(|format| [&[0; 8], &padded(format)[..], &[3, 0, 0, 0, 0, 0, 0, 0].repeat(8)].concat()).into()
}

fn printf(bytes: &[u8]) -> Result<()> {
    anywarp_runtime::format_message(bytes, None);
    Ok(())
}
