//! Takes the library's exports from the build of `anywarp-api`.

fn main() {
    let Ok(folder) = std::env::var("DEP_ANYWARP_API_EXPORTS") else { return };
    println!("cargo::rustc-env=EXPORTS={folder}/cuda_jumps.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={folder}/cuda.map");
    // A program that is linked against this library asks for it by the name that `exec` serves.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcudart.so.12");
}
