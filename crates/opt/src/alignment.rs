//! Proves the alignment of accesses that the guest allows at any address.

use super::rewrite::rewrite;
use anywarp_ir::analysis::Alignments;
use anywarp_ir::*;

pub fn unaligned_access(op: Op) -> Option<Access> {
    match op {
        Op::Load(access) | Op::Store(access) if access.unaligned => Some(access),
        _ => None,
    }
}

/// Makes an access aligned where its address is known to be, in pieces if that is only so for whole words.
pub fn prove_alignment(function: &mut Function) {
    if !function.instructions().any(|inst| unaligned_access(inst.op).is_some()) {
        return;
    }
    let alignments = Alignments::new(function);
    // Replacing a load gives its results new names, so the addresses are judged first.
    let accesses = function.instructions().filter(|inst| unaligned_access(inst.op).is_some());
    let judged: Vec<Size> = accesses.map(|inst| alignments.of(function, inst.operands[0])).collect();
    let mut judged = judged.into_iter();
    rewrite(function, |b, inst| {
        let access = unaligned_access(inst.op)?;
        let size = judged.next()?.min(access.size);
        let piece = Access { size, unaligned: false, ..access };
        (size >= access.size.min(Size::B4))
            .then(|| b.in_pieces(piece, access.size.bytes(), inst.operands[0], &inst.operands[1..]))
    });
}
