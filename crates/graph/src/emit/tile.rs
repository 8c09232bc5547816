//! The elements that one thread computes together.
//!
//! A tile has a fast path of straight code, in which its elements share loads and work. That path assumes
//! what nearly always holds: the tile is whole, no boundary is near, a resize repeats and skips nothing, and
//! quotients are easy. Otherwise a loop computes one pixel at a time, with the same results.

use super::index::{Index, Place};
use super::{Context, Emitter, ceil_div};
use crate::fuse::{Form, Group};
use crate::node::{AxisMap, NodeId};
use crate::target::{MOST_CHANNELS, THREADS};
use anywarp_ir::{Type, Value};
use rustc_hash::FxHashMap;

/// No tile is tried whose elements would take more operations than this without any sharing.
const MAX_UNSHARED: f64 = 20_000.0;

#[derive(Clone)]
pub struct Tiling {
    pub shape: Vec<i64>,
    /// A short axis that each tile has all of.
    pub channels: Option<usize>,
    /// The axis along which neighbouring threads lie.
    pub lanes: Option<usize>,
    /// The axis and the count of a tile's rows, and of its columns.
    sides: [Option<(usize, i64)>; 2],
    rarities: [i64; 2],
}

pub struct Speculation {
    /// What is tested before the fast path.
    assumptions: Vec<Value>,
    /// What is tested after it.
    pub is_sound: Value,
    /// For a map and the variable part of an index: one constant part, and its quotient.
    anchors: FxHashMap<(AxisMap, Index), (i64, Index)>,
}

/// An element's place, and its value in each node that was asked for.
pub type Element = (Place, Vec<Value>);

impl Tiling {
    /// Rows and columns only lie along `tileable` axes.
    pub fn largest(context: Context, group: &Group, shape: &[i64], tileable: &[usize]) -> Self {
        let channels = shape.iter().rposition(|size| (2..=MOST_CHANNELS).contains(size));
        let mut long = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1 && Some(axis) != channels);
        let lanes = long.next();
        // Columns are for wide accesses, which need every row to be aligned.
        let [rows, columns] = context.target.tile;
        let is_aligned = |axis: usize| {
            let strides =
                group.nodes.iter().flat_map(|&id| Some((&context.layouts[id].as_ref()?.strides, id)));
            let mut same = strides.filter(|&(_, id)| context.nodes[id].shape == shape).peekable();
            match same.peek() {
                None => shape[axis] % columns == 0 || shape[..axis].iter().all(|&size| size == 1),
                Some(_) => same.all(|(strides, _)| {
                    (0..axis)
                        .all(|outer| shape[outer] == 1 || strides[outer] % (strides[axis] * columns) == 0)
                }),
            }
        };
        let axes = [
            long.find(|axis| tileable.contains(axis)),
            lanes.filter(|&axis| tileable.contains(&axis) && is_aligned(axis)),
        ];
        // A reduction's thread loops over its tiles, so they leave fewer threads only if they exceed its share.
        let (share, columns) = match group.form {
            Form::Reduce { .. } => {
                let is_list = columns > 1 && shape.iter().filter(|&&size| size > 1).count() == 1;
                let share = context.nodes.reduced_per_part(group.nodes[0]) / THREADS;
                (share + 1, if is_list { rows * columns } else { columns })
            }
            _ => (1, columns),
        };
        let side =
            |axis: Option<usize>, most: i64| axis.map(|axis| (axis, 1 << most.min(shape[axis]).ilog2()));
        let mut tiling = Tiling {
            shape: shape.to_vec(),
            channels,
            lanes,
            sides: [side(axes[0], rows), side(axes[1], columns)],
            rarities: context.target.rarities,
        };
        let is_too_large = |tiling: &Tiling| {
            let elements: i64 = (0..shape.len()).map(|axis| tiling.extent(axis)).product();
            let threads = crate::operation::element_count(&tiling.counts());
            threads < context.target.least_threads && elements > share
                || elements as f64 * group.operations > MAX_UNSHARED
        };
        while is_too_large(&tiling) && tiling.shrink() {}
        tiling
    }

    /// Halves its rows, or else its columns. False if it is one pixel.
    pub fn shrink(&mut self) -> bool {
        self.sides.iter_mut().flatten().find(|(_, count)| *count > 1).map(|(_, count)| *count /= 2).is_some()
    }

    pub fn extent(&self, axis: usize) -> i64 {
        let side = self.sides.iter().flatten().find(|side| side.0 == axis).map(|side| side.1);
        side.unwrap_or(if Some(axis) == self.channels { self.shape[axis] } else { 1 })
    }

    /// The tiles along each axis.
    pub fn counts(&self) -> Vec<i64> {
        self.shape.iter().enumerate().map(|(axis, &size)| ceil_div(size, self.extent(axis))).collect()
    }

    /// Each with its rarity.
    fn long_sides(&self) -> impl Iterator<Item = (usize, i64, i64)> {
        let sides = self.sides.into_iter().zip(self.rarities);
        sides.filter_map(|(side, rarity)| {
            side.filter(|side| side.1 > 1).map(|(axis, count)| (axis, count, rarity))
        })
    }
}

