//! Moves a matrix from one layout to another, with one shuffle for each word that a lane gains.

use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// An element, as a word and its first bit there.
pub type Piece = (Value, u32);

pub fn piece(words: &[Value], bits: u32, slot: u32) -> Piece {
    (words[(slot * bits / 32) as usize], slot * bits % 32)
}

/// A word that starts with these elements. Any bits after them are unspecified.
pub fn join(b: &Builder, bits: u32, pieces: &[Piece]) -> Value {
    let places = || pieces.iter().zip((0..32).step_by(bits as usize));
    if places().all(|(&piece, place)| piece == (pieces[0].0, place)) {
        return pieces[0].0;
    }
    places().fold(b.word(0), |joined, (&(word, first), place)| {
        let moved = if first < place { b.shl(word, place - first) } else { b.shr(word, first - place) };
        b.or(joined, b.and(moved, u32::MAX >> (32 - bits) << place))
    })
}

/// Every element whose numbers have no other digits than these.
fn cells(digits: &[Digit]) -> impl Iterator<Item = Cell> {
    (0..1 << digits.len()).map(|index| cell_at(digits, index))
}

fn has(cell: Cell, digit: Digit) -> bool {
    index_of(&[digit], cell) == 1
}

pub fn position(digits: &[Digit], digit: Digit) -> Option<u32> {
    digits.iter().position(|&own| own == digit).map(|position| position as u32)
}

/// Among the words that differ in some digits, chooses by a bit of the lane's number for each. Where the
/// flag is set, that bit counts the other way round.
fn choose(b: &Builder, words: &FxHashMap<Cell, Value>, cell: Cell, choices: &[(Digit, u32, bool)]) -> Value {
    let Some((&(digit, bit, is_inverse), rest)) = choices.split_first() else { return words[&cell] };
    let sides = [cell, merge_cells(cell, digit.cell())].map(|cell| choose(b, words, cell, rest));
    let is_set = b.ne(b.and(b.local_index(), 1u32 << bit), 0);
    b.select(is_set, sides[usize::from(!is_inverse)], sides[usize::from(is_inverse)])
}

/// `value` in the lane whose number has, from its lowest bit, these bits of this lane's, with `flips` inverted.
pub fn read_lane(b: &Builder, value: Value, sources: &[Option<u32>], flips: u32) -> Value {
    if flips == 0 && (0..).zip(sources).all(|(bit, &source)| source == Some(bit)) {
        return value;
    }
    let mut masks = std::collections::BTreeMap::<i32, u32>::new();
    for (bit, source) in (0..).zip(sources) {
        source.iter().for_each(|&source| *masks.entry(bit - source as i32).or_default() |= 1 << bit);
    }
    let lane = masks.into_iter().fold(b.word(0), |lane, (distance, mask)| {
        let own = b.local_index();
        b.or(lane, b.and(if distance < 0 { b.shr(own, -distance) } else { b.shl(own, distance) }, mask))
    });
    b.shuffle(value, b.xor(lane, flips))
}

/// The words of a matrix of `bits`-bit elements in the layout `to`. A digit that one layout lacks counts
/// as a copy in the other.
pub fn relayout(b: &Builder, bits: u32, words: &[Value], from: &Layout, to: &Layout) -> Values {
    let among = |digits: &[Digit], others: &[Digit]| -> Vec<Digit> {
        digits.iter().copied().filter(|digit| *digit != Digit::Copy && others.contains(digit)).collect()
    };
    let (leaving, arriving) = (among(&from.slots, &to.lanes), among(&to.slots, &from.lanes));
    // Elements that stay in one lane travel in one word, as far as they fit.
    let staying = among(&from.slots, &to.slots);
    let (in_word, across_words) = staying.split_at(staying.len().min((32 / bits).ilog2() as usize));
    let pack = |cell| {
        let slots = cells(in_word).map(|part| index_of(&from.slots, merge_cells(cell, part)));
        (cell, join(b, bits, &slots.map(|slot| piece(words, bits, slot)).collect::<Vec<_>>()))
    };
    let offers: FxHashMap<Cell, Value> = cells(&[across_words, &leaving].concat()).map(pack).collect();

    // A lane offers one word to a shuffle, but its readers want several. So each leaving digit takes a bit
    // of the offering lane as its partner: copies offer one side each, and an arriving digit's sides take turns.
    let copies = (0..).zip(&from.lanes).filter(|(_, digit)| !to.has(**digit)).map(|(bit, _)| bit);
    let partners = copies.chain(arriving.iter().filter_map(|&digit| position(&from.lanes, digit)));
    let pairs: Vec<(Digit, u32)> = leaving.iter().copied().zip(partners).collect();
    let partner_of = |bit| pairs.iter().find(|pair| pair.1 == bit).map(|pair| pair.0);
    let sources: Vec<Option<u32>> = (0..)
        .zip(&from.lanes)
        .map(|(bit, &digit)| match partner_of(bit) {
            Some(partner) => position(&to.lanes, partner),
            None if to.has(digit) => position(&to.lanes, digit),
            None => Some(bit),
        })
        .collect();
    let rounds = [across_words, &arriving].concat();
    let exchange = |round| {
        let turns: Vec<_> =
            pairs.iter().map(|&(digit, bit)| (digit, bit, has(round, from.lanes[bit as usize]))).collect();
        let offer = choose(b, &offers, cell_at(across_words, index_of(across_words, round)), &turns);
        (round, read_lane(b, offer, &sources, index_of(&from.lanes, round)))
    };
    let received: FxHashMap<Cell, Value> = cells(&rounds).map(exchange).collect();

    let taking_turns: Vec<(Digit, u32)> = (pairs.iter())
        .filter_map(|&(digit, bit)| Some((from.lanes[bit as usize], position(&to.lanes, digit)?)))
        .filter(|(digit, _)| arriving.contains(digit))
        .collect();
    let fixed: Vec<Digit> =
        rounds.iter().copied().filter(|&digit| taking_turns.iter().all(|pair| pair.0 != digit)).collect();
    let in_order = |cell| {
        let turns: Vec<_> = taking_turns.iter().map(|&(digit, bit)| (digit, bit, has(cell, digit))).collect();
        choose(b, &received, cell_at(&fixed, index_of(&fixed, cell)), &turns)
    };
    let ordered: Vec<Value> = cells(&rounds).map(in_order).collect();
    let pieces: Vec<Piece> = cells(&to.slots)
        .map(|cell| (ordered[index_of(&rounds, cell) as usize], bits * index_of(in_word, cell)))
        .collect();
    pieces.chunks(32 / bits as usize).map(|pieces| join(b, bits, pieces)).collect()
}
