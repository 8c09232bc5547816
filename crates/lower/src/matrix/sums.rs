//! Keeps sums in a unit's layout from one product to the next, also around loops.
//!
//! An operation on each element of a matrix gives the same elements in any layout. So it is done in the unit's too, as
//! in this step of a quantised product, where only the scales have to move:
//!
//! ```text
//! total[slot] += float(product[slot]) * row_scale[slot] * column_scale
//! ```
//!
//! Each matrix is built in both layouts, and the one that nothing uses is dead code.

use super::relayout::relayout;
use anywarp_ir::analysis::{Cfg, Uniformity};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far to look for the matrices that an operand is computed from.
const MAX_DEPTH: u32 = 6;

/// The two layouts of a product's sums.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Forms {
    pub bits: u32,
    pub guest: Layout,
    pub tiled: Layout,
}

/// A lane's words in the guest's layout.
type Matrix = (Values, Forms);

/// Parameters of a block that are a matrix of sums, which it now gets in the tiled layout too.
struct Carried {
    block: Block,
    places: Vec<usize>,
    forms: Forms,
}

#[derive(Default)]
pub struct Sums {
    /// The tiled words of each matrix, which are known wherever the guest's are.
    sources: FxHashMap<Matrix, Values>,
    /// For each word of those matrices, the first word.
    owners: FxHashMap<Value, Value>,
    /// The tiled words of other matrices, in the blocks that have needed them.
    moved: FxHashMap<(Block, Matrix), Values>,
    carried: Vec<Carried>,
    /// The matrices that are computed from sums, each by the last of its words to be computed.
    derived: FxHashMap<Value, Matrix>,
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::F32 | Type::F16)
}

/// The operation that gives each of `words`, if it is one that any lane can do for another.
fn common_op(function: &Function, words: &[Value]) -> Option<Op> {
    use Op::*;
    let first = function.producer(words[0])?;
    let is_plain = first.op.is_float_arithmetic()
        || matches!(first.op, Add | Sub | Mul | And | Or | Xor | Shl | Shr | Sar | Bitcast(_) | FNeg | FAbs);
    let types = function.types_of(&first.operands);
    let is_alike = |&word: &Value| {
        function
            .producer(word)
            .is_some_and(|inst| inst.op == first.op && function.types_of(&inst.operands) == types)
    };
    let has_words = types.iter().all(|&ty| is_word(ty)) && is_word(function.type_of(words[0]));
    (is_plain && has_words && words.iter().all(is_alike)).then_some(first.op)
}

fn is_repeated(words: &[Value]) -> bool {
    words.iter().all(|&word| word == words[0])
}

/// [`relayout`] for words of any type.
fn move_words(b: &Builder, bits: u32, words: &[Value], from: &Layout, to: &Layout) -> Values {
    let plain: Values = words.iter().map(|&word| b.bits_of(word)).collect();
    relayout(b, bits, &plain, from, to).into_iter().map(|word| b.bitcast(b.type_of(words[0]), word)).collect()
}

impl Sums {
    pub fn tiled(&mut self, b: &Builder, words: &[Value], forms: &Forms) -> Values {
        self.tiled_within(b, words, forms, MAX_DEPTH)
    }

    fn tiled_within(&mut self, b: &Builder, words: &[Value], forms: &Forms, depth: u32) -> Values {
        let words: Values = words.iter().map(|&word| b.function().resolve(word)).collect();
        let key = (b.block(), (words.clone(), forms.clone()));
        if let Some(known) = self.sources.get(&key.1).or_else(|| self.moved.get(&key)) {
            return known.clone();
        }
        let tiled = if forms.bits != 32 || forms.guest == forms.tiled {
            move_words(b, forms.bits, &words, &forms.guest, &forms.tiled)
        } else if is_repeated(&words) {
            let spread = Layout { slots: Vec::new(), lanes: forms.guest.lanes.clone() };
            move_words(b, 32, &words[..1], &spread, &forms.tiled)
        } else {
            // One operand costs no more to move than the result, and other matrices may be made from it too.
            let is_cheap = |(_, operands): &(Op, Vec<Values>)| {
                operands.iter().filter(|own| !is_repeated(own)).count() == 1
            };
            match self.operation(b, &words).filter(|operation| depth > 0 && is_cheap(operation)) {
                Some(operation) => self.compute(b, operation, forms, depth - 1),
                None => move_words(b, 32, &words, &forms.guest, &forms.tiled),
            }
        };
        self.moved.insert(key, tiled.clone());
        tiled
    }

