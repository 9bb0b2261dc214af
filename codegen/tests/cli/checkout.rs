use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::tree;

pub const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A scratch copy of the generator's inputs.
pub struct Checkout(TempDir);

impl Checkout {
    pub fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        checkout.copy_in("codegen", "codegen");
        checkout.copy_in("rest-api-spec", "rest-api-spec");
        checkout
    }

    pub fn copy_in(&self, folder: &str, to: &str) {
        tree::copy(&Path::new(REPOSITORY).join(folder), &self.path(to), &|_| false).unwrap();
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn remove(&self, file: &str) {
        fs::remove_file(self.path(file)).unwrap();
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, &format!("{}\n{text}\n", self.read(file)));
    }

    /// `file:line` of the last line that holds `text`.
    pub fn place_of(&self, file: &str, text: &str) -> String {
        let content = self.read(file);
        format!("{file}:{}", content[..content.rfind(text).unwrap()].matches('\n').count() + 1)
    }

    pub fn edit_endpoint(&self, folder: &str, name: &str, edit: impl FnOnce(&mut Value)) {
        let file = format!("{folder}/{name}.json");
        let mut spec: Value = serde_json::from_str(&self.read(&file)).unwrap();
        edit(&mut spec[name]);
        self.write(&file, &spec.to_string());
    }

    /// Every file below `folder`, by its path there.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).unwrap() {
            let name = PathBuf::from(entry.unwrap().file_name());
            let path = format!("{folder}/{}", name.display());
            if self.path(&path).is_dir() {
                files.extend(self.files(&path).into_iter().map(|(inner, text)| (name.join(inner), text)));
            } else {
                files.insert(name, self.read(&path));
            }
        }
        files
    }

    /// Runs a command that must succeed, and returns all that it printed.
    pub fn codegen(&self, arguments: &[&str]) -> String {
        printed(&self.run(arguments), true)
    }

    /// Runs a command that must fail, and returns all that it printed.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        printed(&self.run(arguments), false)
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_codegen"));
        command.args(["--root", "."]).args(arguments).current_dir(self.0.path()).output().unwrap()
    }
}

#[track_caller]
pub fn printed(output: &Output, should_succeed: bool) -> String {
    let text = String::from_utf8([&*output.stdout, &*output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), should_succeed, "{text}");
    assert!(!text.contains("panicked"), "{text}");
    text
}

#[track_caller]
pub fn assert_has(text: &str, expected: &[&str]) {
    for part in expected {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
