//! From decoded instructions to IR. Each register is a variable, and each family has a file.
//!
//! Uniform registers are lifted like the others, one for each lane: compilers write them only where
//! the whole warp runs together.

mod atomic;
mod attribute;
mod bits;
mod control;
mod convert;
mod float;
mod integer;
mod matrix;
mod memory;
mod operands;
mod pixel;
mod reconvergence;
mod surface;
mod texture;
mod truth_table;
mod warp;

use crate::Binary;
use crate::decode::modifier::HALF_TO_FLOAT;
use crate::decode::{Instruction, Opcode, Register};
use anywarp_ir::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

const WARP_WIDTH: u32 = 32;

/// What lives as long as the kernel is being lifted.
struct ShaderLifter<'f> {
    b: Builder<'f>,
    binary: &'f Binary,
    /// The blocks that branches go to, by offset.
    blocks: BTreeMap<u32, Block>,
    registers: RefCell<BTreeMap<(u8, u8), Variable>>,
    /// The lanes that this one has not parted from; see `control.rs`.
    companions: Variable,
}

/// One instruction being lifted. Its functions read all sources before they write a result.
struct Lifter<'k, 'f> {
    kernel: &'k ShaderLifter<'f>,
    b: &'k Builder<'f>,
    inst: &'k Instruction,
    /// Lanes in which this is false keep their registers.
    guard: Value,
}

impl Binary {
    /// The caller sets a kernel's workgroup size and its amounts of memory.
    pub fn lift(&self, name: &str) -> Result<Function> {
        let mut function = Function::new(name, WARP_WIDTH);
        function.nans = Nans::AllOnes;
        if let Some(header) = &self.header {
            (function.stage, function.local_bytes) = (header.stage, header.local_bytes());
            function.modes = header.modes(self.setup.modes.clone())?;
        }
        let (flow, entry) = (self.explore()?, function.entry);
        let b = Builder::new(&mut function, entry);
        let blocks = flow.entries.iter().map(|&offset| (offset, b.new_block())).collect();
        let companions = b.new_variable(Type::I32);
        let kernel = ShaderLifter { companions, b, binary: self, blocks, registers: RefCell::default() };
        let b = &kernel.b;

        let mut homes = BTreeMap::new();
        for inst in flow.instructions.values() {
            if let Some(&block) = kernel.blocks.get(&inst.offset) {
                // After an unconditional jump this is a block that nothing reaches.
                if b.block() != entry {
                    b.jump(block);
                }
                b.switch_to(block);
            }
            homes.insert(inst.offset, b.block());
            kernel.lift(inst).map_err(|error| Error {
                cause: Some(format!("{}: {error}", inst.row.mnemonic)),
                message: format!("`{inst}` at {:#x} ({:032x}): {error}", inst.offset, inst.raw),
                ..error
            })?;
        }

        // Registers start as 0 and predicates as false.
        b.switch_to(entry);
        b.set_origin(None);
        kernel.registers.borrow().values().for_each(|&register| b.set(register, 0));
        b.set(kernel.companions, u32::MAX);
        let start = kernel.lifter(&flow.instructions[&0]);
        if start.stage() != Stage::Geometry {
            start.write_defaults();
        }
        b.jump(kernel.blocks[&0]);
        reconvergence::check(&function, &flow, &homes)?;
        Ok(function)
    }
}

impl<'f> ShaderLifter<'f> {
    fn variable(&self, register: Register, ty: Type) -> Variable {
        *self
            .registers
            .borrow_mut()
            .entry((register.file as u8, register.index))
            .or_insert_with(|| self.b.new_variable(ty))
    }

    fn lifter<'k>(&'k self, inst: &'k Instruction) -> Lifter<'k, 'f> {
        Lifter { kernel: self, b: &self.b, inst, guard: self.b.boolean(true) }
    }

    fn lift(&self, inst: &Instruction) -> Result<()> {
        let b = &self.b;
        b.set_origin(Some(inst.offset));
        let mut lifter = self.lifter(inst);
        lifter.guard = lifter.condition(inst.guard)?;
        b.guarded(lifter.guard, || lifter.dispatch())
    }
}

impl Lifter<'_, '_> {
    fn stage(&self) -> Stage {
        self.b.function().stage
    }

