//! A client's settings.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};

use super::address::{self, Address};
use super::auth::{self, Credentials, Tokens};
use super::dashboards::Dashboards;
use super::handle::{Options, Shared};
use super::network::Network;
use super::nodes::Nodes;
use super::{Client, Error, OAuth2, Result, sniff, tls};

const LONGEST_CONNECT: Duration = Duration::from_secs(10);

/// The settings from which a [`Client`] is built.
///
/// Setters never fail: [`build`](Self::build) reports the first mistake. Of several credentials the
/// last one counts, and any of them counts over those in a URL.
#[must_use]
pub struct ClientBuilder {
    nodes: Vec<Address>,
    dashboards: Option<Address>,
    credentials: Option<Credentials>,
    sniff_interval: Option<Duration>,
    options: Options,
    network: Network,
    pub(super) mistake: Option<(&'static str, String)>,
}

impl Default for ClientBuilder {
    fn default() -> Self {
        let options = Options {
            timeout: Duration::from_secs(30),
            total_timeout: None,
            max_retries: 3,
            retry_delay: Duration::from_millis(200),
            max_reply_bytes: 1 << 30,
            gzip: false,
            headers: HeaderMap::new(),
        };
        let network = Network::default();
        Self {
            nodes: Vec::new(),
            dashboards: None,
            credentials: None,
            sniff_interval: None,
            options,
            network,
            mistake: None,
        }
    }
}

/// Where the cluster is.
impl ClientBuilder {
    /// Adds one node's URL, or several separated by commas. A URL may have a path, and `user:password@`.
    pub fn nodes(self, urls: &str) -> Self {
        self.set("URL", address::parse_list(urls), |this, nodes| this.nodes.extend(nodes))
    }

    /// Adds the cluster of an Elastic Cloud deployment.
    pub fn cloud_id(self, id: &str) -> Self {
        self.set("Cloud ID", address::from_cloud_id(id), |this, node| this.nodes.push(node))
    }

    /// Goes through the console of OpenSearch Dashboards or Kibana 7. Any nodes become the fallback.
    pub fn dashboards(self, url: &str) -> Self {
        self.set("Dashboards URL", address::parse(url), |this, url| this.dashboards = Some(url))
    }

    /// Discovers the other nodes at the first request, and again after each interval. See [`Client::sniff`].
    pub fn sniff_every(self, interval: Duration) -> Self {
        Self { sniff_interval: Some(interval), ..self }
    }

    /// Goes through an HTTP proxy. Its URL may have `user:password@`.
    pub fn proxy(self, url: &str) -> Self {
        let proxy =
            address::http_url(url).and_then(|url| reqwest::Proxy::all(url).map_err(|_| "not a proxy's URL".into()));
        self.set("proxy", proxy, |this, proxy| this.network.proxy = Some(proxy))
    }

    /// Obeys `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. Off by default: over plain HTTP a proxy sees the credentials.
    pub fn system_proxy(mut self, is_on: bool) -> Self {
        self.network.uses_system_proxy = is_on;
        self
    }
}

/// Who calls.
impl ClientBuilder {
    /// An API key, as `id:secret` or as the base64 of that.
    pub fn api_key(self, key: &str) -> Self {
        self.authorize("API key", auth::api_key(key))
    }

    /// A user name and password.
    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        self.authorize("user name", auth::basic(user.as_bytes(), password.as_bytes()))
    }

    /// A fixed bearer token.
    pub fn bearer_token(self, token: &str) -> Self {
        self.authorize("bearer token", auth::token("Bearer", token))
    }

    /// Bearer tokens from an identity provider.
    pub fn oauth2(self, settings: OAuth2) -> Self {
        self.set("OAuth2 token URL", Tokens::new(settings), |this, tokens| {
            this.credentials = Some(Credentials::OAuth2(tokens.into()));
        })
    }

    /// Signs each request for Amazon OpenSearch Service.
    #[cfg(feature = "aws")]
    pub fn aws_sigv4(self, signer: super::AwsSigV4) -> Self {
        Self { credentials: Some(Credentials::Aws(signer.into())), ..self }
    }

    /// Shows this certificate, with any intermediates after it, to servers that ask. Both are PEM.
    pub fn client_certificate(self, certificate: &[u8], key: &[u8]) -> Self {
        let identity = tls::identity(certificate, key);
        self.set("client certificate", identity, |this, identity| this.network.certificate = Some(identity))
    }

    fn authorize(self, setting: &'static str, header: Result<HeaderValue, &str>) -> Self {
        self.set(setting, header, |this, header| this.credentials = Some(Credentials::Header(header)))
    }
}

/// Whom to trust. By default that is the system's certificate authorities.
impl ClientBuilder {
    /// Also trusts the certificates in this PEM text.
    pub fn ca_certificate(self, pem: &[u8]) -> Self {
        self.set("CA certificate", tls::certificates(pem), |this, found| this.network.trust.authorities.extend(found))
    }

    /// Also trusts the certificates in this PEM file.
    pub fn ca_file(self, path: impl AsRef<Path>) -> Self {
        let found = tls::read_file(path.as_ref()).and_then(|pem| tls::certificates(&pem));
        self.set("CA file", found, |this, found| this.network.trust.authorities.extend(found))
    }

