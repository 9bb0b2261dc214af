//! The program under test, driven as a user and an assistant would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use crate::host::{Call, Host};
use crate::servers;
use crate::stdio::Session;

#[derive(Clone)]
pub struct Program {
    binary: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

#[derive(Deserialize)]
pub struct Answer {
    #[serde(default)]
    pub notices: Vec<String>,
    pub results: Vec<Hit>,
}

#[derive(Deserialize)]
pub struct Hit {
    pub doc_id: String,
}

impl Program {
    pub fn new(binary: PathBuf, url: &str) -> Self {
        // The user's own cluster settings and secrets are not for this node.
        let is_kept = |name: &str| {
            name.starts_with("ES_EMBEDDING_") || !(name.starts_with("ES_") || name.starts_with("OPENSEARCH_"))
        };
        let variables = std::env::vars_os().filter(|(name, _)| is_kept(&name.to_string_lossy())).collect();
        Self { binary, variables }.with("ES_HOST", url).with("ES_OUTPUT", "json").with("ES_KNOWLEDGE_INDEX", "bench")
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn without_model(&self) -> Self {
        self.clone().with("ES_EMBEDDING_MODEL", "none")
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_clear().envs(self.variables.iter().cloned());
        command
    }

    pub fn ingest(&self, path: &Path) -> Result<()> {
        servers::run(self.command().arg("ingest").arg(path))
    }

    pub fn serve(&self) -> Result<Session> {
        Session::start(self.command())
    }
}

pub fn search(session: &mut Session, query: &str) -> Result<Answer> {
    let text = session.pipes.call(&Call("search_knowledge", json!({"query": query, "limit": 10})))?.text;
    serde_json::from_str(&text).context(text)
}
