//! The shortest formula for a function of three inputs, given as a truth table.

use anywarp_ir::{Builder, Op, Value};
use std::sync::LazyLock;

/// The truth tables of the inputs themselves.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// Operands are named by their truth tables.
#[derive(Clone, Copy)]
enum Formula {
    Constant,
    Input(usize),
    Not(u8),
    Binary(Op, u8, u8),
}

/// Found by combining all shorter formulas, in order of length.
static FORMULAS: LazyLock<[Option<Formula>; 256]> = LazyLock::new(|| {
    let mut formulas = [None; 256];
    [formulas[0], formulas[255]] = [Some(Formula::Constant); 2];
    (0..3).for_each(|index| formulas[usize::from(INPUTS[index])] = Some(Formula::Input(index)));
    let mut by_length = vec![INPUTS.to_vec()];
    while formulas.iter().any(Option::is_none) {
        let mut found = Vec::new();
        let mut offer = |table: u8, formula| {
            formulas[usize::from(table)].get_or_insert_with(|| {
                found.push(table);
                formula
            });
        };
        for (lefts, rights) in by_length.iter().zip(by_length.iter().rev()) {
            for (x, y) in lefts.iter().flat_map(|&x| rights.iter().map(move |&y| (x, y))) {
                [(x & y, Op::And), (x | y, Op::Or), (x ^ y, Op::Xor)]
                    .into_iter()
                    .for_each(|(table, op)| offer(table, Formula::Binary(op, x, y)));
            }
        }
        by_length[by_length.len() - 1].iter().for_each(|&x| offer(!x, Formula::Not(x)));
        by_length.push(found);
    }
    formulas
});

/// Applies the function to each bit of three words, or to three predicates.
pub fn apply(b: &Builder, table: u8, inputs: [Value; 3]) -> Value {
    match FORMULAS[usize::from(table)] {
        Some(Formula::Input(index)) => inputs[index],
        Some(Formula::Not(x)) => b.not(apply(b, x, inputs)),
        Some(Formula::Binary(op, x, y)) => b.apply(op, &[apply(b, x, inputs), apply(b, y, inputs)]),
        Some(Formula::Constant) | None => {
            b.constant(b.type_of(inputs[0]), if table == 0 { 0 } else { u64::MAX })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anywarp_ir::Function;

    #[test]
    fn each_formula_has_its_truth_table() {
        let mut function = Function::new("", 32);
        let entry = function.entry;
        let b = Builder::new(&mut function, entry);
        for table in 0..=255 {
            let result = apply(&b, table, INPUTS.map(|input| b.word(input.into())));
            assert_eq!(b.as_constant(result).map(|bits| bits as u8), Some(table));
        }
    }
}
