//! The type and shape of an operation's result, or why its operands do not suit it.
//!
//! This runs as a graph is recorded, and again at a call, when no dimension is open any more.

mod layers;

use crate::layout::storage_type;
use crate::operation::*;
use crate::{DataType, malformed};
use anywarp_runtime::{Error, ErrorKind, MAX_SIDE, Result};

pub const MAX_RANK: usize = 8;
pub const MAX_ELEMENTS: i64 = i32::MAX as i64;
/// Twice this is still exact in an `f32`.
const MAX_RESIZED: i64 = 1 << 23;

macro_rules! require {
    ($condition:expr, $($problem:tt)*) => {
        if !$condition {
            return Err(malformed(format!($($problem)*)));
        }
    };
}

use require;

pub fn check_limits(kind: &Kind) -> Result<()> {
    require!(kind.shape.iter().all(|&size| size > 0 || size == OPEN), "{kind} has no elements");
    match kind.shape.len() {
        ..=MAX_RANK => check_size(kind),
        rank => {
            Err(Error::new(ErrorKind::Limit, format!("a tensor has at most {MAX_RANK} axes, not {rank}")))
        }
    }
}

/// The same for one that may have no elements.
pub fn check_limits_of_any(kind: &Kind) -> Result<()> {
    check_limits(&Kind {
        ty: kind.ty,
        shape: kind.shape.iter().map(|&size| if size == 0 { 1 } else { size }).collect(),
    })
}

pub fn check_size(kind: &Kind) -> Result<()> {
    match element_count(&kind.shape) {
        ..=MAX_ELEMENTS => Ok(()),
        _ => Err(Error::new(
            ErrorKind::Limit,
            format!("a tensor has at most {MAX_ELEMENTS} elements, and {kind} has more"),
        )),
    }
}

pub fn infer(operation: &Operation, operands: &[&Kind]) -> Result<Kind> {
    let kind = match (operation, operands) {
        (Operation::Input(_, kind), _) => kind.clone(),
        (Operation::Constant(bytes, kind), _) => {
            let count = bytes.len() / kind.ty.bytes();
            require!(
                !kind.shape.contains(&OPEN) && element_count(&kind.shape) == count as i64,
                "{count} values do not fill {kind}"
            );
            kind.clone()
        }
        (Operation::Empty(kind), _) => return check_limits_of_any(kind).map(|()| kind.clone()),
        _ if operands.iter().any(|operand| operand.shape.contains(&0)) => {
            return of_empty(operation, operands);
        }
        (_, []) => return Err(malformed("it needs a tensor")),
        _ => Kind { ty: result_type(operation, operands)?, shape: result_shape(operation, operands)? },
    };
    check_limits(&kind).map(|()| kind)
}

/// An empty operand gives an empty result, or else one of a single number.
fn of_empty(operation: &Operation, operands: &[&Kind]) -> Result<Kind> {
    use Operation::*;
    let is_defined = match operation {
        Unary(_) | Binary(_) | Select | Cast(_) | Unrounded | MatMul | Permute(_) | Squeeze(_)
        | Unsqueeze(_) | Coordinates(_) => true,
        Reduce(_, axes) => axes.iter().all(|&axis| operands[0].shape[axis] > 0),
        Pad(_, boundary) => matches!(boundary, Boundary::Constant(_)),
        _ => false,
    };
    if !is_defined {
        return Err(Error::new(ErrorKind::Unsupported, "an operand has no elements"));
    }
    let kind = Kind { ty: result_type(operation, operands)?, shape: result_shape(operation, operands)? };
    check_limits_of_any(&kind).map(|()| kind)
}

/// The type that holds all values of each: `bool` gives way to any other, and `f16` to `f32`.
pub fn common_type(operands: &[&Kind]) -> Result<DataType> {
    operands.iter().try_fold(DataType::Bool, |common, operand| match (common, operand.ty) {
        (DataType::Bool, other) | (other, DataType::Bool) => Ok(other),
        (x, y) if x == y => Ok(x),
        (x, y) if x.is_float() && y.is_float() => Ok(DataType::F32),
        (x, y) => Err(malformed(format!("{x} and {y} do not mix; cast one of them"))),
    })
}

