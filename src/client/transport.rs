//! Getting a call to a node and its reply back, over as many attempts as are safe.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};

use super::address::Base;
use super::network::{self, Fault, Peer};
use super::retry::{self, Risk};
use super::{ApiError, Backend, Client, Error, Method, Reply, Result, dashboards};

/// A request as the transport sees it.
pub(super) struct Call<'a> {
    /// The endpoint, for messages.
    pub name: &'static str,
    pub method: Method,
    pub target: &'a str,
    pub body: Option<(Bytes, &'static str)>,
    pub headers: Option<&'a HeaderMap>,
    pub wants_json: bool,
    pub timeout: Option<Duration>,
    pub risk: Risk,
}

impl<'a> Call<'a> {
    pub fn get(target: &'a str) -> Self {
        let (name, method, risk) = ("GET", Method::Get, Risk::NONE);
        Self { name, method, target, body: None, headers: None, wants_json: true, timeout: None, risk }
    }
}

/// Where one attempt goes.
pub(super) enum Way {
    Node(Base),
    /// Through Dashboards to the cluster.
    Console(Base),
    /// To Dashboards itself.
    Dashboards(Base),
}

impl Way {
    pub fn base(&self) -> &Base {
        let (Self::Node(base) | Self::Console(base) | Self::Dashboards(base)) = self;
        base
    }
}

/// A failed attempt, and what follows from it.
pub(super) struct Setback {
    pub error: Error,
    may_resend: bool,
    may_be_applied: bool,
    is_way_down: bool,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self { error, may_resend: false, may_be_applied: false, is_way_down: false }
    }
}

impl Setback {
    fn of_fault(fault: Fault, way: &Way, risk: Risk, has_other_way: bool) -> Self {
        let (may_resend, may_be_applied, is_way_down) = match fault {
            Fault::Unreachable(_) => (true, false, true),
            Fault::Handshake(_) => (has_other_way, false, true),
            Fault::Lost(_) => (risk.is_repeatable, true, true),
            // The same node would be as slow again, and under twice the load.
            Fault::Timeout(_) => (risk.is_repeatable && has_other_way, true, true),
            Fault::TooLarge(_) => (false, true, false),
        };
        Self { error: fault.at(way.base().as_str()), may_resend, may_be_applied, is_way_down }
    }

    fn of_refusal(error: ApiError, risk: Risk) -> Self {
        let is_no_verdict = retry::is_no_verdict(&error);
        let may_resend = match error.status {
            429 => risk.is_refused_whole,
            status => risk.is_repeatable && (status == 503 || is_no_verdict),
        };
        Self {
            may_resend,
            // A 500 or 524 that names no exception is a gateway's, which cannot know what the node did.
            may_be_applied: is_no_verdict || (error.status >= 500 && error.cause.kind.is_empty()),
            is_way_down: retry::is_from_gateway(&error),
            error: Error::Api(error.into()),
        }
    }
}

impl Client {
    /// Sends a call to the cluster. A status outside 200 to 299 is an error.
    pub(super) async fn deliver(&self, call: &Call<'_>) -> Result<Reply> {
        self.deliver_to(None, call).await
    }

    pub(super) async fn deliver_to(&self, fixed_way: Option<&Way>, call: &Call<'_>) -> Result<Reply> {
        let options = &self.shared.options;
        let deadline = options.total_timeout.and_then(|total| Instant::now().checked_add(total));
        let time_left =
            || deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let (mut retries, mut failovers, mut timeouts) = (0, 0, 0);
        loop {
            let chosen;
            let way = match fixed_way {
                Some(way) => way,
                None => {
                    chosen = self.choose_way(retries + failovers > 0).await?;
                    &chosen
                }
            };
            let timeout = call.timeout.unwrap_or(options.timeout).min(time_left());
            let setback = match self.attempt(way, call, timeout).await {
                Ok(reply) => return Ok(reply),
                Err(setback) => setback,
            };
            timeouts += u32::from(matches!(setback.error, Error::Timeout(_)));
            let can_move_on = setback.is_way_down && fixed_way.is_none() && self.has_way_beside(way);
            let asked_wait = setback.error.api().and_then(|error| error.retry_after);
            let wait = match asked_wait {
                _ if can_move_on => Duration::ZERO,
                Some(asked) => asked.saturating_add(retry::backoff(options.retry_delay, 0)),
                None => retry::backoff(options.retry_delay, retries),
            };
            // Passing over a node that never got the request costs the cluster nothing, so it is not counted.
            let is_failover = can_move_on && !setback.may_be_applied && (failovers as usize) < self.shared.nodes.len();
            let has_tries = retries < options.max_retries && timeouts < 2;
            let has_time =
                wait < time_left() && (can_move_on || asked_wait.is_none_or(|asked| asked <= retry::LONGEST_WAIT));
            if !(setback.may_resend && has_tries && has_time) {
                let is_unknown = call.risk.is_write && setback.may_be_applied;
                return Err(if is_unknown { Error::OutcomeUnknown(setback.error.into()) } else { setback.error });
            }
            *(if is_failover { &mut failovers } else { &mut retries }) += 1;
            tracing::debug!(endpoint = call.name, ?wait, "sending again after: {}", setback.error);
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
        }
    }

