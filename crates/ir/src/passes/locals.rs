//! Brings spilled words back from local memory, so that later passes can follow them.

use super::promote_variables;
use super::rewrite::rewrite;
use crate::*;
use rustc_hash::FxHashMap;

/// Gives a variable to each word that only whole accesses at fixed addresses can reach.
pub fn promote_locals(function: &mut Function) {
    let fixed = |function: &Function, inst: &Instruction| match inst.op {
        Op::Load(access) | Op::Store(access) if access.space == Space::Local => {
            let address = function
                .as_constant(inst.operands[0])
                .filter(|_| access.size >= Size::B4 && !access.unaligned);
            Some((address.filter(|address| address % 4 == 0), u64::from(access.size.bytes())))
        }
        _ => None,
    };
    let mut accesses =
        function.instructions().filter_map(|inst| Some((fixed(function, inst)?, inst))).peekable();
    if accesses.peek().is_none() {
        return;
    }
    // Wide accesses are aligned, so each lies wholly on one side of this.
    let first_free = accesses
        .filter(|((address, _), _)| address.is_none())
        .map(|((_, bytes), inst)| function.known(inst.operands[0]).possible + bytes)
        .max()
        .unwrap_or(0)
        .next_multiple_of(Size::B16.bytes().into());
    let mut homes = FxHashMap::default();
    rewrite(function, |b, inst| {
        let (address, bytes) = fixed(&b.function(), inst)?;
        let start = address.filter(|&start| start >= first_free)?;
        let words = (start..start + bytes).step_by(4);
        let variables = words.map(|word| *homes.entry(word).or_insert_with(|| b.new_variable(Type::I32)));
        if let Op::Load(_) = inst.op {
            return Some(variables.map(|variable| b.get(variable)).collect());
        }
        for (variable, &value) in variables.zip(&inst.operands[1..]) {
            b.set(variable, inst.guard.map_or(value, |guard| b.select(guard, value, b.get(variable))));
        }
        Some(Values::new())
    });
    promote_variables(function);
}
