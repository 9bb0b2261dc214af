//! A small blocking JSON client that shares no code with the one under test.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};
use url::Url;

use crate::Certificates;

const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Http {
    agent: Agent,
    /// With no credentials and no final slash.
    pub base: String,
    authorization: Option<String>,
}

impl Http {
    pub fn new(url: &str, certificates: Option<&Certificates>) -> Result<Self> {
        // No message quotes the URL, which may hold a password.
        let mut url = Url::parse(url).context("not a URL")?;
        ensure!(["http", "https"].contains(&url.scheme()), "a URL must start with http:// or https://");
        let authorization = (!url.username().is_empty()).then(|| {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let pair: Vec<u8> = percent_decode_str(&pair).collect();
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        });
        let _ = (url.set_username(""), url.set_password(None));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(TIMEOUT))
            // A kept connection would be dead after a node's restart.
            .max_idle_connections(0)
            .tls_config(tls(certificates)?);
        Ok(Self {
            agent: config.build().new_agent(),
            base: url.as_str().trim_end_matches('/').to_owned(),
            authorization,
        })
    }

    /// Sends JSON, or nothing for `Null`.
    pub fn json(&self, method: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        let text = if body.is_null() { String::new() } else { body.to_string() };
        self.send(method, path, "application/json", text)
    }

    /// An empty answer is `Null`, and one that is not JSON is a string.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: String) -> Result<(u16, Value)> {
        let url = format!("{}/{}", self.base, path.trim_start_matches('/'));
        let exchange = || -> Result<_> {
            let mut request = ureq::http::Request::builder().method(method).uri(&url);
            if let Some(authorization) = &self.authorization {
                request = request.header("authorization", authorization);
            }
            let mut response = if body.is_empty() && !["POST", "PUT"].contains(&method) {
                self.agent.run(request.body(())?)?
            } else {
                self.agent.run(request.header("content-type", content_type).body(body)?)?
            };
            let is_json = response.body().mime_type().is_some_and(|mime| mime.ends_with("json"));
            let text = response.body_mut().with_config().read_to_string()?;
            let answer = match (text.is_empty(), is_json) {
                (true, _) => Value::Null,
                (false, true) => serde_json::from_str(&text)?,
                (false, false) => Value::String(text),
            };
            Ok((response.status().as_u16(), answer))
        };
        exchange().with_context(|| format!("{method} {url}"))
    }

    /// Takes any status but 2xx for an error.
    pub fn ok(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let (status, answer) = self.json(method, path, body)?;
        ensure!((200..300).contains(&status), "{method} {path} on {} answered {status}: {answer}", self.base);
        Ok(answer)
    }
}

fn tls(certificates: Option<&Certificates>) -> Result<TlsConfig> {
    #[allow(deprecated, reason = "ring builds quickly, and tests need no post-quantum exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let Some(files) = certificates else {
        return Ok(config.root_certs(RootCerts::PlatformVerifier).build());
    };
    let ca = Certificate::from_pem(&fs::read(&files.ca)?)?;
    let certificate = Certificate::from_pem(&fs::read(&files.client_certificate)?)?;
    let key = PrivateKey::from_pem(&fs::read(&files.client_key)?)?;
    Ok(config
        .root_certs(RootCerts::new_with_certs(&[ca]))
        .client_cert(Some(ClientCert::new_with_certs(&[certificate], key)))
        .build())
}
