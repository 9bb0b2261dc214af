//! Streamable HTTP with no sessions: each request stands alone, so any copy can answer it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderValue, Method, Request, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::Server;
use crate::mcp::caller::Caller;
use crate::mcp::toolbox::Toolbox;

const EVENT_STREAM: &str = "text/event-stream";
const LIST_CHANGED: &str = "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n\n";
/// A comment, which keeps proxies from closing a quiet stream.
const KEEP_ALIVE: &str = ":\n\n";
const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(15);

pub type Response = http::Response<BoxBody<Bytes, Infallible>>;

pub struct Streamable {
    service: StreamableHttpService<Server, NeverSessionManager>,
    server: Server,
}

impl Streamable {
    /// `stopping` ends the streams of notifications, and lets calls finish.
    pub fn new(toolbox: Arc<Toolbox>, stopping: CancellationToken) -> Self {
        // Host, Origin and the body's size were checked before the caller was looked up.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX);
        let server = Server { toolbox, operator: None, stopping };
        let template = server.clone();
        Self { service: StreamableHttpService::new(move || Ok(template.clone()), Arc::default(), config), server }
    }

    pub async fn handle(&self, mut request: Request<Bytes>, caller: Arc<Caller>) -> Response {
        let accepted = request.headers().get(header::ACCEPT).and_then(|accepted| accepted.to_str().ok());
        let wants_events = accepted.is_some_and(|accepted| accepted.contains(EVENT_STREAM));
        if request.method() == Method::GET && wants_events && self.server.toolbox.menu_can_change() {
            return self.changes();
        }
        // rmcp insists on both types. It answers a call in JSON, which suits a plain curl too.
        request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        request.extensions_mut().insert(caller);
        self.service.handle(request.map(Full::new)).await
    }

    /// The stream on which revisions before 2026-07-28 hear of changes. rmcp has it only for sessions.
    fn changes(&self) -> Response {
        let start = (self.server.toolbox.menu_changes(), self.server.stopping.clone());
        let events = stream::unfold(start, |(mut changes, stopping)| async move {
            let waited =
                stopping.run_until_cancelled(tokio::time::timeout(KEEP_ALIVE_EVERY, changes.changed())).await?;
            let event = waited.map_or(Some(KEEP_ALIVE), |changed| changed.ok().map(|()| LIST_CHANGED))?;
            Some((Ok(Frame::data(Bytes::from(event))), (changes, stopping)))
        });
        let mut response = Response::new(BodyExt::boxed(StreamBody::new(events)));
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM));
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }
}

/// The caller that [`Streamable::handle`] attached to a request.
pub(super) fn caller(context: &RequestContext<RoleServer>) -> Option<Arc<Caller>> {
    context.extensions.get::<http::request::Parts>()?.extensions.get().cloned()
}
