//! Replaces constant banks, pointers and handles by the bindings of a renderer.

mod banks;
mod buffers;
mod facts;
mod images;
mod shadow;
mod tables;
mod trace;
mod waterfalls;

use crate::GeometryBuffer;
use crate::resource::*;
use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use anywarp_lower::{MemorySupport, legalize_memory};
use anywarp_opt::clean_up;
use anywarp_opt::promote_locals;
use anywarp_opt::rewrite;
use anywarp_opt::run_passes;
use shadow::{Reading, Shadows};
use trace::{Follow, Sums, Tracer, Word};

/// Indexed by [`BindingId`].
#[derive(Debug, Default)]
pub struct Bindings {
    pub list: Vec<Binding>,
    /// What had to be assumed.
    pub notes: Vec<String>,
}

struct Binder<'r> {
    resources: &'r Resources,
    bindings: Bindings,
}

/// A word, and the resource that the caller says it belongs to.
#[derive(Clone, Copy)]
struct Entry<'r> {
    word: Word,
    resource: Option<&'r Resource>,
    /// Whether an indexed word may belong to another resource instead.
    has_rivals: bool,
}

/// Follows `specialize` or `specialize_stage`. Leaves only accesses of one word, and atomics.
pub fn bind_resources(function: &mut Function, resources: &Resources) -> Result<Bindings> {
    let mut binder = Binder { resources, bindings: Bindings::default() };
    if function.instructions().any(|inst| inst.op.binding().is_some()) {
        binder.add_geometry_buffers()?;
    }
    run_passes!(function;
        promote_locals(u32::MAX),
        waterfalls::remove_waterfalls()?,
        banks::read_by_words(resources),
        legalize_memory(MemorySupport::default()),
        clean_up(),
        tables::read_as_banks(resources),
        clean_up(),
        images::bind(&mut binder)?,
        buffers::bind(&mut binder)?,
        clean_up(),
        banks::bind(&mut binder)?,
        clean_up(),
    );
    binder.bindings.record_usage(function);
    binder.bindings.assign_slots(resources);
    Ok(binder.bindings)
}

/// The ways that the first operand may be made, for each instruction that `is_wanted`, in order.
fn trace(
    function: &Function,
    follow: Follow,
    is_wanted: impl Fn(Op) -> bool,
) -> (Tracer, Vec<(Instruction, Sums)>) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let placed =
        cfg.order.iter().flat_map(|&block| function.block_instructions(block).map(move |inst| (block, inst)));
    let wanted: Vec<(Block, &Instruction)> = placed.filter(|(_, inst)| is_wanted(inst.op)).collect();
    let tracer = Tracer::new(function, &cfg, follow, wanted.iter().map(|(_, inst)| inst.operands[0]));
    let traced = wanted
        .iter()
        .map(|&(block, inst)| (inst.clone(), tracer.trace(function, (&cfg, &dominators), block, inst)))
        .collect();
    (tracer, traced)
}

/// [`rewrite`] for a rule that can fail.
fn try_rewrite(
    function: &mut Function,
    mut rule: impl FnMut(&Builder, &Instruction) -> Result<Option<Values>>,
) -> Result<()> {
    let mut outcome = Ok(());
    rewrite(function, |b, inst| {
        outcome.as_ref().ok()?;
        rule(b, inst).map_err(|error| outcome = Err(error.at(inst.origin))).ok()?
    });
    outcome
}

/// The results of the one of several builds whose condition holds, or else of the last.
fn choose(b: &Builder, builds: Vec<(Value, Values)>) -> Values {
    let merge = |(_, otherwise): (Value, Values), (condition, then): (Value, Values)| {
        (
            condition,
            then.iter()
                .zip(otherwise)
                .map(|(&then, otherwise)| b.select(condition, then, otherwise))
                .collect(),
        )
    };
    builds.into_iter().rev().reduce(merge).map(|(_, results)| results).unwrap_or_default()
}

impl<'r> Binder<'r> {
    fn note(&mut self, note: String) {
        if !self.bindings.notes.contains(&note) {
            self.bindings.notes.push(note);
        }
    }

    /// They are the only bindings that a function can use beforehand. A set of their own keeps them clear of every stage's others.
    fn add_geometry_buffers(&mut self) -> Result<()> {
        const LEAST_SET: u32 = 2;
        let sets =
            self.resources.list.iter().filter_map(|resource| Some(resource.slot?.set.saturating_add(1)));
        let set = sets.fold(LEAST_SET, u32::max);
        for &buffer in GeometryBuffer::ALL {
            let id = self.add(ResourceKind::StorageBuffer, Source::Geometry(buffer), None, None)?;
            self.bindings.list[usize::from(id)].slot = Some(Slot { set, binding: buffer as u32 });
        }
        Ok(())
    }

