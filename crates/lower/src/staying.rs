//! Simplifies what a loop passes to its next trip, by what is known of the lanes that stay.
//!
//! Structuring gives a loop with several exits a single one, and a flag that says which was taken. The loop's other
//! values then have a choice for each exit too, though no lane that leaves needs them. Under predication each choice
//! is an instruction, and makes a uniform counter vary.
//!
//! ```text
//! %flag = select %escapes, 1, 0                       %flag = select %escapes, 1, 0
//! %next = select %escapes, %k, %k + 1       becomes
//! branch %flag == 0, loop(%next), out                 branch %flag == 0, loop(%k + 1), out
//! ```

use anywarp_ir::analysis::Node;
use anywarp_ir::*;
use anywarp_opt::structure;
use rustc_hash::FxHashMap;

/// How many choices deep a flag is followed.
const MAX_DEPTH: u32 = 16;

/// The last blocks of the arms that meet at each block.
type Joins = FxHashMap<Block, [Block; 2]>;

/// What holds in each lane that stays in one loop.
struct Staying<'a> {
    function: &'a mut Function,
    joins: &'a Joins,
    truths: FxHashMap<Value, bool>,
    /// The arm by which they came to a block.
    arms: FxHashMap<Block, usize>,
    simplified: FxHashMap<Value, Value>,
}

pub fn simplify_staying(function: &mut Function) -> Result<()> {
    let body = structure(function)?;
    let constructs = body.all_constructs();
    let join = |&(_, node, after): &(Block, &Node, Block)| match node {
        Node::If(arms) => Some((after, arms.each_ref().map(|arm| arm.last()))),
        Node::Loop { .. } => None,
    };
    let joins = &constructs.iter().filter_map(join).collect();
    for (_, node, _) in constructs {
        let Node::Loop { head, tail } = node else { continue };
        let Terminator::Branch(condition, edges) = function.blocks[head.last()].terminator.clone() else {
            continue;
        };
        let (truths, arms, simplified) = Default::default();
        let mut staying = Staying { function, joins, truths, arms, simplified };
        staying.assume(condition, (edges[0].target == tail.first).into(), MAX_DEPTH);
        let nexts = staying.arguments(tail.last()).clone();
        *staying.arguments(tail.last()) = nexts.into_iter().map(|next| staying.simplify(next)).collect();
    }
    Ok(())
}

impl Staying<'_> {
    /// Those of the jump that ends a block.
    fn arguments(&mut self, block: Block) -> &mut Values {
        &mut self.function.blocks[block].terminator.edges_mut()[0].args
    }

    /// If `value` is a parameter where two arms meet: that block, and what each arm passes.
    fn sources(&self, value: Value) -> Option<(Block, [Value; 2])> {
        let Definition::Param(block) = self.function.definition(value) else { return None };
        let index = self.function.blocks[block].params.iter().position(|&param| param == value)?;
        let passed = |arm: Block| self.function.blocks[arm].terminator.edges()[0].args[index];
        Some((block, self.joins.get(&block)?.map(passed)))
    }

    /// The one of two choices that can be `number`, if the other cannot.
    fn only_choice(&self, choices: [Value; 2], number: u64) -> Option<usize> {
        (0..2).find(|&side| self.function.as_constant(choices[1 - side]).is_some_and(|other| other != number))
    }

    fn assume(&mut self, value: Value, number: u64, depth: u32) {
        let Some(depth) = depth.checked_sub(1) else { return };
        let is_truth = self.function.type_of(value) == Type::Bool;
        if is_truth && self.truths.insert(value, number == 1).is_some() {
            return;
        }
        if let Some((block, sources)) = self.sources(value)
            && let Some(side) = self.only_choice(sources, number)
        {
            self.arms.insert(block, side);
            return self.assume(sources[side], number, depth);
        }
        let Some((op, operands)) = self.function.producer(value).map(|inst| (inst.op, inst.operands.clone()))
        else {
            return;
        };
        match (op, &operands[..], number) {
            (Op::Select, &[condition, then, otherwise], _)
                if let Some(side) = self.only_choice([then, otherwise], number) =>
            {
                self.assume(condition, (side == 0).into(), depth);
                self.assume(operands[1 + side], number, depth);
            }
            (Op::Eq, &[x, y], 1) | (Op::Ne, &[x, y], 0)
                if let Some(constant) = self.function.as_constant(y) =>
            {
                self.assume(x, constant, depth);
            }
            (Op::Not, &[x], _) if is_truth => self.assume(x, 1 - number, depth),
            (Op::And, _, 1) | (Op::Or, _, 0) if is_truth => {
                operands.iter().for_each(|&x| self.assume(x, number, depth))
            }
            _ => {}
        }
    }

    fn simplify(&mut self, value: Value) -> Value {
        if let Some(&known) = self.simplified.get(&value) {
            return known;
        }
        let simpler = if let Some([condition, then, otherwise]) = self.function.operands_of(Op::Select, value)
            && let Some(&holds) = self.truths.get(&condition)
        {
            self.simplify(if holds { then } else { otherwise })
        } else if let Some((block, sources)) = self.sources(value)
            && let Some(&side) = self.arms.get(&block)
        {
            let (ty, source, arms) =
                (self.function.type_of(value), self.simplify(sources[side]), self.joins[&block]);
            let unspecified = self.function.unspecified(ty);
            self.arguments(arms[side]).push(source);
            self.arguments(arms[1 - side]).push(unspecified);
            self.function.add_param(block, ty)
        } else {
            value
        };
        self.simplified.insert(value, simpler);
        simpler
    }
}
