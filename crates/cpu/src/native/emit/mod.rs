//! From instructions with real registers to bytes.

mod access;
mod assembler;
mod check;
mod errands;
mod gangs;
mod lanes;
mod routines;
mod scalar;
mod slow_path;

use super::allocate::{Allocated, Move, Place, Placed, Target};
use super::isa::*;
use super::layout::{self, Layout};
use super::machine::*;
use super::plan::Plan;
use crate::denormals::control_word;
use crate::file::ROW;
use anywarp_ir::{Denormals, Result, Size};
use assembler::{Assembler, Label, Memory, Operand, immediate, vector};
use iced_x86::{Code, Mnemonic};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 4]>;

const SCRATCH: Operand = vector(SCRATCH_VECTOR);

pub struct Emitted {
    /// The first byte is a function that takes the workspace, runs its next frame, and gives a
    /// [`Pause`](super::group::Pause).
    pub bytes: Vec<u8>,
    /// Where each [`Stage`] starts.
    pub stages: [usize; 3],
}

struct Emitter<'a> {
    asm: Assembler,
    machine: &'a Machine,
    allocated: &'a Allocated,
    plan: &'a Plan,
    layout: &'a Layout,
    labels: FxHashMap<Target, Label>,
    stages: [Label; 3],
    routines: routines::Routines,
    /// Those that some site calls.
    errands: Vec<(errands::Errand, Label)>,
    /// What the processor is doing at this point. It is the plan's wherever control flow parts or joins.
    denormals: Denormals,
}

pub fn emit(machine: &Machine, allocated: &Allocated, plan: &Plan, layout: &Layout) -> Result<Emitted> {
    let mut asm = Assembler::new(plan.isa);
    let mut emitter = Emitter {
        stages: [(); 3].map(|_| asm.new_label()),
        routines: routines::Routines::new(&mut asm),
        errands: Vec::new(),
        asm,
        machine,
        allocated,
        plan,
        layout,
        labels: FxHashMap::default(),
        denormals: plan.denormals,
    };
    emitter.enter_from_host();
    allocated.code.iter().for_each(|placed| emitter.placed(placed));
    emitter.treat_denormals(Some(plan.denormals));
    emitter.end_gang();
    emitter.routines();
    emitter.errands();
    let assembled = emitter.asm.finish()?;
    Ok(Emitted { stages: emitter.stages.map(|label| assembled.offset(label)), bytes: assembled.bytes })
}

fn workspace(offset: u32) -> Memory {
    Memory::at(WORKSPACE, offset)
}

fn frame(offset: u32) -> Memory {
    Memory::at(FRAME, offset)
}

/// The number of an operand that the allocator has put in a register.
fn number(operand: Operand) -> u8 {
    let Operand::Register(_, number) = operand else { unreachable!("the operand is in a register") };
    number
}

