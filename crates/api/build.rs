//! Writes a C wrapper for each name in `hip.txt` and `cuda.txt`: of the function that it stands for, or else of a stub.
//!
//! rustc cannot give a symbol a version, so each export is a jump in assembly that a version script names. The libraries' own
//! crates include the jumps.

use quote::quote;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};
use syn::{FnArg, Item, Visibility};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const CUDA_12: &str = "libcudart.so.12";
const CUDA_13: &str = "libcudart.so.13";

struct Function {
    path: String,
    types: Vec<String>,
    /// `None` if it returns a `Result`.
    output: Option<String>,
}

/// What is written for one library.
struct Library<'a> {
    name: &'a str,
    functions: &'a BTreeMap<String, Function>,
    wrappers: String,
    /// The arms of `address_of`.
    arms: String,
    jumps: String,
    versions: BTreeMap<String, BTreeSet<String>>,
}

fn public_functions() -> Result<BTreeMap<String, Function>> {
    let mut all = BTreeMap::new();
    for folder in ["calls", "cuda"] {
        for entry in fs::read_dir(Path::new("src").join(folder))? {
            let path = entry?.path();
            let module = path.file_stem().unwrap_or_default().to_string_lossy();
            for item in syn::parse_file(&fs::read_to_string(&path)?)?.items {
                let Item::Fn(syn::ItemFn { vis: Visibility::Public(_), sig, .. }) = item else { continue };
                let types = sig.inputs.iter().filter_map(|input| match input {
                    FnArg::Typed(syn::PatType { ty, .. }) => Some(quote!(#ty).to_string()),
                    FnArg::Receiver(_) => None,
                });
                let output = &sig.output;
                let output = Some(quote!(#output).to_string()).filter(|text| text != "-> Result");
                let path = format!("crate::{folder}::{module}::{}", sig.ident);
                all.insert(sig.ident.to_string(), Function { path, types: types.collect(), output });
            }
        }
    }
    Ok(all)
}

/// A symbol, and the function that it names, if any.
type Symbol<'a> = (&'a str, Option<&'a str>);

/// Each block's version, and its symbols.
fn blocks(table: &str) -> Result<Vec<(&str, Vec<Symbol<'_>>)>> {
    let mut all = Vec::new();
    for block in table.split("\n\n").filter(|block| !block.starts_with('#')) {
        let (version, entries) = block.split_once(':').ok_or("a block has no version")?;
        let entry = |text| {
            str::split_once(text, '=').map_or((text, None), |(symbol, function)| (symbol, Some(function)))
        };
        all.push((version, entries.split_whitespace().map(entry).collect()));
    }
    Ok(all)
}

impl Library<'_> {
    /// `name` is what messages call it, and `guard` turns its failures into codes.
    fn wrap(&mut self, wrapper: &str, name: &str, function: &str, guard: &str) -> Result {
        let stub = Function { path: "missing".to_owned(), types: Vec::new(), output: None };
        let Function { path, types, output } = self.functions.get(function).unwrap_or(&stub);
        let values: Vec<_> = (0..types.len()).map(|index| format!("a{index}")).collect();
        let inputs: Vec<_> = values.iter().zip(types).map(|(value, ty)| format!("{value}: {ty}")).collect();
        let guard = if output.is_some() { "without_panic" } else { guard };
        let mut body = format!("{guard}({name:?}, || {path}({}))", values.join(", "));
        if ["_spt", "_ptds", "_ptsz"].iter().any(|ending| wrapper.contains(ending)) {
            body = format!("crate::stream::per_thread(|| {body})");
        }
        let output = output.as_deref().unwrap_or("-> Status");
        Ok(writeln!(
            self.wrappers,
            "pub extern \"C\" fn {wrapper}({}) {output} {{ {body} }}",
            inputs.join(", ")
        )?)
    }

    /// `code` names the wrappers as `{0}` and on.
    fn jump(&mut self, label: &str, code: &str, wrappers: &[&str]) -> Result {
        let text = format!(".globl {label}; .type {label}, @function; {label}: {code}");
        let symbols: Vec<_> =
            wrappers.iter().map(|name| format!("sym anywarp_api::exports::{}::{name}", self.name)).collect();
        Ok(writeln!(self.jumps, "std::arch::global_asm!({text:?}, {});", symbols.join(", "))?)
    }

    fn list(&mut self, symbol: &str, version: &str) -> Result {
        self.versions.entry(version.to_owned()).or_default().insert(symbol.to_owned());
        Ok(writeln!(self.arms, "{symbol:?} => {symbol} as *const (),")?)
    }

    fn hip(&mut self, table: &str) -> Result {
        for (version, entries) in blocks(table)? {
            for (symbol, function) in entries {
                let function = function.unwrap_or(symbol.trim_end_matches("_spt"));
                if symbol.starts_with("hiprtc") {
                    writeln!(self.wrappers, "forward_to_compiler!({symbol});")?;
                } else {
                    self.wrap(symbol, function, function, "reporting")?;
                }
                self.jump(symbol, "jmp {0}", &[symbol])?;
                self.list(symbol, version)?;
            }
        }
        Ok(())
    }

    /// CUDA's own function of that name, or else HIP's.
    fn cuda_function(&self, symbol: &str) -> String {
        let name = symbol.trim_end_matches("_ptds").trim_end_matches("_ptsz");
        let in_hip = name.replacen(if name.contains("cuda") { "cuda" } else { "cu" }, "hip", 1);
        let candidates = [name, name.trim_end_matches("_v2"), &in_hip, in_hip.trim_end_matches("_v2")];
        candidates.into_iter().find(|name| self.functions.contains_key(*name)).unwrap_or_default().to_owned()
    }

    fn cuda(&mut self, table: &str) -> Result {
        let blocks = blocks(table)?;
        let in_13 = blocks.iter().filter(|block| block.0 == CUDA_13).flat_map(|block| block.1.clone());
        let in_13: BTreeMap<_, _> = in_13.collect();
        for (version, entries) in blocks.iter().filter(|block| block.0 != CUDA_13) {
            for &(entry, function) in entries {
                let guard = if *version == CUDA_12 { "in_runtime" } else { "in_driver" };
                let guard = format!("{guard}::<{}>", entry.starts_with('!'));
                let entry = entry.trim_start_matches('!');
                let (name, ending) = entry.split_once('+').unwrap_or((entry, ""));
                let function = function.map_or_else(|| self.cuda_function(name), str::to_owned);
                let symbols = [name.to_owned()]
                    .into_iter()
                    .chain((!ending.is_empty()).then(|| format!("{name}_{ending}")));
                for symbol in symbols {
                    if *version == CUDA_12 {
                        let newer = in_13.get(name).copied().flatten();
                        self.runtime_symbol(&symbol, name, &function, newer, &guard)?;
                    } else {
                        self.wrap(&symbol, name, &function, &guard)?;
                        self.jump(&symbol, "jmp {0}", &[&symbol])?;
                    }
                    self.list(&symbol, version)?;
                }
            }
        }
        Ok(())
    }

    /// It is exported under both versions. `newer` is its function in CUDA 13, if that differs.
    fn runtime_symbol(
        &mut self,
        symbol: &str,
        name: &str,
        function: &str,
        newer: Option<&str>,
        guard: &str,
    ) -> Result {
        let (label, in_13) = (format!("anywarp_13_{symbol}"), format!("{symbol}_in_13"));
        self.wrap(symbol, name, function, guard)?;
        if let Some(newer) = newer {
            self.wrap(&in_13, name, newer, guard)?;
            let code = "mov rax, [rip + {2}@GOTPCREL]; cmp byte ptr [rax], 0; jne {1}; jmp {0}";
            self.jump(symbol, code, &[symbol, &in_13, "IS_CUDA_13"])?;
        } else {
            self.jump(symbol, "jmp {0}", &[symbol])?;
        }
        self.versions.entry(CUDA_13.to_owned()).or_default();
        let code = format!("jmp {{0}}; .symver {label}, {symbol}@{CUDA_13}");
        self.jump(&label, &code, &[if newer.is_some() { &in_13 } else { symbol }])
    }

    fn write(self, folder: &Path) -> Result {
        let Library { name, wrappers, arms, jumps, versions, .. } = self;
        let lookup = format!(
            "pub fn address_of(name: &str) -> Option<Address> {{ Some(match name {{ {arms} _ => return None }} as Address) }}"
        );
        let node = |(version, symbols): (String, BTreeSet<String>)| {
            let list: String = symbols.into_iter().map(|symbol| symbol + ";\n").collect();
            format!("{version} {{ global:\n{list}}};\n")
        };
        fs::write(folder.join(format!("{name}.rs")), wrappers + &lookup)?;
        fs::write(folder.join(format!("{name}_jumps.rs")), jumps)?;
        Ok(fs::write(folder.join(format!("{name}.map")), versions.into_iter().map(node).collect::<String>())?)
    }
}

fn main() -> Result {
    for path in ["src/calls", "src/cuda", "hip.txt", "cuda.txt"] {
        println!("cargo::rerun-if-changed={path}");
    }
    if env::var("TARGET")? != "x86_64-unknown-linux-gnu" {
        return Ok(());
    }
    let (folder, functions) = (env::var("OUT_DIR")?, &public_functions()?);
    let new = |name| {
        let (wrappers, arms, jumps, versions) = Default::default();
        Library { name, functions, wrappers, arms, jumps, versions }
    };
    let (mut hip, mut cuda) = (new("hip"), new("cuda"));
    hip.hip(&fs::read_to_string("hip.txt")?)?;
    cuda.cuda(&fs::read_to_string("cuda.txt")?)?;
    hip.write(Path::new(&folder))?;
    cuda.write(Path::new(&folder))?;
    println!("cargo::metadata=EXPORTS={folder}");
    Ok(())
}
