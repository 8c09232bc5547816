//! From an opcode to the function that lifts it.

use super::video::Operation as Video;
use super::*;
use crate::opcode::Opcode;
use anywarp_ir::{Op, SpecialFunction, TrapReason};

/// Whether its guard must be a branch, since it leaves the block, waits for other lanes or follows a descriptor.
pub fn needs_branch(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Bra | Brx | Call | Ret | Exit | Trap | Brkpt)
        || matches!(opcode, Bar | Barrier | Shfl | Vote | Match | Redux | Mma | Wmma)
        || matches!(opcode, Tex | Tld4 | Txq | Suld | Sust | Suq)
}

impl Lifter<'_, '_> {
    fn arithmetic(&self, opcode: Opcode) -> Result<()> {
        match self.ty()? {
            ty if ty.is_float() => self.float_arithmetic(opcode, ty),
            ty if ty.is_integer() && ty.bits >= 16 => self.integer_arithmetic(opcode, ty),
            _ => Err(undefined_for_type()),
        }
    }

    /// For an instruction that changes no value.
    fn skip(&self) -> Result<()> {
        self.ignore(|_| true);
        self.operands_seen.set(usize::MAX);
        Ok(())
    }

    pub fn dispatch(&self, opcode: Opcode) -> Result<()> {
        use Opcode::*;
        match opcode {
            Add | Sub | Mul | Mad | Fma | Div | Rem | Abs | Neg | Min | Max | Addc | Subc | Madc => {
                self.arithmetic(opcode)
            }
            Mul24 | Mad24 => self.multiply_24_bits(opcode == Mad24),
            Sad => self.sum_of_differences(),
            Dp4a => self.dot_of_bytes(),
            Dp2a => self.dot_of_halves(),

            And => self.logic(Op::And),
            Or => self.logic(Op::Or),
            Xor => self.logic(Op::Xor),
            Not => self.complement(),
            Cnot => self.logical_not(),
            Lop3 => self.logic3(),
            Shl => self.shift(Op::Shl),
            Shr => self.shift(Op::Shr),
            Shf => self.funnel_shift(),
            Prmt => self.permute(),
            Popc => self.count_ones(),
            Clz => self.count_leading_zeros(),
            Bfind => self.find_leading(),
            Fns => self.find_nth(),
            Brev => self.reverse(),
            Bfe => self.extract_field(),
            Bfi => self.insert_field(),
            Szext => self.extend(),
            Bmsk => self.bit_mask(),

            Rcp => self.root_or_reciprocal(SpecialFunction::Reciprocal),
            Sqrt => self.root_or_reciprocal(SpecialFunction::Sqrt),
            Rsqrt => self.root_or_reciprocal(SpecialFunction::ReciprocalSqrt),
            Sin => self.approximate(SpecialFunction::Sin),
            Cos => self.approximate(SpecialFunction::Cos),
            Lg2 => self.approximate(SpecialFunction::Log2),
            Ex2 => self.approximate(SpecialFunction::Exp2),
            Tanh => self.approximate(SpecialFunction::Tanh),
            Copysign => self.copy_sign(),
            Testp => self.classify(),
            Set => self.set(),
            Setp => self.set_predicate(),
            Selp => self.select(),
            Slct => self.select_by_sign(),
            Cvt => self.convert(),

            Mov => self.mov(),
            Ld | Ldu => self.load(),
            St => self.store(),
            Cvta => self.convert_address(),
            Isspacep => self.is_in_space(),
            Cp => self.copy(),
            Atom => self.atomic(true),
            Red => self.atomic(false),
            Prefetch | Prefetchu | Applypriority | Discard | Nanosleep | Pmevent => self.skip(),
            Createpolicy => self.put(U64, self.b.constant(Type::I64, 0)).and_then(|()| self.skip()),
            Alloca => self.allocate(),
            Stacksave => self.save_stack(),
            Stackrestore => self.restore_stack(),

            Bra => self.branch(),
            Brx => self.branch_by_index(),
            Call => self.call(),
            Ret => self.leave(false),
            Exit => self.leave(true),
            Trap | Brkpt => self.trap(TrapReason::Guest),
            Bar | Barrier => self.barrier(),
            Membar | Fence => self.fence(),
            Mbarrier => self.memory_barrier(),
            Shfl => self.shuffle(),
            Vote => self.vote(),
            Match => self.match_lanes(),
            Redux => self.reduce(),
            Activemask => self.put(self.word_ty()?, self.b.ballot(true)),
            Mma => self.matrix_multiply(),
            Wmma => self.warp_matrix(),
            Ldmatrix => self.load_matrices(),
            Movmatrix => self.transpose_matrix(),
            Tex => self.sample(false),
            Tld4 => self.sample(true),
            Txq | Suq => self.query_image(),
            Suld => self.load_surface(),
            Sust => self.store_surface(),

            Vadd => self.video(Video::Add),
            Vsub => self.video(Video::Subtract),
            Vabsdiff => self.video(Video::Distance),
            Vmin => self.video(Video::Min),
            Vmax => self.video(Video::Max),
            Vshl => self.video(Video::ShiftLeft),
            Vshr => self.video(Video::ShiftRight),
            Vset => self.video(Video::Compare),
            Vadd2 => self.packed_video(Video::Add, 2),
            Vsub2 => self.packed_video(Video::Subtract, 2),
            Vavrg2 => self.packed_video(Video::Average, 2),
            Vabsdiff2 => self.packed_video(Video::Distance, 2),
            Vmin2 => self.packed_video(Video::Min, 2),
            Vmax2 => self.packed_video(Video::Max, 2),
            Vset2 => self.packed_video(Video::Compare, 2),
            Vadd4 => self.packed_video(Video::Add, 4),
            Vsub4 => self.packed_video(Video::Subtract, 4),
            Vavrg4 => self.packed_video(Video::Average, 4),
            Vabsdiff4 => self.packed_video(Video::Distance, 4),
            Vmin4 => self.packed_video(Video::Min, 4),
            Vmax4 => self.packed_video(Video::Max, 4),
            Vset4 => self.packed_video(Video::Compare, 4),
        }
    }
}
