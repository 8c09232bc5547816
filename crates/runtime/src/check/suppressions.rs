//! A file of findings that the user knows of, with a `KIND:PATTERN` on each line.

use super::{Finding, FindingKind, readable};
use crate::{Error, ErrorKind, MAX_TEXT_FILE_BYTES, Result, near_miss, read_file};
use std::path::Path;
use std::sync::OnceLock;
use wildmatch::WildMatch;

/// Names the file.
pub const SUPPRESSIONS_VARIABLE: &str = "ANYWARP_SUPPRESSIONS";

static OF_PROCESS: OnceLock<Result<Suppressions>> = OnceLock::new();

/// Each rule has a kind, unless it is for all.
#[derive(Default)]
pub struct Suppressions(Vec<(Option<FindingKind>, WildMatch)>);

fn rule(line: &str) -> std::result::Result<(Option<FindingKind>, WildMatch), String> {
    let parts = line.split_once(':').map(|(kind, pattern)| (kind.trim(), pattern.trim()));
    let (kind, pattern) = parts
        .filter(|(_, pattern)| !pattern.is_empty())
        .ok_or("a line is KIND:PATTERN, such as `race:my_kernel`")?;
    let found = FindingKind::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(kind));
    if found.is_none() && kind != "*" {
        let names = FindingKind::ALL.map(FindingKind::name);
        return Err(match near_miss(kind, &names) {
            Some(meant) => format!("there is no kind `{kind}`; did you mean `{meant}`?"),
            None => format!("there is no kind `{kind}`: the kinds are {}, and * for all", names.join(", ")),
        });
    }
    Ok((found, WildMatch::new(pattern)))
}

impl Suppressions {
    fn load(path: &Path) -> Result<Self> {
        let malformed = |problem| Error::new(ErrorKind::Malformed, problem);
        let text =
            String::from_utf8(read_file(path, MAX_TEXT_FILE_BYTES)?).ok().filter(|text| !text.contains('\0'));
        let text =
            text.ok_or_else(|| malformed("this is not UTF-8 text".to_owned()).within(path.display()))?;
        let mut rules = Vec::new();
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')))
        {
            let line = line.split('#').next().unwrap_or_default().trim();
            if !line.is_empty() {
                rules.push(rule(line).map_err(|problem| {
                    malformed(problem).within(format_args!("{}:{number}", path.display()))
                })?);
            }
        }
        Ok(Suppressions(rules))
    }

    /// Takes the place of the variable's file. It must come before a device is opened.
    pub fn use_file(path: &Path) -> Result<()> {
        OF_PROCESS.get_or_init(|| Self::load(path)).as_ref().map(drop).map_err(Clone::clone)
    }

    pub(crate) fn of_process() -> Result<&'static Self> {
        let named = || match std::env::var_os(SUPPRESSIONS_VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => Self::load(path.as_ref()).map_err(|error| error.within(SUPPRESSIONS_VARIABLE)),
            None => Ok(Self::default()),
        };
        OF_PROCESS.get_or_init(named).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn cover(&self, finding: &Finding) -> bool {
        let mut rules = self.0.iter().filter(|(kind, _)| kind.is_none_or(|kind| kind == finding.kind));
        rules.any(|(_, pattern)| names(finding).iter().any(|name| pattern.matches(name)))
    }
}

/// All that a pattern may match. A function is also known without its template's arguments, and a file by each end of its path.
fn names(finding: &Finding) -> Vec<String> {
    let accesses = finding.witnesses.iter().flat_map(|witness| &witness.source);
    let allocation = finding
        .memory
        .iter()
        .filter(|_| finding.kind == FindingKind::Leak)
        .flat_map(|memory| &memory.made_at);
    let frames = accesses.chain(allocation);
    let mut names = vec![finding.kernel.clone()];
    for function in
        frames.clone().filter_map(|frame| frame.function.clone()).chain([readable(&finding.kernel)])
    {
        let bare = function.split('<').next().unwrap_or_default();
        names.extend([&*function, bare, bare.rsplit("::").next().unwrap_or(bare)].map(str::to_owned));
    }
    for frame in frames {
        for start in [0].into_iter().chain(frame.file.match_indices('/').map(|(index, _)| index + 1)) {
            names
                .extend([frame.file[start..].to_owned(), format!("{}:{}", &frame.file[start..], frame.line)]);
        }
    }
    names
}
