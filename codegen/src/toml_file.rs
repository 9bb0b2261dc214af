//! Reading the hand-written inputs, so that each mistake has a file, a line and a suggestion.

use std::fmt::Display;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Spanned;

pub struct TomlFile {
    name: &'static str,
    text: String,
}

impl TomlFile {
    pub fn read(root: &Path, name: &'static str) -> Result<Self> {
        Ok(Self { name, text: fs::read_to_string(root.join(name)).context(name)? })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let message = error.message();
            // serde words these as: unknown field `a`, expected one of `b`, `c`
            let mut quoted = message.split('`').skip(1).step_by(2);
            let hint = quoted.next().filter(|_| message.starts_with("unknown ")).map(|given| suggestion(given, quoted));
            self.error(error.span().unwrap_or_default(), format!("{message}{}", hint.unwrap_or_default()))
        })
    }

    pub fn error(&self, at: Range<usize>, message: impl Display) -> Error {
        let line = self.text.bytes().take(at.start).filter(|byte| *byte == b'\n').count() + 1;
        anyhow!("{}:{line}: {message}", self.name)
    }

    /// The error for a name that is not among the `known` ones.
    pub fn unknown<'a>(&self, what: &str, name: &Spanned<String>, known: impl IntoIterator<Item = &'a str>) -> Error {
        self.error(name.span(), format!("unknown {what} `{name}`{}", suggestion(name.get_ref(), known)))
    }
}

fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let nearest = known.into_iter().min_by_key(|name| strsim::damerau_levenshtein(given, name));
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
