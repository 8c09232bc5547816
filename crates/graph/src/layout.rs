//! How the data of inputs and outputs lies in memory.

use crate::DataType;
use crate::node::Layout;
use crate::operation::Kind;
use anywarp_devicelib::sampler::ROW_ALIGNMENT;
use anywarp_runtime::{Channel, Error, ErrorKind, Format, Result};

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

/// An array's type and shape, or an image's size and format.
pub fn in_words(kind: &Kind, format: Option<Format>) -> String {
    match Format::NAMED.iter().find(|named| Some(named.1) == format) {
        Some((name, _)) => format!("an image of {}x{} {name} pixels", kind.shape[2], kind.shape[1]),
        None => kind.to_string(),
    }
}

/// That of new memory.
pub fn usual_layout(kind: &Kind, format: Option<Format>) -> Layout {
    let dense = Layout::dense(kind.ty, &kind.shape);
    match format {
        Some(_) => with_pitch(
            dense,
            (kind.shape[2] as u64 * kind.shape[3] as u64 * kind.ty.bytes() as u64)
                .next_multiple_of(ROW_ALIGNMENT.into()),
            kind,
        ),
        None => dense,
    }
}

/// What a call gives for an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Given {
    /// For an image, its channels as they lie in memory.
    pub kind: Kind,
    pub layout: Layout,
    pub format: Option<Format>,
}

pub fn with_pitch(dense: Layout, pitch: u64, image: &Kind) -> Layout {
    let length = pitch as i64 * image.shape[1];
    Layout { strides: [&[length, pitch as i64], &dense.strides[2..]].concat(), length, ..dense }
}
