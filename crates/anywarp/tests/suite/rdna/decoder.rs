//! The decoder against LLVM's reading of every opcode, which `tools/fixtures/list-encodings` recorded.

use anywarp::ErrorKind;
use anywarp_testing::fixture;
use anywarp_testing::rdna::from_hex;
use std::collections::BTreeSet;

/// Formats of which a compute kernel needs few instructions or none. The others are refused.
const OTHER_FORMATS: [&str; 5] = ["image_", "tbuffer_", "v_interp_", "lds_", "exp "];
/// The listing has no encoding of these that LLVM 19 accepts.
const ONLY_IN_THE_GUIDE: &str = "s_endpgm_ordered_ps_done v_swap_b16 v_dual_dot2acc_f32_bf16 ds_ordered_count ds_add_gs_reg_rtn ds_sub_gs_reg_rtn";
/// LLVM spells these immediates out in words.
const SYMBOLIC: [&str; 8] =
    ["hwreg(", "sendmsg(", "instid", "instskip", "cnt(", "depctr_", "swizzle(", "UC_VERSION"];

/// LLVM does not show sign bits on the integer operands of these. anywarp does, and refuses to lift them.
const HIDDEN_SIGNS: [&str; 6] = ["i16", "u16", "ldexp", "trig_preop", "permlane", "cvt_pk_u8"];

/// Without the suffixes of encodings, and with all numbers in decimal.
fn plain(text: &str) -> String {
    let text =
        ["_e32", "_e64", "_dpp", ".l"].iter().fold(text.to_owned(), |text, suffix| text.replace(suffix, ""));
    let number = |word: &str| {
        Some(u64::from_str_radix(word.trim_end_matches(',').strip_prefix("0x")?, 16).ok()?.to_string())
    };
    text.split_whitespace()
        .map(|word| number(word).unwrap_or(word.trim_end_matches(',').to_owned()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn every_opcode_reads_as_it_does_to_llvm() {
    let listing = std::fs::read_to_string(fixture("rdna/encodings.txt")).unwrap();
    let (mut failures, mut seen) = (Vec::new(), BTreeSet::new());
    for line in listing.lines() {
        let [wave_size, hex, theirs] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (code, is_other) = (from_hex(hex), OTHER_FORMATS.iter().any(|format| theirs.starts_with(format)));
        let found = anywarp_amdgpu::decode(&code, wave_size.parse().unwrap());
        let agrees = match &found {
            Ok(instruction) => {
                let hides_signs = instruction.to_string().contains('|')
                    && HIDDEN_SIGNS.iter().any(|name| theirs.contains(name));
                let unsigned =
                    |text: String| if hides_signs { text.replace('|', "").replace("-v", "v") } else { text };
                let [ours, theirs] = [&instruction.to_string(), theirs].map(plain).map(unsigned);
                seen.extend(ours.split(":: ").filter_map(|half| half.split(' ').next()).map(str::to_owned));
                let is_symbolic = SYMBOLIC.iter().any(|word| theirs.contains(word));
                let is_same = |(ours, theirs): (&str, &str)| ours == theirs;
                let named =
                    theirs.split(' ').take_while(|word| !SYMBOLIC.iter().any(|symbol| word.contains(symbol)));
                instruction.bytes as usize == code.len()
                    && if is_symbolic { ours.split(' ').zip(named).all(is_same) } else { ours == theirs }
            }
            Err(error) => is_other && error.kind == ErrorKind::Unsupported,
        };
        failures.extend((!agrees).then(|| {
            format!("{line}\n    {}", found.map_or_else(|error| error.message, |found| found.to_string()))
        }));
    }
    assert!(failures.is_empty(), "{} differ:\n{}", failures.len(), failures.join("\n"));
    let unseen: Vec<&str> = anywarp_amdgpu::mnemonics().filter(|&name| !seen.contains(name)).collect();
    assert_eq!(unseen.join(" "), ONLY_IN_THE_GUIDE);
}
