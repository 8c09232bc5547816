//! Writes each fuzz target's samples to a folder of its name, under the folder that is given.

fn main() -> std::io::Result<()> {
    let root = std::path::PathBuf::from(std::env::args_os().nth(1).expect("usage: fuzz-samples FOLDER"));
    for reader in anywarp_testing::readers::READERS {
        let folder = root.join(reader.name);
        std::fs::create_dir_all(&folder)?;
        for (number, sample) in reader.samples().iter().enumerate() {
            std::fs::write(folder.join(format!("sample-{number}")), sample)?;
        }
    }
    let folder = root.join("native");
    std::fs::create_dir_all(&folder)?;
    for seed in 0..32 {
        let mut seeds = [0; 64];
        fastrand::Rng::with_seed(seed).fill(&mut seeds);
        std::fs::write(folder.join(format!("sample-{seed}")), seeds)?;
    }
    Ok(())
}
