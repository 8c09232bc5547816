//! The shapes of convolutions, pools and gathers.

use super::{check_list, check_stencil, require, shared, unless_open, windows};
use crate::operation::{Kind, OPEN};
use crate::windows::middle;
use crate::{DataType, Windows, malformed};
use anywarp_runtime::Result;

fn check_images(shape: &[i64]) -> Result<()> {
    require!(shape.len() >= 3, "it needs a batch, at least one axis of places, and channels");
    Ok(())
}

/// Gives the first and the last size of the weights.
fn check_weights(Windows { groups, .. }: &Windows, shape: &[i64], weights: &[i64]) -> Result<[i64; 2]> {
    check_images(shape)?;
    check_list("groups", &[*groups], 1)?;
    require!(weights.len() == shape.len(), "the weights need {} axes too", shape.len());
    require!(
        weights[0] == OPEN || weights[0] % groups == 0,
        "{} channels do not make {groups} groups",
        weights[0]
    );
    Ok([weights[0], weights[weights.len() - 1]])
}

fn check_channels(shape: &[i64], wanted: i64) -> Result<()> {
    let channels = shape[shape.len() - 1];
    require!(
        shared(channels, wanted).is_some(),
        "the weights are for {wanted} channels, and its last axis has {channels}"
    );
    Ok(())
}

pub fn convolved(sliding: &Windows, shape: &[i64], weights: &[i64]) -> Result<Vec<i64>> {
    let [outputs, group_inputs] = check_weights(sliding, shape, weights)?;
    check_channels(shape, unless_open(group_inputs, |size| size * sliding.groups))?;
    Ok([&shape[..1], &windows(&sliding.stencil, middle(shape), middle(weights))?, &[outputs]].concat())
}

pub fn convolved_transposed(sliding: &Windows, shape: &[i64], weights: &[i64]) -> Result<Vec<i64>> {
    let [inputs, group_outputs] = check_weights(sliding, shape, weights)?;
    check_channels(shape, inputs)?;
    check_stencil(&sliding.stencil, shape.len() - 2)?;
    let mut result = vec![shape[0]];
    for (axis, (&size, &taps)) in middle(shape).iter().zip(middle(weights)).enumerate() {
        if size == OPEN || taps == OPEN {
            result.push(OPEN);
            continue;
        }
        let window = sliding.stencil.transposed_window(axis, taps);
        let whole = (size - 1) * window.stride + window.span;
        check_list("sizes before the padding is cut", &[whole, size * window.stride], 1)?;
        let cut: i64 = window.padding.iter().sum();
        require!(cut < whole, "the padding leaves nothing of axis {}", axis + 1);
        result.push(whole - cut);
    }
    result.push(unless_open(group_outputs, |size| size * sliding.groups));
    Ok(result)
}

pub fn pooled(sliding: &Windows, shape: &[i64], size: &[i64]) -> Result<Vec<i64>> {
    check_images(shape)?;
    check_list("a window's sizes", size, 1)?;
    require!(size.len() == shape.len() - 2, "a window needs {} sizes, not {}", shape.len() - 2, size.len());
    require!(sliding.groups == 1, "a pool has no groups");
    Ok([&shape[..1], &windows(&sliding.stencil, middle(shape), size)?, &shape[shape.len() - 1..]].concat())
}

fn check_indices(indices: &Kind) -> Result<()> {
    require!(!indices.ty.is_float() && indices.ty != DataType::Bool, "indices are integers");
    Ok(())
}

pub fn gathered(axis: usize, shape: &[i64], indices: &Kind) -> Result<Vec<i64>> {
    check_indices(indices)?;
    Ok([&shape[..axis], &indices.shape, &shape[axis + 1..]].concat())
}

pub fn gathered_elements(along: usize, shape: &[i64], indices: &Kind) -> Result<Vec<i64>> {
    check_indices(indices)?;
    require!(indices.shape.len() == shape.len(), "the indices need {} axes too", shape.len());
    for (axis, (&size, &wanted)) in shape.iter().zip(&indices.shape).enumerate() {
        require!(
            axis == along || size == OPEN || wanted <= size,
            "the indices are too long along axis {axis}"
        );
    }
    Ok(indices.shape.clone())
}
