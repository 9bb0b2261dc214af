//! An OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{Fault, reason};
use crate::client::Variable;
use crate::mcp::names;

/// A batch on a small CPU takes this long at worst.
const TIMEOUT: Duration = Duration::from_secs(180);
const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

pub struct Endpoint {
    url: Url,
    pub model: String,
    key: Option<String>,
    /// Built on first use, since that reads the system's certificates.
    http: OnceCell<reqwest::Client>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub fn new(address: &Variable, model: &Variable, key: Option<Variable>) -> crate::Result<Self> {
        let parsed = Url::parse(address.value.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = parsed.ok_or_else(|| address.invalid("expected an address such as http://localhost:11434/v1"))?;
        let path = match url.path().trim_end_matches('/') {
            "" => "/v1/embeddings".to_owned(),
            base => format!("{}/embeddings", base.trim_end_matches("/embeddings")),
        };
        url.set_path(&path);
        let key = key.map(|key| key.value.trim().to_owned());
        Ok(Self { url, model: model.value.trim().to_owned(), key, http: OnceCell::new() })
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
        let unreachable = |error| Fault::Busy(format!("the embedding endpoint did not answer: {}", reason(error)));
        let http = self.http.get_or_try_init(async || self.connect()).await.map_err(unreachable)?;
        let mut request = http.post(self.url.clone()).header("content-type", "application/json");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let request = request.body(json!({"model": self.model, "input": texts}).to_string());
        let (mut response, mut body) = (request.send().await.map_err(unreachable)?, Vec::new());
        while let Some(piece) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&piece);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Fault::Broken("the embedding endpoint's reply is larger than 32 MiB".to_owned()));
            }
        }
        if !response.status().is_success() {
            return Err(self.refusal(response.status().as_u16(), &body));
        }
        let Ok(Reply { mut data }) = serde_json::from_slice(&body) else {
            return Err(Fault::Broken("the reply from ES_EMBEDDING_URL holds no embeddings in OpenAI's form".into()));
        };
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }

    fn connect(&self) -> reqwest::Result<reqwest::Client> {
        // A redirect would take the user's texts to a host that they never named.
        let builder = reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        if self.url.scheme() == "http" { builder.tls_certs_only([]).no_proxy() } else { builder }.build()
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Fault {
        let said = format!("the embedding endpoint answered HTTP {status}");
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        let message =
            [&reply["error"]["message"], &reply["error"], &reply["message"]].into_iter().find_map(Value::as_str);
        let explained = match (message, &self.key) {
            (Some(message), Some(key)) => format!("{said}: {}", names::short(&message.replace(key, "(masked)"))),
            (Some(message), None) => format!("{said}: {}", names::short(message)),
            (None, _) => said.clone(),
        };
        match status {
            // These replies tend to quote part of the key.
            401 | 403 => Fault::Broken(format!("{said}; check ES_EMBEDDING_API_KEY")),
            400 | 413 | 422 => Fault::BadInput(explained),
            408 | 429 | 500.. => Fault::Busy(explained),
            _ => Fault::Broken(format!("{explained}; check ES_EMBEDDING_URL and ES_EMBEDDING_MODEL")),
        }
    }
}
