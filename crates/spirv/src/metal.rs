//! Respells the float instructions that SPIRV-Cross would mistranslate to Metal.

use crate::parse::parse;
use anywarp_ir::Result;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op, Word};
use rustc_hash::FxHashSet;

/// A module for SPIRV-Cross.
pub struct MetalInput {
    pub words: Vec<u32>,
    pub has_fences: bool,
}

/// Gives a module with the same meaning as a [`BoundShader`](crate::BoundShader)'s.
pub fn respell_for_metal(words: &[u32]) -> Result<MetalInput> {
    let mut module = parse(words)?;
    let mut functions = std::mem::take(&mut module.functions);
    let decorated = module.annotations.iter().filter(|inst| inst.class.opcode == Op::Decorate);
    // The only decoration that a product can have is `NoContraction`.
    let decorated: FxHashSet<Word> = decorated.map(|inst| inst.operands[0].unwrap_id_ref()).collect();
    let mut builder = Builder::new_from_module(module);
    let mut has_fences = false;
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for inst in std::mem::take(&mut block.instructions) {
            has_fences |= inst.class.opcode == Op::MemoryBarrier;
            match inst.class.opcode {
                Op::FOrdNotEqual => block.instructions.extend(less_or_greater(&mut builder, inst)),
                Op::FMul if inst.result_id.is_some_and(|id| decorated.contains(&id)) => {
                    block.instructions.push(product_as_fma(&mut builder, inst))
                }
                _ => block.instructions.push(inst),
            }
        }
    }
    let mut module = Module { functions, ..builder.module() };
    // No plain product is left for a sum to be fused with. SPIRV-Cross would make each such sum a call that is not optimised.
    module
        .annotations
        .retain(|inst| !inst.operands.contains(&Operand::Decoration(Decoration::NoContraction)));
    Ok(MetalInput { words: module.assemble(), has_fences })
}

/// SPIRV-Cross writes an ordered comparison as `!=`, which is true for a NaN.
fn less_or_greater(builder: &mut Builder, inst: Instruction) -> [Instruction; 3] {
    let sides = [builder.id(), builder.id()];
    let compare = |op, result| Instruction::new(op, inst.result_type, Some(result), inst.operands.clone());
    [
        compare(Op::FOrdLessThan, sides[0]),
        compare(Op::FOrdGreaterThan, sides[1]),
        Instruction::new(Op::LogicalOr, inst.result_type, inst.result_id, sides.map(Operand::IdRef).into()),
    ]
}

/// SPIRV-Cross keeps a product from being fused by writing `fma(x, y, 0)`, which turns -0 into 0. Adding -0 changes
/// no number.
fn product_as_fma(builder: &mut Builder, inst: Instruction) -> Instruction {
    let ty = inst.result_type.unwrap_or_default();
    let declared = &builder.module_ref().types_global_values;
    let is_half =
        declared.iter().any(|it| it.result_id == Some(ty) && it.operands[0] == Operand::LiteralBit32(16));
    let sign_bit = if is_half { 1 << 15 } else { 1 << 31 };
    let is_negative_zero = |it: &&Instruction| {
        it.class.opcode == Op::Constant
            && it.result_type == Some(ty)
            && it.operands == [Operand::LiteralBit32(sign_bit)]
    };
    let known_zero = declared.iter().find(is_negative_zero).and_then(|it| it.result_id);
    let negative_zero = known_zero.unwrap_or_else(|| builder.constant_bit32(ty, sign_bit));
    let known_set = builder.module_ref().ext_inst_imports.first().and_then(|it| it.result_id);
    let glsl = known_set.unwrap_or_else(|| builder.ext_inst_import("GLSL.std.450"));

    let mut operands = vec![Operand::IdRef(glsl), Operand::LiteralExtInstInteger(GlslStd450Op::Fma as u32)];
    operands.extend(inst.operands);
    operands.push(Operand::IdRef(negative_zero));
    Instruction::new(Op::ExtInst, inst.result_type, inst.result_id, operands)
}
