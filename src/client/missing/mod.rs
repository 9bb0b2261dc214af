//! Telling that a cluster lacks an endpoint.
//!
//! Elasticsearch 7 routes an unknown path to whatever else fits it, mostly `/{index}/{type}/{id}`,
//! and so reports a missing endpoint as one of many unrelated errors.

mod advice;

use std::fmt::Write;

use serde::Deserialize;

use super::{ApiError, Effect, Endpoint, Method, Prepared};

const BODY_REQUIRED: &str = "request body is required";

/// Whether a refusal is one of the ways in which a cluster shows that it lacks the endpoint.
pub(super) fn is_shown_by(error: &ApiError, endpoint: &Endpoint, sent: &Prepared) -> bool {
    let cause = error.cause.root();
    let reason = cause.reason.as_deref().unwrap_or_default();
    let is_unrouted =
        ["no handler found for uri", "Incorrect HTTP method for uri"].map(|start| reason.starts_with(start));
    if cause.kind.is_empty() && is_unrouted.contains(&true) {
        return true;
    }
    if endpoint.needs().is_none() {
        return false;
    }
    let own_word = |position: usize| sent.route.template.split('/').nth(position).filter(|word| word.starts_with('_'));
    let names = |word: Option<&str>| word.is_some_and(|word| reason.contains(&format!("[{word}]")));
    match (error.status, cause.kind.as_str()) {
        (405, _) => sent.method == Method::Head,
        (_, "invalid_index_name_exception" | "index_not_found_exception") => names(own_word(1)),
        (_, "invalid_type_name_exception") => names(own_word(2)),
        (400, "parse_exception") => reason == BODY_REQUIRED && !endpoint.body_required,
        (400, "illegal_argument_exception") => {
            let is_second_type =
                own_word(2).is_some_and(|word| reason.contains("than 1 type") && reason.contains(word));
            is_second_type || (fits_document_route(sent) && refuses_own_parameter(reason, endpoint))
        }
        (403, "security_exception") => {
            let is_write = endpoint.effect == Effect::Read && reason.starts_with("action [indices:data/write/");
            // A path that starts with a word such as `_plugins` stores no document, whatever its effect.
            let is_stored = own_word(1).is_some() && reason.starts_with("action [indices:data/write/index]");
            is_write || is_stored || reason.starts_with("action [indices:data/read/get]")
        }
        (404, "") => own_word(2).is_some() && own_word(2) == document_type(error).as_deref(),
        _ => false,
    }
}

/// Whether the reason says that a parameter is unknown which the endpoint has always had.
fn refuses_own_parameter(reason: &str, endpoint: &Endpoint) -> bool {
    let Some((_, listed)) = reason.split_once("contains unrecognized parameter") else { return false };
    let first = listed.split(['[', ']']).nth(1).and_then(|name| endpoint.param(name));
    first.is_some_and(|param| param.since.is_none())
}

fn document_type(error: &ApiError) -> Option<String> {
    #[derive(Deserialize)]
    struct Typed {
        _type: String,
    }
    serde_json::from_slice::<Typed>(&error.body).ok().map(|typed| typed._type)
}

fn fits_document_route(request: &Prepared) -> bool {
    request.route.template.matches('/').count() <= 3
}

/// For a read that a cluster without its endpoint would store as a document, creating the index on
/// the way: the same call in a form that every cluster refuses, each for its own reason.
pub(super) fn harmless_trial(endpoint: &Endpoint, request: &Prepared) -> Option<Prepared> {
    let is_at_risk = endpoint.effect == Effect::Read
        && request.method == Method::Post
        && request.body.is_some()
        && request.route.template.starts_with("/{")
        && fits_document_route(request)
        && endpoint.needs().is_some();
    is_at_risk.then(|| {
        let path = request.target.split('?').next().unwrap_or_default();
        Prepared { target: format!("{path}?es7_checks_that_this_endpoint_exists"), body: None, ..request.clone() }
    })
}

/// Whether the refusal of a [`harmless_trial`] came from the handler that stores documents.
pub(super) fn is_shown_by_trial(error: &ApiError) -> bool {
    error.cause.reason.as_deref() == Some(BODY_REQUIRED)
}

pub(super) fn message(endpoint: &Endpoint, cluster: Option<&str>, reply: &ApiError) -> String {
    let cluster = cluster.map(|cluster| format!(" ({cluster})")).unwrap_or_default();
    let mut message = format!("this cluster{cluster} lacks the endpoint {}", endpoint.name);
    match endpoint.needs() {
        Some(needs) => _ = write!(message, ", which needs {needs}"),
        // Every cluster has some form of it, so the cluster's words say which form is missing.
        None => _ = write!(message, " in this form ({reply})"),
    }
    if let Some(alternative) = endpoint.alternative() {
        _ = write!(message, "; instead, {alternative}");
    }
    message
}
