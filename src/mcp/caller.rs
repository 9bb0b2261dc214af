//! Whoever makes a call: their way to the cluster, and what is remembered for them alone.

use super::fields::FieldCache;
use crate::Client;

pub struct Caller {
    /// What the audit log calls them.
    pub name: String,
    pub client: Client,
    pub fields: FieldCache,
}

impl Caller {
    pub fn new(name: impl Into<String>, client: Client) -> Self {
        Self { name: name.into(), client, fields: FieldCache::default() }
    }
}
