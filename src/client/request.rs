//! A call to any endpoint, as an owned value that needs no socket.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::{Map, Value};

use super::endpoint::{BodyFormat, Effect, Endpoint, Kind, Method, Place, Route};
use super::error::{Error, Result};
use super::path;

/// A call with its arguments. The functions in [`api`](crate::api) build one with typed setters;
/// build it here when the endpoint is only known at run time.
///
/// Setters never fail. The first mistake is kept, and reported before anything is sent.
#[derive(Clone)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    endpoint: &'static Endpoint,
    arguments: Vec<Argument>,
    body: Option<Bytes>,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Option<Duration>,
    mistake: Option<String>,
}

#[derive(Clone, Debug)]
struct Argument {
    name: Cow<'static, str>,
    value: String,
    place: Place,
}

/// What goes on the wire for a [`Request`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Prepared {
    /// The HTTP method.
    pub method: Method,
    /// The path that was chosen.
    pub route: &'static Route,
    /// The escaped path and query string.
    pub target: String,
    /// The body, if there is one.
    pub body: Option<Bytes>,
    /// The body's media type.
    pub content_type: &'static str,
}

impl Request {
    /// Starts a call to an endpoint of the [`catalog`](crate::catalog).
    pub fn new(endpoint: &'static Endpoint) -> Self {
        Self { endpoint, arguments: Vec::new(), body: None, headers: HeaderMap::new(), timeout: None, mistake: None }
    }

    /// Sets a part or parameter by its name in the spec. An unknown name goes in the query string.
    pub fn with(self, name: impl Into<Cow<'static, str>>, value: impl Into<String>) -> Self {
        let name = name.into();
        let place = self.endpoint.param(&name).map_or(Place::Query, |param| param.place);
        self.with_at(place, name, value.into())
    }

    /// Sets a value in the given place, whatever the spec prefers.
    pub fn with_at(mut self, place: Place, name: Cow<'static, str>, value: String) -> Self {
        self.arguments.retain(|argument| argument.name != name || argument.place != place);
        self.arguments.push(Argument { name, value, place });
        self
    }

