//! The opensearch profile.

mod answers;
mod plugins;
mod settings;

use serde_json::Value;

use crate::session::{Session, Variables, text};

fn start(url: &str, variables: Variables<'_>) -> Session {
    Session::with_variables(&[&[("OPENSEARCH_URL", url)], variables].concat())
}

/// The answer's text as JSON. The structured form must say the same.
#[track_caller]
fn call(session: &mut Session, tool: &str, arguments: Value) -> Value {
    let result = session.call(&format!("opensearch_{tool}"), arguments);
    assert_ne!(result["isError"], true, "{tool}: {}", text(&result));
    let answer: Value = serde_json::from_str(text(&result)).unwrap();
    let structured = &result["structuredContent"];
    assert_eq!(&answer, if answer.is_array() { &structured["result"] } else { structured });
    answer
}
