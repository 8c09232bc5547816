//! NumPy's files of one array. The crates for them bring a parser generator and a C build, for a header of three fields.

use crate::operation::Kind;
use crate::{Array, Data, DataType, Graph, malformed};
use anywarp_runtime::{Device, Error, ErrorKind, Result};

pub const SIGNATURE: &[u8] = b"\x93NUMPY";

fn code(ty: DataType) -> String {
    let class = match ty {
        DataType::Bool => 'b',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    };
    format!("{}{class}{}", if ty.bytes() == 1 { '|' } else { '<' }, ty.bytes())
}

/// The type's code, whether the first axis is fastest, the shape, and the elements.
fn split(bytes: &[u8]) -> Option<(String, bool, Vec<i64>, &[u8])> {
    // Two bytes of version, and the header's length.
    let (length, rest) = match bytes.strip_prefix(SIGNATURE)? {
        [1, _, low, high, rest @ ..] => (u16::from_le_bytes([*low, *high]).into(), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => return None,
    };
    let (header, elements) = rest.split_at_checked(length)?;
    let header = str::from_utf8(header).ok()?.replace('"', "'").replace(char::is_whitespace, "");
    let field = |start: &str, end: &[char]| Some(header.split_once(start)?.1.split_once(end)?.0);
    let is_fortran = match field("'fortran_order':", &[',', '}'])? {
        "True" => true,
        "False" => false,
        _ => return None,
    };
    let sizes =
        field("'shape':(", &[')'])?.split_terminator(',').map(|size| size.parse::<u32>().ok().map(i64::from));
    Some((field("'descr':'", &['\''])?.to_owned(), is_fortran, sizes.collect::<Option<_>>()?, elements))
}

struct Contents<'b> {
    ty: DataType,
    /// The first axis is fastest.
    is_fortran: bool,
    shape: Vec<i64>,
    elements: &'b [u8],
}

fn parse(bytes: &[u8]) -> Result<Contents<'_>> {
    let (found, is_fortran, shape, elements) = split(bytes)
        .ok_or_else(|| malformed("its header is damaged, or is not that of an array of numbers"))?;
    let ty = DataType::NAMED.iter().map(|named| named.1).find(|&ty| code(ty) == found).ok_or_else(|| {
        let problem = format!(
            "its elements are {found:?}, and graphs take little-endian `int64`, and numbers of up to 32 bits"
        );
        Error::new(ErrorKind::Unsupported, problem)
    })?;
    Ok(Contents { ty, is_fortran, shape, elements })
}

/// The size of a file that starts so. It fails if no tensor can hold the array.
pub fn file_bytes(start: &[u8]) -> Result<u64> {
    let Contents { ty, shape, elements, .. } = parse(start)?;
    let (_, element_bytes) = crate::array::checked(ty, &shape)?;
    Ok((start.len() - elements.len()) as u64 + element_bytes)
}

/// The elements as they lie in the file, and whether that is with their axes reversed.
pub fn stored(bytes: &[u8]) -> Result<(Kind, bool, &[u8])> {
    let Contents { ty, is_fortran, mut shape, elements } = parse(bytes)?;
    if is_fortran {
        shape.reverse();
    }
    Ok((Kind { ty, shape }, is_fortran, elements))
}

pub fn decode(device: &Device, bytes: &[u8]) -> Result<Array> {
    let (Kind { ty, shape }, is_fortran, elements) = stored(bytes)?;
    if !is_fortran {
        return Array::from_bytes(device, ty, elements, shape);
    }
    let (reversed, graph) = (Array::from_bytes(device, ty, elements, &shape)?, Graph::new());
    graph.output(
        "array",
        graph.input("reversed", ty, &shape).permute(Vec::from_iter((0..shape.len() as i64).rev())),
    );
    graph.compile(device)?.call().input("reversed", &reversed).run()?.array("array")
}

/// An image gives its channels as they lie in memory.
pub fn encode(data: &Data) -> Result<Vec<u8>> {
    let (kind, elements) = match data {
        Data::Array(array) => (array.kind.clone(), array.to_bytes()?),
        Data::Image(image) => (data.describe(image.device())?.kind, image.to_vec()?),
    };
    let sizes: Vec<String> = kind.shape.iter().map(i64::to_string).collect();
    let sizes = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({sizes}), }}", code(kind.ty));
    // The elements start at a multiple of 64 bytes, after a line break.
    let start = SIGNATURE.len() + 4;
    let width = (start + text.len() + 1).next_multiple_of(64) - start - 1;
    let header = format!("{text:width$}\n");
    Ok([SIGNATURE, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), &elements].concat())
}