fn result_type(operation: &Operation, operands: &[&Kind]) -> Result<DataType> {
    let first = operands[0].ty;
    Ok(match operation {
        Operation::Unary(unary) => {
            let (suits, wanted) = match unary {
                Unary::Not => (first == DataType::Bool, "bool"),
                Unary::Negate => (first.is_signed(), "a type with a sign"),
                _ => (
                    first.is_float() || unary.rounds() || matches!(unary, Unary::Abs | Unary::Saturate),
                    "floats",
                ),
            };
            require!(suits, "it needs {wanted}; cast its operand");
            first
        }
        Operation::Binary(binary) => match (binary, common_type(operands)?) {
            _ if binary.compares() => DataType::Bool,
            (Binary::And | Binary::Or, ty) if ty.is_float() => {
                return Err(malformed("it needs bool or integers"));
            }
            (
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Remainder,
                DataType::Bool,
            ) => DataType::I32,
            (_, ty) => ty,
        },
        Operation::Select => {
            require!(first == DataType::Bool, "the condition must be bool");
            common_type(&operands[1..])?
        }
        Operation::Cast(ty) => *ty,
        Operation::Unrounded => first.widened(),
        Operation::Reduce(reduction, _) => reduced_type(*reduction, first),
        Operation::MatMul | Operation::Convolve(_) | Operation::ConvolveTransposed(_) => {
            reduced_type(Reduction::Sum, common_type(operands)?)
        }
        Operation::Pool(Pool::Average, ..) => reduced_type(Reduction::Mean, first),
        Operation::Sort(_) if first == DataType::I64 => {
            return Err(malformed("it takes at most 32 bits; cast its operand"));
        }
        Operation::Stencil(stencil) => {
            check_boundary(stencil.boundary, first)?;
            let common = common_type(operands)?;
            reduced_type(stencil.reduction, if first.is_float() { first } else { common.widened() })
        }
        Operation::Pad(_, boundary) => check_boundary(*boundary, first).map(|()| first)?,
        Operation::ShapeOf | Operation::Coordinates(_) => DataType::I32,
        Operation::Concat(_) => common_type(operands)?,
        Operation::Encode(format) => {
            require!(
                first.is_float() || matches!(first, DataType::Bool | DataType::U8 | DataType::U16),
                "an image is made from floats, bool, u8 or u16; cast it"
            );
            storage_type(*format)?
        }
        _ => first,
    })
}

fn check_boundary(boundary: Boundary, ty: DataType) -> Result<()> {
    match boundary {
        Boundary::Constant(number) => check_number(number, ty),
        _ => Ok(()),
    }
}

pub fn check_number(number: f64, ty: DataType) -> Result<()> {
    require!(ty.holds(number), "{number:?} is no {ty}; cast the tensor");
    Ok(())
}

pub fn reduced_type(reduction: Reduction, ty: DataType) -> DataType {
    match reduction {
        Reduction::ArgMin | Reduction::ArgMax => DataType::I32,
        Reduction::Min | Reduction::Max => ty,
        _ if ty.is_float() => ty,
        Reduction::Sum | Reduction::Product => ty.widened(),
        Reduction::Mean | Reduction::Variance => DataType::F32,
    }
}

/// The size that two must share.
fn shared(x: i64, y: i64) -> Option<i64> {
    (x == y || x == OPEN || y == OPEN).then_some(x.max(y))
}

/// Aligns the shapes at their last axes. A size of 1 stretches.
pub fn broadcast<'a>(shapes: impl IntoIterator<Item = &'a [i64]>) -> Result<Vec<i64>> {
    let mut all = Vec::new();
    for shape in shapes {
        all.resize(all.len().max(shape.len()), 1);
        for (common, &size) in all.iter_mut().zip(shape.iter().rev()).filter(|(_, size)| **size != 1) {
            let clash = || malformed(format!("sizes {common} and {size} differ, and neither is 1"));
            *common = if *common == 1 { size } else { shared(*common, size).ok_or_else(clash)? };
        }
    }
    all.reverse();
    Ok(all)
}

