//! Reads of constant banks.

use super::trace::Word;
use super::{Binder, choose, element_at, try_rewrite};
use crate::resource::*;
use anywarp_ir::*;
use anywarp_opt::rewrite;
use smallvec::smallvec;

/// The banks that a guest can choose between at run time. Its driver keeps bank 0 to itself.
const BINDABLE_BANKS: std::ops::Range<u32> = 1..18;
/// Where a storage buffer's entry has its size.
const SIZE_FIELD: u32 = 8;

const WORD: Access = Access::new(Space::Constant, Size::B4, Order::ReadOnly);

pub fn read_word(b: &Builder, bank: impl Operand, offset: impl Operand) -> Value {
    b.load(WORD, b.pack(offset, bank))[0]
}

/// Unlike `legalize_memory`, this keeps the bank apart from the offset.
pub fn read_by_words(function: &mut Function, resources: &Resources) {
    rewrite(function, |b, inst| {
        let Op::Load(Access { space: Space::Constant, size, .. }) = inst.op else { return None };
        let (bank, offset) = (b.high(inst.operands[0]), b.low(inst.operands[0]));
        if size >= Size::B4 {
            return Some(
                (0..size.bytes()).step_by(4).map(|step| read_word(b, bank, b.add(offset, step))).collect(),
            );
        }
        let own = (size == Size::B1).then(|| own_sample_location(b, resources, bank, offset)).flatten();
        let within_word = || b.shr(read_word(b, bank, b.and(offset, !3)), b.shl(b.and(offset, 3), 3));
        Some(smallvec![own.unwrap_or_else(|| b.field(
            within_word(),
            0,
            8 * size.bytes(),
            Signedness::Unsigned
        ))])
    });
}

/// Vulkan tells a shader where its own sample is, and not where the others are.
fn own_sample_location(b: &Builder, resources: &Resources, bank: Value, offset: Value) -> Option<Value> {
    let (sample, start) = b.with_constant(Op::Add, offset).unwrap_or((offset, 0));
    b.operands_of::<1>(Op::Input(Varying::SampleId.at(0)), sample)?;
    let place = Place { bank: b.as_constant(bank)? as u32, offset: start as u32 };
    resources
        .list
        .iter()
        .find(|table| (table.kind, table.place) == (ResourceKind::SampleLocations, place))?;
    let [x, y] = [0, 1].map(|axis| {
        let sixteenths = b.fmul(FloatMode::IEEE, b.input(Varying::SamplePosition.at(axis), 0), 16.0);
        b.umin(b.to_int(Truncation { to: Type::I32, sign: Signedness::Unsigned }, sixteenths), 15)
    });
    Some(b.or(x, b.shl(y, 4)))
}

pub fn bind(function: &mut Function, binder: &mut Binder) -> Result<()> {
    try_rewrite(function, |b, inst| {
        if inst.op != Op::Load(WORD) {
            return Ok(None);
        }
        let (bank, offset) = (b.high(inst.operands[0]), b.low(inst.operands[0]));
        if let Some(bank) = b.as_constant(bank) {
            return Ok(Some(smallvec![binder.read(b, bank as u32, offset)?]));
        }
        binder.note("a constant bank is chosen at run time, so each that it may be is bound".to_owned());
        let mut builds = Vec::new();
        for candidate in BINDABLE_BANKS {
            let is_chosen = b.eq(bank, candidate);
            if b.as_constant(is_chosen) != Some(0) {
                builds.push((
                    is_chosen,
                    smallvec![b.guarded(is_chosen, || binder.read(b, candidate, offset))?],
                ));
            }
        }
        builds.push((b.boolean(true), smallvec![b.word(0)]));
        Ok(Some(choose(b, builds)))
    })
}

