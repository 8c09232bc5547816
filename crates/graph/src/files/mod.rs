//! Arrays and images in files.

mod npy;
mod picture;

use crate::blob::Blob;
use crate::{Data, Graph, Tensor};
use anywarp_runtime::{Device, Error, ErrorKind, Result, read_file_by_start, write_files};
use image::ImageFormat;
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    Picture(ImageFormat),
    Npy,
}

impl FileType {
    fn of_contents(start: &[u8]) -> Result<Self> {
        match image::guess_format(start) {
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::OpenExr)) => {
                Ok(Self::Picture(format))
            }
            _ if start.starts_with(npy::SIGNATURE) => Ok(Self::Npy),
            Ok(other) => Err(Error::new(
                ErrorKind::Unsupported,
                format!("it is {other:?}, and not PNG, JPEG, EXR or NPY"),
            )),
            Err(_) => Err(crate::malformed("it is no PNG, JPEG, EXR or NPY file")),
        }
    }

    fn of_name(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Picture(ImageFormat::Png)),
            Some("jpg" | "jpeg") => Ok(Self::Picture(ImageFormat::Jpeg)),
            Some("exr") => Ok(Self::Picture(ImageFormat::OpenExr)),
            Some("npy") => Ok(Self::Npy),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "the name must end in .png, .jpg, .jpeg, .exr or .npy",
            )),
        }
    }
}

/// The file that a graph or a model in `folder` names. No name can reach a file that is not in or below that folder.
pub fn confined(folder: &Path, name: &str) -> Result<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let outside = || crate::malformed(format!("the path {name:?} leaves the folder {}", folder.display()));
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let path = folder.join(name);
    let real = path.canonicalize().map_err(Error::io("read", &path))?;
    if !real.starts_with(folder.canonicalize().map_err(Error::io("read", folder))?) {
        return Err(outside().within("through a link"));
    }
    if !real.is_file() {
        return Err(crate::malformed(format!("{} is no file", path.display())));
    }
    Ok(real)
}

impl Graph {
    /// The array in a NumPy `.npy` file, as a constant.
    #[track_caller]
    pub fn load_constant(&self, path: impl AsRef<Path>) -> Result<Tensor<'_>> {
        let path = path.as_ref();
        let bytes = bytes::Bytes::from(read_file_by_start(path, npy::file_bytes)?);
        let (kind, is_fortran, elements) =
            npy::stored(&bytes).map_err(|error| error.within(path.display()))?;
        let stored = self.stored(&Blob::new(bytes.slice_ref(elements)), &kind);
        Ok(if is_fortran {
            stored.permute(Vec::from_iter((0..kind.shape.len() as i64).rev()))
        } else {
            stored
        })
    }
}

impl Data {
    /// Reads a PNG, JPEG or EXR file as an image, upright and with no colour conversion, or a NumPy `.npy` file as an array.
    ///
    /// A picture has at most 16384 pixels a side, and 2^27 in all.
    pub fn load(device: &Device, path: impl AsRef<Path>) -> Result<Data> {
        let path = path.as_ref();
        let within = |error: Error| error.within(path.display());
        let bytes = read_file_by_start(path, |start| match FileType::of_contents(start)? {
            FileType::Picture(_) => Ok(picture::MAX_FILE_BYTES),
            FileType::Npy => npy::file_bytes(start),
        })?;
        match FileType::of_contents(&bytes).map_err(within)? {
            FileType::Picture(format) => picture::decode(device, &bytes, format).map(Data::Image),
            FileType::Npy => npy::decode(device, &bytes).map(Data::Array),
        }
        .map_err(within)
    }

    /// Writes a `.png`, `.jpg`, `.exr` or `.npy` file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_files([(path.as_ref().to_owned(), &self.contents_for(path.as_ref())?[..])])
    }

    /// Whether [`Data::save`] would write a picture there.
    #[doc(hidden)]
    pub fn is_picture_file(path: &Path) -> bool {
        matches!(FileType::of_name(path), Ok(FileType::Picture(_)))
    }

    /// What [`Data::save`] would write.
    #[doc(hidden)]
    pub fn contents_for(&self, path: &Path) -> Result<Vec<u8>> {
        let encode = |file_type| match file_type {
            FileType::Picture(format) => picture::encode(self, format),
            FileType::Npy => npy::encode(self),
        };
        FileType::of_name(path).and_then(encode).map_err(|error| error.within(path.display()))
    }
}
