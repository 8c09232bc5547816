//! Geometry shaders as compute, driven as `docs/geometry.md` says, against the render of their source.

use crate::bound::{load, side_file};
use crate::graphics::{Program, programs, source};
use anywarp::{Module, Shader, TranslateOptions};
use anywarp_testing::render::vk::{PrimitiveTopology as Topology, ShaderStageFlags as Stage};
use anywarp_testing::render::{Binding, Draw, Renderer, Resource, Work};
use anywarp_testing::{Validator, bytes, fixture, with_renderer};
use serde_json::{Value, json};
use std::path::Path;

const ID_LOCATION: u32 = 9;

/// A fixture's job from `folder`, with more fields.
fn job(folder: &str, path: &Path, more: Value) -> Module {
    let path = fixture("graphics").join(folder).join(path.file_name().unwrap());
    let mut fields: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let members = fields.as_object_mut().unwrap();
    members.retain(|name, _| name != "key" && name != "code");
    members.extend(more.as_object().unwrap().clone());
    load(&std::fs::read(path.with_extension("bin")).unwrap(), fields).unwrap()
}

fn translate(module: &Module, options: &TranslateOptions) -> Shader {
    let shader = module.to_shader("k", options).unwrap();
    Validator::find().check(&shader.words, "the job");
    assert!(module.to_msl("k", options).unwrap().contains("main0("));
    shader
}

/// Runs `work` with these contents in the first shader's geometry buffers. Gives the last of those, and all other outputs.
fn run(
    renderer: &mut Renderer,
    mut work: Work,
    first: &Shader,
    buffers: &[(&str, &[u8])],
) -> (Vec<u8>, Vec<Vec<u8>>) {
    let listed = side_file(first)["geometry_buffers"].as_array().unwrap().clone();
    assert_eq!(listed.len(), buffers.len());
    let bindings = buffers.iter().map(|(name, contents)| {
        let record = listed.iter().find(|record| record["name"] == *name).unwrap();
        let [set, binding] = ["set", "binding"].map(|member| record[member].as_u64().unwrap() as u32);
        Binding { set, binding, elements: vec![Resource::Storage(contents.to_vec())] }
    });
    work.bindings.splice(..0, bindings);
    let mut outputs = renderer.run(&work).unwrap();
    let others = outputs.split_off(buffers.len());
    (outputs.pop().unwrap(), others)
}

fn render_as_compute(renderer: &mut Renderer, program: &Program, folder: &str) -> Vec<Vec<u8>> {
    let (original, options) =
        (program.work(source), TranslateOptions::new().subgroup_size(renderer.subgroup_size()));
    let draw = original.draw.clone().unwrap();
    let (number, corners) = match draw.topology {
        Topology::POINT_LIST => (0, 1),
        Topology::LINE_LIST => (1, 2),
        Topology::TRIANGLE_LIST => (3, 3),
        _ => (4, 6),
    };
    let stage = |index: usize, more| job(folder, &program.stages[index].1, more);
    let geometry = stage(1, json!({"geometry_topology": number, "primitive_id_location": ID_LOCATION}));
    let capture = translate(&stage(0, json!({"capture_vertices": true})), &options);
    let (kernel, reader) =
        (translate(&geometry, &options), translate(&geometry, &options.clone().reader(true)));
    let pixel = translate(&stage(2, json!({"primitive_id_location": ID_LOCATION})), &options);
    let member = |shader, pointer| side_file(shader).pointer(pointer).unwrap().as_u64().unwrap() as u32;
    let stale = |words: u32| vec![0xa5; 4 * words as usize];

    let (vertices, instances) = (draw.vertices.len() as u32, draw.instances.len() as u32);
    let (stride, primitives) = (member(&capture, "/geometry_stride"), vertices / corners);
    let words = [draw.vertices.start, vertices, draw.instances.start, stride, primitives];
    let description = bytes(&words.into_iter().chain(0..vertices).collect::<Vec<_>>());
    let drawing = |vertex: &Shader, draw| Work {
        shaders: vec![(Stage::VERTEX, vertex.words.clone()), (Stage::FRAGMENT, pixel.words.clone())],
        draw: Some(draw),
        ..original.clone()
    };
    let buffers =
        [("geometry_draw", &description[..]), ("geometry_vertices", &stale(instances * vertices * stride))];
    let points = Draw { topology: Topology::POINT_LIST, ..draw.clone() };
    let (captured, _) = run(renderer, drawing(&capture, points), &capture, &buffers);

    let threads = primitives * member(&kernel, "/geometry/invocations");
    let records = instances * threads * member(&kernel, "/geometry/max_vertices");
    let dispatch = Work {
        shaders: vec![(Stage::COMPUTE, kernel.words.clone())],
        draw: None,
        groups: [threads.div_ceil(member(&kernel, "/workgroup/0")), instances, 1],
        ..original.clone()
    };
    let room = stale(records * member(&kernel, "/geometry_stride"));
    let buffers =
        [("geometry_draw", &description[..]), ("geometry_vertices", &captured), ("geometry_records", &room)];
    let (records, _) = run(renderer, dispatch, &kernel, &buffers);

    let topology = match side_file(&kernel)["geometry"]["reader_topology"].as_str().unwrap() {
        "points" => Topology::POINT_LIST,
        "lines" => Topology::LINE_LIST,
        _ => Topology::TRIANGLE_LIST,
    };
    let vertices = 0..instances * threads * member(&kernel, "/geometry/reader_vertices");
    let draw = Draw { topology, vertices, instances: 0..1, attributes: Vec::new(), ..draw };
    run(renderer, drawing(&reader, draw), &reader, &[("geometry_records", &records)]).1
}

#[test]
fn render_as_the_real_stage_does() {
    let has_just_geometry =
        |program: &Program| program.stages.get(1).is_some_and(|(stage, _)| *stage == Stage::GEOMETRY);
    let programs: Vec<Program> = programs().into_iter().filter(has_just_geometry).collect();
    assert!(programs.len() >= 6);
    for (program, folder) in programs.iter().flat_map(|program| [(program, "built"), (program, "sm53")]) {
        with_renderer(|renderer| {
            let expected = renderer.run(&program.work(source)).unwrap();
            let found = render_as_compute(renderer, program, folder);
            assert_eq!(program.difference(&found, &expected), None, "from {folder}");
        });
    }
}

#[test]
fn a_job_that_could_lose_a_primitives_id_is_refused() {
    let problem = |more| {
        let module = job("built", Path::new("geometry_instances.geom.json"), more);
        module.to_shader("k", &TranslateOptions::new()).unwrap_err().to_string()
    };
    assert!(problem(json!({"geometry_topology": 3})).contains("need `primitive_id_location`"));
    assert!(
        problem(json!({"geometry_topology": 3, "primitive_id_location": 0}))
            .contains("which the shader uses")
    );
    assert!(problem(json!({"capture_vertices": true})).contains("is for a vertex shader"));
}
