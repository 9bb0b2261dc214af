//! Looking up settings in the environment and in an env file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::str::FromStr;

use super::{Error, Result};

/// The variables that also have a name without the `ES_` prefix.
const WITH_BARE_NAME: [&str; 5] = ["ES_HOST", "ES_API_KEY", "ES_USERNAME", "ES_PASSWORD", "ES_CA_CERT"];

/// Named settings. The environment wins over a file, and an empty value counts as unset.
#[derive(Clone, Default)]
pub struct Variables {
    environment: HashMap<OsString, OsString>,
    file: HashMap<OsString, OsString>,
}

/// A setting that is set, under the name that the user wrote.
pub struct Variable {
    /// The name under which it was found.
    pub name: String,
    /// Its value.
    pub value: String,
}

impl Variables {
    /// The environment of this process.
    pub fn from_env() -> Self {
        std::env::vars_os().collect()
    }

    /// Adds the `NAME=value` lines of a file.
    pub fn with_file(mut self, path: &Path) -> Result<Self> {
        let invalid = |problem: String| Error::config(path.display().to_string(), problem);
        let text = std::fs::read_to_string(path).map_err(|error| invalid(error.to_string()))?;
        for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                let (name, value) =
                    assignment(line).map_err(|problem| invalid(format!("line {} {problem}", index + 1)))?;
                self.file.insert(name.to_ascii_uppercase().into(), value.into());
            }
        }
        Ok(self)
    }

    /// Looks up a variable by its `ES_` name, and then by its other names.
    pub fn get(&self, name: &str) -> Result<Option<Variable>> {
        let bare = WITH_BARE_NAME.contains(&name).then(|| name.trim_start_matches("ES_"));
        let alias = (name == "ES_HOST").then_some("ES_URL");
        // In the environment a name such as PASSWORD may belong to another program.
        let trusted_bare = bare.filter(|_| match name {
            // Some shells set HOST to the machine's name.
            "ES_HOST" => !matches!(self.get("ES_CLOUD_ID"), Ok(Some(_))),
            _ => self.is_url_from_bare_host(),
        });
        let candidates = [
            (&self.environment, Some(name)),
            (&self.environment, alias),
            (&self.file, Some(name)),
            (&self.file, alias),
            (&self.file, bare),
            (&self.environment, trusted_bare),
        ];
        let found = candidates.into_iter().find_map(|(source, name)| {
            let value = source.get(std::ffi::OsStr::new(name?))?;
            (!value.as_encoded_bytes().trim_ascii().is_empty()).then_some((name?, value))
        });
        let Some((name, value)) = found else { return Ok(None) };
        let value = value.to_str().ok_or_else(|| Error::config(name, "the value is not UTF-8"))?;
        Ok(Some(Variable { name: name.to_owned(), value: value.to_owned() }))
    }

    /// The name of every variable that is present.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.environment.keys().chain(self.file.keys()).filter_map(|name| name.to_str())
    }

    /// Reads a whole number of at least `least`.
    pub fn number<T: FromStr + PartialOrd + std::fmt::Display>(&self, name: &str, least: T) -> Result<Option<T>> {
        let Some(variable) = self.get(name)? else { return Ok(None) };
        match variable.value.trim().parse() {
            Ok(number) if number >= least => Ok(Some(number)),
            _ => Err(variable.invalid(format!("{:?} is not a whole number of {least} or more", variable.value))),
        }
    }

    /// Reads a switch, and refuses a value that is neither clearly on nor clearly off.
    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let Some(variable) = self.get(name)? else { return Ok(None) };
        match variable.value.trim().to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(Some(true)),
            "false" | "0" => Ok(Some(false)),
            _ => Err(variable.invalid(format!("{:?} is not true, 1, false or 0", variable.value))),
        }
    }

    fn is_url_from_bare_host(&self) -> bool {
        matches!(self.get("ES_HOST"), Ok(Some(host)) if host.name == "HOST")
    }
}

impl Variable {
    /// An error that names this variable.
    pub fn invalid(&self, problem: impl ToString) -> Error {
        Error::config(&self.name, problem)
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let environment = pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { environment, file: HashMap::new() }
    }
}

/// Splits one line of an env file. The dotenv crates expand `$` and `\`, which would change a password.
fn assignment(line: &str) -> Result<(&str, &str), &'static str> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=').ok_or("is not NAME=value")?;
    let value = match value.trim().chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let rest = &value.trim()[1..];
            let closes =
                |(at, _): &(usize, &str)| matches!(rest[at + 1..].trim_start().chars().next(), None | Some('#'));
            &rest[..rest.match_indices(quote).find(closes).ok_or("has no closing quote")?.0]
        }
        _ => value.split(" #").next().unwrap_or_default().trim(),
    };
    Ok((name.trim(), value))
}
