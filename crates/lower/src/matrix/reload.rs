//! Loads a factor from shared memory in the unit's layout, so that it need not be shuffled into it.
//!
//! In a tiled kernel each lane loads its elements at fixed distances from an address of its own. The lane that the unit
//! wants an element in can then borrow that address, and load the element itself. One shuffle of an address serves
//! all the factors that are loaded through it.

use super::relayout::{Piece, join, position, read_lane};
use super::tiles::Tiling;
use crate::MatrixUnit;
use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use anywarp_opt::rewrite;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where an element was loaded from.
#[derive(Clone, Copy)]
struct Place {
    /// The load, by its first result.
    load: Value,
    base: Value,
    offset: u32,
    starts_word: bool,
}

/// A factor's words, with their layout and the one that the unit wants.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Factor {
    words: Values,
    guest: Fragment,
    wanted: Fragment,
}

struct Reload {
    factor: Factor,
    /// That of the element in slot 0.
    first: Place,
    /// The distance in bytes for each digit of a slot.
    strides: Vec<u32>,
}

/// Instructions of a block, between which shared memory does not change.
#[derive(Default)]
struct Stretch<'a> {
    insts: Vec<&'a Instruction>,
    starts_in_step: bool,
    ends_in_step: bool,
}

#[derive(Default)]
struct Plan {
    /// By the last load of each factor.
    reloads: FxHashMap<Value, Vec<Reload>>,
    /// The loads before which a lane must come to see what the others have stored.
    syncs: FxHashSet<Value>,
    /// By the first result of the product, and 0 for A or 1 for B.
    factors: FxHashMap<(Value, usize), Factor>,
}

pub fn reload_factors(function: &mut Function, units: &[MatrixUnit], uniformity: &Uniformity) {
    // A lane that is missing has no address to lend.
    if !function.threads().is_multiple_of(function.warp_width) {
        return;
    }
    let mut plan = Plan::default();
    for block in
        analysis::Cfg::reachable(function).into_iter().filter(|&block| uniformity.is_convergent(block))
    {
        plan.add_block(function, block, units);
    }
    let mut loaded = FxHashMap::<Factor, Values>::default();
    let mut lender = Lender::default();
    rewrite(function, |b, inst| {
        let &result = inst.results.first()?;
        if plan.syncs.contains(&result) {
            b.warp_sync(Ordered::Shared);
        }
        for reload in plan.reloads.get(&result).into_iter().flatten() {
            loaded.insert(reload.factor.clone(), reload.build(b, &mut lender));
        }
        let Op::MatrixMultiply(product) = &mut inst.op else { return None };
        let mut parts = product.split(&inst.operands).map(Values::from_slice);
        for (side, fragment) in [&mut product.a, &mut product.b].into_iter().enumerate() {
            if let Some(factor) = plan.factors.get(&(result, side)) {
                (*fragment, parts[side]) = (factor.wanted, loaded[factor].clone());
            }
        }
        inst.operands = parts.into_iter().flatten().collect();
        None
    });
}

fn stretches(function: &Function, block: Block) -> Vec<Stretch<'_>> {
    let (mut all, mut current) = (Vec::new(), Stretch::default());
    for inst in function.block_instructions(block) {
        let is_sync = matches!(inst.op, Op::Barrier(_) | Op::WarpSync(_)) && inst.guard.is_none();
        if inst.op.has_side_effect() && inst.op.space() != Some(Space::Global) {
            all.push(Stretch { ends_in_step: is_sync, ..current });
            current = Stretch { starts_in_step: is_sync, ..Stretch::default() };
        } else {
            current.insts.push(inst);
        }
    }
    all.push(current);
    all
}

