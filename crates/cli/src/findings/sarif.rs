//! Findings in OASIS's Static Analysis Results Interchange Format 2.1.0, which CI services show beside the source.

use super::Group;
use anywarp::{FindingKind, Severity, SourceFrame, Witness};
use anywarp_runtime::{own_frame, shown_path};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn location(frame: &SourceFrame) -> Value {
    let path = utf8_percent_encode(&shown_path(&frame.file), ESCAPED).to_string();
    let uri = if path.starts_with('/') { format!("file://{path}") } else { path };
    let mut region = json!({"startLine": frame.line});
    if frame.column > 0 {
        region["startColumn"] = frame.column.into();
    }
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
}

fn result(Group { first, similar }: &Group) -> Value {
    let finding = &first.finding;
    let related = |(id, witness): (usize, &Witness)| {
        let mut place = location(own_frame(&witness.source)?);
        (place["id"], place["message"]) = (id.into(), json!({"text": witness.sentence()}));
        Some(place)
    };
    let in_kernel = || json!({"logicalLocations": [{"name": finding.kernel, "kind": "function"}]});
    let place = finding.place().map(location).or_else(|| (!finding.kernel.is_empty()).then(in_kernel));
    json!({
        "ruleId": finding.kind.name(),
        "level": if finding.severity == Severity::Note { "note" } else { "error" },
        // Braces would be read as placeholders.
        "message": {"text": finding.to_string().replace('{', "{{").replace('}', "}}")},
        "locations": place.as_slice(),
        "relatedLocations": finding.witnesses.iter().enumerate().filter_map(related).collect::<Value>(),
        "occurrenceCount": 1 + similar.len(),
        "suppressions": first.is_suppressed.then(|| json!({"kind": "external"})).as_slice(),
    })
}

pub fn log(groups: &[Group]) -> Value {
    let rules = FindingKind::ALL.map(|kind| json!({"id": kind.name()}));
    let driver = json!({"name": "anywarp", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": groups.iter().map(result).collect::<Value>()}]})
}
