//! A module's text, and the tree that is read from it.
//!
//! An instruction keeps its words and names as they were written. They get their meaning when a kernel is lifted, so that
//! one unknown instruction stops only the kernels that reach it.

mod declarations;
mod expressions;
mod lexer;
mod statements;

use crate::types::Ty;
use anywarp_ir::Error;
use rustc_hash::FxHashMap;

pub use declarations::parse;

/// A part of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

pub type VariableId = usize;
pub type RoutineId = usize;
pub type ScopeId = usize;
pub const MODULE_SCOPE: ScopeId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateSpace {
    Register,
    Global,
    Const,
    Shared,
    Local,
    Param,
    /// A texture, sampler or surface reference.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Also says whether it is signed.
    Integer(u64, bool),
    Float(f64),
    /// The bits of an `f32`.
    Single(u32),
}

#[derive(Clone, Debug)]
pub enum Initial {
    Number(Number),
    /// `byte` is the only byte of the address that is kept.
    Address {
        name: Span,
        offset: u64,
        is_generic: bool,
        byte: Option<u32>,
    },
}

#[derive(Debug)]
pub struct Variable {
    pub name: Span,
    pub scope: ScopeId,
    pub space: StateSpace,
    pub ty: Ty,
    /// The length of its vector type, or 1.
    pub vector: u32,
    /// How many of those an array has, or 1. It is 0 for an array of no stated size.
    pub length: u64,
    pub is_array: bool,
    pub alignment: u32,
    pub is_extern: bool,
    /// By the number of the scalar.
    pub initial: Vec<(u64, Initial)>,
}

#[derive(Clone, Debug)]
pub enum Operand {
    /// With any selector after a dot, such as `%tid.x`.
    Name {
        name: Span,
        is_negated: bool,
    },
    Number(Number),
    Sink,
    /// A name plus some bytes, or plus some elements of its array.
    Offset {
        name: Span,
        offset: u64,
        is_in_elements: bool,
    },
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `a|b`
    Pair(Box<[Operand; 2]>),
    /// `[a]`, or `[a, b]` for a texture.
    Brackets(Vec<Operand>),
    /// `(a, b)`
    List(Vec<Operand>),
}

#[derive(Debug)]
pub struct Instruction {
    /// Its start is the instruction's origin in the IR.
    pub span: Span,
    pub guard: Option<Operand>,
    pub mnemonic: Span,
    pub operands: Vec<Operand>,
    pub scope: ScopeId,
    /// An index into [`Tree::positions`].
    pub position: Option<u32>,
}

/// What a `.loc` says.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// An earlier position.
    pub inlined_at: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum Symbol {
    Variable(VariableId),
    Routine(RoutineId),
    /// Before the instruction with this index.
    Label(usize),
    BranchTargets(Vec<Span>),
    /// The prototype or the targets of an indirect call, which its operands make needless.
    CallTargets,
}

#[derive(Debug, Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub symbols: FxHashMap<Box<str>, Symbol>,
    /// The registers that are declared as `%r<9>`, with their count.
    pub families: FxHashMap<Box<str>, (VariableId, u32)>,
}

/// A kernel or a function.
#[derive(Debug, Default)]
pub struct Routine {
    pub name: Span,
    pub is_kernel: bool,
    pub results: Vec<VariableId>,
    pub parameters: Vec<VariableId>,
    /// All that it declares, with the two lists above.
    pub variables: std::ops::Range<VariableId>,
    pub required_threads: Option<[u32; 3]>,
    pub max_threads: Option<u32>,
    /// From its name to its closing brace. It is `None` if the routine is only declared.
    pub extent: Option<Span>,
    pub body: Vec<Instruction>,
}

#[derive(Debug, Default)]
pub struct Tree {
    pub text: String,
    pub target: Span,
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    pub routines: Vec<Routine>,
    pub files: FxHashMap<u32, String>,
    pub positions: Vec<Position>,
}

/// A symbol, and which register of a family it is.
pub type Found<'t> = (std::borrow::Cow<'t, Symbol>, u32);

impl Span {
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

impl Variable {
    pub fn element_bytes(&self) -> u64 {
        u64::from(self.ty.bytes() * self.vector)
    }

    pub fn bytes(&self) -> u64 {
        self.element_bytes() * self.length
    }
}

/// Both count from 1.
pub fn line_and_column(text: &str, offset: u32) -> (usize, usize) {
    let before = text.get(..offset as usize).unwrap_or(text);
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    (1 + before.matches('\n').count(), 1 + before[line_start..].chars().count())
}

/// Puts the line and the column of the error's origin into its message.
pub fn locate(text: &str, error: Error) -> Error {
    let Some(offset) = error.origin else { return error };
    let (line, column) = line_and_column(text, offset);
    error.within(format_args!("line {line}, column {column}")).at(None)
}

impl Tree {
    pub fn text(&self, span: Span) -> &str {
        span.of(&self.text)
    }

    /// What `name` means at `offset`. A variable of a block is only known after its declaration.
    pub fn find(&self, scope: ScopeId, name: &str, offset: u32) -> Option<Found<'_>> {
        use std::borrow::Cow;
        let is_known = |id: VariableId| {
            let variable = &self.variables[id];
            variable.scope == MODULE_SCOPE || variable.name.start < offset
        };
        let first_digit = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let in_family = |scope: &Scope, split: usize| {
            let &(id, count) = scope.families.get(&name[..split])?;
            let index = name[split..].parse().ok().filter(|&index| index < count && is_known(id))?;
            Some((Cow::Owned(Symbol::Variable(id)), index))
        };
        let mut scopes =
            std::iter::successors(self.scopes.get(scope), |inner| self.scopes.get(inner.parent?));
        scopes.find_map(|scope| match scope.symbols.get(name) {
            Some(&Symbol::Variable(id)) if !is_known(id) => None,
            Some(symbol) => Some((Cow::Borrowed(symbol), 0)),
            None => (first_digit..name.len()).find_map(|split| in_family(scope, split)),
        })
    }

    pub fn variable_named(&self, scope: ScopeId, name: Span) -> Option<VariableId> {
        match *self.find(scope, self.text(name), name.start)?.0 {
            Symbol::Variable(id) => Some(id),
            _ => None,
        }
    }

    pub fn routine_named(&self, scope: ScopeId, name: Span) -> Option<RoutineId> {
        match *self.find(scope, self.text(name), name.start)?.0 {
            Symbol::Routine(id) => Some(id),
            _ => None,
        }
    }
}
