//! Finds the sequences that compilers write for an operation which their hardware lacks, and puts the operation back.
//!
//! Each is recognised by how its values flow, so neither its schedule nor its registers matter. Anything else stays as it is.

mod atomics;
mod exponential;
mod pattern;
mod root;

pub use atomics::recover_atomics;

use crate::rewrite_values;
use anywarp_ir::*;
use pattern::Number;

/// Both kinds of sequence end in a choice for their special cases.
pub fn recover_functions(function: &mut Function) {
    rewrite_values(function, |b, inst| {
        let (Op::Select, &[result]) = (inst.op, &inst.results[..]) else { return None };
        let function = b.function();
        let last = Number::new(&function, result);
        let (radicand, exponent) = (root::find(last), exponential::find(last));
        drop(function);
        let recovered = match (radicand, exponent) {
            (Some(x), _) => b.sqrt(b.bitcast(Type::F32, x)),
            (_, Some((x, logarithm))) => exponential::build(b, b.bitcast(Type::F32, x), logarithm),
            _ => return None,
        };
        Some(b.bitcast(b.type_of(result), recovered))
    });
}
