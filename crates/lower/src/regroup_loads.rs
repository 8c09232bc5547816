//! Gives loads the sizes that suit what is known of their addresses.
//!
//! Neighbours that fill an aligned run become one load. A guest's scalar loads arrive word by word:
//!
//! ```text
//! %x = load.global.b32 %base              becomes    %x, %y = load.global.b64 %base
//! %y = load.global.b32 (add %base, 4)
//! ```
//!
//! An address that is only known to be even is mostly in an array of packed blocks, where every second one is misaligned. There a test
//! of the address would only make a warp run both cases.

use crate::unaligned::load_across;
use anywarp_ir::analysis::{Alignments, Cfg};
use anywarp_ir::*;
use anywarp_opt::rewrite;
use rustc_hash::FxHashMap;

/// A load, by its first result.
type Load = Value;

/// An aligned run of bytes. The loads of one run have no write or sync between them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Run {
    access: Access,
    guard: Option<Value>,
    base: Value,
    offset: u64,
    /// How many instructions with an effect, and blocks, lie before it.
    stretch: u32,
}

enum Plan {
    /// It is the part of this run from that word on.
    Part(Run, usize),
    Even,
}

fn plan(function: &Function) -> FxHashMap<Load, Plan> {
    let alignments = Alignments::new(function);
    let mut plans = FxHashMap::default();
    let mut loads = Vec::new();
    let mut stretch = 0;
    for block in Cfg::reachable(function) {
        stretch += 1;
        for inst in function.block_instructions(block) {
            stretch += u32::from(inst.op.has_side_effect());
            let Op::Load(access @ Access { space: Space::Global | Space::Shared, .. }) = inst.op else {
                continue;
            };
            if access.size < Size::B4 || access.order == Order::Coherent {
                continue;
            }
            if !access.unaligned {
                let (base, offset) = function.base_and_offset(inst.operands[0]);
                loads.push((inst.results[0], Run { access, guard: inst.guard, base, offset, stretch }));
            } else if alignments.of(function, inst.operands[0]) == Size::B2 {
                plans.insert(inst.results[0], Plan::Even);
            }
        }
    }

    for size in [Size::B16, Size::B8] {
        let around = |own: &Run| {
            let fits = own.access.size < size && alignments.of(function, own.base) >= size;
            let first = own.offset % u64::from(size.bytes());
            let run = Run { access: Access { size, ..own.access }, offset: own.offset - first, ..*own };
            fits.then_some((run, first as usize / 4))
        };
        loads.retain(|(load, _)| !plans.contains_key(load));
        let mut covered = FxHashMap::<Run, u32>::default();
        for (_, own) in &loads {
            if let Some((run, first)) = around(own) {
                *covered.entry(run).or_default() |= ((1 << own.access.size.words()) - 1) << first;
            }
        }
        for (load, own) in &loads {
            let whole = around(own).filter(|(run, _)| covered[run] == (1 << size.words()) - 1);
            plans.extend(whole.map(|(run, first)| (*load, Plan::Part(run, first))));
        }
    }
    plans
}

pub fn regroup_loads(function: &mut Function) {
    let plans = plan(function);
    if plans.is_empty() {
        return;
    }
    let mut loaded = FxHashMap::<Run, Values>::default();
    rewrite(function, |b, inst| {
        let Op::Load(access) = inst.op else { return None };
        let (address, aligned) = (inst.operands[0], Access { unaligned: false, ..access });
        Some(match *plans.get(&inst.results[0])? {
            Plan::Part(run, first) => {
                let words =
                    loaded.entry(run).or_insert_with(|| b.load(run.access, b.sub(address, 4 * first as u32)));
                words[first..][..inst.results.len()].into()
            }
            Plan::Even if access.size == Size::B4 => {
                let halves = b.in_pieces(Access { size: Size::B2, ..aligned }, 4, address, &[]);
                Values::from_slice(&[b.or(halves[0], b.shl(halves[1], 16))])
            }
            Plan::Even => load_across(b, aligned, address),
        })
    });
}