    /// The operation on whole matrices that gives `words`, and its operands.
    fn operation(&self, b: &Builder, words: &[Value]) -> Option<(Op, Vec<Values>)> {
        let function = b.function();
        let op = common_op(&function, words)?;
        let operands_of = |&word: &Value| {
            Some(function.producer(word)?.operands.iter().map(|&own| function.resolve(own)).collect())
        };
        let mut rows: Vec<Values> = words.iter().map(operands_of).collect::<Option<_>>()?;
        // A compiler orders such operands as it likes, from one element to the next.
        if op.is_commutative() || matches!(op, Op::FAdd(_) | Op::FMul(_) | Op::Fma(_)) {
            let likeness = |x: Value, y: Value| {
                let [one, other] =
                    [x, y].map(|own| (self.owners.get(&own), function.producer(own).map(|inst| inst.op)));
                u32::from(x == y) + u32::from(one.1 == other.1) + 4 * u32::from(one.0 == other.0)
            };
            let [x, y] = [rows[0][0], rows[0][1]];
            for row in &mut rows {
                if likeness(row[0], y) + likeness(row[1], x) > likeness(row[0], x) + likeness(row[1], y) {
                    row.swap(0, 1);
                }
            }
        }
        Some((op, (0..rows[0].len()).map(|index| rows.iter().map(|row| row[index]).collect()).collect()))
    }

    fn compute(
        &mut self,
        b: &Builder,
        (op, operands): (Op, Vec<Values>),
        forms: &Forms,
        depth: u32,
    ) -> Values {
        let tiled: Vec<Values> =
            operands.iter().map(|words| self.tiled_within(b, words, forms, depth)).collect();
        (0..tiled[0].len())
            .map(|slot| b.apply(op, &tiled.iter().map(|words| words[slot]).collect::<Values>()))
            .collect()
    }

    fn record(&mut self, matrix: Matrix, tiled: Values) {
        self.owners.extend(matrix.0.iter().map(|&word| (word, matrix.0[0])));
        self.sources.insert(matrix, tiled);
    }

    pub fn untiled(&mut self, b: &Builder, tiled: Values, forms: &Forms) -> Values {
        let words = move_words(b, forms.bits, &tiled, &forms.tiled, &forms.guest);
        self.record((words.clone(), forms.clone()), tiled);
        words
    }

    /// If `inst` completes a matrix that is computed from sums, computes it in the tiled layout too.
    pub fn follow(&mut self, b: &Builder, inst: &Instruction) {
        let Some(matrix) = inst.results.first().and_then(|result| self.derived.remove(result)) else {
            return;
        };
        if let Some(operation) = self.operation(b, &matrix.0) {
            let tiled = self.compute(b, operation, &matrix.1, MAX_DEPTH);
            self.record(matrix, tiled);
        }
    }

