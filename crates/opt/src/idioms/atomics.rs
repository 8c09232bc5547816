//! An atomic sum of floats, which compilers write as a loop:
//!
//! ```text
//! retry(%old):                                             becomes    %old = atomic_fadd %address, %term
//!   %found = compare_exchange %address, %old, (fadd %old, %term)
//!   branch (eq %found, %old), done, retry(%found)
//! ```
//!
//! Only the last attempt has an effect, so it does not matter where the guesses come from.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::FxHashSet;

struct Retry {
    exchange: Inst,
    sum: AtomicSum,
    term: Value,
    /// The parameter, or the words of the load, that the guess is made from.
    guess: Values,
    /// The other instructions: those that do not depend on the guess, and those that do.
    before: Vec<Inst>,
    after: Vec<Inst>,
    exit: Edge,
}

pub fn recover_atomics(function: &mut Function) {
    for block in Cfg::reachable(function) {
        if let Some(retry) = find(function, block) {
            replace(function, block, retry);
        }
    }
    function.resolve_aliases();
}

/// The same bits, without the casts and the joining of halves.
fn words_of(function: &Function, value: Value) -> Values {
    match function.producer(value) {
        Some(inst)
            if matches!(inst.op, Op::Bitcast(_))
                && function.type_of(inst.operands[0]).bits() == function.type_of(value).bits() =>
        {
            words_of(function, function.resolve(inst.operands[0]))
        }
        Some(inst) if inst.op == Op::Pack => {
            inst.operands.iter().map(|&half| function.resolve(half)).collect()
        }
        _ => Values::from_slice(&[value]),
    }
}

fn find(function: &Function, block: Block) -> Option<Retry> {
    let data = &function.blocks[block];
    let Terminator::Branch(condition, edges) = &data.terminator else { return None };
    let (test, exit) = match edges.each_ref().map(|edge| edge.target == block) {
        [true, false] => (Op::Ne, &edges[1]),
        [false, true] => (Op::Eq, &edges[0]),
        _ => return None,
    };
    let &exchange = data.insts.iter().find(|&&inst| function.insts[inst].op.has_side_effect())?;
    let inst = &function.insts[exchange];
    let (Op::CompareExchange(space), None) = (inst.op, inst.guard) else { return None };
    let [address, expected, new] = [0, 1, 2].map(|index| function.resolve(inst.operands[index]));
    let (guess, found) = (words_of(function, expected), Values::from_slice(&inst.results));
    let compared = function.operands_of::<2>(test, *condition)?.map(|side| words_of(function, side));
    if !(compared.contains(&guess) && compared.contains(&found)) {
        return None;
    }

    let &[total] = &words_of(function, new)[..] else { return None };
    let addition = function.producer(total)?;
    let Op::FAdd(FloatMode { rounding: Rounding::Nearest, denormals }) = addition.op else { return None };
    let side = addition
        .operands
        .iter()
        .position(|&operand| words_of(function, function.resolve(operand)) == guess)?;
    let term = function.resolve(addition.operands[1 - side]);

    // A loop without parameters reads its guess anew.
    let is_reread = |inst: &Instruction| {
        data.params.is_empty()
            && matches!(inst.op, Op::Load(_))
            && inst.guard.is_none()
            && inst.results == guess
    };
    let mut dependent: FxHashSet<Value> = guess.iter().chain(&found).copied().collect();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut has_guess = data.params[..] == guess[..];
    for (id, inst) in data.insts.iter().map(|&id| (id, &function.insts[id])).filter(|&(id, _)| id != exchange)
    {
        if is_reread(inst) {
            has_guess = true;
        } else if inst.op.effect() != Effect::Pure && inst.op.space() != Some(Space::Constant) {
            return None;
        } else if inst.uses().any(|value| dependent.contains(&function.resolve(value))) {
            dependent.extend(&inst.results);
            after.push(id);
        } else {
            before.push(id);
        }
    }
    let is_fixed = !dependent.contains(&address) && !dependent.contains(&term);
    let sum = AtomicSum { space, denormals };
    (has_guess && is_fixed).then(|| Retry { exchange, sum, term, guess, before, after, exit: exit.clone() })
}

fn replace(function: &mut Function, block: Block, retry: Retry) {
    let exchange = function.insts[retry.exchange].clone();
    // The old parameters stay for their arguments, until they are found to be dead.
    for param in std::mem::take(&mut function.blocks[block].params) {
        function.add_param(block, function.type_of(param));
    }
    function.blocks[block].insts = retry.before.into();
    let b = Builder::new(function, block);
    b.inherit_origin(&exchange);
    let old = b.atomic_fadd(retry.sum, exchange.operands[0], b.bits_of(retry.term));
    let words = if retry.guess.len() == 1 { Values::from_slice(&[old]) } else { b.split(old) };
    for (&guess, word) in retry.guess.iter().zip(words) {
        let word = b.bitcast(b.type_of(guess), word);
        b.function_mut().replace(guess, word);
    }
    b.jump(retry.exit);
    function.replace(exchange.results[0], old);
    function.blocks[block].insts.extend(retry.after);
}
