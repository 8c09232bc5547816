//! Runs NVIDIA sm_86 machine code on whatever this machine has, and saves the picture that it draws.
//!
//!     cargo run --release --example mandelbrot [FILE.png]

use anywarp::{Device, Launch, Module, SassOptions};

const SIZE: [u32; 2] = [1200, 900];
const WORKGROUP: [u32; 3] = [16, 16, 1];
/// Where the compiler, Mesa's NAK, expects a shader's push constants in the argument block.
const PUSH_CONSTANTS: usize = 0x700;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "mandelbrot.png".to_owned());
    let device = Device::open_default()?;
    let module =
        Module::from_sass(include_bytes!("code.bin"), SassOptions::new("sm86", "cs").workgroup(WORKGROUP))?;
    let kernel = module.kernel(&device, "main")?;

    let [width, height] = SIZE;
    let picture = device.alloc(u64::from(4 * width * height))?;
    let mut args = vec![0; PUSH_CONSTANTS];
    args.extend(picture.address().to_le_bytes());
    args.extend(SIZE.iter().flat_map(|length| length.to_le_bytes()));
    let grid = [width.div_ceil(WORKGROUP[0]), height.div_ceil(WORKGROUP[1]), 1];
    let times = kernel.time(&Launch::new(grid, WORKGROUP).args(args), 1)?;

    image::save_buffer(&path, &picture.to_vec()?, width, height, image::ColorType::Rgba8)?;
    println!("{path}: drawn in {:.1?} on {}", times[0], device.info().description);
    Ok(())
}
