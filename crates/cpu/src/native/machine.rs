//! Machine instructions on virtual registers, in SSA form and with nested control flow.

use super::isa::{Class, Isa};
use super::site::Site;
use crate::file::Words;
use crate::program::Step;
use anywarp_ir::{Denormals, PrimaryMap, Size};
use cranelift_entity::entity_impl;
use iced_x86::Code;
use smallvec::SmallVec;

/// A virtual register. A scalar one that holds a word has zeros in its high half, and a truth is 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

pub type Regs = SmallVec<[Reg; 4]>;

/// How often code runs. Each stage leads into the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Launch,
    Workgroup,
    Gang,
}

/// Where a virtual register's value is while no real one holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Home {
    /// It is computed in this stage, and gets a spill slot if it needs one.
    Slot(Stage),
    Immediate(u64),
    /// One of [`Machine::constants`].
    Constant(u32),
    /// The word at one of [`Machine::arguments`].
    Argument(u32),
    GroupId(u32),
    /// The index in the workgroup of the gang's first lane.
    FirstThread,
    /// A vector that may have any bits.
    Undefined,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Width {
    Word,
    Wide,
}

impl Width {
    pub fn mask(self) -> u64 {
        self.pick(u32::MAX.into(), u64::MAX)
    }

    pub fn bits(self) -> u32 {
        self.pick(32, 64)
    }

    pub fn pick<T>(self, word: T, wide: T) -> T {
        if self == Width::Word { word } else { wide }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    /// Unsigned, by a divisor that is not 0.
    Divide,
}

/// What the flags say after a comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Below,
    AboveOrEqual,
    BelowOrEqual,
    Above,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    pub fn negated(self) -> Condition {
        use Condition::*;
        let opposites = [
            NotEqual,
            Equal,
            AboveOrEqual,
            Below,
            Above,
            BelowOrEqual,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
        ];
        opposites[self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparands {
    Scalars(Width),
    /// The set of a mask's lanes, and the empty set.
    Lanes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Test {
    pub comparands: Comparands,
    pub condition: Condition,
}

impl Test {
    pub fn negated(self) -> Test {
        Test { condition: self.condition.negated(), ..self }
    }
}

/// What an offset counts from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    /// Any place in the host's memory is at some offset from the workspace.
    Workspace,
    Shared,
    /// The local memory of the gang.
    Local,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fma {
    pub width: Width,
    pub negates_product: bool,
    pub negates_addend: bool,
    pub denormals: Option<Denormals>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    /// One instruction that overwrites no operand. `denormals` is what the processor must be doing with them, if
    /// that matters.
    Plain {
        code: Code,
        immediate: Option<u8>,
        denormals: Option<Denormals>,
    },
    Fma(Fma),
    /// Takes the second operand in the lanes of the third, a mask register, and the first in the others.
    Blend,
    /// Repeats a scalar through a vector.
    Splat(Width),
    Scalar(Arithmetic, Width),
    Test(Test),
    /// The test's operands come first. It gives the last operand but one if the test holds, and else the last.
    Choose(Test),
    Copy,
    /// One of [`Machine::sites`], which says what the operands are.
    Access(u32),
    /// Reads at the operand's offset, which has been checked. A vector gets the word in each lane.
    Fetch {
        area: Area,
        displacement: u32,
        size: Size,
    },
    /// Calls one of [`Machine::steps`] on vectors of words.
    Step(u32),
    Fence,
}

pub struct Instruction {
    pub operation: Operation,
    pub results: Regs,
    pub operands: Regs,
}

/// A value that depends on the way that control came: by either arm of a branch, or into and around a loop.
#[derive(Clone, Copy)]
pub struct Phi {
    pub result: Reg,
    pub sources: [Reg; 2],
}

pub enum Item {
    Instruction(Instruction),
    /// Control may enter here, with nothing in registers.
    Enter(Stage),
    /// Lets the workgroup's other gangs catch up.
    Barrier,
    If(Test, Regs),
    Else,
    EndIf(Vec<Phi>),
    Loop(Vec<Phi>),
    /// The only way out of its loop.
    BreakUnless(Test, Regs),
    EndLoop,
}

impl Item {
    pub fn operands(&self) -> &[Reg] {
        match self {
            Item::Instruction(Instruction { operands, .. })
            | Item::If(_, operands)
            | Item::BreakUnless(_, operands) => operands,
            _ => &[],
        }
    }

    pub fn phis(&self) -> &[Phi] {
        match self {
            Item::EndIf(phis) | Item::Loop(phis) => phis,
            _ => &[],
        }
    }

    pub fn results(&self) -> impl Iterator<Item = Reg> {
        let computed = if let Item::Instruction(instruction) = self { &instruction.results[..] } else { &[] };
        computed.iter().copied().chain(self.phis().iter().map(|phi| phi.result))
    }
}

pub struct Machine {
    pub isa: Isa,
    pub regs: PrimaryMap<Reg, (Class, Home)>,
    pub items: Vec<Item>,
    /// A mask for a mask register has its bits in the first word.
    pub constants: Vec<Words>,
    /// Addresses in the constant banks.
    pub arguments: Vec<u64>,
    pub sites: Vec<Site>,
    /// The interpreter's steps for rare operations, and for the slow paths of accesses.
    pub steps: Vec<Step>,
    /// How many windows the sites have.
    pub windows: u32,
    /// The room for the copies of all [covers](super::site::Cover).
    pub copy_bytes: u32,
}

impl Machine {
    pub fn class(&self, reg: Reg) -> Class {
        self.regs[reg].0
    }

    pub fn home(&self, reg: Reg) -> Home {
        self.regs[reg].1
    }
}