fn unless_open(size: i64, change: impl FnOnce(i64) -> i64) -> i64 {
    if size == OPEN { OPEN } else { change(size) }
}

fn check_list(name: &str, numbers: &[i64], least: i64) -> Result<()> {
    require!(
        numbers.iter().all(|number| (least..=MAX_ELEMENTS).contains(number)),
        "{name} must be from {least} to {MAX_ELEMENTS}, not {numbers:?}"
    );
    Ok(())
}

fn result_shape(operation: &Operation, operands: &[&Kind]) -> Result<Vec<i64>> {
    let mut shape = operands[0].shape.clone();
    let rank = shape.len();
    match operation {
        Operation::Binary(_) | Operation::Select => {
            return broadcast(operands.iter().map(|kind| &kind.shape[..]));
        }
        Operation::Reduce(_, axes) => axes.iter().for_each(|&axis| shape[axis] = 1),
        Operation::MatMul => return product(&shape, &operands[1].shape),
        Operation::Stencil(stencil) => return windows(stencil, &shape, &operands[1].shape),
        Operation::Convolve(sliding) => return layers::convolved(sliding, &shape, &operands[1].shape),
        Operation::ConvolveTransposed(sliding) => {
            return layers::convolved_transposed(sliding, &shape, &operands[1].shape);
        }
        Operation::Pool(_, size, sliding) => return layers::pooled(sliding, &shape, size),
        Operation::Gather(axis) => return layers::gathered(*axis, &shape, operands[1]),
        Operation::GatherElements(axis) => return layers::gathered_elements(*axis, &shape, operands[1]),
        Operation::Broadcast(sizes) => {
            return check_list("sizes", sizes, 1).and_then(|()| broadcast([&shape[..], sizes]));
        }
        Operation::ShapeOf => return Ok(vec![rank as i64]),
        Operation::Reshape(None) => return Ok(vec![OPEN; size_count(operands[1])?]),
        Operation::Reshape(Some(sizes)) => return reshaped(&shape, sizes),
        Operation::Resize(_, axes, sizes) => {
            let sizes = match sizes {
                Some(sizes) => check_list("sizes", sizes, 1).map(|()| sizes.clone())?,
                None => vec![OPEN; size_count(operands[1])?],
            };
            require!(sizes.len() == axes.len(), "{} axes cannot take {} sizes", axes.len(), sizes.len());
            for (&axis, size) in axes.iter().zip(sizes) {
                if std::mem::replace(&mut shape[axis], size).max(size) > MAX_RESIZED {
                    let problem = format!("a resized axis has at most {MAX_RESIZED} elements");
                    return Err(Error::new(ErrorKind::Limit, problem));
                }
            }
        }
        Operation::Permute(axes) => {
            require!(axes.len() == rank, "it needs an order of {rank} axes, not of {}", axes.len());
            return Ok(axes.iter().map(|&axis| shape[axis]).collect());
        }
        Operation::Squeeze(axes) => {
            for &axis in axes {
                require!(shared(shape[axis], 1).is_some(), "axis {axis} is longer than 1");
            }
            return Ok((0..rank).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect());
        }
        Operation::Unsqueeze(axes) => {
            (0..rank + axes.len()).filter(|axis| axes.contains(axis)).for_each(|axis| shape.insert(axis, 1))
        }
        Operation::Slice(slice) => shape[slice.axis] = sliced(*slice, shape[slice.axis])?,
        Operation::Pad(amounts, _) => {
            require!(amounts.len() == rank, "it needs {rank} pairs of amounts, not {}", amounts.len());
            check_list("amounts", amounts.as_flattened(), 0)?;
            for (size, [before, after]) in shape.iter_mut().zip(amounts) {
                *size = unless_open(*size, |size| before + size + after);
            }
        }
        Operation::Concat(along) => {
            for other in &operands[1..] {
                require!(other.shape.len() == rank, "their numbers of axes differ");
                for (axis, (size, &more)) in shape.iter_mut().zip(&other.shape).enumerate() {
                    let sum = (axis == *along).then(|| unless_open((*size).min(more), |_| *size + more));
                    let clash = || malformed(format!("they differ along axis {axis}"));
                    *size = sum.or(shared(*size, more)).ok_or_else(clash)?;
                }
            }
        }
        Operation::Encode(format) => {
            let channels = i64::from(format.channels());
            require!(rank == 4 && shape[0] <= 1, "an image is made from [1, height, width, channels]");
            require!(
                shape[3] <= channels,
                "the format has only {channels} channel(s); slice or reduce axis 3"
            );
            if shape[1].max(shape[2]) > MAX_SIDE.into() {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("an image has at most {MAX_SIDE} pixels a side"),
                ));
            }
            shape[3] = channels;
        }
        _ => {}
    }
    Ok(shape)
}

