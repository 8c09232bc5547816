//! Gives instructions their meaning. A value of any type is a flat list of IR values, one for each slot.

mod atomic;
mod bits;
mod block;
mod composite;
mod constant;
mod control;
mod convert;
mod entry;
mod float;
mod function;
mod group;
mod image;
mod integer;
mod library;
mod mangled;
mod memory;
mod pointer;
mod work_item;

pub use constant::{Initial, evaluate};

use crate::Module;
use crate::binary::{Id, Instruction};
use crate::types::{Slot, Ty};
use anywarp_ir::{Block, Builder, Error, LocationData, Result, SourceLine, Type, Value, Values, Variable};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

/// Of the IR of a kernel with its functions.
const MAX_INSTRUCTIONS: usize = 4_000_000;
/// Of constants that are made of others.
const MAX_DEPTH: usize = 64;

#[derive(Clone)]
struct Typed<'m> {
    ty: &'m Ty,
    parts: Values,
}

/// The values of a function.
#[derive(Default)]
struct Frame<'m> {
    values: FxHashMap<Id, Typed<'m>>,
    /// The variables whose address is never taken.
    cells: FxHashMap<Id, (&'m Ty, Vec<Variable>)>,
}

struct Lifter<'m, 'a, 'f> {
    module: &'m Module,
    b: &'a Builder<'f>,
    shared: &'a mut function::Shared,
    /// Dominates all other blocks. Constants are built there when they are first used.
    entry: Block,
    constants: FxHashMap<Id, Typed<'m>>,
    frame: Frame<'m>,
    /// The constants that are being lifted.
    open: Vec<Id>,
    /// How much local memory the function and its callees take.
    local_top: u32,
    /// The address of the module's variables.
    variables: Value,
}

/// `None` for an instruction of another family.
type Lifted = Result<Option<Values>>;

fn one(value: Value) -> Values {
    Values::from_slice(&[value])
}

fn mismatch() -> Error {
    Error::malformed("its types do not fit")
}

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(mismatch()) }
}

impl<'m> Lifter<'m, '_, '_> {
    fn instruction(&mut self, inst: Instruction<'m>) -> Result<()> {
        self.b.set_origin(Some(inst.offset));
        self.module.refuse_rounding(inst)?;
        let parts = self.results(inst)?;
        if let (true, Some(parts)) = (inst.ty.0 != 0, parts) {
            let value = self.typed(self.module.ty(inst.ty)?, parts)?;
            self.frame.values.insert(inst.result, value);
        }
        Ok(())
    }

    /// `None` if it defines no value.
    fn results(&mut self, inst: Instruction<'m>) -> Lifted {
        self.spend(1)?;
        match inst.op {
            Op::Line | Op::NoLine => return self.line(inst).map(|()| None),
            Op::Nop | Op::LoopMerge | Op::SelectionMerge | Op::LoopControlINTEL => return Ok(None),
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => return Ok(None),
            Op::FunctionCall => return self.call(inst).map(Some),
            Op::Variable => return self.variable(inst),
            Op::ExtInst => return self.extended(inst),
            _ => {}
        }
        let families = [
            Self::integer,
            Self::float,
            Self::memory,
            Self::pointer,
            Self::composite,
            Self::convert,
            Self::atomic,
            Self::group,
            Self::image,
            Self::block_io,
        ];
        let found = families.into_iter().find_map(|family| family(self, inst).transpose());
        found
            .unwrap_or_else(|| Err(Error::unsupported(format!("Op{:?} is not supported", inst.op))))
            .map(Some)
    }

    /// Sets the location of what follows in this block.
    fn line(&mut self, inst: Instruction) -> Result<()> {
        let file = if inst.op == Op::Line { self.shared.files.get(&inst.id(0)?) } else { None };
        let location = match file {
            Some(file) => {
                let source = SourceLine { file: file.clone(), line: inst.word(1)?, column: inst.word(2)? };
                Some(
                    self.b
                        .function_mut()
                        .locations
                        .intern(LocationData { source: Some(source), inlined_at: None }),
                )
            }
            None => None,
        };
        self.b.set_location(location);
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.shared.work += work;
        if self.shared.work.max(self.b.function().insts.len()) > MAX_INSTRUCTIONS {
            return Err(Error::limit(format!("a kernel has at most {MAX_INSTRUCTIONS} instructions")));
        }
        Ok(())
    }

    /// Runs `lift` with `id` open.
    fn nested<R>(&mut self, id: Id, lift: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        if self.open.contains(&id) {
            return Err(Error::malformed(format!("{id} is made of itself")));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(Error::limit(format!("constants nest at most {MAX_DEPTH} deep")));
        }
        self.open.push(id);
        let result = lift(self);
        self.open.pop();
        result
    }

    /// Checks the types, and cuts integers to their width.
    fn typed(&mut self, ty: &'m Ty, parts: Values) -> Result<Typed<'m>> {
        let (b, slots) = (self.b, ty.slots()?);
        self.spend(slots.len() / 4)?;
        require(slots.iter().map(|(_, slot)| slot.ty()).eq(parts.iter().map(|&part| b.type_of(part))))?;
        let cut = |(part, (_, slot)): (Value, (u32, Slot))| match slot {
            Slot::Int(bits) if bits < slot.ty().bits() => b.and(part, u64::MAX >> (64 - bits)),
            _ => part,
        };
        Ok(Typed { ty, parts: parts.into_iter().zip(slots).map(cut).collect() })
    }

    fn operand(&mut self, inst: Instruction, index: usize) -> Result<Typed<'m>> {
        let id = inst.id(index)?;
        self.frame.values.get(&id).cloned().map_or_else(|| self.constant(id), Ok)
    }

    fn result_type(&self, inst: Instruction) -> Result<&'m Ty> {
        self.module.ty(inst.ty)
    }

    /// The first `N` operands, which have one type, component by component.
    fn components<const N: usize>(&mut self, inst: Instruction) -> Result<(Slot, Vec<[Value; N]>)> {
        let operands = (0..N).map(|index| self.operand(inst, index)).collect::<Result<Vec<_>>>()?;
        let (slot, count) = (operands[0].ty.element()?, operands[0].parts.len());
        for operand in &operands {
            require(operand.ty.element()? == slot && operand.parts.len() == count)?;
        }
        Ok((slot, (0..count).map(|at| std::array::from_fn(|index| operands[index].parts[at])).collect()))
    }

    /// An integer operand's components, extended with their sign or cut to the type `to`.
    fn indices(&mut self, inst: Instruction, index: usize, to: Type) -> Result<Values> {
        let operand = self.operand(inst, index)?;
        let from = self.width(operand.ty.element()?)?;
        Ok(operand.parts.into_iter().map(|part| from.resize_signed(part, to)).collect())
    }

    fn index(&mut self, inst: Instruction, index: usize, to: Type) -> Result<Value> {
        Ok(self.indices(inst, index, to)?[0])
    }

    /// An operand that is a scope or a set of flags. `None` if it is only known as the kernel runs.
    fn flags(&mut self, inst: Instruction, index: usize) -> Result<Option<u32>> {
        let word = self.index(inst, index, Type::I32)?;
        Ok(self.b.as_constant(word).map(|bits| bits as u32))
    }
}
