//! What a cluster should be like, and the configuration that makes it so.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::Cluster;
use crate::Server;
use crate::target::PREFIX;

/// A user of the file realm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User {
    pub name: &'static str,
    pub password: &'static str,
}

/// The superuser of a secured cluster.
pub const ADMIN: User = User { name: "admin", password: "admin-password" };

/// Has only the `read` privilege, and only on indices under [`crate::Target::prefix`].
pub const READER: User = User { name: "reader", password: "reader-password" };

/// Describes a cluster of one's own. Made by [`Cluster::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) server: Server,
    pub(super) nodes: usize,
    pub(super) heap_mb: u32,
    pub(super) normal_jvm: bool,
    pub(super) security: bool,
    pub(super) tls: bool,
    pub(super) repository: bool,
    users: Vec<(User, Value)>,
    settings: BTreeMap<String, String>,
}

impl Builder {
    pub(super) fn new(server: Server) -> Self {
        let read = json!({"indices": [{"names": [format!("{}*", *PREFIX)], "privileges": ["read"]}]});
        Self {
            server,
            nodes: 1,
            heap_mb: 1024,
            normal_jvm: false,
            security: false,
            tls: false,
            repository: false,
            users: vec![(READER, read)],
            settings: BTreeMap::new(),
        }
    }

    pub fn nodes(self, nodes: usize) -> Self {
        Self { nodes, ..self }
    }

    /// A setting of every node. It overrides the testbed's own.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.insert(name.to_owned(), value.to_string());
        self
    }

    /// The most heap that each node takes; 1024 by default.
    pub fn heap_mb(self, heap_mb: u32) -> Self {
        Self { heap_mb, ..self }
    }

    /// The optimising compiler and the G1 collector, for benchmarks, in place of a quick start.
    pub fn normal_jvm(self) -> Self {
        Self { normal_jvm: true, ..self }
    }

    /// Asks for credentials, and adds [`ADMIN`] and [`READER`]. 7.10.2 gets API keys and tokens.
    pub fn security(self) -> Self {
        Self { security: true, ..self }
    }

    /// Security with one more user, whose role is written as for the create role API.
    pub fn user(mut self, user: User, role: Value) -> Self {
        self.users.push((user, role));
        self.security()
    }

    /// Security over HTTPS, under a new private authority: see [`Cluster::certificates`].
    pub fn tls(self) -> Self {
        Self { tls: true, ..self.security() }
    }

    /// TLS that refuses a client with no certificate. A client needs credentials as well.
    pub fn require_client_certificate(self) -> Self {
        self.tls().setting("xpack.security.http.ssl.client_authentication", "required")
    }

    /// Sets `path.repo` to [`Cluster::repository`], for snapshots.
    pub fn repository(self) -> Self {
        Self { repository: true, ..self }
    }

    /// Assembles the server if need be, starts the nodes and waits until they form a cluster.
    pub fn start(self) -> Result<Cluster> {
        Cluster::start(self)
    }

    /// A node's YAML configuration, given the settings that say where it runs.
    pub(super) fn configuration(&self, placement: &[(&str, String)]) -> String {
        let mut fixed = vec![
            ("network.host", "127.0.0.1"),
            ("cluster.routing.allocation.disk.threshold_enabled", "false"),
            ("cluster.max_shards_per_node", "10000"),
        ];
        if !self.normal_jvm {
            // The serial collector lets garbage fill the heap, which this breaker takes for load.
            fixed.push(("indices.breaker.total.use_real_memory", "false"));
        }
        if self.server.has_security() {
            fixed.push(("xpack.security.enabled", if self.security { "true" } else { "false" }));
        }
        if self.security && self.server == Server::Es7_10 {
            fixed.extend([
                ("xpack.license.self_generated.type", "trial"),
                ("xpack.security.authc.api_key.enabled", "true"),
                ("xpack.security.authc.token.enabled", "true"),
            ]);
        }
        if self.tls {
            fixed.extend([
                ("xpack.security.http.ssl.enabled", "true"),
                ("xpack.security.http.ssl.certificate", "node.pem"),
                ("xpack.security.http.ssl.key", "node.key"),
                ("xpack.security.http.ssl.certificate_authorities", "ca.pem"),
                ("xpack.security.http.ssl.client_authentication", "optional"),
            ]);
        }
        let mut all = BTreeMap::from_iter(fixed);
        all.extend(placement.iter().map(|(name, value)| (*name, value.as_str())));
        all.extend(self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        all.iter().map(|(name, value)| format!("{name}: {}\n", json!(value))).collect()
    }

    /// Names and contents of the file realm's files.
    pub(super) fn realm_files(&self) -> [(String, String); 3] {
        let mut users = format!("{}:{}\n", ADMIN.name, ADMIN.password);
        let mut members = format!("superuser:{}\n", ADMIN.name);
        let mut roles = String::new();
        for (User { name, password }, role) in &self.users {
            users += &format!("{name}:{password}\n");
            members += &format!("{name}_role:{name}\n");
            roles += &format!("{name}_role: {role}\n");
        }
        [("users", users), ("users_roles", members), ("roles.yml", roles)]
            .map(|(name, content)| (name.to_owned(), content))
    }
}
