use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use es7::client::Variables;
use es7::{Client, ClientBuilder, Result, api};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use testbed::Target;
use testbed::mock::{Mock, Reply};
use tracing::{Event, Metadata, span};

/// A client that hardly waits between retries.
pub fn hasty(urls: &str) -> ClientBuilder {
    Client::builder(urls).retry_delay(Duration::from_millis(1))
}

pub fn client(urls: &str) -> Client {
    hasty(urls).build().unwrap()
}

pub fn configured(pairs: &[(&str, &str)]) -> Result<Client> {
    let variables: Variables = pairs.iter().copied().collect();
    ClientBuilder::from_variables(&variables)?.retry_delay(Duration::from_millis(1)).build()
}

pub fn counted() -> Reply {
    Reply::ok(json!({"count": 3}))
}

pub fn counter() -> Mock {
    Mock::sequence([counted()])
}

pub async fn count(es: &Client) -> Result<u64> {
    Ok(api::count().send(es).await?.count)
}

/// A loopback port that refuses connections, and that nothing else can take while this lives.
pub struct ClosedPort(tokio::net::TcpSocket);

impl ClosedPort {
    pub fn new() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }
}

/// A new index of three shards with the documents `{"n": 0}` and up, whose ids are their numbers.
pub fn numbered(target: &Target, count: u64) -> String {
    let index = target.name("numbers");
    let settings = json!({"number_of_shards": 3, "number_of_replicas": 0});
    target.ok("PUT", &index, json!({"settings": settings, "mappings": {"properties": {"n": {"type": "long"}}}}));
    target.load(&index, (0..count).map(|n| json!({"_id": n.to_string(), "n": n})));
    index
}

pub fn source(target: &Target, index: &str, id: &str) -> Value {
    target.request("GET", &format!("/{index}/_doc/{id}"), None).1["_source"].take()
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened that {what}");
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Everything that is logged on this thread while it lives, at every level and by every crate.
pub struct Log {
    lines: Arc<Mutex<String>>,
    _scope: tracing::subscriber::DefaultGuard,
}

struct Recorder(Arc<Mutex<String>>);

impl Log {
    pub fn start() -> Self {
        // With one subscriber in all, `tracing` would let a thread that has none turn a call site off for good.
        static SECOND: std::sync::OnceLock<tracing::Dispatch> = std::sync::OnceLock::new();
        SECOND.get_or_init(|| Recorder(Arc::default()).into());
        let lines = Arc::<Mutex<String>>::default();
        Self { _scope: tracing::subscriber::set_default(Recorder(lines.clone())), lines }
    }

    pub fn text(&self) -> String {
        self.lines.lock().unwrap().clone()
    }
}

impl tracing::Subscriber for Recorder {
    fn event(&self, event: &Event) {
        let mut lines = self.0.lock().unwrap();
        write!(lines, "\n{} {}", event.metadata().level(), event.metadata().target()).unwrap();
        event.record(&mut |_: &tracing::field::Field, value: &dyn Debug| write!(lines, " {value:?}").unwrap());
    }
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }
    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
