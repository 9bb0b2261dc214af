//! The places that skills come from, and the skills that they hold now.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Skill, load};
use crate::Result;
use crate::client::Variables;

const MAX_FILE_BYTES: u64 = 1024 * 1024;

macro_rules! builtin {
    ($($name:literal),+) => {
        [$((concat!("builtin/", $name, ".toml"), include_str!(concat!("builtin/", $name, ".toml")))),+]
    };
}

const BUILTIN: [(&str, &str); 6] = builtin![
    "analyze_errors",
    "failed_logins",
    "get_recent_errors",
    "get_slow_transactions",
    "hunt_ioc",
    "service_health"
];

#[derive(Clone, Default)]
pub struct Library {
    places: Vec<Place>,
    /// How the files looked when they were read.
    stamps: Vec<Stamp>,
    pub skills: Vec<Arc<Skill>>,
    /// A line for each file that was left out: `file:line: why`.
    pub problems: Vec<String>,
}

#[derive(Clone, PartialEq)]
enum Place {
    Builtin,
    /// A folder of skill files, or one file.
    Path(PathBuf),
}

/// A file with its length and its times, or what kept it or its folder from being read.
type Stamp = (PathBuf, Result<(u64, Option<SystemTime>, i64), String>);

impl Library {
    /// The skills that `ES_SKILLS` names. Broken files are reported and left out.
    pub fn read(variables: &Variables) -> Result<Self> {
        let Some(list) = variables.get("ES_SKILLS")? else { return Ok(Self::default()) };
        let library = Self::open(list.value.split(',')).map_err(|problem| list.invalid(problem))?;
        library.report();
        Ok(library)
    }

    /// Loads each named folder or file, or for `builtin` the built-in skills.
    pub fn open<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut places = Vec::new();
        for name in names.into_iter().map(str::trim).filter(|name| !name.is_empty()) {
            let place = if name.eq_ignore_ascii_case("builtin") {
                Place::Builtin
            } else {
                fs::metadata(name).map_err(|error| format!("{name}: {error}. Name a folder of skills, or builtin"))?;
                Place::Path(name.into())
            };
            if !places.contains(&place) {
                places.push(place);
            }
        }
        Ok(Self::load(places))
    }

    pub fn can_change(&self) -> bool {
        self.places.iter().any(|place| *place != Place::Builtin)
    }

    /// Reads the files again if any has changed, and says whether it did.
    pub fn refresh(&mut self) -> bool {
        let has_changed = !self.places.iter().flat_map(Place::stamps).eq(self.stamps.iter().cloned());
        if has_changed {
            *self = Self::load(std::mem::take(&mut self.places));
            self.report();
        }
        has_changed
    }

    fn report(&self) {
        self.problems.iter().for_each(|problem| tracing::error!("a skill is left out: {problem}"));
    }

    fn load(places: Vec<Place>) -> Self {
        let (mut library, mut files_by_name) = (Self::default(), HashMap::new());
        for place in &places {
            if *place == Place::Builtin {
                BUILTIN.iter().for_each(|(file, text)| library.add(file, text, &mut files_by_name));
            }
            for (path, stamp) in place.stamps() {
                let file = path.display().to_string();
                match stamp.clone().and_then(|(length, ..)| read(&path, length)) {
                    Ok(text) => library.add(&file, &text, &mut files_by_name),
                    Err(problem) => library.problems.push(format!("{file}:1: {problem}")),
                }
                library.stamps.push((path, stamp));
            }
        }
        Self { places, ..library }
    }

    fn add(&mut self, file: &str, text: &str, files_by_name: &mut HashMap<String, String>) {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        match load::skill(&text, |name| files_by_name.get(name).cloned()) {
            Ok(skill) => {
                files_by_name.insert(skill.name.clone(), file.to_owned());
                self.skills.push(skill.into());
            }
            Err(mistake) => {
                let line = text.bytes().take(mistake.at).filter(|byte| *byte == b'\n').count() + 1;
                self.problems.push(format!("{file}:{line}: {}", mistake.message));
            }
        }
    }
}

impl Place {
    fn stamps(&self) -> Vec<Stamp> {
        let Self::Path(place) = self else { return Vec::new() };
        let stamp = |path: PathBuf| {
            let state = match fs::metadata(&path) {
                Ok(metadata) if metadata.is_file() => {
                    Ok((metadata.len(), metadata.modified().ok(), changed(&metadata)))
                }
                Ok(_) => Err("it is not a regular file".to_owned()),
                Err(error) => Err(error.to_string()),
            };
            (path, state)
        };
        match skill_files(place) {
            Ok(paths) => paths.into_iter().map(stamp).collect(),
            Err(error) => vec![(place.clone(), Err(error.to_string()))],
        }
    }
}

/// Editors keep their locks and backups under names that start with a dot.
fn skill_files(place: &Path) -> io::Result<Vec<PathBuf>> {
    if place.is_file() {
        return Ok(vec![place.to_owned()]);
    }
    let mut paths = Vec::new();
    for entry in fs::read_dir(place)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        if name.ends_with(".toml") && !name.starts_with('.') {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Moves when permissions change, or when a copy keeps the old file's time.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> i64 {
    std::os::unix::fs::MetadataExt::ctime(metadata)
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> i64 {
    0
}

fn read(path: &Path, length: u64) -> Result<String, String> {
    if length > MAX_FILE_BYTES {
        return Err(format!("a skill file has at most {MAX_FILE_BYTES} bytes"));
    }
    fs::read_to_string(path).map_err(|error| error.to_string())
}
