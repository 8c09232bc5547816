//! Steps on virtual registers, with a record of when each register is needed.

use super::allocate::{Span, Virtual, allocate, coalesce};

use crate::addressing::Addressing;
use crate::alu;
use crate::file::{Class, Rows, Storage};
use crate::program::{Action, Step};
use crate::vectors::{InstructionSet, Primitive};
use anywarp_ir::{Denormals, Op, Result};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Numbers of virtual registers.
pub type Registers = SmallVec<[usize; 4]>;

/// A [`Step`] that has no places yet. A jump's target is the number of a draft.
pub struct Draft {
    pub action: Action<Primitive>,
    /// Whether it works on all rows of the batch.
    pub is_wide: bool,
    /// Whether an output may take the place of an input.
    pub works_in_place: bool,
    pub denormals: Option<Denormals>,
    pub inputs: Registers,
    pub outputs: Registers,
    pub addressing: Addressing,
    pub op: Op,
    pub origin: Option<u32>,
}

impl Draft {
    pub fn new(action: Action<Primitive>) -> Self {
        Draft {
            action,
            is_wide: false,
            works_in_place: true,
            denormals: None,
            inputs: Registers::new(),
            outputs: Registers::new(),
            addressing: Addressing::NONE,
            op: Op::Not,
            origin: None,
        }
    }
}

struct Loop {
    start: u32,
    /// The registers from before it that it reads.
    visitors: Vec<usize>,
}

#[derive(Default)]
pub struct Listing {
    drafts: Vec<Draft>,
    virtuals: Vec<Virtual>,
    constants: FxHashMap<u32, usize>,
    /// The drafts that are copies, each with the number of loops around it.
    copies: Vec<(usize, usize)>,
    loops: Vec<Loop>,
    now: u32,
}

impl Listing {
    pub fn register(&mut self, class: Class) -> usize {
        self.virtuals.push(Virtual { class, constant: None, spans: SmallVec::new() });
        self.virtuals.len() - 1
    }

    /// All ones and all zeros serve as masks too.
    pub fn constant(&mut self, word: u32) -> usize {
        *self.constants.entry(word).or_insert_with(|| {
            self.virtuals.push(Virtual {
                class: Class::Uniform,
                constant: Some(word),
                spans: SmallVec::new(),
            });
            self.virtuals.len() - 1
        })
    }

    pub fn class(&self, register: usize) -> Class {
        self.virtuals[register].class
    }

    /// The number that the next draft will have.
    pub fn next(&self) -> usize {
        self.drafts.len()
    }

    /// Notes that what `register` holds from now on matters, whatever it held before.
    pub fn define(&mut self, register: usize) {
        let (spans, now) = (&mut self.virtuals[register].spans, self.now);
        if spans.last().is_none_or(|span| span.last < now) {
            spans.push(Span { first: now, last: now });
        }
    }

    /// Notes that `register` must keep its contents until now.
    pub fn keep(&mut self, register: usize) {
        let Some(span) = self.virtuals[register].spans.last_mut() else { return };
        span.last = self.now;
        if let Some(outermost) = self.loops.iter_mut().find(|open| span.first < open.start) {
            outermost.visitors.push(register);
        }
    }

    /// Gives the draft's number.
    pub fn push(&mut self, draft: Draft) -> usize {
        self.now += 1;
        draft.inputs.iter().for_each(|&input| self.keep(input));
        self.now += u32::from(draft.works_in_place);
        draft.outputs.iter().for_each(|&output| self.define(output));
        self.drafts.push(draft);
        self.drafts.len() - 1
    }

    pub fn copy(&mut self, source: usize, target: usize) {
        let draft = Draft {
            is_wide: self.class(target) == Class::Varying,
            inputs: smallvec![source],
            outputs: smallvec![target],
            ..Draft::new(Action::Run(alu::COPY))
        };
        let copy = (self.push(draft), self.loops.len());
        self.copies.push(copy);
    }

    /// Makes the jump `from` go to the next draft.
    pub fn land(&mut self, from: usize) {
        let here = self.next();
        if let Action::JumpIf(_, target) = &mut self.drafts[from].action {
            *target = here;
        }
    }

    /// Each trip gives `params` new contents.
    pub fn open_loop(&mut self, params: &[usize]) {
        self.now += 1;
        self.loops.push(Loop { start: self.now, visitors: Vec::new() });
        params.iter().for_each(|&param| self.define(param));
    }

    /// `results` were last kept at the loop's exit. Those that the loop made are not needed in the rest of it.
    pub fn close_loop(&mut self, results: &[usize]) {
        let Some(Loop { start, visitors }) = self.loops.pop() else { return };
        visitors.into_iter().for_each(|visitor| self.keep(visitor));
        self.now += 1;
        for &result in results {
            if self.virtuals[result].spans.last().is_some_and(|span| span.first >= start) {
                self.define(result);
            }
        }
    }

    /// Gives the steps and the registers that they use, and turns `start` from a draft's number into a step's.
    pub fn finish(
        mut self,
        rows: Rows,
        set: InstructionSet,
        start: &mut usize,
    ) -> Result<(Vec<Step>, Storage)> {
        let unused = self.constant(0);
        self.copies.sort_by_key(|&(_, depth)| std::cmp::Reverse(depth));
        let sides = |&(copy, _): &(usize, usize)| [self.drafts[copy].inputs[0], self.drafts[copy].outputs[0]];
        let merged = coalesce(&mut self.virtuals, self.copies.iter().map(sides));
        let mut storage = Storage::new(rows);
        let places = allocate(&self.virtuals, &mut storage)?;

        let mut is_idle = vec![false; self.drafts.len()];
        for copy in &self.copies {
            let [source, target] = sides(copy);
            is_idle[copy.0] = merged[source] == merged[target];
        }
        // For each draft, the steps from it to the end. A jump over nothing is idle too.
        let mut left = vec![0; self.drafts.len() + 1];
        for (index, draft) in self.drafts.iter().enumerate().rev() {
            is_idle[index] |=
                matches!(draft.action, Action::JumpIf(_, to) if to > index && left[to] == left[index + 1]);
            left[index] = left[index + 1] + usize::from(!is_idle[index]);
        }
        let number = |draft: usize| left[0] - left[draft];
        *start = number(*start);
        let place = |list: &[usize], index: usize| places[merged[list.get(index).copied().unwrap_or(unused)]];
        let rows = |draft: &Draft| if draft.is_wide { rows } else { Rows::ONE };
        let step = |draft: &Draft| Step {
            action: match draft.action {
                Action::Run(kernel) => Action::Run(kernel.bind(set, rows(draft))),
                Action::JumpIf(truth, to) => Action::JumpIf(truth, number(to)),
                Action::Stop(state) => Action::Stop(state),
            },
            rows: rows(draft),
            denormals: draft.denormals,
            outputs: std::array::from_fn(|index| place(&draft.outputs, index)),
            inputs: std::array::from_fn(|index| place(&draft.inputs, index)),
            addressing: draft.addressing,
            op: draft.op,
            origin: draft.origin,
        };
        let needed = self.drafts.iter().zip(is_idle).filter(|(_, is_idle)| !is_idle);
        Ok((needed.map(|(draft, _)| step(draft)).collect(), storage))
    }
}
