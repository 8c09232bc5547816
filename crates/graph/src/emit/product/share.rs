//! The elements of a block that one lane loads and sums.

use crate::blocking::{Arithmetic, Blocking};
use crate::emit::Emitter;
use crate::emit::index::Index;
use anywarp_ir::{Digit, Fragment, MatrixProduct};

/// All places count from the block's corner, or from the first term of a step.
#[derive(Default)]
pub struct Share {
    /// The rows of the left factor that the lane loads, and the terms in each.
    pub rows: Vec<Index>,
    pub terms: Vec<Index>,
    /// The same for the columns of the right factor.
    pub columns: Vec<Index>,
    pub right_terms: Vec<Index>,
    /// So many of its terms are adjacent, and start at a multiple of that.
    pub run: i64,
    /// The row and the column of each of its sums.
    pub cells: Vec<[Index; 2]>,
    /// The same as `run`, for the columns of its sums.
    pub column_run: i64,
    /// For each step of a matrix unit, each factor, each of its tiles and each slot: a row or a column, and a term, by their numbers above.
    pub steps: Vec<[Vec<Vec<[usize; 2]>>; 2]>,
}

/// Which rows, columns or terms of a block a unit's tiles stand for. Any choice gives the same sums, as long as all three matrices agree
/// on it. This one makes what a lane holds adjacent, so that it is loaded and stored in wide pieces.
struct Numbering {
    /// What each bit of a place in the unit's matrix adds.
    weights: Vec<i64>,
    /// What each further tile adds.
    tile: i64,
    run: i64,
}

fn bits(digits: &[Digit], axis: usize) -> impl Iterator<Item = (usize, usize)> {
    let bit =
        move |(place, digit): (usize, &Digit)| Some((place, digit.cell()[axis].checked_ilog2()? as usize));
    digits.iter().enumerate().filter_map(bit)
}

impl Numbering {
    fn plain(size: u32) -> Self {
        Numbering { weights: (0..size.ilog2()).map(|bit| 1 << bit).collect(), tile: size.into(), run: 1 }
    }

    /// For the columns of `fragment`. The slots count fastest, then the tiles, and then the lanes.
    fn by_lane(fragment: Fragment, tiles: i64) -> Self {
        let layout = fragment.layout();
        let mut weights = vec![0; layout.size()[1].ilog2() as usize];
        let tile = 1 << bits(&layout.slots, 1).count();
        for (digits, first) in [(&layout.slots, 1), (&layout.lanes, tile * tiles)] {
            bits(digits, 1).enumerate().for_each(|(rank, (_, bit))| weights[bit] = first << rank);
        }
        Numbering { weights, tile, run: tile * tiles }
    }

    /// The place along an axis of `fragment` that a lane has in one slot of one tile. `lane` has its bits from the lowest up.
    fn place(&self, fragment: Fragment, axis: usize, tile: i64, slot: usize, lane: &[Index]) -> Index {
        let layout = fragment.layout();
        let of_slot: i64 = bits(&layout.slots, axis)
            .map(|(place, bit)| (slot >> place & 1) as i64 * self.weights[bit])
            .sum();
        Index::weighted(bits(&layout.lanes, axis).map(|(place, bit)| (&lane[place], self.weights[bit])))
            + of_slot
            + tile * self.tile
    }
}

/// The number of `index` in a list, to which it is added if it is new.
fn number_in(list: &mut Vec<Index>, index: Index) -> usize {
    list.iter().position(|other| *other == index).unwrap_or_else(|| {
        list.push(index);
        list.len() - 1
    })
}

fn slots(fragment: Fragment) -> std::ops::Range<usize> {
    0..1 << fragment.layout().slots.len()
}

impl Share {
    fn of_unit(unit: MatrixProduct, blocking: &Blocking, lane: &[Index]) -> Self {
        let sizes = [blocking.block[0], blocking.block[1], blocking.step];
        let tiles: [i64; 3] = std::array::from_fn(|axis| sizes[axis] / i64::from(unit.size()[axis]));
        let lines = [Numbering::plain(unit.size()[0]), Numbering::by_lane(unit.c, tiles[1])];
        let terms = Numbering::by_lane(unit.a, tiles[2]);
        let mut share = Share { run: terms.run, column_run: lines[1].run, ..Share::default() };
        for step in 0..tiles[2] {
            let sides = [
                (unit.a, &mut share.rows, &mut share.terms),
                (unit.b, &mut share.columns, &mut share.right_terms),
            ];
            let mut factors = [Vec::new(), Vec::new()];
            for (side, (fragment, own_lines, own_terms)) in sides.into_iter().enumerate() {
                for tile in 0..tiles[side] {
                    let element = |slot| {
                        let line = number_in(own_lines, lines[side].place(fragment, 0, tile, slot, lane));
                        [line, number_in(own_terms, terms.place(fragment, 1, step, slot, lane))]
                    };
                    factors[side].push(slots(fragment).map(element).collect());
                }
            }
            share.steps.push(factors);
        }
        for tile in (0..tiles[0]).flat_map(|row| (0..tiles[1]).map(move |column| [row, column])) {
            share.cells.extend(
                slots(unit.c)
                    .map(|slot| [0, 1].map(|axis| lines[axis].place(unit.c, axis, tile[axis], slot, lane))),
            );
        }
        share
    }

    /// Neighbouring lanes have neighbouring rows, and neighbouring runs of columns.
    fn of_lane(blocking: &Blocking, lanes: [i64; 2], run: i64, lane: &[Index]) -> Self {
        let rows: Vec<Index> =
            (0..blocking.block[0]).step_by(lanes[0] as usize).map(|first| lane[0].clone() + first).collect();
        let starts = (0..blocking.block[1]).step_by((lanes[1] * run) as usize);
        let columns: Vec<Index> = starts
            .flat_map(|start| (start..start + run).map(|column| lane[1].clone() * run + column))
            .collect();
        let cells =
            rows.iter().flat_map(|row| columns.iter().map(|column| [row.clone(), column.clone()])).collect();
        let terms: Vec<Index> = (0..blocking.step).map(Index::from).collect();
        Share {
            rows,
            columns,
            right_terms: terms.clone(),
            terms,
            run: blocking.step,
            cells,
            column_run: run,
            steps: Vec::new(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn share(&mut self, blocking: &Blocking, lane: &Index) -> Share {
        match blocking.arithmetic {
            Arithmetic::Scalar { lanes, run } => {
                Share::of_lane(blocking, lanes, run, &self.place_in(lane.clone(), &lanes))
            }
            Arithmetic::Unit(unit) => {
                let mut bits = self.place_in(lane.clone(), &vec![2; unit.c.layout().lanes.len()]);
                bits.reverse();
                Share::of_unit(unit, blocking, &bits)
            }
        }
    }
}
