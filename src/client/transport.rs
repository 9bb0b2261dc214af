//! Sending a request to the cluster.

use std::sync::Arc;

use http::HeaderValue;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};

use super::response::Info;
use super::{
    ApiError, ClientBuilder, Error, Method, Prepared, Reply, ReplyFormat, Request, Result, Variables, missing,
};

/// A connection to a cluster. Clones share its sockets.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    settings: Arc<ClientBuilder>,
    authorization: Option<HeaderValue>,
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
        let authorization = settings.authorization.as_deref().map(HeaderValue::from_str).transpose();
        let authorization = authorization.map_err(|error| Error::config("credentials", error))?;
        Ok(Self {
            http: http.build().map_err(|error| Error::config("HTTP", error))?,
            settings: settings.into(),
            authorization,
        })
    }

    /// This client as another caller: it sends the given `Authorization` header, or none, and never
    /// the credentials that it was built with. Nodes and sockets are shared.
    #[must_use]
    pub fn with_authorization(&self, authorization: Option<HeaderValue>) -> Self {
        Self { authorization, ..self.clone() }
    }

    /// Whether requests carry credentials of any kind.
    pub fn has_credentials(&self) -> bool {
        self.authorization.is_some()
    }

    /// Sends a request. A status outside 200 to 299 is an error.
    pub async fn send(&self, request: Request) -> Result<Reply> {
        let (endpoint, prepared) = (request.endpoint(), request.prepare()?);
        let trial = match missing::harmless_trial(endpoint, &prepared) {
            Some(trial) => self.exchange(&request, &trial).await.err(),
            None => None,
        };
        let reply = match trial {
            Some(Error::Api(reply)) if missing::is_shown_by_trial(&reply) => reply,
            Some(error) if !matches!(error.status(), Some(400 | 405)) => return Err(error),
            _ => match self.exchange(&request, &prepared).await {
                Err(Error::Api(reply)) if missing::is_shown_by(&reply, endpoint, &prepared) => reply,
                result => return result,
            },
        };
        let root = Prepared { method: Method::Get, target: "/".to_owned(), body: None, ..prepared };
        let info = self.exchange(&request, &root).await.and_then(|reply| reply.json::<Info>());
        Err(Error::MissingEndpoint { endpoint, cluster: info.ok().map(|info| info.to_string()), reply })
    }

    async fn exchange(&self, request: &Request, prepared: &Prepared) -> Result<Reply> {
        let node = self.settings.url.as_str().trim_end_matches('/');
        let timeout = request.timeout.unwrap_or(self.settings.timeout);
        let mut call = self.http.request(prepared.method.into(), format!("{node}{}", prepared.target)).timeout(timeout);
        if request.endpoint().reply == ReplyFormat::Json {
            call = call.header(ACCEPT, "application/json");
        }
        if let Some(authorization) = &self.authorization {
            call = call.header(AUTHORIZATION, authorization);
        }
        if let Some(body) = prepared.body.clone() {
            call = call.header(CONTENT_TYPE, prepared.content_type).body(body);
        }
        let failed = |error: reqwest::Error| match error.is_timeout() {
            true => Error::Timeout(timeout),
            false => Error::Connection { node: node.to_owned(), problem: error.without_url().to_string() },
        };
        let mut response = call.headers(request.headers.clone()).send().await.map_err(failed)?;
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
