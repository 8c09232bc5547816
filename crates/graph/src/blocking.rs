//! How a product of matrices is shared out among threads.
//!
//! A *team* of lanes keeps a block of sums in registers, and loads its factors straight from memory. No team waits for another, and
//! the cache serves what they have in common. On a GPU a team is a warp, and on the CPU it is one vector.

use crate::DataType;
use crate::target::{Processor, Target};
use anywarp_ir::MatrixProduct;

/// The lanes of a GPU's team along the rows and along the columns, where it has no matrix unit for the type.
const WARP_LANES: [i64; 2] = [8, 4];
/// The teams in a GPU's workgroup.
const TEAMS: i64 = 4;
const MOST_SPLITS: i64 = 8;
/// A team that shares a sum with others does at least this many steps of it.
const LEAST_SPLIT_STEPS: i64 = 2;
/// The CPU takes this many blocks of rows in turn, while their weights stay in its cache.
const MOST_TURNS: i64 = 16;

/// One check serves the loads of so many terms from a row.
const MOST_CPU_STEP: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blocking {
    /// The leading axes that both factors and the result have.
    pub batch: usize,
    pub arithmetic: Arithmetic,
    /// The rows and the columns of a team's block.
    pub block: [i64; 2],
    /// The terms of each sum that one trip of the innermost loop takes.
    pub step: i64,
    /// A workgroup's teams along the rows and along the columns.
    pub teams: [i64; 2],
    /// If there are too few blocks to fill a GPU, this many teams share the terms of each.
    pub splits: i64,
    /// The blocks of rows that a team computes one after another.
    pub turns: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// Each lane computes its own sums. Its columns come in runs of `run`.
    Scalar { lanes: [i64; 2], run: i64 },
    /// The factors are `f16`, and the device's matrix unit multiplies them.
    Unit(MatrixProduct),
}

/// What is multiplied.
#[derive(Clone, Copy)]
pub struct Problem {
    pub ty: DataType,
    pub batch_axes: usize,
    pub batch: i64,
    pub rows: i64,
    pub columns: i64,
    pub terms: i64,
    /// The terms along the left factor's last axis, which lie side by side.
    pub adjacent_terms: i64,
}

pub fn ceil_div(count: i64, size: i64) -> i64 {
    (count - 1) / size + 1
}

pub fn round_up(count: i64, size: i64) -> i64 {
    ceil_div(count, size) * size
}

/// The first of `sizes` that pads `count` by no more than a third, or else the last.
fn fitting(count: i64, sizes: impl IntoIterator<Item = i64>) -> i64 {
    let mut chosen = 1;
    for size in sizes {
        chosen = size;
        if round_up(count, size) <= count + count / 3 {
            break;
        }
    }
    chosen
}

/// `most`, half of that and so on, down to `least`.
fn halves(most: i64, least: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(most.max(least)), move |&size| (size > least).then_some(size / 2))
}

impl Blocking {
    pub fn new(problem: Problem, target: Target) -> Self {
        let scalar = Arithmetic::Scalar { lanes: WARP_LANES, run: 4 };
        match (target.processor, target.matrix_unit) {
            (Processor::Cpu { lanes, registers }, _) => Self::for_cpu(problem, lanes, registers),
            (_, Some(unit)) if problem.ty == DataType::F16 => {
                let [rows, columns, terms] = unit.size().map(i64::from);
                // With two steps of the unit at once, a lane's terms fill the widest load.
                let step = if problem.adjacent_terms % 8 == 0 { 2 * terms } else { terms };
                Self::for_gpu(problem, target, Arithmetic::Unit(unit), [rows, columns], [32, 64], step)
            }
            (Processor::Gpu, _) => Self::for_gpu(problem, target, scalar, [8, 16], [64, 32], 4),
            (Processor::EmulatedGpu, _) => Self::for_gpu(problem, target, scalar, [8, 16], [16, 16], 4),
        }
    }

    fn for_gpu(
        problem: Problem,
        target: Target,
        arithmetic: Arithmetic,
        least: [i64; 2],
        most: [i64; 2],
        step: i64,
    ) -> Self {
        let sizes = [problem.rows, problem.columns];
        let mut block = [0, 1].map(|axis| fitting(sizes[axis], halves(most[axis], least[axis])));
        let count =
            |block: [i64; 2]| problem.batch * ceil_div(sizes[0], block[0]) * ceil_div(sizes[1], block[1]);
        let wanted = ceil_div(target.least_threads, arithmetic.lanes());
        let most_splits = (ceil_div(problem.terms, step) / LEAST_SPLIT_STEPS).clamp(1, MOST_SPLITS);
        while count(block) * most_splits < wanted
            && let Some(axis) =
                (0..2).filter(|&axis| block[axis] > least[axis]).max_by_key(|&axis| block[axis])
        {
            block[axis] /= 2;
        }
        let splits = 1 << ceil_div(wanted, count(block)).min(most_splits).ilog2();
        let across = if splits == 1 && ceil_div(sizes[1], block[1]) % 2 == 0 { 2 } else { 1 };
        let down = if splits == 1 { (TEAMS / across).min(ceil_div(sizes[0], block[0])) } else { 1 };
        Blocking {
            batch: problem.batch_axes,
            arithmetic,
            block,
            step,
            teams: [down, across],
            splits,
            turns: 1,
        }
    }

    /// Three quarters of the registers hold sums.
    fn for_cpu(problem: Problem, lanes: i64, registers: i64) -> Self {
        let vectors = fitting(ceil_div(problem.columns, lanes), halves(registers / 8, 1));
        let most_rows = (registers * 3 / 4 / vectors).min(12);
        // A block costs its rows, and about two more for its loads of weights.
        let cost = |&rows: &i64| ceil_div(problem.rows, rows) * (rows + 2);
        let rows = (1..=most_rows).min_by_key(cost).unwrap_or(1);
        let blocks = ceil_div(problem.rows, rows);
        Blocking {
            batch: problem.batch_axes,
            arithmetic: Arithmetic::Scalar { lanes: [1, lanes], run: 1 },
            block: [rows, vectors * lanes],
            step: (1..=MOST_CPU_STEP).rfind(|step| problem.adjacent_terms % step == 0).unwrap_or(1),
            teams: [1, 1],
            splits: 1,
            turns: ceil_div(blocks, ceil_div(blocks, MOST_TURNS)),
        }
    }

    /// The terms that lie side by side in a packed right factor.
    pub fn packed_terms(&self) -> i64 {
        if let Arithmetic::Unit(_) = self.arithmetic { self.step } else { 1 }
    }
}

impl Arithmetic {
    /// Those of a team.
    pub fn lanes(self) -> i64 {
        match self {
            Arithmetic::Scalar { lanes: [down, across], .. } => down * across,
            Arithmetic::Unit(unit) => 1 << unit.c.layout().lanes.len(),
        }
    }
}