impl Plan {
    fn add_block(&mut self, function: &Function, block: Block, units: &[MatrixUnit]) {
        let stretches = stretches(function, block);
        // For each instruction so far, its stretch and its place there.
        let mut order = FxHashMap::<Value, (usize, usize)>::default();
        let mut first_reloads = FxHashMap::<usize, (usize, Value)>::default();
        let mut planned = FxHashSet::default();
        for (own, stretch) in stretches.iter().enumerate() {
            for (index, inst) in stretch.insts.iter().enumerate() {
                order.extend(inst.results.first().map(|&result| (result, (own, index))));
                for (side, factor) in factors(function, inst, units) {
                    let Some((reload, loads)) = Reload::new(function, factor) else { continue };
                    let Some(places) =
                        loads.iter().map(|load| order.get(load).copied()).collect::<Option<Vec<_>>>()
                    else {
                        continue;
                    };
                    let Some((&(home, index), &last)) = places.iter().zip(&loads).max() else { continue };
                    // A lane must not store again until the others have loaded. The product waits for them, as does a sync.
                    let is_awaited = home == own || stretches[home].ends_in_step;
                    if !is_awaited || places.iter().any(|place| place.0 != home) {
                        continue;
                    }
                    let first = first_reloads.entry(home).or_insert((index, last));
                    *first = (*first).min((index, last));
                    self.factors.insert((inst.results[0], side), reload.factor.clone());
                    if planned.insert(reload.factor.clone()) {
                        self.reloads.entry(last).or_default().push(reload);
                    }
                }
            }
        }
        first_reloads.retain(|&home, _| !stretches[home].starts_in_step);
        self.syncs.extend(first_reloads.into_values().map(|(_, load)| load));
    }
}

/// Those factors of a product that must move between lanes.
fn factors(function: &Function, inst: &Instruction, units: &[MatrixUnit]) -> Vec<(usize, Factor)> {
    let Op::MatrixMultiply(product) = inst.op else { return Vec::new() };
    let Some(tiling) = Tiling::new(product, units, function.warp_width) else { return Vec::new() };
    let factor = |side: usize| {
        let guest = product.fragments()[side];
        let (own, mut wanted) = (guest.layout(), tiling.layouts()[side].clone());
        // A unit may be larger than the matrix.
        wanted.slots.retain(|&digit| own.has(digit));
        wanted.lanes.iter_mut().filter(|digit| !own.has(**digit)).for_each(|digit| *digit = Digit::Copy);
        let words = product.split(&inst.operands)[side].into();
        let factor = Factor { words, guest, wanted: Fragment::new(guest.element, &wanted)? };
        (own.lanes != wanted.lanes && guest.element.bits() >= 8).then_some((side, factor))
    };
    (0..2).filter_map(factor).collect()
}

/// An address as a value and a constant.
fn split_address(function: &Function, address: Value) -> (Value, u32) {
    let is_sum = |&(base, bits): &(Value, u64)| function.known(base).possible & bits == 0;
    let sum = function
        .with_constant(Op::Add, address)
        .or_else(|| function.with_constant(Op::Or, address).filter(is_sum));
    let Some((inner, last)) = sum else { return (address, 0) };
    let (base, offset) = split_address(function, inner);
    (base, offset.wrapping_add(last as u32))
}

/// That of the `bits` bits from `first` in a word, which may be put together from narrow loads.
fn find_place(function: &Function, word: Value, first: u32, bits: u32) -> Option<Place> {
    let inst = function.producer(word)?;
    match inst.op {
        Op::Load(access)
            if access == Access::new(Space::Shared, access.size, Order::Plain) && inst.guard.is_none() =>
        {
            let byte = 4 * inst.results.iter().position(|&result| result == word)? as u32 + first / 8;
            let (base, offset) = split_address(function, inst.operands[0]);
            let starts_word = access.size.bytes() >= 4 && first == 0;
            let place = Place { load: inst.results[0], base, offset: offset.wrapping_add(byte), starts_word };
            (first.is_multiple_of(bits) && byte < access.size.bytes() && bits <= 8 * access.size.bytes())
                .then_some(place)
        }
        Op::Or => {
            let field = ((1u64 << bits) - 1) << first;
            let mut parts = inst.operands.iter().filter(|&&part| function.known(part).possible & field != 0);
            let &only = parts.next().filter(|_| parts.next().is_none())?;
            find_place(function, only, first, bits)
        }
        Op::Shl => {
            let (source, count) = function.with_constant(Op::Shl, word)?;
            find_place(function, source, first.checked_sub(count as u32)?, bits)
        }
        _ => None,
    }
}

