//! `find_api` and `call_api`.

mod answers;
mod credentials;
mod finding;
mod writes;

use serde_json::{Value, json};

use crate::session::{ADMIN, DESTRUCTIVE, Session};

/// With every gate open, since `call_api` must only read whatever they are.
fn session(url: &str) -> Session {
    Session::start(url, &[ADMIN, DESTRUCTIVE])
}

fn path(path: impl Into<String>) -> Value {
    json!({"path": path.into()})
}

fn post(path: impl Into<String>, body: Value) -> Value {
    json!({"path": path.into(), "body": body})
}
