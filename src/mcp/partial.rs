//! The signs in any reply that it covers less than was asked for.

use std::collections::{BTreeMap, BTreeSet};

use super::answer::{Datum, clip_to_bytes, counted, fold};
use super::guard::body;
use crate::Request;

/// More reasons than this repeat one another.
const MOST_REASONS: usize = 3;

pub fn notices(reply: &Datum) -> Vec<String> {
    let mut notices = Vec::new();
    notices.extend(shards(reply));
    if reply.at("timed_out").is_true() {
        notices.push("Partial: it timed out, so this covers only what was done by then.".to_owned());
    }
    if reply.at("terminated_early").is_true() {
        notices.push("Partial: it stopped early, so counts are lower bounds.".to_owned());
    }
    if let Some(skipped @ 1..) = reply.at("_clusters.skipped").count() {
        notices.push(format!("Partial: {} could not be reached.", counted(skipped, "remote cluster")));
    }
    notices.extend(failed_nodes(reply).map(|failed| format!("Partial: {failed}.")));
    notices
}

/// Whether a request is a search that sets no limit on the documents that it looks at.
pub fn runs_to_its_end(request: &Request) -> bool {
    const LIMIT: &str = "terminate_after";
    let is_all_in_request = match request.endpoint().name {
        "search" | "msearch" => true,
        // A stored template may set a limit.
        "search_template" | "msearch_template" => {
            body::lines(request).is_ok_and(|lines| lines.iter().all(|line| line["id"].is_null()))
        }
        _ => false,
    };
    is_all_in_request
        && request.argument(LIMIT).is_none()
        && !String::from_utf8_lossy(request.body().unwrap_or_default()).contains(LIMIT)
}

/// OpenSearch 3 says of any search for no hits that it ended early, though its counts are whole.
pub fn drop_early_end(reply: &mut Datum) {
    reply.remove("terminated_early");
    if let Some(Datum::List(responses)) = reply.member_mut("responses") {
        responses.iter_mut().for_each(drop_early_end);
    }
}

/// The nodes or tasks that failed under a reply that reports success.
pub fn failed_nodes(reply: &Datum) -> Option<String> {
    [("_nodes.failures", "node"), ("node_failures", "node"), ("task_failures", "task")].into_iter().find_map(
        |(path, subject)| {
            let failures = Some(reply.at(path).items()).filter(|failures| !failures.is_empty())?;
            Some(format!("{} failed: {}", counted(failures.len(), subject), reasons(failures)))
        },
    )
}

fn shards(reply: &Datum) -> Option<String> {
    let shards = reply.find("_shards")?;
    let (total, successful) = (shards.at("total").count()?, shards.at("successful").count()?);
    let (absent, failures) = (total.saturating_sub(successful), shards.at("failures").items());
    if !failures.is_empty() {
        let failed = absent.max(shards.at("failed").count().unwrap_or(0));
        return Some(format!(
            "Partial: {failed} of {total} shards failed, so their documents are missing: {}.",
            reasons(failures)
        ));
    }
    // A search, which alone can skip shards, asks one copy of each. Other calls count replicas too, and a write needs none.
    match (absent, reply.find("_id"), shards.find("skipped")) {
        (0, ..) | (_, Some(_), _) => None,
        (_, _, Some(_)) => {
            Some(format!("Partial: {absent} of {total} shards are not available, so their documents are missing."))
        }
        _ => Some(format!("{absent} of {total} shard copies are unassigned, and not included.")),
    }
}

fn reasons(failures: &[Datum]) -> String {
    grouped(failures.iter().map(|failure| {
        let cause = failure.find("reason").filter(|cause| !cause.members().is_empty());
        (failure.at("index").text(), reason(cause.unwrap_or(failure)))
    }))
}

/// The distinct reasons, each with the indices that gave it. An index may be empty.
pub fn grouped<'a>(failures: impl Iterator<Item = (&'a str, String)>) -> String {
    let mut indices_by_reason: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (index, reason) in failures {
        indices_by_reason.entry(reason).or_default().extend(Some(index).filter(|index| !index.is_empty()));
    }
    let described =
        indices_by_reason.into_iter().take(MOST_REASONS).map(|(reason, indices)| match indices.is_empty() {
            true => reason,
            false => format!("{reason} (in {})", fold::names(indices)),
        });
    described.collect::<Vec<_>>().join("; ")
}

/// An exception's type and its innermost reason.
fn reason(cause: &Datum) -> String {
    let chain = std::iter::successors(Some(cause), |cause| cause.find("caused_by"));
    let innermost = chain.filter_map(|cause| cause.at("reason").text().lines().next()).last();
    clip_to_bytes(
        format!("{}{}", cause.at("type").text(), innermost.map(|reason| format!(": {reason}")).unwrap_or_default()),
        300,
    )
}
