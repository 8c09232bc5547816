//! Inputs, and images as tensors. In memory an image is a tensor of its raw channels.

use super::{Expander, Given};

use crate::node::{NodeId, Primitive, Scalar};
use crate::operation::{Binary, Kind, OPEN, Unary};
use crate::recording::InputPort;
use crate::{DataType, Resize, infer, malformed};
use anywarp_runtime::{Channel, Format, Result};

const CHANNELS: usize = 3;
const COLOURS: i64 = 3;
/// What red, green and blue add to grey: the luma of ITU-R BT.601, as in OpenCV and Pillow.
const LUMA: [f64; 3] = [0.299, 0.587, 0.114];
/// The same for the linear light of sRGB's colours: the luminance of ITU-R BT.709.
const LUMINANCE: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// Where red is, and the step to the next colour.
fn colour_order(format: Format) -> (i64, i64) {
    if format.sources()[0] == Some(2) { (2, -1) } else { (0, 1) }
}

fn fits(declared: &[i64], shape: &[i64]) -> bool {
    declared.len() == shape.len()
        && declared.iter().zip(shape).all(|(&wanted, &size)| wanted == OPEN || wanted == size)
}

impl Expander {
    pub(super) fn input(&mut self, number: usize, port: &InputPort, given: &Given) -> Result<NodeId> {
        let raw = self.add(Primitive::Input(number), &[], given.kind.ty, &given.kind.shape);
        let tensor = match given.format {
            Some(format) => self.picture(raw, format, port),
            None => Some(raw),
        };
        let suits =
            |&id: &NodeId| self.ty(id) == port.kind.ty && fits(&port.kind.shape, &self.nodes[id].shape);
        let tensor = tensor.filter(suits).ok_or_else(|| {
            let found = crate::layout::in_words(&given.kind, given.format);
            malformed(format!("`{}` is {}, and cannot take {found}", port.name, port.kind))
        })?;
        infer::check_limits(&self.kind(tensor)).map(|()| tensor)
    }

    fn picture(&mut self, raw: NodeId, format: Format, port: &InputPort) -> Option<NodeId> {
        let Kind { ty, shape } = &port.kind;
        let [height, width, channels] = match shape[..] {
            [_, channels, height, width] if port.has_channels_first => [height, width, channels],
            [_, height, width, channels] => [height, width, channels],
            _ => return None,
        };
        let channels = if channels == OPEN { i64::from(format.channels()).min(COLOURS) } else { channels };
        if channels > COLOURS + 1 || !(ty.is_float() || matches!(ty, DataType::U8 | DataType::U16)) {
            return None;
        }
        // One channel is grey, and two are red and green. No other colour is dropped.
        let own_colours = i64::from(format.channels()).min(COLOURS);
        if channels < own_colours && (channels, own_colours) != (1, COLOURS) {
            return None;
        }
        let shape = [1, height, width, channels];
        let tensor = if shape.contains(&OPEN) || shape[1..CHANNELS] == self.nodes[raw].shape[1..CHANNELS] {
            self.decode(raw, format, *ty, channels)
        } else {
            let whole = self.decode(raw, format, DataType::F32, channels);
            let scaled = self.resize(whole, Resize::Bilinear, &shape);
            self.recode(scaled, *ty, None)
        };
        Some(if port.has_channels_first { self.permute(tensor, &[0, 3, 1, 2]) } else { tensor })
    }

    /// Casts with `u8` and `u16` standing for 0 to 1, and applies a curve on the way.
    fn recode(&mut self, id: NodeId, ty: DataType, curve: Option<Unary>) -> NodeId {
        let is_unorm = |ty| matches!(ty, DataType::U8 | DataType::U16);
        if self.ty(id) == ty && curve.is_none() {
            return id;
        }
        let wide = if is_unorm(self.ty(id)) {
            self.map(Scalar::FromUnorm, &[id], DataType::F32)
        } else {
            self.cast(id, DataType::F32)
        };
        let curved = curve.map_or(wide, |curve| self.unary(curve, wide));
        if is_unorm(ty) { self.map(Scalar::ToUnorm, &[curved], ty) } else { self.cast(curved, ty) }
    }

    /// `count` colours of a tensor in RGBA order. One channel is grey, and a missing colour is 0.
    fn colours(&mut self, id: NodeId, count: i64) -> NodeId {
        match self.nodes[id].shape[CHANNELS] {
            1 => self.stride(id, CHANNELS, 0, 0, count),
            own if own < count => {
                self.pad(id, &[[0, 0], [0, 0], [0, 0], [0, count - own]], crate::Boundary::Constant(0.0))
            }
            _ => self.stride(id, CHANNELS, 0, 1, count),
        }
    }

    /// Puts the alpha of `source`, or 1, behind `colours`.
    fn with_alpha(&mut self, colours: NodeId, source: NodeId) -> NodeId {
        let alpha = if self.nodes[source].shape[CHANNELS] > COLOURS {
            self.stride(source, CHANNELS, COLOURS, 1, 1)
        } else {
            let one = self.numbers(DataType::F32, &[1.0], &[]);
            self.broadcast(one, &[&self.shape(source)[..CHANNELS], &[1]].concat())
        };
        let alpha = self.recode(alpha, self.ty(colours), None);
        self.concat(&[colours, alpha], CHANNELS)
    }

    /// The weighted sum of three `f32` colours. A pixel that is grey already keeps its value exactly.
    fn grey(&mut self, colours: NodeId, weights: [f64; 3]) -> NodeId {
        let [red, green, blue] = [0, 1, 2].map(|colour| self.stride(colours, CHANNELS, colour, 1, 1));
        let mut sum = self.with_number(Binary::Multiply, red, weights[0]);
        for (colour, weight) in [(green, weights[1]), (blue, weights[2])] {
            let term = self.with_number(Binary::Multiply, colour, weight);
            sum = self.binary(Binary::Add, sum, term);
        }
        let [same_red, same_blue] = [red, blue].map(|colour| self.binary(Binary::Equal, colour, green));
        let is_grey = self.binary(Binary::And, same_red, same_blue);
        self.map(Scalar::Select, &[is_grey, green, sum], DataType::F32)
    }

    fn decode(&mut self, raw: NodeId, format: Format, ty: DataType, channels: i64) -> NodeId {
        let (red, step) = colour_order(format);
        let own = self.stride(raw, CHANNELS, red, step, i64::from(format.channels()).min(COLOURS));
        let curve = (format.channel() == Channel::Srgb8).then_some(Unary::DecodeSrgb);
        if channels == 1 && format.channels() > 1 {
            let colours = self.recode(own, DataType::F32, curve);
            let grey = self.grey(colours, if curve.is_some() { LUMINANCE } else { LUMA });
            return self.recode(grey, ty, None);
        }
        let decoded = self.recode(own, ty, curve);
        let colours = self.colours(decoded, channels.min(COLOURS));
        if channels > COLOURS { self.with_alpha(colours, raw) } else { colours }
    }

    pub(super) fn encode(&mut self, id: NodeId, format: Format, ty: DataType) -> NodeId {
        let ((red, step), channels) = (colour_order(format), i64::from(format.channels()));
        let encoded = self.recode(id, ty, (format.channel() == Channel::Srgb8).then_some(Unary::EncodeSrgb));
        let colours = self.colours(encoded, channels.min(COLOURS));
        let ordered = self.stride(colours, CHANNELS, red, step, channels.min(COLOURS));
        if channels > COLOURS { self.with_alpha(ordered, id) } else { ordered }
    }
}
