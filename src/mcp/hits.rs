//! What the reply to a search or a count says of its matches.

use super::answer::Datum;

/// The same copy of each shard answers every search, since copies can score and count differently.
pub const PREFERENCE: &str = "es7-mcp";

/// Nothing where the search was told not to count.
pub fn total(reply: &Datum) -> Option<u64> {
    ["hits.total.value", "hits.total", "count"].iter().find_map(|path| reply.at(path).count())
}

pub fn is_lower_bound(reply: &Datum) -> bool {
    reply.at("hits.total.relation").text() == "gte"
}

/// What an answer calls the total.
pub fn total_name(reply: &Datum) -> &'static str {
    if is_lower_bound(reply) { "total_at_least" } else { "total" }
}

/// Takes the list of hits out, and leaves their total.
pub fn take(reply: &mut Datum) -> Vec<Datum> {
    reply.member_mut("hits").map(|section| section.remove("hits").into_items()).unwrap_or_default()
}
