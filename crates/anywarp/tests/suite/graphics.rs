//! Programs of `tests/graphics`, compiled by NAK and translated back, against the render of their source.
//!
//! A program's `//!` line holds its settings. One without a vertex or pixel shader takes that of `plain`.

use anywarp::{Module, TranslateOptions};
use anywarp_testing::coverage::note_run;
use anywarp_testing::render::{Draw, Work, vk};
use anywarp_testing::{Validator, fixture, fixtures, scene, with_renderer, words};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use vk::{PrimitiveTopology as Topology, ShaderStageFlags as Stage};

const STAGES: [(&str, Stage); 6] = [
    ("vert", Stage::VERTEX),
    ("tesc", Stage::TESSELLATION_CONTROL),
    ("tese", Stage::TESSELLATION_EVALUATION),
    ("geom", Stage::GEOMETRY),
    ("frag", Stage::FRAGMENT),
    ("comp", Stage::COMPUTE),
];

pub struct Program {
    pub name: String,
    settings: String,
    /// Each stage's job. Its source has the same name.
    pub stages: Vec<(Stage, PathBuf)>,
}

pub fn programs() -> Vec<Program> {
    let sources = fixtures("graphics")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "glsl"));
    sources.map(|path| Program::read(&path)).collect()
}

impl Program {
    fn read(path: &Path) -> Program {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let job = |name: &str, stage| {
            Some(fixture(&format!("graphics/built/{name}.{stage}.json"))).filter(|job| job.exists())
        };
        let is_compute = job(&name, "comp").is_some();
        let stages = STAGES.iter().filter_map(|&(extension, stage)| {
            Some((stage, job(&name, extension).or(job("plain", extension).filter(|_| !is_compute))?))
        });
        let text = std::fs::read_to_string(path).unwrap();
        let settings = text.lines().find_map(|line| line.strip_prefix("//!")).unwrap_or_default().to_owned();
        Program { stages: stages.collect(), name, settings }
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.split_whitespace().find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='))
    }

    fn number(&self, name: &str, default: u32) -> u32 {
        self.setting(name).map_or(default, |number| number.parse().unwrap())
    }

    fn draw(&self) -> Draw {
        let target = |name| match name {
            "float" => (vk::Format::R32G32B32A32_SFLOAT, 16),
            "half" => (vk::Format::R16G16B16A16_SFLOAT, 8),
            "uint" => (vk::Format::R32G32B32A32_UINT, 16),
            "sint" => (vk::Format::R32G32B32A32_SINT, 16),
            "red" => (vk::Format::R32_SFLOAT, 4),
            other => panic!("{other} is no target"),
        };
        let topology = match self.setting("topology") {
            _ if self.setting("patch").is_some() => Topology::PATCH_LIST,
            None => Topology::TRIANGLE_LIST,
            Some("points") => Topology::POINT_LIST,
            Some("lines") => Topology::LINE_LIST,
            Some("adjacency") => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
            Some(other) => panic!("{other} is no topology"),
        };
        Draw {
            topology,
            patch_vertices: self.number("patch", 1),
            instances: 5..5 + self.number("instances", 1),
            targets: self.setting("targets").unwrap_or("float").split(',').map(target).collect(),
            layers: self.number("layers", 1),
            samples: self.number("samples", 1),
            dual_source: self.setting("dual_source").is_some(),
            ..scene::draw()
        }
    }

    pub fn work(&self, shader: impl Fn(&Path) -> Vec<u32>) -> Work {
        Work {
            shaders: self.stages.iter().map(|(stage, job)| (*stage, shader(job))).collect(),
            bindings: scene::bindings(),
            push_constants: scene::push_constants(),
            draw: (self.stages[0].0 != Stage::COMPUTE).then(|| self.draw()),
            groups: [4, 4, 1],
        }
    }

