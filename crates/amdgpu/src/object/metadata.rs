//! The MessagePack note that lists a code object's kernels and their arguments.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    pub kernels: Vec<KernelNote>,
    #[serde(rename = "amdhsa.target", default)]
    pub target: String,
}

#[derive(Deserialize)]
pub struct KernelNote {
    #[serde(rename = ".name")]
    pub name: String,
    /// Of its descriptor.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    /// `init` for one that a runtime launches as it loads the code object.
    #[serde(rename = ".kind", default)]
    pub kind: String,
    #[serde(rename = ".kernarg_segment_size")]
    pub argument_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub workgroup: Option<[u32; 3]>,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
}

#[derive(Deserialize)]
pub struct Argument {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub bytes: u32,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}
