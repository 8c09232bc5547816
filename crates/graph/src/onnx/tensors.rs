//! A model's stored tensors, in its own file or beside it.

use super::proto;
use crate::blob::Blob;
use crate::files::confined;
use crate::infer::check_limits_of_any;
use crate::operation::{Kind, element_count};
use crate::{DataType, malformed, to_bytes};
use anywarp_runtime::{Error, ErrorKind, Result};
use bytes::Bytes;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// The most that a model's external weights may add up to.
const MAX_EXTERNAL_BYTES: u64 = 64 << 30;

/// By `TensorProto.DataType`, from 1. A type that graphs lack has its name.
const TYPES: &[std::result::Result<DataType, &str>] = &[
    Ok(DataType::F32),
    Ok(DataType::U8),
    Ok(DataType::I8),
    Ok(DataType::U16),
    Ok(DataType::I16),
    Ok(DataType::I32),
    Ok(DataType::I64),
    Err("string"),
    Ok(DataType::Bool),
    Ok(DataType::F16),
    Err("f64"),
    Ok(DataType::U32),
    Err("u64"),
    Err("complex64"),
    Err("complex128"),
    Err("bf16"),
];

/// The type, or else its name.
pub fn data_type(number: i64) -> std::result::Result<DataType, String> {
    match usize::try_from(number).ok().and_then(|number| TYPES.get(number.checked_sub(1)?)) {
        Some(known) => known.map_err(str::to_owned),
        None => Err(format!("number {number}")),
    }
}

#[derive(Clone)]
pub struct Stored {
    pub kind: Kind,
    pub bytes: Blob,
}

pub struct Reader<'a> {
    /// Where external weights are looked for.
    folder: Option<&'a Path>,
    external_bytes: u64,
}

impl<'a> Reader<'a> {
    pub fn new(folder: Option<&'a Path>) -> Self {
        Reader { folder, external_bytes: 0 }
    }

    pub fn read(&mut self, tensor: &proto::Tensor, ty: DataType) -> Result<Stored> {
        if tensor.shape.iter().any(|&size| size < 0) {
            return Err(malformed(format!("its shape is {:?}", tensor.shape)));
        }
        let kind = Kind { ty, shape: tensor.shape.clone() };
        check_limits_of_any(&kind)?;
        let size = element_count(&kind.shape) as u64 * ty.bytes() as u64;
        let bytes = match &tensor.raw {
            _ if tensor.location == proto::EXTERNAL_LOCATION => self.external(&tensor.external, size)?.into(),
            Some(raw) => raw.clone(),
            None => Bytes::from(listed(tensor, ty)),
        };
        if bytes.len() as u64 != size {
            return Err(malformed(format!("{} bytes do not fill {kind}", bytes.len())));
        }
        Ok(Stored { kind, bytes: Blob::new(bytes) })
    }

    fn external(&mut self, entries: &[proto::Entry], size: u64) -> Result<Vec<u8>> {
        let entry = |key: &str| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let number = |key: &str| {
            let parse =
                |text: &String| text.parse::<u64>().map_err(|_| malformed(format!("its {key} is {text:?}")));
            entry(key).map(parse).transpose()
        };
        let location = entry("location").ok_or_else(|| malformed("it is external, and has no location"))?;
        let folder = self
            .folder
            .ok_or_else(|| malformed("it is in another file, so the model must be loaded by its path"))?;
        let (path, offset) = (confined(folder, location)?, number("offset")?.unwrap_or(0));
        let failed = Error::io("read", &path);
        let mut file = std::fs::File::open(&path).map_err(&failed)?;
        let rest = file.metadata().map_err(&failed)?.len().saturating_sub(offset);
        let length = number("length")?.unwrap_or(rest);
        if length != size || rest < size {
            let found = length.min(rest);
            return Err(malformed(format!(
                "it has {size} bytes, and {} gives it {found} at offset {offset}",
                path.display()
            )));
        }
        self.external_bytes += size;
        if self.external_bytes > MAX_EXTERNAL_BYTES {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("a model has at most {MAX_EXTERNAL_BYTES} bytes of weights"),
            ));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize).map_err(|error| failed(error.into()))?;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.take(size).read_to_end(&mut bytes))
            .map_err(&failed)?;
        Ok(bytes)
    }
}

/// The elements of a tensor that has them as a list of numbers.
fn listed(tensor: &proto::Tensor, ty: DataType) -> Vec<u8> {
    match ty {
        DataType::F32 => to_bytes(&tensor.floats),
        DataType::I64 => to_bytes(&tensor.integers),
        DataType::U32 => tensor.unsigned.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect(),
        _ => tensor.words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(ty.bytes())).collect(),
    }
}
