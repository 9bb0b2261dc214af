//! Stands between the servers and the node: asks the node once for each distinct request, then answers from memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use serde_json::Value;
use testbed::mock::{Mock, Reply, Request};

/// Status, content type and body, by request.
type Recording = BTreeMap<String, (u16, String, String)>;

pub struct Replay {
    mock: Mock,
    recording: Arc<Mutex<Recording>>,
}

impl Replay {
    pub fn of_node(url: &str) -> Self {
        Self::start(Recording::new(), Some(url.to_owned()))
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let saved = fs::read(path).with_context(|| format!("no earlier run left {}", path.display()))?;
        Ok(Self::start(serde_json::from_slice(&saved)?, None))
    }

    fn start(recording: Recording, node: Option<String>) -> Self {
        let recording = Arc::new(Mutex::new(recording));
        let shared = recording.clone();
        let mock = Mock::start(move |request| {
            let key = format!("{} {} {} {}", request.method, request.target, accept(request), request.text());
            let mut recording = shared.lock().unwrap();
            if let (false, Some(node)) = (recording.contains_key(&key), &node) {
                let reply = send(node, &request.method, &request.target, accept(request), request.text());
                recording.insert(key.clone(), reply.expect("the node does not answer"));
            }
            match recording.get(&key) {
                // The Node peer refuses a reply without the product header, which 7.10 does not send.
                Some((status, kind, body)) => Reply::status(*status)
                    .body(body.as_str())
                    .header("content-type", kind)
                    .header("x-elastic-product", "Elasticsearch"),
                None => Reply::error(501, "not_recorded", "run again without --replay"),
            }
        });
        Self { mock, recording }
    }

    pub fn url(&self) -> &str {
        self.mock.url()
    }

    /// What the node itself says, to check answers against.
    pub fn ask(&self, target: &str, body: Option<&Value>) -> Result<Value> {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        Ok(serde_json::from_str(&send(self.url(), method, target, JSON, &body)?.2)?)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(fs::write(path, serde_json::to_vec(&*self.recording.lock().unwrap())?)?)
    }
}

const JSON: &str = "application/json";

/// The Node peer asks for a media type of version 8, which 7.10 does not know.
fn accept(request: &Request) -> &str {
    request.header("accept").map_or("*/*", |kinds| if kinds.contains("vnd.elasticsearch") { JSON } else { kinds })
}

fn send(url: &str, method: &str, target: &str, accept: &str, body: &str) -> Result<(u16, String, String)> {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let request = ureq::http::Request::builder().method(method).uri(format!("{url}{target}")).header("accept", accept);
    let mut reply = match body {
        "" => agent.run(request.body(())?)?,
        body => agent.run(request.header("content-type", JSON).body(body)?)?,
    };
    let kind = reply.body().mime_type().unwrap_or(JSON).to_owned();
    Ok((reply.status().as_u16(), kind, reply.body_mut().read_to_string()?))
}
