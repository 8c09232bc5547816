//! Arithmetic on general registers, and tests. Their operands may be anywhere.

use super::assembler::{Label, Memory, Operand, immediate, scalar};
use super::{Emitter, number};
use crate::native::isa::{Class, RAX, RCX, RDX};
use crate::native::machine::{Arithmetic, Comparands, Condition, Test, Width};
use iced_x86::Code::{self, *};
use iced_x86::Mnemonic;

/// The jump, the store of a truth, and the move.
fn conditional(condition: Condition) -> [Code; 3] {
    match condition {
        Condition::Equal => [Je_rel32_64, Sete_rm8, Cmove_r64_rm64],
        Condition::NotEqual => [Jne_rel32_64, Setne_rm8, Cmovne_r64_rm64],
        Condition::Below => [Jb_rel32_64, Setb_rm8, Cmovb_r64_rm64],
        Condition::AboveOrEqual => [Jae_rel32_64, Setae_rm8, Cmovae_r64_rm64],
        Condition::BelowOrEqual => [Jbe_rel32_64, Setbe_rm8, Cmovbe_r64_rm64],
        Condition::Above => [Ja_rel32_64, Seta_rm8, Cmova_r64_rm64],
        Condition::Less => [Jl_rel32_64, Setl_rm8, Cmovl_r64_rm64],
        Condition::GreaterOrEqual => [Jge_rel32_64, Setge_rm8, Cmovge_r64_rm64],
        Condition::LessOrEqual => [Jle_rel32_64, Setle_rm8, Cmovle_r64_rm64],
        Condition::Greater => [Jg_rel32_64, Setg_rm8, Cmovg_r64_rm64],
    }
}

/// An instruction's forms with a register or memory, and with an immediate. Each is for words and then for 64 bits.
type Forms = [[Code; 2]; 2];

const ADD: Forms = [[Add_r32_rm32, Add_r64_rm64], [Add_rm32_imm32, Add_rm64_imm32]];
const SUB: Forms = [[Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm32, Sub_rm64_imm32]];
const AND: Forms = [[And_r32_rm32, And_r64_rm64], [And_rm32_imm32, And_rm64_imm32]];
const OR: Forms = [[Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm32, Or_rm64_imm32]];
const XOR: Forms = [[Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm32, Xor_rm64_imm32]];
const MUL: Forms = [[Imul_r32_rm32, Imul_r64_rm64], [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32]];
const CMP: Forms = [[Cmp_r32_rm32, Cmp_r64_rm64], [Cmp_rm32_imm32, Cmp_rm64_imm32]];
const SHL: Forms = [[VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64], [Shl_rm32_imm8, Shl_rm64_imm8]];
const SHR: Forms = [[VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64], [Shr_rm32_imm8, Shr_rm64_imm8]];
const SAR: Forms = [[VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64], [Sar_rm32_imm8, Sar_rm64_imm8]];

/// The number in an operand, if an instruction of this width can hold it.
fn short_immediate(operand: Operand, width: Width) -> Option<i32> {
    let Operand::Immediate(number) = operand else { return None };
    width.pick(Some(number as i32), i32::try_from(number).ok())
}