impl Emitter<'_> {
    fn label(&mut self, target: Target) -> Label {
        *self.labels.entry(target).or_insert_with(|| self.asm.new_label())
    }

    fn area(&self, area: Area) -> Memory {
        match area {
            Area::Workspace => workspace(0),
            Area::Shared => workspace(self.layout.shared),
            Area::Local => frame(self.layout.local),
        }
    }

    fn operand(&mut self, place: Place) -> Operand {
        let reg = match place {
            Place::Register(class, number) => return Operand::Register(class, number),
            Place::Spare => return workspace(layout::SPARE).into(),
            Place::Home(reg) => reg,
        };
        let slot = self.allocated.slots.offsets[reg];
        Operand::Memory(match self.machine.home(reg) {
            Home::Immediate(number) => return Operand::Immediate(number as i64),
            Home::Slot(Stage::Gang) => frame(layout::FRAME_SLOTS + slot),
            Home::Slot(_) => workspace(self.layout.slots + slot),
            Home::Constant(number) => self.asm.constant(self.machine.constants[number as usize]),
            Home::Argument(number) => workspace(layout::ARGUMENTS + 8 * number),
            Home::GroupId(axis) => workspace(layout::GROUP_ID + 8 * axis),
            Home::FirstThread => frame(layout::FIRST_THREAD),
            Home::Undefined => workspace(layout::SPARE),
        })
    }

    fn operands(&mut self, places: &[Place]) -> Operands {
        places.iter().map(|&place| self.operand(place)).collect()
    }

    fn repeated(&mut self, word: u32) -> Operand {
        self.asm.constant([word; ROW]).into()
    }

    fn treat_denormals(&mut self, wanted: Option<Denormals>) {
        if let Some(wanted) = wanted.filter(|&wanted| wanted != self.denormals) {
            let word = self.repeated(control_word(wanted));
            self.asm.put(Code::VEX_Vldmxcsr_m32, &[word]);
            self.denormals = wanted;
        }
    }

    /// It leaves the flags as they are. A move within memory goes through a scratch register.
    fn copy(&mut self, class: Class, to: Operand, from: Operand) {
        let is_register = |operand| matches!(operand, Operand::Register(..));
        match class {
            _ if to == from => {}
            Class::Scalar if is_register(to) => self.load_scalar(number(to), from),
            Class::Scalar if is_register(from) => self.asm.put(Code::Mov_rm64_r64, &[to, from]),
            Class::Vector if is_register(to) || is_register(from) => {
                self.asm.whole(Mnemonic::Vmovdqu, &[to, from])
            }
            Class::Mask if is_register(to) || is_register(from) => {
                self.asm.whole(Mnemonic::Kmovw, &[to, from])
            }
            _ => {
                let scratch = Operand::Register(class, [RAX, SCRATCH_VECTOR, SCRATCH_MASK][class as usize]);
                self.copy(class, scratch, from);
                self.copy(class, to, scratch);
            }
        }
    }

    fn make_move(&mut self, Move { class, to, from }: Move) {
        let (to, from) = (self.operand(to), self.operand(from));
        self.copy(class, to, from);
    }

    fn placed(&mut self, placed: &Placed) {
        if !matches!(placed, Placed::Instruction { .. } | Placed::Save(..) | Placed::Move(_)) {
            self.treat_denormals(Some(self.plan.denormals));
        }
        match *placed {
            Placed::Instruction { operation, ref results, ref operands } => {
                let (results, operands) = (self.operands(results), self.operands(operands));
                self.instruction(operation, &results, &operands);
            }
            Placed::Save(reg, number) if self.allocated.is_spilled[reg] => {
                let class = self.machine.class(reg);
                self.make_move(Move { class, to: Place::Home(reg), from: Place::Register(class, number) });
            }
            Placed::Save(..) => {}
            Placed::Move(step) => self.make_move(step),
            Placed::Edge(ref moves, target) => {
                moves.iter().for_each(|&step| self.make_move(step));
                if let Some(target) = target {
                    let label = self.label(target);
                    self.asm.jump(Code::Jmp_rel32_64, label);
                }
            }
            Placed::Label(target) => {
                let label = self.label(target);
                self.asm.bind(label);
            }
            Placed::JumpUnless(test, ref operands, target) => {
                let (operands, label) = (self.operands(operands), self.label(target));
                self.compare(test.comparands, &operands);
                self.jump_if(test.condition.negated(), label);
            }
            Placed::Repeat(target) => {
                let top = self.label(target);
                self.repeat(top);
            }
            Placed::Enter(stage) => self.enter(stage),
            Placed::Barrier => self.barrier(),
        }
    }

    fn instruction(&mut self, operation: Operation, results: &[Operand], operands: &[Operand]) {
        match operation {
            Operation::Plain { code, immediate: byte, denormals } => {
                self.treat_denormals(denormals);
                let all: Operands =
                    results.iter().chain(operands).copied().chain(byte.map(immediate)).collect();
                self.asm.put(code, &all);
            }
            Operation::Fma(fma) => self.fma(fma, results[0], [operands[0], operands[1], operands[2]]),
            Operation::Blend => {
                self.asm.masked(
                    Mnemonic::Vpblendmd,
                    number(operands[2]),
                    &[results[0], operands[0], operands[1]],
                );
            }
            Operation::Splat(width) => self.splat(width, results[0], operands[0]),
            Operation::Scalar(arithmetic, width) => {
                self.arithmetic(arithmetic, width, number(results[0]), operands[0], operands[1]);
            }
            Operation::Test(test) => self.truth(test, results[0], operands),
            Operation::Choose(test) => self.choose(test, number(results[0]), operands),
            Operation::Copy => {
                let Operand::Register(class, _) = results[0] else {
                    unreachable!("a result is in a register")
                };
                self.copy(class, results[0], operands[0]);
            }
            Operation::Access(site) => self.access(site, results, operands),
            Operation::Fetch { area, displacement, size } => {
                let place = self.offset_by(self.area(area).plus(displacement), operands[0]);
                self.fetch(size, results[0], place);
            }
            Operation::Step(step) => self.call_step(step, results, operands),
            Operation::Fence => self.asm.put(Code::Mfence, &[]),
        }
    }

    /// It may use `rax`.
    fn offset_by(&mut self, place: Memory, offset: Operand) -> Memory {
        match offset {
            Operand::Immediate(bytes) => place.plus(bytes as u32),
            _ => place.indexed(Class::Scalar, self.in_register(offset, RAX), 1),
        }
    }

    fn fetch(&mut self, size: Size, result: Operand, place: Memory) {
        let code = match (result, size) {
            (Operand::Register(Class::Vector, _), _) => return self.splat(Width::Word, result, place.into()),
            (_, Size::B1) => Code::Movzx_r32_rm8,
            (_, Size::B2) => Code::Movzx_r32_rm16,
            (_, Size::B4) => Code::Mov_r32_rm32,
            _ => Code::Mov_r64_rm64,
        };
        self.asm.put(code, &[result, place.into()]);
    }

    /// `source` is a general register or memory.
    fn splat(&mut self, width: Width, result: Operand, mut source: Operand) {
        if self.asm.isa == Isa::Avx2 && matches!(source, Operand::Register(..)) {
            self.asm.chunk(width.pick(Mnemonic::Vmovd, Mnemonic::Vmovq), &[result, source]);
            source = result;
        }
        self.asm.whole(width.pick(Mnemonic::Vpbroadcastd, Mnemonic::Vpbroadcastq), &[result, source]);
    }

    /// The digits in a mnemonic say which operands are multiplied and which is added. The first is overwritten, and
    /// only the third may be in memory.
    fn fma(&mut self, fma: Fma, result: Operand, [mut x, mut y, addend]: [Operand; 3]) {
        use Mnemonic::*;
        let [form_132, form_213, form_231] = match (fma.width, fma.negates_product, fma.negates_addend) {
            (Width::Word, false, false) => [Vfmadd132ps, Vfmadd213ps, Vfmadd231ps],
            (Width::Word, false, true) => [Vfmsub132ps, Vfmsub213ps, Vfmsub231ps],
            (Width::Word, true, false) => [Vfnmadd132ps, Vfnmadd213ps, Vfnmadd231ps],
            (Width::Word, true, true) => [Vfnmsub132ps, Vfnmsub213ps, Vfnmsub231ps],
            (Width::Wide, false, false) => [Vfmadd132pd, Vfmadd213pd, Vfmadd231pd],
            (Width::Wide, false, true) => [Vfmsub132pd, Vfmsub213pd, Vfmsub231pd],
            (Width::Wide, true, false) => [Vfnmadd132pd, Vfnmadd213pd, Vfnmadd231pd],
            (Width::Wide, true, true) => [Vfnmsub132pd, Vfnmsub213pd, Vfnmsub231pd],
        };
        self.treat_denormals(fma.denormals);
        if y == result || matches!(x, Operand::Memory(_)) {
            std::mem::swap(&mut x, &mut y);
        }
        if x != result || addend == result {
            self.copy(Class::Vector, result, addend);
            self.asm.whole(form_231, &[result, x, y]);
        } else if matches!(addend, Operand::Memory(_)) {
            self.asm.whole(form_213, &[result, y, addend]);
        } else {
            self.asm.whole(form_132, &[result, addend, y]);
        }
    }
}
