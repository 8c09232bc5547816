//! Images as a model's inputs and outputs.

use super::{ImageLayout, ModelOptions, Port};
use crate::operation::{Kind, OPEN};
use crate::target::MOST_CHANNELS;
use crate::{DataType, Graph, Tensor, malformed};
use anywarp_runtime::{Format, Result};

fn layout(shape: &[i64], options: &ModelOptions) -> ImageLayout {
    let is_few = |size: i64| (1..=MOST_CHANNELS).contains(&size);
    options.layout.unwrap_or(if !is_few(shape[1]) && is_few(shape[3]) {
        ImageLayout::Nhwc
    } else {
        ImageLayout::Nchw
    })
}

/// The image is scaled to the input's size if that is fixed. It then keeps its depth, as it would in an image library, since a model is
/// trained on such pictures and can be sensitive to their last bit.
pub fn input<'g>(graph: &'g Graph, port: &Port, given: &Kind, options: &ModelOptions) -> Result<Tensor<'g>> {
    let image = &given.shape;
    let declared = port.shape.clone().unwrap_or(vec![OPEN; 4]);
    let (Ok(mut shape), [OPEN | 1, ..]) = (<[i64; 4]>::try_from(&declared[..]), &declared[..]) else {
        return Err(malformed(format!("it is {port}, and cannot take a picture")));
    };
    let layout = layout(&shape, options);
    let colours = [image[0], image[1], image[2], image[3].min(3)];
    let own = if layout == ImageLayout::Nchw { [0, 3, 1, 2].map(|axis| colours[axis]) } else { colours };
    shape.iter_mut().zip(own).filter(|(size, _)| **size == OPEN).for_each(|(size, own)| *size = own);
    let ty = if port.kind().ty.is_float() { DataType::F32 } else { port.kind().ty };
    let pixels = match layout {
        ImageLayout::Nchw => graph.input_nchw(&port.name, ty, shape),
        ImageLayout::Nhwc => graph.input(&port.name, ty, shape),
    };
    if !ty.is_float() {
        return Ok(pixels);
    }
    let ([black, white], steps) = (options.input_range, given.ty.range()[1]);
    let stretched = if given.ty.is_float() {
        pixels * (white - black)
    } else {
        (pixels * steps).rint() / (steps / (white - black))
    };
    let Some(statistics) = options.standardization else { return Ok(stretched + black) };
    let sizes = if layout == ImageLayout::Nchw { [3, 1, 1] } else { [1, 1, 3] };
    let [mean, deviation] = statistics.map(|colours| graph.constant(colours, sizes));
    Ok((stretched + black - mean) / deviation)
}

pub fn output(name: &str, tensor: Tensor, options: &ModelOptions) -> Result<()> {
    let (shape, [black, white]) = (tensor.shape(), options.output_range);
    if !matches!(shape[..], [1, _, _, _]) {
        return Err(malformed(format!(
            "a picture needs a batch of 1 and four axes, and its shape is {shape:?}"
        )));
    }
    let pixels = if layout(&shape, options) == ImageLayout::Nchw { tensor.to_nhwc() } else { tensor };
    let scaled = if tensor.data_type().is_float() {
        (pixels.cast(DataType::F32) - black) / (white - black)
    } else {
        pixels
    };
    let is_grey = pixels.shape().last() == Some(&1);
    tensor.graph.output_image(name, scaled, if is_grey { Format::R32F } else { Format::RGBA32F });
    Ok(())
}