/// As [`read_lane`] takes it.
type SourceLane = (Vec<Option<u32>>, u32);

/// Shuffles each address once in a block.
#[derive(Default)]
struct Lender {
    lent: FxHashMap<(Block, Value, SourceLane), Value>,
}

impl Lender {
    fn borrow(&mut self, b: &Builder, base: Value, sources: &[Option<u32>], flips: u32) -> Value {
        *self
            .lent
            .entry((b.block(), base, (sources.to_vec(), flips)))
            .or_insert_with(|| read_lane(b, base, sources, flips))
    }
}

impl Reload {
    /// With the loads that it stands for. `None` unless each digit of a slot has a distance of its own.
    fn new(function: &Function, factor: Factor) -> Option<(Self, Vec<Value>)> {
        let (bits, digits) = (factor.guest.element.bits(), factor.guest.layout().slots.len());
        let place = |slot: u32| {
            find_place(function, factor.words[(slot * bits / 32) as usize], slot * bits % 32, bits)
        };
        let places: Vec<Place> = (0..1 << digits).map(place).collect::<Option<_>>()?;
        let first = places[0];
        let strides = (0..digits).map(|digit| places[1 << digit].offset.wrapping_sub(first.offset)).collect();
        let reload = Reload { factor, first, strides };
        let is_regular = (0..)
            .zip(&places)
            .all(|(slot, place)| (place.base, place.offset) == (first.base, reload.offset(slot)));
        is_regular.then(|| (reload, places.iter().map(|place| place.load).collect()))
    }

    /// Of a slot in the guest's layout.
    fn offset(&self, slot: u32) -> u32 {
        let strides = (0..).zip(&self.strides).filter(|(digit, _)| slot >> digit & 1 == 1);
        strides.fold(self.first.offset, |offset, (_, &stride)| offset.wrapping_add(stride))
    }

    /// How many elements one load gives: a word's if they are neighbours in an aligned word, and else one.
    fn elements_per_load(&self, from: &Layout, to: &Layout) -> u32 {
        let bytes = self.factor.guest.element.bits() / 8;
        let in_word = &to.slots[..(4 / bytes).ilog2() as usize];
        let fits = |(&digit, &stride): (&Digit, &u32)| {
            position(in_word, digit).map_or(stride % 4 == 0, |bit| stride == bytes << bit)
        };
        let is_whole = in_word.iter().all(|digit| from.slots.contains(digit))
            && from.slots.iter().zip(&self.strides).all(fits);
        if is_whole && self.first.starts_word { 4 / bytes } else { 1 }
    }

    fn build(&self, b: &Builder, lender: &mut Lender) -> Values {
        let (from, to) = (self.factor.guest.layout(), self.factor.wanted.layout());
        let in_lane = |digit| position(&to.lanes, digit).filter(|_| digit != Digit::Copy);
        let sources: Vec<Option<u32>> = from.lanes.iter().copied().map(in_lane).collect();
        let moved = from
            .slots
            .iter()
            .zip(&self.strides)
            .filter_map(|(&digit, &stride)| Some((in_lane(digit)?, stride)));
        let own_offset = moved.fold(b.word(0), |sum, (bit, stride)| {
            b.add(sum, b.mul(b.and(b.shr(b.local_index(), bit), 1), stride))
        });

        let count = self.elements_per_load(&from, &to);
        let bits = count * self.factor.guest.element.bits();
        let access = Access::new(Space::Shared, Size::ALL[(bits / 8).ilog2() as usize], Order::Plain);
        let load = |slot| {
            let cell = cell_at(&to.slots, slot);
            let base = lender.borrow(b, self.first.base, &sources, index_of(&from.lanes, cell));
            let address = b.add(b.add(base, own_offset), self.offset(index_of(&from.slots, cell)));
            (b.load(access, address)[0], 0)
        };
        let pieces: Vec<Piece> = (0..1 << to.slots.len()).step_by(count as usize).map(load).collect();
        pieces.chunks(32 / bits as usize).map(|pieces| join(b, bits, pieces)).collect()
    }
}
