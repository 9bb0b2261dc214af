//! The `OPENSEARCH_*` variables and the files that hold them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::client::{Variable, Variables};
use crate::curated::Object;
use crate::mcp::logs;
use crate::{ClientBuilder, Error, Result};

/// As the curation file names it.
pub const SWITCH: &str = "ES_PROFILE=opensearch";

/// The first wins.
const FILES: [&str; 2] = [".config/mcp-opensearch/.env", ".config/mcp-opensearch/config.json"];
const URL: &str = "OPENSEARCH_URL";
const DASHBOARDS_URL: &str = "OPENSEARCH_DASHBOARDS_URL";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The places that hold its settings, the first of which wins.
pub struct Profile(Vec<Variables>);

/// Whether the profile is asked for, or is all that is configured.
pub fn is_on(variables: &Variables) -> Result<bool> {
    if let Some(profile) = variables.get("ES_PROFILE")? {
        return match profile.value.trim().to_ascii_lowercase().as_str() {
            "opensearch" => Ok(true),
            "default" => Ok(false),
            _ => Err(profile.invalid(format!("{:?} is not opensearch or default", profile.value))),
        };
    }
    // Some shells set HOST to the machine's name.
    let host = variables.get("ES_HOST")?.filter(|host| host.name != "HOST" || host.value.contains("://"));
    if host.is_some() || variables.get("ES_CLOUD_ID")?.is_some() {
        return Ok(false);
    }
    Ok(variables.get(URL)?.is_some() || variables.get(DASHBOARDS_URL)?.is_some() || !files(variables)?.is_empty())
}

fn files(variables: &Variables) -> Result<Vec<PathBuf>> {
    let Some(home) = variables.get("HOME")?.or(variables.get("USERPROFILE")?) else { return Ok(Vec::new()) };
    Ok(FILES.iter().map(|file| Path::new(&home.value).join(file)).filter(|path| path.is_file()).collect())
}

impl Profile {
    /// Nothing unless the profile is on.
    pub fn read(variables: &Variables) -> Result<Option<Self>> {
        if !is_on(variables)? {
            return Ok(None);
        }
        let mut profile = Self(vec![variables.clone()]);
        // A file that others can change must not excuse itself, so this is read first.
        let is_lenient = profile.switch("OPENSEARCH_ALLOW_INSECURE_CONFIG")? == Some(true);
        for path in files(variables)? {
            match check_private(&path) {
                Err(error) if is_lenient => tracing::warn!("{error}"),
                verdict => verdict?,
            }
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            profile.0.push(if is_json { json_file(&path)? } else { Variables::default().with_file(&path)? });
        }
        Ok(Some(profile))
    }

    /// With neither of its URLs set, the connection is that of the `ES_` variables.
    pub fn client(&self) -> Result<ClientBuilder> {
        let (url, dashboards) = (self.get(URL)?, self.get(DASHBOARDS_URL)?);
        let own = &self.0[0];
        if url.is_none() && dashboards.is_none() {
            if own.get("ES_HOST")?.or(own.get("ES_CLOUD_ID")?).is_none() {
                return Err(Error::config(URL, format!("not set, and neither is {DASHBOARDS_URL}; give one of them")));
            }
            return ClientBuilder::from_variables(own);
        }
        let mut builder = ClientBuilder::default()
            .apply(url, ClientBuilder::nodes)?
            .apply(dashboards, ClientBuilder::dashboards)?
            .apply(own.get("ES_PROXY")?, ClientBuilder::proxy)?
            .apply(own.get("ES_CA_CERT")?, |builder, path| builder.ca_file(path.trim()))?;
        if let Some((user, password)) = self.user()?.zip(self.get("OPENSEARCH_PASSWORD")?) {
            builder = builder.basic_auth(&user, &password.value);
        }
        let timeout = self.timeout()?;
        Ok(builder
            .danger_skip_certificate_check(self.switch("OPENSEARCH_VERIFY_SSL")? == Some(false))
            .timeout(timeout)
            .total_timeout(timeout)
            .max_retries(2)
            .retry_delay(Duration::from_millis(500)))
    }

