//! Retries, several nodes and sniffing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use es7::{Client, Error, Input, api};
use serde_json::{Value, json};
use testbed::mock::{Mock, Reply};

use crate::support::*;

fn rejected() -> Reply {
    Reply::error(429, "es_rejected_execution_exception", "the queue is full")
}

fn no_verdicts() -> [Reply; 6] {
    let disconnected = Reply::error(500, "node_disconnected_exception", "gone");
    [Reply::hang_up(), counted().cut_off(3), Reply::status(502), Reply::status(503), Reply::status(504), disconnected]
}

async fn write(es: &Client) -> es7::Result<()> {
    api::index("a").body(&json!({})).send_raw(es).await.map(drop)
}

#[tokio::test]
async fn a_write_that_may_have_been_applied_is_never_resent() {
    for reply in no_verdicts().into_iter().chain([500, 524].map(Reply::status)) {
        let (first, second) = (Mock::sequence([reply]), counter());
        let error = write(&client(&format!("{},{}", first.url(), second.url()))).await.unwrap_err();
        assert!(error.is_outcome_unknown() && error.to_string().starts_with("outcome unknown"), "{error}");
        assert_eq!((first.requests().len(), second.requests().len()), (1, 0));
    }
    let mock = Mock::sequence([Reply::hang()]);
    let slow = api::index("a").body(&json!({})).request_timeout(Duration::from_millis(100));
    assert!(slow.send(&client(mock.url())).await.unwrap_err().is_outcome_unknown());
    assert_eq!(mock.wait_for_requests(1).len(), 1);
}

#[tokio::test]
async fn a_read_is_resent_unless_it_moves_a_cursor() {
    for reply in no_verdicts().into_iter().chain([rejected()]) {
        let mock = Mock::sequence([reply.clone(), reply.clone(), counted()]);
        assert_eq!(count(&client(mock.url())).await.unwrap(), 3);

        let mock = Mock::sequence([reply, counted()]);
        let error = api::scroll().scroll_id("a").send::<Value>(&client(mock.url())).await.unwrap_err();
        assert!(!error.is_outcome_unknown() && mock.requests().len() == 1);
    }
}

#[tokio::test]
async fn a_rejected_write_is_resent_only_if_all_of_it_was_rejected() {
    let mock = Mock::sequence([rejected(), counted(), rejected()]);
    let es = client(mock.url());
    write(&es).await.unwrap();
    assert_eq!(api::reindex().body(&json!({})).send(&es).await.unwrap_err().status(), Some(429));
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn retries_end_at_the_limit_and_a_mistake_gets_none() {
    for (reply, retries, attempts) in
        [(rejected(), "2", 3), (rejected(), "0", 1), (Reply::status(400), "2", 1), (Reply::status(500), "2", 1)]
    {
        let mock = Mock::sequence([reply]);
        count(&configured(&[("ES_HOST", mock.url()), ("ES_MAX_RETRIES", retries)]).unwrap()).await.unwrap_err();
        assert_eq!(mock.requests().len(), attempts);
    }
}

#[tokio::test]
async fn retry_after_is_waited_for_unless_it_is_too_long() {
    let mock = Mock::sequence([rejected().header("retry-after", 1), counted()]);
    let started = Instant::now();
    count(&client(mock.url())).await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));

    for wait in ["3600", "18446744073709551615", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let mock = Mock::sequence([rejected().header("retry-after", wait), counted()]);
        let error = count(&client(mock.url())).await.unwrap_err();
        assert!(error.api().unwrap().retry_after >= Some(Duration::from_secs(3600)));
    }
}

#[tokio::test]
async fn the_total_timeout_covers_all_attempts() {
    let mock = Mock::sequence([rejected().header("retry-after", 20), Reply::hang()]);
    let es = hasty(mock.url()).total_timeout(Duration::from_secs(1)).build().unwrap();
    assert_eq!(count(&es).await.unwrap_err().status(), Some(429));
    assert!(matches!(count(&es).await, Err(Error::Timeout(after)) if after <= Duration::from_secs(1)));
}

#[tokio::test]
async fn a_read_that_timed_out_goes_to_another_node_but_not_to_the_same() {
    let (slow, quick) = (Mock::sequence([Reply::hang()]), counter());
    let within = |urls: &str| hasty(urls).timeout(Duration::from_secs(1)).build().unwrap();
    assert_eq!(count(&within(&format!("{},{}", slow.url(), quick.url()))).await.unwrap(), 3);
    assert!(matches!(count(&within(slow.url())).await, Err(Error::Timeout(_))));
    assert_eq!(slow.requests().len(), 2);
}

#[tokio::test]
async fn nodes_take_turns_and_dead_ones_are_passed_over_even_by_writes() {
    let (closed, nodes) = ([(); 5].map(|()| ClosedPort::new()), [counter(), counter()]);
    let urls: Vec<_> =
        closed.iter().map(ClosedPort::url).chain(nodes.iter().map(|node| node.url().to_owned())).collect();
    let es = configured(&[("ES_HOST", &urls.join(" , "))]).unwrap();
    for _ in 0..20 {
        write(&es).await.unwrap();
    }
    assert_eq!(nodes.map(|node| node.requests().len()), [10, 10]);

    let error = write(&client(&closed[0].url())).await.unwrap_err();
    assert!(matches!(&error, Error::Connection { node, .. } if *node == closed[0].url()), "{error}");
}

#[tokio::test]
async fn dead_nodes_are_tried_again() {
    let is_up = Arc::new(AtomicBool::new(false));
    let nodes = [is_up.clone(), is_up.clone()]
        .map(|is_up| Mock::start(move |_| if is_up.load(Ordering::SeqCst) { counted() } else { Reply::hang_up() }));
    let es = hasty(&format!("{},{}", nodes[0].url(), nodes[1].url())).max_retries(0).build().unwrap();
    for _ in 0..4 {
        count(&es).await.unwrap_err();
    }
    is_up.store(true, Ordering::SeqCst);
    let before = nodes.each_ref().map(|node| node.requests().len());
    eventually("both nodes are in use again", async || {
        count(&es).await.expect("with all nodes marked dead, one is still tried");
        nodes.iter().zip(before).all(|(node, before)| node.requests().len() > before + 3)
    })
    .await;
}

#[tokio::test]
async fn sniffing_keeps_the_seed_and_skips_incomplete_nodes() {
    let (closed, other) = (ClosedPort::new(), counter());
    let named = closed.url().replace("http://", "localhost/");
    let listing = json!({"nodes": {
        "a": {"http": {"publish_address": named}},
        "b": {"roles": ["data"]},
        "c": {"roles": ["data", "master"], "http": {"publish_address": other.address().to_string()}},
        "d": {"roles": ["master"], "http": {"publish_address": closed.url().replace("http://", "")}},
        "e": {"http": {"publish_address": "no port"}},
    }});
    let seed = Mock::start(
        move |request| if request.path() == "/_nodes/http" { Reply::ok(listing.clone()) } else { counted() },
    );
    count(&client(seed.url())).await.unwrap();
    assert_eq!(seed.requests().len(), 1, "sniffing is off by default");

    let es = configured(&[("ES_HOST", seed.url()), ("ES_SNIFF_INTERVAL", "600000")]).unwrap();
    eventually("a discovered node is used", async || count(&es).await.unwrap() == 3 && !other.requests().is_empty())
        .await;
    assert_eq!(es.node_urls(), [seed.url(), &closed.url().replace("127.0.0.1", "localhost"), other.url()]);
}
