//! Sending a request to the cluster.

use std::sync::Arc;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};

use super::{ApiError, ClientBuilder, Error, Reply, ReplyFormat, Request, Result, Variables};

/// A connection to a cluster. Clones share its sockets.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    settings: Arc<ClientBuilder>,
}

impl Client {
    /// Builds a client from the `ES_` variables of the environment.
    pub fn from_env() -> Result<Self> {
        ClientBuilder::from_variables(&Variables::from_env())?.build()
    }

    pub(super) fn with_settings(settings: ClientBuilder) -> Result<Self> {
        let tls = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::config("TLS", error))?
            .with_root_certificates(rustls::RootCertStore::empty())
            .with_no_client_auth();
        let http =
            reqwest::Client::builder().tls_backend_preconfigured(tls).redirect(reqwest::redirect::Policy::none());
        Ok(Self { http: http.build().map_err(|error| Error::config("HTTP", error))?, settings: settings.into() })
    }

    /// Sends a request. A status outside 200 to 299 is an error.
    pub async fn send(&self, request: Request) -> Result<Reply> {
        let prepared = request.prepare()?;
        let node = self.settings.url.as_str().trim_end_matches('/');
        let timeout = request.timeout.unwrap_or(self.settings.timeout);
        let mut call = self.http.request(prepared.method.into(), format!("{node}{}", prepared.target)).timeout(timeout);
        if request.endpoint().reply == ReplyFormat::Json {
            call = call.header(ACCEPT, "application/json");
        }
        if let Some(authorization) = &self.settings.authorization {
            call = call.header(AUTHORIZATION, authorization);
        }
        if let Some(body) = prepared.body {
            call = call.header(CONTENT_TYPE, prepared.content_type).body(body);
        }
        let failed = |error: reqwest::Error| match error.is_timeout() {
            true => Error::Timeout(timeout),
            false => Error::Connection { node: node.to_owned(), problem: error.without_url().to_string() },
        };
        let mut response = call.headers(request.headers).send().await.map_err(failed)?;
        let (limit, mut body) = (self.settings.max_reply_bytes, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > limit {
                return Err(Error::ReplyTooLarge { limit });
            }
            body.extend_from_slice(&chunk);
        }
        match response.status().as_u16() {
            status @ 200..=299 => {
                Ok(Reply { status, headers: std::mem::take(response.headers_mut()), body: body.into() })
            }
            status => Err(Error::Api(ApiError::new(status, body.into()).into())),
        }
    }
}
