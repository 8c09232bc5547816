//! Brings words back from local memory, so that later passes can follow them.
//!
//! Each word with a fixed address gets a variable. A load reads that, unless a store at a computed
//! address may have come between. A store stays only if a load that stays may read it. A call counts as a load and a store
//! of every word. Only a kernel can be treated, since a function does not know what its callers keep there.

use super::promote_variables;
use super::rewrite::rewrite;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use smallvec::smallvec;
use std::ops::Range;

/// This bounds the work for each block.
const MAX_WORDS: usize = 4096;

/// An access, by the numbers of the tracked words that it may touch.
struct Touch {
    words: Range<usize>,
    /// It covers exactly those words.
    is_exact: bool,
    is_load: bool,
    is_store: bool,
    /// It leaves nothing of what they held, in any lane.
    overwrites: bool,
}

/// The addresses of the tracked words, ascending.
struct Words(Vec<u64>);

/// The bytes that an access may touch, and whether it touches all of them, in whole words.
fn extent(function: &Function, inst: &Instruction) -> Option<(Range<u64>, bool)> {
    let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
    let known = function.known(inst.operands[0]);
    let is_exact = known.constant().is_some_and(|start| start % 4 == 0) && access.size >= Size::B4;
    (access.space == Space::Local)
        .then(|| (known.certain..known.possible + u64::from(access.size.bytes()), is_exact))
}

impl Words {
    fn touch(&self, function: &Function, inst: &Instruction) -> Option<Touch> {
        if inst.op.is_call() {
            return Some(Touch {
                words: 0..self.0.len(),
                is_exact: false,
                is_load: true,
                is_store: true,
                overwrites: false,
            });
        }
        let (bytes, is_exact) = extent(function, inst)?;
        let words = self.0.partition_point(|word| word + 4 <= bytes.start)
            ..self.0.partition_point(|&word| word < bytes.end);
        let (is_exact, is_load) =
            (is_exact && 4 * words.len() as u64 == bytes.end - bytes.start, matches!(inst.op, Op::Load(_)));
        Some(Touch {
            words,
            is_exact,
            is_load,
            is_store: !is_load,
            overwrites: is_exact && !is_load && inst.guard.is_none(),
        })
    }
}

/// Repeats [`promote_locals`] while that finds addresses that were stored, and gives up memory that is left unused.
pub fn promote_variables_in_memory(function: &mut Function) {
    const MAX_ROUNDS: usize = 8;
    let accesses = |function: &Function| {
        function
            .instructions()
            .filter(|inst| inst.op.space() == Some(Space::Local) || inst.op.is_call())
            .count()
    };
    let mut left = accesses(function);
    for _ in 0..MAX_ROUNDS {
        promote_locals(function, function.local_bytes);
        super::clean_up(function);
        if std::mem::replace(&mut left, accesses(function)) == left || left == 0 {
            break;
        }
    }
    if left == 0 {
        function.local_bytes = 0;
    }
}

