//! Which node gets the next request.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::address::Base;
use super::lock;

const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(60);

/// The nodes in turn, leaving out for a while those that failed.
pub(super) struct Nodes(Mutex<Ring>);

struct Ring {
    /// The configured nodes, then the discovered ones.
    nodes: Vec<Node>,
    configured: usize,
    next: usize,
}

struct Node {
    url: Base,
    failures: u32,
    rests_until: Option<Instant>,
}

impl Node {
    fn new(url: &Base) -> Self {
        Self { url: url.clone(), failures: 0, rests_until: None }
    }

    fn rest(&mut self) {
        let span = FIRST_REST.saturating_mul(2u32.saturating_pow(self.failures.saturating_sub(1)));
        self.rests_until = Some(Instant::now() + span.min(LONGEST_REST));
    }
}

impl Nodes {
    pub fn new(urls: &[Base]) -> Self {
        Self(Mutex::new(Ring { nodes: urls.iter().map(Node::new).collect(), configured: urls.len(), next: 0 }))
    }

    pub fn urls(&self) -> Vec<Base> {
        lock(&self.0).nodes.iter().map(|node| node.url.clone()).collect()
    }

    pub fn len(&self) -> usize {
        lock(&self.0).nodes.len()
    }

    pub fn any_is_up(&self) -> bool {
        lock(&self.0).nodes.iter().any(|node| node.rests_until.is_none())
    }

    /// The next node that is up or has rested. With all of them down, simply the next.
    /// A request that has failed once takes no chance on a node that has only rested.
    pub fn pick(&self, is_retry: bool) -> Option<Base> {
        let Ring { nodes, next, .. } = &mut *lock(&self.0);
        let mut in_turn = (0..nodes.len()).map(|step| (*next + step) % nodes.len());
        let is_ready = |at: &usize| nodes[*at].rests_until.is_none_or(|until| !is_retry && until <= Instant::now());
        let position = in_turn.clone().find(is_ready).or_else(|| in_turn.next())?;
        *next = position + 1;
        let node = &mut nodes[position];
        if node.rests_until.is_some_and(|until| until <= Instant::now()) {
            // One request finds out whether it is back; until then it counts as having failed again.
            node.failures = node.failures.saturating_add(1);
            node.rest();
        }
        Some(node.url.clone())
    }

    pub fn report(&self, url: &Base, is_up: bool) {
        let mut ring = lock(&self.0);
        let Some(node) = ring.nodes.iter_mut().find(|node| node.url == *url) else { return };
        if is_up {
            (node.failures, node.rests_until) = (0, None);
        } else if node.rests_until.is_none() {
            tracing::debug!(node = url.as_str(), "the node is down");
            node.failures = 1;
            node.rest();
        }
    }

    /// Replaces the discovered nodes. The configured ones stay: they may be the only ones in reach.
    pub fn discover(&self, urls: &[Base]) {
        let Ring { nodes, configured, .. } = &mut *lock(&self.0);
        let mut former = nodes.split_off(*configured);
        for url in urls {
            if nodes.iter().all(|node| node.url != *url) {
                let known = former.iter().position(|node| node.url == *url);
                nodes.push(known.map_or_else(|| Node::new(url), |position| former.swap_remove(position)));
            }
        }
    }
}
