//! Reads `manifest.txt`; `docs/captures.md` is the format.

use super::strangers::Strangers;
use anywarp_ir::{CONSTANT_BANKS, Error, ErrorKind, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::str::SplitWhitespace;

/// The newest version of anywarp's own records.
const VERSION: u32 = 2;

#[derive(Default)]
pub struct Manifest {
    pub kernel: Option<String>,
    /// The grid, the workgroup and the extra shared bytes.
    pub launch: Option<([u32; 3], [u32; 3], u32)>,
    /// Each allocation's size and line.
    pub allocations: BTreeMap<u64, (u64, usize)>,
    /// The banks besides the arguments.
    pub banks: BTreeSet<u32>,
    pub patches: Vec<Patch>,
    /// The allocation that holds the module's variables, and its line.
    pub variables: Option<(u64, usize)>,
    /// Each with its line.
    pub doubts: Vec<(Doubt, usize)>,
    pub strangers: Strangers,
    /// Until a version record, anywarp's own tags are unknown ones.
    version: u32,
}

/// Bytes that depend on where an allocation lands.
pub struct Patch {
    pub line: usize,
    pub place: Place,
    pub offset: u64,
    pub allocation: u64,
    pub delta: u64,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    Address,
    /// The handle of a bindless constant bank of this size.
    Bank(u32),
    /// The address field of the descriptor that starts there.
    Texels,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Bank(u32),
    Allocation(u64),
}

/// What the recorder found when it tried its guesses about pointers.
#[derive(Clone, Copy)]
pub enum Doubt {
    Stray,
    Ambiguous,
    Untried,
}

impl Doubt {
    const ALL: [Doubt; 3] = [Doubt::Stray, Doubt::Ambiguous, Doubt::Untried];

    pub fn word(self) -> &'static str {
        match self {
            Doubt::Stray => "stray",
            Doubt::Ambiguous => "ambiguous",
            Doubt::Untried => "untried",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Doubt::Stray => {
                "the kernel reaches memory outside the capture, perhaps through an encoded pointer"
            }
            Doubt::Ambiguous => "the result depends on bytes that may be a pointer or a number",
            Doubt::Untried => "the pointers are guesses, which the recorder could not test",
        }
    }
}

struct Fields<'tag, 'a>(&'tag str, SplitWhitespace<'a>);

impl Fields<'_, '_> {
    fn parsed<T>(&mut self, name: &str, kind: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let field =
            self.1.next().ok_or_else(|| Error::malformed(format!("`{}` lacks its {name}", self.0)))?;
        parse(field).ok_or_else(|| {
            Error::malformed(format!("the {name} of `{}` is `{field}`, which is not {kind}", self.0))
        })
    }

    fn number<T: std::str::FromStr>(&mut self, name: &str) -> Result<T> {
        self.parsed(name, &format!("a decimal number of at most {} bits", 8 * size_of::<T>()), |field| {
            field.parse().ok()
        })
    }

    fn triple(&mut self, letter: char) -> Result<[u32; 3]> {
        Ok([
            self.number(&format!("{letter}X"))?,
            self.number(&format!("{letter}Y"))?,
            self.number(&format!("{letter}Z"))?,
        ])
    }

    fn place(&mut self) -> Result<Place> {
        self.parsed("PLACE", "`bank:N` or `alloc:ID`", |field| match field.split_once(':')? {
            ("bank", number) => number.parse().ok().map(Place::Bank),
            ("alloc", id) => id.parse().ok().map(Place::Allocation),
            _ => None,
        })
    }

    fn patch(&mut self, line: usize, place: Place) -> Result<Patch> {
        Ok(Patch {
            line,
            place,
            offset: self.number("OFFSET")?,
            allocation: self.number("ID")?,
            delta: self.number("DELTA")?,
            form: Form::Address,
        })
    }
}