    /// Follows the results of products along edges, and through operations on each element. Each block that all lanes
    /// reach, and that takes such a matrix, gets parameters for the tiled one. [`Sums::follow`] must then see each
    /// instruction, and [`Sums::pass_arguments`] come last.
    pub fn add_params(&mut self, function: &mut Function, uniformity: &Uniformity, mut pending: Vec<Matrix>) {
        let cfg = Cfg::new(function);
        let is_whole = |block| {
            cfg.distinct_predecessors(block).chain([block]).all(|block| uniformity.is_convergent(block))
        };
        let edges = cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        let edges: Vec<&Edge> = edges.filter(|edge| is_whole(edge.target)).collect();
        let users = Users::new(function, &cfg);
        let mut taken = FxHashSet::default();
        let mut take = |words: &[Value]| {
            let is_new = words.iter().all(|word| !taken.contains(word));
            taken.extend(words.iter().copied().filter(|_| is_new));
            is_new
        };
        while let Some((words, forms)) = pending.pop() {
            if let Some(next) = users.of_matrix(function, &words)
                && forms.bits == 32
                && uniformity.is_convergent(next.block)
                && take(&next.words)
            {
                self.derived.insert(next.last, (next.words.clone(), forms.clone()));
                pending.push((next.words, forms.clone()));
            }
            for edge in &edges {
                let places = words.iter().map(|word| edge.args.iter().position(|arg| arg == word));
                let Some(places) = places.collect::<Option<Vec<usize>>>() else { continue };
                let params: Values =
                    places.iter().map(|&place| function.blocks[edge.target].params[place]).collect();
                if take(&params) {
                    pending.push((params, forms.clone()));
                    self.carried.push(Carried { block: edge.target, places, forms: forms.clone() });
                }
            }
        }
        let carried = std::mem::take(&mut self.carried);
        for Carried { block, places, forms } in &carried {
            let params: Values = places.iter().map(|&place| function.blocks[*block].params[place]).collect();
            let own = std::mem::take(&mut function.blocks[*block].insts);
            let b = Builder::new(function, *block);
            let count = (forms.bits << forms.tiled.slots.len()) / 32;
            let tiled = (0..count).map(|_| b.add_param(*block, b.type_of(params[0]))).collect();
            for (param, word) in params.into_iter().zip(self.untiled(&b, tiled, forms)) {
                b.function_mut().replace(param, word);
            }
            function.blocks[*block].insts.extend(own);
        }
        self.carried = carried;
    }

    pub fn pass_arguments(&mut self, function: &mut Function) {
        let cfg = Cfg::new(function);
        for Carried { block, places, forms } in std::mem::take(&mut self.carried) {
            for from in cfg.distinct_predecessors(block) {
                let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
                let b = Builder::new(function, from);
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                    let words: Values = places.iter().map(|&place| edge.args[place]).collect();
                    edge.args.extend(self.tiled(&b, &words, &forms));
                }
                b.terminate(terminator);
            }
        }
    }
}

/// An instruction, by its block, its place there and its first result.
type User = (Block, usize, Value);

/// The instruction that uses each value, or `None` where several do.
struct Users(FxHashMap<Value, Option<User>>);

/// A matrix that one block computes element by element.
struct Derived {
    block: Block,
    words: Values,
    last: Value,
}

impl Users {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut users = FxHashMap::default();
        for &block in &cfg.order {
            for (index, inst) in function.block_instructions(block).enumerate() {
                let user = inst.results.first().map(|&result| (block, index, result));
                for value in inst.uses() {
                    users.entry(value).and_modify(|only| *only = None).or_insert(user);
                }
            }
        }
        Users(users)
    }

    /// The one matrix that is computed from `words`. If they had other uses, both layouts would stay alive.
    fn of_matrix(&self, function: &Function, words: &[Value]) -> Option<Derived> {
        let users: Vec<User> = words.iter().map(|word| *self.0.get(word)?).collect::<Option<_>>()?;
        let results: Values = users.iter().map(|user| user.2).collect();
        let &(block, _, last) = users.iter().max()?;
        let are_distinct = results.iter().collect::<FxHashSet<_>>().len() == results.len();
        let is_one = are_distinct
            && users.iter().all(|user| user.0 == block)
            && common_op(function, &results).is_some();
        is_one.then_some(Derived { block, words: results, last })
    }
}
