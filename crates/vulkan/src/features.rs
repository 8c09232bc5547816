//! What a device claims to offer, and the request that turns it on.

use crate::bfloat::{self, BfloatFeatures};
use crate::failed;
use anywarp_ir::{Denormals, Op, Result, Type};
use anywarp_lower::{FloatSupport, MemorySupport, Quirks};
use anywarp_spirv::{FloatModes, Profile};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// Vulkan states no limit. NVIDIA's driver 580 compiles 10 KiB, and fails on 20.
const MAX_LOCAL_BYTES: u32 = 10 << 10;

/// As many as ROCm gives a process.
const MAX_COMPUTE_QUEUES: u32 = 4;

/// No structure here points to another, outside [`Features::with_chain`].
#[derive(Default)]
pub(crate) struct Features {
    pub properties: vk::PhysicalDeviceProperties,
    properties_1_1: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub properties_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    /// The queue family for kernels, and then any for transfers. Each counts only the queues that are opened.
    pub families: Vec<(u32, vk::QueueFamilyProperties)>,
    /// NVIDIA's multiprocessors, or pairs of AMD's compute units.
    pub units: Option<u32>,
    host_imports: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT<'static>,
    /// Those of [`OPTIONAL_EXTENSIONS`] that it has.
    extensions: Vec<&'static CStr>,
    core: vk::PhysicalDeviceFeatures,
    core_1_1: vk::PhysicalDeviceVulkan11Features<'static>,
    core_1_2: vk::PhysicalDeviceVulkan12Features<'static>,
    size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    shared_layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    clock: vk::PhysicalDeviceShaderClockFeaturesKHR<'static>,
    placed_mappings: vk::PhysicalDeviceMapMemoryPlacedFeaturesEXT<'static>,
    float_controls: vk::PhysicalDeviceShaderFloatControls2FeaturesKHR<'static>,
    dot_products: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    bfloat: BfloatFeatures,
}

// SAFETY: the only pointers are the structures' `p_next`, which are null here.
unsafe impl Send for Features {}
// SAFETY: as above.
unsafe impl Sync for Features {}

/// All but the last three have a structure of features. A device that offers the last must have it turned on.
const OPTIONAL_EXTENSIONS: [&CStr; 13] = [
    ext::subgroup_size_control::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::workgroup_memory_explicit_layout::NAME,
    ext::shader_atomic_float::NAME,
    khr::shader_clock::NAME,
    ext::map_memory_placed::NAME,
    khr::shader_float_controls2::NAME,
    khr::shader_integer_dot_product::NAME,
    khr::cooperative_matrix::NAME,
    bfloat::NAME,
    khr::map_memory2::NAME,
    ext::external_memory_host::NAME,
    khr::portability_subset::NAME,
];

fn all(flags: &[vk::Bool32]) -> bool {
    !flags.contains(&vk::FALSE)
}

/// A family without graphics is best for kernels, since a desktop's own drawing does not wait behind it.
fn choose_families(
    offered: &[vk::QueueFamilyProperties],
    most_compute_queues: u32,
) -> Vec<(u32, vk::QueueFamilyProperties)> {
    use vk::QueueFlags as Can;
    let find = |wanted: Can, unwanted: Can, most_queues: u32| {
        let suits = |(_, family): &(u32, &vk::QueueFamilyProperties)| {
            family.queue_flags.contains(wanted) && !family.queue_flags.intersects(unwanted)
        };
        let (number, family) = (0..).zip(offered).find(suits)?;
        Some((
            number,
            vk::QueueFamilyProperties { queue_count: family.queue_count.min(most_queues), ..*family },
        ))
    };
    let compute = [Can::GRAPHICS, Can::empty()]
        .into_iter()
        .find_map(|unwanted| find(Can::COMPUTE, unwanted, most_compute_queues));
    let transfer =
        find(Can::TRANSFER, Can::GRAPHICS | Can::COMPUTE | Can::VIDEO_DECODE_KHR | Can::VIDEO_ENCODE_KHR, 1);
    compute.into_iter().chain(compute.and(transfer)).collect()
}

impl Features {
    pub fn query(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        let mut this = Features::default();
        // SAFETY: the device is the instance's, and only structures that it supports are chained.
        unsafe {
            this.properties = instance.get_physical_device_properties(physical);
            if this.properties.api_version < vk::API_VERSION_1_2 {
                return Ok(this);
            }
            let offered = instance
                .enumerate_device_extension_properties(physical)
                .map_err(failed("list a device's extensions"))?;
            let is_offered =
                |name: &CStr| offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name));
            this.extensions = OPTIONAL_EXTENSIONS.into_iter().filter(|name| is_offered(name)).collect();

