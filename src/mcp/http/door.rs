//! What a request must pass before the protocol sees it. The cheapest checks come first.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Options;
use super::callers::Callers;
use super::sites::Sites;
use crate::mcp::audit::Outcome;
use crate::mcp::server::{Response, Streamable};
use crate::mcp::toolbox::Toolbox;

const BODY_PATIENCE: Duration = Duration::from_secs(30);

pub struct Door {
    toolbox: Arc<Toolbox>,
    protocol: Streamable,
    sites: Sites,
    callers: Callers,
    calls: Semaphore,
    max_body_bytes: usize,
}

impl Door {
    pub fn new(toolbox: Arc<Toolbox>, options: Options, stopping: CancellationToken) -> Self {
        Self {
            protocol: Streamable::new(toolbox.clone(), stopping),
            sites: Sites { hosts: options.allow_host, origins: options.allow_origin },
            callers: Callers::new(&toolbox.operator().client, options.listen.ip()),
            calls: Semaphore::new(options.max_calls.get().into()),
            max_body_bytes: options.max_body_bytes.get(),
            toolbox,
        }
    }

    pub async fn handle(&self, request: Request<Incoming>) -> Response {
        match request.uri().path() {
            // It tells nothing, and probes send whatever Host they like.
            "/healthz" => return reply(StatusCode::OK, &json!({"status": "ok"})),
            "/mcp" | "/mcp/" => {}
            _ => return refusal(StatusCode::NOT_FOUND, "MCP is served at /mcp."),
        }
        let page = match self.sites.check(&request) {
            Ok(page) => page,
            Err(reason) => return refusal(StatusCode::FORBIDDEN, reason),
        };
        let mut response = match request.method() {
            &Method::OPTIONS if page.is_some() => preflight(&request),
            _ => self.admit(request).await,
        };
        response.headers_mut().extend(page.map(|page| (header::ACCESS_CONTROL_ALLOW_ORIGIN, page)));
        response
    }

    async fn admit(&self, request: Request<Incoming>) -> Response {
        let too_large = || {
            let reason = format!("A request's body has at most {} bytes (--max-body-bytes).", self.max_body_bytes);
            refusal(StatusCode::PAYLOAD_TOO_LARGE, &reason)
        };
        if request.body().size_hint().lower() > self.max_body_bytes as u64 {
            return too_large();
        }
        let Ok(_place) = self.calls.try_acquire() else {
            let busy =
                refusal(StatusCode::SERVICE_UNAVAILABLE, "Too many calls are in flight (--max-calls). Try again.");
            return with_header(busy, header::RETRY_AFTER, "1");
        };
        let caller = match self.callers.identify(request.headers()).await {
            Ok(caller) => caller,
            Err(stranger) => {
                self.toolbox.audit().begin(&stranger.name, None).end(Outcome::Denied, 0);
                let denied = refusal(StatusCode::UNAUTHORIZED, stranger.reason);
                return with_header(denied, header::WWW_AUTHENTICATE, r#"Basic realm="es7-mcp", ApiKey, Bearer"#);
            }
        };
        let (mut head, body) = request.into_parts();
        // What never gets further can't be logged there.
        head.headers.remove(header::AUTHORIZATION);
        match tokio::time::timeout(BODY_PATIENCE, Limited::new(body, self.max_body_bytes).collect()).await {
            Ok(Ok(body)) => self.protocol.handle(Request::from_parts(head, body.to_bytes()), caller).await,
            Ok(Err(error)) if error.is::<LengthLimitError>() => too_large(),
            Ok(Err(_)) => refusal(StatusCode::BAD_REQUEST, "The body broke off."),
            Err(_) => refusal(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive."),
        }
    }
}

/// Tells a browser that the page, which was found to be allowed, may send what it asks to.
fn preflight(request: &Request<Incoming>) -> Response {
    let mut response = with_header(Response::default(), header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST");
    let asked = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    response.headers_mut().extend(asked.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names)));
    response
}

fn refusal(status: StatusCode, reason: &str) -> Response {
    reply(status, &json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": reason}}))
}

fn reply(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::new(Bytes::from(body.to_string())).boxed());
    *response.status_mut() = status;
    with_header(response, header::CONTENT_TYPE, "application/json")
}

fn with_header(mut response: Response, name: header::HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
