//! A reply before it is decoded.

use std::borrow::Cow;

use bytes::Bytes;
use http::HeaderMap;
use serde::Deserialize;

use super::{Error, Result};

/// A successful reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The HTTP status, from 200 to 299.
    pub status: u16,
    /// The HTTP headers.
    pub headers: HeaderMap,
    /// The body, as the cluster sent it.
    pub body: Bytes,
}

impl Reply {
    /// Reads the body as JSON.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|source| Error::Decode { source, body: self.body.clone() })
    }

    /// Reads the body as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }
}
