//! Proving who sends a request.

#[cfg(feature = "aws")]
mod aws;
mod oauth;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use http::header::AUTHORIZATION;

#[cfg(feature = "aws")]
pub use aws::AwsSigV4;
pub(super) use oauth::Tokens;
pub use oauth::{OAuth2, OAuth2Style};

use super::network::Network;
use super::{Error, Result};

#[derive(Clone)]
pub(super) enum Credentials {
    Header(HeaderValue),
    OAuth2(Arc<Tokens>),
    #[cfg(feature = "aws")]
    Aws(Arc<AwsSigV4>),
}

impl Credentials {
    /// Authorizes a finished request. Each attempt does so anew, as tokens and signatures expire.
    pub async fn apply(&self, request: &mut reqwest::Request, network: &Network) -> Result<()> {
        let header = match self {
            Self::Header(header) => header.clone(),
            Self::OAuth2(tokens) => Box::pin(tokens.header(network)).await?,
            #[cfg(feature = "aws")]
            Self::Aws(signer) => return Box::pin(signer.sign(request)).await.map_err(Error::Credentials),
        };
        request.headers_mut().insert(AUTHORIZATION, header);
        Ok(())
    }
}

/// A header value that `Debug` does not show.
pub(super) fn secret_header(value: &str) -> Result<HeaderValue, &'static str> {
    let mut header =
        HeaderValue::from_str(value).map_err(|_| "the value has a character that a header cannot carry")?;
    header.set_sensitive(true);
    Ok(header)
}

pub(super) fn token(scheme: &str, token: &str) -> Result<HeaderValue, &'static str> {
    match token.trim() {
        "" => Err("the value is empty"),
        token => secret_header(&format!("{scheme} {token}")),
    }
}

pub(super) fn basic(user: &[u8], password: &[u8]) -> Result<HeaderValue, &'static str> {
    if user.contains(&b':') {
        return Err("basic authentication cannot carry a user name with `:`");
    }
    token("Basic", &BASE64_STANDARD.encode([user, b":", password].concat()))
}

/// Base64 has no colon, so the two forms of a key cannot be confused.
pub(super) fn api_key(key: &str) -> Result<HeaderValue, &'static str> {
    match key.contains(':') {
        true => token("ApiKey", &BASE64_STANDARD.encode(key.trim())),
        false => token("ApiKey", key),
    }
}

fn failure(problem: impl ToString) -> Error {
    Error::Credentials(problem.to_string())
}
