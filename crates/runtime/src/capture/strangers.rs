//! The parts of a manifest that mean nothing to anywarp. The format allows them, but a slip must not pass as one.

use super::manifest::Manifest;
use crate::near_miss;
use anywarp_ir::{Error, Result};
use std::collections::BTreeMap;
use std::str::SplitWhitespace;

/// The tags that change a replay, each with the first version that has it.
const TAGS: [(&str, u32); 12] = [
    ("launch", 0),
    ("alloc", 0),
    ("pointer", 0),
    ("texture", 0),
    ("surface", 0),
    ("anywarp", 0),
    ("bank", 1),
    ("address", 1),
    ("bindless", 1),
    ("texels", 2),
    ("variables", 2),
    ("doubt", 2),
];
/// These only inform the reader, as a comment does.
const INFORMATIVE: [&str; 2] = ["kernel", "args"];
const COMMENT_MARKS: [&str; 3] = ["#", "//", ";"];
const MAX_NOTES: usize = 8;

#[derive(Default)]
pub struct Strangers {
    /// Each note, with the first line that it is about.
    notes: BTreeMap<String, usize>,
    /// For each ID, the line and the tag of an unknown record that has the fields of a `pointer` to it.
    like_pointers: BTreeMap<u64, (usize, String)>,
}

fn is_comment(word: &str) -> bool {
    COMMENT_MARKS.iter().any(|mark| word.starts_with(mark))
}

fn first_version(tag: &str) -> Option<u32> {
    TAGS.iter().find(|(own, _)| *own == tag).map(|&(_, version)| version)
}

fn mistyped(tag: &str, meant: &str) -> Error {
    Error::malformed(format!("there is no record `{tag}`; did you mean `{meant}`?"))
}

/// The known tag that an unknown one stands for.
fn meant_by(tag: &str, fields: &SplitWhitespace) -> Option<&'static str> {
    let known = TAGS.map(|(tag, _)| tag);
    // A field may have stuck to it, as in `pointer8` or `pointer:8`.
    let name = tag.trim_end_matches(|letter: char| !letter.is_alphabetic());
    let meant = known.into_iter().find(|&own| own == name).or_else(|| near_miss(name, &known))?;
    // Another tool may well have an `alloc_count` or a `band`, but not with the very fields of the record.
    let is_other_word = name.len() > meant.len() + 2;
    let is_plain_slip = !is_other_word && first_version(meant) == Some(0);
    (is_plain_slip || Manifest::suit(meant, fields.clone())).then_some(meant)
}

impl Strangers {
    fn note(&mut self, line: usize, note: String) {
        if self.notes.len() < MAX_NOTES {
            self.notes.entry(note).or_insert(line);
        }
    }

    /// A record whose tag is unknown, or belongs to a later version than the manifest has named so far.
    pub fn unknown(&mut self, line: usize, tag: &str, fields: SplitWhitespace) -> Result<()> {
        if is_comment(tag) || INFORMATIVE.contains(&tag) {
            return Ok(());
        }
        match first_version(tag) {
            Some(version) if Manifest::suit(tag, fields.clone()) => {
                return Err(Error::malformed(format!(
                    "`{tag}` needs the line `anywarp {version}` before it"
                )));
            }
            Some(_) => {}
            None => meant_by(tag, &fields).map_or(Ok(()), |meant| Err(mistyped(tag, meant)))?,
        }
        let numbers: Option<Vec<u64>> = fields.map(|field| field.parse().ok()).collect();
        if let Some(&[_, id, _]) = numbers.as_deref() {
            self.like_pointers.entry(id).or_insert_with(|| (line, tag.to_owned()));
        }
        self.note(line, format!("the unknown record `{tag}` is ignored"));
        Ok(())
    }

    /// The fields that follow those of a known record.
    pub fn surplus(&mut self, line: usize, tag: &str, mut fields: SplitWhitespace) -> Result<()> {
        let Some(first) = fields.next().filter(|first| !is_comment(first)) else { return Ok(()) };
        if first_version(first).is_some() && Manifest::suit(first, fields) {
            return Err(Error::malformed(format!("`{first}` needs a line of its own")));
        }
        self.note(line, format!("the surplus fields of `{tag}` are ignored"));
        Ok(())
    }

    /// Refuses a record such as `ptr 8 1 0`, where nothing else points to allocation 1. An error comes with its line.
    pub fn refuse_lost_pointers(
        &self,
        is_unreachable: impl Fn(u64) -> bool,
    ) -> std::result::Result<(), (usize, Error)> {
        let lost = self.like_pointers.iter().find(|(id, _)| is_unreachable(**id));
        lost.map_or(Ok(()), |(_, (line, tag))| Err((*line, mistyped(tag, "pointer"))))
    }

    /// Each with its line, in their order.
    pub fn notes(self) -> impl Iterator<Item = (usize, String)> {
        let by_line: BTreeMap<usize, String> =
            self.notes.into_iter().map(|(note, line)| (line, note)).collect();
        by_line.into_iter()
    }
}
