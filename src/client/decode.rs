//! The ways in which a reply becomes the value that `send` returns.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Client, Error, Reply, Request, Result, Sending};

pub(crate) fn send<T: 'static>(
    client: &Client,
    request: Request,
    decode: fn(Result<Reply>) -> Result<T>,
) -> Sending<'_, T> {
    Box::pin(async move { decode(client.send(request).await) })
}

pub(crate) fn json<T: DeserializeOwned>(reply: Result<Reply>) -> Result<T> {
    let reply = reply?;
    // A few endpoints answer 200 with no body, which is `null` to a caller who wants a `Value`.
    if reply.body.is_empty() { Reply { body: "null".into(), ..reply }.json() } else { reply.json() }
}

/// Reads a piece of a reply that was kept as it came.
pub(crate) fn part<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|source| Error::Decode { source, body: json.get().to_owned().into() })
}

/// A missing document is `None`. A missing index stays an error.
pub(crate) fn optional<T: DeserializeOwned>(reply: Result<Reply>) -> Result<Option<T>> {
    match reply {
        Err(Error::Api(error)) if error.is_missing_document() => Ok(None),
        reply => json(reply).map(Some),
    }
}

pub(crate) fn exists(reply: Result<Reply>) -> Result<bool> {
    match reply {
        Err(Error::Api(error)) if error.status == 404 => Ok(false),
        reply => reply.map(|_| true),
    }
}

pub(crate) fn text(reply: Result<Reply>) -> Result<String> {
    Ok(reply?.text().into_owned())
}

// Only later minors have an endpoint that answers in bytes.
#[allow(dead_code)]
pub(crate) fn bytes(reply: Result<Reply>) -> Result<Bytes> {
    Ok(reply?.body)
}