/// Each of `places`, moved along an axis by each step below `count`.
fn swept(places: Vec<Place>, axis: usize, count: i64) -> Vec<Place> {
    let moved = |mut place: Place, step: i64| {
        place[axis].constant += step;
        place
    };
    places.iter().flat_map(|place| (0..count).map(|step| moved(place.clone(), step))).collect()
}

impl Emitter<'_> {
    fn elements(&mut self, tiling: &Tiling, pixels: Vec<Place>, nodes: &[NodeId]) -> Vec<Element> {
        let places =
            tiling.channels.iter().fold(pixels, |pixels, &axis| swept(pixels, axis, tiling.shape[axis]));
        let with_values = |place: Place| {
            let values = nodes.iter().map(|&id| self.element(id, &place)).collect();
            (place, values)
        };
        places.into_iter().map(with_values).collect()
    }

    /// Computes `nodes` throughout the tile at `tile`, counted in tiles, and gives each element to `commit` once.
    pub fn visit(
        &mut self,
        tiling: &Tiling,
        tile: &Place,
        nodes: &[NodeId],
        commit: &dyn Fn(&mut Self, &[Element]),
    ) {
        let one_pixel = |this: &mut Self, pixel: Place| {
            let elements = this.elements(tiling, vec![pixel], nodes);
            commit(this, &elements);
        };
        let counts: Vec<i64> = tiling.long_sides().map(|(_, count, _)| count).collect();
        if counts.is_empty() {
            return one_pixel(self, tile.clone());
        }
        let is_done = self.b.new_variable(Type::Bool);
        self.b.set(is_done, false);
        let (mut corner, mut assumptions) = (tile.clone(), Vec::new());
        for (axis, count, rarity) in tiling.long_sides() {
            let whole = tiling.shape[axis] / count;
            assumptions.push(self.is_within(&tile[axis], whole));
            corner[axis] = self.tiled_atom(&tile[axis], whole - 1, rarity) * count;
        }
        self.provided(|this| {
            this.speculation = Some(Speculation {
                assumptions,
                is_sound: this.b.boolean(true),
                anchors: FxHashMap::default(),
            });
            let pixels =
                tiling.long_sides().fold(vec![corner], |pixels, (axis, count, _)| swept(pixels, axis, count));
            let elements = this.elements(tiling, pixels, nodes);
            let Some(Speculation { assumptions, is_sound, .. }) = this.speculation.take() else {
                return this.b.boolean(false);
            };
            this.when(is_sound, |this| commit(this, &elements));
            this.b.set(is_done, is_sound);
            this.at_depth(this.depth() - 1, |b| {
                assumptions.iter().fold(b.boolean(true), |all, &one| b.and(all, one))
            })
        });
        self.when(self.b.not(self.b.get(is_done)), |this| {
            this.repeat(counts.iter().product(), |this, item| {
                let mut pixel = tile.clone();
                for ((axis, count, _), step) in tiling.long_sides().zip(this.place_in(item, &counts)) {
                    pixel[axis] = tile[axis].clone() * count + step;
                }
                this.when_inside(&pixel, &tiling.shape, one_pixel);
            })
        });
    }

    /// As [`Self::is_within`], but a fast path assumes what is nearly always so.
    pub fn likely_within(&mut self, index: &Index, size: i64) -> Value {
        let (is_within, [least, most]) = (self.is_within(index, size), self.range(index));
        let outside = (-least).max(0) + (most - size + 1).max(0);
        match (self.rarity(index), &mut self.speculation) {
            (Some(rarity), Some(speculation)) if outside <= (most - least) / rarity => {
                speculation.assumptions.push(is_within);
                self.b.boolean(true)
            }
            _ => is_within,
        }
    }

    /// For a map that hardly scales, a fast path assumes that quotients are as far apart as their indices.
    pub fn guess_quotient(&mut self, index: &Index, factor: i64, map: &AxisMap) -> Option<Index> {
        let rarity = self.rarity(index).filter(|_| map.divisor > 1 && self.speculation.is_some())?;
        if (factor - map.divisor).abs() > map.divisor / rarity {
            return None;
        }
        let quotient = self.divide(&(index.clone() * factor + map.offset), map.divisor).0;
        let [least, most] = self.range(&quotient);
        let key = (AxisMap { terms: vec![(0, factor)], shift: 0, fold: None, ..*map }, index.variable_part());
        if !self.speculation.as_ref()?.anchors.contains_key(&key) {
            let anchor = self.tiled_atom(&(quotient.clone() - least), most - least, rarity) + least;
            self.speculation.as_mut()?.anchors.insert(key.clone(), (index.constant, anchor));
        }
        let (constant, anchor) = self.speculation.as_ref()?.anchors[&key].clone();
        let guess = anchor + (index.constant - constant);
        let is_right = self.is_within(&(quotient - guess.clone()), 1);
        self.speculation.as_mut()?.assumptions.push(is_right);
        Some(guess)
    }
}
