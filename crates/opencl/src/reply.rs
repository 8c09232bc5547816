//! The answer to a `clGet...Info` query.

use crate::abi::*;
use crate::constants::*;
use crate::object::Ref;

/// The caller's room, and its places for the value and for that value's size.
pub struct Reply(pub u64, pub Out<u8>, pub Out<u64>);

pub trait Answer {
    fn bytes(self) -> Vec<u8>;
}

/// A `cl_name_version`.
pub struct Versioned(pub &'static str, pub u32);

pub const fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}

macro_rules! answers {
    ($($ty:ty, |$this:ident| $bytes:expr;)*) => {$(
        impl Answer for $ty {
            fn bytes(self) -> Vec<u8> {
                let $this = self;
                $bytes.into()
            }
        }
    )*};
}

answers! {
    u8, |byte| [byte];
    i32, |number| number.to_ne_bytes();
    u32, |number| number.to_ne_bytes();
    u64, |number| number.to_ne_bytes();
    bool, |truth| u32::from(truth).to_ne_bytes();
    &str, |text| [text.as_bytes(), &[0]].concat();
    Versioned, |named| {
        let name = named.0.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE as usize);
        named.1.to_ne_bytes().into_iter().chain(name).collect::<Vec<_>>()
    };
}

impl<T> Answer for Ref<T> {
    fn bytes(self) -> Vec<u8> {
        self.address().bytes()
    }
}

impl Reply {
    pub fn with(self, answer: impl Answer) -> Result {
        self.list([answer])
    }

    pub fn list<T: Answer>(self, answers: impl IntoIterator<Item = T>) -> Result {
        let (Reply(room, value, size), bytes) =
            (self, answers.into_iter().flat_map(T::bytes).collect::<Vec<_>>());
        if value.checked().is_ok() {
            require(bytes.len() as u64 <= room, CL_INVALID_VALUE)?;
            value.set_all(&bytes)?;
        }
        size.set_if_given(bytes.len() as u64);
        Ok(())
    }

    pub fn nothing(self) -> Result {
        self.list::<u8>([])
    }
}

pub fn unknown_query() -> Result {
    Err(CL_INVALID_VALUE.into())
}
