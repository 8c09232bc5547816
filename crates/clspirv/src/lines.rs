//! A module's line information: `OpLine`, the scopes of `OpenCL.DebugInfo.100`, and the text of `OpSource`.

use crate::Module;
use crate::binary::{Binary, Id, Instruction};
use anywarp_ir::SourceFrame;
use rspirv::spirv::{Op, SourceLanguage};

/// What clang calls a source that it reads from a pipe, and what reports call it.
const PIPED_FILE: &str = "<stdin>";
const SHOWN_FILE: &str = "<source>";

const DEBUG_SET: &str = "OpenCL.DebugInfo.100";
// Its instructions.
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const LEXICAL_BLOCK_DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const INLINED_AT: u32 = 25;

/// Of scopes and of inlined calls, which a damaged module may link in a circle.
const MAX_DEPTH: usize = 64;
/// An instruction has fewer than 2^16 words.
const MAX_PIECE_BYTES: usize = 1 << 17;

impl Module {
    /// Where the instruction at an offset came from, with each call that the compiler inlined on the way.
    pub fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        let Some(index) = self.binary.index_of(offset) else { return Vec::new() };
        let earlier = (0..index).rev().map(|index| self.binary.at(index));
        let mut in_block = earlier.take_while(|inst| inst.op != Op::Label);
        let line = in_block.clone().find(|inst| matches!(inst.op, Op::Line | Op::NoLine));
        let scope =
            in_block.find_map(|inst| self.debug(inst).filter(|(kind, _)| matches!(*kind, SCOPE | NO_SCOPE)));
        let scope = scope.map(|(_, operands)| operands);
        let innermost = line.and_then(|line| {
            let function = scope.and_then(|scope| self.debug_function(scope.id(0).ok()?));
            let name = function.and_then(|function| self.string(function.id(0).ok()?));
            self.frame(name, line.id(0).ok()?, line.word(1).ok()?, line.word(2).ok()?)
        });
        let call = |id: anywarp_ir::Result<Id>| self.debug_global(id.ok()?, INLINED_AT);
        let calls =
            std::iter::successors(scope.and_then(|scope| call(scope.id(1))), |inner| call(inner.id(2)));
        let callers = calls.take(MAX_DEPTH).filter_map(|call| self.caller(call));
        innermost.into_iter().chain(callers).filter(|frame| frame.line > 0).collect()
    }

    /// The number and the operands of an instruction of the debug set.
    fn debug<'a>(&self, inst: Instruction<'a>) -> Option<(u32, Instruction<'a>)> {
        let is_debug = inst.op == Op::ExtInst && self.global(inst.id(0).ok()?).ok()?.text(0).0 == DEBUG_SET;
        is_debug.then_some((inst.word(1).ok()?, inst.without_first(2)))
    }

    fn debug_global(&self, id: Id, wanted: u32) -> Option<Instruction<'_>> {
        self.debug(self.global(id).ok()?).filter(|&(kind, _)| kind == wanted).map(|(_, operands)| operands)
    }

    /// The one that a scope lies in.
    fn debug_function(&self, scope: Id) -> Option<Instruction<'_>> {
        let parent = |&scope: &Id| match self.debug(self.global(scope).ok()?)? {
            (LEXICAL_BLOCK, block) => block.id(3).ok(),
            (LEXICAL_BLOCK_DISCRIMINATOR, block) => block.id(2).ok(),
            _ => None,
        };
        self.debug_global(std::iter::successors(Some(scope), parent).take(MAX_DEPTH).last()?, FUNCTION)
    }

    fn caller(&self, call: Instruction) -> Option<SourceFrame> {
        let function = self.debug_function(call.id(1).ok()?)?;
        let (_, source) = self.debug(self.global(function.id(2).ok()?).ok()?)?;
        self.frame(self.string(function.id(0).ok()?), source.id(0).ok()?, call.word(0).ok()?, 0)
    }

    fn string(&self, id: Id) -> Option<String> {
        self.global(id).ok().filter(|inst| inst.op == Op::String).map(|inst| inst.text(0).0)
    }

    fn frame(&self, function: Option<String>, file: Id, line: u32, column: u32) -> Option<SourceFrame> {
        let path = self.string(file)?;
        let mut frame = SourceFrame::new(
            function,
            if path.ends_with(PIPED_FILE) { SHOWN_FILE } else { &path },
            line,
            column,
        );
        frame.text = self
            .source(file)
            .and_then(|text| Some(text.lines().nth(line.checked_sub(1)? as usize)?.to_owned()));
        Some(frame)
    }

    fn source(&self, file: Id) -> Option<String> {
        let all = self.binary.range(0..self.binary.count());
        let mut pieces = all.skip_while(|inst| inst.op != Op::Source || inst.id(2).ok() != Some(file));
        let first = pieces.next()?.text(3).0;
        Some(
            pieces
                .take_while(|inst| inst.op == Op::SourceContinued)
                .fold(first, |text, piece| text + &piece.text(0).0),
        )
    }
}

fn with_text(op: Op, operands: &[u32], text: &str) -> Vec<u8> {
    let text_words = text.len() / 4 + 1;
    let first = (1 + operands.len() + text_words) << 16 | op as usize;
    let mut bytes: Vec<u8> =
        [first as u32].iter().chain(operands).flat_map(|word| word.to_le_bytes()).collect();
    bytes.extend(text.bytes().chain(std::iter::repeat(0)).take(4 * text_words));
    bytes
}

/// Adds the text that clang read from a pipe to the module that it made of it, if that has lines.
pub fn embed_source(code: &mut Vec<u8>, mut text: &str) -> Option<()> {
    let binary = Binary::read(code).ok()?;
    let mut all = binary.range(0..binary.count());
    let file = all.find(|inst| inst.op == Op::String && inst.text(0).0.ends_with(PIPED_FILE))?;
    let place = all.find(|inst| inst.op != Op::String)?.offset as usize;
    let mut added = with_text(Op::Source, &[SourceLanguage::OpenCL_C as u32, 0, file.result.0], "");
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(MAX_PIECE_BYTES));
        added.extend(with_text(Op::SourceContinued, &[], piece));
    }
    code.splice(place..place, added);
    Some(())
}
