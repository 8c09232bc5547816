//! A mathematical library in IR, for `f32` and `f64`, within the error bounds of OpenCL's full profile.
//!
//! Each function is written once for both types. Its series is Taylor's, and ends where the type's precision does.
//! Arguments beyond the domain, zeros, infinities and NaNs are treated as in C99's Annex F.

mod arc;
mod exponent;
mod exponential;
mod gamma;
mod pair;
mod quotient;
mod real;
mod roots;
mod rounding;
mod trigonometric;

pub use exponent::*;
use pair::Pair;
pub use quotient::MODERATE;
pub use real::{Number, Real};

pub fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// 1 or -1.
fn alternating(n: i32) -> f64 {
    f64::from(1 - 2 * (n & 1))
}
