//! The flags that say how closely a Vulkan device follows the guest's floats.

use anywarp::Device;

#[derive(clap::Args)]
pub struct Floats {
    /// Make the bits of NaNs and the sums of matrix products agree with the CPU's too. It is slower
    #[arg(long)]
    pub exact: bool,
    /// Keep or flush f32 denormals as the device does, and not as the kernel asks. It can be faster
    #[arg(long, conflicts_with = "exact")]
    fast_denormals: bool,
}

impl Floats {
    /// Opens the device of this name, or the default one.
    pub fn open_device(&self, name: Option<&str>) -> anywarp::Result<Device> {
        let device = name.map_or_else(Device::open_default, Device::open)?;
        if self.fast_denormals {
            device.allow_fast_denormals(true);
        }
        Ok(device)
    }

    /// The value of [`anywarp_runtime::FLOATS_VARIABLE`] that asks the same of another process.
    #[cfg(target_os = "linux")]
    pub fn variable(&self) -> Option<&'static str> {
        self.exact.then_some("exact").or(self.fast_denormals.then_some("fast-denormals"))
    }
}