    /// Sets a part or parameter from JSON: a scalar, or an array of scalars for a list. Null sets nothing.
    pub fn with_value(self, name: impl Into<Cow<'static, str>>, value: &Value) -> Self {
        fn scalar(value: &Value) -> Option<String> {
            match value {
                Value::String(text) => Some(text.clone()),
                Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
                _ => None,
            }
        }
        let name = name.into();
        let text = match value {
            Value::Null => return self,
            Value::Array(items) => items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| items.join(",")),
            _ => scalar(value),
        };
        match text {
            Some(text) => self.with(name, text),
            None => self.mistaken(format!("`{name}` takes a plain value or a list of them")),
        }
    }

    /// Sets the body to one JSON value.
    pub fn with_json<B: Serialize + ?Sized>(self, body: &B) -> Self {
        let mut json = Vec::with_capacity(128);
        let written = write_json(&mut json, body);
        self.with_serialized(written.map(|()| json))
    }

    /// Sets the body to one line of JSON for each item.
    pub fn with_lines<B: Serialize>(self, lines: impl IntoIterator<Item = B>) -> Self {
        let mut body = Vec::new();
        let written = lines.into_iter().try_for_each(|line| write_line(&mut body, &line));
        self.with_serialized(written.map(|()| body))
    }

    /// Sets the body from JSON in the endpoint's own format: an array becomes lines where it takes lines.
    pub fn with_body_value(self, body: &Value) -> Self {
        match (self.endpoint.body, body) {
            (Some(BodyFormat::Lines), Value::Array(lines)) => self.with_lines(lines),
            (Some(BodyFormat::Lines), Value::String(text)) => self.with_bytes(text.clone()),
            (Some(BodyFormat::Lines), _) => self.with_lines([body]),
            _ => self.with_json(body),
        }
    }

    /// Sets the body to bytes that are sent as they are.
    pub fn with_bytes(mut self, body: impl Into<Bytes>) -> Self {
        self.body = Some(body.into());
        self
    }

    /// Sets a header, in place of the client's own of that name.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return self
                .mistaken(format!("the header {name:?} has a character that HTTP forbids in its name or value"));
        };
        value.set_sensitive(true);
        self.headers.insert(header, value);
        self
    }

    /// Sets how long one attempt may take, in place of the client's limit.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// The endpoint that this request calls.
    pub fn endpoint(&self) -> &'static Endpoint {
        self.endpoint
    }

    /// Every part and parameter that is set, by name.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.arguments.iter().map(|argument| (&*argument.name, &*argument.value))
    }

    /// The value of a part or parameter.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments().find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    /// The body, as it was set.
    pub fn body(&self) -> Option<&[u8]> {
        self.body.as_deref()
    }

    /// Chooses the route and method, and escapes the arguments.
    pub fn prepare(&self) -> Result<Prepared> {
        self.try_prepare().map_err(|problem| Error::InvalidRequest { endpoint: self.endpoint.name, problem })
    }

    fn try_prepare(&self) -> Result<Prepared, String> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        // The cluster reads an empty filter as no filter, which would widen a change to everything.
        let is_empty_list = |(name, value): &(&str, &str)| {
            value.is_empty() && self.endpoint.param(name).is_some_and(|param| param.kind == Kind::List)
        };
        if let Some((name, _)) =
            self.arguments().find(is_empty_list).filter(|_| self.endpoint.effect == Effect::Destructive)
        {
            return Err(format!("`{name}` is empty"));
        }
        let parts: Vec<_> = self.placed(Place::Path).collect();
        let route = path::choose_route(self.endpoint, &parts)?;
        let mut target = String::with_capacity(96);
        path::write_path(&mut target, self.endpoint, route, &parts)?;
        path::push_pairs(&mut target, "?", self.placed(Place::Query));
        let body = self.merged_body()?;
        let content_type = match self.endpoint.body {
            Some(BodyFormat::Lines) => "application/x-ndjson",
            _ => "application/json",
        };
        let method = path::choose_method(self.endpoint, route, body.is_some());
        Ok(Prepared { method, route, target, body, content_type })
    }

    fn placed(&self, place: Place) -> impl Iterator<Item = (&str, &str)> {
        let here = self.arguments.iter().filter(move |argument| argument.place == place);
        here.map(|argument| (&*argument.name, &*argument.value))
    }

    /// The body together with the arguments that travel in it.
    fn merged_body(&self) -> Result<Option<Bytes>, String> {
        if self.placed(Place::Body).next().is_none() {
            return Ok(self.body.clone());
        }
        let mut object: Map<String, Value> = match &self.body {
            Some(body) => {
                serde_json::from_slice(body).map_err(|error| format!("the body is no JSON object: {error}"))?
            }
            None => Map::new(),
        };
        for (name, value) in self.placed(Place::Body) {
            if value.is_empty() {
                return Err(format!("`{name}` is empty"));
            }
            let is_list = self.endpoint.param(name).is_some_and(|param| param.kind == Kind::List);
            // The cluster too lets the body count over the URL.
            object.entry(name).or_insert(if is_list { value.split(',').collect() } else { value.into() });
        }
        Ok(Some(Value::Object(object).to_string().into()))
    }

    fn with_serialized(self, body: serde_json::Result<Vec<u8>>) -> Self {
        match body {
            Ok(body) => self.with_bytes(body),
            Err(error) => self.mistaken(format!("the body cannot be written as JSON: {error}")),
        }
    }

    fn mistaken(mut self, mistake: String) -> Self {
        self.mistake.get_or_insert(mistake);
        self
    }
}

/// No endpoint takes a string, and the cluster's complaint about one speaks of compressors.
fn write_json<B: Serialize + ?Sized>(body: &mut Vec<u8>, value: &B) -> serde_json::Result<()> {
    let start = body.len();
    serde_json::to_writer(&mut *body, value)?;
    match body.get(start) {
        Some(b'"') => Err(serde::ser::Error::custom("it is a string, not an object; parse JSON text first")),
        _ => Ok(()),
    }
}

/// Appends one line of a line-based body.
pub(crate) fn write_line<B: Serialize + ?Sized>(body: &mut Vec<u8>, line: &B) -> serde_json::Result<()> {
    let start = body.len();
    write_json(body, line)?;
    // A `RawValue` keeps its indentation. In valid JSON a line break only stands between tokens.
    if body[start..].contains(&b'\n') {
        body[start..].iter_mut().filter(|byte| matches!(**byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    }
    body.push(b'\n');
    Ok(())
}

/// Leaves out the body and headers, which may hold secrets.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("endpoint", &self.endpoint.name)
            .field("arguments", &self.arguments)
            .field("body_bytes", &self.body.as_ref().map(Bytes::len))
            .finish_non_exhaustive()
    }
}

/// Leaves out the body, which may hold secrets.
impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("method", &self.method).field("target", &self.target).finish_non_exhaustive()
    }
}
