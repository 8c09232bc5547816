//! A copy of a corpus case that a test may break.

use crate::{Outcome, command, finish};
use anywarp_testing::fixtures;
use std::ffi::OsStr;
use std::path::PathBuf;

pub struct Case(pub tempfile::TempDir);

impl Case {
    pub fn new(name: &str) -> Self {
        let case = Case(tempfile::Builder::new().prefix("with space ").tempdir().unwrap());
        for file in fixtures(&format!("corpus/sm86/{name}")) {
            case.write(file.file_name().unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        case
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = String::from_utf8(self.read(name)).unwrap();
        assert!(text.contains(from), "{from}");
        self.write(name, text.replace(from, to));
    }

    pub fn replay(&self, more: &[&dyn AsRef<OsStr>]) -> Outcome {
        finish(
            command(&[&"replay", &self.path("shader.json"), &"main", &self.path(""), &self.path("out/deep")])
                .args(more),
        )
    }

    #[track_caller]
    pub fn refused(&self, more: &[&dyn AsRef<OsStr>], status: i32, cause: &str) {
        self.replay(more).failed(status, cause);
        assert!(!self.path("out").exists(), "a failure left output");
    }

    #[track_caller]
    pub fn assert_replayed(&self) {
        assert_eq!(self.read("out/deep/alloc-2.bin"), self.read("expected.bin"));
        assert_eq!(self.read("out/deep/alloc-0.bin"), self.read("alloc-0.bin"));
        assert_eq!(std::fs::read_dir(self.path("out/deep")).unwrap().count(), 3);
    }
}
