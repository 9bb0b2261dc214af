//! The task helper.

use es7::helpers::RunningTask;
use es7::{Error, api};
use serde_json::json;
use testbed::mock::{Mock, Reply};

use crate::support::*;

#[tokio::test]
async fn a_task_tells_its_progress_and_its_result() {
    for target in testbed::targets() {
        let (es, from, to) = (client(target.url()), numbered(target, 30), target.name("copy"));
        let copy = api::reindex().body(&json!({"source": {"index": from, "size": 10}, "dest": {"index": to}}));
        // Slow enough to stand still after its first batch, until that has been seen.
        let task = RunningTask::start(&es, copy.requests_per_second(0.01)).await.unwrap();
        let mut seen = Vec::new();
        let result = task.wait(|progress| {
            seen.push(progress.done());
            if progress.done() == 10 {
                target.ok("POST", &format!("/_reindex/{}/_rethrottle?requests_per_second=-1", task.id()), None);
            }
        });
        assert_eq!(result.await.unwrap().progress.created, 30);
        assert!(seen.contains(&10) && seen.is_sorted() && seen.last() == Some(&30), "{seen:?}");
    }
}

#[tokio::test]
async fn a_completed_task_with_failures_is_an_error_that_lists_them() {
    for target in testbed::targets() {
        let (es, from, to) = (client(target.url()), numbered(target, 2), target.name("strict"));
        target.create(&to, json!({"dynamic": "strict"}));
        let copy = |from: &str| api::reindex().body(&json!({"source": {"index": from}, "dest": {"index": to}}));
        let error = RunningTask::start(&es, copy(&from)).await.unwrap().wait(|_| ()).await.unwrap_err();
        assert_says(&error, &["2 failures", "strict_dynamic_mapping_exception"]);
        let Error::TaskFailed(task) = error else { panic!("{error}") };
        assert!(
            task.outcome().unwrap().failures.iter().all(|failure| failure.id.is_some() && failure.status == Some(400))
        );
        assert_says(copy(&from).send(&es).await.unwrap_err(), &["HTTP 400", "strict_dynamic_mapping_exception"]);

        let of_nothing = async { RunningTask::start(&es, copy(&target.name("absent"))).await?.wait(|_| ()).await };
        assert_says(of_nothing.await.unwrap_err(), &["index_not_found_exception"]);
    }
}

#[tokio::test]
async fn a_cancelled_task_is_not_a_success() {
    for target in testbed::targets() {
        let es = client(target.url());
        let delete = api::delete_by_query(numbered(target, 30)).scroll_size(10).requests_per_second(0.01);
        let task = RunningTask::start(&es, delete.body(&json!({"query": {"match_all": {}}}))).await.unwrap();
        eventually("the first batch is done", async || task.status().await.unwrap().progress().unwrap().deleted == 10)
            .await;
        task.cancel().await.unwrap();
        assert_says(RunningTask::with_id(&es, task.id()).wait(|_| ()).await.unwrap_err(), &["cancelled"]);
        assert_says(task.cancel().await.unwrap_err(), &["not cancelled"]);
    }
}

#[tokio::test]
async fn a_cancellation_that_fails_on_its_node_is_an_error() {
    let failure = json!({"task_id": 1, "reason": {"type": "node_closed_exception", "reason": "closing"}});
    let mock = Mock::sequence([Reply::ok(json!({"task_failures": [failure], "nodes": {}}))]);
    let cancelled = RunningTask::with_id(&client(mock.url()), "a:1").cancel().await;
    assert_says(cancelled.unwrap_err(), &["not cancelled", "node_closed_exception"]);
}
