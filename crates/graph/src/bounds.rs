//! What is known of a node's values. It spares divisions their checks, and lets a sum skip weights of zero.

use crate::DataType;
use crate::node::{Combine, Node, Nodes, Primitive, Scalar};
use crate::operation::{Binary, Unary};

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// No magnitude is greater. Infinite unless all values are finite.
    pub most: f64,
    /// A power of two of which each finite value is a multiple, or 0.
    pub grain: f64,
}

const UNKNOWN: Bounds = Bounds { most: f64::INFINITY, grain: 0.0 };
/// More than an `f16` can be rounded up by.
const ROUNDING: f64 = 1.001;

/// The grain of any `f32` that is 0 or at least this great.
fn grain_from(least: f64) -> f64 {
    (least.log2().floor() - f64::from(f32::MANTISSA_DIGITS)).exp2()
}

impl Bounds {
    pub fn is_finite(self) -> bool {
        self.most.is_finite()
    }

    fn either(self, other: Self) -> Self {
        Bounds { most: self.most.max(other.most), grain: self.grain.min(other.grain) }
    }

    fn times(self, other: Self) -> Self {
        Bounds { most: self.most * other.most, grain: self.grain * other.grain }
    }

    fn of_number(number: f64) -> Self {
        match number.abs() {
            0.0 => Bounds { most: 0.0, grain: 1.0 },
            most if most.is_finite() => {
                Bounds { most, grain: if most.fract() == 0.0 { 1.0 } else { grain_from(most) } }
            }
            _ => UNKNOWN,
        }
    }
}

/// For each node.
pub fn bounds(nodes: &Nodes) -> Vec<Bounds> {
    let mut all: Vec<Bounds> = Vec::with_capacity(nodes.len());
    for (id, node) in nodes.iter().enumerate() {
        let [least, most] = node.ty.range();
        let of_type = Bounds { most: most.max(-least), grain: 1.0 };
        let exact = if node.ty.is_float() { before_rounding(nodes, id, node, &all) } else { of_type };
        // Rounding only ever makes the grain coarser.
        let rounded = Some(exact.most * ROUNDING).filter(|&rounded| !node.ty.is_float() || rounded <= most);
        all.push(Bounds { most: rounded.unwrap_or(f64::INFINITY), ..exact });
    }
    all
}

/// The magnitude of a node whose elements are all one constant.
fn single_magnitude(nodes: &Nodes, node: &Node) -> Option<f64> {
    match &node.primitive {
        Primitive::View(_) => Some(&nodes[node.operands[0]]).filter(|source| source.shape.is_empty()),
        _ => Some(node),
    }
    .and_then(|node| match &node.primitive {
        Primitive::Constant(bytes) if node.elements() == 1 => {
            Some(node.ty.decode::<f32>(bytes)[0].abs().into())
        }
        _ => None,
    })
}

fn before_rounding(nodes: &Nodes, id: usize, node: &Node, all: &[Bounds]) -> Bounds {
    let of = |operand: usize| all[node.operands[operand]];
    match &node.primitive {
        Primitive::Constant(bytes) if bytes.is_small() => {
            let numbers =
                node.ty.decode::<f32>(bytes).into_iter().map(|number| Bounds::of_number(number.into()));
            numbers.reduce(Bounds::either).unwrap_or(UNKNOWN)
        }
        Primitive::Input(_) if node.ty == DataType::F16 => Bounds { grain: 2f64.powi(-24), ..UNKNOWN },
        Primitive::View(_)
        | Primitive::Reshape
        | Primitive::Gather { .. }
        | Primitive::Reduce(Combine::Min | Combine::Max, _) => of(0),
        Primitive::Choose(..) => of(0).either(of(1)),
        Primitive::Reduce(combine @ (Combine::Sum | Combine::Dot), _) => {
            let term = if *combine == Combine::Dot { of(0).times(of(1)) } else { of(0) };
            // Rounding can at most double what a term adds.
            Bounds { most: 2.0 * term.most * nodes.reduced_count(id) as f64, ..term }
        }
        Primitive::Map(scalar) => match scalar {
            Scalar::Cast | Scalar::Unary(Unary::Negate | Unary::Abs) => of(0),
            Scalar::Unary(unary) if unary.rounds() => Bounds { most: of(0).most + 1.0, grain: 1.0 },
            Scalar::Unary(Unary::Saturate) => Bounds { most: 1.0, grain: of(0).grain.min(1.0) },
            Scalar::Unary(Unary::DecodeSrgb | Unary::EncodeSrgb) => Bounds { most: 1.0, grain: 0.0 },
            Scalar::FromUnorm => Bounds { most: 1.0, grain: grain_from(of(0).most.recip()) },
            Scalar::Select => of(1).either(of(2)),
            Scalar::Binary(Binary::Minimum | Binary::Maximum) => of(0).either(of(1)),
            Scalar::Binary(Binary::Add | Binary::Subtract) => {
                Bounds { most: of(0).most + of(1).most, ..of(0).either(of(1)) }
            }
            Scalar::Binary(Binary::Multiply) => of(0).times(of(1)),
            Scalar::Binary(Binary::Divide) => match single_magnitude(nodes, &nodes[node.operands[1]]) {
                Some(divisor) if divisor.is_normal() => {
                    Bounds { most: of(0).most / divisor, grain: grain_from(of(0).grain / divisor) }
                }
                _ => UNKNOWN,
            },
            _ => UNKNOWN,
        },
        _ => UNKNOWN,
    }
}
