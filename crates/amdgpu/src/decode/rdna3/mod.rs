//! The encodings of RDNA3 and RDNA3.5. [`table`](super::table) explains their form.

mod memory;
mod scalar;
mod vector;

use super::table::{Format, Group, Row};
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub static ROWS: LazyLock<BTreeMap<(Format, u32), Row>> = LazyLock::new(|| {
    let mut rows = BTreeMap::new();
    let mut add = |format, opcode, name: &str, signature| {
        let earlier = rows.insert((format, opcode), Row::new(format, name, signature));
        assert!(earlier.is_none(), "{name} has another's opcode");
    };
    for &(format, groups) in [scalar::TABLES, vector::TABLES, memory::TABLES].into_iter().flatten() {
        for &(signature, instructions) in groups {
            for (opcode, name) in instructions.split_whitespace().filter_map(|row| row.split_once(':')) {
                add(format, opcode.parse().expect("an opcode is a number"), name, signature);
            }
        }
    }
    for (opcode, name, signature) in vector::comparisons() {
        add(Format::Vopc, opcode, &name, signature);
    }
    rows
});