fn size_count(sizes: &Kind) -> Result<usize> {
    match sizes.shape[..] {
        [count] if !sizes.ty.is_float() && (1..=MAX_RANK as i64).contains(&count) => Ok(count as usize),
        _ => Err(malformed(format!("sizes are a list of 1 to {MAX_RANK} integers"))),
    }
}

pub fn reshaped(shape: &[i64], sizes: &[i64]) -> Result<Vec<i64>> {
    let open = sizes.iter().filter(|&&size| size == OPEN).count();
    require!(
        open <= 1 && sizes.iter().all(|&size| size > 0 || size == OPEN),
        "sizes are positive but for one -1, and not {sizes:?}"
    );
    let (count, given) = (element_count(shape), element_count(sizes));
    if shape.contains(&OPEN) {
        return Ok(sizes.to_vec());
    }
    require!(count == given || open == 1 && count % given == 0, "{count} elements do not fill {sizes:?}");
    Ok(sizes.iter().map(|&size| if size == OPEN { count / given } else { size }).collect())
}

fn sliced(slice: Slice, size: i64) -> Result<i64> {
    check_list("steps", &[slice.step], 1)?;
    // Two places that count from one end are a known distance apart.
    if size == OPEN && (slice.start < 0) != slice.end.is_none_or(|end| end < 0) {
        return Ok(OPEN);
    }
    let size = if size == OPEN { MAX_ELEMENTS } else { size };
    let range = slice.range(size);
    require!(
        0 <= range.start && range.start < range.end && range.end <= size,
        "{}..{} is empty or beyond axis {}",
        slice.start,
        slice.end.map(|end| end.to_string()).unwrap_or_default(),
        slice.axis
    );
    Ok((range.end - range.start - 1) / slice.step + 1)
}

fn product(left: &[i64], right: &[i64]) -> Result<Vec<i64>> {
    let (Some((left_batch, &[rows, inner])), Some((right_batch, &[depth, columns]))) =
        (left.split_last_chunk(), right.split_last_chunk())
    else {
        return Err(malformed("each needs at least 2 axes"));
    };
    require!(shared(inner, depth).is_some(), "{inner} columns do not meet {depth} rows");
    Ok([broadcast([left_batch, right_batch])?, vec![rows, columns]].concat())
}

fn check_stencil(stencil: &Stencil, rank: usize) -> Result<()> {
    for (name, length, numbers, least) in stencil.lists() {
        require!(length == 0 || length == rank, "{name} needs {rank} entries, not {length}");
        check_list(name, numbers, least)?;
    }
    Ok(())
}

fn windows(stencil: &Stencil, shape: &[i64], weights: &[i64]) -> Result<Vec<i64>> {
    let rank = shape.len();
    require!(weights.len() == rank, "the weights need {rank} axes too");
    check_stencil(stencil, rank)?;
    let count = |(axis, (&size, &taps)): (usize, (&i64, &i64))| {
        if size == OPEN || taps == OPEN {
            return Ok(OPEN);
        }
        let Window { padding: [before, after], stride, span, .. } = stencil.window(axis, size, taps);
        let padded = before + size + after;
        check_list("padded sizes", &[padded], 1)?;
        require!(span <= padded, "a window of {span} does not fit the {padded} elements of axis {axis}");
        Ok((padded - span) / stride + 1)
    };
    shape.iter().zip(weights).enumerate().map(count).collect()
}
