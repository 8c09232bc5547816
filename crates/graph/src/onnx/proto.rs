//! The parts of ONNX's protocol buffers that a model's meaning depends on. The tags are those of `onnx.proto`.

use crate::malformed;
use anywarp_runtime::{Error, ErrorKind, Result};
use bytes::Bytes;
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// A field of two bytes can take hundreds once it is decoded.
const MAX_FIELDS: usize = 1 << 22;
pub const EXTERNAL_LOCATION: i32 = 1;

#[derive(Message)]
pub struct Model {
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opsets: Vec<Opset>,
}

#[derive(Message)]
pub struct Opset {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<ValueInfo>,
    #[prost(bytes = "bytes", repeated, tag = "15")]
    pub sparse_initializers: Vec<Bytes>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, tag = "2")]
    pub float: f32,
    #[prost(int64, tag = "3")]
    pub integer: i64,
    #[prost(bytes = "bytes", tag = "4")]
    pub text: Bytes,
    #[prost(message, optional, boxed, tag = "5")]
    pub tensor: Option<Box<Tensor>>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub integers: Vec<i64>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub shape: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub element: i32,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    /// Also the bits of each narrower type.
    #[prost(int32, repeated, tag = "5")]
    pub words: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    pub integers: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "bytes", optional, tag = "9")]
    pub raw: Option<Bytes>,
    #[prost(uint64, repeated, tag = "11")]
    pub unsigned: Vec<u64>,
    #[prost(message, repeated, tag = "13")]
    pub external: Vec<Entry>,
    #[prost(int32, tag = "14")]
    pub location: i32,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub ty: Option<Type>,
}

#[derive(Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub sizes: Vec<Size>,
}

#[derive(Message)]
pub struct Size {
    #[prost(int64, optional, tag = "1")]
    pub number: Option<i64>,
    #[prost(string, tag = "2")]
    pub name: String,
}

/// The fields of a message that are messages themselves.
struct Nesting(&'static [(u32, Nesting)]);

const FLAT: Nesting = Nesting(&[]);
const IN_VALUE_INFO: Nesting = Nesting(&[(2, Nesting(&[(1, Nesting(&[(2, FLAT)]))]))]);
const IN_NODE: Nesting = Nesting(&[(5, Nesting(&[(5, FLAT)]))]);
const IN_MODEL: Nesting =
    Nesting(&[(7, Nesting(&[(1, IN_NODE), (5, FLAT), (11, IN_VALUE_INFO), (12, IN_VALUE_INFO)]))]);

/// Stops at the first damage, which decoding then reports.
fn count_fields(mut bytes: &[u8], nesting: &Nesting, count: &mut usize) -> Option<()> {
    while !bytes.is_empty() && *count <= MAX_FIELDS {
        *count += 1;
        let (tag, wire) = decode_key(&mut bytes).ok()?;
        match nesting.0.iter().find(|(own, _)| *own == tag && wire == WireType::LengthDelimited) {
            Some((_, inner)) => {
                let length = usize::try_from(decode_varint(&mut bytes).ok()?).ok()?;
                count_fields(bytes.split_off(..length)?, inner, count)?;
            }
            None => skip_field(wire, tag, &mut bytes, DecodeContext::default()).ok()?,
        }
    }
    Some(())
}

pub fn decode(bytes: Bytes) -> Result<Model> {
    let mut count = 0;
    count_fields(&bytes, &IN_MODEL, &mut count);
    if count > MAX_FIELDS {
        return Err(Error::new(ErrorKind::Limit, format!("a model has at most {MAX_FIELDS} fields")));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(malformed("this is a Git LFS pointer, and not the model itself; run `git lfs pull`"));
    }
    Model::decode(bytes)
        .map_err(|error| malformed(format!("this is no ONNX model, or it is cut short or damaged: {error}")))
}
