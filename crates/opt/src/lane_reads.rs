//! Follows the scalars that a guest keeps in the lanes of a vector.
//!
//! A compiler that is out of scalar registers spills them to lanes. A read of such a lane becomes a read of the scalar that
//! was written there, with a parameter wherever the vector has one. `fold_uniform` then drops the shuffle.

use super::rewrite::rewrite_values;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::simplify::lane_write;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many values are looked at for one read of a lane.
const MAX_STEPS: usize = 2048;

struct Scalars {
    cfg: Cfg,
    /// The parameter that holds one lane of a vector's parameter.
    params: FxHashMap<(Value, u64), Value>,
}

pub fn forward_lanes(function: &mut Function) {
    let lane_read = |inst: &Instruction| {
        let lane = function.as_constant(inst.operands[1])? % u64::from(function.warp_width);
        Some((inst.results[0], inst.operands[0], lane))
    };
    let reads: Vec<_> =
        function.instructions().filter(|inst| inst.op == Op::Shuffle).filter_map(lane_read).collect();
    let mut scalars = Scalars { cfg: Cfg::new(function), params: FxHashMap::default() };
    let mut written = FxHashMap::default();
    for (result, vector, lane) in reads {
        written.extend(scalars.of(function, vector, lane).map(|scalar| (result, scalar)));
    }
    if written.is_empty() {
        return;
    }
    rewrite_values(function, |b, inst| {
        let value = b.function().resolve(*written.get(inst.results.first()?)?);
        Some(b.shuffle(value, inst.operands[1]))
    });
}

/// What a lane of a vector comes from, once the writes to other lanes are skipped.
enum Source {
    Scalar(Value),
    /// A vector that is this parameter of this block.
    Param(Value, Block, usize),
}

fn source(function: &Function, mut vector: Value, lane: u64) -> Option<Source> {
    for _ in 0..MAX_STEPS {
        match (lane_write(function, vector), function.definition(vector)) {
            (Some((other, _, rest)), _) if other != lane => vector = rest,
            (Some((_, written, _)), _) => return Some(Source::Scalar(written)),
            (_, Definition::Param(block)) => {
                let place = function.blocks[block].params.iter().position(|&param| param == vector)?;
                return Some(Source::Param(vector, block, place));
            }
            _ => return function.is_literal(vector).then_some(Source::Scalar(vector)),
        }
    }
    None
}

impl Scalars {
    /// A value that equals `vector` in that lane, if on every path it was written there alone.
    fn of(&mut self, function: &mut Function, vector: Value, lane: u64) -> Option<Value> {
        let (mut pending, mut seen) = (vec![vector], FxHashSet::default());
        let mut new_params = Vec::new();
        while let Some(value) = pending.pop() {
            let Source::Param(param, block, place) = source(function, value, lane)? else { continue };
            if !self.params.contains_key(&(param, lane)) && seen.insert(param) {
                pending.extend(self.cfg.arguments(function, block, place));
                new_params.push((param, block, place));
            }
            if seen.len() > MAX_STEPS {
                return None;
            }
        }
        for &(param, block, _) in &new_params {
            self.params.insert((param, lane), function.add_param(block, function.type_of(param)));
        }
        for (_, block, place) in new_params {
            for from in self.cfg.distinct_predecessors(block) {
                let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                    edge.args.extend(self.known(function, edge.args[place], lane));
                }
                function.blocks[from].terminator = terminator;
            }
        }
        self.known(function, vector, lane)
    }

    fn known(&self, function: &Function, vector: Value, lane: u64) -> Option<Value> {
        match source(function, vector, lane)? {
            Source::Scalar(scalar) => Some(scalar),
            Source::Param(param, ..) => self.params.get(&(param, lane)).copied(),
        }
    }
}
