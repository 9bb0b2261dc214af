//! Credentials, proxies and Cloud IDs.

use base64::prelude::{BASE64_STANDARD, Engine};
use es7::{Client, ClientBuilder, Input, api};
use http::HeaderValue;
use serde_json::json;
use testbed::mock::{Mock, Reply};
use testbed::{ADMIN, READER};

use crate::support::*;

async fn user(es: &Client) -> es7::Result<String> {
    Ok(api::security::authenticate().send(es).await?["username"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn a_real_node_takes_every_kind_of_credentials() {
    let cluster = testbed::shared_secured();
    let key = cluster.ok("POST", "/_security/api_key", json!({"name": "test"}));
    let key = format!("{}:{}", key["id"].as_str().unwrap(), key["api_key"].as_str().unwrap());
    let token = cluster.ok("POST", "/_security/oauth2/token", json!({"grant_type": "client_credentials"}));
    let (host, encoded, with_login) =
        (("ES_HOST", &*cluster.urls()[0]), BASE64_STANDARD.encode(&key), cluster.url_as(ADMIN));
    let settings: [&[_]; 5] = [
        &[host, ("ES_API_KEY", &key)],
        &[host, ("ES_API_KEY", &encoded), ("ES_USERNAME", READER.name), ("ES_PASSWORD", READER.password)],
        &[host, ("ES_BEARER_TOKEN", token["access_token"].as_str().unwrap())],
        &[("ES_HOST", &cluster.url_as(READER)), ("ES_USERNAME", ADMIN.name), ("ES_PASSWORD", ADMIN.password)],
        &[("ES_HOST", &with_login)],
    ];
    for pairs in settings {
        let es = configured(pairs).unwrap();
        assert!(es.has_credentials());
        assert_eq!(user(&es).await.unwrap(), ADMIN.name);
    }
    let anonymous = configured(&[host]).unwrap();
    assert_eq!((anonymous.has_credentials(), user(&anonymous).await.unwrap_err().status()), (false, Some(401)));
}

#[tokio::test]
async fn another_caller_shares_the_sockets_and_never_the_credentials() {
    let mock = counter();
    for builder in [hasty(mock.url()).api_key("own"), hasty(mock.url()).header("Authorization", "ApiKey own")] {
        let (es, before) = (builder.build().unwrap(), mock.requests().len());
        let (other, nobody) =
            (es.with_authorization(Some(HeaderValue::from_static("Bearer other"))), es.with_authorization(None));
        for caller in [&es, &other, &nobody] {
            count(caller).await.unwrap();
        }
        let seen = &mock.requests()[before..];
        let sent: Vec<_> = seen.iter().map(|request| request.header("authorization")).collect();
        assert_eq!(sent, [Some("ApiKey own"), Some("Bearer other"), None]);
        assert!(seen.iter().all(|request| request.connection == seen[0].connection));
        assert!(other.has_credentials() && !nobody.has_credentials());
    }
}

#[tokio::test]
async fn credentials_in_a_url_are_decoded() {
    let mock = counter();
    count(&client(&mock.url().replace("//", "//us%40er:p%2C%2F%3Aw@"))).await.unwrap();
    let expected = format!("Basic {}", BASE64_STANDARD.encode("us@er:p,/:w"));
    assert_eq!(mock.requests()[0].header("authorization"), Some(&*expected));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = counter();
    let mock = Mock::sequence([Reply::status(307).header("location", format!("{}/login?token=hush", elsewhere.url()))]);
    let error = count(&hasty(mock.url()).api_key("key").build().unwrap()).await.unwrap_err();
    assert_says(&error, &["HTTP 307", "redirect", elsewhere.url()]);
    assert!(elsewhere.connections() == 0 && !error.to_string().contains("hush"));
}

#[tokio::test]
async fn no_secret_shows_in_debug_errors_or_logs() {
    let (closed, log) = (ClosedPort::new(), Log::start());
    let echo = Mock::start(|request| Reply::text(502, &format!("{:?}", request.headers)));
    let mut shown = String::new();
    for url in [closed.url(), echo.url().to_owned()] {
        let with_login = url.replace("//", "//user:hush@");
        let builders = [
            hasty(&with_login),
            hasty(&url).api_key("hush"),
            hasty(&url).bearer_token("hush").header("x-key", "hush"),
            hasty(&url).proxy(&with_login),
            ClientBuilder::default().dashboards(&with_login).max_retries(0),
        ];
        for builder in builders {
            shown += &format!("{builder:?}");
            let (es, call) =
                (builder.build().unwrap(), api::count().header("x-key", "hush").body(&json!({"key": "hush"})));
            shown += &format!("{es:?} {call:?}");
            let error = call.send(&es).await.unwrap_err();
            shown += &format!("{error} {error:?} {:?}", error.api());
        }
    }
    for url in [
        "user:hush@node",
        "http://user:hush/x@node",
        "http://user:1/hush@node",
        "http://u:hush,hush@node",
        "http://node?key=hush",
    ] {
        shown += &format!("{:?}", Client::new(url).unwrap_err());
    }
    shown += &format!("{:?}", hasty(echo.url()).api_key("hu\nsh hush").build().unwrap_err());
    let issuer = Mock::sequence([Reply::ok(json!({"api_key": "hush"})).header("set-cookie", "sid=hush")]);
    shown += &format!("{:?}", api::security::create_api_key().send_raw(&client(issuer.url())).await.unwrap());
    shown += &log.text();
    assert_says(&shown, &["sending again"]);
    assert!(!shown.contains("hush") && !shown.contains(&BASE64_STANDARD.encode("user:hush")), "{shown}");
}

#[tokio::test]
async fn a_proxy_gets_the_whole_url_and_its_own_credentials() {
    let (proxy, node) = (counter(), ClosedPort::new());
    let es = configured(&[("ES_HOST", &node.url()), ("ES_PROXY", &proxy.url().replace("//", "//a:b@"))]).unwrap();
    count(&es).await.unwrap();
    let request = &proxy.requests()[0];
    assert_eq!(request.target, format!("{}/_count", node.url()));
    assert_eq!((request.header("proxy-authorization"), request.header("authorization")), (Some("Basic YTpi"), None));
}

#[test]
fn a_cloud_id_gives_one_port() {
    let url = |plain: &str| {
        configured(&[("ES_CLOUD_ID", &format!("x:{}", BASE64_STANDARD.encode(plain)))])
            .map(|es| es.node_urls().concat())
    };
    assert_eq!(url("example.test:9243$es$kb").unwrap(), "https://es.example.test:9243");
    assert_eq!(url("example.test$es:9243$kb").unwrap(), "https://es.example.test:9243");
    assert_eq!(url("example.test$es$kb:9243").unwrap(), "https://es.example.test");
    for malformed in ["example.test", "example.test$$kb", "example.test:x$es", "example.test$a@b/$kb"] {
        assert_says(url(malformed).unwrap_err(), &["ES_CLOUD_ID: not a Cloud ID"]);
    }
}
