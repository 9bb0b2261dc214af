//! Bearer tokens by the OAuth2 client credentials grant.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use http::HeaderValue;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::Url;
use serde_json::Value;
use tokio::sync::Mutex;

use super::failure;
use crate::client::network::{self, Network, Peer};
use crate::client::{Result, address, path};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 1 << 20;
const DEFAULT_LIFETIME_SECONDS: f64 = 300.0;
const LONGEST_LIFETIME_SECONDS: f64 = 366.0 * 86_400.0;

/// How to get tokens from an identity provider. The first request fetches one, and it is renewed shortly before it expires.
#[derive(Clone)]
#[must_use]
pub struct OAuth2 {
    token_url: String,
    client_id: String,
    client_secret: String,
    scope: Option<String>,
    audience: Option<String>,
    style: OAuth2Style,
}

/// How the client's id and secret reach the identity provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OAuth2Style {
    /// In the form.
    #[default]
    Post,
    /// In a basic `Authorization` header.
    Basic,
}

impl OAuth2 {
    /// The URL must be https, or http on loopback.
    pub fn new(token_url: impl Into<String>, client_id: impl Into<String>, client_secret: impl Into<String>) -> Self {
        let (token_url, client_id, client_secret) = (token_url.into(), client_id.into(), client_secret.into());
        Self { token_url, client_id, client_secret, scope: None, audience: None, style: OAuth2Style::Post }
    }

    /// Asks for these scopes, separated by spaces.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Asks for a token meant for this audience.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// Sets how the id and secret are sent.
    pub fn style(self, style: OAuth2Style) -> Self {
        Self { style, ..self }
    }
}

pub(in crate::client) struct Tokens {
    settings: OAuth2,
    url: Url,
    /// Held during a fetch, so that concurrent calls share it.
    latest: Mutex<Option<Result<Token, String>>>,
    fetches: AtomicU64,
}

struct Token {
    header: HeaderValue,
    /// By the wall clock, which unlike the monotonic one runs on while a laptop sleeps.
    renew_at: SystemTime,
}

impl Tokens {
    pub fn new(settings: OAuth2) -> Result<Self, String> {
        let url = address::http_url(&settings.token_url)?;
        if url.scheme() == "http" && !matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            return Err("the secret would travel in the clear; use https, or http on localhost".to_owned());
        }
        Ok(Self { settings, url, latest: Mutex::new(None), fetches: AtomicU64::new(0) })
    }

    pub async fn header(&self, network: &Network) -> Result<HeaderValue> {
        let fetches_before = self.fetches.load(Ordering::Relaxed);
        let mut latest = self.latest.lock().await;
        let was_fetched_meanwhile = self.fetches.load(Ordering::Relaxed) != fetches_before;
        let is_fresh = matches!(&*latest, Some(Ok(token)) if SystemTime::now() < token.renew_at);
        let token = match &mut *latest {
            Some(token) if is_fresh || was_fetched_meanwhile => token,
            stale => {
                let fetched = self.fetch(network).await;
                self.fetches.fetch_add(1, Ordering::Relaxed);
                stale.insert(fetched)
            }
        };
        let url = || address::without_secrets(&self.url);
        let token = token.as_ref().map_err(|problem| failure(format!("no OAuth2 token from {}: {problem}", url())))?;
        Ok(token.header.clone())
    }

    async fn fetch(&self, network: &Network) -> Result<Token, String> {
        let peer = if self.url.scheme() == "http" { Peer::LocalIdentityProvider } else { Peer::IdentityProvider };
        let http = network.http(peer).map_err(|error| error.to_string())?;
        let asked_at = SystemTime::now();
        let reply = network::exchange(http, self.request()?, TIMEOUT, MAX_REPLY_BYTES).await;
        let reply = reply.map_err(|fault| fault.to_string())?;
        let answer: Value = reply.json().unwrap_or_default();
        if !(200..300).contains(&reply.status) {
            let details = ["error", "error_description"].into_iter().filter_map(|key| answer[key].as_str());
            let details: String = details.map(|text| format!(", {}", self.without_secret(text))).collect();
            return Err(format!("HTTP {}{details}", reply.status));
        }
        if answer["token_type"].as_str().is_some_and(|kind| !kind.eq_ignore_ascii_case("bearer")) {
            return Err("the reply's `token_type` is not bearer".to_owned());
        }
        let header = super::token("Bearer", answer["access_token"].as_str().unwrap_or_default())
            .map_err(|_| "the reply has no usable `access_token`")?;
        let stated = answer["expires_in"].as_f64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let lifetime = stated.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_LIFETIME_SECONDS);
        let lifetime = Duration::from_secs_f64(lifetime.min(LONGEST_LIFETIME_SECONDS));
        Ok(Token { header, renew_at: asked_at + lifetime - (lifetime / 2).min(Duration::from_secs(60)) })
    }

    fn request(&self) -> Result<reqwest::Request, &'static str> {
        let OAuth2 { client_id, client_secret, scope, audience, style, .. } = &self.settings;
        let mut request = reqwest::Request::new(http::Method::POST, self.url.clone());
        let headers = request.headers_mut();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        let mut fields = vec![("grant_type", "client_credentials")];
        fields.extend(scope.as_deref().map(|scope| ("scope", scope)));
        fields.extend(audience.as_deref().map(|audience| ("audience", audience)));
        match style {
            OAuth2Style::Post => fields.extend([("client_id", &**client_id), ("client_secret", client_secret)]),
            OAuth2Style::Basic => {
                let (id, secret) = (path::escaped(client_id), path::escaped(client_secret));
                headers.insert(AUTHORIZATION, super::basic(id.as_bytes(), secret.as_bytes())?);
            }
        }
        let mut form = String::new();
        path::push_pairs(&mut form, "", fields);
        *request.body_mut() = Some(form.into());
        Ok(request)
    }

    /// Some providers quote what they were sent.
    fn without_secret(&self, text: &str) -> String {
        let secret = &self.settings.client_secret;
        if secret.is_empty() {
            text.to_owned()
        } else {
            text.replace(secret, "…").replace(&path::escaped(secret), "…")
        }
    }
}
