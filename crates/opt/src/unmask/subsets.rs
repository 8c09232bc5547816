//! Proves that one mask has no lane that another lacks, along every path.
//!
//! A compiler narrows the mask several times with no save in between, and restores it once with an `or`:
//!
//! ```text
//! %outer = and %saved, %a
//! if ... { %inner = and %outer, %b }
//! %left = %inner or %outer, by the path
//! %restored = or %left, %saved              is %saved
//! ```
//!
//! Until that is seen, all later code seems masked, and each branch on a scalar condition seems divergent.

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;

/// The values that one proof may look at.
const MAX_STEPS: u32 = 400;

/// Stays valid while a pass changes instructions but not edges.
pub struct Subsets {
    cfg: Cfg,
    dominators: Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
}

struct Proof<'a> {
    subsets: &'a Subsets,
    function: &'a Function,
    /// The parts and wholes that are proved, or assumed by induction over a loop's trips.
    accepted: Vec<[Value; 2]>,
    steps: u32,
}

impl Subsets {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let mut homes = SecondaryMap::new();
        for &block in &cfg.order {
            function.definitions(block).for_each(|value| homes[value] = Some(block));
        }
        Subsets { dominators: Dominators::new(&cfg), cfg, homes }
    }

    /// Whether `whole` holds wherever `part` does.
    pub fn is_within(&self, function: &Function, part: Value, whole: Value) -> bool {
        Proof { subsets: self, function, accepted: Vec::new(), steps: 0 }.holds(part, whole)
    }
}

impl Proof<'_> {
    fn holds(&mut self, part: Value, whole: Value) -> bool {
        let function = self.function;
        let [part, whole] = [part, whole].map(|value| function.resolve(value));
        // Structuring passes unspecified values on paths that never read them.
        let is_empty = matches!(function.definition(part), Definition::Constant(0) | Definition::Unspecified);
        let is_plain = part == whole || is_empty || function.as_constant(whole) == Some(1);
        if is_plain || self.accepted.contains(&[part, whole]) {
            return true;
        }
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return false;
        }
        if let Definition::Param(block) = function.definition(part) {
            return self.holds_on_each_edge(block, part, whole);
        }
        match function.producer(part).map(|inst| (inst.op, &inst.operands[..])) {
            Some((Op::And, &[x, y])) => self.holds(x, whole) || self.holds(y, whole),
            Some((Op::Or | Op::Xor, &[x, y]) | (Op::Select, &[_, x, y])) => {
                self.holds(x, whole) && self.holds(y, whole)
            }
            _ => false,
        }
    }

    /// `part` is a parameter of `block`.
    fn holds_on_each_edge(&mut self, block: Block, part: Value, whole: Value) -> bool {
        let (Subsets { cfg, dominators, homes }, function) = (self.subsets, self.function);
        let place_of = |value| function.blocks[block].params.iter().position(|&param| param == value);
        let (Some(part_place), whole_place) = (place_of(part), place_of(whole)) else { return false };
        // A `whole` that is defined later would be that of another trip on the edges.
        let is_earlier = match homes[whole] {
            Some(home) => home != block && dominators.dominates(home, block),
            None => matches!(function.definition(whole), Definition::Argument(_)),
        };
        if whole_place.is_none() && !is_earlier {
            return false;
        }
        let before = self.accepted.len();
        self.accepted.push([part, whole]);
        let holds = cfg.distinct_predecessors(block).all(|from| {
            let all = function.blocks[from].terminator.edges().iter();
            let mut edges = all.filter(|edge| edge.target == block).peekable();
            // A pass that is rewriting a block has taken its edges.
            edges.peek().is_some()
                && edges.all(|edge| {
                    self.holds(edge.args[part_place], whole_place.map_or(whole, |place| edge.args[place]))
                })
        });
        if !holds {
            self.accepted.truncate(before);
        }
        holds
    }
}