    /// A tolerance is relative to the expected magnitude, or to 1 below that.
    pub fn difference(&self, found: &[Vec<u8>], expected: &[Vec<u8>]) -> Option<String> {
        let tolerance: f32 = self.setting("tolerance").map_or(0.0, |tolerance| tolerance.parse().unwrap());
        found.iter().zip(expected).enumerate().find_map(|(output, (found, expected))| {
            let is_close = |[found, expected]: [f32; 2]| {
                tolerance > 0.0 && (found - expected).abs() <= tolerance * expected.abs().max(1.0)
            };
            let mut pairs = words(found).into_iter().zip(words(expected)).map(<[u32; 2]>::from).enumerate();
            let (word, pair) =
                pairs.find(|(_, pair)| pair[0] != pair[1] && !is_close(pair.map(f32::from_bits)))?;
            Some(format!(
                "{}: word {word} of output {output} differs: {pair:x?}, {:?}",
                self.name,
                pair.map(f32::from_bits)
            ))
        })
    }
}

pub fn source(job: &Path) -> Vec<u32> {
    words(&std::fs::read(job.with_extension("spv")).unwrap())
}

fn translated(job: &Path, options: &TranslateOptions) -> (Module, Vec<u32>) {
    let module = Module::load(job).unwrap();
    let words = module.to_shader(module.kernel_names()[0], options).unwrap().words;
    (module, words)
}

/// `folder` has the jobs, and the sources are always in `built`.
fn render_all(folder: &str, exact: bool) {
    let mut failures = Vec::new();
    // A lost device fails every later draw, so the way to find its cause is one program at a time.
    let only = std::env::var("ANYWARP_TEST_PROGRAM").ok();
    for program in
        programs().into_iter().filter(|program| only.as_ref().is_none_or(|only| *only == program.name))
    {
        if folder == "sm53" && program.setting("maxwell").is_some() {
            continue;
        }
        with_renderer(|renderer| {
            let options = TranslateOptions::new().subgroup_size(renderer.subgroup_size()).exact(exact);
            let expected = renderer.run(&program.work(source)).expect(&program.name);
            let found = renderer.run(&program.work(|job| {
                let (module, words) =
                    translated(&fixture("graphics").join(folder).join(job.file_name().unwrap()), &options);
                note_run(module.mnemonics());
                words
            }));
            failures.extend(program.difference(&found.expect(&program.name), &expected));

            let idle = Work { groups: [0; 3], ..program.work(source) };
            let untouched = renderer
                .run(&Work { draw: idle.draw.clone().map(|draw| Draw { vertices: 0..0, ..draw }), ..idle })
                .unwrap();
            // The depth of a draw changes whatever its shaders compute.
            let outputs =
                expected.iter().zip(&untouched).take(expected.len() - usize::from(program.stages.len() > 1));
            let pairs = outputs.flat_map(|(after, before)| words(after).into_iter().zip(words(before)));
            let written: BTreeSet<u32> =
                pairs.filter(|(after, before)| after != before).map(|(after, _)| after).collect();
            failures.extend(
                (written.len() < 4)
                    .then(|| format!("{}: its source writes too little to compare", program.name)),
            );
        });
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn render_as_their_source_does() {
    render_all("built", false);
}

#[test]
fn render_as_their_source_does_with_exact_floats() {
    render_all("built", true);
}

#[test]
fn render_as_their_source_does_from_maxwell_code() {
    render_all("sm53", false);
}

#[test]
fn are_many_and_cover_every_stage() {
    let programs = programs();
    assert!(programs.iter().filter(|program| program.stages.len() > 1).count() >= 40);
    for (name, stage) in STAGES {
        let has_own = |program: &&Program| {
            program
                .stages
                .iter()
                .any(|(its, job)| *its == stage && job.ends_with(format!("{}.{name}.json", program.name)))
        };
        assert!(programs.iter().filter(has_own).count() >= 4, "{name}");
    }
}

#[test]
fn become_valid_spirv() {
    let validator = Validator::find();
    for job in ["graphics/built", "graphics/sm53"]
        .map(fixtures)
        .concat()
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
    {
        validator.check(&translated(job, &TranslateOptions::new()).1, &job.display().to_string());
    }
}
