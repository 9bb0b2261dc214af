//! One server for many callers. `listener` takes connections, `door` admits each request as some
//! caller, and `server` speaks the protocol.

mod callers;
mod door;
mod listener;
mod sites;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::toolbox::Toolbox;
use door::Door;

#[derive(clap::Args)]
pub struct Options {
    /// The IP address and port to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Host names that callers use, besides localhost and IP addresses
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = sites::host)]
    allow_host: Vec<String>,
    /// Web pages that may call, such as https://chat.example.com
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',', value_parser = sites::origin)]
    allow_origin: Vec<String>,
    /// The most requests in flight
    #[arg(long, value_name = "COUNT", default_value = "256")]
    max_calls: NonZeroU16,
    /// The most bytes in one request's body
    #[arg(long, value_name = "BYTES", default_value = "4194304")]
    max_body_bytes: NonZeroUsize,
}

/// Serves until a signal asks it to stop.
pub async fn serve(toolbox: Arc<Toolbox>, options: Options) -> Result<(), Box<dyn std::error::Error>> {
    let tls = options.tls_cert.as_deref().zip(options.tls_key.as_deref());
    let tls = tls.map(|(certificate, key)| listener::tls(certificate, key)).transpose()?;
    let signals = listener::Signals::new()?;
    let socket = TcpListener::bind(options.listen).await;
    let socket = socket.map_err(|error| format!("cannot listen on {}: {error}", options.listen))?;

    let (scheme, address) = (if tls.is_some() { "https" } else { "http" }, socket.local_addr()?);
    let (title, tools) = (toolbox.title(), toolbox.menu().entries().len());
    let _ = writeln!(io::stderr(), "es7-mcp: serving {title} with {tools} tools at {scheme}://{address}/mcp");
    if tls.is_none() && !address.ip().is_loopback() {
        tracing::warn!("callers' credentials travel unencrypted: use --tls-cert, or a proxy that ends TLS");
    }
    let stopping = CancellationToken::new();
    let door = Door::new(toolbox, options, stopping.clone());
    listener::run(socket, tls, door.into(), signals, stopping).await;
    Ok(())
}
