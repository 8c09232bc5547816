//! Exports each name in `symbols.txt`: a C wrapper of the function of that name in `src/api`, or else a stub.
//!
//! rustc cannot give a symbol a version, so each is a jump in assembly that a version script names.

use quote::{format_ident, quote};
use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};
use syn::{FnArg, Item, ReturnType, Visibility, parse_quote};

/// Appends a wrapper for each public function of the API, and gives their names with the types that they take.
fn wrap_functions(code: &mut String) -> Result<BTreeMap<String, Vec<String>>, Box<dyn Error>> {
    let mut names = BTreeMap::new();
    for entry in fs::read_dir("src/api")? {
        let path = entry?.path();
        let module = format_ident!("{}", path.file_stem().unwrap_or_default().to_string_lossy());
        for item in syn::parse_file(&fs::read_to_string(&path)?)?.items {
            let Item::Fn(function) = item else { continue };
            if !matches!(function.vis, Visibility::Public(_)) {
                continue;
            }
            let (name, output) = (&function.sig.ident, &function.sig.output);
            let types = function.sig.inputs.iter().filter_map(|input| match input {
                FnArg::Typed(input) => Some(&input.ty),
                FnArg::Receiver(_) => None,
            });
            let texts = types.clone().map(|ty| quote!(#ty).to_string()).collect();
            let values: Vec<_> =
                (0..function.sig.inputs.len()).map(|index| format_ident!("a{index}")).collect();
            let (text, fallible): (_, ReturnType) = (name.to_string(), parse_quote!(-> Result));
            let (output, guard) = if quote!(#output).to_string() == quote!(#fallible).to_string() {
                (quote!(-> Status), quote!(reporting))
            } else {
                (quote!(#output), quote!(without_panic))
            };
            let wrapper = quote! {
                extern "C" fn #name(#(#values: #types),*) #output {
                    #guard(#text, || crate::api::#module::#name(#(#values),*))
                }
            };
            writeln!(code, "{wrapper}")?;
            names.insert(text, texts);
        }
    }
    Ok(names)
}

/// A wrapper in which stream 0 is the thread's own.
fn wrap_per_thread(symbol: &str, function: &str, types: &[String]) -> String {
    let values: Vec<_> = (0..types.len()).map(|index| format!("a{index}")).collect();
    let inputs: Vec<_> = values.iter().zip(types).map(|(value, ty)| format!("{value}: {ty}")).collect();
    let (inputs, values) = (inputs.join(", "), values.join(", "));
    format!(
        "extern \"C\" fn {symbol}({inputs}) -> Status {{ crate::stream::per_thread(|| {function}({values})) }}"
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/api\ncargo::rerun-if-changed=symbols.txt");
    if env::var("TARGET")? != "x86_64-unknown-linux-gnu" {
        return Ok(());
    }
    let (mut code, mut script, mut arms) = (String::new(), String::new(), String::new());
    let mut functions = wrap_functions(&mut code)?;
    for block in fs::read_to_string("symbols.txt")?.split("\n\n").skip(1) {
        let (version, entries) = block.split_once(':').ok_or("a block of symbols.txt has no version")?;
        writeln!(script, "{version} {{ global:")?;
        for entry in entries.split_whitespace() {
            let (symbol, mut function) =
                entry.split_once('=').unwrap_or((entry, entry.trim_end_matches("_spt")));
            if function.starts_with("hiprtc") {
                writeln!(code, "forward_to_compiler!({function});")?;
            } else if !functions.contains_key(function) {
                writeln!(code, "extern \"C\" fn {function}() -> Status {{ missing({function:?}) }}")?;
                functions.insert(function.to_owned(), Vec::new());
            }
            if symbol.ends_with("_spt") {
                writeln!(code, "{}", wrap_per_thread(symbol, function, &functions[function]))?;
                function = symbol;
            }
            writeln!(arms, "{symbol:?} => {function} as *const (),")?;
            let jump = format!(".globl {symbol}; .type {symbol}, @function; {symbol}: jmp {{}}");
            writeln!(code, "std::arch::global_asm!({jump:?}, sym {function});")?;
            writeln!(script, "{symbol};")?;
        }
        writeln!(script, "}};")?;
    }
    writeln!(
        code,
        "pub fn address_of(name: &str) -> Option<Address> {{ Some(match name {{ {arms} _ => return None }} as Address) }}"
    )?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("exports.rs"), code)?;
    fs::write(out.join("versions.map"), script)?;
    println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={}", out.join("versions.map").display());
    Ok(())
}