    async fn choose_way(&self, is_retry: bool) -> Result<Way> {
        if let Some(dashboards) = &self.shared.dashboards
            && Box::pin(self.backend()).await? == Backend::Dashboards
        {
            return Ok(Way::Console(dashboards.url.clone()));
        }
        self.shared.nodes.pick(is_retry).map(Way::Node).ok_or_else(|| Error::config("URL", "no node is configured"))
    }

    /// Whether a call that failed this way can go another, not known to be down.
    fn has_way_beside(&self, failed: &Way) -> bool {
        !matches!(failed, Way::Dashboards(_)) && self.shared.nodes.any_is_up()
    }

    pub(super) async fn attempt(&self, way: &Way, call: &Call<'_>, timeout: Duration) -> Result<Reply, Setback> {
        let network = &self.shared.network;
        let mut request = self.http_request(way, call)?;
        if let Some(credentials) = self.credentials.as_ref().filter(|_| !request.headers().contains_key(AUTHORIZATION))
        {
            credentials.apply(&mut request, network).await?;
        }
        let http = network.http(if self.is_another_caller { Peer::ClusterAsAnotherCaller } else { Peer::Cluster })?;
        let mut outcome = network::exchange(http, request, timeout, self.shared.options.max_reply_bytes).await;
        if let Way::Console(_) = way {
            outcome = outcome.and_then(dashboards::cluster_reply);
        }
        if let Ok(reply) = &outcome {
            self.shared.warnings.log_new(reply);
        }
        let setback = match outcome {
            Ok(reply) if (200..300).contains(&reply.status) => {
                self.report(way, true);
                return Ok(reply);
            }
            Ok(reply) => Setback::of_refusal(ApiError::from_reply(reply), call.risk),
            Err(fault) => {
                self.report(way, matches!(fault, Fault::TooLarge(_)));
                return Err(Setback::of_fault(fault, way, call.risk, self.has_way_beside(way)));
            }
        };
        self.report(way, !setback.is_way_down);
        Err(setback)
    }

    fn report(&self, way: &Way, is_up: bool) {
        if let Way::Node(url) = way {
            self.shared.nodes.report(url, is_up);
        }
        if let Some(dashboards) = self.shared.dashboards.as_ref().filter(|_| !is_up) {
            dashboards.note_failure(way);
        }
    }

    fn http_request(&self, way: &Way, call: &Call<'_>) -> Result<reqwest::Request> {
        let invalid = |problem: String| Error::InvalidRequest { endpoint: call.name, problem };
        let (method, url) = match way {
            Way::Console(base) => (Method::Post, base.join(&dashboards::console_target(call))),
            Way::Node(base) | Way::Dashboards(base) => (call.method, base.join(call.target)),
        };
        let length = url.as_str().len();
        if length >= usize::from(u16::MAX) {
            return Err(invalid(format!("the URL would have {length} bytes; it must be under 64 KiB")));
        }
        let mut request = reqwest::Request::new(method.into(), url);
        let is_direct = matches!(way, Way::Node(_));
        let is_gzip = self.shared.options.gzip && is_direct;
        let mut headers = HeaderMap::with_capacity(6);
        let mut set = |name, value| headers.insert(name, HeaderValue::from_static(value));
        if call.wants_json {
            set(ACCEPT, "application/json");
        }
        if is_gzip {
            set(ACCEPT_ENCODING, "gzip");
        }
        if !is_direct {
            for name in dashboards::XSRF_HEADERS {
                set(name, "true");
            }
            set(CONTENT_TYPE, "application/json");
        }
        match call.body.as_ref().filter(|(body, _)| !body.is_empty()) {
            Some((body, content_type)) if is_gzip => {
                set(CONTENT_TYPE, content_type);
                set(CONTENT_ENCODING, "gzip");
                *request.body_mut() = Some(network::gzip(body).map_err(|error| invalid(error.to_string()))?.into());
            }
            Some((body, content_type)) => {
                set(CONTENT_TYPE, content_type);
                *request.body_mut() = Some(body.clone().into());
            }
            // Some gateways answer 411 without it.
            None if matches!(method, Method::Post | Method::Put) => _ = set(CONTENT_LENGTH, "0"),
            None => {}
        }
        for (name, value) in self.shared.options.headers.iter().chain(call.headers.into_iter().flatten()) {
            headers.insert(name, value.clone());
        }
        *request.headers_mut() = headers;
        Ok(request)
    }
}
