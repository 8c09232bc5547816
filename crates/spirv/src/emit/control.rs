//! Blocks, constructs and guards.

use super::Emitter;
use super::writer::ids;
use anywarp_ir::analysis::{Node, Region, break_from};
use anywarp_ir::{Block, Edge, Error, Instruction, Result, Stage};
use rspirv::dr::Operand;
use rspirv::spirv::{LoopControl, Op, SelectionControl, Word};

/// The SPIR-V side of an IR block.
#[derive(Clone, Default)]
pub struct Join {
    label: Word,
    /// Where its phis are, once it has begun.
    written_at: usize,
    /// The label and the arguments of each edge to it.
    incoming: Vec<(Word, Vec<Word>)>,
}

impl Emitter<'_> {
    pub(super) fn body(&mut self, body: &Region) -> Result<()> {
        let blocks = body.blocks();
        blocks.iter().for_each(|&block| self.joins[block].label = self.w.new_id());
        self.begin(body.first);
        if self.function.stage == Stage::Pixel && self.function.modes.sample_shading {
            self.sample_id();
        }
        self.rest_of(body, None)?;
        match *self.function.blocks[body.last()].terminator.operands() {
            [result] => self.w.statement(Op::ReturnValue, ids(&[self.id(result)])),
            _ => self.w.statement(Op::Return, Vec::new()),
        }
        for Join { written_at, incoming, .. } in blocks.into_iter().map(|block| &self.joins[block]) {
            for (from, args) in incoming {
                args.iter()
                    .enumerate()
                    .for_each(|(index, &arg)| self.w.extend_phi(*written_at, index, arg, *from));
            }
        }
        Ok(())
    }

    fn begin(&mut self, block: Block) {
        self.joins[block].written_at = self.w.begin_block(self.joins[block].label);
        for &param in &self.function.blocks[block].params {
            self.ids[param] = self.w.open_phi(self.shape_of(param));
        }
    }

    /// Notes the edge's arguments, and gives its target's label.
    fn take(&mut self, edge: &Edge) -> Word {
        let incoming = (self.w.current_label(), edge.args.iter().map(|&arg| self.id(arg)).collect());
        self.joins[edge.target].incoming.push(incoming);
        self.joins[edge.target].label
    }

    fn terminate(&mut self, block: Block) {
        let terminator = &self.function.blocks[block].terminator;
        let condition = terminator.condition().map(|condition| self.id(condition));
        let operands: Vec<Word> =
            condition.into_iter().chain(terminator.edges().iter().map(|edge| self.take(edge))).collect();
        self.w
            .statement(if condition.is_some() { Op::BranchConditional } else { Op::Branch }, ids(&operands));
    }

    fn continue_in(&self, label: Word) {
        self.w.statement(Op::Branch, ids(&[label]));
        self.w.begin_block(label);
    }

    fn selection_merge(&self, label: Word) {
        self.w.statement(
            Op::SelectionMerge,
            vec![Operand::IdRef(label), Operand::SelectionControl(SelectionControl::NONE)],
        );
    }

    /// All of a region but the start of its first block and the terminator of its last. `around` has the
    /// tail of the loop whose head it is in, and the block after that loop.
    fn rest_of(&mut self, region: &Region, around: Option<(Block, Block)>) -> Result<()> {
        self.instructions(region.first)?;
        for (before, node, after) in region.constructs() {
            let merge = self.joins[after].label;
            self.nesting += 1;
            match node {
                Node::If(arms) => {
                    self.selection_merge(merge);
                    self.terminate(before);
                    // One arm must still reach the merge.
                    let mut may_break = around;
                    for arm in arms {
                        self.begin(arm.first);
                        self.rest_of(arm, around)?;
                        let edge = self.function.blocks[arm.last()].terminator.edges().first();
                        match edge
                            .zip(may_break)
                            .and_then(|(edge, (tail, after))| break_from(self.function, edge, tail, after))
                        {
                            Some(exit) => {
                                let label = self.take(&exit);
                                self.w.statement(Op::Branch, ids(&[label]));
                                may_break = None;
                            }
                            None => self.terminate(arm.last()),
                        }
                    }
                }
                Node::Loop { head, tail } => {
                    let next_trip = self.w.new_id();
                    self.terminate(before);
                    self.begin(head.first);
                    self.w.statement(
                        Op::LoopMerge,
                        [ids(&[merge, next_trip]), vec![Operand::LoopControl(LoopControl::NONE)]].concat(),
                    );
                    self.continue_in(self.w.new_id());
                    self.rest_of(head, Some((tail.first, after)))?;
                    self.terminate(head.last());
                    self.begin(tail.first);
                    self.rest_of(tail, None)?;
                    self.continue_in(next_trip);
                    self.terminate(tail.last());
                }
            }
            self.nesting -= 1;
            self.begin(after);
            self.instructions(after)?;
        }
        Ok(())
    }

    fn instructions(&mut self, block: Block) -> Result<()> {
        self.pairs.take();
        self.block_start = self.w.new_id();
        for inst in self.function.block_instructions(block) {
            let results = match inst.guard {
                Some(guard) => self.guarded(self.id(guard), inst)?,
                None => self.operation(inst)?,
            };
            if results.len() != inst.results.len() {
                return Err(Error::bug(format!(
                    "`{}` was emitted with the wrong number of results",
                    inst.op
                )));
            }
            inst.results.iter().zip(results).for_each(|(&result, id)| self.ids[result] = id);
        }
        Ok(())
    }

    fn guarded(&self, guard: Word, inst: &Instruction) -> Result<Vec<Word>> {
        let (w, outside) = (self.w, self.w.current_label());
        let (inside, merge) = (w.new_id(), w.new_id());
        self.selection_merge(merge);
        w.statement(Op::BranchConditional, ids(&[guard, inside, merge]));
        w.begin_block(inside);
        let results = self.operation(inst)?;
        self.continue_in(merge);
        let shapes = inst.results.iter().map(|&result| self.shape_of(result));
        Ok(shapes
            .zip(results)
            .map(|(shape, id)| w.op(Op::Phi, shape, &[id, inside, w.constant(shape, 0), outside]))
            .collect())
    }
}
