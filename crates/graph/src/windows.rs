//! The windows of convolutions and pools.

use crate::Stencil;

/// How a convolution or a pool moves over `[batch, ..., channels]`. Each list has an entry for each axis between those two.
#[derive(Clone, Debug)]
#[must_use]
pub struct Windows {
    pub(crate) stencil: Stencil,
    pub(crate) groups: i64,
}

impl Default for Windows {
    fn default() -> Self {
        Self::new()
    }
}

impl Windows {
    /// A window at each place where it fits.
    pub fn new() -> Self {
        Windows { stencil: Stencil::new(), groups: 1 }
    }

    /// So many elements before and after. A transposed convolution cuts that many from its result.
    pub fn padding(self, amounts: impl AsRef<[[i64; 2]]>) -> Self {
        Windows { stencil: self.stencil.padding(amounts), ..self }
    }

    /// Pads so that each size stays, but for the strides. An odd element goes at the end.
    pub fn same_size(self) -> Self {
        Windows { stencil: self.stencil.same_size(), ..self }
    }

    /// The steps from window to window.
    pub fn strides(self, strides: impl AsRef<[i64]>) -> Self {
        Windows { stencil: self.stencil.strides(strides), ..self }
    }

    /// The steps from tap to tap.
    pub fn dilations(self, dilations: impl AsRef<[i64]>) -> Self {
        Windows { stencil: self.stencil.dilations(dilations), ..self }
    }

    /// Splits a convolution's channels into groups, each of whose outputs sees only its own inputs.
    pub fn groups(self, groups: i64) -> Self {
        Windows { groups, ..self }
    }
}

/// The sizes between the first and the last.
pub fn middle(shape: &[i64]) -> &[i64] {
    &shape[1..shape.len() - 1]
}
