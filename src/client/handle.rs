//! The client itself.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{HeaderMap, HeaderValue};

use super::auth::Credentials;
use super::dashboards::Dashboards;
use super::network::Network;
use super::nodes::Nodes;
use super::response::Info;
use super::retry::Risk;
use super::transport::{Call, Way};
use super::warnings::Warnings;
use super::{
    ApiError, ClientBuilder, Error, Prepared, Reply, ReplyFormat, Request, Result, Variables, lock, missing, sniff,
};

/// A connection to a cluster. Clones are cheap and share its sockets and what it knows of the nodes.
#[derive(Clone)]
pub struct Client {
    pub(super) shared: Arc<Shared>,
    pub(super) credentials: Option<Credentials>,
    pub(super) is_another_caller: bool,
}

pub(super) struct Shared {
    pub options: Options,
    pub network: Network,
    pub nodes: Nodes,
    pub dashboards: Option<Dashboards>,
    pub sniffing: Option<sniff::Schedule>,
    pub warnings: Warnings,
    /// The endpoints that passed a [`missing::harmless_trial`].
    pub confirmed: Mutex<Vec<&'static str>>,
}

pub(super) struct Options {
    pub timeout: Duration,
    pub total_timeout: Option<Duration>,
    pub max_retries: u32,
    pub retry_delay: Duration,
    pub max_reply_bytes: usize,
    pub gzip: bool,
    pub headers: HeaderMap,
}

impl Client {
    /// A client with default settings for one URL, or several separated by commas.
    pub fn new(urls: &str) -> Result<Self> {
        Self::builder(urls).build()
    }

    /// Starts the settings of a client for one URL, or several separated by commas.
    /// A URL may have a path, and `user:password@`.
    pub fn builder(urls: &str) -> ClientBuilder {
        ClientBuilder::default().nodes(urls)
    }

    /// Builds a client from the `ES_` variables of the environment.
    pub fn from_env() -> Result<Self> {
        ClientBuilder::from_variables(&Variables::from_env())?.build()
    }

    /// This client as another caller: it sends the given `Authorization` header, or none, and never
    /// the credentials that it was built with. Nodes and sockets are shared, except those that
    /// show a client certificate.
    #[must_use]
    pub fn with_authorization(&self, authorization: Option<HeaderValue>) -> Self {
        let credentials = authorization.map(|mut header| {
            header.set_sensitive(true);
            Credentials::Header(header)
        });
        Self { shared: self.shared.clone(), credentials, is_another_caller: true }
    }

    /// Whether requests carry credentials of any kind, a client certificate included.
    pub fn has_credentials(&self) -> bool {
        self.credentials.is_some() || (!self.is_another_caller && self.shared.network.certificate.is_some())
    }

    /// The URLs of the configured and the discovered nodes, without credentials.
    pub fn node_urls(&self) -> Vec<String> {
        self.shared.nodes.urls().iter().map(|url| url.as_str().to_owned()).collect()
    }

    /// Asks one of [`node_urls`](Self::node_urls) what it is, with no failover.
    pub async fn ask_node(&self, url: &str) -> Result<Info> {
        // The credentials go to no address but a node's.
        let Some(node) = self.shared.nodes.urls().into_iter().find(|known| known.as_str() == url) else {
            return Err(Error::InvalidRequest {
                endpoint: "info",
                problem: "that URL is none of the nodes".to_owned(),
            });
        };
        self.deliver_to(Some(&Way::Node(node)), &Call::get("/")).await?.json()
    }

    /// Whether the certificates of `https` nodes are checked.
    pub fn checks_certificates(&self) -> bool {
        !self.shared.network.trust.accepts_any
    }

    pub(crate) fn max_reply_bytes(&self) -> usize {
        self.shared.options.max_reply_bytes
    }

    /// Sends a request. A status outside 200 to 299 is an error.
    pub async fn send(&self, request: Request) -> Result<Reply> {
        let (endpoint, prepared) = (request.endpoint(), request.prepare()?);
        self.sniff_if_due();
        if let Some(trial) = missing::harmless_trial(endpoint, &prepared) {
            Box::pin(self.confirm_endpoint(&request, &trial)).await?;
        }
        match self.deliver(&call(&request, &prepared)).await {
            Err(Error::Api(reply)) if missing::is_shown_by(&reply, endpoint, &prepared) => {
                Err(Box::pin(self.missing_endpoint(&request, reply)).await)
            }
            result => result,
        }
    }

    async fn confirm_endpoint(&self, request: &Request, trial: &Prepared) -> Result<()> {
        let endpoint = request.endpoint();
        if lock(&self.shared.confirmed).contains(&endpoint.name) {
            return Ok(());
        }
        match self.deliver(&call(request, trial)).await {
            Err(Error::Api(reply))
                if missing::is_shown_by_trial(&reply) || missing::is_shown_by(&reply, endpoint, trial) =>
            {
                Err(self.missing_endpoint(request, reply).await)
            }
            Err(error) if error.status() != Some(400) => Err(error),
            _ => {
                lock(&self.shared.confirmed).push(endpoint.name);
                Ok(())
            }
        }
    }

    async fn missing_endpoint(&self, request: &Request, reply: Box<ApiError>) -> Error {
        let root = Call { headers: Some(&request.headers), timeout: request.timeout, ..Call::get("/") };
        let info = self.deliver(&root).await.and_then(|reply| reply.json::<Info>());
        Error::MissingEndpoint { endpoint: request.endpoint(), cluster: info.ok().map(|info| info.to_string()), reply }
    }
}

fn call<'a>(request: &'a Request, prepared: &'a Prepared) -> Call<'a> {
    let endpoint = request.endpoint();
    Call {
        name: endpoint.name,
        method: prepared.method,
        target: &prepared.target,
        body: prepared.body.clone().map(|body| (body, prepared.content_type)),
        headers: Some(&request.headers),
        wants_json: endpoint.reply == ReplyFormat::Json,
        timeout: request.timeout,
        risk: Risk::of(endpoint),
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("nodes", &self.node_urls())
            .field("dashboards", &self.shared.dashboards.as_ref().map(|dashboards| dashboards.url.as_str()))
            .field("has_credentials", &self.has_credentials())
            .finish_non_exhaustive()
    }
}
