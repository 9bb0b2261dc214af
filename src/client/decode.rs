//! The ways in which a reply becomes the value that `send` returns.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::response::{ByQuery, Count, Search};
use super::{Client, Error, Reply, Request, Result, Sending};

/// A reply that can have status 200 and yet leave something out.
pub(crate) trait MayFallShort {
    fn shortfall(&self) -> Option<String>;
}

impl<T> MayFallShort for Search<T> {
    fn shortfall(&self) -> Option<String> {
        self.shortfall()
    }
}

impl MayFallShort for Count {
    fn shortfall(&self) -> Option<String> {
        self.shards.shortfall()
    }
}

impl MayFallShort for ByQuery {
    fn shortfall(&self) -> Option<String> {
        self.shortfall().map(|why| format!("{why} ({})", self.progress.changes()))
    }
}

fn send<T: 'static>(client: &Client, request: Request, decode: fn(Result<Reply>) -> Result<T>) -> Sending<'_, T> {
    Box::pin(async move { decode(client.send(request).await) })
}

fn parse<T: DeserializeOwned>(reply: Result<Reply>) -> Result<T> {
    let reply = reply?;
    // A few endpoints answer 200 with no body, which is `null` to a caller who wants a `Value`.
    if reply.body.is_empty() { Reply { body: "null".into(), ..reply }.json() } else { reply.json() }
}

/// Reads a piece of a reply that was kept as it came.
pub(crate) fn part<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|source| Error::Decode { source, body: json.get().to_owned().into() })
}

pub(crate) fn json<T: DeserializeOwned + 'static>(client: &Client, request: Request) -> Sending<'_, T> {
    send(client, request, parse)
}

/// A reply that leaves something out is an error, unless the caller has allowed that.
pub(crate) fn whole<T: DeserializeOwned + MayFallShort + 'static>(client: &Client, request: Request) -> Sending<'_, T> {
    if request.argument("allow_partial_search_results") == Some("true") {
        return json(client, request);
    }
    send(client, request, |reply| {
        let answer: T = parse(reply)?;
        answer.shortfall().map_or(Ok(answer), |shortfall| Err(Error::Incomplete(shortfall)))
    })
}

/// A missing document is `None`. A missing index stays an error.
pub(crate) fn optional<T: DeserializeOwned + 'static>(client: &Client, request: Request) -> Sending<'_, Option<T>> {
    send(client, request, |reply| match reply {
        Err(Error::Api(error)) if error.is_missing_document() => Ok(None),
        reply => parse(reply).map(Some),
    })
}

pub(crate) fn exists(client: &Client, request: Request) -> Sending<'_, bool> {
    send(client, request, |reply| match reply {
        Err(Error::Api(error)) if error.status == 404 => Ok(false),
        reply => reply.map(|_| true),
    })
}

pub(crate) fn text(client: &Client, request: Request) -> Sending<'_, String> {
    send(client, request, |reply| Ok(reply?.text().into_owned()))
}

// Only later minors have an endpoint that answers in bytes.
#[allow(dead_code)]
pub(crate) fn bytes(client: &Client, request: Request) -> Sending<'_, Bytes> {
    send(client, request, |reply| Ok(reply?.body))
}
