//! Pure operations on numbers.

use super::Emitter;
use super::writer::{Shape, WORD, ids};
use anywarp_ir::*;
use rspirv::spirv::{
    Capability, Decoration, FPFastMathMode, GlslStd450Op as Glsl, Op as Spv, PackedVectorFormat, Word,
};

impl Emitter<'_> {
    /// `None` for an operation of another family.
    pub(super) fn alu(&self, inst: &Instruction, ids: &[Word]) -> Option<Word> {
        let (w, shape) = (self.w, self.shape_of(*inst.results.first()?));
        let t = self.function.type_of(*inst.operands.first()?);
        let plain = |op| w.op(op, shape, ids);
        let glsl = |op| w.glsl(op, shape, ids);
        let logic = |on_bools, on_bits| match t {
            Type::Bool => plain(on_bools),
            _ if ids.len() == 2 => self.bitwise(on_bits, shape, [ids[0], ids[1]]),
            _ => plain(on_bits),
        };
        let is_half = |&operand: &Value| self.function.known(operand).possible == Type::F16.mask();
        let joins_halves = || {
            inst.operands.iter().any(is_half)
                && inst
                    .operands
                    .iter()
                    .fold(u64::MAX, |both, &operand| both & self.function.known(operand).possible)
                    == 0
        };
        let saturates = || {
            let arms = [1, 2].map(|arm| self.function.as_constant(inst.operands[arm]));
            arms.contains(&Some(u64::MAX)) && arms.contains(&None)
        };
        let shift = |op| w.op(op, shape, &[ids[0], self.modulo(inst.operands[1], t.bits())]);
        let on_bits = |op, mask: u64| {
            self.with_bits(t, ids[0], |bits, container| {
                self.bitwise(op, container, [bits, w.constant(container, mask)])
            })
        };
        // As float instructions, the two sign operations may flush a denormal or change a NaN.
        let may_compute = matches!(shape, Shape::Float(_)) && !self.bits_matter[inst.results[0]];
        Some(match inst.op {
            Op::Add => plain(Spv::IAdd),
            Op::Sub => plain(Spv::ISub),
            Op::Mul => plain(Spv::IMul),
            Op::UDiv if self.function.known(inst.operands[1]).certain != 0 => plain(Spv::UDiv),
            Op::UDiv => {
                w.op(Spv::UDiv, shape, &[ids[0], w.glsl(Glsl::UMax, shape, &[ids[1], w.constant(shape, 1)])])
            }
            Op::Dot(signs) => self.dot(signs, [ids[0], ids[1]]),
            Op::Carry => w.op(Spv::ULessThan, shape, &[w.op(Spv::IAdd, WORD, ids), ids[0]]),
            Op::And => logic(Spv::LogicalAnd, Spv::BitwiseAnd),
            Op::Or if joins_halves() => plain(Spv::IAdd),
            Op::Or => logic(Spv::LogicalOr, Spv::BitwiseOr),
            Op::Xor => logic(Spv::LogicalNotEqual, Spv::BitwiseXor),
            Op::Not => logic(Spv::LogicalNot, Spv::Not),
            Op::Shl
                if t == Type::I64
                    && self.function.as_constant(inst.operands[1]).is_some_and(|count| count % 64 == 31) =>
            {
                self.shift_left_31(ids[0])
            }
            Op::Shl => shift(Spv::ShiftLeftLogical),
            Op::Shr => shift(Spv::ShiftRightLogical),
            Op::Sar => shift(Spv::ShiftRightArithmetic),
            Op::UMin => glsl(Glsl::UMin),
            Op::UMax => glsl(Glsl::UMax),
            Op::SMin => glsl(Glsl::SMin),
            Op::SMax => glsl(Glsl::SMax),
            Op::HighestBit => glsl(Glsl::FindUMsb),
            Op::CountBits => plain(Spv::BitCount),
            Op::ReverseBits => plain(Spv::BitReverse),
            Op::Eq => plain(Spv::IEqual),
            Op::Ne => plain(Spv::INotEqual),
            Op::ULt => plain(Spv::ULessThan),
            Op::ULe => plain(Spv::ULessThanEqual),
            Op::SLt => plain(Spv::SLessThan),
            Op::SLe => plain(Spv::SLessThanEqual),

            // NVIDIA's driver 580 takes this for a saturating sum where it can, and gets that wrong in 64 bits.
            Op::Select if shape == Shape::Int(64) && saturates() => self
                .by_halves([ids[1], ids[2]], |[then, otherwise]| {
                    w.op(Spv::Select, WORD, &[ids[0], then, otherwise])
                }),
            Op::Select => plain(Spv::Select),
            Op::Bitcast(to) if to.is_float() => self.as_float(to, ids[0]),
            Op::Bitcast(_) => self.as_bits(t, ids[0]),
            Op::Pack if self.function.as_constant(inst.operands[1]) == Some(0) => {
                w.op(Spv::UConvert, shape, &ids[..1])
            }
            Op::Pack => self.pack(ids[0], ids[1]),
            Op::Low => plain(Spv::UConvert),
            Op::High => w.extract(WORD, w.op(Spv::Bitcast, Shape::Words(2), ids), 1),
            Op::SignExtend => plain(Spv::SConvert),

            Op::FAdd(_) if self.interface.may_contract => plain(Spv::FAdd),
            Op::FMul(_) if self.interface.may_contract => plain(Spv::FMul),
            Op::FAdd(_) => self.precise(plain(Spv::FAdd)),
            Op::FMul(_) => self.precise(plain(Spv::FMul)),
            Op::Fma(_) => self.precise(glsl(Glsl::Fma)),
            Op::MulAdd => {
                let product = self.contractible(w.op(Spv::FMul, shape, &ids[..2]));
                self.contractible(w.op(Spv::FAdd, shape, &[product, ids[2]]))
            }
            Op::FNeg if may_compute => self.precise(plain(Spv::FNegate)),
            Op::FAbs if may_compute => glsl(Glsl::FAbs),
            Op::FNeg => on_bits(Spv::BitwiseXor, t.sign_bit()),
            Op::FAbs => on_bits(Spv::BitwiseAnd, t.sign_bit() - 1),
            Op::FMin(_) => glsl(Glsl::NMin),
            Op::FMax(_) => glsl(Glsl::NMax),
            Op::Saturate(_) => w.glsl(Glsl::NClamp, shape, &[ids[0], self.float(t, 0.0), self.float(t, 1.0)]),
            Op::Round(mode) => glsl(match mode.rounding {
                Rounding::Nearest => Glsl::RoundEven,
                Rounding::Down => Glsl::Floor,
                Rounding::Up => Glsl::Ceil,
                Rounding::Zero => Glsl::Trunc,
            }),
            Op::Flush => self.with_bits(t, ids[0], |bits, container| {
                let part =
                    |mask| self.bitwise(Spv::BitwiseAnd, container, [bits, w.constant(container, mask)]);
                let is_tiny = w.op(Spv::IEqual, Shape::Bool, &[part(t.infinity()), w.constant(container, 0)]);
                w.op(Spv::Select, container, &[is_tiny, part(t.sign_bit()), bits])
            }),
            Op::Compare(comparison) => self.compare(comparison.relation, ids[0], ids[1]),
            Op::Convert(_) => self.precise(plain(Spv::FConvert)),
            Op::FromInt(conversion) => {
                plain(if conversion.sign == Signedness::Signed { Spv::ConvertSToF } else { Spv::ConvertUToF })
            }
            Op::ToInt(truncation) => self.truncate(truncation, t, ids[0]),
            Op::Special(function) => self.special(function, ids[0]),
            _ => return None,
        })
    }

    fn dot(&self, signs: Signs, [x, y]: [Word; 2]) -> Word {
        let w = self.w;
        w.require("SPV_KHR_integer_dot_product", Capability::DotProduct);
        w.capability(Capability::DotProductInput4x8BitPacked);
        let (op, factors) = match (signs.left, signs.right) {
            (Signedness::Signed, Signedness::Signed) => (Spv::SDot, [x, y]),
            (Signedness::Unsigned, Signedness::Unsigned) => (Spv::UDot, [x, y]),
            (Signedness::Signed, Signedness::Unsigned) => (Spv::SUDot, [x, y]),
            (Signedness::Unsigned, Signedness::Signed) => (Spv::SUDot, [y, x]),
        };
        let format = rspirv::dr::Operand::PackedVectorFormat(PackedVectorFormat::PackedVectorFormat4x8Bit);
        w.expression(op, w.ty(WORD), [ids(&factors), vec![format]].concat())
    }

    /// Forbids the driver to fuse or rearrange the instruction.
    pub(super) fn precise(&self, id: Word) -> Word {
        if self.profile.is_strict_by_default() { id } else { self.w.precise(id) }
    }

    /// Lets the driver fuse the instruction with another, and take no other liberty.
    fn contractible(&self, id: Word) -> Word {
        let mode = rspirv::dr::Operand::FPFastMathMode(FPFastMathMode::ALLOW_CONTRACT);
        self.w.decorate(id, Decoration::FPFastMathMode, Some(mode));
        id
    }

    /// `value` modulo a power of two.
    pub(super) fn modulo(&self, value: Value, modulus: u32) -> Word {
        match self.function.as_constant(value) {
            Some(constant) => self.w.word(constant as u32 % modulus),
            None if self.function.known(value).possible < modulus.into() => self.id(value),
            None => self.w.op(Spv::BitwiseAnd, WORD, &[self.id(value), self.w.word(modulus - 1)]),
        }
    }

    pub(super) fn pack(&self, low: Word, high: Word) -> Word {
        if self.profile.avoids_packing {
            return self.pack_by_adding(low, high);
        }
        let pair = self.w.op(Spv::CompositeConstruct, Shape::Words(2), &[low, high]);
        self.w.op(Spv::Bitcast, Shape::Int(64), &[pair])
    }

    /// With 16 lanes, lavapipe 26 overflows a buffer wherever it packs two values into one. So that
    /// is done by adding, here and for halves, and `bitwise` leaves it nothing to turn into a packing.
    fn pack_by_adding(&self, low: Word, high: Word) -> Word {
        let (w, wide) = (self.w, Shape::Int(64));
        let [low, high] = [low, high].map(|half| w.op(Spv::UConvert, wide, &[half]));
        w.op(Spv::IAdd, wide, &[low, w.op(Spv::ShiftLeftLogical, wide, &[high, w.word(32)])])
    }

    fn bitwise(&self, op: Spv, shape: Shape, operands: [Word; 2]) -> Word {
        let w = self.w;
        if shape == WORD || !self.profile.avoids_packing {
            return w.op(op, shape, &operands);
        }
        self.by_halves(operands, |halves| w.op(op, WORD, &halves))
    }

    fn by_halves(&self, operands: [Word; 2], combine: impl Fn([Word; 2]) -> Word) -> Word {
        let w = self.w;
        let pairs = operands.map(|wide| w.op(Spv::Bitcast, Shape::Words(2), &[wide]));
        let [low, high] = [0, 1].map(|half| combine(pairs.map(|pair| w.extract(WORD, pair, half))));
        self.pack_by_adding(low, high)
    }

    /// In halves: NVIDIA's driver 580 gives the negative of a sign-extended word shifted by 31.
    fn shift_left_31(&self, wide: Word) -> Word {
        let (w, pair) = (self.w, self.w.op(Spv::Bitcast, Shape::Words(2), &[wide]));
        let shifted = |op, half, count| w.op(op, WORD, &[w.extract(WORD, pair, half), w.word(count)]);
        let high = w.op(
            Spv::BitwiseOr,
            WORD,
            &[shifted(Spv::ShiftLeftLogical, 1, 31), shifted(Spv::ShiftRightLogical, 0, 1)],
        );
        self.pack_by_adding(shifted(Spv::ShiftLeftLogical, 0, 31), high)
    }

    fn float(&self, ty: Type, number: f64) -> Word {
        self.w.constant(self.shape(ty), ty.float_bits(number))
    }

    fn as_float(&self, ty: Type, bits: Word) -> Word {
        let w = self.w;
        match self.shape(ty) {
            half @ Shape::Float(16) => w.extract(half, w.op(Spv::Bitcast, Shape::HalfPair, &[bits]), 0),
            float @ Shape::Float(_) => w.op(Spv::Bitcast, float, &[bits]),
            _ if ty == Type::F16 => w.op(Spv::BitwiseAnd, WORD, &[bits, w.constant(WORD, ty.mask())]),
            _ => bits,
        }
    }

    fn as_bits(&self, ty: Type, float: Word) -> Word {
        let w = self.w;
        match self.shape(ty) {
            Shape::Float(16) => w.op(
                Spv::Bitcast,
                WORD,
                &[w.op(Spv::CompositeConstruct, Shape::HalfPair, &[float, self.float(ty, 0.0)])],
            ),
            Shape::Float(bits) => w.op(Spv::Bitcast, Shape::Int(bits), &[float]),
            _ => float,
        }
    }

    fn with_bits(&self, ty: Type, float: Word, change: impl FnOnce(Word, Shape) -> Word) -> Word {
        self.as_float(ty, change(self.as_bits(ty, float), self.shape(ty.container())))
    }

    fn compare(&self, relation: Relation, x: Word, y: Word) -> Word {
        let w = self.w;
        let op = match relation {
            Relation::Never | Relation::Always => {
                return w.constant(Shape::Bool, (relation == Relation::Always).into());
            }
            Relation::Ordered => {
                return w.op(Spv::LogicalNot, Shape::Bool, &[self.compare(Relation::Unordered, x, y)]);
            }
            Relation::Unordered => {
                return w.op(
                    Spv::LogicalOr,
                    Shape::Bool,
                    &[x, y].map(|side| w.op(Spv::IsNan, Shape::Bool, &[side])),
                );
            }
            Relation::Lt => Spv::FOrdLessThan,
            Relation::Eq => Spv::FOrdEqual,
            Relation::Le => Spv::FOrdLessThanEqual,
            Relation::Gt => Spv::FOrdGreaterThan,
            Relation::Ne => Spv::FOrdNotEqual,
            Relation::Ge => Spv::FOrdGreaterThanEqual,
            Relation::ULt => Spv::FUnordLessThan,
            Relation::UEq => Spv::FUnordEqual,
            Relation::ULe => Spv::FUnordLessThanEqual,
            Relation::UGt => Spv::FUnordGreaterThan,
            Relation::UNe => Spv::FUnordNotEqual,
            Relation::UGe => Spv::FUnordGreaterThanEqual,
        };
        w.op(op, Shape::Bool, &[x, y])
    }

    /// SPIR-V leaves a conversion undefined outside the integer's range, so it only sees numbers inside.
    fn truncate(&self, Truncation { to, sign }: Truncation, from: Type, x: Word) -> Word {
        let (w, shape) = (self.w, self.shape(to));
        let (op, least, most) = if sign == Signedness::Signed {
            (Spv::ConvertFToS, to.sign_bit(), to.sign_bit() - 1)
        } else {
            (Spv::ConvertFToU, 0, to.mask())
        };
        let beyond = self.compare(Relation::Ge, x, self.float(from, most as f64 + 1.0));
        let below = self.compare(Relation::Le, x, self.float(from, -(least as f64)));
        let outside = w.op(
            Spv::LogicalOr,
            Shape::Bool,
            &[self.compare(Relation::UGe, x, self.float(from, most as f64 + 1.0)), below],
        );
        let inside =
            w.op(op, shape, &[w.op(Spv::Select, self.shape(from), &[outside, self.float(from, 0.0), x])]);
        w.op(
            Spv::Select,
            shape,
            &[
                beyond,
                w.constant(shape, most),
                w.op(Spv::Select, shape, &[below, w.constant(shape, least), inside]),
            ],
        )
    }

    fn special(&self, function: SpecialFunction, x: Word) -> Word {
        let (w, shape) = (self.w, Shape::Float(32));
        // Whole turns go first, exactly. Multiplying first would lose the fraction of a large angle.
        let radians = || {
            let fraction = self.precise(w.op(Spv::FSub, shape, &[x, w.glsl(Glsl::RoundEven, shape, &[x])]));
            w.op(Spv::FMul, shape, &[fraction, self.float(Type::F32, std::f64::consts::TAU)])
        };
        let (op, operand) = match function {
            SpecialFunction::Reciprocal => {
                return self.precise(w.op(Spv::FDiv, shape, &[self.float(Type::F32, 1.0), x]));
            }
            SpecialFunction::Sqrt => (Glsl::Sqrt, x),
            SpecialFunction::ReciprocalSqrt => (Glsl::InverseSqrt, x),
            SpecialFunction::Exp2 => (Glsl::Exp2, x),
            SpecialFunction::Log2 => (Glsl::Log2, x),
            SpecialFunction::Sin => (Glsl::Sin, radians()),
            SpecialFunction::Cos => (Glsl::Cos, radians()),
            SpecialFunction::Tanh => (Glsl::Tanh, x),
        };
        self.precise(w.glsl(op, shape, &[operand]))
    }
}
