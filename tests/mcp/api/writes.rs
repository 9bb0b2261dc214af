//! No endpoint that writes can be reached, by name or by any spelling of its path.

use std::collections::BTreeSet;

use es7::catalog::ENDPOINTS;
use es7::client::{Effect, Endpoint, Method, Route};
use serde_json::{Map, Value, json};
use testbed::mock::{Mock, Reply};

use super::{path, post, session};
use crate::fixtures;
use crate::session::assert_has;

fn endpoints(are_reads: bool) -> impl Iterator<Item = &'static Endpoint> {
    ENDPOINTS.iter().copied().filter(move |endpoint| (endpoint.effect == Effect::Read) == are_reads)
}

fn word(method: &Method) -> String {
    format!("{method:?}").to_uppercase()
}

fn filled(route: &Route) -> String {
    route.parts().fold(route.template.to_owned(), |path, part| path.replace(&format!("{{{part}}}"), "1"))
}

/// How many words the route has, if the path fits it. To a 7.x node `_doc` is a type like any other.
fn fit(route: &Route, path: &str) -> Option<usize> {
    let (own, given): (Vec<_>, Vec<_>) = (route.template.split('/').collect(), path.split('/').collect());
    let fits =
        own.len() == given.len() && own.iter().zip(&given).all(|(own, given)| own.starts_with('{') || own == given);
    fits.then(|| own.iter().filter(|own| !own.starts_with('{') && **own != "_doc").count())
}

/// Stricter than a node's routing: a read must fit each request with more of its words than any write does.
fn assert_only_reads(mock: &Mock) {
    for request in mock.requests() {
        let best = |are_reads| {
            let routes = endpoints(are_reads).flat_map(|endpoint| endpoint.routes);
            let offered = routes.filter(|route| route.methods.iter().any(|method| word(method) == request.method));
            offered.filter_map(|route| fit(route, request.path())).max()
        };
        assert!(best(true) > best(false), "{} {} may write", request.method, request.target);
    }
}

#[test]
fn refuses_every_write_by_name_and_by_each_spelling_of_its_path() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    let routes = || endpoints(false).flat_map(|endpoint| endpoint.routes);
    for endpoint in endpoints(false) {
        for name in [endpoint.name.to_owned(), endpoint.name.to_uppercase()] {
            assert_has(&session.error("call_api", json!({"endpoint": name})), &[endpoint.name, "only reads"]);
        }
    }
    for (route, method) in routes().flat_map(|route| route.methods.iter().map(move |method| (route, method))) {
        assert_has(&session.error("call_api", path(format!("{} {}", word(method), filled(route)))), &["only reads"]);
    }
    assert_eq!(mock.requests().len(), 0);

    // Without a method, many of these paths name a read as well.
    for plain in routes().map(filled).collect::<BTreeSet<_>>() {
        for spelling in [
            format!("{plain}/"),
            format!("{plain}?pretty"),
            format!("{plain}#/_search"),
            format!("/{plain}"),
            format!("/_cat/..{plain}"),
            format!("/_cat/%2e%2e{plain}"),
            format!("/_alias/..{}", plain.replace('/', "%2F")),
            format!("/_alias/..{}", plain.replace('/', "\\")),
            plain.replace('_', "%5F"),
            plain.replace('_', "%255F"),
            plain.to_uppercase(),
            plain,
        ] {
            session.call("call_api", path(spelling));
        }
    }
    assert!(mock.requests().len() > 100);
    assert_only_reads(&mock);
}

#[test]
fn no_part_of_a_read_leads_to_a_write() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    let writes: Vec<Vec<_>> = endpoints(false)
        .flat_map(|endpoint| endpoint.routes)
        .map(|route| route.template.split('/').collect())
        .collect();
    for (endpoint, route) in
        endpoints(true).flat_map(|endpoint| endpoint.routes.iter().map(move |route| (endpoint, route)))
    {
        let own: Vec<_> = route.template.split('/').collect();
        let overlays = writes.iter().filter(|write| {
            write.len() == own.len()
                && own.iter().zip(*write).all(|(a, b)| a == b || a.starts_with('{') || b.starts_with('{'))
        });
        for write in overlays {
            let parts = own.iter().zip(write).filter(|(own, _)| own.starts_with('{'));
            let params: Map<_, _> = parts
                .map(|(own, word)| {
                    (own.trim_matches(['{', '}']).to_owned(), json!(if word.starts_with('{') { "1" } else { word }))
                })
                .collect();
            let body = if endpoint.body.is_some() { json!({"a": 1}) } else { Value::Null };
            session.call("call_api", json!({"endpoint": endpoint.name, "params": params, "body": body}));
        }
    }
    assert!(mock.requests().len() > 100);
    assert_only_reads(&mock);
}

#[test]
fn refuses_the_arguments_that_make_a_read_write() {
    let mock = Mock::sequence([Reply::ok(json!({}))]);
    let mut session = session(mock.url());
    for arguments in [
        path("/a/_doc/1?refresh"),
        path("/a/_disk_usage?flush=true"),
        path("DELETE /_search/scroll"),
        path("DELETE /_search/scroll/_all"),
        post("DELETE /_search/scroll", json!({"scroll_id": ["_all"]})),
    ] {
        assert_has(&session.error("call_api", arguments), &["may only read"]);
    }
    assert_eq!(mock.requests().len(), 0);
}

#[test]
fn no_read_creates_an_index_where_the_cluster_lacks_its_endpoint() {
    for target in testbed::targets() {
        let (mut session, ghost) = (session(target.url()), target.name("api-ghost"));
        for endpoint in endpoints(true).filter(|endpoint| endpoint.body.is_some()) {
            for route in endpoint.routes.iter().filter(|route| route.template.starts_with("/{index}")) {
                let path = filled(route).replacen('1', &ghost, 1);
                session.call("call_api", post(&path, json!({"size": 1})));
                assert!(!fixtures::exists(target, &ghost), "{path}");
            }
        }
    }
}
