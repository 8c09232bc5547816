//! The physical devices.

use crate::failed;
use crate::features::Features;
use anywarp_ir::{Error, ErrorKind, Result};
use ash::vk;
use std::sync::{Arc, OnceLock};

pub(crate) struct Instance {
    pub raw: ash::Instance,
}

/// A device that is not open yet.
pub struct Adapter {
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) features: Features,
    pub name: String,
    /// False for a driver that runs on the CPU.
    pub is_hardware: bool,
    pub is_discrete: bool,
    /// Differs between any two devices or drivers that may behave differently.
    pub identity: String,
    /// [`Profile::address_bias`](anywarp_spirv::Profile::address_bias). It is chosen as the device opens, unless a
    /// test has set it.
    pub address_bias: u64,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device made from it holds it, so none is left.
        unsafe { self.raw.destroy_instance(None) }
    }
}

/// Never unloaded: a driver's threads can outlive its instance.
pub(crate) fn loader() -> Result<&'static ash::Entry> {
    static LOADER: OnceLock<Result<ash::Entry>> = OnceLock::new();
    let load = || {
        // SAFETY: this runs the system's Vulkan loader's initialisers, as every Vulkan program does.
        let entry = unsafe { ash::Entry::load() };
        entry.map_err(|error| Error::new(ErrorKind::Device, format!("there is no Vulkan loader: {error}")))
    };
    LOADER.get_or_init(load).as_ref().map_err(Clone::clone)
}

/// In the loader's order.
pub fn adapters() -> Result<Vec<Adapter>> {
    let application = vk::ApplicationInfo::default().engine_name(c"anywarp").api_version(vk::API_VERSION_1_3);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // The loader lists a driver that is layered on another interface, such as MoltenVK, only to those who ask.
    // SAFETY: this takes no handle.
    let offered = unsafe { loader()?.enumerate_instance_extension_properties(None) };
    let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
    let is_portability = |offer: &vk::ExtensionProperties| {
        offer.extension_name_as_c_str() == Ok(ash::khr::portability_enumeration::NAME)
    };
    if offered.map_err(failed("list its extensions"))?.iter().any(is_portability) {
        info = info
            .enabled_extension_names(&portability)
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    // SAFETY: the structures are valid and outlive the call.
    let raw = unsafe { loader()?.create_instance(&info, None) }.map_err(failed("find a driver"))?;
    let instance = Arc::new(Instance { raw });
    // SAFETY: the instance is live.
    let physical =
        unsafe { instance.raw.enumerate_physical_devices() }.map_err(failed("list its devices"))?;
    physical.into_iter().map(|physical| Adapter::new(instance.clone(), physical)).collect()
}

impl Adapter {
    fn new(instance: Arc<Instance>, physical: vk::PhysicalDevice) -> Result<Self> {
        let features = Features::query(&instance.raw, physical)?;
        let properties = &features.properties;
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let driver = features.properties_1_2.driver_info_as_c_str().unwrap_or_default();
        Ok(Adapter {
            identity: format!(
                "{name} {driver:?} {} {} {} {:?}",
                properties.vendor_id,
                properties.device_id,
                properties.driver_version,
                properties.pipeline_cache_uuid
            ),
            is_hardware: properties.device_type != vk::PhysicalDeviceType::CPU,
            is_discrete: properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU,
            address_bias: 0,
            instance,
            physical,
            features,
            name,
        })
    }

    /// The first requirement that the device does not meet.
    pub fn lacks(&self) -> Option<&'static str> {
        self.features.lacks()
    }
}
