//! How a model is run.

/// The type that a model's floats are kept in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// The factors of convolutions and matrix products have the types that the model gives them. Other arithmetic is in `f32`.
    #[default]
    Declared,
    /// The factors of convolutions and matrix products are `f16`, which lets a GPU use its matrix units. The model's inputs and
    /// outputs keep their types.
    F16,
    /// All are `f32`, also where the model says `f16`. Its inputs and outputs keep their types.
    F32,
}

/// Where a model's images have their channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageLayout {
    /// `[1, channels, height, width]`
    Nchw,
    /// `[1, height, width, channels]`
    Nhwc,
}

/// The options of [`Model::compile`](super::Model::compile).
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelOptions {
    pub(super) precision: Precision,
    pub(super) input_range: [f64; 2],
    pub(super) output_range: [f64; 2],
    pub(super) standardization: Option<[[f32; 3]; 2]>,
    pub(super) layout: Option<ImageLayout>,
    pub(super) image_outputs: Vec<String>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ModelOptions {
    /// The model's own types, and arrays as outputs.
    pub fn new() -> Self {
        ModelOptions {
            precision: Precision::Declared,
            input_range: [0.0, 1.0],
            output_range: [0.0, 1.0],
            standardization: None,
            layout: None,
            image_outputs: Vec::new(),
        }
    }

    /// The type to keep floats in.
    pub fn precision(self, precision: Precision) -> Self {
        ModelOptions { precision, ..self }
    }

    /// The numbers that stand for black and for white, in float inputs that get an image and in outputs that become one. The default is 0 and 1.
    pub fn range(self, black: f64, white: f64) -> Self {
        ModelOptions { input_range: [black, white], ..self }.output_range(black, white)
    }

    /// Another range for the outputs alone. It must come after [`ModelOptions::range`].
    pub fn output_range(self, black: f64, white: f64) -> Self {
        ModelOptions { output_range: [black, white], ..self }
    }

    /// Each colour of an input image becomes `(value - mean) / deviation`, once it is in its range. Classifiers mostly want this.
    pub fn standardize(self, mean: [f32; 3], deviation: [f32; 3]) -> Self {
        ModelOptions { standardization: Some([mean, deviation]), ..self }
    }

    /// By default the channels are the second axis, unless only the last can be 4 or less.
    pub fn layout(self, layout: ImageLayout) -> Self {
        ModelOptions { layout: Some(layout), ..self }
    }

    /// Gives an output as an image of `f32` channels from 0 to 1, and not as an array.
    pub fn image_output(mut self, name: &str) -> Self {
        self.image_outputs.push(name.to_owned());
        self
    }
}
