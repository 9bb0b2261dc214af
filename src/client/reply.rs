//! A reply before it is decoded.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use http::HeaderMap;
use serde::Deserialize;

use super::{Error, Result};

/// A successful reply.
#[derive(Clone)]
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

    /// The cluster's deprecation warnings. The client also logs each once, under the target `es7::deprecation`.
    pub fn warnings(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let headers = self.headers.get_all(http::header::WARNING).into_iter();
        headers.filter_map(|header| quoted_text(str::from_utf8(header.as_bytes()).ok()?))
    }

    /// Reads the body as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }
}

/// Leaves out the body and headers, which may hold a new key or a session's cookie.
impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("status", &self.status)
            .field("body_bytes", &self.body.len())
            .finish_non_exhaustive()
    }
}

/// The first quoted string of a header such as `299 Elasticsearch-7.17.29 "text" "date"`.
fn quoted_text(header: &str) -> Option<Cow<'_, str>> {
    let (_, rest) = header.split_once('"')?;
    let (plain, _) = rest.split_once('"')?;
    if !plain.contains('\\') {
        return Some(plain.into());
    }
    let (mut text, mut characters) = (String::new(), rest.chars());
    loop {
        match characters.next()? {
            '"' => return Some(text.into()),
            '\\' => text.push(characters.next()?),
            other => text.push(other),
        }
    }
}