impl Binder<'_> {
    fn read(&mut self, b: &Builder, bank: u32, offset: Value) -> Result<Value> {
        let fixed = b.as_constant(offset).map(|offset| Place { bank, offset: offset as u32 });
        let in_bank = || self.resources.list.iter().filter(move |resource| resource.place.bank == bank);
        let whole = in_bank().find(|resource| match resource.kind {
            ResourceKind::UniformBank | ResourceKind::Data => true,
            ResourceKind::PushConstants => fixed.is_none_or(|place| place >= resource.place),
            _ => false,
        });
        if whole.is_none() {
            if let Some(value) =
                fixed.and_then(|place| in_bank().find_map(|resource| driver_constant(b, resource, place)))
            {
                return Ok(value);
            }
            let word = fixed.map_or(Word::Indexed { bank, offset }, Word::Fixed);
            let is_bound_handle = |resource: &Resource| resource.slot.is_some() && resource.kind.is_handle();
            if self.entries(word, is_bound_handle).iter().any(|entry| entry.resource.is_some()) {
                return Ok(stand_in_handle(b, offset));
            }
            let buffers = self.entries(word, |resource| resource.kind.is_buffer());
            let buffers = buffers.iter().filter_map(|entry| entry.resource);
            let builds: Vec<_> =
                buffers.map(|buffer| self.descriptor_word(b, buffer, offset)).collect::<Result<_>>()?;
            if let [word] = choose(b, builds)[..] {
                return Ok(word);
            }
        }
        if bank >= CONSTANT_BANKS {
            return Err(Error::unsupported("a table of descriptors is read as data"));
        }
        let kind = whole.map(|resource| resource.kind).filter(|&kind| kind != ResourceKind::UniformBank);
        let binding =
            self.add(kind.unwrap_or(ResourceKind::UniformBuffer), Source::Bank(bank), whole, None)?;
        let (start, element) = whole.map_or((0, 0), |known| (known.place.offset, known.index));
        Ok(self.load_uniform(b, binding, b.word(element), b.sub(offset, start)))
    }

    /// 0 past the binding's end.
    pub(super) fn load_uniform(&self, b: &Builder, id: BindingId, element: Value, offset: Value) -> Value {
        let binding = &self.bindings.list[usize::from(id)];
        let is_inside = b.ult(offset, binding.bytes);
        let load = || b.bits_of(b.load_uniform(id, element, offset));
        match b.as_constant(offset) {
            Some(offset) if binding.kind == ResourceKind::Data => {
                b.word(binding.data.get(offset as usize / 4).copied().unwrap_or(0))
            }
            // Without a guard, reads of one word can be shared.
            Some(_) => b.select(is_inside, b.unguarded(load), 0),
            None => b.select(is_inside, b.guarded(is_inside, load), 0),
        }
    }

    /// A bound buffer's address is 0, so that what the guest adds to it is an offset.
    fn descriptor_word(&mut self, b: &Builder, buffer: &Resource, offset: Value) -> Result<(Value, Values)> {
        let (element, is_inside) = element_at(b, buffer, offset);
        let field = b.and(b.sub(offset, buffer.place.offset), buffer.stride - 1);
        let (size_field, size) = if buffer.kind == ResourceKind::UniformBuffer {
            (4, b.word((MAX_BANK_BYTES as u32 / BankHandle::UNIT) << (BankHandle::ADDRESS_BITS - 32)))
        } else if buffer.kind == ResourceKind::UniformPointer {
            (SIZE_FIELD, b.word(MAX_BANK_BYTES as u32))
        } else {
            let binding = self.add(buffer.kind, Source::Pointer(buffer.place), Some(buffer), None)?;
            (SIZE_FIELD, b.buffer_bytes(binding, element))
        };
        Ok((is_inside, smallvec![b.select(b.eq(field, size_field), size, 0)]))
    }
}

/// A handle that the job gives a binding has no value. Code may still compare it with another, or with the null handle.
fn stand_in_handle(b: &Builder, offset: Value) -> Value {
    let number = b.add(b.shr(offset, 2), 1);
    b.or(number, b.shl(number, SAMPLER_SHIFT))
}

fn driver_constant(b: &Builder, resource: &Resource, place: Place) -> Option<Value> {
    let (_, field) = resource.locate(place)?;
    // Vulkan's workgroup ids already start from the base.
    if resource.kind == ResourceKind::BaseGroup {
        return Some(b.word(0));
    }
    let varying = resource.kind.varying().filter(|varying| varying.is_input_of(b.function().stage))?;
    Some(b.input(varying.at(field / 4), 0))
}
