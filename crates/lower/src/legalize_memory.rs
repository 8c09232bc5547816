//! Builds the accesses that a device lacks from accesses of one word.

use crate::MemorySupport;
use anywarp_ir::*;
use anywarp_opt::rewrite;
use anywarp_opt::within_word;
use smallvec::smallvec;

pub fn legalize_memory(function: &mut Function, support: MemorySupport) {
    crate::unaligned::lower_unaligned(function);
    rewrite(function, |b, inst| match inst.op {
        Op::Load(access) | Op::Store(access) => {
            let is_native = match access.space {
                _ if access.size == Size::B4 => true,
                Space::Global if access.size > Size::B4 => support.wide_global,
                Space::Global => support.small_global,
                Space::Shared => support.typed_shared,
                Space::Local | Space::Constant | Space::Generic => false,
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
