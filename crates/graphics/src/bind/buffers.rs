//! Accesses to global memory.

use super::banks::read_word;
use super::shadow::{Reading, Shadows};
use super::trace::{Follow, Mark, Sum, Term, Word};
use super::{Binder, Entry, choose, trace, try_rewrite};
use crate::resource::*;
use anywarp_ir::*;
use smallvec::smallvec;

/// A buffer that an access may reach.
struct Target<'r> {
    /// For the high half of its address.
    entry: Entry<'r>,
    is_uniform: bool,
    binding: BindingId,
}

fn is_global(op: Op) -> bool {
    op.space() == Some(Space::Global)
}

pub fn bind(function: &mut Function, binder: &mut Binder) -> Result<()> {
    let (tracer, traced) = trace(function, Follow::Pointers, is_global);
    let (mut shadows, mut traced) = (Shadows::new(&tracer), traced.into_iter());
    try_rewrite(function, |b, inst| {
        let Some((_, sums)) = is_global(inst.op).then(|| traced.next()).flatten() else { return Ok(None) };
        let Some(targets) = binder.buffers(&sums)? else { return Ok(None) };
        let address = inst.operands[0];
        let mut words: Vec<Word> = targets.iter().map(|target| target.entry.word).collect();
        words.dedup();
        let chosen =
            (words.len() > 1).then(|| shadows.of(b, &Reading::Bits(words.clone()), address)).transpose()?;
        let mut builds = Vec::new();
        for target in &targets {
            let (element, mut condition) = target.entry.element(b, &mut shadows, address)?;
            if let (Some(chosen), Some(bit)) =
                (chosen, words.iter().position(|&word| word == target.entry.word))
            {
                condition = b.and(condition, b.ne(b.and(chosen, 1u32 << bit), 0));
            }
            let offset = b.sub(low_half(b, address, 8), target.base(b));
            builds
                .push((condition, b.guarded(condition, || target.access(b, binder, inst, element, offset))?));
        }
        Ok(Some(choose(b, builds)))
    })?;
    shadows.finish(function)
}

/// Leaves no 64-bit arithmetic behind where it can.
pub fn low_half(b: &Builder, wide: Value, depth: u32) -> Value {
    let low = |value| low_half(b, value, depth - 1);
    match b.producer(wide).filter(|_| depth > 0) {
        Some((op @ (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or), operands)) => {
            b.apply(op, &[low(operands[0]), low(operands[1])])
        }
        Some((Op::Shl, operands)) if b.known(operands[1]).possible < 32 => {
            b.shl(low(operands[0]), operands[1])
        }
        Some((Op::Select, operands)) => b.select(operands[0], low(operands[1]), low(operands[2])),
        _ => b.low(wide),
    }
}

impl<'r> Binder<'r> {
    /// `None` if the access is to keep its device address.
    fn buffers(&mut self, sums: &[Sum]) -> Result<Option<Vec<Target<'r>>>> {
        let (mut targets, mut has_address) = (Vec::<Target>::new(), false);
        for sum in sums {
            let words =
                sum.iter().filter_map(|term| if let Term::Word(word, _) = *term { Some(word) } else { None });
            let entries = words.flat_map(|word| self.entries(word, |resource| resource.kind.is_buffer()));
            let described: Vec<Entry> = entries.filter(|entry| entry.resource.is_some()).collect();
            let found = match (&described[..], &sum[..]) {
                ([first, ..], _) if described.iter().all(|entry| entry.word == first.word) => described,
                // A path on which the pointer is null cannot reach the access.
                ([], []) => continue,
                ([], _) if self.resources.has_pointers => {
                    has_address = true;
                    continue;
                }
                ([], &[Term::Word(word @ Word::Fixed(place), _)]) if place.offset >= 4 => {
                    vec![Entry { word, resource: None, has_rivals: false }]
                }
                _ => return Err(untraceable()),
            };
            for entry in found {
                let is_handle = sum.contains(&Term::Word(entry.word, Mark::Shifted));
                let target = self.buffer(entry, is_handle)?;
                let fits = entry
                    .resource
                    .is_none_or(|known| (known.kind == ResourceKind::UniformBuffer) == is_handle);
                if !fits && !entry.has_rivals {
                    return Err(Error::unsupported(
                        "a buffer's words are not used as its kind in `resources` says",
                    ));
                }
                let is_new = !targets
                    .iter()
                    .any(|other| (other.binding, other.entry.word) == (target.binding, entry.word));
                targets.extend((is_new && fits).then_some(target));
            }
        }
        match (targets.is_empty(), has_address) {
            (false, false) => Ok(Some(targets)),
            (true, _) if self.resources.has_pointers => Ok(None),
            _ => Err(untraceable()),
        }
    }

    fn buffer(&mut self, entry: Entry<'r>, is_handle: bool) -> Result<Target<'r>> {
        let (kind, place) = match entry.resource {
            Some(resource) if resource.kind == ResourceKind::UniformPointer => {
                (ResourceKind::UniformBuffer, resource.place)
            }
            Some(resource) => (resource.kind, resource.place),
            None => {
                let kind = if is_handle { ResourceKind::UniformBuffer } else { ResourceKind::StorageBuffer };
                (kind, Place { offset: entry.place().offset - 4, ..entry.place() })
            }
        };
        let binding = self.add(kind, Source::Pointer(place), entry.resource, None)?;
        Ok(Target { entry, is_uniform: kind == ResourceKind::UniformBuffer, binding })
    }
}

fn untraceable() -> Error {
    Error::unsupported(
        "a pointer cannot be traced to one buffer's address in a constant bank; `\"pointers\": true` uses device addresses instead",
    )
}

impl Target<'_> {
    /// The low half of the address that the guest has for the buffer's start.
    fn base(&self, b: &Builder) -> Value {
        if self.entry.resource.is_some() {
            return b.word(0);
        }
        let high = self.entry.place();
        let word = b.unguarded(|| read_word(b, high.bank, high.offset - 4));
        b.mul(word, if self.is_uniform { BankHandle::UNIT } else { 1 })
    }

    fn access(
        &self,
        b: &Builder,
        binder: &Binder,
        inst: &Instruction,
        element: Value,
        offset: Value,
    ) -> Result<Values> {
        let (binding, value) = (self.binding, inst.operands[inst.operands.len() - 1]);
        let update = match inst.op {
            Op::Load(_) if self.is_uniform => {
                return Ok(smallvec![binder.load_uniform(b, binding, element, offset)]);
            }
            _ if self.is_uniform => return Err(Error::unsupported("a uniform buffer is written")),
            Op::Load(Access { order, .. }) => {
                return Ok(smallvec![b.buffer_load(BufferAccess { binding, order }, element, offset)]);
            }
            Op::Store(Access { order, .. }) => {
                b.buffer_store(BufferAccess { binding, order }, element, offset, value);
                return Ok(Values::new());
            }
            Op::Atomic(atomic) => atomic.reduction.into(),
            Op::Exchange(_) => Update::Exchange,
            Op::CompareExchange(_) => Update::CompareExchange,
            op => return Err(Error::bug(format!("`{op}` was not legalised"))),
        };
        Ok(smallvec![b.buffer_atomic(
            BufferUpdate { update, binding },
            element,
            offset,
            value,
            inst.operands[1]
        )])
    }
}
