//! Reaching the cluster through the console of OpenSearch Dashboards or Kibana 7.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::HeaderName;
use serde::Deserialize;

use super::address::Base;
use super::network::Fault;
use super::response::Info;
use super::transport::{Call, Way};
use super::{Client, Error, Reply, Result, lock, path};

/// Dashboards wants the first and Kibana the second, and each ignores the other.
pub(super) const XSRF_HEADERS: [HeaderName; 2] =
    [HeaderName::from_static("osd-xsrf"), HeaderName::from_static("kbn-xsrf")];

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the direct URL stands in before Dashboards is tried again.
const FALLBACK_SPAN: Duration = Duration::from_secs(300);

/// How requests reach the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Through the console of Dashboards or Kibana.
    Dashboards,
    /// Straight to its nodes.
    Direct,
}

/// The backend that answered [`Client::probe`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// Which it is.
    pub backend: Backend,
    /// Its URL, without credentials.
    pub url: String,
    /// Its version. Dashboards may keep that from a caller.
    pub version: Option<String>,
}

pub(super) struct Dashboards {
    pub url: Base,
    has_fallback: bool,
    choice: Mutex<Option<(Backend, Instant)>>,
    /// Held during a probe, so that concurrent calls share its result.
    probing: tokio::sync::Mutex<()>,
}

impl Dashboards {
    pub fn new(url: Base, has_fallback: bool) -> Self {
        Self { url, has_fallback, choice: Mutex::new(None), probing: tokio::sync::Mutex::new(()) }
    }

    fn chosen(&self) -> Option<Backend> {
        match *lock(&self.choice) {
            _ if !self.has_fallback => Some(Backend::Dashboards),
            Some((Backend::Direct, since)) if since.elapsed() >= FALLBACK_SPAN => None,
            choice => choice.map(|(backend, _)| backend),
        }
    }

    fn choose(&self, backend: Option<Backend>) {
        *lock(&self.choice) = backend.map(|backend| (backend, Instant::now()));
    }

    pub fn note_failure(&self, way: &Way) {
        match way {
            Way::Console(_) => self.choose(Some(Backend::Direct)),
            Way::Node(_) => self.choose(None),
            Way::Dashboards(_) => {}
        }
    }
}

pub(super) fn console_target(call: &Call) -> String {
    let mut url = "/api/console/proxy".to_owned();
    // The console refuses an empty path.
    let target = call.target.strip_prefix('/').filter(|target| !target.is_empty()).unwrap_or("/");
    path::push_pairs(&mut url, "?", [("path", target), ("method", http::Method::from(call.method).as_str())]);
    url
}

/// Takes the console's wrapping off the cluster's reply.
pub(super) fn cluster_reply(mut reply: Reply) -> Result<Reply, Fault> {
    #[derive(Deserialize)]
    struct Wrapped {
        #[serde(rename = "statusCode")]
        _status: u16,
        message: String,
    }
    // Later Kibanas answer 200 to everything and give the true status here.
    let stated = reply.headers.get("x-console-proxy-status-code").and_then(|status| status.to_str().ok()?.parse().ok());
    reply.status = stated.unwrap_or(reply.status);
    match (reply.status >= 400).then(|| reply.json::<Wrapped>().ok()).flatten() {
        Some(Wrapped { message, .. }) if message.starts_with('{') => Ok(Reply { body: message.into(), ..reply }),
        // It must not pass for the cluster's word that an index is missing.
        Some(Wrapped { message, .. }) if reply.status == 404 && stated.is_none() && message == "Not Found" => {
            Err(Fault::Unreachable("it has no console proxy; is the console turned off, or the path wrong?".to_owned()))
        }
        _ => Ok(reply),
    }
}

impl Client {
    /// The backend in use. With both configured and neither chosen yet, it [probes](Self::probe).
    pub async fn backend(&self) -> Result<Backend> {
        let Some(dashboards) = &self.shared.dashboards else { return Ok(Backend::Direct) };
        if let Some(backend) = dashboards.chosen() {
            return Ok(backend);
        }
        let _turn = dashboards.probing.lock().await;
        match dashboards.chosen() {
            Some(backend) => Ok(backend),
            None => self.probe().await.map(|probe| probe.backend),
        }
    }

    /// Tries Dashboards and then each node, and from now on uses the first backend that answers.
    pub async fn probe(&self) -> Result<Probe> {
        let dashboards = self.shared.dashboards.as_ref();
        let nodes = self.shared.nodes.urls().into_iter().map(Way::Node);
        let ways: Vec<_> =
            dashboards.map(|dashboards| Way::Dashboards(dashboards.url.clone())).into_iter().chain(nodes).collect();
        let mut failures = Vec::new();
        for way in &ways {
            match self.probe_one(way).await {
                Ok(probe) => {
                    dashboards.inspect(|dashboards| dashboards.choose(Some(probe.backend)));
                    return Ok(probe);
                }
                Err(error) if ways.len() == 1 => return Err(error),
                Err(Error::Connection { problem, .. }) => failures.push(problem),
                Err(error) => failures.push(error.to_string()),
            }
        }
        let node = ways.iter().map(|way| way.base().as_str()).collect::<Vec<_>>().join(" or ");
        Err(Error::Connection { node, problem: failures.join("; then ") })
    }

    async fn probe_one(&self, way: &Way) -> Result<Probe> {
        let (backend, target) = match way {
            Way::Node(_) => (Backend::Direct, "/"),
            _ => (Backend::Dashboards, "/api/status"),
        };
        let timeout = PROBE_TIMEOUT.min(self.shared.options.timeout);
        let version = match self.attempt(way, &Call::get(target), timeout).await.map_err(|setback| setback.error) {
            Ok(reply) => {
                // A login page answers 200 too.
                reply.json::<serde::de::IgnoredAny>()?;
                reply.json::<Info>().ok().map(|info| info.version.number)
            }
            // A user who may only search is refused `GET /`, and yet has reached the cluster.
            Err(Error::Api(error))
                if backend == Backend::Direct && error.cause.kind == "security_exception" && error.status == 403 =>
            {
                None
            }
            Err(error) => return Err(error),
        };
        Ok(Probe { backend, url: way.base().as_str().to_owned(), version })
    }

    /// Reads one of Dashboards' own routes, such as `/api/saved_objects/_find`. Path and query are given unescaped.
    pub async fn get_from_dashboards(&self, route: &str, query: &[(&str, &str)]) -> Result<Reply> {
        let dashboards =
            self.shared.dashboards.as_ref().ok_or_else(|| Error::config("Dashboards", "no URL is configured"))?;
        let mut target = String::new();
        for segment in route.trim_start_matches('/').split('/') {
            if matches!(segment, "" | "." | "..") {
                let problem = format!("the route {route:?} has an empty, `.` or `..` part");
                return Err(Error::InvalidRequest { endpoint: "Dashboards", problem });
            }
            target.push('/');
            path::push_escaped(&mut target, segment);
        }
        path::push_pairs(&mut target, "?", query.iter().copied());
        self.deliver_to(Some(&Way::Dashboards(dashboards.url.clone())), &Call::get(&target)).await
    }
}
