//! Which variables in shared memory the address of each access may come from. The order of the instructions is ignored.

use super::operands::{Named, Register};
use super::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A register that has not settled by then is not followed.
const MAX_ROUNDS: usize = 16;

#[derive(Clone, PartialEq, Eq)]
enum Source {
    /// A number, or a pointer from elsewhere.
    Other,
    Arrays(BTreeSet<usize>),
    Mixed,
}

fn either(one: Option<Source>, other: Option<Source>) -> Option<Source> {
    Some(match (one, other) {
        (None, known) | (known, None) => known?,
        (Some(Source::Arrays(one)), Some(Source::Arrays(other))) => Source::Arrays(&one | &other),
        (Some(Source::Other), Some(Source::Other)) => Source::Other,
        _ => Source::Mixed,
    })
}

fn sum(one: Option<Source>, other: Option<Source>) -> Option<Source> {
    Some(match (one?, other?) {
        (Source::Other, pointer) | (pointer, Source::Other) => pointer,
        _ => Source::Mixed,
    })
}

/// For the origin of each access, the `indices` of its variables.
pub fn reached(
    tree: &Tree,
    routine: &Routine,
    indices: &FxHashMap<VariableId, usize>,
) -> Vec<(u32, Vec<usize>)> {
    let mut sources = FxHashMap::<Register, Source>::default();
    let of = |sources: &FxHashMap<Register, Source>, inst: &Instruction, operand: Option<&Operand>| {
        let Some(&(Operand::Name { name, .. } | Operand::Offset { name, .. })) = operand else {
            return Some(Source::Other);
        };
        match tree.named(inst, name) {
            Ok(Named::Register(register, _)) if !routine.parameters.contains(&register.id) => {
                sources.get(&register).cloned()
            }
            Ok(Named::Variable(id)) if let Some(&index) = indices.get(&id) => {
                Some(Source::Arrays([index].into()))
            }
            _ => Some(Source::Other),
        }
    };
    let has_settled = (0..MAX_ROUNDS).any(|_| {
        let mut has_changed = false;
        for inst in &routine.body {
            let operand = |index| of(&sources, inst, inst.operands.get(index));
            let found = match tree.text(inst.mnemonic).split('.').next().unwrap_or_default() {
                "mov" | "cvta" | "cvt" => operand(1),
                "add" | "sub" | "or" => sum(operand(1), operand(2)),
                "mad" => operand(3),
                "selp" => either(operand(1), operand(2)),
                _ => Some(Source::Other),
            };
            let results = match inst.operands.first() {
                Some(Operand::Vector(all) | Operand::List(all)) => &all[..],
                Some(Operand::Pair(both)) => &both[..],
                _ => inst.operands.get(..1).unwrap_or_default(),
            };
            for result in results {
                let &Operand::Name { name, .. } = result else { continue };
                let Ok(Named::Register(register, _)) = tree.named(inst, name) else { continue };
                if let Some(joined) = either(sources.get(&register).cloned(), found.clone()) {
                    has_changed |= sources.insert(register, joined.clone()) != Some(joined);
                }
            }
        }
        !has_changed
    });
    let arrays = |inst: &Instruction| {
        let address = inst
            .operands
            .iter()
            .find_map(|operand| if let Operand::Brackets(inner) = operand { inner.first() } else { None })?;
        let Source::Arrays(arrays) = of(&sources, inst, Some(address))? else { return None };
        Some((inst.span.start, arrays.into_iter().collect()))
    };
    routine.body.iter().filter(|_| has_settled).filter_map(arrays).collect()
}
