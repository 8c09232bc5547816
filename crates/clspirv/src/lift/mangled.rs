//! Built-in functions that `llvm-spirv` leaves as imports, under their mangled names.
//!
//! Debian's version 19 does that with each conversion between integers that names a rounding, such as
//! `convert_uchar_sat_rte(int)`.

use super::convert::Cast;
use anywarp_ir::Signedness::{self, Signed, Unsigned};

const SIGNED_TYPES: [&str; 4] = ["char", "short", "int", "long"];
const ROUNDINGS: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

/// The name and the parameters' codes in `_Z`, a length, the name and the codes.
fn split(symbol: &str) -> Option<(&str, &str)> {
    let counted = symbol.strip_prefix("_Z")?;
    let (length, rest) = counted.split_at(counted.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// Of one integer parameter. A vector's code is `Dv`, its length, `_` and its element's code.
fn parameter_sign(codes: &str) -> Option<Signedness> {
    let element = match codes.strip_prefix("Dv") {
        Some(vector) => vector.split_once('_')?.1,
        None => codes,
    };
    match element {
        "a" | "c" | "s" | "i" | "l" => Some(Signed),
        "h" | "t" | "j" | "m" => Some(Unsigned),
        _ => None,
    }
}

/// What `symbol` does, if it is `convert_TYPE[N][_sat][_ROUNDING]` between integers. Those never round.
pub fn integer_conversion(symbol: &str) -> Option<Cast> {
    let (name, codes) = split(symbol)?;
    let name = name.strip_prefix("convert_")?;
    let name = ROUNDINGS.iter().find_map(|rounding| name.strip_suffix(rounding)).unwrap_or(name);
    let (name, saturates) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let element = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let (signed_type, to) = element.strip_prefix('u').map_or((element, Signed), |rest| (rest, Unsigned));
    if !SIGNED_TYPES.contains(&signed_type) {
        return None;
    }
    Some(Cast { from: parameter_sign(codes)?, to, saturates, rounding: None })
}
