//! A cluster of one's own, on loopback.

mod builder;
mod certificates;
mod jvm;
mod node;
mod port;
mod watchdog;

use std::ops::Deref;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::http::Http;
use crate::install::{self, Installation, cache};
use crate::target::{must, random_word};
use crate::{Server, Target};
pub use builder::{ADMIN, Builder, READER, User};
pub use certificates::{Authority, Certificates};
use node::Node;
use watchdog::Watchdog;

/// Long enough for a machine that starts many nodes at once.
const START_TIMEOUT: Duration = Duration::from_secs(600);

/// Running nodes, which end and lose their data when this value or this process does.
///
/// It dereferences to the [`Target`] of node 0, whose requests go as [`ADMIN`] if need be.
pub struct Cluster {
    plan: Builder,
    installation: Installation,
    name: String,
    folder: PathBuf,
    certificates: Option<Certificates>,
    targets: Vec<Target>,
    nodes: Vec<Node>,
    watchdog: Watchdog,
}

impl Cluster {
    pub fn builder(server: Server) -> Builder {
        Builder::new(server)
    }

    fn start(plan: Builder) -> Result<Self> {
        let server = plan.server;
        ensure!(plan.nodes > 0, "a cluster needs a node");
        ensure!(!plan.security || server.has_security(), "{server} has no security or TLS");
        let installation = install::install(server)?;
        let name = format!("testbed-{}", random_word());
        let folder = cache::folder("clusters")?.join(&name);
        let watchdog = Watchdog::new(&folder)?;
        cache::create_readable(&folder)?;
        let nodes = (0..plan.nodes).map(|number| Node::new(&folder, number));
        let mut cluster = Self {
            nodes: nodes.collect::<Result<_>>()?,
            plan,
            installation,
            name,
            folder,
            certificates: None,
            targets: Vec::new(),
            watchdog,
        };
        cluster.launch().with_context(|| format!("cannot start {server}"))?;
        Ok(cluster)
    }

    fn launch(&mut self) -> Result<()> {
        let mut common_files = Vec::from(self.plan.realm_files());
        common_files.push(node::logging(self.plan.server));
        if self.plan.tls {
            let authority = Authority::new()?;
            common_files.extend(authority.issue("node")?);
            self.certificates = Some(authority.write_client_files(&self.folder)?);
        }
        if self.plan.repository {
            node::create_owned(&self.repository())?;
        }
        for node in &self.nodes {
            let mut files = common_files.clone();
            let configuration = self.plan.configuration(&self.placement(node));
            files.push((format!("{}.yml", self.plan.server.product()), configuration));
            node.configure(files)?;
        }
        for node in 0..self.nodes.len() {
            self.spawn(node)?;
        }
        for node in 0..self.nodes.len() {
            let target = self.wait_for(node)?;
            self.targets.push(target);
        }
        Ok(())
    }

    /// The settings that say where a node runs and how it finds the others.
    fn placement(&self, node: &Node) -> Vec<(&'static str, String)> {
        let mut settings = vec![
            ("cluster.name", self.name.clone()),
            ("node.name", node.name.clone()),
            ("http.port", node.http.number.to_string()),
            ("transport.port", node.transport.number.to_string()),
            ("path.data", node.folder.join("data").display().to_string()),
            ("path.logs", node.folder.join("logs").display().to_string()),
        ];
        if self.plan.repository {
            settings.push(("path.repo", self.repository().display().to_string()));
        }
        let each = |part: fn(&Node) -> String| Vec::from_iter(self.nodes.iter().map(part)).join(",");
        match self.nodes.len() {
            1 => settings.push(("discovery.type", "single-node".to_owned())),
            _ => settings.extend([
                ("discovery.seed_hosts", each(|node| format!("127.0.0.1:{}", node.transport.number))),
                ("cluster.initial_master_nodes", each(|node| node.name.clone())),
            ]),
        }
        settings
    }

    fn spawn(&mut self, node: usize) -> Result<()> {
        let command = jvm::command(&self.plan, &self.installation, &self.nodes[node].folder);
        self.nodes[node].spawn(command, &self.watchdog)
    }

    fn wait_for(&mut self, node: usize) -> Result<Target> {
        let http =
            Http::new(&self.node_url(node, Some(ADMIN).filter(|_| self.plan.security)), self.certificates.as_ref())?;
        let deadline = Instant::now() + START_TIMEOUT;
        while let Err(reason) = self.check_ready(&http) {
            self.nodes.iter_mut().try_for_each(Node::check_alive)?;
            ensure!(
                Instant::now() < deadline,
                "not ready after {START_TIMEOUT:?}: {reason:#}\n{}",
                self.nodes[node].log_tail()
            );
            thread::sleep(Duration::from_millis(100));
        }
        Target::detect(&self.node_url(node, None), http)
    }

