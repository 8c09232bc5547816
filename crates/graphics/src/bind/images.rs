//! Accesses to textures and images.

use super::shadow::{Reading, Shadows, bits_of};
use super::trace::{Follow, Mark, Sum, Sums, Term, Word};
use super::{Binder, Entry, choose, trace, try_rewrite};
use crate::resource::*;
use anywarp_ir::*;

/// An image that an access may reach, with its sampler.
struct Target<'r> {
    /// The terms of the handle that leads to it.
    sum: Sum,
    image: (Entry<'r>, BindingId),
    sampler: Option<(Entry<'r>, BindingId)>,
}

/// What a note calls a binding.
fn subject(source: Source) -> String {
    match source {
        Source::Handle(Place { bank, offset }, _) => format!("c{bank}[{offset:#x}]"),
        _ => "a place in the pool".to_owned(),
    }
}

pub fn bind(function: &mut Function, binder: &mut Binder) -> Result<()> {
    let (tracer, traced) = trace(function, Follow::Handles, Op::takes_handle);
    // Accesses that say more of an image go first, so that the others can learn from them.
    let mut order: Vec<usize> = (0..traced.len()).collect();
    order.sort_by_key(|&index| match traced[index].0.op {
        Op::Texture(access) => 3 * u8::from(access.lookup.is_query()),
        Op::ImageAtomic(_) => 0,
        op => 1 + u8::from(op.image_access().is_some_and(|access| access.raw.is_none())),
    });
    let mut plans: Vec<Vec<Target>> = traced.iter().map(|_| Vec::new()).collect();
    for index in order {
        let (inst, sums) = &traced[index];
        plans[index] = binder.targets(inst.op, sums).map_err(|error| error.at(inst.origin))?;
    }

    let (mut shadows, mut plans) = (Shadows::new(&tracer), plans.into_iter());
    try_rewrite(function, |b, inst| {
        let Some(targets) = inst.op.takes_handle().then(|| plans.next()).flatten() else { return Ok(None) };
        let handle = inst.operands[0];
        if let [target] = &targets[..]
            && let binding @ Binding { source: Source::Pool, .. } =
                &binder.bindings.list[usize::from(target.image.1)]
        {
            return Ok(Some(target.access(b, inst, binding, target.within_pools(b, handle))));
        }
        let mut keys = Vec::new();
        for key in targets.iter().flat_map(|target| &target.sum).filter_map(|term| term.key()) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let has_choice = targets.iter().any(|target| target.sum != targets[0].sum);
        let chosen = has_choice.then(|| shadows.of(b, &Reading::Bits(keys.clone()), handle)).transpose()?;
        let mut builds = Vec::new();
        for target in &targets {
            let (mut elements, mut condition) = target.image.0.element(b, &mut shadows, handle)?;
            if let Some((sampler, _)) = target.sampler {
                let (element, is_inside) = sampler.element(b, &mut shadows, handle)?;
                (elements, condition) =
                    (b.or(elements, b.shl(element, SAMPLER_SHIFT)), b.and(condition, is_inside));
            }
            condition = chosen
                .map_or(condition, |chosen| b.and(condition, b.eq(chosen, bits_of(&keys, &target.sum))));
            let binding = &binder.bindings.list[usize::from(target.image.1)];
            builds.push((condition, b.guarded(condition, || target.access(b, inst, binding, elements))));
        }
        Ok(Some(choose(b, builds)))
    })?;
    shadows.finish(function)
}

fn untraceable() -> Error {
    Error::unsupported("a handle cannot be traced to one or two words of constant banks")
}

/// The image's word, and the term for the sampler if that is another.
fn split(sum: &Sum) -> Result<(Word, Option<Term>)> {
    let is_sampler =
        |term: &Term| matches!(term, Term::Word(_, Mark::High | Mark::Shifted) | Term::Constant(_));
    let is_image = |term: &Term| matches!(term, Term::Word(_, Mark::Low));
    let mut terms = sum.clone();
    if matches!(&terms[..], [first, second] if is_sampler(first) || is_image(second)) {
        terms.reverse();
    }
    match terms[..] {
        [Term::Word(image, Mark::Whole | Mark::Low)] => Ok((image, None)),
        [Term::Word(image, Mark::Whole | Mark::Low), sampler @ (Term::Word(..) | Term::Constant(_))]
            if !is_image(&sampler) =>
        {
            Ok((image, Some(sampler).filter(|sampler| sampler.key() != Some(image))))
        }
        _ => Err(untraceable()),
    }
}

/// Whether an access that was compiled for one type is right for an image of another.
fn serves(op: Op, compiled: ImageType, actual: ImageType) -> bool {
    compiled == actual
        || match op {
            Op::Texture(access) => {
                access.lookup.is_query()
                    || access.lookup == Lookup::Fetch
                        && (compiled, actual) == (ImageType::Line, ImageType::Buffer)
            }
            _ => compiled == ImageType::PlaneArray && actual.is_cube(),
        }
}

impl<'r> Binder<'r> {
    fn targets(&mut self, op: Op, sums: &Sums) -> Result<Vec<Target<'r>>> {
        let is_traced = |sum: &Sum| {
            let is_placed = |word| !self.entries(word, |resource| resource.kind.is_handle()).is_empty();
            split(sum).is_ok() && sum.iter().filter_map(|term| term.key()).all(is_placed)
        };
        if let Some(pools) = &self.resources.pools
            && !sums.iter().all(is_traced)
        {
            return Ok(vec![self.pooled(op, pools)?]);
        }
        let mut targets = Vec::new();
        for sum in sums {
            targets.extend(self.images(op, sum)?);
        }
        Ok(targets)
    }

    fn pooled(&mut self, op: Op, pools: &'r Pools) -> Result<Target<'r>> {
        self.note("a handle cannot be traced to a bank, so the numbers in it index the pools".to_owned());
        let entry = |pool: &'r Resource| Entry {
            word: Word::Fixed(pool.place),
            resource: Some(pool),
            has_rivals: false,
        };
        let [textures, images, samplers] = [&pools.textures, &pools.images, &pools.samplers].map(entry);
        let Op::Texture(access) = op else {
            let image = (images, self.storage_image(op, images, Source::Pool)?);
            return Ok(Target { sum: Sum::new(), image, sampler: None });
        };
        let image = (textures, self.texture(access, textures, Source::Pool)?);
        let mut sampler = None;
        if access.lookup.needs_sampler() {
            sampler =
                Some((samplers, self.add(ResourceKind::Sampler, Source::Pool, samplers.resource, None)?));
        }
        Ok(Target { sum: Sum::new(), image, sampler })
    }

    fn images(&mut self, op: Op, sum: &Sum) -> Result<Vec<Target<'r>>> {
        let (mut word, mut sampler) = split(sum)?;
        let is_sampler = |resource: &Resource| resource.kind == ResourceKind::Sampler;
        if let Some(Term::Word(other, Mark::Whole)) = sampler
            && matches!(word, Word::Fixed(_))
            && self.entries(word, is_sampler)[0].resource.is_some()
        {
            (word, sampler) = (other, Some(Term::Word(word, Mark::Whole)));
        }
        let (compiled, lookup) = match op {
            Op::Texture(access) => (access.ty, Some(access.lookup)),
            _ => (op.image_access().ok_or_else(untraceable)?.ty, None),
        };
        let fits = |resource: &Resource| {
            let is_of_family = match lookup {
                Some(lookup) => {
                    resource.kind.is_texture() || lookup.is_query() && resource.kind == ResourceKind::Image
                }
                None => resource.kind == ResourceKind::Image,
            };
            is_of_family
                && (matches!(word, Word::Fixed(_)) || resource.ty.is_none_or(|ty| serves(op, compiled, ty)))
        };
        let mut targets = Vec::new();
        for entry in self.entries(word, fits) {
            let is_separate =
                entry.resource.is_some_and(|resource| resource.kind == ResourceKind::SeparateTexture);
            let source = |sampler| Source::Handle(entry.place(), sampler);
            let mut samplers = vec![None];
            let source = match sampler {
                _ if is_separate && !lookup.is_some_and(Lookup::needs_sampler) => source(SamplerSource::Same),
                Some(Term::Word(word, _)) if is_separate => {
                    samplers = self.entries(word, is_sampler).into_iter().map(Some).collect();
                    source(SamplerSource::Same)
                }
                _ if is_separate => {
                    return Err(Error::unsupported("a separate texture is sampled without a sampler's word"));
                }
                None => source(SamplerSource::Same),
                _ if entry.resource.is_some_and(|resource| resource.slot.is_some()) => {
                    return Err(Error::unsupported(
                        "a texture with a sampler of its own is sampled with another",
                    ));
                }
                Some(Term::Word(Word::Fixed(place), Mark::Shifted)) => {
                    source(SamplerSource::ShiftedWord(place))
                }
                Some(Term::Word(Word::Fixed(place), _)) => source(SamplerSource::Word(place)),
                Some(Term::Constant(bits)) if bits.trailing_zeros() >= SAMPLER_SHIFT => {
                    source(SamplerSource::Constant(bits >> SAMPLER_SHIFT))
                }
                Some(_) => return Err(untraceable()),
            };
            let binding = match op {
                Op::Texture(access) => self.texture(access, entry, source)?,
                _ => self.storage_image(op, entry, source)?,
            };
            for sampler in samplers {
                let bound = |entry: Entry<'r>| {
                    let source = Source::Handle(entry.place(), SamplerSource::Same);
                    self.add(ResourceKind::Sampler, source, entry.resource, None)
                        .map(|binding| (entry, binding))
                };
                targets.push(Target {
                    sum: sum.clone(),
                    image: (entry, binding),
                    sampler: sampler.map(bound).transpose()?,
                });
            }
        }
        if targets.is_empty() {
            return Err(Error::unsupported(
                "a handle is read at an offset that varies, and `resources` has no array there",
            ));
        }
        Ok(targets)
    }

    /// An earlier binding of the same image, whatever its sampler.
    fn earlier(
        &self,
        source: Source,
        wanted: impl Fn(ResourceKind) -> bool,
    ) -> Option<(BindingId, ImageBinding)> {
        let Source::Handle(wanted_place, _) = source else { return None };
        (0..).zip(&self.bindings.list).find_map(|(id, binding)| {
            let is_same = matches!(binding.source, Source::Handle(place, _) if place == wanted_place);
            Some((id, binding.image.filter(|_| is_same && wanted(binding.kind))?))
        })
    }

    fn texture(&mut self, access: TextureAccess, entry: Entry, source: Source) -> Result<BindingId> {
        let resource = entry.resource;
        let subject = subject(source);
        let (kind, described) =
            (resource.map_or(ResourceKind::Texture, |known| known.kind), resource.and_then(|known| known.ty));
        let mut is_in_rows = false;
        let ty = match (access.lookup, access.ty, described) {
            (lookup, ..)
                if lookup.is_query()
                    && let Some((binding, _)) = self.earlier(source, |_| true) =>
            {
                return Ok(binding);
            }
            (Lookup::Fetch, ImageType::PlaneArray | ImageType::MultisampledArray, Some(ty))
                if kind == ResourceKind::InputAttachment =>
            {
                ty
            }
            _ if kind == ResourceKind::InputAttachment => {
                return Err(Error::unsupported("an input attachment is sampled or measured"));
            }
            (.., Some(ty)) if serves(Op::Texture(access), access.ty, ty) => ty,
            _ if resource.is_some_and(|known| known.slot.is_some()) && described.is_some() => {
                return Err(wrong_type(access.ty));
            }
            (Lookup::Fetch, ImageType::Line, _) => {
                self.note(format!("the texture at {subject} may be a buffer or a 1D texture, and is bound as a 2D texture in rows of {ROW_TEXELS}"));
                is_in_rows = true;
                ImageType::Plane
            }
            (lookup, ..) if lookup.is_query() => {
                let ty = if lookup == Lookup::Samples { ImageType::Multisampled } else { ImageType::Plane };
                self.note(format!(
                    "the type of the texture at {subject} is not given, and is taken to be `{ty}`"
                ));
                ty
            }
            (_, ty, _) => ty,
        };
        let scalar = resource.and_then(|known| known.scalar.or(known.format.map(Format::scalar)));
        if scalar.is_none() && !access.compares && !access.lookup.is_query() {
            self.note("a texture with no `sampled` type in `resources` is declared as float".to_owned());
        }
        let (format, attachment) = resource.map_or((None, 0), |known| (known.format, known.index));
        let image = ImageBinding {
            ty,
            scalar: scalar.unwrap_or_default(),
            format,
            is_shadow: access.compares,
            is_in_rows,
            attachment,
        };
        self.add(kind, source, resource, Some(image))
    }

    fn storage_image(&mut self, op: Op, entry: Entry, source: Source) -> Result<BindingId> {
        let (resource, access) = (entry.resource, op.image_access().ok_or_else(untraceable)?);
        let ty = match resource.and_then(|known| known.ty) {
            Some(ty) if serves(op, access.ty, ty) => ty,
            Some(ty) if ty.is_multisampled() => {
                return Err(Error::unsupported("a storage image is multisampled"));
            }
            Some(_) if resource.is_some_and(|known| known.slot.is_some()) => {
                return Err(wrong_type(access.ty));
            }
            _ => access.ty,
        };
        let learnt =
            self.earlier(source, |kind| kind == ResourceKind::Image).and_then(|(_, image)| image.format);
        let (given, scalar) =
            (resource.and_then(|known| known.format).or(learnt), resource.and_then(|known| known.scalar));
        let usable = match op {
            Op::ImageAtomic(atomic)
                if scalar == Some(Scalar::Signed) || matches!(atomic.update, Update::SMin | Update::SMax) =>
            {
                Some(&[Format::R32i, Format::R32ui][..])
            }
            Op::ImageAtomic(_) => Some(&[Format::R32ui, Format::R32i][..]),
            _ => access.raw.map(Format::transparent),
        };
        let format = given.or(usable.map(|formats| formats[0]));
        if let (Some(format), Some(usable)) = (format, usable)
            && !usable.contains(&format)
        {
            return Err(Error::unsupported(format!(
                "this access needs an image like `{}`, and the job says `{format}`",
                usable[0]
            )));
        }
        // Without a format the view converts each texel, so only the kind of number is assumed.
        let scalar = format.map(Format::scalar).or(scalar).unwrap_or_else(|| {
            let subject = subject(source);
            self.note(format!(
                "the image at {subject} has no format in `img` or `resources`, and is declared as float"
            ));
            Scalar::Float
        });
        let image = ImageBinding { ty, scalar, format, is_shadow: false, is_in_rows: false, attachment: 0 };
        self.add(ResourceKind::Image, source, resource, Some(image))
    }
}

