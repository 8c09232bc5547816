//! Fields that a job should not have: mistyped ones are refused, and the others noted.

use super::malformed;
use crate::Result;
use anywarp_runtime::near_miss;
use serde::de::{Deserialize, Deserializer, Error as _, Visitor, value::Error};
use serde_json::{Map, Value};

/// Other names for a field that no likeness of spelling would find.
const SYNONYMS: &[(&str, &str)] = &[
    ("smem", "shared"),
    ("shmem", "shared"),
    ("shared_memory_bytes", "shared"),
    ("shared_memory_size", "shared"),
    ("shared_mem_bytes", "shared"),
    ("shared_mem_size", "shared"),
    ("lmem", "local_memory"),
    ("local_mem", "local_memory"),
    ("local_bytes", "local_memory"),
    ("stage_mem", "stage_memory"),
    ("workgroup", "local"),
    ("textures", "tex"),
    ("images", "img"),
    ("attributes", "attr"),
    ("tess", "tessellation"),
    ("architecture", "arch"),
    ("format", "fmt"),
    ("fmt", "format"),
];

/// The fields that name a job. Other tools describe a job with longer names made from them, such as `code_size`.
const IDENTITY: &[&str] = &["key", "code", "stage", "arch"];

/// The names that `#[derive(Deserialize)]` gave a structure's fields.
pub fn field_names<'de, T: Deserialize<'de>>() -> &'static [&'static str] {
    struct Spy<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Spy<'_> {
        type Error = Error;

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> std::result::Result<V::Value, Error> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> std::result::Result<V::Value, Error> {
            Err(Error::custom("only the names are wanted"))
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut names: &[&str] = &[];
    _ = T::deserialize(Spy(&mut names));
    names
}

/// The fields that one object of a job may have.
pub struct Vocabulary {
    /// Those that anywarp reads.
    pub read: &'static [&'static str],
    /// Those of `dmsh_xlate` that it does not.
    pub foreign: Vec<&'static str>,
}

impl Vocabulary {
    pub fn of<'de, T: Deserialize<'de>>() -> Self {
        Vocabulary { read: field_names::<T>(), foreign: Vec::new() }
    }

    /// Gives a note for each unknown field of `object`, which lies at `path` in its job.
    pub fn check(&self, path: &str, object: &Value) -> Result<Vec<String>> {
        let Some(object) = object.as_object() else { return Ok(Vec::new()) };
        let mut notes = Vec::new();
        for name in object.keys() {
            if self.read.contains(&&name[..]) || self.foreign.contains(&&name[..]) {
                continue;
            }
            // A note also becomes a comment of one line in Metal source.
            let shown = format!("{path}{name}").escape_debug().to_string();
            if let Some(meant) = self.meant(name, object) {
                let problem = format!("there is no field `{shown}`; was `{meant}` meant?");
                return Err(malformed(problem));
            }
            notes.push(format!("the job's field `{shown}` is unknown, and is ignored"));
        }
        Ok(notes)
    }

    fn meant(&self, name: &str, object: &Map<String, Value>) -> Option<&'static str> {
        let synonyms = || SYNONYMS.iter().filter(|(_, field)| self.read.contains(field));
        let known = self.read.iter().chain(&self.foreign).chain(synonyms().map(|(synonym, _)| synonym));
        let known: Vec<&str> = known.copied().collect();
        let nearest =
            known.iter().copied().find(|&known| known == name).or_else(|| near_miss(name, &known))?;
        let field = synonyms().find(|(synonym, _)| *synonym == nearest).map_or(nearest, |(_, field)| field);

        let is_slip = name.len().abs_diff(nearest.len()) <= 2;
        // With a word more or less, a name may instead describe the job, as `source` or `debug_name` does.
        let stands_in = if IDENTITY.contains(&field) {
            !object.contains_key(field)
        } else {
            let is_description =
                object[name].as_str().is_some_and(|text| !text.starts_with(char::is_numeric));
            self.read.contains(&field) && !is_description
        };
        (is_slip || stands_in).then_some(field)
    }
}
