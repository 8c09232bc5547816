//! Names, paths and lines of source, as reports show them.

use crate::{MAX_TEXT_FILE_BYTES, read_file};
use anywarp_ir::SourceFrame;
use cpp_demangle::{DemangleOptions, Symbol};
use std::path::Path;

const MAX_LINE_CHARACTERS: usize = 200;

/// A function's name as its source has it, without its parameters.
pub fn readable(name: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    // Without the prefix, a plain name such as `f` would be read as a type.
    let demangled = name.starts_with("_Z").then(|| Symbol::new(name).ok()?.demangle(&options).ok());
    demangled.flatten().unwrap_or_else(|| name.to_owned())
}

/// From the current folder, if it lies in that.
pub fn shown_path(file: &str) -> String {
    let path = path_clean::clean(file);
    let inner = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    inner.unwrap_or(&path).display().to_string()
}

fn line_on_disk(frame: &SourceFrame) -> Option<String> {
    let path = Some(Path::new(&frame.file)).filter(|path| frame.line > 0 && path.is_file())?;
    let contents = read_file(path, MAX_TEXT_FILE_BYTES).ok()?;
    Some(String::from_utf8_lossy(&contents).lines().nth(frame.line as usize - 1)?.to_owned())
}

/// With readable names, and with the text of their lines.
pub fn completed(frames: impl IntoIterator<Item = SourceFrame>) -> Vec<SourceFrame> {
    let complete = |mut frame: SourceFrame| {
        frame.function = frame.function.as_deref().map(readable);
        let text = frame.text.take().or_else(|| line_on_disk(&frame));
        frame.file = path_clean::clean(&frame.file).display().to_string();
        let plain = |letter: char| if letter.is_control() { ' ' } else { letter };
        frame.text = text.map(|text| text.trim().chars().take(MAX_LINE_CHARACTERS).map(plain).collect());
        frame
    };
    frames.into_iter().map(complete).collect()
}