    fn check_ready(&self, http: &Http) -> Result<()> {
        let running = self.nodes.iter().filter_map(Node::pid).count();
        if running * 2 <= self.nodes.len() {
            // Too few to elect a master: answering is all that they can do.
            return http.ok("GET", "/", &Value::Null).map(drop);
        }
        let blocks = http.ok("GET", "/_cluster/state/blocks?local=true", &Value::Null)?;
        // Block 1 stands until the cluster's state has been read from disk.
        ensure!(blocks["blocks"]["global"]["1"].is_null(), "the state is not recovered");
        let health = format!("/_cluster/health?wait_for_nodes={running}&timeout=1s&master_timeout=1s");
        let health = http.ok("GET", &health, &Value::Null)?;
        // The colour would not do: a test may have made the cluster red.
        for work in ["number_of_in_flight_fetch", "number_of_pending_tasks", "initializing_shards"] {
            ensure!(health[work] == 0, "{work} is {}", health[work]);
        }
        if self.plan.security {
            // What security allows depends on a licence, which comes a moment after the master.
            http.ok("GET", "/_license", &Value::Null)?;
        }
        Ok(())
    }

    fn node_url(&self, node: usize, user: Option<User>) -> String {
        let scheme = if self.plan.tls { "https" } else { "http" };
        let escape = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let credentials = user.map(|user| format!("{}:{}@", escape(user.name), escape(user.password)));
        let port = self.nodes[node].http.number;
        format!("{scheme}://{}127.0.0.1:{port}", credentials.unwrap_or_default())
    }

    /// The URL of each node, with no credentials.
    pub fn urls(&self) -> Vec<String> {
        self.targets.iter().map(|target| target.url().to_owned()).collect()
    }

    /// The URL of node 0 with a user's credentials in it.
    pub fn url_as(&self, user: User) -> String {
        self.node_url(0, Some(user))
    }

    /// One node, counted from 0, to send requests to.
    pub fn node(&self, node: usize) -> &Target {
        &self.targets[node]
    }

    /// A node's process id, unless it was killed.
    pub fn pid(&self, node: usize) -> Option<u32> {
        self.nodes[node].pid()
    }

    /// The file that a node logs to.
    pub fn log(&self, node: usize) -> PathBuf {
        self.nodes[node].log()
    }

    /// Panics unless the cluster has [TLS](Builder::tls).
    #[track_caller]
    pub fn certificates(&self) -> &Certificates {
        self.certificates.as_ref().expect("the cluster was built without `tls()`")
    }

    /// The folder in `path.repo`. Panics unless the cluster [has one](Builder::repository).
    #[track_caller]
    pub fn repository(&self) -> PathBuf {
        assert!(self.plan.repository, "the cluster was built without `repository()`");
        self.folder.join("repository")
    }

    /// Ends a node with SIGKILL. Its data and ports are kept for [`restart`](Self::restart).
    pub fn kill(&mut self, node: usize) {
        self.nodes[node].kill();
    }

    /// Kills a node if it runs, starts it at the same URL and waits until it has rejoined.
    #[track_caller]
    pub fn restart(&mut self, node: usize) {
        self.kill(node);
        must(self.spawn(node).and_then(|()| self.wait_for(node)));
    }

    /// Leaves the nodes running after this process ends. Their data goes when they are stopped.
    pub fn keep(mut self) -> Result<Kept> {
        self.watchdog.release()?;
        let pids = self.nodes.iter_mut().filter_map(Node::release).collect();
        Ok(Kept { urls: self.urls(), pids })
    }
}

impl Deref for Cluster {
    type Target = Target;

    fn deref(&self) -> &Target {
        self.node(0)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.targets).finish()
    }
}

/// Nodes that were left running. It displays as where they are and how to stop them.
#[derive(Clone, Debug)]
pub struct Kept {
    pub urls: Vec<String>,
    pub pids: Vec<u32>,
}

impl Kept {
    /// The shell command that stops the nodes and so deletes their data.
    pub fn stop_command(&self) -> String {
        self.pids.iter().fold("kill".to_owned(), |command, pid| format!("{command} {pid}"))
    }
}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (urls, stop) = (self.urls.join(", "), self.stop_command());
        write!(f, "Still running at {urls}. To stop it and delete its data: {stop}")
    }
}
