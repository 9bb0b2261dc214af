//! The program under test, driven as a user and an assistant would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use crate::Fallible;

#[derive(Clone)]
pub struct Program {
    binary: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

pub struct Session(RunningService<RoleClient, ()>);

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

    pub async fn ingest(&self, path: &Path) -> Fallible {
        let status = self.command().arg("ingest").arg(path).status().await;
        let status = status.map_err(|error| format!("{}: {error}", self.binary.display()))?;
        if status.success() { Ok(()) } else { Err("ingest failed".into()) }
    }

    pub async fn serve(&self) -> Fallible<Session> {
        Ok(Session(().serve(TokioChildProcess::new(self.command())?).await?))
    }
}

impl Session {
    pub async fn search(&self, query: &str) -> Fallible<Answer> {
        let arguments = serde_json::from_value(json!({"query": query, "limit": 10}))?;
        let result = self.0.call_tool(CallToolRequestParams::new("search_knowledge").with_arguments(arguments)).await?;
        let text = &result.content.first().and_then(|block| block.as_text()).ok_or("the answer has no text")?.text;
        Ok(serde_json::from_str(text).map_err(|_| text.as_str())?)
    }
}
