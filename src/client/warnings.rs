//! Passing on the cluster's deprecation warnings.

use std::collections::HashSet;
use std::sync::Mutex;

use super::{Reply, lock};

/// Warnings can name indices and fields, so there is no end to them.
const MAX_REMEMBERED: usize = 1024;

/// Logs each warning once: some clusters repeat one on every reply.
#[derive(Default)]
pub(super) struct Warnings(Mutex<HashSet<String>>);

impl Warnings {
    pub fn log_new(&self, reply: &Reply) {
        for warning in reply.warnings() {
            let mut seen = lock(&self.0);
            if !seen.contains(&*warning) {
                if seen.len() == MAX_REMEMBERED {
                    seen.clear();
                }
                tracing::warn!(target: "es7::deprecation", "{warning}");
                seen.insert(warning.into_owned());
            }
        }
    }
}
