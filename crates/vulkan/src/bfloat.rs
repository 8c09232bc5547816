//! The declarations of `VK_KHR_shader_bfloat16`, which is newer than `ash`.

use ash::vk;
use std::ffi::{CStr, c_void};

pub const NAME: &CStr = c"VK_KHR_shader_bfloat16";
pub const COMPONENT_TYPE: vk::ComponentTypeKHR = vk::ComponentTypeKHR::from_raw(1_000_141_000);

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`
#[repr(C)]
pub struct BfloatFeatures {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub has_type: vk::Bool32,
    has_dot_products: vk::Bool32,
    pub has_matrices: vk::Bool32,
}

impl Default for BfloatFeatures {
    fn default() -> Self {
        BfloatFeatures {
            s_type: vk::StructureType::from_raw(1_000_141_000),
            p_next: std::ptr::null_mut(),
            has_type: vk::FALSE,
            has_dot_products: vk::FALSE,
            has_matrices: vk::FALSE,
        }
    }
}

// SAFETY: it has the layout that the specification gives this extension of the structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for BfloatFeatures {}
