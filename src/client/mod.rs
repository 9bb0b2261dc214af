//! Requests, replies and the transport. Nothing here knows a particular endpoint.

#[macro_use]
mod input;

mod builder;
pub(crate) mod decode;
mod endpoint;
mod error;
mod missing;
mod path;
mod reply;
mod request;
pub mod response;
#[cfg(feature = "schema")]
pub(crate) mod schema;
mod transport;
mod values;
mod variables;

pub use builder::ClientBuilder;
pub use endpoint::{BodyFormat, Effect, Endpoint, Kind, Method, Param, Place, ReplyFormat, Route, Secrets};
pub use error::{ApiError, Cause, Error, Result};
pub use input::{Input, Sending};
pub use reply::Reply;
pub use request::{Prepared, Request};
pub use transport::Client;
pub use values::{FlagOrNumber, List, NumberOrText, Time};
pub use variables::{Variable, Variables};
