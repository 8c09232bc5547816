//! Accesses to a renderer's textures and images.

use super::Emitter;
use super::writer::{FLOAT, Key, Shape, WORD, ids};
use anywarp_graphics::{ImageBinding, ResourceKind};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Spv, StorageClass, Word};

/// An instruction's optional image operands, in the order of their bits.
#[derive(Default)]
struct Extras(Vec<(ImageOperands, Vec<Word>)>);

impl Extras {
    fn add(&mut self, which: ImageOperands, operands: &[Word]) {
        self.0.push((which, operands.to_vec()));
    }

    fn after(mut self, fixed: &[Word]) -> Vec<Operand> {
        self.0.sort_by_key(|(which, _)| which.bits());
        let mask =
            self.0.iter().map(|(which, _)| *which).reduce(|all, next| all | next).map(Operand::ImageOperands);
        ids(fixed)
            .into_iter()
            .chain(mask)
            .chain(self.0.iter().flat_map(|(_, operands)| ids(operands)))
            .collect()
    }
}

/// One element of a binding.
struct Chosen {
    pointer: Word,
    varies: bool,
}

impl Emitter<'_> {
    fn image_type(&self, kind: ResourceKind, image: ImageBinding) -> Word {
        let (w, is_storage) = (self.w, kind == ResourceKind::Image);
        let needs = |sampled, storage| w.capability(if is_storage { storage } else { sampled });
        let dim = match image.ty {
            _ if kind == ResourceKind::InputAttachment => Dim::DimSubpassData,
            ImageType::Line | ImageType::LineArray => Dim::Dim1D,
            ImageType::Buffer => Dim::DimBuffer,
            ImageType::Volume => Dim::Dim3D,
            ImageType::Cube | ImageType::CubeArray => Dim::DimCube,
            _ => Dim::Dim2D,
        };
        match dim {
            Dim::DimSubpassData => w.capability(Capability::InputAttachment),
            Dim::Dim1D => needs(Capability::Sampled1D, Capability::Image1D),
            Dim::DimBuffer => needs(Capability::SampledBuffer, Capability::ImageBuffer),
            Dim::DimCube if image.ty.is_layered() => {
                needs(Capability::SampledCubeArray, Capability::ImageCubeArray)
            }
            _ => {}
        }
        let format =
            image.format.filter(|_| is_storage).and_then(|format| ImageFormat::from_u32(format as u32 + 1));
        if format.is_some() {
            w.capability(Capability::StorageImageExtendedFormats);
        }
        let sampled = if is_storage || dim == Dim::DimSubpassData { 2 } else { 1 };
        let flags = [
            image.is_shadow.into(),
            image.ty.is_layered().into(),
            image.ty.is_multisampled().into(),
            sampled,
        ];
        let head = [Operand::IdRef(w.ty(Shape::of(image.scalar, 1))), Operand::Dim(dim)];
        let tail = Operand::ImageFormat(format.unwrap_or(ImageFormat::Unknown));
        w.unique_type(
            Spv::TypeImage,
            head.into_iter().chain(flags.map(Operand::LiteralBit32)).chain([tail]).collect(),
        )
    }

    fn sampled_type(&self, image: Word) -> Word {
        self.w.unique_type(Spv::TypeSampledImage, ids(&[image]))
    }

    /// The type of one element. A texel buffer has no sampler.
    fn element_type(&self, id: BindingId) -> Word {
        let binding = self.binding(id);
        match binding.image {
            None => self.w.unique_type(Spv::TypeSampler, Vec::new()),
            Some(image) if self.is_combined(id) => self.sampled_type(self.image_type(binding.kind, image)),
            Some(image) => self.image_type(binding.kind, image),
        }
    }

    fn is_combined(&self, id: BindingId) -> bool {
        let binding = self.binding(id);
        binding.kind == ResourceKind::Texture
            && binding.image.is_some_and(|image| image.ty != ImageType::Buffer)
    }

    /// `elements` has the image's element below [`SAMPLER_SHIFT`], and the sampler's above.
    fn choose(&self, id: BindingId, elements: Value) -> Chosen {
        use Capability::*;
        let (w, binding, ty) = (self.w, self.binding(id), self.element_type(id));
        let variable = w.once(Key::Binding(id, WORD), || {
            let variable = self.descriptor(id, StorageClass::UniformConstant, ty);
            match (binding.kind, binding.image) {
                (ResourceKind::Image, _) => {
                    self.storage_decorations(id).for_each(|decoration| w.decorate(variable, decoration, None))
                }
                (ResourceKind::InputAttachment, Some(image)) => w.decorate(
                    variable,
                    Decoration::InputAttachmentIndex,
                    Some(Operand::LiteralBit32(image.attachment)),
                ),
                _ => {}
            }
            variable
        });
        if binding.count == 1 {
            return Chosen { pointer: variable, varies: false };
        }
        let needs = match (binding.kind, binding.image.is_some_and(|image| image.ty == ImageType::Buffer)) {
            (ResourceKind::Image, true) => {
                [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
            }
            (ResourceKind::Image, false) => {
                [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
            }
            (ResourceKind::InputAttachment, _) => {
                [InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing]
            }
            (_, true) => [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing],
            (_, false) => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
        };
        let element = match (binding.kind, self.function.as_constant(elements)) {
            (ResourceKind::Sampler, Some(elements)) => w.word(elements as u32 >> SAMPLER_SHIFT),
            (ResourceKind::Sampler, None) => {
                w.op(Spv::ShiftRightLogical, WORD, &[self.id(elements), w.word(SAMPLER_SHIFT)])
            }
            _ => self.modulo(elements, 1 << SAMPLER_SHIFT),
        };
        let varies = self.varies(id, elements, needs);
        let pointer = w.expression(
            Spv::AccessChain,
            w.pointer(StorageClass::UniformConstant, ty),
            ids(&[variable, element]),
        );
        Chosen { pointer: self.marked(pointer, varies), varies }
    }

    fn load_element(&self, id: BindingId, elements: Value) -> (Word, bool) {
        let Chosen { pointer, varies } = self.choose(id, elements);
        (self.marked(self.w.expression(Spv::Load, self.element_type(id), ids(&[pointer])), varies), varies)
    }

    /// The image, with a sampler if the lookup needs one.
    fn texture_operand(
        &self,
        access: TextureAccess,
        id: BindingId,
        image: ImageBinding,
        elements: Value,
    ) -> Word {
        let (w, (loaded, varies)) = (self.w, self.load_element(id, elements));
        let ty = self.image_type(self.binding(id).kind, image);
        match access.sampler {
            Some(sampler) => {
                let (sampler, sampler_varies) = self.load_element(sampler, elements);
                self.marked(
                    w.expression(Spv::SampledImage, self.sampled_type(ty), ids(&[loaded, sampler])),
                    varies || sampler_varies,
                )
            }
            None if self.is_combined(id) && !access.lookup.needs_sampler() => {
                self.marked(w.expression(Spv::Image, ty, ids(&[loaded])), varies)
            }
            None => loaded,
        }
    }

    /// Runs the first of `ops`, or the second if it must say whether its texels are resident. Gives four floats.
    fn texel(&self, ops: [Spv; 2], is_sparse: bool, shape: Shape, operands: Vec<Operand>) -> Vec<Word> {
        let w = self.w;
        let (value, is_resident) = if is_sparse {
            w.capability(Capability::SparseResidency);
            let both = w.expression(
                ops[1],
                w.unique_type(Spv::TypeStruct, ids(&[w.ty(WORD), w.ty(shape)])),
                operands,
            );
            (
                w.extract(shape, both, 1),
                Some(w.op(Spv::ImageSparseTexelsResident, Shape::Bool, &[w.extract(WORD, both, 0)])),
            )
        } else {
            (w.expression(ops[0], w.ty(shape), operands), None)
        };
        if shape == FLOAT {
            return [value; 4].into_iter().chain(is_resident).collect();
        }
        let floats = w.cast(value, shape, Shape::Floats(4));
        (0..4).map(|channel| w.extract(FLOAT, floats, channel)).chain(is_resident).collect()
    }

    fn query(
        &self,
        lookup: Lookup,
        texture: Word,
        image: ImageBinding,
        has_levels: bool,
        level: &[Word],
    ) -> Vec<Word> {
        let w = self.w;
        w.capability(Capability::ImageQuery);
        match lookup {
            Lookup::Levels if has_levels => vec![w.op(Spv::ImageQueryLevels, WORD, &[texture])],
            Lookup::Samples if image.ty.is_multisampled() => {
                vec![w.op(Spv::ImageQuerySamples, WORD, &[texture])]
            }
            Lookup::Size => {
                let extents = image.ty.extents() as u32;
                let (op, operands) = if has_levels {
                    (Spv::ImageQuerySizeLod, vec![texture, level[0]])
                } else {
                    (Spv::ImageQuerySize, vec![texture])
                };
                let size = w.op(op, WORD.vector(extents), &operands);
                let extent = |axis| if extents == 1 { size } else { w.extract(WORD, size, axis) };
                (0..3).map(|axis| if axis < extents { extent(axis) } else { w.word(1) }).collect()
            }
            _ => vec![w.word(1)],
        }
    }

    fn texture(
        &self,
        inst: &Instruction,
        access: TextureAccess,
        id: BindingId,
        image: ImageBinding,
        operands: &[Word],
    ) -> Result<Vec<Word>> {
        let (w, lookup, kind) = (self.w, access.lookup, self.binding(id).kind);
        let part = |part| access.select(part, operands);
        let texture = self.texture_operand(access, id, image, inst.operands[0]);
        if lookup.is_query() {
            return Ok(self.query(
                lookup,
                texture,
                image,
                image.ty.has_levels() && kind != ResourceKind::Image,
                &part(Part::Level),
            ));
        }
        if lookup.needs_derivatives() && self.function.stage != Stage::Pixel {
            return Err(Error::unsupported("only a pixel shader can ask which level it would read"));
        }
        let coordinates = match lookup {
            _ if kind == ResourceKind::InputAttachment => w.signed_constant(&[0, 0]),
            Lookup::Fetch => w.gather(WORD, &part(Part::Coordinate)),
            _ => w.gather(FLOAT, &part(Part::Coordinate)),
        };
        if lookup == Lookup::Lod {
            w.capability(Capability::ImageQuery);
            let levels = w.op(Spv::ImageQueryLod, Shape::Floats(2), &[texture, coordinates]);
            return Ok(vec![w.extract(FLOAT, levels, 0), w.extract(FLOAT, levels, 1)]);
        }

        let mut extras = Extras::default();
        match lookup {
            Lookup::Bias => extras.add(ImageOperands::BIAS, &part(Part::Level)),
            Lookup::Fetch if image.ty.is_multisampled() => {
                extras.add(ImageOperands::SAMPLE, &part(Part::Level))
            }
            Lookup::Level | Lookup::Fetch
                if image.ty.has_levels() && kind != ResourceKind::InputAttachment =>
            {
                extras.add(ImageOperands::LOD, &part(Part::Level))
            }
            Lookup::Gradient => extras
                .add(ImageOperands::GRAD, &[Part::Dx, Part::Dy].map(|along| w.gather(FLOAT, &part(along)))),
            _ => {}
        }
        if access.clamped {
            w.capability(Capability::MinLod);
            extras.add(ImageOperands::MIN_LOD, &part(Part::Clamp));
        }
        if access.offset {
            let offsets = access.select(Part::Offset, &inst.operands);
            match offsets
                .iter()
                .map(|&offset| self.function.as_constant(offset))
                .collect::<Option<Vec<u64>>>()
            {
                Some(fixed) => extras.add(ImageOperands::CONST_OFFSET, &[w.signed_constant(&fixed)]),
                None => {
                    w.capability(Capability::ImageGatherExtended);
                    let axes = offsets.len() as u32;
                    let words = w.gather(WORD, &part(Part::Offset));
                    let signed = w.cast(words, WORD.vector(axes), Shape::of(Scalar::Signed, axes));
                    extras.add(ImageOperands::OFFSET, &[signed]);
                }
            }
        }

        let ops = match (lookup, access.compares) {
            _ if kind == ResourceKind::InputAttachment => [Spv::ImageRead, Spv::ImageSparseRead],
            (Lookup::Fetch, _) => [Spv::ImageFetch, Spv::ImageSparseFetch],
            (Lookup::Gather, false) => [Spv::ImageGather, Spv::ImageSparseGather],
            (Lookup::Gather, true) => [Spv::ImageDrefGather, Spv::ImageSparseDrefGather],
            (Lookup::Implicit | Lookup::Bias, false) => {
                [Spv::ImageSampleImplicitLod, Spv::ImageSparseSampleImplicitLod]
            }
            (Lookup::Implicit | Lookup::Bias, true) => {
                [Spv::ImageSampleDrefImplicitLod, Spv::ImageSparseSampleDrefImplicitLod]
            }
            (_, false) => [Spv::ImageSampleExplicitLod, Spv::ImageSparseSampleExplicitLod],
            (_, true) => [Spv::ImageSampleDrefExplicitLod, Spv::ImageSparseSampleDrefExplicitLod],
        };
        let component = (lookup == Lookup::Gather && !access.compares).then(|| w.word(access.component));
        let fixed: Vec<Word> =
            [texture, coordinates].into_iter().chain(part(Part::Reference)).chain(component).collect();
        let shape =
            if access.compares && lookup != Lookup::Gather { FLOAT } else { Shape::of(image.scalar, 4) };
        Ok(self.texel(ops, access.sparse, shape, extras.after(&fixed)))
    }

    /// `None` for an operation of another family.
    pub(super) fn image(&self, inst: &Instruction, operands: &[Word]) -> Option<Result<Vec<Word>>> {
        let (w, id) = (self.w, inst.op.binding()?);
        let image = self.binding(id).image?;
        if let Op::Texture(access) = inst.op {
            return Some(self.texture(inst, access, id, image, operands));
        }
        let access = inst.op.image_access()?;
        let (coordinates, data) = operands[1..].split_at(access.coordinates());
        let (coordinates, texel) = (w.gather(WORD, coordinates), Shape::of(image.scalar, 4));
        let without_format = |capability| image.format.is_none().then(|| w.capability(capability));
        Some(Ok(match inst.op {
            Op::ImageAtomic(atomic) => {
                let (Chosen { pointer, varies }, shape) =
                    (self.choose(id, inst.operands[0]), Shape::of(image.scalar, 1));
                let texel = w.expression(
                    Spv::ImageTexelPointer,
                    w.pointer(StorageClass::Image, w.ty(shape)),
                    ids(&[pointer, coordinates, w.word(0)]),
                );
                let [value, expected] = [data[0], data[1]].map(|word| w.cast(word, WORD, shape));
                let old = self.update(
                    atomic.update,
                    shape,
                    [self.marked(texel, varies), self.scope(Scope::Device)],
                    value,
                    expected,
                );
                vec![w.cast(old, shape, WORD)]
            }
            Op::ImageStore(_) => {
                without_format(Capability::StorageImageWriteWithoutFormat);
                let value = w.cast(w.gather(FLOAT, data), Shape::Floats(4), texel);
                w.statement(
                    Spv::ImageWrite,
                    ids(&[self.load_element(id, inst.operands[0]).0, coordinates, value]),
                );
                Vec::new()
            }
            _ => {
                without_format(Capability::StorageImageReadWithoutFormat);
                let operands = ids(&[self.load_element(id, inst.operands[0]).0, coordinates]);
                self.texel([Spv::ImageRead, Spv::ImageSparseRead], access.sparse, texel, operands)
            }
        }))
    }
}