    /// What `word` may belong to among the resources that `fit`. An index can lead into any array of its bank.
    fn entries(&self, word: Word, fits: impl Fn(&Resource) -> bool) -> Vec<Entry<'r>> {
        let mut fitting = self.resources.list.iter().filter(|resource| fits(resource));
        match word {
            Word::Fixed(place) => {
                vec![Entry {
                    word,
                    resource: fitting.find(|resource| resource.locate(place).is_some()),
                    has_rivals: false,
                }]
            }
            Word::Indexed { bank, .. } => {
                let arrays: Vec<_> =
                    fitting.filter(|resource| resource.place.bank == bank && resource.count > 1).collect();
                arrays
                    .iter()
                    .map(|&array| Entry { word, resource: Some(array), has_rivals: arrays.len() > 1 })
                    .collect()
            }
        }
    }

    fn add(
        &mut self,
        kind: ResourceKind,
        source: Source,
        resource: Option<&Resource>,
        image: Option<ImageBinding>,
    ) -> Result<BindingId> {
        let (slot, count, data) =
            resource.map_or((None, 1, Vec::new()), |known| (known.slot, known.count, known.data.clone()));
        let bytes = resource.and_then(|known| known.bytes).unwrap_or(MAX_BANK_BYTES as u32);
        let list = &mut self.bindings.list;
        let is_same = |other: &Binding| {
            (other.kind, other.image) == (kind, image)
                && (other.source == source || slot.is_some() && other.slot == slot)
        };
        let index = list.iter().position(is_same).unwrap_or_else(|| {
            list.push(Binding { kind, source, slot, count, image, bytes, data, usage: Usage::default() });
            list.len() - 1
        });
        index
            .try_into()
            .ok()
            .filter(|_| index < MAX_BINDINGS)
            .ok_or_else(|| Error::limit(format!("a shader has at most {MAX_BINDINGS} bindings")))
    }
}

/// Far above what any device offers.
const MAX_BINDINGS: usize = 4096;

impl Entry<'_> {
    /// Of the first element.
    fn place(&self) -> Place {
        match (self.resource, self.word) {
            (Some(resource), _) => resource.place,
            (None, Word::Fixed(place)) => place,
            (None, Word::Indexed { bank, .. }) => Place { bank, offset: 0 },
        }
    }

    /// Which element `value` was made from, and whether it was one of this resource's.
    fn element(&self, b: &Builder, shadows: &mut Shadows, value: Value) -> Result<(Value, Value)> {
        let Some(resource) = self.resource else { return Ok((b.word(0), b.boolean(true))) };
        let offset = match self.word {
            Word::Fixed(place) => b.word(place.offset),
            Word::Indexed { .. } => shadows.of(b, &Reading::Offset(self.word), value)?,
        };
        let (element, is_inside) = element_at(b, resource, offset);
        Ok((element, if self.has_rivals { is_inside } else { b.boolean(true) }))
    }
}

/// The nearest element that exists, and whether `offset` lies in it.
fn element_at(b: &Builder, resource: &Resource, offset: Value) -> (Value, Value) {
    let element = b.shr(b.sub(offset, resource.place.offset), resource.stride.ilog2());
    (b.umin(element, resource.count - 1), b.ult(element, resource.count))
}

impl Bindings {
    fn record_usage(&mut self, function: &Function) {
        for inst in function.instructions() {
            if let Op::Texture(TextureAccess { sampler: Some(sampler), .. }) = inst.op {
                self.list[usize::from(sampler)].usage.is_used = true;
            }
            let Some(binding) = inst.op.binding() else { continue };
            let usage = &mut self.list[usize::from(binding)].usage;
            let order = match inst.op {
                Op::BufferLoad(access) | Op::BufferStore(access) => Some(access.order),
                Op::ImageLoad(access) | Op::ImageStore(access) => Some(access.order),
                _ => None,
            };
            usage.is_used = true;
            usage.is_read |= !inst.results.is_empty()
                && !matches!(inst.op, Op::Texture(access) if access.lookup.is_query());
            usage.counts_texels |=
                !matches!(inst.op, Op::Texture(access) if access.lookup.needs_sampler() && !access.offset);
            usage.is_written |= inst.op.has_side_effect();
            usage.is_coherent |= order == Some(Order::Coherent);
            if let Op::LoadUniform(_) = inst.op {
                match function.as_constant(inst.operands[1]) {
                    Some(offset) => usage.fixed_bytes = usage.fixed_bytes.max(offset as u32 + 4),
                    None => usage.is_indexed = true,
                }
            }
        }
    }

    /// Numbers count from 1 in set 0, around those that the caller chose. An array takes one for each element, so pools come last.
    fn assign_slots(&mut self, resources: &Resources) {
        let chosen = resources.list.iter().filter_map(|resource| resource.slot).filter(|slot| slot.set == 0);
        let mut next = chosen.map(|slot| slot.binding).max().unwrap_or(0);
        let (pools, others): (Vec<_>, Vec<_>) =
            self.list.iter_mut().partition(|binding| binding.source == Source::Pool);
        for binding in others.into_iter().chain(pools) {
            if !binding.usage.is_used
                || matches!(binding.kind, ResourceKind::PushConstants | ResourceKind::Data)
            {
                binding.slot = None;
            } else if binding.slot.is_none() {
                binding.slot = Some(Slot { set: 0, binding: next + 1 });
                next += binding.count;
            }
        }
    }
}