    /// Trusts only the certificate with this SHA-256 fingerprint: the server's own, or an authority
    /// that it chains to, which the server sends or [`ca_file`](Self::ca_file) holds.
    pub fn ca_fingerprint(self, hex: &str) -> Self {
        self.set("CA fingerprint", tls::parse_fingerprint(hex), |this, pin| this.network.trust.fingerprint = Some(pin))
    }

    /// Accepts any certificate, so that anyone on the way can read and change the traffic. Logs a warning.
    pub fn danger_skip_certificate_check(mut self, skips: bool) -> Self {
        self.network.trust.accepts_any = skips;
        self
    }
}

/// How requests are sent.
impl ClientBuilder {
    /// How long one attempt may take, from connecting to the reply's last byte. 30 seconds by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout;
        self
    }

    /// How long all attempts of a call may take together. No limit by default. Fetching a token may take longer.
    pub fn total_timeout(mut self, timeout: Duration) -> Self {
        self.options.total_timeout = Some(timeout);
        self
    }

    /// How often a call is sent again, where that is safe. 3 by default; 0 turns failover off too.
    pub fn max_retries(mut self, retries: u32) -> Self {
        self.options.max_retries = retries;
        self
    }

    /// The longest wait before the first retry, which doubles with each one. 200 ms by default.
    pub fn retry_delay(mut self, delay: Duration) -> Self {
        self.options.retry_delay = delay;
        self
    }

    /// Refuses replies that are larger than this, without holding them. 1 GiB by default.
    pub fn max_reply_bytes(mut self, limit: usize) -> Self {
        self.options.max_reply_bytes = limit;
        self
    }

    /// Compresses bodies, and asks for compressed replies. Off by default.
    pub fn gzip(mut self, is_on: bool) -> Self {
        self.options.gzip = is_on;
        self
    }

    /// Sends a header with every request. `Authorization` counts as the client's credentials.
    pub fn header(self, name: &str, value: &str) -> Self {
        match HeaderName::try_from(name) {
            Ok(AUTHORIZATION) => self.authorize("header", auth::secret_header(value)),
            name => {
                let header =
                    name.map_err(|_| "not a header's name").and_then(|name| Ok((name, auth::secret_header(value)?)));
                self.set("header", header, |this, (name, value)| _ = this.options.headers.insert(name, value))
            }
        }
    }

    /// Builds the client. Nothing is contacted, and the system's certificates are not read yet.
    pub fn build(mut self) -> Result<Client> {
        if let Some((setting, problem)) = self.mistake.take().or_else(|| self.conflict()) {
            return Err(Error::config(setting, problem));
        }
        let login = self.logins().next().filter(|_| self.credentials.is_none());
        if let Some((user, password)) = login {
            let header = auth::basic(user, password).map_err(|problem| Error::config("URL", problem))?;
            self.credentials = Some(Credentials::Header(header));
        }
        if self.network.trust.accepts_any {
            tracing::warn!("certificates are not checked: anyone on the way can read and change the traffic");
        }
        // It must end before the attempt does, or a write that never left would count as lost.
        self.network.connect_timeout = (self.options.timeout / 2).min(LONGEST_CONNECT);
        let urls: Vec<_> = self.nodes.into_iter().map(|node| node.base).collect();
        let shared = Shared {
            options: self.options,
            network: self.network,
            nodes: Nodes::new(&urls),
            dashboards: self.dashboards.map(|url| Dashboards::new(url.base, !urls.is_empty())),
            sniffing: self.sniff_interval.map(sniff::Schedule::every),
            warnings: Default::default(),
            confirmed: Default::default(),
        };
        Ok(Client { shared: Arc::new(shared), credentials: self.credentials, is_another_caller: false })
    }

    /// What is wrong with the settings taken together.
    pub(super) fn conflict(&self) -> Option<(&'static str, String)> {
        let has_path = |node: &Address| !node.base.prefix().is_empty();
        let (setting, problem) = if self.nodes.is_empty() && self.dashboards.is_none() {
            ("URL", "none is given; give the cluster's, such as http://localhost:9200")
        } else if self.logins().any(|login| Some(login) != self.logins().next()) {
            ("URL", "the URLs hold different credentials, and a client has one set")
        } else if self.sniff_interval.is_some() && (self.dashboards.is_some() || self.nodes.iter().any(has_path)) {
            ("sniffing", "it would go around the proxy that a URL with a path, or Dashboards, stands for")
        } else if self.network.trust.accepts_any && self.network.trust.fingerprint.is_some() {
            ("certificate check", "it cannot be skipped while a fingerprint is pinned")
        } else if self.options.timeout.is_zero() {
            ("timeout", "it must be more than zero")
        } else {
            return None;
        };
        Some((setting, problem.to_owned()))
    }

    fn logins(&self) -> impl Iterator<Item = &(Vec<u8>, Vec<u8>)> {
        self.nodes.iter().chain(&self.dashboards).filter_map(|address| address.login.as_ref())
    }

    fn set<T>(
        mut self,
        setting: &'static str,
        value: Result<T, impl ToString>,
        keep: impl FnOnce(&mut Self, T),
    ) -> Self {
        match value {
            Ok(value) => keep(&mut self, value),
            Err(problem) => _ = self.mistake.get_or_insert((setting, problem.to_string())),
        }
        self
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes: Vec<_> = self.nodes.iter().map(|node| node.base.as_str()).collect();
        f.debug_struct("ClientBuilder").field("nodes", &nodes).finish_non_exhaustive()
    }
}
