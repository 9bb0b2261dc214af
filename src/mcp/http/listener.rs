//! Connections: accepting them, TLS, and letting their calls finish at a stop.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::door::Door;

const MOST_CONNECTIONS: usize = 10_000;
const MAX_HEAD_BYTES: usize = 64 * 1024;
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);
/// Also how long a connection may idle. Load balancers keep one for 60 s, and must be the first to close it.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
/// Within the 30 s that container platforms give before they kill.
const GRACE: Duration = Duration::from_secs(25);

pub fn tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|error| format!("--tls-cert {}: {error}", certificate.display()))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|error| format!("--tls-key {}: {error}", key.display()))?;
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| format!("--tls-cert and --tls-key are not a certificate and its key: {error}"))?;
    Ok(Arc::new(config).into())
}

pub async fn run(
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    door: Arc<Door>,
    mut signals: Signals,
    stopping: CancellationToken,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok((stream, _)) if connections.len() < MOST_CONNECTIONS => {
                    connections.spawn(connect(stream, tls.clone(), door.clone(), stopping.child_token()));
                }
                Ok(_) => {}
                // Mostly the limit on open files, which passes as connections close.
                Err(error) => {
                    tracing::warn!("a connection was not accepted: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => {}
            () = signals.next() => break,
        }
    }
    drop(socket);
    stopping.cancel();
    tokio::select! {
        () = async { while connections.join_next().await.is_some() {} } => {}
        () = sleep(GRACE) => tracing::warn!("stopping with calls in flight"),
        () = signals.next() => {}
    }
}

async fn connect(stream: TcpStream, tls: Option<TlsAcceptor>, door: Arc<Door>, stopping: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return converse(stream, door, stopping).await };
    if let Some(Ok(Ok(stream))) = stopping.run_until_cancelled(timeout(HANDSHAKE_PATIENCE, tls.accept(stream))).await {
        converse(stream, door, stopping).await;
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, door: Arc<Door>, stopping: CancellationToken) {
    let service = service_fn(|request| {
        let door = door.clone();
        async move { Ok::<_, Infallible>(door.handle(request).await) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // A connection that fails is its client's concern.
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// The requests to stop: SIGTERM and Ctrl-C.
#[cfg(unix)]
pub struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
