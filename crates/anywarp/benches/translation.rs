//! How long translation takes on one core, from a job to its SPIR-V and side file.
//!
//!     cargo bench --bench translation [-- /path/to/JOBS.json]
//!
//! With a list, it gives the spread over its shaders. Then it grows some fixtures by repeating their code.

use anywarp::{Job, Result, TranslateOptions};
use anywarp_testing::{asm, fixture};
use std::path::Path;
use std::time::Instant;

const INSTRUCTION_BYTES: usize = 16;
const SIZES: [usize; 3] = [2000, 20_000, 200_000];
const ROUNDS: usize = 5;
const GROWN: [(&str, &str); 5] = [
    ("nested control flow", "random/sm86/seed-0031/shader.json"),
    ("loops and barriers", "corpus/sm86/sgemm/shader.json"),
    ("shuffles", "corpus/sm86/softmax/shader.json"),
    ("traced buffers", "graphics/built/compute_buffers.comp.json"),
    ("traced images", "graphics/built/compute_images.comp.json"),
];

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn milliseconds(job: &Job, runs: usize) -> Result<f64> {
    let once = |_| {
        let start = Instant::now();
        let module = job.load()?;
        module.to_shader(module.kernel_names()[0], &TranslateOptions::new())?;
        Ok(1e3 * start.elapsed().as_secs_f64())
    };
    (0..runs).map(once).collect::<Result<_>>().map(median)
}

/// At least `size` instructions, in which each copy's last exit goes on to the next copy.
fn repeated(code: &[u8], size: usize) -> Vec<u8> {
    let mut words: Vec<u128> = code.as_chunks().0.iter().copied().map(u128::from_le_bytes).collect();
    let is_plain_exit = |word: &u128| *word as u16 == asm::exit().0 as u16;
    let last = words.iter().rposition(is_plain_exit).expect("a kernel has an exit");
    words[last] = asm::bra((words.len() - last) as i32).0;
    let all = words.repeat(size.div_ceil(words.len()));
    all.into_iter().chain([asm::exit().0]).flat_map(u128::to_le_bytes).collect()
}

/// Microseconds for each instruction.
fn grown(source: &Path, size: usize) -> Result<f64> {
    let mut job: serde_json::Value = serde_json::from_slice(&std::fs::read(source).unwrap()).unwrap();
    let code = repeated(&std::fs::read(source.with_file_name(job["code"].as_str().unwrap())).unwrap(), size);
    (job["code"], job["pointers"]) = ("code".into(), job.get("resources").is_none().into());
    // With each float operation emulated, the largest would pass the limits of SPIR-V.
    job["fast_denormals"] = true.into();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("code"), &code).unwrap();
    std::fs::write(folder.path().join("job"), job.to_string()).unwrap();
    let time =
        milliseconds(&Job::read_list(folder.path().join("job"))?[0], if size < 10_000 { 5 } else { 1 })?;
    Ok(1e3 * time / (code.len() / INSTRUCTION_BYTES) as f64)
}

/// The sizes take turns, so that other load on the machine cannot fall on one alone.
fn at_each_size(source: &Path) -> Result<[f64; SIZES.len()]> {
    let mut least = [f64::INFINITY; SIZES.len()];
    for _ in 0..ROUNDS {
        for (time, size) in least.iter_mut().zip(SIZES) {
            *time = time.min(grown(source, size)?);
        }
    }
    Ok(least)
}

fn main() -> Result<()> {
    for list in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let jobs = Job::read_list(&list)?;
        let times: Vec<f64> = jobs.iter().filter_map(|job| milliseconds(job, 3).ok()).collect();
        let (count, most) = (times.len(), times.iter().copied().fold(0.0, f64::max));
        println!(
            "{list}: {count} of {} translate; median {:.2} ms, most {most:.2} ms\n",
            jobs.len(),
            median(times)
        );
    }
    println!("| Microseconds an instruction | {} | Growth |", SIZES.map(|size| size.to_string()).join(" | "));
    println!("|---|{}", "---|".repeat(SIZES.len() + 1));
    for (name, source) in GROWN {
        let times = at_each_size(&fixture(source))?;
        let cells = times.map(|time| format!("{time:.1}")).join(" | ");
        println!("| {name} | {cells} | {:.2} |", times[SIZES.len() - 1] / times[0]);
    }
    Ok(())
}
