//! What a module needs of a Vulkan device, read from the module itself.
//!
//! The names are those of the `spirvcapabilities` and `spirvextensions` tables of Vulkan's registry, `vk.xml`.

use anywarp_ir::{Error, Result};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, ImageOperands, Op, StorageClass, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What a device must have, and a program must enable, for a shader to be valid.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Requirements {
    /// The least version of Vulkan, such as `1.1`.
    pub vulkan: &'static str,
    /// The SPIR-V capabilities that the module declares.
    pub capabilities: BTreeSet<String>,
    /// The SPIR-V extensions that the module declares.
    pub spirv_extensions: BTreeSet<String>,
    /// Device extensions to enable, unless the version of Vulkan in use has them in its core.
    pub extensions: BTreeSet<&'static str>,
    /// Device features to enable, such as `shaderInt64`.
    pub features: BTreeSet<&'static str>,
    /// Members of `VkPhysicalDeviceFloatControlsProperties` that must be true.
    pub float_controls: BTreeSet<String>,
    /// Subgroup operations that the shader's stage must support: `basic`, `vote`, `ballot`, `shuffle` or `quad`.
    pub subgroup_operations: BTreeSet<&'static str>,
    /// The least `maxComputeSharedMemorySize`.
    pub shared_bytes: u32,
}

