//! Local memory, in which the lanes of a part have their words side by side.
//!
//! Most addresses in it are the same in all lanes, and such an access is then one move. It is first checked at the
//! guest's address, which is then clamped for the sake of inactive lanes, and turned into an offset:
//!
//! ```text
//! (address & !3) * lanes + 4 * lane + (address & 3)
//! ```

use super::form::Form;
use super::memory::Request;
use super::word::Word;
use super::{Forms, Selector};
use crate::native::machine::Arithmetic::{Add, And, Mul, Or, Shl, Shr};
use crate::native::machine::{Area, Condition, Reg};
use crate::native::site::Purpose;
use anywarp_ir::*;

impl Selector<'_> {
    pub(super) fn local_access(&mut self, request: &Request, data: &[Reg]) -> Result<Forms> {
        let inst = &self.function.insts[request.members[0]];
        if inst.op.is_atomic() {
            return Err(Error::unsupported("native code has no atomics on local memory").at(inst.origin));
        }
        let alignment = if inst.op.is_unaligned() { 1 } else { request.bytes };
        let mut address = self.b.word(request.address);
        let probe = self.checked(request, Purpose::Probe);
        if probe.site.window.is_some() {
            self.b.add_site(probe, &[]);
            let last = Word::constant(self.function.local_bytes.saturating_sub(request.bytes));
            let clamped = self.b.extreme_word(Condition::Below, address, last);
            address = self.b.arithmetic_by(And, clamped, !(alignment - 1));
        }

        let piece_bytes = alignment.min(4);
        let mut words = vec![Word::default(); request.bytes.div_ceil(4) as usize];
        for byte in (0..request.bytes).step_by(piece_bytes as usize) {
            let (word, shift) = (byte as usize / 4, 8 * (byte % 4));
            let piece_address = self.b.arithmetic_by(Add, address, byte);
            let offset = Form::Word(self.local_offset(piece_address, request.part));
            let purpose = if data.is_empty() { Purpose::Load } else { Purpose::Store };
            let mut draft = self.b.draft(purpose, Area::Local, piece_bytes, 0, offset);
            draft.operands.extend_from_slice(&request.masks);
            if data.is_empty() {
                let loaded = self.b.load(draft)[0];
                let loaded = self.b.word(loaded);
                let placed = self.b.arithmetic_by(Shl, loaded, shift);
                words[word] = self.b.arithmetic(Or, placed, words[word], false);
            } else {
                let whole = self.b.word_of_vector(data[word]);
                let piece = if shift == 0 { whole } else { self.b.arithmetic_by(Shr, whole, shift) };
                let piece = self.b.vector_of(piece);
                self.b.store(draft, &[piece]);
            }
        }
        Ok(words.into_iter().map(Form::Word).collect())
    }

    fn local_offset(&mut self, address: Word, part: usize) -> Word {
        let [word, byte] = [!3, 3].map(|bits| self.b.arithmetic_by(And, address, bits));
        let row = self.b.arithmetic_by(Mul, word, self.b.lanes() as u32);
        let first = part as u32 * self.plan.local_bytes_of_part;
        let column = self.b.word_of_lanes(None, |lane| first + 4 * lane as u32);
        let place = self.b.arithmetic(Add, row, column, true);
        self.b.arithmetic(Add, place, byte, true)
    }
}
