//! `anywarp diff`.

mod elements;
mod heat_map;

use crate::launch::{RecordedLaunch, allocation_file};
use crate::output::{print, print_json, write_files};
use anywarp::{Device, Error, ErrorKind, Result};
use anywarp_runtime::read_file;
use clap::ValueEnum;
use elements::{Distance, Element};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Runs a recorded launch on two devices, or on one beside saved results, and says where the allocations differ
///
/// A capture that holds its module may stand alone, in the place of MODULE.
#[derive(clap::Parser)]
#[command(after_help = "Examples:
  anywarp diff captures/0000-saxpy --type f32
  anywarp diff saxpy/shader.json main saxpy --device vulkan --against cpu --type f32
  anywarp diff blur.hsaco blur capture --saved capture/after --type 2=f16 --heat-map maps --width 1920")]
pub struct Diff {
    #[command(flatten)]
    launch: RecordedLaunch,
    /// The second device [default: cpu, or with CAPTURE_DIR alone the results that were recorded]
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// Compare with the files alloc-ID.bin in DIR instead
    #[arg(long, value_name = "DIR", conflicts_with = "against")]
    saved: Option<PathBuf>,
    /// The type of all allocations' elements, or of one's: u8 to u64, i8 to i64, f16, bf16, f32 or f64 [default: u8]
    #[arg(long = "type", value_name = "[ID=]TYPE", value_parser = parse_type)]
    types: Vec<(Option<u64>, Element)>,
    /// Succeed if no error is larger than this. Without it, every bit must agree
    #[arg(long, value_name = "ULPS")]
    tolerance: Option<u64>,
    /// Write DIR/alloc-ID.png for each allocation that differs
    #[arg(long, value_name = "DIR", requires = "width")]
    heat_map: Option<PathBuf>,
    /// The elements in a row of a heat map
    #[arg(long, value_name = "N", requires = "heat_map", value_parser = clap::value_parser!(u32).range(1..))]
    width: Option<u32>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

fn parse_type(text: &str) -> std::result::Result<(Option<u64>, Element), String> {
    let (id, name) = text.split_once('=').map_or((None, text), |(id, name)| (Some(id), name));
    let id = id.map(str::parse).transpose().map_err(|_| "an allocation's ID is a number")?;
    let names: Vec<String> = Element::value_variants().iter().map(|element| element.name()).collect();
    Ok((id, Element::from_str(name, true).map_err(|_| format!("the types are {}", names.join(", ")))?))
}

/// An element that differs.
#[derive(Clone, Copy)]
struct Difference {
    index: usize,
    bits: [u64; 2],
    distance: Distance,
}

struct Comparison {
    id: u64,
    element: Element,
    elements: usize,
    differing: usize,
    /// The first difference, and the first of the largest.
    extremes: Option<[Difference; 2]>,
}

impl Comparison {
    fn new(id: u64, element: Element, contents: [&[u8]; 2]) -> Self {
        let (mut differing, mut extremes) = (0, None);
        for (index, bits) in element.pairs(contents).enumerate().filter(|(_, bits)| bits[0] != bits[1]) {
            let difference = Difference { index, bits, distance: element.distance(bits) };
            let [_, largest] = extremes.get_or_insert([difference; 2]);
            if difference.distance > largest.distance {
                *largest = difference;
            }
            differing += 1;
        }
        Comparison { id, element, elements: contents[0].len().div_ceil(element.bytes()), differing, extremes }
    }

    fn text(&self, [ours, theirs]: &[String; 2]) -> String {
        let Comparison { id, element, elements, differing, .. } = self;
        let Some([first, largest]) = self.extremes else {
            return format!("alloc {id}: all {elements} {} elements agree\n", element.name());
        };
        let line = |Difference { index, bits, distance }| {
            let [a, b] = bits.map(|bits| element.show(bits));
            format!("element {index}, {distance}: {a} from {ours}, {b} from {theirs}")
        };
        let head = format!("alloc {id}: {differing} of {elements} {} elements differ", element.name());
        format!("{head}\n  first:   {}\n  largest: {}\n", line(first), line(largest))
    }

