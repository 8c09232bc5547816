//! Follows the scalars that a guest keeps in the lanes of a vector.

use super::rewrite::rewrite_values;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::simplify::lane_write;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many values are looked at for one read of a lane.
const MAX_STEPS: usize = 2048;

/// Reads a lane of what was written to it, if that is the same value on every path.
pub fn forward_lanes(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut written = FxHashMap::default();
    for inst in function.instructions().filter(|inst| inst.op == Op::Shuffle) {
        let lane = function.as_constant(inst.operands[1]).map(|lane| lane % u64::from(function.warp_width));
        written.extend(
            lane.and_then(|lane| only_write(function, &cfg, inst.operands[0], lane))
                .map(|value| (inst.results[0], value)),
        );
    }
    rewrite_values(function, |b, inst| {
        let value = b.function().resolve(*written.get(inst.results.first()?)?);
        Some(b.shuffle(value, inst.operands[1]))
    });
}

fn only_write(function: &Function, cfg: &Cfg, whole: Value, lane: u64) -> Option<Value> {
    let (mut pending, mut seen, mut found) = (vec![whole], FxHashSet::default(), None);
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        match (lane_write(function, value), function.definition(value)) {
            _ if seen.len() > MAX_STEPS => return None,
            (Some((other, _, rest)), _) if other != lane => pending.push(rest),
            (Some((_, written, _)), _) if *found.get_or_insert(written) == written => {}
            (_, Definition::Param(block)) => {
                let index = function.blocks[block].params.iter().position(|&param| param == value)?;
                pending.extend(cfg.arguments(function, block, index));
            }
            _ => return None,
        }
    }
    found
}