fn wrong_type(compiled: ImageType) -> Error {
    Error::unsupported(format!("the code reads a `{compiled}` image where `resources` has another type"))
}

impl Target<'_> {
    /// A number past its pool's end becomes the last one.
    fn within_pools(&self, b: &Builder, handle: Value) -> Value {
        let last = |entry: Entry| entry.resource.map_or(0, |pool| pool.count - 1);
        let image = b.umin(b.and(handle, (1 << SAMPLER_SHIFT) - 1), last(self.image.0));
        let Some((samplers, _)) = self.sampler else { return image };
        let sampler = b.umin(b.shr(handle, SAMPLER_SHIFT), last(samplers));
        b.or(image, b.shl(sampler, SAMPLER_SHIFT))
    }

    fn access(&self, b: &Builder, inst: &Instruction, bound: &Binding, elements: Value) -> Values {
        let (binding, mut operands, mut op) = (Some(self.image.1), inst.operands.clone(), inst.op);
        let Some(image) = bound.image else { return Values::new() };
        operands[0] = elements;
        let access = match &mut op {
            Op::ImageLoad(access) | Op::ImageStore(access) | Op::ImageAtomic(ImageUpdate { access, .. }) => {
                access.binding = binding;
                return b.emit(op, &operands);
            }
            Op::Texture(access) => *access,
            _ => return Values::new(),
        };
        let new = TextureAccess {
            ty: image.ty,
            binding,
            sampler: self.sampler.map(|(_, sampler)| sampler),
            ..access
        };
        let operand = |(part, index, _)| {
            let old = access.select(part, &operands);
            match (part, index) {
                (Part::Coordinate, 0) if image.is_in_rows => b.and(old[0], ROW_TEXELS - 1),
                (Part::Coordinate, _) if image.is_in_rows => b.shr(old[0], ROW_TEXELS.ilog2()),
                _ => old[index],
            }
        };
        let operands: Values = new.parts().map(operand).collect();
        // Derivatives need the whole quad, and a lookup that no lane wants does no harm.
        let guard = b.set_guard(b.guard().filter(|_| !access.lookup.needs_derivatives()));
        let mut results = b.texture(new, &operands[..]);
        b.set_guard(guard);
        // To the guest, a storage cube is an array of faces.
        if access.lookup == Lookup::Size && bound.kind == ResourceKind::Image && image.ty.is_cube() {
            results[2] = b.mul(results[2], 6);
        }
        results
    }
}
