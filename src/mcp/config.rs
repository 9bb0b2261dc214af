//! The server's settings, read once at the start.

use super::answer::Format;
use super::gates::Gates;
use super::knowledge::Knowledge;
use super::logs;
use super::profile::Profile;
use super::prompts::Prompts;
use super::skills::Library;
use crate::client::Variables;
use crate::{Client, ClientBuilder, Result};

const DEFAULT_BUDGET: usize = 32 * 1024;
/// The profile says everything twice and in plain JSON, and its default of 50 hits must still fit.
const PROFILE_BUDGET: usize = 512 * 1024;
const DEFAULT_MAX_REPLY_BYTES: usize = 64 * 1024 * 1024;

pub struct Config {
    pub client: Client,
    pub gates: Gates,
    /// The skills as they were at the start.
    pub library: Library,
    pub logs: logs::Settings,
    pub prompts: Prompts,
    pub knowledge: Option<Knowledge>,
    pub label: Option<String>,
    pub format: Format,
    /// The most bytes that one answer takes.
    pub budget: usize,
}

impl Config {
    pub fn read(variables: &Variables) -> Result<Self> {
        let max_reply_bytes = variables.number("ES_MAX_REPLY_BYTES", 1)?.unwrap_or(DEFAULT_MAX_REPLY_BYTES);
        let format = match variables.get("ES_OUTPUT")? {
            None => Format::Text,
            Some(output) => match output.value.trim().to_ascii_lowercase().as_str() {
                "text" => Format::Text,
                "json" => Format::Json,
                _ => return Err(output.invalid(format!("{:?} is not text or json", output.value))),
            },
        };
        let library = Library::read(variables)?;
        let profile = Profile::read(variables)?;
        let client = connection(variables, profile.as_ref())?;
        let (logs, budget) = match profile {
            Some(profile) => (profile.settings()?, PROFILE_BUDGET),
            None => (logs::Settings::default(), DEFAULT_BUDGET),
        };
        Ok(Self {
            client: client.max_reply_bytes(max_reply_bytes).build()?,
            gates: Gates::read(variables, &library)?,
            library,
            prompts: Prompts::read(variables, logs.is_profile)?,
            logs,
            knowledge: Knowledge::read(variables)?,
            label: variables.get("ES_INSTANCE_LABEL")?.map(|label| label.value.trim().to_owned()),
            format,
            budget: variables.number("ES_MAX_RESULT_BYTES", 1)?.unwrap_or(budget),
        })
    }
}

/// The way to the cluster, which is the same for every command.
pub fn connection(variables: &Variables, profile: Option<&Profile>) -> Result<ClientBuilder> {
    profile.map_or_else(|| ClientBuilder::from_variables(variables), Profile::client)
}
