//! The fields of a job.

use super::malformed;
use super::resources::{ImageHint, ResourceFields, bank_zero_moves, hints, stage_bank_move};
use super::unknown::Vocabulary;
use crate::{Error, ErrorKind, Result, SassOptions};
use anywarp_graphics::{GeometryAsCompute, Pools, Resources};
use anywarp_ir::{Domain, ImageType, InputPrimitive, LOCATIONS, Scalar, Spacing, StageModes, Winding};
use anywarp_sass::Setup;
use anywarp_spirv::Precision;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Fields of `dmsh_xlate` that may change a shader, and are not implemented.
const REFUSED: &[&str] =
    &["rt", "mesh_layout", "imma_tensor", "gs_passthrough", "target", "set", "storage_window_mask"];

/// Fields of `dmsh_xlate` that choose its optimiser, or allow what anywarp always does.
const INERT: &[&str] = &["debug", "bindless_uniform_handles", "imgload_raw"];
/// What the guest's storage buffers are aligned to, so that a renderer can bind each at its own address.
const STORAGE_ALIGNMENT: u32 = 16;
/// As in `dmsh_xlate`.
const DEFAULT_ARCH: &str = "sm53";

type Table<T> = Option<BTreeMap<u32, T>>;

#[derive(Deserialize)]
pub struct Fields {
    pub key: Option<String>,
    pub code: PathBuf,
    stage: String,
    arch: Option<String>,
    local: Option<Vec<u32>>,
    shared: Option<u32>,
    local_memory: Option<u32>,
    stage_memory: Option<[u32; 4]>,
    c1: Option<String>,
    stage_bank: Option<u32>,

    tex: Table<ImageType>,
    img: Table<ImageHint>,
    nvn2_cs: Option<Vec<u32>>,
    resources: Option<Vec<ResourceFields>>,
    pointers: Option<bool>,
    pools: Option<[u32; 2]>,
    subgroup_size: Option<u32>,
    ssbo_align: Option<u32>,
    shared_max: Option<u32>,
    softfloat64: Option<bool>,
    exact: Option<bool>,
    fast_denormals: Option<bool>,
    reduced: Option<bool>,