/// Accesses from `limit` on are left to fault.
pub fn promote_locals(function: &mut Function, limit: u32) {
    rewrite(function, |b, inst| {
        let (Op::Load(access @ Access { space: Space::Local, .. })
        | Op::Store(access @ Access { space: Space::Local, .. })) = inst.op
        else {
            return None;
        };
        let start = b.as_constant(inst.operands[0]).filter(|start| start | 3 < limit.into())?;
        (access.size < Size::B4 && start.is_multiple_of(access.size.bytes().into())).then(|| {
            within_word(b, Access { unaligned: false, ..access }, inst.operands[0], &inst.operands[1..])
        })
    });
    let exact =
        function.instructions().filter_map(|inst| extent(function, inst)).filter(|(_, is_exact)| *is_exact);
    let addresses = exact.flat_map(|(bytes, _)| bytes.step_by(4)).filter(|word| word + 4 <= limit.into());
    let words =
        Words(addresses.collect::<std::collections::BTreeSet<_>>().into_iter().take(MAX_WORDS).collect());
    let is_atomic = |inst: &Instruction| inst.op.is_atomic() && inst.op.space() == Some(Space::Local);
    if words.0.is_empty() || function.instructions().any(is_atomic) {
        return;
    }
    let cfg = Cfg::new(function);
    let touches = |block: Block| {
        let touch = |&id: &Inst| Some((id, words.touch(function, &function.insts[id])?));
        function.blocks[block].insts.iter().filter_map(touch).collect::<Vec<_>>()
    };
    let touches: Vec<_> = cfg.order.iter().map(|&block| (block, touches(block))).collect();

    let mut staying = FxHashSet::default();
    let onward = touches.iter().map(|(block, touches)| (*block, touches.iter()));
    spread(
        words.0.len(),
        onward,
        |block| function.successors(block).collect(),
        |stale, (id, touch)| {
            if !touch.is_exact || touch.is_load && stale.contains_any_in_range(touch.words.clone()) {
                staying.insert(*id);
            }
            if touch.overwrites || !touch.is_exact && touch.is_store {
                stale.set_range(touch.words.clone(), !touch.is_exact);
            }
        },
    );
    let backward = touches.iter().rev().map(|(block, touches)| (*block, touches.iter().rev()));
    spread(
        words.0.len(),
        backward,
        |block| cfg.distinct_predecessors(block).collect(),
        |read, (id, touch)| {
            if touch.is_store && read.contains_any_in_range(touch.words.clone()) {
                staying.insert(*id);
            }
            if touch.overwrites || touch.is_load && staying.contains(id) {
                read.set_range(touch.words.clone(), touch.is_load);
            }
        },
    );

    // Replacing a load can make a later address fixed, so each access is taken as it was judged.
    let mut judged = touches.into_iter().flat_map(|(_, touches)| touches);
    let variables: Vec<Variable> = words.0.iter().map(|_| function.variables.push(Type::I32)).collect();
    rewrite(function, |b, inst| {
        if inst.op.space() != Some(Space::Local) && !inst.op.is_call() {
            return None;
        }
        let (id, touch) = judged.next()?;
        let (variables, stays) = (&variables[touch.words], staying.contains(&id));
        if touch.is_load {
            return (!stays).then(|| variables.iter().map(|&variable| b.get(variable)).collect());
        }
        for (&variable, &value) in variables.iter().zip(&inst.operands[1..]).filter(|_| touch.is_exact) {
            b.set(variable, inst.guard.map_or(value, |guard| b.select(guard, value, b.get(variable))));
        }
        (!stays || is_void_store(&b.function(), inst)).then(Values::new)
    });
    promote_variables(function);
}

/// A store of unspecified words, with which a front end says that they are dead.
fn is_void_store(function: &Function, inst: &Instruction) -> bool {
    let is_unspecified = |&value: &Value| function.definition(value) == Definition::Unspecified;
    matches!(inst.op, Op::Store(Access { space: Space::Local, .. }))
        && inst.operands[1..].iter().all(is_unspecified)
}

/// For a function that [`promote_locals`] cannot treat.
pub fn remove_void_stores(function: &mut Function) {
    rewrite(function, |b, inst| is_void_store(&b.function(), inst).then(Values::new));
}

/// Carries a set of words from block to block, through `step`, until no block's set grows.
fn spread<T>(
    words: usize,
    blocks: impl Iterator<Item = (Block, impl Iterator<Item = T>)> + Clone,
    next: impl Fn(Block) -> Vec<Block>,
    mut step: impl FnMut(&mut FixedBitSet, T),
) {
    let mut sets = SecondaryMap::<Block, _>::with_default(FixedBitSet::with_capacity(words));
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (block, touches) in blocks.clone() {
            let mut set = sets[block].clone();
            touches.for_each(|touch| step(&mut set, touch));
            for other in next(block) {
                has_grown |= !set.is_subset(&sets[other]);
                sets[other].union_with(&set);
            }
        }
    }
}

/// An access of less than a word, as one of the whole word: a store of `data`, or a load if there is none.
pub fn within_word(b: &Builder, access: Access, address: Value, data: &[Value]) -> Values {
    let word = Access { size: Size::B4, ..access };
    let (word_address, mask) = (b.and(address, -4), (1u32 << (8 * access.size.bytes())) - 1);
    let shift = b.shl(b.and(b.split(address)[0], 3), 3);
    let &[value] = data else { return smallvec![b.and(b.shr(b.load(word, word_address)[0], shift), mask)] };
    let insert = |old| b.or(b.and(old, b.not(b.shl(mask, shift))), b.shl(b.and(value, mask), shift));
    if access.space == Space::Local {
        b.store(word, word_address, insert(b.load(word, word_address)[0]));
    } else {
        // Other lanes may be storing the neighbouring bytes.
        b.atomic_update(access.space, Type::I32, word_address, insert);
    }
    Values::new()
}
