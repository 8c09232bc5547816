//! Builds the accesses whose alignment could not be proved from aligned ones.

use anywarp_ir::*;
use anywarp_opt::{rewrite, unaligned_access};

/// Tests each remaining address. If it is not aligned, a load reads the words around it, and a store goes byte by byte.
pub fn lower_unaligned(function: &mut Function) {
    rewrite(function, |b, inst| {
        let access = Access { unaligned: false, ..unaligned_access(inst.op)? };
        let (address, data, bytes) = (inst.operands[0], &inst.operands[1..], access.size.bytes());
        let across = || match data {
            [] => load_across(b, access, address),
            _ => store_bytes(b, access, address, data),
        };
        // These take no more branches than the test would.
        if bytes == 2 || data.is_empty() && (bytes == 4 || access.space == Space::Local) {
            return Some(across());
        }
        let is_aligned = b.eq(b.and(b.split(address)[0], bytes - 1), 0);
        let is_stray = b.and(b.guard().unwrap_or(b.boolean(true)), b.not(is_aligned));
        Some(b.choose(is_stray, || b.unguarded(across), || b.in_pieces(access, bytes, address, data)))
    });
}

pub fn load_across(b: &Builder, access: Access, address: Value) -> Values {
    let (word, count, bits) =
        (Access { size: Size::B4, ..access }, access.size.words() as u32, 8 * access.size.bytes());
    let (start, shift) = (b.and(address, -4), b.shl(b.and(b.split(address)[0], 3), 3));
    let mut words = b.in_pieces(word, 4 * count, start, &[]);
    words.extend(b.guarded(b.ult(32 * count, b.add(shift, bits)), || b.load(word, b.add(start, 4 * count))));
    let funnel = |pair: &[Value]| b.low(b.shr(b.join(pair), shift));
    words.windows(2).map(|pair| b.field(funnel(pair), 0, bits.min(32), Signedness::Unsigned)).collect()
}

fn store_bytes(b: &Builder, access: Access, address: Value, data: &[Value]) -> Values {
    if access.size == Size::B2 {
        return b.in_pieces(Access { size: Size::B1, ..access }, 2, address, &[data[0], b.shr(data[0], 8)]);
    }
    // A loop, since this is rare and the code should be short.
    let (each, done) = (b.new_block(), b.new_block());
    let (index, place) = (b.add_param(each, Type::I32), b.add_param(each, b.type_of(address)));
    b.jump(Edge::new(each, [b.word(0), address]));
    b.switch_to(each);
    let word = (1u32..)
        .zip(&data[1..])
        .fold(data[0], |word, (number, &later)| b.select(b.ult(index, 4 * number), word, later));
    b.store(Access { size: Size::B1, ..access }, place, b.shr(word, b.shl(index, 3)));
    let again = Edge::new(each, [b.add(index, 1), b.add(place, 1)]);
    b.branch(b.ult(index, access.size.bytes() - 1), again, done);
    b.switch_to(done);
    Values::new()
}
