//! Inputs, and images as tensors. In memory an image is a tensor of its raw channels.

use super::{Expander, Given};
use crate::graph::InputPort;
use crate::node::{NodeId, Primitive, Scalar};
use crate::operation::{Kind, OPEN, Unary};
use crate::{DataType, Resize, infer, malformed};
use anywarp_runtime::{Channel, Error, ErrorKind, Format, Result};

const CHANNELS: usize = 3;
const COLOURS: i64 = 3;

/// The type of a channel's bits.
pub fn storage_type(format: Format) -> Result<DataType> {
    match format.channel() {
        Channel::Unorm8 | Channel::Srgb8 => Ok(DataType::U8),
        Channel::Unorm16 => Ok(DataType::U16),
        Channel::Float16 => Ok(DataType::F16),
        Channel::Float32 => Ok(DataType::F32),
        other => {
            Err(Error::new(ErrorKind::Unsupported, format!("a graph takes no image of {other:?} channels")))
        }
    }
}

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
            let found = crate::data::in_words(&given.kind, given.format);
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

    fn decode(&mut self, raw: NodeId, format: Format, ty: DataType, channels: i64) -> NodeId {
        let (red, step) = colour_order(format);
        let own = self.stride(raw, CHANNELS, red, step, i64::from(format.channels()).min(COLOURS));
        let decoded = self.recode(own, ty, (format.channel() == Channel::Srgb8).then_some(Unary::DecodeSrgb));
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