impl Manifest {
    /// An error comes with its line.
    pub fn parse(text: &str) -> std::result::Result<Manifest, (usize, Error)> {
        let mut manifest = Manifest::default();
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (line, record) in (1..).zip(lines) {
            manifest.line(line, record).map_err(|error| (line, error))?;
        }
        let targets: BTreeSet<u64> = manifest.patches.iter().map(|patch| patch.allocation).collect();
        let is_unreachable = |id| manifest.allocations.contains_key(&id) && !targets.contains(&id);
        manifest.strangers.refuse_lost_pointers(is_unreachable)?;
        Ok(manifest)
    }

    fn line(&mut self, line: usize, text: &str) -> Result<()> {
        let mut words = text.split_whitespace();
        let Some(tag) = words.next() else { return Ok(()) };
        // The record only informs, so in no version is anything demanded of it.
        if tag == "kernel" {
            self.kernel = words.clone().next().map(str::to_owned);
        }
        let mut fields = Fields(tag, words);
        if self.record(line, &mut fields)? {
            self.strangers.surplus(line, tag, fields.1)
        } else {
            self.strangers.unknown(line, tag, fields.1)
        }
    }

    /// Whether `words` are good fields for a record with this tag, in the newest version.
    pub fn suit(tag: &str, words: SplitWhitespace) -> bool {
        let outcome = Manifest { version: VERSION, ..Manifest::default() }.record(0, &mut Fields(tag, words));
        !outcome.is_err_and(|error| error.kind == ErrorKind::Malformed)
    }

    /// Says whether it knows the tag.
    fn record(&mut self, line: usize, fields: &mut Fields) -> Result<bool> {
        match (fields.0, self.version) {
            ("launch", _) => {
                self.launch = Some((fields.triple('G')?, fields.triple('B')?, fields.number("SHARED")?))
            }
            ("alloc", _) => {
                let id = fields.number("ID")?;
                fields.parsed("BASE", "a hexadecimal address", |field| {
                    u64::from_str_radix(field.to_ascii_lowercase().trim_start_matches("0x"), 16).ok()
                })?;
                if let Some((_, first)) = self.allocations.insert(id, (fields.number("SIZE")?, line)) {
                    return Err(Error::malformed(format!(
                        "allocation {id} was already declared on line {first}"
                    )));
                }
            }
            ("pointer", _) => self.patches.push(fields.patch(line, Place::Bank(0))?),
            (tag @ ("texture" | "surface"), _) => {
                return Err(Error::new(
                    ErrorKind::Incomplete,
                    format!("the kernel uses a {tag} whose image was not recorded, so it cannot be replayed"),
                ));
            }
            ("anywarp", _) => {
                let version: u32 = fields.number("VERSION")?;
                if !(1..=VERSION).contains(&version) {
                    return Err(Error::unsupported(format!(
                        "this anywarp reads capture versions 1 to {VERSION}, not {version}"
                    )));
                }
                self.version = version;
            }
            ("bank", 1..) => {
                let kind = format!("a number from 1 to {}", CONSTANT_BANKS - 1);
                self.banks.insert(fields.parsed("N", &kind, |field| {
                    field.parse().ok().filter(|number| (1..CONSTANT_BANKS).contains(number))
                })?);
            }
            (tag @ ("address" | "bindless"), 1..) | (tag @ "texels", 2..) => {
                let place = fields.place()?;
                let patch = fields.patch(line, place)?;
                let form = match tag {
                    "bindless" => Form::Bank(fields.number("SIZE")?),
                    "texels" => Form::Texels,
                    _ => Form::Address,
                };
                self.patches.push(Patch { form, ..patch });
            }
            ("variables", 2..) => self.variables = Some((fields.number("ID")?, line)),
            ("doubt", 2..) => {
                let named = |field: &str| Doubt::ALL.into_iter().find(|doubt| doubt.word() == field);
                self.doubts.push((fields.parsed("KIND", "`stray`, `ambiguous` or `untried`", named)?, line));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
