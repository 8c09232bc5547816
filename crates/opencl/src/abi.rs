//! OpenCL's C types, and failures. An enumeration is a plain number, and a `size_t` is a `u64`.

use crate::constants::*;
use anywarp::ErrorKind;
use anywarp_driver::BadPointer;

pub use anywarp_driver::{Address, lock};

pub type In<T> = anywarp_driver::pointers::In<T, Failure>;
pub type Out<T> = anywarp_driver::pointers::Out<T, Failure>;
pub type CText = anywarp_driver::pointers::CText<Failure>;
pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Is called with an object's handle, and the program's own data.
pub type Callback = Option<extern "C" fn(Address, Address)>;

#[derive(Clone)]
pub struct Failure {
    pub code: i32,
    /// For standard error, where the code alone would leave the user guessing.
    pub reason: Option<String>,
}

impl From<i32> for Failure {
    fn from(code: i32) -> Self {
        Failure { code, reason: None }
    }
}

impl From<BadPointer> for Failure {
    fn from(_: BadPointer) -> Self {
        CL_INVALID_VALUE.into()
    }
}

impl From<anywarp::Error> for Failure {
    fn from(error: anywarp::Error) -> Self {
        because(if error.kind() == ErrorKind::Bug { CL_OUT_OF_HOST_MEMORY } else { CL_OUT_OF_RESOURCES })(
            error,
        )
    }
}

pub fn because<R: ToString>(code: i32) -> impl Fn(R) -> Failure {
    move |reason| Failure { code, reason: Some(reason.to_string()) }
}

pub fn require(holds: bool, code: i32) -> Result {
    if holds { Ok(()) } else { Err(code.into()) }
}

/// A list of names and values up to its 0, which it keeps. A null pointer gives an empty one.
pub struct Properties(pub Vec<u64>);

impl Properties {
    /// Fails with `code` for a name that is not in `known`, or that comes twice.
    pub fn read(list: In<u64>, known: &[u32], code: i32) -> Result<Self> {
        let mut properties = Properties(Vec::new());
        while let Ok(name) = list.at(properties.0.len()) {
            if name == 0 {
                properties.0.push(0);
                break;
            }
            require(known.iter().any(|&own| name == u64::from(own) && properties.get(own).is_none()), code)?;
            properties.0.extend([name, list.at(properties.0.len() + 1)?]);
        }
        Ok(properties)
    }

    pub fn get(&self, name: u32) -> Option<u64> {
        self.0.chunks_exact(2).find(|pair| pair[0] == u64::from(name)).map(|pair| pair[1])
    }
}
