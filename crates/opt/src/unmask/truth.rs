//! Simplifies booleans by their truth tables, which finds where a mask is restored to an earlier one.

use super::conditions::Conditions;
use super::subsets::Subsets;
use crate::rewrite::rewrite_values;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// The columns of a table of six inputs.
const INPUTS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];
const MAX_GATES: usize = 12;

fn gate(function: &Function, value: Value) -> Option<(Op, Values)> {
    let inst =
        function.producer(value).filter(|inst| matches!(inst.op, Op::And | Op::Or | Op::Xor | Op::Not))?;
    Some((inst.op, inst.operands.iter().map(|&operand| function.resolve(operand)).collect()))
}

/// The logic behind a boolean, as far back as it depends on few enough others.
struct Circuit {
    inputs: Vec<Value>,
    gates: Vec<Value>,
}

impl Circuit {
    /// Later values are taken apart first, so that the parts meet at what they have in common.
    fn behind(function: &Function, root: Value) -> Self {
        let mut circuit = Circuit { inputs: vec![root], gates: Vec::new() };
        while circuit.gates.len() < MAX_GATES {
            let expanded = |&value: &Value| {
                let parts = gate(function, value)?.1.into_iter().filter(|part| !circuit.gates.contains(part));
                let mut inputs: Vec<Value> =
                    circuit.inputs.iter().copied().filter(|&input| input != value).chain(parts).collect();
                inputs.sort();
                inputs.dedup();
                (inputs.len() <= INPUTS.len()).then_some((value, inputs))
            };
            let Some((value, inputs)) = circuit.inputs.iter().rev().find_map(expanded) else { break };
            circuit.gates.push(value);
            circuit.inputs = inputs;
        }
        circuit
    }

    fn table(&self, function: &Function, conditions: &Conditions, value: Value) -> u64 {
        if let Some(bits) = function.as_constant(value) {
            return bits.wrapping_neg();
        }
        let Some((op, operands)) = gate(function, value).filter(|_| self.gates.contains(&value)) else {
            let literal = conditions.literal(value, true);
            let column =
                self.inputs.iter().position(|&input| conditions.literal(input, true).atom == literal.atom);
            return INPUTS[column.unwrap_or(0)] ^ u64::from(!literal.holds).wrapping_neg();
        };
        let of = |index: usize| self.table(function, conditions, operands[index]);
        match op {
            Op::And => of(0) & of(1),
            Op::Or => of(0) | of(1),
            Op::Xor => of(0) ^ of(1),
            _ => !of(0),
        }
    }
}

/// For a parameter of a block with two edges into it, its two arguments.
fn arguments(function: &Function) -> SecondaryMap<Value, Option<[Value; 2]>> {
    let (cfg, mut arguments) = (Cfg::new(function), SecondaryMap::new());
    for &block in &cfg.order {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            arguments[param] = cfg.arguments(function, block, index).collect::<Vec<_>>().try_into().ok();
        }
    }
    arguments
}

pub fn simplify_booleans(function: &mut Function) -> bool {
    let (conditions, arguments) = (Conditions::of_instructions(function), arguments(function));
    let subsets = Subsets::new(function);
    let mut has_merged = false;
    let changed = rewrite_values(function, |b, inst| {
        let (Op::And | Op::Or | Op::Xor, &[root]) = (inst.op, &inst.results[..]) else { return None };
        if b.type_of(root) != Type::Bool {
            return None;
        }
        // Once an inner mask is restored, both arms bring the same one, which restores the next.
        let [x, y] = [0, 1].map(|index| {
            let (operand, mut function) = (inst.operands[index], b.function_mut());
            let brought = arguments[operand].map(|both| both.map(|argument| function.resolve(argument)));
            if let Some([one, _]) = brought.filter(|[one, other]| one == other) {
                function.replace(operand, one);
                has_merged = true;
            }
            function.resolve(operand)
        });
        if inst.op == Op::Or {
            let is_within = |&(part, whole): &(Value, Value)| subsets.is_within(&b.function(), part, whole);
            if let Some((_, whole)) = [(x, y), (y, x)].into_iter().find(is_within) {
                return Some(whole);
            }
        }
        let circuit = Circuit::behind(&b.function(), root);
        let table = |value| circuit.table(&b.function(), &conditions, value);
        let (whole, mut earlier) =
            (table(root), circuit.inputs.iter().chain(circuit.gates[1..].iter().rev()).copied());
        if whole == 0 || whole == u64::MAX {
            return Some(b.boolean(whole != 0));
        }
        earlier.find(|&value| table(value) == whole).or_else(|| match inst.op {
            Op::Xor if table(y) & !table(x) == 0 => Some(b.and(x, b.not(y))),
            Op::Xor if table(x) & !table(y) == 0 => Some(b.and(y, b.not(x))),
            // Each trip of a loop moves lanes from one mask to another, so together they are as they began.
            Op::Or => {
                let carrier = |next| {
                    circuit.inputs.iter().find_map(|&param| {
                        let [start, again] = arguments[param]?.map(|argument| b.function().resolve(argument));
                        (again == next).then_some((param, start))
                    })
                };
                let ((one, one_start), (other, other_start)) = (carrier(x)?, carrier(y)?);
                let is_one_loop = b.function().definition(one) == b.function().definition(other);
                (is_one_loop && table(one) | table(other) == whole).then(|| b.or(one_start, other_start))
            }
            _ => None,
        })
    });
    function.resolve_aliases();
    changed || has_merged
}
