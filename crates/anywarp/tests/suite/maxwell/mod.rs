//! Maxwell's instructions and forms that NVIDIA's own compiler emits and NAK does not. Expected values are worked
//! out here, from arithmetic and the PTX manual. None has been compared with a Maxwell GPU.

mod control;
mod floats;
mod integers;
mod textures;
