//! Judging each finished request, so that nothing that builds one can go around the gates.

pub mod body;
mod burden;
mod changes;
mod credential_indices;
mod credentials;
mod effect;
mod ppl;
pub mod routes;
mod script;
pub mod sql;
mod targets;

pub use changes::{DESTRUCTIVE_SWITCH, admit_change, needed_ceiling};
pub use credential_indices::check_reply;
pub use credentials::rendered;
pub use effect::effect;
pub use targets::{check_index, check_name};

use super::context::Context;
use super::failure::{Failure, refuse};
use crate::Request;

/// The checks for reads and changes alike. Returns the request, narrowed where that makes it safe.
pub async fn admit(context: &Context<'_>, request: Request) -> Result<Request, Failure> {
    let endpoint = request.endpoint();
    if request.argument("source").is_some() {
        refuse!("the parameter `source` carries a body in the URL. Give it as the body.");
    }
    // A cluster that lacks the endpoint could store such a body as a document.
    if request.body().is_some() && endpoint.body.is_none() {
        refuse!("`{}` takes no body.", endpoint.name);
    }
    routes::check(&request)?;
    ppl::check(&request)?;
    credentials::protect(context, burden::bound(request)?).await
}