            let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
            let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();

            let mut properties = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut this.properties_1_1)
                .push_next(&mut this.properties_1_2);
            if this.extensions.contains(&ext::subgroup_size_control::NAME) {
                properties = properties.push_next(&mut this.subgroup_sizes);
            }
            if is_offered(ext::external_memory_host::NAME) {
                properties = properties.push_next(&mut this.host_imports);
            }
            if is_offered(ash::nv::shader_sm_builtins::NAME) {
                properties = properties.push_next(&mut nvidia);
            }
            if is_offered(ash::amd::shader_core_properties2::NAME) {
                properties = properties.push_next(&mut amd);
            }
            instance.get_physical_device_properties2(physical, &mut properties);
            [this.properties_1_1.p_next, this.properties_1_2.p_next] = [std::ptr::null_mut(); 2];
            [this.subgroup_sizes.p_next, this.host_imports.p_next] = [std::ptr::null_mut(); 2];
            let families = instance.get_physical_device_queue_family_properties(physical);
            let most_queues = if this.shuns_queues() { 1 } else { MAX_COMPUTE_QUEUES };
            this.families = choose_families(&families, most_queues);
            this.units = [nvidia.shader_sm_count, amd.active_compute_unit_count / 2]
                .into_iter()
                .find(|&count| count > 0);
            this.core = this.with_chain(|chain| {
                instance.get_physical_device_features2(physical, chain);
                chain.features
            });
        }
        Ok(this)
    }

    /// Lends `access` the feature structures, linked.
    fn with_chain<R>(&mut self, access: impl FnOnce(&mut vk::PhysicalDeviceFeatures2) -> R) -> R {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.core_1_1)
            .push_next(&mut self.core_1_2);
        let optional: [&mut dyn vk::ExtendsPhysicalDeviceFeatures2; OPTIONAL_EXTENSIONS.len() - 3] = [
            &mut self.size_control,
            &mut self.reconvergence,
            &mut self.shared_layout,
            &mut self.float_atomics,
            &mut self.clock,
            &mut self.placed_mappings,
            &mut self.float_controls,
            &mut self.dot_products,
            &mut self.matrices,
            &mut self.bfloat,
        ];
        for (structure, _) in
            optional.into_iter().zip(OPTIONAL_EXTENSIONS).filter(|(_, name)| self.extensions.contains(name))
        {
            chain = chain.push_next(structure);
        }
        let result = access(&mut chain);
        let mut link: *mut vk::BaseOutStructure = chain.p_next.cast();
        while !link.is_null() {
            // SAFETY: each link is one of the structures above, and all begin as `BaseOutStructure` does.
            link = unsafe { std::mem::take(&mut (*link).p_next) };
        }
        result
    }

    pub fn lacks(&self) -> Option<&'static str> {
        let requirements = [
            ("Vulkan 1.2", self.properties.api_version >= vk::API_VERSION_1_2),
            ("a compute queue", !self.families.is_empty()),
            ("shaderInt64", all(&[self.core.shader_int64])),
            ("bufferDeviceAddress", all(&[self.core_1_2.buffer_device_address])),
            ("vulkanMemoryModel", all(&[self.core_1_2.vulkan_memory_model])),
        ];
        requirements.into_iter().find(|(_, is_met)| !is_met).map(|(name, _)| name)
    }

    /// Opens the device with what [`Features::profile`] may use, and nothing that costs speed.
    pub fn open(&mut self, instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<ash::Device> {
        macro_rules! keep {
            ($($structure:ident: $($feature:ident)*;)*) => {$({
                let offered = std::mem::take(&mut self.$structure);
                $(self.$structure.$feature = offered.$feature;)*
            })*};
        }
        keep! {
            core: shader_int16 shader_int64 shader_float64 sparse_binding sparse_residency_buffer;
            core_1_1: storage_buffer16_bit_access;
            core_1_2: storage_buffer8_bit_access shader_int8 shader_float16 shader_buffer_int64_atomics shader_shared_int64_atomics
                buffer_device_address vulkan_memory_model timeline_semaphore;
            matrices: cooperative_matrix;
        }
        let priorities = [1.0; MAX_COMPUTE_QUEUES as usize];
        let queues_of = |&(family, properties): &(u32, vk::QueueFamilyProperties)| {
            let priorities = &priorities[..properties.queue_count as usize];
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(priorities)
        };
        let queues: Vec<_> = self.families.iter().map(queues_of).collect();
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        self.with_chain(|chain| {
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(chain);
            // SAFETY: all that is requested was offered.
            unsafe { instance.create_device(physical, &info, None) }.map_err(failed("open the device"))
        })
    }

    /// Whether it gets one queue for kernels, and its transfer queue only beside a kernel that may be waiting.
    ///
    /// With several queues for kernels, NVIDIA's driver 580 runs some workgroups of about one new pipeline in 5,000 with other
    /// code. The suite's `threads` test shows that. With one, and a busy transfer queue, it has lost the device.
    pub fn shuns_queues(&self) -> bool {
        self.is_nvidias()
    }

    /// Whether even a wait of no time takes much longer than reading a semaphore's counter.
    pub fn waits_slowly(&self) -> bool {
        self.is_nvidias()
    }

    fn is_nvidias(&self) -> bool {
        self.properties_1_2.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
    }

    pub fn max_allocation(&self) -> u64 {
        self.properties_1_1.max_memory_allocation_size
    }

    pub fn import_alignment(&self) -> Option<u64> {
        Some(self.host_imports.min_imported_host_pointer_alignment).filter(|&alignment| alignment > 0)
    }

    /// An open family that can bind memory to parts of a buffer.
    pub fn sparse_family(&self) -> Option<u32> {
        if !all(&[self.core.sparse_binding, self.core.sparse_residency_buffer]) {
            return None;
        }
        let mut families = self.families.iter().rev();
        families
            .find(|(_, family)| family.queue_flags.contains(vk::QueueFlags::SPARSE_BINDING))
            .map(|&(number, _)| number)
    }

    pub fn places_mappings(&self) -> bool {
        all(&[self.placed_mappings.memory_map_placed]) && self.extensions.contains(&khr::map_memory2::NAME)
    }

    pub fn has_matrices(&self) -> bool {
        let types = [self.core_1_2.shader_float16, self.core_1_2.shader_int8];
        all(&[self.matrices.cooperative_matrix]) && all(&types) && self.has_full_subgroups()
    }

    pub fn has_bfloat_matrices(&self) -> bool {
        all(&[self.bfloat.has_type, self.bfloat.has_matrices])
    }

    pub fn has_full_subgroups(&self) -> bool {
        all(&[self.size_control.compute_full_subgroups])
    }

    /// Requiring a size limits the subgroups in a workgroup, so it is only done where there is a choice.
    pub fn chooses_subgroup_size(&self) -> bool {
        self.subgroup_sizes.min_subgroup_size < self.subgroup_sizes.max_subgroup_size
            && all(&[self.size_control.subgroup_size_control])
            && self.subgroup_sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
    }

    fn subgroup_sizes(&self) -> Vec<u32> {
        use vk::SubgroupFeatureFlags as Needs;
        let subgroups = &self.properties_1_1;
        let is_capable = subgroups.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && subgroups
                .subgroup_supported_operations
                .contains(Needs::BASIC | Needs::VOTE | Needs::BALLOT | Needs::SHUFFLE);
        let (least, most) = match self.chooses_subgroup_size() {
            true => (self.subgroup_sizes.min_subgroup_size, self.subgroup_sizes.max_subgroup_size),
            false => (subgroups.subgroup_size, subgroups.subgroup_size),
        };
        [4, 8, 16, 32, 64].into_iter().filter(|size| is_capable && (least..=most).contains(size)).collect()
    }

    /// The profile as the flags have it, with every float operation taken to be flawless.
    pub fn profile(&self) -> Profile {
        let (p, f, limits) = (&self.properties_1_2, &self.core_1_2, &self.properties.limits);
        let (has_f16, has_f64) = (all(&[f.shader_float16]), all(&[self.core.shader_float64]));
        // Whether a mode can be set for `f16`, `f32` and `f64`, on a device that may tie some of them together.
        let usable = |independence, flags: [vk::Bool32; 3]| match independence {
            vk::ShaderFloatControlsIndependence::ALL => flags.map(|flag| all(&[flag])),
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => {
                [all(&[flags[0], flags[2]]), all(&[flags[1]]), all(&[flags[0], flags[2]])]
            }
            _ => [false; 3],
        };
        let specials = [
            p.shader_signed_zero_inf_nan_preserve_float16,
            p.shader_signed_zero_inf_nan_preserve_float32,
            p.shader_signed_zero_inf_nan_preserve_float64,
        ];
        let even = usable(
            p.rounding_mode_independence,
            [
                p.shader_rounding_mode_rte_float16,
                p.shader_rounding_mode_rte_float32,
                p.shader_rounding_mode_rte_float64,
            ],
        );
        let keep = usable(
            p.denorm_behavior_independence,
            [
                p.shader_denorm_preserve_float16,
                p.shader_denorm_preserve_float32,
                p.shader_denorm_preserve_float64,
            ],
        );
        let flush = usable(
            p.denorm_behavior_independence,
            [vk::FALSE, p.shader_denorm_flush_to_zero_float32, vk::FALSE],
        );
        let modes = |index: usize| FloatModes {
            preserves_specials: all(&[specials[index]]),
            rounds_to_even: even[index],
            keeps_denormals: keep[index],
            flushes_denormals: flush[index],
        };

        let mut floats = FloatSupport::default();
        let exists = |ty| (ty != Type::F16 || has_f16) && (ty != Type::F64 || has_f64);
        for form @ (op, t) in FloatSupport::candidates() {
            if exists(t) && exists(op.result_type(t)) {
                floats.insert(form, Quirks::default());
            }
        }
        // Whether a driver fuses is its own choice, so this is only tried on the one that the tests show to be steady.
        if self.is_nvidias()
            && p.rounding_mode_independence != vk::ShaderFloatControlsIndependence::NONE
            && all(&[self.float_controls.shader_float_controls2])
        {
            floats.insert((Op::MulAdd, Type::F32), Quirks::default());
        }

        let has_small_integers = all(&[f.shader_int8, self.core.shader_int16]);
        let layout = &self.shared_layout;
        let typed_shared = has_small_integers
            && all(&[
                layout.workgroup_memory_explicit_layout,
                layout.workgroup_memory_explicit_layout8_bit_access,
                layout.workgroup_memory_explicit_layout16_bit_access,
            ]);
        Profile {
            subgroup_sizes: self.subgroup_sizes(),
            max_subgroups: if self.chooses_subgroup_size() {
                self.subgroup_sizes.max_compute_workgroup_subgroups
            } else {
                u32::MAX
            },
            maximal_reconvergence: all(&[self.reconvergence.shader_maximal_reconvergence]),
            subgroup_barriers: true,
            f16: has_f16.then(|| modes(0)),
            f32: modes(1),
            f64: has_f64.then(|| modes(2)),
            floats,
            memory: MemorySupport {
                wide_global: true,
                small_global: has_small_integers
                    && all(&[f.storage_buffer8_bit_access, self.core_1_1.storage_buffer16_bit_access]),
                typed_shared,
                global_float_add: [
                    self.float_atomics.shader_buffer_float32_atomic_add,
                    self.float_atomics.shader_buffer_float64_atomic_add & self.core.shader_float64,
                ]
                .map(|flag| all(&[flag]).then_some(Denormals::Keep)),
            },
            matrix_units: Vec::new(),
            dot_products: all(&[self.dot_products.shader_integer_dot_product]),
            global_atomics_64: all(&[f.shader_buffer_int64_atomics]),
            shared_atomics_64: typed_shared && all(&[f.shader_shared_int64_atomics]),
            clock: all(&[self.clock.shader_subgroup_clock]),
            truncates_loops: false,
            address_bias: 0,
            compiles_accesses_slowly: p.driver_id == vk::DriverId::MESA_LLVMPIPE,
            avoids_packing: p.driver_id == vk::DriverId::MESA_LLVMPIPE,
            speculates_uniform_loads: p.driver_id == vk::DriverId::MESA_LLVMPIPE,
            is_worth_tuning: self.properties.device_type != vk::PhysicalDeviceType::CPU,
            has_preamble: true,
            max_parameter_words: limits.max_push_constants_size.min(256) as usize / 4,
            max_shared_bytes: limits.max_compute_shared_memory_size,
            max_local_bytes: MAX_LOCAL_BYTES,
            max_threads: limits.max_compute_work_group_invocations,
            max_workgroup_size: limits.max_compute_work_group_size,
        }
    }
}
