//! Builds the accesses that a device lacks from accesses of one word.

use super::rewrite::rewrite;
use crate::*;
use smallvec::smallvec;

pub fn legalize_memory(function: &mut Function, support: MemorySupport) {
    super::alignment::lower_unaligned(function);
    rewrite(function, |b, inst| match inst.op {
        Op::Load(access) | Op::Store(access) => {
            let is_native = match access.space {
                _ if access.size == Size::B4 => true,
                Space::Global if access.size > Size::B4 => support.wide_global,
                Space::Global => support.small_global,
                Space::Shared => support.typed_shared,
                Space::Local | Space::Constant => false,
            };
            let lower = if access.size > Size::B4 { word_by_word } else { within_word };
            (!is_native).then(|| lower(b, access, inst.operands[0], &inst.operands[1..]))
        }
        Op::AtomicFAdd(space) => {
            let is_native = space == Space::Global && support.global_float_add;
            let mode = FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE };
            let add = |old| b.bits_of(b.fadd(mode, b.bitcast(Type::F32, old), inst.operands[1]));
            (!is_native).then(|| {
                smallvec![b.bitcast(Type::F32, b.atomic_update(space, Type::I32, inst.operands[0], add))]
            })
        }
        _ => None,
    });
}

/// A store of `data`, or a load if there is none.
fn word_by_word(b: &Builder, access: Access, address: Value, data: &[Value]) -> Values {
    b.in_pieces(Access { size: Size::B4, ..access }, access.size.bytes(), address, data)
}

pub fn within_word(b: &Builder, access: Access, address: Value, data: &[Value]) -> Values {
    let word = Access { size: Size::B4, ..access };
    let (word_address, mask) = (b.and(address, -4), (1u32 << (8 * access.size.bytes())) - 1);
    let shift = b.shl(b.and(b.split(address)[0], 3), 3);
    let &[value] = data else { return smallvec![b.and(b.shr(b.load(word, word_address)[0], shift), mask)] };
    let insert = |old| b.or(b.and(old, b.not(b.shl(mask, shift))), b.shl(b.and(value, mask), shift));
    if access.space == Space::Local {
        b.store(word, word_address, insert(b.load(word, word_address)[0]));
    } else {
        // Other lanes may be storing the neighbouring bytes.
        b.atomic_update(access.space, Type::I32, word_address, insert);
    }
    Values::new()
}
