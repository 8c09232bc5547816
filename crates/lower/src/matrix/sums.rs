//! Keeps sums in a unit's layout from one product to the next, also around loops.

use super::relayout::relayout;
use anywarp_ir::analysis::{Cfg, Uniformity};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The two layouts of a product's sums.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Forms {
    pub bits: u32,
    pub guest: Layout,
    pub tiled: Layout,
}

/// Parameters of a block that are a matrix of sums, which it now gets in the tiled layout too.
struct Carried {
    block: Block,
    places: Vec<usize>,
    forms: Forms,
}

#[derive(Default)]
pub struct Sums {
    /// The tiled words that each guest matrix was made from.
    sources: FxHashMap<(Values, Forms), Values>,
    carried: Vec<Carried>,
}

impl Sums {
    pub fn tiled(&self, b: &Builder, words: &[Value], forms: &Forms) -> Values {
        let words: Values = words.iter().map(|&word| b.function().resolve(word)).collect();
        let known = self.sources.get(&(words.clone(), forms.clone())).cloned();
        known.unwrap_or_else(|| relayout(b, forms.bits, &words, &forms.guest, &forms.tiled))
    }

    /// This is dead code if only products use it.
    pub fn untiled(&mut self, b: &Builder, tiled: Values, forms: &Forms) -> Values {
        let words = relayout(b, forms.bits, &tiled, &forms.tiled, &forms.guest);
        self.sources.insert((words.clone(), forms.clone()), tiled);
        words
    }

    /// Follows the results of products along edges. Each block that all lanes reach, and that takes such
    /// a matrix, gets parameters for the tiled one. [`Sums::pass_arguments`] must follow.
    pub fn add_params(
        &mut self,
        function: &mut Function,
        uniformity: &Uniformity,
        mut pending: Vec<(Values, Forms)>,
    ) {
        let cfg = Cfg::new(function);
        let is_whole = |block| {
            cfg.distinct_predecessors(block).chain([block]).all(|block| uniformity.is_convergent(block))
        };
        let edges = cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        let edges: Vec<&Edge> = edges.filter(|edge| is_whole(edge.target)).collect();
        let mut taken = FxHashSet::default();
        while let Some((words, forms)) = pending.pop() {
            for edge in &edges {
                let places = words.iter().map(|word| edge.args.iter().position(|arg| arg == word));
                let Some(places) = places.collect::<Option<Vec<usize>>>() else { continue };
                let params: Values =
                    places.iter().map(|&place| function.blocks[edge.target].params[place]).collect();
                if params.iter().all(|param| !taken.contains(param)) {
                    taken.extend(params.iter().copied());
                    pending.push((params, forms.clone()));
                    self.carried.push(Carried { block: edge.target, places, forms: forms.clone() });
                }
            }
        }
        let carried = std::mem::take(&mut self.carried);
        for Carried { block, places, forms } in &carried {
            let (own, b) =
                (std::mem::take(&mut function.blocks[*block].insts), Builder::new(function, *block));
            let count = (forms.bits << forms.tiled.slots.len()) / 32;
            let words = self.untiled(&b, (0..count).map(|_| b.add_param(*block, Type::I32)).collect(), forms);
            for (&place, word) in places.iter().zip(words) {
                let param = b.function().blocks[*block].params[place];
                b.function_mut().replace(param, word);
            }
            function.blocks[*block].insts.extend(own);
        }
        self.carried = carried;
    }

    pub fn pass_arguments(&self, function: &mut Function) {
        let cfg = Cfg::new(function);
        for Carried { block, places, forms } in &self.carried {
            for from in cfg.distinct_predecessors(*block) {
                let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
                let b = Builder::new(function, from);
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == *block) {
                    let words: Values = places.iter().map(|&place| edge.args[place]).collect();
                    edge.args.extend(self.tiled(&b, &words, forms));
                }
                b.terminate(terminator);
            }
        }
    }
}
