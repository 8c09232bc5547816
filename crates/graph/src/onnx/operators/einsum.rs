//! `Einsum`, as one matrix product for each operand after the first.

use crate::onnx::call::{Call, missing};
use crate::{Tensor, malformed};
use anywarp_runtime::Result;

/// A tensor with a label for each axis. Those under an ellipsis count down from 0 at the last.
type Labelled<'g> = (Tensor<'g>, Vec<i64>);

fn labels(term: &str, rank: usize) -> Result<Vec<i64>> {
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    let letters = |text: &str| {
        text.bytes()
            .map(|letter| letter.is_ascii_alphabetic().then_some(i64::from(letter)))
            .collect::<Option<Vec<_>>>()
    };
    let unnamed =
        rank.checked_sub(before.len() + after.len()).filter(|&count| count == 0 || term.contains("..."));
    match (letters(before), unnamed, letters(after)) {
        (Some(before), Some(count), Some(after)) => {
            Ok([before, (1 - count as i64..=0).collect(), after].concat())
        }
        _ => Err(malformed(format!("`{term}` does not name {rank} axes"))),
    }
}

/// With its axes in the order of `wanted`, and a size of 1 for each label that it lacks. It is summed along the labels that are not wanted.
fn arranged<'g>((x, own): &Labelled<'g>, wanted: &[i64]) -> Tensor<'g> {
    let axis = |label: &i64| own.iter().position(|other| other == label).map(|axis| axis as i64);
    let others: Vec<i64> = own.iter().filter(|label| !wanted.contains(label)).filter_map(axis).collect();
    let summed = if others.is_empty() { *x } else { x.sum(&others) };
    let shape = x.shape();
    let sizes: Vec<i64> = wanted
        .iter()
        .map(|label| axis(label).and_then(|axis| shape.get(axis as usize).copied()).unwrap_or(1))
        .collect();
    summed.permute(Vec::from_iter(wanted.iter().filter_map(axis).chain(others))).reshape(&sizes[..])
}

/// Takes the diagonal of each two axes with one label.
fn without_repeats((mut x, mut own): Labelled) -> Labelled {
    while let Some((first, second)) = (0..own.len())
        .find_map(|second| Some((own[..second].iter().position(|&label| label == own[second])?, second)))
    {
        let [first, second] = [first as i64, second as i64];
        x = x.coordinates(first).eq(x.coordinates(second)).select(x, 0).sum([second]).squeeze_axes([second]);
        own.remove(second as usize);
    }
    (x, own)
}

/// One matrix product, which keeps the labels in `later`.
fn contracted<'g>(x: &Labelled<'g>, y: &Labelled<'g>, later: &[i64]) -> Result<Labelled<'g>> {
    let select = |own: &Labelled, other: &Labelled, is_shared: bool, is_kept: bool| -> Vec<i64> {
        own.1
            .iter()
            .copied()
            .filter(|label| other.1.contains(label) == is_shared && later.contains(label) == is_kept)
            .collect()
    };
    let (batch, terms) = (select(x, y, true, true), select(x, y, true, false));
    let (rows, columns) = (select(x, y, false, true), select(y, x, false, true));
    let left = arranged(x, &[&batch[..], &rows, &terms].concat());
    let right = arranged(y, &[&batch[..], &terms, &columns].concat());
    left.graph.check()?;
    let ([left_shape, right_shape], first) = ([left.shape(), right.shape()], batch.len());
    let (row_sizes, column_sizes) =
        (&left_shape[first..first + rows.len()], &right_shape[first + terms.len()..]);
    let left = left.reshape(&[&left_shape[..first], &[row_sizes.iter().product(), -1]].concat()[..]);
    let right = right.reshape(&[&right_shape[..first], &[-1, column_sizes.iter().product()]].concat()[..]);
    let sums = left.matmul(right);
    left.graph.check()?;
    Ok((
        sums.reshape(&[&sums.shape()[..first], row_sizes, column_sizes].concat()[..]),
        [batch, rows, columns].concat(),
    ))
}

pub fn einsum<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let equation = call.text("equation")?.ok_or_else(|| missing("equation"))?.replace(' ', "");
    let (terms, result) =
        equation.split_once("->").map_or((&*equation, None), |(terms, result)| (terms, Some(result)));
    let (inputs, terms) = (call.all_inputs()?, Vec::from_iter(terms.split(',')));
    if inputs.len() != terms.len() {
        return Err(missing("equation"));
    }
    let labelled =
        inputs.iter().zip(terms).map(|(&input, term)| Ok((input, labels(term, input.shape().len())?)));
    let operands: Vec<Labelled> = labelled.collect::<Result<_>>()?;
    let mut all: Vec<i64> = operands.iter().flat_map(|operand| operand.1.clone()).collect();
    all.sort();
    let unnamed = all.first().map_or(0, |&first| (1 - first).max(0) as usize);
    let wanted = match result {
        Some(term) => labels(term, if term.contains("...") { term.len() - 3 + unnamed } else { term.len() })?,
        None => {
            all.chunk_by(i64::eq).filter(|same| same[0] <= 0 || same.len() == 1).map(|same| same[0]).collect()
        }
    };
    if !wanted.iter().all(|label| all.contains(label)) {
        return Err(missing("equation"));
    }
    let operands: Vec<Labelled> = operands.into_iter().map(without_repeats).collect();
    let mut total = operands[0].clone();
    for (number, operand) in operands.iter().enumerate().skip(1) {
        let later: Vec<i64> =
            operands[number + 1..].iter().flat_map(|later| &later.1).chain(&wanted).copied().collect();
        total = contracted(&total, operand, &later)?;
    }
    Ok(arranged(&total, &wanted).cast(inputs[0].data_type()))
}
