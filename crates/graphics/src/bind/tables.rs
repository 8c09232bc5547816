//! Tables of descriptors that a guest reads through a pointer. Each becomes a bank.

use super::banks::read_word;
use super::buffers::low_half;
use super::trace;
use super::trace::{Follow, Term, Word};
use crate::resource::*;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;

pub fn read_as_banks(function: &mut Function, resources: &Resources) {
    let table_at = |place| {
        resources.list.iter().find(|table| table.kind == ResourceKind::Table && table.locate(place).is_some())
    };
    if resources.list.iter().all(|resource| resource.kind != ResourceKind::Table) {
        return;
    }
    let is_load = |op| matches!(op, Op::Load(Access { space: Space::Global, .. }));
    let mut traced = trace(function, Follow::Pointers, is_load).1.into_iter();
    rewrite_values(function, |b, inst| {
        let (_, sums) = is_load(inst.op).then(|| traced.next())??;
        let [sum] = &sums[..] else { return None };
        let [Term::Word(Word::Fixed(place), _)] = sum[..] else { return None };
        Some(read_word(b, table_at(place)?.index, low_half(b, inst.operands[0], 8)))
    });
    // So that what is added to a table's address is an offset.
    rewrite_values(function, |b, inst| {
        let address =
            b.as_constant(*inst.operands.first()?).filter(|_| inst.op.space() == Some(Space::Constant))?;
        table_at(Place::at(address)).map(|_| b.word(0))
    });
}
