//! Which field plays which part, where the caller did not say. Only the part is told by the name: whether
//! the field exists, and what it can do, is the cluster's word.

use crate::mcp::fields::Fields;
use crate::mcp::names;

/// The usual names of each part, the likeliest first.
pub const TIME: &[&str] = &["timestamp", "time", "ts", "date", "datetime", "event_time", "created_at"];
pub const MESSAGE: &[&str] =
    &["message", "msg", "log", "body", "log.message", "error.message", "full_log", "rule.description", "text"];
pub const SERVICE: &[&str] = &[
    "service.name",
    "service",
    "service_name",
    "resource.service.name",
    "app",
    "application",
    "kubernetes.container.name",
    "kubernetes.container_name",
];
pub const HOST: &[&str] = &["host.name", "host", "hostname", "host.hostname", "agent.name", "kubernetes.pod.name"];
pub const VERSION: &[&str] = &["service.version", "version", "app_version", "release"];

/// How the names of the fields that follow a request end, without their punctuation.
const REQUEST_IDS: [&str; 5] = ["traceid", "requestid", "reqid", "correlationid", "transactionid"];

pub fn find<'a>(fields: &'a Fields, usual: &[&str]) -> Option<&'a str> {
    let named = |usual: &&str| fields.leaves().find(|(name, _)| names::same_but_for_case(name, usual));
    usual.iter().find_map(named).map(|(name, _)| name.as_str())
}

pub fn message(fields: &Fields) -> Option<&str> {
    let only_text = || {
        let mut texts = fields.leaves().filter(|(_, field)| field.is_text()).map(|(name, _)| name.as_str());
        texts.next().filter(|_| texts.next().is_none())
    };
    find(fields, MESSAGE).or_else(only_text)
}

pub fn request_ids(fields: &Fields) -> Vec<String> {
    let is_id = |name: &&String| {
        let letters = name.replace(['.', '_', '-'], "").to_lowercase();
        REQUEST_IDS.iter().any(|ending| letters.ends_with(ending))
    };
    fields.leaves().map(|(name, _)| name).filter(is_id).cloned().collect()
}
