//! Build options. Only OpenCL's own reach the compiler, each as one argument.

/// The same as for clang.
const PASSED_ON: [&str; 19] = [
    "-w",
    "-Werror",
    "-cl-single-precision-constant",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-std=CLC++",
    "-cl-std=CLC++2021",
];
/// These change nothing here. Nor does one that starts with [`VENDOR_PREFIXES`], which tunes that vendor's hardware.
const WITHOUT_EFFECT: [&str; 3] = ["-cl-kernel-arg-info", "-cl-no-subgroup-ifp", "-enable-link-options"];
const VENDOR_PREFIXES: [&str; 2] = ["-cl-intel-", "-cl-nv-"];

#[derive(Clone, Default)]
pub struct Options {
    /// As the program gave them.
    pub text: String,
    pub(super) arguments: Vec<String>,
    pub(super) is_unoptimised: bool,
    /// Whether the module gets line information, the names of variables and its source.
    pub has_lines: bool,
    pub creates_library: bool,
    /// The source is a whole program, and is linked with no other.
    pub is_whole: bool,
    /// Names and contents.
    pub headers: Vec<(String, Vec<u8>)>,
}

impl Options {
    /// Quotes group words as in a shell, but nothing is expanded.
    pub fn parse(text: String) -> Result<Options, String> {
        let mut words = shlex::split(&text).ok_or("the options have an open quote")?.into_iter();
        let mut options = Options { text, ..Options::default() };
        while let Some(word) = words.next() {
            match word.as_str() {
                "-D" | "-U" | "-I" => {
                    let value = words.next().filter(|value| !value.is_empty());
                    options
                        .arguments
                        .push(format!("{word}{}", value.ok_or_else(|| format!("`{word}` needs a value"))?))
                }
                "-cl-opt-disable" => options.is_unoptimised = true,
                "-g" => options.has_lines = true,
                "-create-library" => options.creates_library = true,
                known if PASSED_ON.contains(&known) || matches!(known.get(..2), Some("-D" | "-U" | "-I")) => {
                    options.arguments.push(word)
                }
                idle if WITHOUT_EFFECT.contains(&idle)
                    || VENDOR_PREFIXES.iter().any(|prefix| idle.starts_with(prefix)) => {}
                _ => return Err(format!("`{word}` is not an option of OpenCL")),
            }
        }
        // Clang passes the value on as an argument of its own, where it would name a file of further ones.
        match options.arguments.iter().find(|argument| argument.get(2..3) == Some("@")) {
            Some(argument) => Err(format!("the value of `{argument}` cannot start with `@`")),
            None => Ok(options),
        }
    }

    pub fn unoptimised(&self) -> Options {
        Options { is_unoptimised: true, ..self.clone() }
    }
}
