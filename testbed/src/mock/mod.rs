//! A scriptable HTTP/1.1 server on loopback, for faults that a real node cannot be made to show.
//!
//! ```
//! use serde_json::json;
//! use testbed::mock::{Mock, Reply};
//!
//! let mock = Mock::start(|request| match request.number {
//!     0 => Reply::error(429, "es_rejected_execution_exception", "the queue is full"),
//!     _ => Reply::ok(json!({"count": 3})),
//! });
//! assert!(mock.url().starts_with("http://127.0.0.1:"));
//! ```

mod reply;
mod request;

use std::collections::HashMap;
use std::io::BufReader;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub use reply::Reply;
use reply::Then;
pub use request::Request;

/// How long a test waits for something that should happen at once.
const PATIENCE: Duration = Duration::from_secs(60);

/// Serves on threads of its own until it is dropped.
///
/// If its script panicked, dropping it fails the test.
pub struct Mock {
    address: SocketAddr,
    url: String,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    record: Mutex<Record>,
    changed: Condvar,
}

#[derive(Default)]
struct Record {
    requests: Vec<Request>,
    connections: usize,
    disconnects: usize,
    open: HashMap<usize, Arc<TcpStream>>,
    script_panicked: bool,
    stopped: bool,
}

impl Mock {
    /// Answers each request as the script says. Requests on different connections run at once.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("no loopback port is free");
        let address = listener.local_addr().expect("a bound socket has an address");
        let shared = Arc::new(Shared { script: Box::new(script), record: Mutex::default(), changed: Condvar::new() });
        let accepting = Arc::clone(&shared);
        let acceptor = Some(thread::spawn(move || accepting.accept(&listener)));
        Self { address, url: format!("http://{address}"), shared, acceptor }
    }

    /// Gives these replies in turn, and the last one from then on.
    pub fn sequence(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Vec::from_iter(replies);
        let last = replies.len().checked_sub(1).expect("a sequence needs a reply");
        Self::start(move |request| replies[request.number.min(last)].clone())
    }

    /// With no final slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The requests so far. Each is recorded before its reply starts.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.record().requests.clone()
    }

    /// How many connections were accepted.
    pub fn connections(&self) -> usize {
        self.shared.record().connections
    }

    /// How many times a client disconnected before its reply was complete.
    pub fn disconnects(&self) -> usize {
        self.shared.record().disconnects
    }

    /// Blocks until this many requests have arrived, and returns all of them.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        self.wait("requests", count, |record| record.requests.len());
        self.requests()
    }

    /// Blocks until there were this many [`disconnects`](Self::disconnects).
    #[track_caller]
    pub fn wait_for_disconnects(&self, count: usize) {
        self.wait("disconnects", count, |record| record.disconnects);
    }

    #[track_caller]
    fn wait(&self, what: &str, wanted: usize, count: fn(&Record) -> usize) {
        let changed = &self.shared.changed;
        let waited = changed.wait_timeout_while(self.shared.record(), PATIENCE, |record| count(record) < wanted);
        let seen = count(&waited.unwrap_or_else(PoisonError::into_inner).0);
        assert!(seen >= wanted, "the mock saw {seen} of {wanted} {what} in {PATIENCE:?}");
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let script_panicked = self.shared.update(|record| {
            record.stopped = true;
            for stream in record.open.values() {
                let _ = stream.shutdown(Shutdown::Both);
            }
            record.script_panicked
        });
        // A connection wakes the acceptor, which then closes the port.
        if TcpStream::connect(self.address).is_ok() {
            let _ = self.acceptor.take().map(JoinHandle::join);
        }
        assert!(!script_panicked || thread::panicking(), "the mock's script panicked");
    }
}

impl Shared {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let result = change(&mut self.record());
        self.changed.notify_all();
        result
    }

    fn accept(self: Arc<Self>, listener: &TcpListener) {
        for stream in listener.incoming().flatten().map(Arc::new) {
            let mut record = self.record();
            if record.stopped {
                return;
            }
            let connection = record.connections;
            record.connections += 1;
            record.open.insert(connection, Arc::clone(&stream));
            let shared = Arc::clone(&self);
            thread::spawn(move || {
                shared.serve(&stream, connection);
                shared.record().open.remove(&connection);
            });
        }
    }

    fn serve(&self, stream: &TcpStream, connection: usize) {
        let _ = stream.set_nodelay(true);
        let mut reader = BufReader::new(stream);
        while let Ok(mut request) = Request::read(&mut reader, stream, connection) {
            self.update(|record| {
                request.number = record.requests.len();
                record.requests.push(request.clone());
            });
            let Ok(reply) = catch_unwind(AssertUnwindSafe(|| (self.script)(&request))) else {
                return self.update(|record| record.script_panicked = true);
            };
            match reply.send(stream, &request.method) {
                Ok(Then::KeepAlive) => {}
                Ok(Then::Close) => return,
                Err(_) => return self.update(|record| record.disconnects += 1),
            }
        }
    }
}