impl Emitter<'_> {
    /// It leaves the flags as they are.
    pub(super) fn load_scalar(&mut self, register: u8, source: Operand) {
        let code = match source {
            _ if source == scalar(register) => return,
            Operand::Immediate(number) if u32::try_from(number).is_ok() => Mov_r32_imm32,
            Operand::Immediate(_) => Mov_r64_imm64,
            _ => Mov_r64_rm64,
        };
        self.asm.put(code, &[scalar(register), source]);
    }

    /// The operand's own register, or else `scratch` with its value.
    pub(super) fn in_register(&mut self, operand: Operand, scratch: u8) -> u8 {
        if let Operand::Register(_, number) = operand {
            return number;
        }
        self.load_scalar(scratch, operand);
        scratch
    }

    /// It may use `rcx`.
    fn without_immediate(&mut self, operand: Operand) -> Operand {
        if matches!(operand, Operand::Immediate(_)) {
            scalar(self.in_register(operand, RCX))
        } else {
            operand
        }
    }

    fn two_operands(&mut self, forms: Forms, width: Width, first: u8, second: Operand) {
        let [general, with_immediate] = forms.map(|codes| codes[width as usize]);
        match short_immediate(second, width) {
            Some(number) if forms == MUL => {
                self.asm.put(with_immediate, &[scalar(first), scalar(first), immediate(number)])
            }
            Some(number) => self.asm.put(with_immediate, &[scalar(first), immediate(number)]),
            None => {
                let second = self.without_immediate(second);
                self.asm.put(general, &[scalar(first), second]);
            }
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        arithmetic: Arithmetic,
        width: Width,
        result: u8,
        mut x: Operand,
        mut y: Operand,
    ) {
        let forms = match arithmetic {
            Arithmetic::Add => ADD,
            Arithmetic::Sub => SUB,
            Arithmetic::Mul => MUL,
            Arithmetic::And => AND,
            Arithmetic::Or => OR,
            Arithmetic::Xor => XOR,
            Arithmetic::Shl => return self.shift(SHL, width, result, x, y),
            Arithmetic::Shr => return self.shift(SHR, width, result, x, y),
            Arithmetic::Sar => return self.shift(SAR, width, result, x, y),
            Arithmetic::Divide => return self.divide(width, result, x, y),
        };
        if y == scalar(result) && arithmetic != Arithmetic::Sub {
            std::mem::swap(&mut x, &mut y);
        }
        let sum = match (arithmetic, x, y) {
            (Arithmetic::Add, Operand::Register(_, base), Operand::Register(_, index)) => {
                Some(Memory::at(base, 0).indexed(Class::Scalar, index, 1))
            }
            (Arithmetic::Add, Operand::Register(_, base), _) => {
                short_immediate(y, width).map(|number| Memory::at(base, number as u32))
            }
            _ => None,
        };
        if let Some(sum) = sum {
            return self.asm.put(width.pick(Lea_r32_m, Lea_r64_m), &[scalar(result), sum.into()]);
        }
        let target = if y == scalar(result) && x != y { RAX } else { result };
        self.load_scalar(target, x);
        self.two_operands(forms, width, target, y);
        self.load_scalar(result, scalar(target));
    }

    fn shift(&mut self, forms: Forms, width: Width, result: u8, x: Operand, count: Operand) {
        let [general, with_immediate] = forms.map(|codes| codes[width as usize]);
        if let Operand::Immediate(count) = count {
            self.load_scalar(result, x);
            return self.asm.put(with_immediate, &[scalar(result), immediate(count as u32 % width.bits())]);
        }
        let (x, count) = (self.without_immediate(x), self.in_register(count, RAX));
        self.asm.put(general, &[scalar(result), x, scalar(count)]);
    }

    fn divide(&mut self, width: Width, result: u8, x: Operand, y: Operand) {
        let divisor = self.without_immediate(y);
        self.load_scalar(RAX, x);
        self.load_scalar(RDX, immediate(0));
        self.asm.put(width.pick(Div_rm32, Div_rm64), &[divisor]);
        self.load_scalar(result, scalar(RAX));
    }

    /// Sets the flags.
    pub(super) fn compare(&mut self, comparands: Comparands, operands: &[Operand]) {
        match (comparands, operands[0]) {
            (Comparands::Scalars(width), first) => {
                let first = self.in_register(first, RAX);
                self.two_operands(CMP, width, first, operands[1]);
            }
            (Comparands::Lanes, mask @ Operand::Register(Class::Mask, _)) => {
                self.asm.whole(Mnemonic::Kortestw, &[mask; 2])
            }
            (Comparands::Lanes, mask) => self.asm.whole(Mnemonic::Vtestps, &[mask; 2]),
        }
    }

    pub(super) fn jump_if(&mut self, condition: Condition, target: Label) {
        self.asm.jump(conditional(condition)[0], target);
    }

    pub(super) fn truth(&mut self, test: Test, result: Operand, operands: &[Operand]) {
        self.load_scalar(RDX, immediate(0));
        self.compare(test.comparands, operands);
        self.asm.put(conditional(test.condition)[1], &[scalar(RDX)]);
        self.load_scalar(number(result), scalar(RDX));
    }

    pub(super) fn choose(&mut self, test: Test, result: u8, operands: &[Operand]) {
        let &[.., then, otherwise] = operands else { unreachable!("a choice has two values") };
        self.compare(test.comparands, operands);
        let (first, second, condition) = if then == scalar(result) {
            (then, otherwise, test.condition.negated())
        } else {
            (otherwise, then, test.condition)
        };
        self.load_scalar(result, first);
        let second = self.without_immediate(second);
        self.asm.put(conditional(condition)[2], &[scalar(result), second]);
    }
}
