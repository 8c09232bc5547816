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
        Op::AtomicFAdd(sum) => {
            Some(smallvec![atomic_sum(b, support, sum, inst.operands[0], inst.operands[1])?])
        }
        _ => None,
    });
}

/// A store of `data`, or a load if there is none.
fn word_by_word(b: &Builder, access: Access, address: Value, data: &[Value]) -> Values {
    b.in_pieces(Access { size: Size::B4, ..access }, access.size.bytes(), address, data)
}

/// `None` if the device's own will do.
fn atomic_sum(
    b: &Builder,
    support: MemorySupport,
    sum: AtomicSum,
    address: Value,
    term: Value,
) -> Option<Value> {
    let container = b.type_of(term);
    let (op, t) = sum.form(container);
    let add = |old| b.bits_of(b.apply(op, &[old, term].map(|bits| b.bitcast(t, bits))));
    let native = support.global_float_add[usize::from(t == Type::F64)].filter(|_| sum.space == Space::Global);
    match native {
        Some(denormals) if denormals == sum.denormals => None,
        Some(Denormals::Flush) if t == Type::F32 => Some(sum_beside_flushing(b, address, term, add)),
        _ => Some(b.atomic_update(sum.space, container, address, add)),
    }
}

/// A sum that keeps denormals, on a device whose own flushes them. That makes no difference unless the term is tiny.
fn sum_beside_flushing(b: &Builder, address: Value, term: Value, add: impl FnOnce(Value) -> Value) -> Value {
    /// A denormal is lost in the rounded sum with a term of this size, and that sum is no denormal.
    const LEAST_SAFE: f64 = 1.0 / (1u128 << 100) as f64;
    let space = Space::Global;
    let magnitude = b.and(term, Type::F32.sign_bit() - 1);
    let is_tiny = b.ult(magnitude, Type::F32.float_bits(LEAST_SAFE));
    let by_exchanges = || {
        let (attempt, done) = (b.new_block(), b.new_block());
        let expected = b.add_param(attempt, Type::I32);
        // A term of zero changes no number but -0, so one attempt is then enough.
        b.jump(Edge::new(attempt, [b.constant(Type::I32, Type::F32.sign_bit())]));
        b.switch_to(attempt);
        let found = b.compare_exchange(space, address, expected, add(expected));
        let is_done = b.or(b.eq(found, expected), b.eq(magnitude, 0));
        b.branch(is_done, done, Edge::new(attempt, [found]));
        b.switch_to(done);
        smallvec![found]
    };
    let at_once =
        || smallvec![b.atomic_fadd(AtomicSum { space, denormals: Denormals::Flush }, address, term)];
    let needs_exchanges = b.and(b.guard().unwrap_or(b.boolean(true)), is_tiny);
    b.choose(needs_exchanges, || b.unguarded(by_exchanges), at_once)[0]
}
