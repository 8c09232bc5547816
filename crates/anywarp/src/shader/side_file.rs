//! The `.res.json` file, which tells a renderer what to bind where.

use super::Bound;
use super::names::{buffer_number, handle_numbers, name};
use crate::job::{long_format_name, texture_slot};
use anywarp_graphics::{Binding, ImageBinding, ResourceKind, Source};
use anywarp_ir::{ImageType, Port, Stage, Varying};
use anywarp_spirv::Requirements;
use serde_json::{Value, json};

fn flags<const N: usize>(bits: [(bool, u32); N]) -> u32 {
    bits.into_iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum()
}

/// As Ryujinx numbers it.
fn type_number(image: ImageBinding) -> u32 {
    let dimension = match image.ty {
        ImageType::Line | ImageType::LineArray => 1,
        ImageType::Buffer => 2,
        ImageType::Volume => 4,
        ImageType::Cube | ImageType::CubeArray => 5,
        _ => 3,
    };
    dimension
        + flags([
            (image.ty.is_layered(), 0x100),
            (image.ty.is_multisampled(), 0x200),
            (image.is_shadow, 0x400),
        ])
}

/// The list that a binding belongs in, and the members that only that list has.
fn record(bindings: &[Binding], index: usize) -> (&'static str, Value) {
    let Binding { kind, source, image, usage, .. } = bindings[index];
    match (source, kind) {
        (Source::Geometry(_), _) => ("geometry_buffers", json!({})),
        (Source::Bank(bank), _) => {
            ("cbufs", json!({"slot": bank, "fixed": usage.fixed_bytes, "indexed": usage.is_indexed}))
        }
        (Source::Pointer(place), ResourceKind::UniformBuffer) => (
            "cbufs",
            json!({
                "slot": -1, "cb_slot": place.bank, "cb_offset": place.offset / 4, "fixed": usage.fixed_bytes, "indexed": usage.is_indexed,
            }),
        ),
        (Source::Pointer(place), _) => (
            "sbufs",
            json!({
                "slot": buffer_number(bindings, index), "cb_slot": place.bank, "cb_offset": place.offset / 4, "flags": u32::from(usage.is_written),
            }),
        ),
        (Source::Handle(..) | Source::Pool, _) => {
            let (bank, handle) = handle_numbers(source);
            let record = json!({
                "type": image.map_or(0, type_number),
                "format": image.and_then(|image| image.format).map_or("Unknown".to_owned(), long_format_name),
                "sampled": image.map(|image| image.scalar.name()),
                "cbuf_slot": bank,
                "handle": handle,
                "separate": !matches!(kind, ResourceKind::Texture | ResourceKind::Image),
                "in_rows": image.is_some_and(|image| image.is_in_rows),
                "flags": flags([(usage.counts_texels, 1), (usage.is_written, 4), (usage.is_coherent, 8)]),
            });
            (if kind == ResourceKind::Image { "images" } else { "textures" }, record)
        }
    }
}

/// `label` is the stage as the job names it.
pub fn describe(
    key: &str,
    label: &str,
    Bound { stage, shader, layout }: &Bound,
    requires: &Requirements,
) -> Value {
    let stage = *stage;
    let bindings = &shader.bindings;
    let used = || bindings.iter().filter(|binding| binding.usage.is_used);
    let in_pixel = |ports: &[Port], varying| -> Vec<u32> {
        ports
            .iter()
            .filter(|port| stage == Stage::Pixel && port.varying == varying)
            .map(|port| port.index)
            .collect()
    };
    let push = used().find(|binding| binding.kind == ResourceKind::PushConstants);
    let in_rows = used().filter(|binding| binding.image.is_some_and(|image| image.is_in_rows));
    let mut file = json!({
        "key": key, "stage": label, "notes": shader.notes, "cbufs": [], "sbufs": [], "textures": [], "images": [],
        "geometry_stride": layout.map_or(0, |layout| layout.stride),
        "uses_frag_coord": !in_pixel(&shader.inputs, Varying::Position).is_empty(),
        "frag_out_map": in_pixel(&shader.outputs, Varying::Generic).into_iter().fold(0u32, |map, word| map | 1 << word),
        "fetch1d": in_rows.filter_map(|binding| texture_slot(binding.source)).collect::<Vec<_>>(),
        "push_constant_bytes": push.map_or(0, Binding::declared_bytes),
        "workgroup": shader.workgroup,
        "subgroup_size": shader.subgroup_size,
        "requires": requires,
    });
    if layout.is_some() {
        file["geometry_buffers"] = json!([]);
    }
    if let Some(kernel) = layout.and_then(|layout| layout.kernel) {
        let topology = ["points", "lines", "triangles"][kernel.corners as usize - 1];
        file["geometry"] = json!({
            "invocations": kernel.invocations,
            "max_vertices": kernel.max_vertices,
            "reader_topology": topology,
            "reader_vertices": kernel.corners * kernel.primitives(),
        });
    }
    for (index, binding) in bindings.iter().enumerate() {
        let Some(slot) = binding.slot else { continue };
        let (list, mut record) = record(bindings, index);
        [record["set"], record["binding"], record["array"]] =
            [slot.set, slot.binding, binding.count].map(Value::from);
        record["name"] = name(stage, bindings, index).into();
        file[list].as_array_mut().into_iter().for_each(|list| list.push(record.take()));
    }
    file
}
