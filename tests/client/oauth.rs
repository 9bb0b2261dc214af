//! OAuth2 client credentials, against a mock identity provider.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use es7::{Client, Error};
use futures_util::future::join_all;
use serde_json::json;
use testbed::mock::{Mock, Reply};

use crate::support::*;

fn provider(expires_in: f64) -> Mock {
    Mock::start(move |request| {
        let token =
            json!({"access_token": format!("t{}", request.number), "token_type": "BEARER", "expires_in": expires_in});
        Reply::ok(token).after(Duration::from_millis(20))
    })
}

fn with_oauth(node: &Mock, provider: &Mock, more: &[(&str, &str)]) -> Client {
    let base = [
        ("ES_HOST", node.url()),
        ("ES_API_KEY", "unused"),
        ("ES_OAUTH_TOKEN_URL", provider.url()),
        ("ES_OAUTH_CLIENT_ID", "my:id"),
        ("ES_OAUTH_CLIENT_SECRET", " hush&more\n"),
    ];
    configured(&[&base, more].concat()).unwrap()
}

#[tokio::test]
async fn concurrent_calls_share_one_token() {
    let (node, provider) = (counter(), provider(1e30));
    let es = with_oauth(&node, &provider, &[("ES_OAUTH_SCOPE", "a b"), ("ES_OAUTH_AUDIENCE", "es")]);
    assert_eq!(provider.connections(), 0);
    assert!(join_all((0..8).map(|_| count(&es))).await.iter().all(Result::is_ok));
    count(&es).await.unwrap();
    let [asked] = &provider.requests()[..] else { panic!("not one fetch") };
    assert_eq!(
        asked.text(),
        "grant_type=client_credentials&scope=a%20b&audience=es&client_id=my%3Aid&client_secret=hush%26more"
    );
    assert_eq!((asked.header("accept"), asked.header("authorization")), (Some("application/json"), None));
    assert!(node.requests().iter().all(|request| request.header("authorization") == Some("Bearer t0")));
}

#[tokio::test]
async fn a_token_is_renewed_and_the_secret_may_come_from_a_file_and_go_in_a_header() {
    let (node, provider, file) = (counter(), provider(0.001), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "\u{feff}from file\r\n").unwrap();
    let more = [("ES_OAUTH_AUTH_STYLE", "Basic"), ("ES_OAUTH_CLIENT_SECRET_FILE", file.path().to_str().unwrap())];
    let es = with_oauth(&node, &provider, &more);
    count(&es).await.unwrap();
    count(&es).await.unwrap();
    assert_eq!(node.requests()[1].header("authorization"), Some("Bearer t1"));
    let (asked, expected) =
        (&provider.requests()[0], format!("Basic {}", BASE64_STANDARD.encode("my%3Aid:from%20file")));
    assert_eq!((asked.text(), asked.header("authorization")), ("grant_type=client_credentials", Some(&*expected)));
}

#[tokio::test]
async fn without_a_token_nothing_is_sent_and_the_error_holds_no_secret() {
    let refusal = json!({"error": "invalid_client", "error_description": "hush&more is wrong", "debug": "hush"});
    let replies = [
        (Reply::json(401, refusal), "HTTP 401, invalid_client, … is wrong"),
        (Reply::ok(json!({"access_token": ""})), "`access_token`"),
        (Reply::ok(json!({"access_token": "hush", "token_type": "mac"})), "`token_type`"),
        (Reply::text(302, "hush").header("location", "/elsewhere"), "HTTP 302"),
    ];
    for (reply, told) in replies {
        let (node, provider) = (counter(), Mock::sequence([reply.after(Duration::from_millis(20))]));
        let es = with_oauth(&node, &provider, &[]);
        for error in join_all([count(&es), count(&es)]).await.into_iter().map(Result::unwrap_err) {
            assert_says(&error, &[provider.url(), told]);
            assert!(matches!(error, Error::Credentials(_)) && !format!("{error:?}").contains("hush"));
        }
        assert_eq!((node.connections(), provider.requests().len()), (0, 1));
    }
}

#[tokio::test]
async fn a_refused_token_is_explained_and_not_retried() {
    let challenge = r#"Bearer realm="es", error="insufficient_scope", scope="logs:read""#;
    let node = Mock::sequence([Reply::error(401, "security_exception", "no").header("www-authenticate", challenge)]);
    let error = count(&with_oauth(&node, &provider(300.0), &[])).await.unwrap_err();
    assert_says(error, &["HTTP 401", "insufficient_scope", "logs:read"]);
    assert_eq!(node.requests().len(), 1);
}

#[tokio::test]
async fn a_secret_that_goes_in_the_clear_never_passes_a_proxy() {
    let (node, provider, proxy) = (counter(), provider(60.0), counter());
    count(&with_oauth(&node, &provider, &[("ES_PROXY", proxy.url())])).await.unwrap();
    let [passed] = &proxy.requests()[..] else { panic!("not one request") };
    assert_eq!((passed.text(), passed.header("authorization")), ("", Some("Bearer t0")));
}
