//! The matrix products that a device claims to have.

use crate::Gpu;
use crate::adapter::loader;
use anywarp_ir::MatrixElement::{BF16, F16, F32, S8, S32, U8};
use anywarp_spirv::MatrixType;
use ash::{khr, vk};

impl Gpu {
    /// The types of A, B and C of each product that the IR can use.
    pub fn claimed_products(&self) -> Vec<[MatrixType; 3]> {
        let (adapter, Ok(loader)) = (&self.adapter, loader()) else { return Vec::new() };
        if !adapter.features.has_matrices() {
            return Vec::new();
        }
        let functions = khr::cooperative_matrix::Instance::new(loader, &adapter.instance.raw);
        // SAFETY: the device is the instance's, and has the extension.
        let offers = unsafe { functions.get_physical_device_cooperative_matrix_properties(adapter.physical) };
        let is_enabled =
            |types: &[MatrixType; 3]| types[0].element != BF16 || adapter.features.has_bfloat_matrices();
        offers.unwrap_or_default().iter().filter_map(types).filter(is_enabled).collect()
    }
}

fn types(offer: &vk::CooperativeMatrixPropertiesKHR) -> Option<[MatrixType; 3]> {
    use vk::ComponentTypeKHR as Component;
    let (factor, sum) = match (offer.a_type, offer.c_type) {
        (Component::FLOAT16, Component::FLOAT16) => (F16, F16),
        (Component::FLOAT16, Component::FLOAT32) => (F16, F32),
        (crate::bfloat::COMPONENT_TYPE, Component::FLOAT32) => (BF16, F32),
        (Component::SINT8, Component::SINT32) => (S8, S32),
        (Component::UINT8, Component::UINT32) => (U8, S32),
        _ => return None,
    };
    let is_plain = (offer.b_type, offer.result_type) == (offer.a_type, offer.c_type)
        && offer.saturating_accumulation == vk::FALSE
        && offer.scope == vk::ScopeKHR::SUBGROUP;
    is_plain.then(|| MatrixType::of_product([offer.m_size, offer.n_size, offer.k_size], factor, sum))
}
