//! Signature Version 4, checked by working the signature out again from what a mock received.
//! Every client here that sends has a provider of its own, so AWS's default chain never runs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, future};
use aws_lc_rs::{digest, hmac};
use es7::client::AwsSigV4;
use es7::{Input, api};
use serde_json::json;
use testbed::mock::{Mock, Reply, Request};

use crate::support::*;

/// Gives `key0`, `key1` and so on, each valid for this long.
#[derive(Debug)]
struct Expiring(Duration, AtomicUsize);

impl ProvideCredentials for Expiring {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        let (id, expiry) = (format!("key{}", self.1.fetch_add(1, Ordering::SeqCst)), SystemTime::now() + self.0);
        future::ProvideCredentials::ready(Ok(Credentials::new(
            id,
            "secret",
            Some("session".into()),
            Some(expiry),
            "test",
        )))
    }
}

fn signer(lifetime: u64) -> AwsSigV4 {
    AwsSigV4::new("eu-west-1").credentials(Expiring(Duration::from_secs(lifetime), AtomicUsize::new(0)))
}

fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(digest::digest(&digest::SHA256, bytes.as_ref()))
}

#[track_caller]
fn assert_signed(request: &Request, key: &str, service: &str) {
    let names = ["host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token"];
    let headers: String = names.iter().map(|name| format!("{name}:{}\n", request.header(name).unwrap())).collect();
    let (names, time, body) = (names.join(";"), request.header("x-amz-date").unwrap(), sha256(&request.body));
    let strict = |text: &str| text.replace('*', "%2A").replace(',', "%2C");
    let path = strict(&request.path().replace('%', "%25"));
    let mut query: Vec<_> = request.target.split(['?', '&']).skip(1).map(strict).collect();
    query.sort();
    let canonical = [&request.method, &path, &query.join("&"), &headers, &names, &body].map(String::as_str).join("\n");
    let scope = format!("{}/eu-west-1/{service}/aws4_request", &time[..8]);
    let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(canonical));
    let signature = scope.split('/').chain([&*text]).fold(b"AWS4secret".to_vec(), |key, part| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
    });
    let expected =
        format!("AWS4-HMAC-SHA256 Credential={key}/{scope}, SignedHeaders={names}, Signature={}", hex(signature));
    assert_eq!(
        (request.header("authorization"), request.header("x-amz-content-sha256")),
        (Some(&*expected), Some(&*body))
    );
}

#[tokio::test]
async fn the_final_bytes_are_signed_with_cached_credentials() {
    for (signer, service) in [(signer(3600), "es"), (signer(3600).serverless(), "aoss")] {
        let mock = counter();
        let es = hasty(&format!("{}/es", mock.url())).aws_sigv4(signer).gzip(true).build().unwrap();
        api::search()
            .index("a*,b")
            .size(1)
            .q("a b+c*")
            .body(&json!({}))
            .header("x-hop", "1")
            .send_raw(&es)
            .await
            .unwrap();
        api::get("a", "b/c d").send_raw(&es).await.unwrap();
        count(&es.with_authorization(None)).await.unwrap();
        let seen = mock.requests();
        assert_signed(&seen[0], "key0", service);
        assert_signed(&seen[1], "key0", service);
        assert!(seen[2].headers.iter().all(|(name, _)| name != "authorization" && !name.starts_with("x-amz")));
    }
}

#[tokio::test]
async fn a_retry_is_signed_anew_and_credentials_near_their_end_are_renewed() {
    let mock = Mock::sequence([Reply::status(429), counted()]);
    count(&hasty(mock.url()).aws_sigv4(signer(5)).build().unwrap()).await.unwrap();
    assert_signed(&mock.requests()[0], "key0", "es");
    assert_signed(&mock.requests()[1], "key1", "es");
}

#[test]
fn the_variables_are_checked_without_asking_for_credentials() {
    let with = |region, service| {
        configured(&[("ES_HOST", "https://node.test"), ("ES_AWS_REGION", region), ("ES_AWS_SERVICE", service)])
    };
    assert!(with("eu-west-1", "AOSS").unwrap().has_credentials());
    assert_says(with("eu-west-1", "s3").unwrap_err(), &["ES_AWS_SERVICE"]);
    assert_says(with("eu/west", "es").unwrap_err(), &["ES_AWS_REGION"]);
}
