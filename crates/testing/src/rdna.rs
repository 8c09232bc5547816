//! RDNA3 assembly for tests. LLVM assembles it once, and `tests/rdna/assembled.txt` keeps the bytes.

use crate::fixture;
use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

const RECORD: &str = "rdna/assembled.txt";
/// `s_code_end`, of which each kernel of `blank.hsaco` has this many.
const FILLER: [u8; 4] = 0xbf9f_0000u32.to_le_bytes();
const ROOM: usize = 2048 * FILLER.len();

/// Hex by wave size and text.
static KNOWN: LazyLock<Mutex<BTreeMap<String, String>>> = LazyLock::new(|| {
    let text = std::fs::read_to_string(fixture(RECORD)).unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.rsplit_once(" = "));
    Mutex::new(entries.map(|(text, hex)| (text.to_owned(), hex.to_owned())).collect())
});

pub fn from_hex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn with_llvm(wave_size: u32, text: &str) -> String {
    assert!(
        std::env::var_os("ANYWARP_ASSEMBLE").is_some(),
        "`{text}` is new; set ANYWARP_ASSEMBLE=1 to assemble it"
    );
    let assemble =
        format!("llvm-mc-19 -arch=amdgcn -mcpu=gfx1150 -mattr=+wavefrontsize{wave_size} -filetype=obj");
    let script = format!("{assemble} | llvm-objcopy-19 -O binary -j .text - -");
    let mut child = Command::new("sh")
        .args(["-c", &script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(text.replace(';', "\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "`{text}` does not assemble");
    output.stdout.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Instructions are separated by `;`. `VCC`, `EXEC`, `SAVED` and the suffix `_BW` are as wide as the wave.
pub fn assemble(wave_size: u32, text: &str) -> Vec<u8> {
    let names = if wave_size == 32 {
        ["vcc_lo", "exec_lo", "s40", "_b32"]
    } else {
        ["vcc", "exec", "s[40:41]", "_b64"]
    };
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = ["VCC", "EXEC", "SAVED", "_BW"]
        .into_iter()
        .zip(names)
        .fold(text, |text, (from, to)| text.replace(from, to));
    let (key, mut known) =
        (format!("{wave_size} {text}"), KNOWN.lock().unwrap_or_else(PoisonError::into_inner));
    if !known.contains_key(&key) {
        known.insert(key.clone(), with_llvm(wave_size, &text));
        std::fs::write(
            fixture(RECORD),
            known.iter().map(|(text, hex)| format!("{text} = {hex}\n")).collect::<String>(),
        )
        .unwrap();
    }
    from_hex(&known[&key])
}

/// A code object whose kernel `wave32` or `wave64` is these pieces of assembly; see `tests/rdna/blank.s`.
pub fn code_object(wave_size: u32, pieces: &[&str]) -> Vec<u8> {
    let code: Vec<u8> = pieces.iter().flat_map(|piece| assemble(wave_size, piece)).collect();
    let mut object = std::fs::read(fixture("rdna/blank.hsaco")).unwrap();
    let start = object.windows(FILLER.len()).position(|word| word == FILLER).unwrap()
        + if wave_size == 32 { 0 } else { ROOM };
    object[start..][..ROOM][..code.len()].copy_from_slice(&code);
    object
}
