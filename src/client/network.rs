//! Sockets, and one HTTP exchange over them.

use std::error::Error as StdError;
use std::io::{self, Read, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use rustls::sign::CertifiedKey;

use super::tls::{self, Trust};
use super::{Error, Reply, Result};

/// Shorter than the minute after which common load balancers drop an idle connection.
const IDLE_LIMIT: Duration = Duration::from_secs(50);
/// The most that is reserved on the word of a `Content-Length`.
const MAX_RESERVATION: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Network {
    pub trust: Trust,
    pub certificate: Option<Arc<CertifiedKey>>,
    pub proxy: Option<reqwest::Proxy>,
    pub uses_system_proxy: bool,
    pub connect_timeout: Duration,
    pools: [OnceLock<Result<reqwest::Client, String>>; 4],
}

/// Connections that differ in what TLS shows or checks cannot be shared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    Cluster,
    /// A client certificate is a credential too, so other callers go without it.
    ClusterAsAnotherCaller,
    /// A pin or a skipped check concerns the cluster alone.
    IdentityProvider,
    /// Reached by plain HTTP on loopback, so a proxy would read the secret.
    LocalIdentityProvider,
}

impl Network {
    pub fn http(&self, peer: Peer) -> Result<&reqwest::Client> {
        let peer =
            if peer == Peer::ClusterAsAnotherCaller && self.certificate.is_none() { Peer::Cluster } else { peer };
        let pool = self.pools[peer as usize].get_or_init(|| self.open(peer).map_err(|error| error.to_string()));
        pool.as_ref().map_err(|problem| Error::config("HTTP client", problem))
    }

    fn open(&self, peer: Peer) -> Result<reqwest::Client, Box<dyn StdError>> {
        let trust = match peer {
            Peer::IdentityProvider => Trust { authorities: self.trust.authorities.clone(), ..Trust::default() },
            _ => self.trust.clone(),
        };
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::config(trust, self.certificate.clone().filter(|_| peer == Peer::Cluster))?)
            .user_agent(concat!("es7/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_decompression()
            .connect_timeout(self.connect_timeout)
            .pool_idle_timeout(IDLE_LIMIT);
        let builder = match &self.proxy {
            _ if peer == Peer::LocalIdentityProvider => builder.no_proxy(),
            Some(proxy) => builder.proxy(proxy.clone()),
            None if self.uses_system_proxy => builder,
            None => builder.no_proxy(),
        };
        Ok(builder.build()?)
    }
}

/// Why an exchange brought no whole reply.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    /// The request did not leave.
    #[error("{0}")]
    Unreachable(String),
    /// The request did not leave, and would not on another try.
    #[error("{0}")]
    Handshake(String),
    /// The request may have arrived.
    #[error("{0}")]
    Lost(String),
    #[error("no reply within {0:?}")]
    Timeout(Duration),
    #[error("the reply is larger than {0} bytes")]
    TooLarge(usize),
}

impl Fault {
    pub fn at(self, node: &str) -> Error {
        match self {
            Self::Unreachable(problem) | Self::Handshake(problem) | Self::Lost(problem) => {
                Error::Connection { node: node.to_owned(), problem }
            }
            Self::Timeout(timeout) => Error::Timeout(timeout),
            Self::TooLarge(limit) => Error::ReplyTooLarge { limit },
        }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = innermost(&error);
        match cause.downcast_ref::<rustls::Error>().map(|tls| (tls, tls::advice(tls))) {
            Some((rustls::Error::General(problem), Some(advice))) => {
                Self::Handshake(format!("TLS: {problem}; {advice}"))
            }
            Some((tls, Some(advice))) => Self::Handshake(format!("TLS: {tls}; {advice}")),
            Some((tls, None)) if error.is_connect() => {
                Self::Handshake(format!("TLS: {tls}; does this port speak https?"))
            }
            _ if error.is_connect() => Self::Unreachable(format!("cannot connect: {cause}")),
            _ => Self::Lost(cause.to_string()),
        }
    }
}

pub(super) fn innermost<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // `io::Error::source` skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref).map(|inner| inner as _);
    wrapped.or_else(|| error.source()).map_or(error, innermost)
}

/// Sends a request and reads the whole reply, whatever its status.
pub(super) async fn exchange(
    http: &reqwest::Client,
    request: reqwest::Request,
    timeout: Duration,
    limit: usize,
) -> Result<Reply, Fault> {
    let whole = async {
        let mut response = http.execute(request).await?;
        let body = read_body(&mut response, limit).await?;
        let mut headers = std::mem::take(response.headers_mut());
        let is_gzip = !body.is_empty() && headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip");
        let body = if is_gzip { gunzip(&body, limit)? } else { body };
        if is_gzip {
            headers.remove(CONTENT_ENCODING);
        }
        Ok(Reply { status: response.status().as_u16(), headers, body })
    };
    tokio::time::timeout(timeout, whole).await.unwrap_or(Err(Fault::Timeout(timeout)))
}

async fn read_body(response: &mut reqwest::Response, limit: usize) -> Result<Bytes, Fault> {
    let announced = response.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    if announced.is_some_and(|length| length > limit) {
        return Err(Fault::TooLarge(limit));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.is_empty() {
            if Some(chunk.len()) == announced {
                return Ok(chunk);
            }
            body.reserve(announced.unwrap_or(0).min(MAX_RESERVATION));
        }
        if chunk.len() > limit - body.len() {
            return Err(Fault::TooLarge(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

pub(super) fn gzip(body: &[u8]) -> io::Result<Bytes> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::with_capacity(body.len() / 4), flate2::Compression::fast());
    encoder.write_all(body)?;
    encoder.finish().map(Bytes::from)
}

fn gunzip(body: &[u8], limit: usize) -> Result<Bytes, Fault> {
    let mut plain = Vec::new();
    let mut decoder = flate2::bufread::MultiGzDecoder::new(body).take((limit as u64).saturating_add(1));
    decoder.read_to_end(&mut plain).map_err(|error| Fault::Lost(format!("the reply is not valid gzip: {error}")))?;
    if plain.len() > limit { Err(Fault::TooLarge(limit)) } else { Ok(plain.into()) }
}
