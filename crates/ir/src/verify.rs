//! Checks the invariants that every pass may rely on.

use crate::analysis::{Cfg, Dominators};
use crate::*;
use rustc_hash::FxHashSet;

/// Checks each function, and that calls fit their callees.
pub fn verify_module(module: &Module) -> Result<()> {
    verify(&module.kernel)?;
    let mut addresses = FxHashSet::default();
    for (id, function) in &module.functions {
        let fail = |problem: &str| Err(Error::malformed(format!("{id} {problem}")));
        if function.is_kernel() {
            return fail("has no signature");
        }
        if function.address.is_some_and(|address| !addresses.insert(address)) {
            return fail("has the address of another");
        }
        verify(function).map_err(|error| error.within(id))?;
    }
    for function in module.all() {
        for call in function.instructions() {
            let Op::Call(id) = call.op else { continue };
            let Some(callee) = module.functions.get(id) else {
                return Err(Error::malformed(format!(
                    "`{}` calls {id}, which does not exist",
                    function.name
                )));
            };
            if callee.signature != Some(function.call_signature(call)) {
                return Err(Error::malformed(format!("a call in `{}` does not fit {id}", function.name)));
            }
        }
    }
    Ok(())
}

/// Checks types, edges, and that definitions dominate their uses.
pub fn verify(function: &Function) -> Result<()> {
    check_header(function)?;
    let cfg = Cfg::new(function);
    if !cfg.predecessors[function.entry].is_empty() || !function.blocks[function.entry].params.is_empty() {
        return Err(Error::malformed("the entry block has predecessors or parameters"));
    }
    let dominators = Dominators::new(&cfg);
    let mut defined_in: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        let fail = |problem: String| Error::malformed(format!("{block}: {problem}"));
        let check_use = |value: Value, defined_in: &SecondaryMap<Value, Option<Block>>| {
            let available = defined_in[value].is_some_and(|home| dominators.dominates(home, block));
            let is_argument = matches!(function.definition(value), Definition::Argument(index)
                if function.argument_types().get(index as usize) == Some(&function.type_of(value)));
            if available || is_argument || function.is_literal(value) {
                return Ok(());
            }
            Err(fail(format!("{value} is used where its definition does not dominate")))
        };
        let data = &function.blocks[block];
        data.params.iter().for_each(|&param| defined_in[param] = Some(block));
        for inst in function.block_instructions(block) {
            inst.uses().try_for_each(|value| check_use(value, &defined_in))?;
            check_instruction(function, inst).map_err(|problem| fail(format!("{}: {problem}", inst.op)))?;
            for &result in &inst.results {
                if defined_in[result].replace(block).is_some() {
                    return Err(fail(format!("{result} is defined twice")));
                }
            }
        }
        data.terminator.uses().try_for_each(|value| check_use(value, &defined_in))?;
        check_terminator(function, &data.terminator).map_err(|problem| fail(problem.to_owned()))?;
        for edge in data.terminator.edges() {
            if function.types_of(&edge.args) != function.types_of(&function.blocks[edge.target].params) {
                return Err(fail(format!("the arguments do not match the parameters of {}", edge.target)));
            }
        }
    }
    Ok(())
}

fn check_header(function: &Function) -> Result<()> {
    if !function.warp_width.is_power_of_two() || !(4..=64).contains(&function.warp_width) {
        return Err(Error::malformed(format!(
            "a warp has 4, 8, 16, 32 or 64 lanes, not {}",
            function.warp_width
        )));
    }
    if let Some([x, y, z]) = function.workgroup {
        let threads = u128::from(x) * u128::from(y) * u128::from(z);
        if !(1..=MAX_THREADS.into()).contains(&threads) {
            return Err(Error::limit(format!(
                "a workgroup has 1 to {MAX_THREADS} threads, not {x} x {y} x {z}"
            )));
        }
    }
    let fits = |hidden: &HiddenArgument| {
        let copied = if let HiddenValue::BankAddress(bank) = hidden.value { bank } else { 0 };
        hidden.bank.max(copied) < CONSTANT_BANKS
            && hidden.bytes <= 8
            && hidden.offset <= MAX_BANK_BYTES as u32 - hidden.bytes
    };
    if !function.convention.hidden_arguments.iter().all(fits) {
        return Err(Error::malformed("a hidden argument lies outside the constant banks"));
    }
    for (name, bytes, most) in [
        ("argument", function.convention.argument_bytes, MAX_BANK_BYTES as u32),
        ("shared", function.shared_bytes, MAX_SHARED_BYTES),
        ("local", function.local_bytes, MAX_LOCAL_BYTES),
    ] {
        if bytes > most {
            return Err(Error::limit(format!("{bytes} bytes of {name} memory are over the limit of {most}")));
        }
    }
    Ok(())
}

fn check_terminator(function: &Function, terminator: &Terminator) -> std::result::Result<(), &'static str> {
    match terminator {
        Terminator::Branch(condition, _) if function.type_of(*condition) != Type::Bool => {
            Err("the branch condition is not a bool")
        }
        Terminator::Exit if !function.is_kernel() => Err("only a kernel exits; a function can `halt`"),
        Terminator::Return(_) if function.is_kernel() => Err("a kernel does not return"),
        Terminator::Return(results) if function.types_of(results) != function.result_types() => {
            Err("the results do not match the signature")
        }
        _ => Ok(()),
    }
}

fn check_instruction(function: &Function, inst: &Instruction) -> std::result::Result<(), String> {
    let op = inst.op;
    match inst.guard {
        Some(_) if !op.takes_guard() => return Err("takes no guard".to_owned()),
        Some(guard) if function.type_of(guard) != Type::Bool => {
            return Err("has a guard that is not a bool".to_owned());
        }
        _ => {}
    }
    if op == Op::CallIndirect
        && inst.operands.first().map(|&address| function.type_of(address)) != Some(Type::I32)
    {
        return Err("needs an `i32` address".to_owned());
    }
    if op.is_call() {
        return Ok(());
    }
    let typing = op.typing();
    if matches!(op, Op::Get(variable) | Op::Set(variable) if !function.variables.is_valid(variable)) {
        return Err("there is no such variable".to_owned());
    }
    let t = op.type_parameter(&inst.operands, function);
    let expected: Vec<Type> =
        typing.operands.iter().flat_map(|&slot| op.slot_types(slot, t, function)).collect();
    let found = function.types_of(&inst.operands);
    if expected != found || !(typing.class.is_empty() || typing.class.contains(&t)) {
        return Err(format!("cannot take operands of types {found:?}"));
    }
    let results = op.slot_types(typing.result, t, function);
    if results[..] != function.types_of(&inst.results) {
        return Err(format!("gives results of types {results:?}"));
    }
    let attribute_fits = match op {
        Op::Bitcast(to) => {
            to != Type::Bool && to.container() == t.container() && to.is_float() != t.is_float()
        }
        Op::Convert(Conversion { to, .. }) => to.is_float() && to != t,
        Op::FromInt(IntConversion { to, .. }) => to.is_float(),
        Op::ToInt(Truncation { to, .. }) => to == to.container(),
        Op::Doomed | Op::SoloFence(_) => function.convention.masks_lanes,
        Op::MatrixMultiply(product) => product.is_valid(function.warp_width),
        _ if op.is_unaligned() => op.space() != Some(Space::Constant),
        _ if op.is_atomic() => matches!(op.space(), Some(Space::Global | Space::Shared | Space::Generic)),
        _ => !op.writes(Space::Constant),
    };
    if !attribute_fits {
        return Err("is not defined in this form".to_owned());
    }
    Ok(())
}
