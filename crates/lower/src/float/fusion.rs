//! An `fma` that keeps denormals, on a driver whose own flushes them but whose products and sums do not.
//!
//! NVIDIA's is one. It fuses a product and a sum that allow contraction, and the fused instruction keeps denormals. It
//! only does so if the shader names no rounding mode, and then it also fuses what must not be fused and drops the signs
//! of zeros. So such a shader leaves it nothing to simplify. With `zero` a word that it does not know to be 0:
//!
//! ```text
//! fadd %x, %y    becomes    mul_add %x, (1.0 | zero), %y
//! fmul %x, %y    becomes    mul_add %x, %y, (-0.0 | zero)
//! fneg %x        becomes    %x ^ (sign | zero)
//! ```
//!
//! The first two are exact whether they are fused or not. A real `fma` is only fused if its product is still there
//! after the driver's other optimisations, and not folded, moved out of a loop or shared with another use. Where one of
//! those could happen, a factor is *anchored*, which makes the product this sum's own:
//!
//! ```text
//! mul_add %x, %y, %z    becomes    mul_add (%x ^ (%z & reverse_bits zero)), %y, %z
//! ```

use super::Legalizer;
use super::congruence::Classes;
use super::foldable::{Analysis, unsigned};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::{FxHashMap, FxHashSet};

/// The instructions and operands that need more than the rules above. Each instruction is named by its result.
#[derive(Default)]
struct Risks {
    unanchored: FxHashSet<Value>,
    /// The indices of the operands that may turn out to be zeros.
    foldable: FxHashSet<(Value, usize)>,
}

fn is_arithmetic(function: &Function, inst: &Instruction) -> bool {
    matches!(inst.op, Op::FAdd(_) | Op::FMul(_) | Op::MulAdd)
        && function.type_of(inst.results[0]) == Type::F32
}

/// Two products with one key may turn out to be the same. `None` stands for any value from memory, beside a factor
/// that is not one. Two loaded factors keep their own classes, since a matrix product has many such pairs.
fn product_key(classes: &Classes, inst: &Instruction) -> [Option<Value>; 2] {
    let factors = [inst.operands[0], inst.operands[1]];
    let are_loaded = factors.iter().all(|&factor| classes.is_loaded(factor));
    let mut key =
        factors.map(|factor| (are_loaded || !classes.is_loaded(factor)).then(|| classes.leader(factor)));
    key.sort();
    key
}

fn find_risks(function: &Function) -> Result<Risks> {
    let analysis = Analysis::new(function)?;
    let magnitude = |value| function.as_constant(value).map(|bits| f32::from_bits(bits as u32).abs());
    let classes = Classes::new(function);
    let mut users = FxHashMap::<[Option<Value>; 2], u32>::default();
    for inst in function.instructions().filter(|inst| matches!(inst.op, Op::FMul(_) | Op::MulAdd)) {
        *users.entry(product_key(&classes, inst)).or_default() += 1;
    }
    let mut risks = Risks::default();
    for &block in &analysis.loops.order {
        let home = analysis.loops.innermost[block];
        for inst in function.block_instructions(block).filter(|inst| is_arithmetic(function, inst)) {
            let result = inst.results[0];
            for (index, &operand) in inst.operands.iter().enumerate() {
                // A product with 2 becomes a sum, and one with 1 its other factor.
                let is_factor = index < 2 && !matches!(inst.op, Op::FAdd(_));
                let is_plain =
                    |number: f32| number.is_normal() && !(is_factor && [1.0, 2.0].contains(&number));
                if analysis.seen_from(home, operand).is_foldable && !magnitude(operand).is_some_and(is_plain)
                {
                    risks.foldable.insert((result, index));
                }
            }
            if inst.op != Op::MulAdd {
                continue;
            }
            let key = product_key(&classes, inst);
            let [x, y] =
                [0, 1].map(|index| analysis.seen_from(home, unsigned(function, inst.operands[index])));
            let levels = analysis.levels(home);
            let stays_in_loops = x.varies_in | y.varies_in == levels;
            // Two trips may load one word and give it the same weight.
            let may_repeat = key[0].is_none() && x.varies_in & y.varies_in != levels;
            if users[&key] > 1 || x.is_foldable && y.is_foldable || !stays_in_loops || may_repeat {
                risks.unanchored.insert(result);
            }
        }
    }
    Ok(risks)
}

fn anchored(b: &Builder, zero: Value, [x, y, z]: [Value; 3]) -> Value {
    let (variable, other) = if b.as_constant(x).is_some() { (y, x) } else { (x, y) };
    // A hidden `z` would absorb the zero that hides it, and with `or` a factor that is `z` would absorb the anchor.
    let anchor = b.and(b.bits_of(z), b.reverse_bits(zero));
    b.mul_add(b.bitcast(Type::F32, b.xor(b.bits_of(variable), anchor)), other, z)
}

impl Legalizer<'_> {
    pub(super) fn can_contract(&self) -> bool {
        self.zero.is_some() && self.support.is_right((Op::MulAdd, Type::F32), self.request)
    }

    /// Applies the module's rules, if the function has a `mul_add`. Follows [`Legalizer::hide_constants`].
    pub(super) fn secure_fusion(&self, function: &mut Function) -> Result<()> {
        let has_mul_add = function.instructions().any(|inst| inst.op == Op::MulAdd);
        let (true, Some(zero)) = (has_mul_add, self.zero) else { return Ok(()) };
        let risks = find_risks(function)?;
        rewrite_values(function, |b, inst| {
            if !is_arithmetic(&b.function(), inst) {
                return None;
            }
            let result = inst.results[0];
            for (index, operand) in inst.operands.iter_mut().enumerate() {
                if risks.foldable.contains(&(result, index)) {
                    *operand = self.hidden_value(b, *operand)?;
                }
            }
            match (inst.op, &inst.operands[..]) {
                (Op::FAdd(_), &[x, y]) => self.sum(b, x, y),
                (Op::FMul(_), &[x, y]) => Some(b.mul_add(x, y, self.hidden(b, -0.0)?)),
                (_, &[x, y, z]) if risks.unanchored.contains(&result) => {
                    Some(anchored(b, zero.build(b), [x, y, z]))
                }
                _ => None,
            }
        });
        rewrite_values(function, |b, inst| {
            if inst.op != Op::FNeg || b.type_of(inst.results[0]) != Type::F32 {
                return None;
            }
            let sign = b.bits_of(self.hidden(b, -0.0)?);
            Some(b.bitcast(Type::F32, b.xor(b.bits_of(inst.operands[0]), sign)))
        });
        Ok(())
    }

    /// A difference costs no more than a sum.
    fn sum(&self, b: &Builder, x: Value, y: Value) -> Option<Value> {
        let (term, sign, other) = match [x, y].map(|term| b.operands_of(Op::FNeg, term)) {
            [_, Some([negated])] => (negated, -1.0, x),
            [Some([negated]), _] => (negated, -1.0, y),
            _ if b.as_constant(x).is_some() => (y, 1.0, x),
            _ => (x, 1.0, y),
        };
        Some(b.mul_add(term, self.hidden(b, sign)?, other))
    }
}