    fn json(&self) -> serde_json::Value {
        let describe = |Difference { index, bits, distance }| {
            let ulps = if let Distance::Ulps(ulps) = distance { Some(ulps) } else { None };
            serde_json::json!({"index": index, "values": bits.map(|bits| self.element.show(bits)), "ulps": ulps})
        };
        let [first, largest] = [0, 1].map(|which| self.extremes.map(|extremes| describe(extremes[which])));
        serde_json::json!({
            "id": self.id, "type": self.element.name(), "elements": self.elements, "differing": self.differing,
            "first": first, "largest": largest,
        })
    }
}

/// Those of the allocations that `folder` has a file for.
fn read_saved(folder: &Path, ours: &BTreeMap<u64, Vec<u8>>) -> Result<BTreeMap<u64, Vec<u8>>> {
    folder.read_dir().map_err(Error::io("read", folder))?;
    let mut saved = BTreeMap::new();
    for (&id, contents) in ours {
        let (path, size) = (folder.join(allocation_file(id)), contents.len() as u64);
        match path.metadata().map(|about| about.len()) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            Ok(other) if other != size => {
                let problem = format!("it holds {other} bytes, and allocation {id} has {size}");
                return Err(Error::new(ErrorKind::Malformed, problem).within(path.display()));
            }
            _ => saved.insert(id, read_file(&path, size)?),
        };
    }
    if saved.is_empty() {
        let problem = "there is no file alloc-ID.bin for any of the capture's allocations";
        return Err(Error::new(ErrorKind::Malformed, problem).within(folder.display()));
    }
    Ok(saved)
}

impl Diff {
    pub fn run(self) -> Result<ExitCode> {
        crate::prepare_to_write();
        let (module, kernel, capture) = self.launch.load()?;
        let has_no_peer = self.against.is_none() && self.launch.capture_dir.is_none();
        let recorded = Some(capture.folder().join("after")).filter(|folder| has_no_peer && folder.is_dir());
        let (saved, against) = (self.saved.clone().or(recorded), self.against.as_deref().unwrap_or("cpu"));
        let replay_on = |device: &Device| {
            let name = device.info().name.clone();
            let replay = module.replay(device, &kernel, &capture, 0);
            replay.map_err(|error| error.within(format_args!("on {name}"))).map(|replay| (name, replay))
        };
        let (device, other) = (self.launch.open_device()?, Device::open(against)?);
        if saved.is_none() && device.is_automatic() && device.info().name == other.info().name {
            let problem =
                format!("both devices would be {against}: name another with --device, or give --saved");
            return Err(Error::new(ErrorKind::Device, problem));
        }
        let (our_name, mut ours) = replay_on(&device)?;
        if let Some(id) =
            self.types.iter().filter_map(|&(id, _)| id).find(|id| !ours.allocations.contains_key(id))
        {
            return Err(Error::new(
                ErrorKind::Malformed,
                format!("--type names allocation {id}, which the capture lacks"),
            ));
        }
        let (their_name, mut theirs) = match &saved {
            Some(folder) => (folder.display().to_string(), read_saved(folder, &ours.allocations)?),
            None => {
                let (name, replay) = replay_on(&other)?;
                ours.addresses.retain(|place| replay.addresses.contains(place));
                (name, replay.allocations)
            }
        };
        // The addresses that a replay puts in differ from run to run.
        for (id, start, end) in ours.addresses {
            theirs
                .entry(id)
                .and_modify(|theirs| theirs[start..end].copy_from_slice(&ours.allocations[&id][start..end]));
        }

        let contents = |id: u64| [&ours.allocations[&id][..], &theirs[&id]];
        let type_for =
            |wanted| self.types.iter().rfind(|&&(id, _)| id == wanted).map(|&(_, element)| element);
        let compare = |&id: &u64| {
            Comparison::new(id, type_for(Some(id)).or(type_for(None)).unwrap_or(Element::U8), contents(id))
        };
        let comparisons: Vec<Comparison> = theirs.keys().map(compare).collect();
        if let Some((folder, width)) = self.heat_map.as_ref().zip(self.width) {
            let draw = |&Comparison { id, element, .. }: &Comparison| {
                Ok((
                    folder.join(format!("alloc-{id}.png")),
                    heat_map::heat_map(element, contents(id), width)?,
                ))
            };
            let maps: Vec<_> =
                comparisons.iter().filter(|one| one.differing > 0).map(draw).collect::<Result<_>>()?;
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            write_files(maps.iter().map(|(path, file)| (path.clone(), &file[..])))?;
        }

        let worst = comparisons.iter().filter_map(|one| Some(one.extremes?[1].distance)).max();
        let agrees = worst <= self.tolerance.map(Distance::Ulps);
        let unsaved: Vec<&u64> = ours.allocations.keys().filter(|id| !theirs.contains_key(id)).collect();
        let sides = [our_name, their_name];
        if self.json {
            let allocations: Vec<_> = comparisons.iter().map(Comparison::json).collect();
            print_json(
                serde_json::json!({"sides": sides, "agree": agrees, "allocations": allocations, "not_saved": unsaved}),
            )?;
        } else {
            let skipped = unsaved.iter().map(|id| format!("alloc {id}: not saved, so not compared\n"));
            print(comparisons.iter().map(|one| one.text(&sides)).chain(skipped).collect::<String>())?;
        }
        Ok(crate::verdict(agrees))
    }
}