enum Need {
    /// Vulkan 1.1 has it, or what it needs follows from an extension or from the instructions that use it.
    Nothing,
    Feature(&'static str),
    /// A feature from an extension that Vulkan 1.2 took in, for which SPIR-V declares no extension.
    Promoted(&'static str, &'static str),
    Subgroup(&'static str),
}

fn capability_need(capability: Capability) -> Option<Need> {
    use {Capability::*, Need::*};
    Some(match capability {
        Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery => Nothing,
        DerivativeControl | StorageImageExtendedFormats | ShaderNonUniform => Nothing,
        SampleMaskPostDepthCoverage | ShaderViewportIndexLayerEXT => Nothing,
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE => Nothing,
        Int64Atomics | AtomicFloat32AddEXT => Nothing,
        // Only global memory gets these.
        AtomicFloat64AddEXT => Feature("shaderBufferFloat64AtomicAdd"),
        DotProduct | DotProductInput4x8BitPacked => Feature("shaderIntegerDotProduct"),

        GroupNonUniform => Subgroup("basic"),
        GroupNonUniformVote => Subgroup("vote"),
        GroupNonUniformBallot => Subgroup("ballot"),
        GroupNonUniformShuffle => Subgroup("shuffle"),
        GroupNonUniformQuad => Subgroup("quad"),

        Int8 => Promoted("shaderInt8", "VK_KHR_shader_float16_int8"),
        Float16 => Promoted("shaderFloat16", "VK_KHR_shader_float16_int8"),
        Int16 => Feature("shaderInt16"),
        Int64 => Feature("shaderInt64"),
        Float64 => Feature("shaderFloat64"),
        CooperativeMatrixKHR => Feature("cooperativeMatrix"),
        FloatControls2 => Feature("shaderFloatControls2"),
        ShaderClockKHR => Feature("shaderSubgroupClock"),

        PhysicalStorageBufferAddresses => Feature("bufferDeviceAddress"),
        VulkanMemoryModel => Feature("vulkanMemoryModel"),
        StorageBuffer8BitAccess => Feature("storageBuffer8BitAccess"),
        StorageBuffer16BitAccess => Feature("storageBuffer16BitAccess"),
        WorkgroupMemoryExplicitLayoutKHR => Feature("workgroupMemoryExplicitLayout"),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => Feature("workgroupMemoryExplicitLayout8BitAccess"),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => Feature("workgroupMemoryExplicitLayout16BitAccess"),

        Geometry => Feature("geometryShader"),
        Tessellation => Feature("tessellationShader"),
        GeometryPointSize | TessellationPointSize => Feature("shaderTessellationAndGeometryPointSize"),
        ClipDistance => Feature("shaderClipDistance"),
        CullDistance => Feature("shaderCullDistance"),
        DrawParameters => Feature("shaderDrawParameters"),
        MultiView => Feature("multiview"),
        MultiViewport => Feature("multiViewport"),
        SampleRateShading | InterpolationFunction => Feature("sampleRateShading"),
        DemoteToHelperInvocation => Feature("shaderDemoteToHelperInvocation"),
        FragmentBarycentricKHR => Feature("fragmentShaderBarycentric"),
        // Either of the extension's other two features would do, but every device with it has this one.
        FragmentShadingRateKHR => Feature("pipelineFragmentShadingRate"),

        ImageCubeArray | SampledCubeArray => Feature("imageCubeArray"),
        ImageGatherExtended => Feature("shaderImageGatherExtended"),
        MinLod => Feature("shaderResourceMinLod"),
        SparseResidency => Feature("shaderResourceResidency"),
        StorageImageReadWithoutFormat => Feature("shaderStorageImageReadWithoutFormat"),
        StorageImageWriteWithoutFormat => Feature("shaderStorageImageWriteWithoutFormat"),

        InputAttachmentArrayDynamicIndexing => Feature("shaderInputAttachmentArrayDynamicIndexing"),
        InputAttachmentArrayNonUniformIndexing => Feature("shaderInputAttachmentArrayNonUniformIndexing"),
        SampledImageArrayDynamicIndexing => Feature("shaderSampledImageArrayDynamicIndexing"),
        SampledImageArrayNonUniformIndexing => Feature("shaderSampledImageArrayNonUniformIndexing"),
        StorageBufferArrayDynamicIndexing => Feature("shaderStorageBufferArrayDynamicIndexing"),
        StorageBufferArrayNonUniformIndexing => Feature("shaderStorageBufferArrayNonUniformIndexing"),
        StorageImageArrayDynamicIndexing => Feature("shaderStorageImageArrayDynamicIndexing"),
        StorageImageArrayNonUniformIndexing => Feature("shaderStorageImageArrayNonUniformIndexing"),
        StorageTexelBufferArrayDynamicIndexing => Feature("shaderStorageTexelBufferArrayDynamicIndexing"),
        StorageTexelBufferArrayNonUniformIndexing => {
            Feature("shaderStorageTexelBufferArrayNonUniformIndexing")
        }
        UniformBufferArrayDynamicIndexing => Feature("shaderUniformBufferArrayDynamicIndexing"),
        UniformBufferArrayNonUniformIndexing => Feature("shaderUniformBufferArrayNonUniformIndexing"),
        UniformTexelBufferArrayDynamicIndexing => Feature("shaderUniformTexelBufferArrayDynamicIndexing"),
        UniformTexelBufferArrayNonUniformIndexing => {
            Feature("shaderUniformTexelBufferArrayNonUniformIndexing")
        }
        _ => return None,
    })
}

fn device_extension(spirv_extension: &str) -> Option<&'static str> {
    Some(match spirv_extension {
        "SPV_EXT_demote_to_helper_invocation" => "VK_EXT_shader_demote_to_helper_invocation",
        "SPV_EXT_descriptor_indexing" => "VK_EXT_descriptor_indexing",
        "SPV_EXT_shader_atomic_float_add" => "VK_EXT_shader_atomic_float",
        "SPV_EXT_shader_viewport_index_layer" => "VK_EXT_shader_viewport_index_layer",
        "SPV_KHR_cooperative_matrix" => "VK_KHR_cooperative_matrix",
        "SPV_KHR_float_controls" => "VK_KHR_shader_float_controls",
        "SPV_KHR_float_controls2" => "VK_KHR_shader_float_controls2",
        "SPV_KHR_fragment_shader_barycentric" => "VK_KHR_fragment_shader_barycentric",
        "SPV_KHR_fragment_shading_rate" => "VK_KHR_fragment_shading_rate",
        "SPV_KHR_integer_dot_product" => "VK_KHR_shader_integer_dot_product",
        "SPV_KHR_maximal_reconvergence" => "VK_KHR_shader_maximal_reconvergence",
        "SPV_KHR_physical_storage_buffer" => "VK_KHR_buffer_device_address",
        "SPV_KHR_post_depth_coverage" => "VK_EXT_post_depth_coverage",
        "SPV_KHR_shader_clock" => "VK_KHR_shader_clock",
        "SPV_KHR_workgroup_memory_explicit_layout" => "VK_KHR_workgroup_memory_explicit_layout",
        _ => return None,
    })
}

/// The module without the instructions that compute numbers. They are most of it, and need only what their types need.
fn without_arithmetic(words: &[Word]) -> Vec<Word> {
    const HEADER_WORDS: usize = 5;
    let within = |opcode, first: Op, last: Op| (first as Word..=last as Word).contains(&opcode);
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let mut kept = header.to_vec();
    while let Some(&first) = rest.first() {
        let (inst, after) = rest.split_at((first as usize >> 16).clamp(1, rest.len()));
        let opcode = first & 0xffff;
        // Nothing that this crate emits makes a pointer with one of these.
        let computes = within(opcode, Op::Bitcast, Op::BitCount)
            || within(opcode, Op::ConvertFToU, Op::FConvert)
            || within(opcode, Op::VectorShuffle, Op::CompositeInsert)
            || [Op::ExtInst, Op::FunctionCall, Op::Phi].iter().any(|&op| op as Word == opcode);
        if !computes {
            kept.extend(inst);
        }
        rest = after;
    }
    kept
}

/// The instruction that defines each type, constant and pointer.
struct Definitions<'m>(FxHashMap<Word, &'m Instruction>);