    pub fn settings(&self) -> Result<logs::Settings> {
        let limit = |name, default| {
            let set = self.0.iter().find_map(|place| place.number(name, 1).transpose());
            set.unwrap_or(Ok(default))
        };
        let usual = logs::Settings::default();
        Ok(logs::Settings {
            is_profile: true,
            user: self.user()?.map(Into::into),
            most_hits: limit("OPENSEARCH_MAX_SEARCH_LIMIT", usual.most_hits)?,
            most_buckets: limit("OPENSEARCH_MAX_HISTOGRAM_BUCKETS", usual.most_buckets)?,
            most_values: limit("OPENSEARCH_MAX_TERMS_SIZE", usual.most_values)?,
            most_fields: limit("OPENSEARCH_MAX_AGGREGATIONS", usual.most_fields)?,
        })
    }

    pub fn log_level(&self) -> Result<Option<tracing::Level>> {
        let Some(level) = self.get("OPENSEARCH_LOG_LEVEL")? else { return Ok(None) };
        Ok(Some(match level.value.trim().to_ascii_uppercase().as_str() {
            "DEBUG" => tracing::Level::DEBUG,
            "INFO" => tracing::Level::INFO,
            "WARNING" | "WARN" => tracing::Level::WARN,
            "ERROR" | "CRITICAL" => tracing::Level::ERROR,
            _ => return Err(level.invalid("expected DEBUG, INFO, WARNING, ERROR or CRITICAL")),
        }))
    }

    fn user(&self) -> Result<Option<String>> {
        Ok(self.get("OPENSEARCH_USERNAME")?.map(|user| user.value.trim().to_owned()))
    }

    fn timeout(&self) -> Result<Duration> {
        let Some(seconds) = self.get("OPENSEARCH_TIMEOUT")? else { return Ok(DEFAULT_TIMEOUT) };
        let number = seconds.value.trim().parse().ok().filter(|number| (0.001..=86_400.0).contains(number));
        number
            .map(Duration::from_secs_f64)
            .ok_or_else(|| seconds.invalid("not a number of seconds above 0, up to a day"))
    }

    fn get(&self, name: &str) -> Result<Option<Variable>> {
        self.0.iter().find_map(|place| place.get(name).transpose()).transpose()
    }

    fn switch(&self, name: &str) -> Result<Option<bool>> {
        let Some(variable) = self.get(name)? else { return Ok(None) };
        match variable.value.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "on" | "1" => Ok(Some(true)),
            "false" | "f" | "no" | "n" | "off" | "0" => Ok(Some(false)),
            _ => Err(variable.invalid(format!("{:?} is not true or false", variable.value))),
        }
    }
}

/// The file's keys as the variables that they stand for.
fn json_file(path: &Path) -> Result<Variables> {
    let invalid = |problem: String| Error::config(path.display().to_string(), problem);
    let text = std::fs::read_to_string(path).map_err(|error| invalid(error.to_string()))?;
    // The parser's own words can quote the text, which holds a password.
    let settings: Object = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(format!("no JSON object, at line {} column {}", error.line(), error.column())))?;
    let variable = |(key, value): (String, Value)| {
        let name = format!("OPENSEARCH_{}", key.to_ascii_uppercase().trim_start_matches("OPENSEARCH_"));
        (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    Ok(settings.into_iter().filter(|(_, value)| !value.is_null()).map(variable).collect())
}

#[cfg(unix)]
fn check_private(path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let invalid = |problem: String| Error::config(path.display().to_string(), problem);
    let mode = path.metadata().map_err(|error| invalid(error.to_string()))?.permissions().mode() & 0o777;
    if mode & 0o077 != 0 {
        return Err(invalid(format!("other users have access to it (mode {mode:o}); run chmod 600 on it")));
    }
    Ok(())
}

#[cfg(not(unix))]
fn check_private(_: &Path) -> Result<()> {
    Ok(())
}
