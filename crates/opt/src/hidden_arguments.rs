//! Folds what a [`Convention`] supplies into the code.

use super::rewrite::rewrite;
use anywarp_ir::*;

/// The [`Space::Constant`] address of the pointer that `address` lies a fixed distance from, and that distance.
fn pointer_source(function: &Function, address: Value) -> Option<(u64, u64)> {
    let (base, offset) = function.base_and_offset(address);
    let [low, high] = function.operands_of(Op::Pack, base)?.map(|half| function.constant_source(half));
    (low?.checked_add(4)? == high?).then_some((low?, offset))
}

/// Makes constants of the bits that the shape knows of texture objects.
pub fn fold_textures(function: &mut Function, shape: &Shape) {
    rewrite(function, |b, inst| {
        let Op::Load(access @ Access { space: Space::Global, .. }) = inst.op else { return None };
        let (source, offset) = pointer_source(&b.function(), inst.operands[0])?;
        let (_, modes) = shape.textures.iter().find(|(argument, _)| source == u64::from(*argument))?;
        let first =
            usize::try_from(offset / 4).ok().filter(|_| offset % 4 == 0 && access.size >= Size::B4)?;
        let known = modes.mask.iter().zip(&modes.bits).skip(first);
        let words = b.load(Access { order: Order::ReadOnly, ..access }, inst.operands[0]);
        (known.len() >= words.len()).then(|| {
            words.into_iter().zip(known).map(|(word, (mask, &bits))| b.or(b.and(word, !mask), bits)).collect()
        })
    });
}

/// The [`Space::Constant`] address with the same contents as a global one.
fn copied_from(function: &Function, address: Value) -> Option<u64> {
    let (source, offset) = pointer_source(function, address)?;
    let holds = |hidden: &&HiddenArgument| hidden.address() == source;
    match function.convention.hidden_arguments.iter().find(holds)?.value {
        HiddenValue::BankAddress(bank) if offset < MAX_BANK_BYTES as u64 => {
            Some(u64::from(bank) << 32 | offset)
        }
        _ => None,
    }
}

/// Reads a bank itself instead of its copy in memory.
pub fn read_banks_directly(function: &mut Function) {
    rewrite(function, |b, inst| {
        let Op::Load(Access { space: Space::Global, size, .. }) = inst.op else { return None };
        let address = copied_from(&b.function(), inst.operands[0])?;
        let bytes = size.bytes().min(4);
        let part = |index| {
            let word =
                b.load(Access::new(Space::Constant, Size::B4, Order::ReadOnly), (address & !3) + 4 * index);
            b.field(word[0], address as u32 % 4 * 8, 8 * bytes, Signedness::Unsigned)
        };
        address
            .is_multiple_of(bytes.into())
            .then(|| b.unguarded(|| (0..size.words() as u64).map(part).collect()))
    });
}

/// Replaces each word that the shape decides. `shared_bytes` is the kernel's own.
pub fn fold_hidden_arguments(function: &mut Function, shape: &Shape, shared_bytes: u32) {
    let mut bytes = rustc_hash::FxHashMap::default();
    for hidden in &function.convention.hidden_arguments {
        if let Some(number) = hidden.value.known(shape, function.warp_width, shared_bytes) {
            bytes.extend(
                (hidden.address()..).zip(u64::from(number).to_le_bytes()).take(hidden.bytes as usize),
            );
        }
    }
    if bytes.is_empty() {
        return;
    }
    rewrite(function, |b, inst| {
        let Op::Load(Access { space: Space::Constant, size: Size::B4, .. }) = inst.op else { return None };
        let address = b.as_constant(inst.operands[0])?;
        let mut places = (0..4).rev().map(|index| bytes.get(&address.wrapping_add(index)));
        let word = places.try_fold(0, |word, byte| Some(word << 8 | u32::from(*byte?)))?;
        Some(Values::from_slice(&[b.word(word)]))
    });
}

/// The supplied addresses that the function may read, from a bank or from the copy of one.
pub fn wanted_addresses(function: &Function) -> Vec<HiddenValue> {
    let addresses = function.convention.hidden_arguments.iter().filter(|hidden| hidden.value.is_address());
    let is_read = |hidden: &&HiddenArgument| {
        function.instructions().any(|inst| {
            let Op::Load(Access { space: Space::Constant, size, .. }) = inst.op else { return false };
            let known = function.known(inst.operands[0]);
            known.certain < hidden.address() + u64::from(hidden.bytes)
                && hidden.address() < known.possible.saturating_add(size.bytes().into())
        })
    };
    let read: Vec<HiddenValue> = addresses.clone().filter(is_read).map(|hidden| hidden.value).collect();
    let is_wanted = |hidden: &&HiddenArgument| {
        read.contains(&hidden.value)
            || matches!(hidden.value, HiddenValue::BankAddress(_))
                && read.contains(&HiddenValue::BankAddress(hidden.bank))
    };
    addresses.filter(is_wanted).map(|hidden| hidden.value).collect()
}