impl<'m> Definitions<'m> {
    fn of(&self, operand: &Operand) -> Option<&'m Instruction> {
        self.0.get(&operand.id_ref_any()?).copied()
    }

    /// The storage class of a pointer, and the type that it points to.
    fn pointee(&self, pointer: &Instruction) -> Option<(StorageClass, &'m Instruction)> {
        match &self.0.get(&pointer.result_type?)?.operands[..] {
            [Operand::StorageClass(class), pointee] => Some((*class, self.of(pointee)?)),
            _ => None,
        }
    }

    /// Of a type without padding.
    fn bytes(&self, ty: &Instruction) -> Option<u32> {
        let number = |operand: &Operand| {
            if let Operand::LiteralBit32(number) = *operand { Some(number) } else { None }
        };
        let element = || self.bytes(self.of(&ty.operands[0])?);
        match ty.class.opcode {
            Op::TypeInt | Op::TypeFloat => Some(number(&ty.operands[0])? / 8),
            Op::TypeVector => Some(element()? * number(&ty.operands[1])?),
            Op::TypeArray => Some(element()?.saturating_mul(number(&self.of(&ty.operands[1])?.operands[0])?)),
            Op::TypeStruct => element(),
            _ => None,
        }
    }
}

impl Requirements {
    /// Of a module that this crate emitted. `subgroup_size` is what its pipeline must require, if anything.
    #[doc(hidden)]
    pub fn of(words: &[u32], subgroup_size: Option<u32>) -> Result<Requirements> {
        let module = crate::parse::parse(&without_arithmetic(words))?;
        let is_newer = module.header.as_ref().is_some_and(|header| header.version() > (1, 3));
        let mut needs =
            Requirements { vulkan: if is_newer { "1.2" } else { "1.1" }, ..Requirements::default() };
        needs.add_declarations(&module)?;
        needs.add_modes(&module);
        needs.add_accesses(&module);
        if subgroup_size.is_some() {
            needs.extensions.insert("VK_EXT_subgroup_size_control");
            needs.features.extend(["subgroupSizeControl", "computeFullSubgroups"]);
        }
        Ok(needs)
    }

    fn add(&mut self, need: Need) {
        match need {
            Need::Nothing => {}
            Need::Feature(feature) => _ = self.features.insert(feature),
            Need::Promoted(feature, extension) => {
                self.features.insert(feature);
                self.extensions.extend((self.vulkan == "1.1").then_some(extension));
            }
            // Each of the other capabilities implies the basic one.
            Need::Subgroup(operations) => self.subgroup_operations.extend(["basic", operations]),
        }
    }

