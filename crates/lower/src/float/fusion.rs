//! An `fma` that keeps denormals, on a driver whose own flushes them but whose products and sums do not.
//!
//! NVIDIA's is one. It fuses a product and a sum that allow contraction, and the fused instruction keeps denormals. It only
//! does so if the product is still there after its other optimisations: not folded, moved out of a loop or shared with another
//! use. Where one of those could happen, a factor is *anchored*, which makes the product this sum's own. With `zero` a word that the
//! driver does not know to be 0:
//!
//! ```text
//! mul_add %x, %y, %z    becomes    mul_add (%x ^ (%z & reverse_bits zero)), %y, %z
//! ```

use super::Legalizer;
use super::congruence::Classes;
use super::foldable::{Analysis, unsigned};
use super::hiding::edit_arguments;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::{FxHashMap, FxHashSet};

/// Each instruction is named by its result.
#[derive(Default)]
struct Risks {
    unanchored: FxHashSet<Value>,
    /// The indices of the factors that may turn out to be 2, with which a product becomes a sum that can overflow.
    doubling: FxHashSet<(Value, usize)>,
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
        for inst in function.block_instructions(block).filter(|inst| inst.op == Op::MulAdd) {
            let result = inst.results[0];
            let [x, y] =
                [0, 1].map(|index| analysis.seen_from(home, unsigned(function, inst.operands[index])));
            for (index, factor) in [x, y].into_iter().enumerate() {
                if factor.is_foldable && magnitude(inst.operands[index]).is_none_or(|number| number == 2.0) {
                    risks.doubling.insert((result, index));
                }
            }
            let key = product_key(&classes, inst);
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
        self.hide_negations(function);
        rewrite_values(function, |b, inst| {
            let (Op::MulAdd, &[result]) = (inst.op, &inst.results[..]) else { return None };
            for (index, operand) in inst.operands.iter_mut().enumerate() {
                if risks.doubling.contains(&(result, index)) {
                    *operand = self.hidden_value(b, *operand)?;
                }
            }
            let operands = [0, 1, 2].map(|index| inst.operands[index]);
            risks.unanchored.contains(&result).then(|| anchored(b, zero.build(b), operands))
        });
        Ok(())
    }

    /// The driver does not fuse what it has moved a negation into. Only a sum, an `fma` or a comparison is sure to absorb one.
    fn hide_negations(&self, function: &mut Function) {
        let hide = |b: &Builder, value: &mut Value| {
            let negated = b.operands_of(Op::FNeg, *value).filter(|_| b.type_of(*value) == Type::F32);
            if let Some([source]) = negated
                && let Some(sign) = self.hidden(b, -0.0)
            {
                *value = b.bitcast(Type::F32, b.xor(b.bits_of(source), b.bits_of(sign)));
            }
        };
        rewrite_values(function, |b, inst| {
            if !matches!(inst.op, Op::FAdd(_) | Op::Fma(_) | Op::Compare(_)) {
                inst.operands.iter_mut().for_each(|operand| hide(b, operand));
            }
            None
        });
        edit_arguments(function, hide);
    }
}
