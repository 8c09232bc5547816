//! Translating a few hand-assembled instructions as a job, and running them with what its side file asks for.

use crate::records::{record_bytes, results};
use anywarp::{Module, Result, Shader, TranslateOptions};
use anywarp_testing::asm::Assembled;
use anywarp_testing::coverage::note_run;
use anywarp_testing::render::{Binding, Draw, Image, Resource, Work, vk};
use anywarp_testing::{Validator, bytes, scene, with_renderer, words};
use serde_json::{Value, json};

/// A compute job, unless `fields` say otherwise.
pub fn load(code: &[u8], fields: Value) -> Result<Module> {
    let folder = tempfile::tempdir().unwrap();
    let mut job = json!({"key": "k", "stage": "cs", "arch": "sm86", "code": "k.bin"});
    job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    std::fs::write(folder.path().join("k.bin"), code).unwrap();
    std::fs::write(folder.path().join("k.json"), job.to_string()).unwrap();
    Module::load(folder.path().join("k.json"))
}

pub fn translate(code: &[u8], fields: Value) -> Result<Shader> {
    let shader = load(code, fields)?.to_shader("k", &TranslateOptions::new())?;
    Validator::find().check(&shader.words, "the job");
    Ok(shader)
}

#[track_caller]
pub fn assert_refused(code: &[u8], fields: Value, cause: &str) {
    let error = translate(code, fields).unwrap_err().to_string();
    assert!(error.contains(cause), "`{cause}` is not in: {error}");
}

pub fn side_file(shader: &Shader) -> Value {
    serde_json::from_str(&shader.resources).unwrap()
}

fn records(shader: &Shader) -> Vec<Value> {
    ["cbufs", "sbufs", "textures", "images"]
        .iter()
        .flat_map(|list| side_file(shader)[list].as_array().unwrap().clone())
        .collect()
}

/// Of its bindings, sorted.
pub fn names(shader: &Shader) -> Vec<String> {
    let mut names: Vec<String> =
        records(shader).iter().map(|record| record["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// A whole bank that starts with these words.
pub fn bank(words: &[u32]) -> Resource {
    let mut contents = bytes(words);
    contents.resize(64 << 10, 0);
    Resource::Uniform(contents)
}

/// 16 by 8 texels of four floats, in three levels.
pub fn picture(seed: u64) -> Image {
    scene::image(seed, vk::ImageViewType::TYPE_2D, vk::Format::R32G32B32A32_SFLOAT, [16, 8, 1], 1, 3)
}

pub fn texel(image: &Image, level: u32, [x, y, layer]: [u32; 3]) -> [u32; 4] {
    let [width, height, _] = image.extent.map(|side| (side >> level).max(1));
    let first = image.bytes(level) / 4 + 4 * (x + width * (y + height * layer)) as usize;
    words(&image.texels)[first..first + 4].try_into().unwrap()
}

pub struct Outcome {
    pub shader: Shader,
    /// Each thread's four results.
    pub results: Vec<[u32; 4]>,
    /// The supplied storage resources in their order.
    pub written: Vec<Vec<u32>>,
}

/// Exactly the resources in `supplied` must be asked for. They are keyed by name, which an array's elements share.
pub fn run(
    module: &Module,
    supplied: &[(&str, Resource)],
    others: &[(vk::ShaderStageFlags, Vec<u32>)],
    draw: Option<Draw>,
    check: impl FnOnce(Shader, Vec<Vec<u32>>),
) {
    with_renderer(|renderer| {
        let shader =
            module.to_shader("k", &TranslateOptions::new().subgroup_size(renderer.subgroup_size())).unwrap();
        Validator::find().check(&shader.words, "the job");
        if shader.requires.features.contains("maintenance8") && !renderer.has_varying_offsets {
            return anywarp_testing::skip("the device lacks VK_KHR_maintenance8");
        }
        let mut expected: Vec<&str> = supplied.iter().map(|(name, _)| *name).collect();
        expected.sort();
        expected.dedup();
        assert_eq!(names(&shader), expected);
        let bind = |elements: &[(&str, Resource)]| {
            let name = elements[0].0;
            let record = records(&shader).into_iter().find(|record| record["name"] == name).unwrap();
            let [set, binding] = ["set", "binding"].map(|field| record[field].as_u64().unwrap() as u32);
            Binding {
                set,
                binding,
                elements: elements.iter().map(|(_, resource)| resource.clone()).collect(),
            }
        };
        let stage =
            if draw.is_some() { vk::ShaderStageFlags::FRAGMENT } else { vk::ShaderStageFlags::COMPUTE };
        let shaders = [others, &[(stage, shader.words.clone())]].concat();
        let work = Work {
            shaders,
            bindings: supplied.chunk_by(|a, b| a.0 == b.0).map(bind).collect(),
            push_constants: vec![0; 4],
            draw,
            groups: [1; 3],
        };
        note_run(module.mnemonics());
        check(shader, renderer.run(&work).unwrap().iter().map(|output| words(output)).collect());
    });
}

/// Runs `body` in one thread for each record of `inputs`; see `asm::with_records`. The records are `cp_s0`.
pub fn run_records<W: Assembled>(
    body: &[W],
    mut fields: Value,
    inputs: &[Vec<u32>],
    supplied: &[(&str, Resource)],
    check: impl FnOnce(Outcome),
) {
    fields["arch"] = W::ARCH.into();
    fields["local"] = json!([inputs.len()]);
    let all = [&[("cp_s0", Resource::Storage(record_bytes(inputs)))], supplied].concat();
    run(&load(&W::with_records(body), fields).unwrap(), &all, &[], None, |shader, mut written| {
        let results = results(&written.remove(0));
        check(Outcome { shader, results, written })
    });
}