    fn dispatch(&self) -> Result<()> {
        use Opcode::*;
        match self.inst.opcode() {
            Fadd => self.arithmetic(Type::F32, 2, Op::FAdd),
            Fmul => self.arithmetic(Type::F32, 2, Op::FMul),
            Ffma => self.arithmetic(Type::F32, 3, Op::Fma),
            Dadd => self.arithmetic(Type::F64, 2, Op::FAdd),
            Dmul => self.arithmetic(Type::F64, 2, Op::FMul),
            Dfma => self.arithmetic(Type::F64, 3, Op::Fma),
            Hadd2 if self.inst.has(HALF_TO_FLOAT) => self.half_to_float(),
            Hadd2 => self.arithmetic(Type::F16, 2, Op::FAdd),
            Hmul2 => self.arithmetic(Type::F16, 2, Op::FMul),
            Hfma2 => self.arithmetic(Type::F16, 3, Op::Fma),
            Fmnmx => self.float_min_max(Type::F32),
            Hmnmx2 => self.float_min_max(Type::F16),
            Fsel => self.float_select(),
            Fset => self.float_set(Type::F32),
            Hset2 => self.float_set(Type::F16),
            Fsetp => self.float_set_predicate(Type::F32),
            Dsetp => self.float_set_predicate(Type::F64),
            Hsetp2 => self.float_set_predicate(Type::F16),
            Fswzadd => self.swizzled_add(),
            Mufu => self.special_function(),

            F2f => self.check_conversion_opcode().and_then(|()| self.float_to_float()),
            Frnd => self.check_conversion_opcode().and_then(|()| self.round_to_whole()),
            F2i => self.check_conversion_opcode().and_then(|()| self.float_to_int()),
            I2f => self.check_conversion_opcode().and_then(|()| self.int_to_float()),
            F2fp => self.pack_halves(),

            Iadd3 => self.add3(),
            Lea => self.shift_add(),
            Imad => self.multiply_add(),
            ImadWide => self.multiply_add_wide(),
            ImadHi => self.multiply_add_high(),
            Isetp => self.int_set_predicate(),
            Imnmx => self.int_min_max(),
            Iabs => self.int_abs(),
            Idp4 => self.dot4(),

            Lop3 => self.logic3(),
            Plop3 => self.predicate_logic3(),
            Shf => self.funnel_shift(),
            Prmt => self.permute(),
            Bmsk => self.bit_mask(),
            Sgxt => self.extend(),
            Brev => self.write(0, self.b.reverse_bits(self.word(1)?)),
            Flo => self.find_leading(),
            Popc => self.write(0, self.b.count_bits(self.complemented(1)?)),

            Mov | Umov | BmovIn => self.write(0, self.word(1)?),
            Sel => self.write(0, self.b.select(self.predicate(3)?, self.word(1)?, self.word(2)?)),
            Up2ur => self.predicates_to_register(),
            S2r | S2ur | Cs2r => self.special_register(),

            Ldg => self.load(Space::Global),
            Lds => self.load(Space::Shared),
            Ldl => self.load(Space::Local),
            Stg => self.store(Space::Global),
            Sts => self.store(Space::Shared),
            Stl => self.store(Space::Local),
            Ldc | Ldcx | Uldc => self.load(Space::Constant),
            Atomg => self.write(0, self.atomic(Space::Global, 1)?),
            Atoms => self.write(0, self.atomic(Space::Shared, 1)?),
            AtomsInc => self.count_lanes(),
            Red => self.atomic(Space::Global, 0).map(drop),
            AtomgCas => self.compare_and_swap(Space::Global),
            AtomsCas => self.compare_and_swap(Space::Shared),
            Membar | Cctl => self.fence(),

            Tex | Tld | Tld4 | Tmml | Txd => self.texture(),
            Txq => self.query_texture(),
            Suld | SuldRaw => self.load_surface(),
            Sust | SustRaw => self.store_surface(),
            Suatom | SuatomCas | Sured | SuredBound => self.update_surface(),

            Ald => self.load_attribute(),
            Ast => self.store_attribute(),
            Al2p => self.write(0, self.indexed(1)?),
            Isberd => self.read_stage_memory(),
            Isbewr => self.write_stage_memory(),
            Out => self.emit_or_cut(),
            Ipa => self.interpolate(),
            Ldtram => self.load_corners(),
            Pixld => self.load_pixel_value(),
            Kill => self.kill(),

            Shfl => self.shuffle(),
            Vote | Voteu => self.vote(),
            Match => self.match_lanes(),
            Redux => self.reduce(),
            R2ur => self.write(0, self.in_first_lane(self.word(1)?)),

            Hmma => self.half_matrix_multiply(),
            Imma => self.int_matrix_multiply(),
            Ldsm => self.load_matrices(),
            Movm => self.write(0, self.transposed(self.word(1)?)),

            Bra | BraU | Exit => self.jump(),
            Bssy | BmovFromActive => self.write(0, self.companions()),
            Bsync => self.rejoin(),
            Break => self.leave_barrier(),
            BmovOut => self.save_barrier(),
            BmovToActive => self.set_active_lanes(),
            Warpsync => self.sync_warp(),
            Bar => self.workgroup_barrier(),
            // `ERRBAR` only waits for faults to be reported.
            Nop | Errbar => Ok(()),
        }
    }
}
