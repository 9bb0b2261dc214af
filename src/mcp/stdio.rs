//! Standard input and output, read without a helper thread where the platform allows it.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

pub fn open() -> io::Result<Streams> {
    #[cfg(unix)]
    if let (Some(input), Some(output)) = (socket(io::stdin())?, socket(io::stdout())?) {
        return Ok((Box::new(input), Box::new(output)));
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    Ok((Box::new(input), Box::new(output)))
}

/// Hosts written for Node hand their children sockets, not pipes.
#[cfg(unix)]
fn socket(stream: impl std::os::fd::AsFd) -> io::Result<Option<tokio::net::UnixStream>> {
    use std::os::unix::fs::FileTypeExt;

    let file = std::fs::File::from(stream.as_fd().try_clone_to_owned()?);
    if !file.metadata()?.file_type().is_socket() {
        return Ok(None);
    }
    let socket = std::os::unix::net::UnixStream::from(std::os::fd::OwnedFd::from(file));
    socket.set_nonblocking(true)?;
    tokio::net::UnixStream::from_std(socket).map(Some)
}
