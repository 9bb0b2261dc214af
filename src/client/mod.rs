//! Requests, replies and the transport. Nothing here depends on the generated endpoints.

#[macro_use]
mod input;

mod address;
mod auth;
mod builder;
mod configure;
mod dashboards;
pub(crate) mod decode;
mod endpoint;
mod error;
mod handle;
mod missing;
mod network;
mod nodes;
mod path;
mod reply;
mod request;
pub mod response;
pub(crate) mod retry;
#[cfg(feature = "schema")]
pub(crate) mod schema;
mod sniff;
mod tls;
mod transport;
mod values;
mod variables;
mod warnings;

#[cfg(feature = "aws")]
pub use auth::AwsSigV4;
pub use auth::{OAuth2, OAuth2Style};
pub use builder::ClientBuilder;
pub use dashboards::{Backend, Probe};
pub use endpoint::{BodyFormat, Effect, Endpoint, Kind, Method, Param, Place, ReplyFormat, Route, Secrets};
pub use error::{ApiError, Cause, Error, Result};
pub use handle::Client;
pub use input::{Input, Sending};
pub use reply::Reply;
pub(crate) use request::write_line;
pub use request::{Prepared, Request};
pub use values::{FlagOrNumber, List, NumberOrText, Time};
pub use variables::{Variable, Variables};

/// Every lock here guards plain data that is whole between statements, so a poisoned one is as good.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
