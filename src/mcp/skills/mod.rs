//! Skills: tools that users write as TOML files. docs/skills.md describes the format.
//!
//! `library` finds the files, `load` checks each against the catalog, and `run` sends the steps
//! through the same context as any curated tool.

mod body_keys;
mod duration;
mod fill;
mod format;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod library;
mod load;
mod params;
mod replies;
mod rights;
mod run;
mod scope;
mod shape;
mod step;
mod template;

use serde_json::Value;

pub use library::Library;
pub use rights::Rights;

use crate::client::Effect;
use params::Param;
use step::Step;

pub struct Skill {
    pub name: String,
    pub title: String,
    pub description: String,
    pub version: String,
    pub tags: Vec<String>,
    /// The worst of its steps'.
    pub effect: Effect,
    params: Vec<Param>,
    steps: Vec<Step>,
}

impl Skill {
    pub fn input_schema(&self) -> Value {
        params::schema(&self.params)
    }

    /// The description with the version and tags, since hosts show a model nothing else.
    pub fn full_description(&self) -> String {
        let tags = if self.tags.is_empty() { String::new() } else { format!("; tags: {}", self.tags.join(", ")) };
        format!("{} (Skill, version {}{tags})", self.description, self.version)
    }
}
