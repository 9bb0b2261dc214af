//! Stands between the servers and the node: asks the node once for each distinct request, then answers from memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use testbed::mock::{Mock, Reply, Request};

const JSON: &str = "application/json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Recorded {
    pub status: u16,
    pub content_type: String,
    pub body: String,
}

type Recording = BTreeMap<String, Recorded>;

pub struct Replay {
    mock: Mock,
    recording: Arc<Mutex<Recording>>,
}

impl Replay {
    /// `source` answers the requests that are new.
    pub fn of(source: impl Fn(&Request) -> Result<Recorded> + Send + Sync + 'static) -> Self {
        let recording = Arc::new(Mutex::new(Recording::new()));
        let shared = recording.clone();
        let mock = Mock::start(move |request| {
            let key = format!("{} {} {} {}", request.method, request.target, accept(request), request.text());
            if let Some(recorded) = shared.lock().unwrap().get(&key) {
                return recorded.reply();
            }
            match source(request) {
                Ok(recorded) => shared.lock().unwrap().entry(key).or_insert(recorded).reply(),
                Err(error) => Reply::error(501, "not_recorded", &format!("{error:#}")),
            }
        });
        Self { mock, recording }
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let saved = fs::read(path).with_context(|| format!("no earlier run left {}", path.display()))?;
        let replay = Self::of(|_| anyhow::bail!("run again without --replay"));
        *replay.recording.lock().unwrap() = serde_json::from_slice(&saved)?;
        Ok(replay)
    }

    pub fn url(&self) -> &str {
        self.mock.url()
    }

    /// What the node itself says, to check answers against.
    pub fn ask(&self, target: &str, body: Option<&Value>) -> Result<Value> {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        Ok(serde_json::from_str(&send(self.url(), method, target, JSON, &body)?.body)?)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(fs::write(path, serde_json::to_vec(&*self.recording.lock().unwrap())?)?)
    }

    /// The number of replies in memory, and their bytes.
    pub fn size(&self) -> (usize, usize) {
        let recording = self.recording.lock().unwrap();
        (recording.len(), recording.values().map(|recorded| recorded.body.len()).sum())
    }

    pub fn forget(&self) {
        self.recording.lock().unwrap().clear();
    }
}

impl Recorded {
    pub fn ok(body: &Value) -> Self {
        Self { status: 200, content_type: JSON.to_owned(), body: body.to_string() }
    }

    /// The Node peer refuses a reply without the product header, which 7.10 does not send.
    pub fn reply(&self) -> Reply {
        let reply = Reply::status(self.status).body(self.body.as_str());
        reply.header("content-type", &self.content_type).header("x-elastic-product", "Elasticsearch")
    }
}

pub fn forward(node: &str, request: &Request) -> Result<Recorded> {
    send(node, &request.method, &request.target, accept(request), request.text())
}

/// The Node peer asks for a media type of version 8, which 7.10 does not know.
fn accept(request: &Request) -> &str {
    request.header("accept").map_or("*/*", |kinds| if kinds.contains("vnd.elasticsearch") { JSON } else { kinds })
}

fn send(url: &str, method: &str, target: &str, accept: &str, body: &str) -> Result<Recorded> {
    static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        config.max_idle_connections(64).max_idle_connections_per_host(64).build().new_agent()
    });
    let request = ureq::http::Request::builder().method(method).uri(format!("{url}{target}")).header("accept", accept);
    let mut reply = match body {
        "" if !["POST", "PUT"].contains(&method) => AGENT.run(request.body(())?)?,
        body => AGENT.run(request.header("content-type", JSON).body(body)?)?,
    };
    let content_type = reply.body().mime_type().unwrap_or(JSON).to_owned();
    Ok(Recorded {
        status: reply.status().as_u16(),
        content_type,
        body: reply.body_mut().with_config().read_to_string()?,
    })
}
