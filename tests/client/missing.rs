//! Endpoints that a cluster lacks.

use es7::{Error, Input, Request, api};
use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::{Product, READER, Server, Target, Version};

use crate::support::*;

/// Calls on a missing index, each with whether this cluster has its endpoint.
fn calls(target: &Target, ghost: &str) -> Vec<(Request, bool)> {
    let is_opensearch = target.product() == Product::OpenSearch;
    let from = |minor| target.version() >= Version(7, minor, 0);
    let body = json!({"field": "a"});
    vec![
        (api::terms_enum(ghost).body(&body).into(), from(14)),
        (api::open_point_in_time(ghost, "1m").into(), from(10)),
        (api::opensearch::create_pit(ghost, "1m").into(), is_opensearch),
        (api::indices::get_index_template().name(ghost).into(), from(8) || is_opensearch),
        (api::indices::exists_index_template(ghost).into(), from(8) || is_opensearch),
        (api::indices::resolve_index(ghost).into(), from(9) || is_opensearch),
        (api::indices::resolve_index(ghost).param("expand_wildcards", "open").into(), from(9) || is_opensearch),
        (api::search_template().index(ghost).body(&json!({"source": "{}"})).into(), true),
        (api::eql::search(ghost).body(&body).into(), false),
        (api::async_search::submit().index(ghost).body(&body).into(), false),
        (api::async_search::get("id").into(), false),
        (api::graph::explore(ghost).body(&body).into(), false),
        (api::rollup::rollup_search(ghost).body(&body).into(), false),
        (api::sql::query().format("json").body(&body).into(), false),
        (api::ilm::get_lifecycle().into(), false),
        (api::ilm::stop().into(), false),
        (api::ml::get_jobs().job_id("a").into(), false),
        (api::watcher::stats().into(), false),
        (api::opensearch::ppl().body(&body).into(), false),
        (api::opensearch::get_alerts().into(), false),
        (api::opensearch::explain_ism().index(ghost).into(), false),
    ]
}

#[tokio::test]
async fn every_way_of_lacking_an_endpoint_is_told_and_no_read_creates_an_index() {
    for target in testbed::targets() {
        let (es, ghost) = (client(target.url()), target.name("ghost"));
        // A cluster that takes a call for a document's answers differently once the index exists.
        for index in [&ghost, &numbered(target, 1)] {
            let mut wrong = Vec::new();
            for (request, is_there) in calls(target, index) {
                let name = request.endpoint().name;
                let result = es.send(request).await;
                if matches!(result, Err(Error::MissingEndpoint { .. })) == is_there {
                    wrong.push(format!("{name}: {:?}", result.map(|reply| reply.status)));
                }
            }
            assert!(wrong.is_empty(), "{target}, {index}: {wrong:#?}");
        }
        let as_a_get = api::ilm::explain_lifecycle(numbered(target, 1)).send(&es).await;
        assert!(matches!(as_a_get, Err(Error::MissingEndpoint { .. })), "{target}: {as_a_get:?}");
        assert_eq!(target.request("HEAD", &ghost, None).0, 404, "{target}");
    }
}

#[tokio::test]
async fn the_message_names_the_cluster_the_need_and_the_alternative() {
    let target = testbed::shared(Server::Es7_10);
    let error = api::terms_enum(target.name("a")).body(&json!({})).send(&client(target.url())).await.unwrap_err();
    assert_says(&error, &["(Elasticsearch 7.10.2) lacks the endpoint terms_enum", "7.14", "terms aggregation"]);
    assert_eq!(error.status(), None);
}

#[tokio::test]
async fn a_user_who_may_only_read_is_told_without_the_version() {
    let cluster = testbed::shared_secured();
    let (es, body) = (client(&cluster.url_as(READER)), json!({"query": "a"}));
    let calls: [Request; 3] = [
        api::eql::search(cluster.name("a")).body(&body).into(),
        api::opensearch::sql().body(&body).into(),
        api::opensearch::ppl().body(&body).into(),
    ];
    for call in calls {
        let error = es.send(call).await.unwrap_err();
        assert!(matches!(error, Error::MissingEndpoint { cluster: None, .. }), "{error}");
    }
}

#[tokio::test]
async fn an_endpoint_is_confirmed_once_and_the_version_is_not_asked_for() {
    let mock = Mock::start(|request| match request.body.is_empty() {
        true => Reply::error(400, "parse_exception", "request body or source parameter is required"),
        false => Reply::ok(json!({"terms": []})),
    });
    let es = client(mock.url());
    for _ in 0..3 {
        api::terms_enum("a").body(&json!({})).send(&es).await.unwrap();
    }
    assert_eq!(mock.requests().len(), 4);
}

#[tokio::test]
async fn a_gateways_405_or_an_unknown_parameter_is_no_missing_endpoint() {
    let mock = Mock::sequence([Reply::text(405, "Not Allowed")]);
    assert_eq!(
        api::indices::delete_index_template("a").send(&client(mock.url())).await.unwrap_err().status(),
        Some(405)
    );
    for target in testbed::targets() {
        let error = api::count().param("nope", 1).send(&client(target.url())).await.unwrap_err();
        assert_eq!(error.status(), Some(400));
    }
}