    attr: Table<Scalar>,
    fout: Table<Scalar>,
    first_cull_distance: Option<u32>,
    tessellation: Option<Tessellation>,
    tess_mode: Option<u32>,
    geometry: Option<Geometry>,
    gs_input_topology: Option<usize>,
    geometry_topology: Option<usize>,
    capture_vertices: Option<bool>,
    primitive_id_location: Option<u32>,
    dual_source: Option<bool>,
    early_fragment_tests: Option<bool>,
    early_z: Option<bool>,
    post_depth_coverage: Option<bool>,
    sample_shading: Option<bool>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Tessellation {
    domain: Option<Domain>,
    spacing: Option<Spacing>,
    winding: Option<Winding>,
    point_mode: bool,
    patch_locations: Option<u32>,
}

impl Tessellation {
    /// Fills what is not given from the register `SET_TESSELLATION_PARAMETERS` of NVIDIA's `clc797.h`.
    fn or_packed(self, mode: u32) -> Result<Self> {
        let unknown = || malformed(format!("`tess_mode` {mode:#x} names no domain or no spacing"));
        let field = |first: u32| (mode >> first & 3) as usize;
        let domains = [Domain::Isolines, Domain::Triangles, Domain::Quads];
        let spacings = [Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven];
        let windings = [Winding::Clockwise, Winding::Counterclockwise];
        Ok(Tessellation {
            domain: self.domain.or(Some(*domains.get(field(0)).ok_or_else(unknown)?)),
            spacing: self.spacing.or(Some(*spacings.get(field(4)).ok_or_else(unknown)?)),
            winding: self.winding.or(Some(windings[field(8) % 2])),
            ..self
        })
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Geometry {
    input: InputPrimitive,
}

/// Refuses a mistyped field, and gives a note for each other unknown one.
pub fn check_names(job: &Value) -> Result<Vec<String>> {
    let vocabulary = Vocabulary { foreign: [REFUSED, INERT].concat(), ..Vocabulary::of::<Fields>() };
    let mut notes = vocabulary.check("", job)?;
    for (slot, image) in job["img"].as_object().into_iter().flatten() {
        notes.extend(Vocabulary::of::<ImageHint>().check(&format!("img.{slot}."), image)?);
    }
    // These objects are anywarp's own, so reading them refuses any other unknown field.
    Vocabulary::of::<Tessellation>().check("tessellation.", &job["tessellation"])?;
    Vocabulary::of::<Geometry>().check("geometry.", &job["geometry"])?;
    for (index, resource) in job["resources"].as_array().into_iter().flatten().enumerate() {
        Vocabulary::of::<ResourceFields>().check(&format!("resources[{index}]."), resource)?;
    }
    Ok(notes)
}

fn scalars(name: &str, table: &Table<Scalar>, locations: usize) -> Result<[Scalar; LOCATIONS]> {
    let mut scalars = [Scalar::Float; LOCATIONS];
    for (&location, &scalar) in table.iter().flatten() {
        let slot = scalars[..locations].get_mut(location as usize);
        *slot.ok_or_else(|| {
            malformed(format!("`{name}` has locations 0 to {}, not {location}", locations - 1))
        })? = scalar;
    }
    Ok(scalars)
}

impl Fields {
    /// `job` is what the fields were read from.
    pub fn options(&self, job: &Value) -> Result<SassOptions> {
        let unsupported = |problem: String| Error::new(ErrorKind::Unsupported, problem);
        let is_set = |field: &&&str| {
            job.get(field).is_some_and(|value| !matches!(value, Value::Null | Value::Bool(false)))
        };
        if let Some(field) = REFUSED.iter().find(is_set) {
            return Err(unsupported(format!("the job field `{field}` is not supported")));
        }
        let mut options = SassOptions::new(self.arch.as_deref().unwrap_or(DEFAULT_ARCH), &self.stage)
            .shared_bytes(self.shared.unwrap_or(0))
            .local_bytes(self.local_memory.unwrap_or(0));
        if let Some(local) = &self.local {
            if local.len() > 3 {
                return Err(malformed(format!("`local` has {} elements, not at most 3", local.len())));
            }
            options = options.workgroup(std::array::from_fn(|axis| local.get(axis).copied().unwrap_or(1)));
        }
        if self.stage_memory.is_some() && self.stage != "cs" {
            return Err(malformed("a task or mesh shader with `stage_memory` has the stage `cs`"));
        }

        if self.ssbo_align.is_some_and(|alignment| alignment > STORAGE_ALIGNMENT) {
            let problem =
                format!("`ssbo_align` is at most {STORAGE_ALIGNMENT}: a buffer is bound at its own address");
            return Err(unsupported(problem));
        }
        options.subgroup_size = self.subgroup_size;
        options.most_shared_bytes = self.shared_max;

        let tessellation = self.tessellation.unwrap_or_default();
        let tessellation = self.tess_mode.map_or(Ok(tessellation), |mode| tessellation.or_packed(mode))?;
        options.setup = Setup {
            modes: self.modes(tessellation)?,
            first_cull_distance: self.first_cull_distance,
            patch_locations: tessellation.patch_locations,
            stage_memory: self.stage_memory,
            moves: self
                .nvn2_cs
                .as_deref()
                .filter(|_| self.stage == "cs")
                .map(bank_zero_moves)
                .transpose()?
                .unwrap_or_default(),
            tables: hex::decode(self.c1.as_deref().unwrap_or_default())
                .map_err(|error| malformed(format!("`c1` is not bytes in hex: {error}")))?,
            ..Setup::default()
        };
        if self.nvn2_cs.as_ref().is_some_and(|layout| !layout.is_empty()) && options.setup.moves.is_empty() {
            let note = "`nvn2_cs` is ignored: it needs five numbers or more, and the stage `cs`";
            options.notes.push(note.to_owned());
        }
        options.setup.moves.extend(self.stage_bank.map(stage_bank_move).transpose()?);
        let described = self.resources.iter().flatten().map(ResourceFields::checked);
        options.resources = Resources {
            list: described.chain(hints(&self.tex, &self.img)).collect::<Result<_>>()?,
            has_pointers: self.pointers.unwrap_or(false),
            pools: self.pools()?,
        };
        if self.primitive_id_location.is_some_and(|location| location >= LOCATIONS as u32) {
            return Err(malformed(format!("`primitive_id_location` is a location below {LOCATIONS}")));
        }
        options.geometry = GeometryAsCompute {
            captures_vertices: self.capture_vertices.unwrap_or(false),
            is_kernel: self.geometry_topology.is_some(),
            primitive_id_location: self.primitive_id_location,
        };
        options.emulates_f64 = self.softfloat64.unwrap_or(false);
        options.precision = match (self.exact, self.reduced, self.fast_denormals) {
            (Some(true), ..) => Some(Precision::Exact),
            (_, Some(true), _) => Some(Precision::Reduced),
            (.., Some(true)) => Some(Precision::Native),
            _ => None,
        };
        Ok(options)
    }

    /// A job with `resources` has another driver's layout, and so only the pools that it asks for.
    fn pools(&self) -> Result<Option<Pools>> {
        let Some(sizes) = self.pools.or(self.resources.is_none().then_some(Pools::WHOLE)) else {
            return Ok(None);
        };
        if sizes.into_iter().zip(Pools::WHOLE).any(|(size, most)| !(1..=most).contains(&size)) {
            let [textures, samplers] = Pools::WHOLE;
            return Err(malformed(format!(
                "`pools` has 1 to {textures} textures and 1 to {samplers} samplers"
            )));
        }
        Ok(Some(Pools::new(sizes)))
    }

    fn input_primitive(&self) -> Result<Option<InputPrimitive>> {
        use InputPrimitive::*;
        let mut primitive = self.geometry.map(|geometry| geometry.input);
        let numbers =
            [("geometry_topology", self.geometry_topology), ("gs_input_topology", self.gs_input_topology)];
        for (field, number) in numbers.into_iter().filter_map(|(field, number)| Some((field, number?))) {
            let numbered =
                [Points, Lines, LinesAdjacency, Triangles, TrianglesAdjacency].get(number).copied();
            let numbered = numbered.ok_or_else(|| malformed(format!("`{field}` is 0 to 4, not {number}")))?;
            if primitive.replace(numbered).is_some_and(|earlier| earlier != numbered) {
                return Err(malformed(format!(
                    "`{field}` and another field disagree on the input primitive"
                )));
            }
        }
        Ok(primitive)
    }

    fn modes(&self, tessellation: Tessellation) -> Result<StageModes> {
        let Tessellation { domain, spacing, winding, point_mode, .. } = tessellation;
        let is_on = |flag: Option<bool>| flag.unwrap_or(false);
        Ok(StageModes {
            attributes: scalars("attr", &self.attr, LOCATIONS)?,
            colours: scalars("fout", &self.fout, 8)?,
            dual_source: is_on(self.dual_source),
            early_fragment_tests: is_on(self.early_fragment_tests) || is_on(self.early_z),
            post_depth_coverage: is_on(self.post_depth_coverage),
            sample_shading: is_on(self.sample_shading),
            domain,
            spacing,
            winding,
            point_mode,
            input_primitive: self.input_primitive()?,
            ..StageModes::default()
        })
    }
}
