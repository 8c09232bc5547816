//! C's format strings, with OpenCL's vectors. Numbers come in 8 bytes each, and strings whole or by their offset.

use anywarp_devicelib::host_calls::{STRINGS_IN_MODULE, TO_STANDARD_ERROR};
use anywarp_ir::ModuleImage;
use fish_printf::Arg;

/// So that a kernel cannot make the host fill its memory with spaces.
const MAX_WIDTH: i32 = 1 << 16;

/// Those that are left, and the module if strings are in it.
struct Arguments<'a>(&'a [u8], Option<&'a ModuleImage>);

impl<'a> Arguments<'a> {
    fn number(&mut self) -> Option<u64> {
        self.0.split_off(..8)?.first_chunk().map(|&bytes| u64::from_le_bytes(bytes))
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        if let Some(module) = self.1 {
            return module.bytes_from(self.number()?).split(|&byte| byte == 0).next();
        }
        let length = self.0.iter().position(|&byte| byte == 0)?;
        Some(&self.0.split_off(..(length + 1).next_multiple_of(8))?[..length])
    }
}

/// Whether it is for standard error, and its text. A conversion that is not understood ends the formatting.
pub fn message(bytes: &[u8], module: Option<&ModuleImage>) -> (bool, Vec<u8>) {
    let (mut arguments, mut text) = (Arguments(bytes, None), Vec::new());
    let control = arguments.number().unwrap_or(0);
    arguments.1 = module.filter(|_| control & STRINGS_IN_MODULE != 0);
    let mut format = arguments.string().unwrap_or_default();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        text.extend(format.split_off(..start).unwrap_or_default());
        let Some((converted, rest)) = conversion(&format[1..], &mut arguments) else { break };
        text.extend(converted);
        format = rest;
    }
    text.extend(format);
    (control & TO_STANDARD_ERROR != 0, text)
}

fn take<'a>(format: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let length = format.iter().take_while(|byte| wanted.contains(byte)).count();
    format.split_off(..length).unwrap_or_default()
}

/// A width or a precision.
fn amount(format: &mut &[u8], arguments: &mut Arguments) -> Option<i32> {
    let amount = match (take(format, b"*"), take(format, b"0123456789")) {
        ([], []) => 0,
        ([], digits) => std::str::from_utf8(digits).ok()?.parse().ok()?,
        _ => arguments.number()? as i32,
    };
    Some(amount.clamp(-MAX_WIDTH, MAX_WIDTH))
}

/// `format` starts after the `%`. Gives the text, and the rest of the format.
fn conversion<'a>(mut format: &'a [u8], arguments: &mut Arguments) -> Option<(Vec<u8>, &'a [u8])> {
    let (flags, width) =
        (std::str::from_utf8(take(&mut format, b"-+ #0")).ok()?, amount(&mut format, arguments)?);
    let precision = if take(&mut format, b".").is_empty() { -1 } else { amount(&mut format, arguments)? };
    let components = if take(&mut format, b"v").is_empty() { 1 } else { amount(&mut format, arguments)? };
    let spare_bits = match take(&mut format, b"hlLjzt") {
        b"hh" => 56,
        b"h" => 48,
        b"" | b"hl" => 32,
        _ => 0,
    };
    let (&letter, rest) = format.split_first()?;
    let each = (0..components).map(|_| converted((flags, width, precision), spare_bits, letter, arguments));
    Some((each.collect::<Option<Vec<_>>>()?.join(&b','), rest))
}

/// The text of one argument. A negative precision stands for none.
fn converted(
    (flags, width, precision): (&str, i32, i32),
    spare_bits: u32,
    letter: u8,
    arguments: &mut Arguments,
) -> Option<Vec<u8>> {
    // Strings are bytes, which need not be UTF-8.
    let padded = |bytes: &[u8]| {
        let spaces = vec![b' '; (width.unsigned_abs() as usize).saturating_sub(bytes.len())];
        if width < 0 || flags.contains('-') { [bytes, &spaces].concat() } else { [&spaces, bytes].concat() }
    };
    let argument = match letter {
        b'%' => return Some(vec![b'%']),
        b'c' => return Some(padded(&[arguments.number()? as u8])),
        b's' => {
            return Some(padded(
                &arguments.string()?.iter().copied().take(precision as usize).collect::<Vec<_>>(),
            ));
        }
        b'p' => {
            let address = arguments.number()?;
            return Some(padded(
                if address == 0 { "(nil)".to_owned() } else { format!("{address:#x}") }.as_bytes(),
            ));
        }
        b'd' | b'i' => Arg::SInt((arguments.number()? << spare_bits) as i64 >> spare_bits, 64),
        b'o' | b'u' | b'x' | b'X' => Arg::UInt(arguments.number()? << spare_bits >> spare_bits),
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
            Arg::Float(f64::from_bits(arguments.number()?))
        }
        _ => return None,
    };
    let (width, precision) =
        ((width != 0).then(|| width.to_string()), (precision >= 0).then(|| format!(".{precision}")));
    let (spec, mut text) = (
        format!("%{flags}{}{}{}", width.unwrap_or_default(), precision.unwrap_or_default(), letter as char),
        String::new(),
    );
    fish_printf::printf_c_locale(&mut text, spec.as_str(), &mut [argument]).ok()?;
    Some(text.into_bytes())
}
