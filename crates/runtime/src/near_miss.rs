//! Tells a mistyped name from a name that belongs to another tool.

use heck::ToSnakeCase;

/// The name in `known` that `word` was probably meant to be, or `None` if it is known itself or like none of them.
///
/// Case, `_` and `-` do not count. A near miss is a slip or two away, or has one word more or less than the name, as
/// `shared_memory` has for `shared`.
pub fn near_miss(word: &str, known: &[&'static str]) -> Option<&'static str> {
    if known.contains(&word) || word.len() > MAX_NAME_BYTES {
        return None;
    }
    let typed = Name::new(word);
    let is_near = |name: &Name| {
        typed.slips_from(name) <= name.slips_allowed() || typed.extends(name) || name.extends(&typed)
    };
    known
        .iter()
        .map(|&text| (text, Name::new(text)))
        .filter(|(_, name)| is_near(name))
        .min_by_key(|(_, name)| typed.slips_from(name))
        .map(|(text, _)| text)
}

/// Longer text is no name, and would be slow to compare.
const MAX_NAME_BYTES: usize = 128;

struct Name {
    /// In lower case.
    words: Vec<String>,
    /// The words with nothing between them.
    letters: String,
}

impl Name {
    fn new(text: &str) -> Name {
        let words: Vec<String> = text.to_snake_case().split('_').map(String::from).collect();
        Name { letters: words.concat(), words }
    }

    /// Letters added, dropped, replaced or swapped.
    fn slips_from(&self, other: &Name) -> usize {
        strsim::osa_distance(&self.letters, &other.letters)
    }

    /// Short names are close to many unrelated ones.
    fn slips_allowed(&self) -> usize {
        match self.letters.len() {
            0..=2 => 0,
            3..=6 => 1,
            _ => 2,
        }
    }

    /// Whether this is `shorter` with one more word.
    fn extends(&self, shorter: &Name) -> bool {
        let without = |index: usize| [&self.words[..index], &self.words[index + 1..]].concat().concat();
        self.words.len() > 1 && (0..self.words.len()).any(|index| without(index) == shorter.letters)
    }
}

#[cfg(test)]
mod tests {
    use super::near_miss;

    const KNOWN: &[&str] = &["pointer", "alloc", "shared", "local", "local_memory", "vertex_inputs", "id"];

    #[test]
    fn a_near_miss_gives_the_closest_name() {
        for (typed, meant) in [
            ("Pointer", "pointer"),
            ("poitner", "pointer"),
            ("pointr", "pointer"),
            ("pionters", "pointer"),
            ("aloc", "alloc"),
            ("ID", "id"),
            ("localMemory", "local_memory"),
            ("local-memory", "local_memory"),
            ("local_memory_bytes", "local_memory"),
            ("shared_memory", "shared"),
            ("dynamicShared", "shared"),
            ("inputs", "vertex_inputs"),
        ] {
            assert_eq!(near_miss(typed, KNOWN), Some(meant), "{typed}");
        }
    }

    #[test]
    fn known_and_unrelated_names_are_no_near_miss() {
        for typed in ["pointer", "local", "", "_", "#", "is", "comment", "shader", "stream"] {
            assert_eq!(near_miss(typed, KNOWN), None, "{typed}");
        }
    }
}
