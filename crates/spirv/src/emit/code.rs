//! The words of a module's functions. Nearly all instructions are here, so they are not kept as `rspirv`'s structures.

use rspirv::spirv::{FunctionControl, Op, Word};

/// Appends one instruction. `operands` adds its words after the first.
fn append(words: &mut Vec<Word>, op: Op, operands: impl FnOnce(&mut Vec<Word>)) {
    let start = words.len();
    words.push(op as Word);
    operands(words);
    words[start] |= ((words.len() - start) as Word) << 16;
}

struct Block {
    label: Word,
    /// The operands of each phi, which grow as the edges to the block are met.
    phis: Vec<Vec<Word>>,
    words: Vec<Word>,
}

#[derive(Default)]
pub struct Code {
    finished: Vec<Word>,
    /// Those of the function that is being written.
    blocks: Vec<Block>,
}

impl Code {
    /// Gives the block's number.
    pub fn begin_block(&mut self, label: Word) -> usize {
        self.blocks.push(Block { label, phis: Vec::new(), words: Vec::new() });
        self.blocks.len() - 1
    }

    fn current(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a block has begun")
    }

    pub fn current_label(&self) -> Word {
        self.blocks.last().map_or(0, |block| block.label)
    }

    pub fn push(&mut self, op: Op, operands: impl FnOnce(&mut Vec<Word>)) {
        append(&mut self.current().words, op, operands);
    }

    pub fn open_phi(&mut self, ty: Word, id: Word) {
        self.current().phis.push(vec![ty, id]);
    }

    pub fn extend_phi(&mut self, block: usize, index: usize, value: Word, from: Word) {
        self.blocks[block].phis[index].extend([value, from]);
    }

    /// Makes a function of the blocks that were written so far. Each parameter is a type and an id.
    pub fn finish_function(&mut self, id: Word, result: Word, signature: Word, parameters: &[[Word; 2]]) {
        let all = &mut self.finished;
        append(all, Op::Function, |words| {
            words.extend([result, id, FunctionControl::NONE.bits(), signature])
        });
        for parameter in parameters {
            append(all, Op::FunctionParameter, |words| words.extend(parameter));
        }
        for block in self.blocks.drain(..) {
            append(all, Op::Label, |words| words.push(block.label));
            for phi in block.phis {
                append(all, Op::Phi, |words| words.extend(phi));
            }
            all.extend(block.words);
        }
        append(all, Op::FunctionEnd, |_| ());
    }

    pub fn into_words(self) -> Vec<Word> {
        self.finished
    }
}