    fn add_declarations(&mut self, module: &Module) -> Result<()> {
        let unknown = |name: &str| Error::bug(format!("what `{name}` needs of a device is not listed"));
        for inst in &module.capabilities {
            let capability = inst.operands[0].unwrap_capability();
            let name = format!("{capability:?}");
            self.add(capability_need(capability).ok_or_else(|| unknown(&name))?);
            self.capabilities.insert(name);
        }
        for inst in &module.extensions {
            let name = inst.operands[0].unwrap_literal_string();
            self.extensions.insert(device_extension(name).ok_or_else(|| unknown(name))?);
            self.spirv_extensions.insert(name.to_owned());
        }
        let second_source = [Operand::Decoration(Decoration::Index), Operand::LiteralBit32(1)];
        if module.annotations.iter().any(|inst| inst.operands.ends_with(&second_source)) {
            self.features.insert("dualSrcBlend");
        }
        Ok(())
    }

    fn add_modes(&mut self, module: &Module) {
        use ExecutionMode::*;
        for inst in &module.execution_modes {
            match inst.operands[1..] {
                [
                    Operand::ExecutionMode(
                        mode @ (DenormPreserve
                        | DenormFlushToZero
                        | SignedZeroInfNanPreserve
                        | RoundingModeRTE),
                    ),
                    Operand::LiteralBit32(width),
                ] => _ = self.float_controls.insert(format!("shader{mode:?}Float{width}")),
                [Operand::ExecutionMode(MaximallyReconvergesKHR)] => {
                    self.features.insert("shaderMaximalReconvergence");
                }
                _ => {}
            }
        }
    }

    /// What depends on the memory that an instruction touches.
    fn add_accesses(&mut self, module: &Module) {
        let globals = &module.types_global_values;
        let pointer_types: FxHashSet<_> =
            globals.iter().filter(|ty| ty.class.opcode == Op::TypePointer).map(|ty| ty.result_id).collect();
        let pointers = module.all_inst_iter().filter(|inst| pointer_types.contains(&inst.result_type));
        let defined = globals.iter().chain(pointers).filter_map(|inst| Some((inst.result_id?, inst)));
        let definitions = Definitions(defined.collect());
        let mut writes_resources = false;
        for inst in module.all_inst_iter() {
            let opcode = inst.class.opcode;
            writes_resources |= opcode == Op::ImageWrite;
            let has_offset = |operand: &Operand| matches!(operand, Operand::ImageOperands(mask) if mask.contains(ImageOperands::OFFSET));
            if inst.operands.iter().any(has_offset) && !inst.class.opname.ends_with("Gather") {
                self.features.insert("maintenance8");
                self.extensions.insert("VK_KHR_maintenance8");
            }
            // Variables of several types lie over each other.
            if opcode == Op::Variable
                && let Some((StorageClass::Workgroup, ty)) = definitions.pointee(inst)
            {
                self.shared_bytes = self.shared_bytes.max(definitions.bytes(ty).unwrap_or(0));
            }
            let is_atomic = inst.class.opname.starts_with("Atomic");
            if !is_atomic && opcode != Op::Store {
                continue;
            }
            let pointer = definitions.of(&inst.operands[0]);
            let Some((class, ty)) = pointer.and_then(|pointer| definitions.pointee(pointer)) else {
                continue;
            };
            let is_shared = class == StorageClass::Workgroup;
            writes_resources |= matches!(
                class,
                StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Image
            );
            if opcode == Op::AtomicFAddEXT {
                self.features.insert(if is_shared {
                    "shaderSharedFloat32AtomicAdd"
                } else {
                    "shaderBufferFloat32AtomicAdd"
                });
            } else if is_atomic && definitions.bytes(ty) == Some(8) {
                let feature = if is_shared { "shaderSharedInt64Atomics" } else { "shaderBufferInt64Atomics" };
                self.add(Need::Promoted(feature, "VK_KHR_shader_atomic_int64"));
            }
        }
        for entry_point in module.entry_points.iter().filter(|_| writes_resources) {
            match entry_point.operands[0].unwrap_execution_model() {
                ExecutionModel::GLCompute => {}
                ExecutionModel::Fragment => self.add(Need::Feature("fragmentStoresAndAtomics")),
                _ => self.add(Need::Feature("vertexPipelineStoresAndAtomics")),
            }
        }
    }
}
