//! An endpoint as data: what the generated catalog is made of.

use std::fmt;

/// One API of the cluster.
#[derive(Debug)]
#[non_exhaustive]
pub struct Endpoint {
    /// The spec's name, such as `indices.create`.
    pub name: &'static str,
    /// What it does, in one sentence.
    pub summary: &'static str,
    /// The makers' documentation.
    pub documentation: Option<&'static str>,
    /// The worst that a call can do.
    pub effect: Effect,
    /// Whether a call whose outcome is unknown may be sent again.
    pub safe_to_resend: bool,
    /// The first 7.x minor that lists it, or `None` if only OpenSearch has it.
    pub since: Option<u8>,
    /// Its paths, in order of preference.
    pub routes: &'static [Route],
    /// Its path parts and query parameters.
    pub params: &'static [Param],
    /// The body that it takes, if any.
    pub body: Option<BodyFormat>,
    /// Whether a call needs a body.
    pub body_required: bool,
    /// What it answers with.
    pub reply: ReplyFormat,
    /// Whether its reply can hold credentials.
    pub secrets: Secrets,
}

impl Endpoint {
    /// Finds a path part or parameter by its name in the spec.
    pub fn param(&self, name: &str) -> Option<&'static Param> {
        self.params.iter().find(|param| param.name == name)
    }
}

/// What a call can do to a cluster, from least to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Changes nothing that lasts.
    Read,
    /// Adds or adjusts, and loses nothing.
    Write,
    /// Can overwrite or delete.
    Destructive,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Destructive => "destructive",
        })
    }
}

/// Whether a reply can hold credentials, apart from those in the user's own documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrets {
    /// None are known to be there.
    None,
    /// As the values of settings, whose names give them away.
    InSettings,
    /// As its purpose, or anywhere in free text.
    Returned,
}

/// The HTTP methods that the spec uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Method {
    Get,
    Head,
    Post,
    Put,
    Delete,
}

impl From<Method> for http::Method {
    fn from(method: Method) -> Self {
        match method {
            Method::Get => Self::GET,
            Method::Head => Self::HEAD,
            Method::Post => Self::POST,
            Method::Put => Self::PUT,
            Method::Delete => Self::DELETE,
        }
    }
}

/// One path of an endpoint.
#[derive(Debug)]
#[non_exhaustive]
pub struct Route {
    /// The path with its parts in braces, such as `/{index}/_doc/{id}`.
    pub template: &'static str,
    /// The methods that it accepts.
    pub methods: &'static [Method],
    /// Whether the spec advises against it.
    pub deprecated: bool,
}

impl Route {
    pub(crate) const fn new(template: &'static str, methods: &'static [Method]) -> Self {
        Self { template, methods, deprecated: false }
    }

    pub(crate) const fn deprecated(mut self) -> Self {
        self.deprecated = true;
        self
    }

    /// The names of the parts that the path needs.
    pub fn parts(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.template.split('/').filter_map(part_name)
    }
}

/// The name inside a template's segment, unless the segment is literal.
pub(super) fn part_name(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

/// A path part or a query parameter.
#[derive(Debug)]
#[non_exhaustive]
pub struct Param {
    /// Its name in the spec.
    pub name: &'static str,
    /// Where it is sent.
    pub place: Place,
    /// The values that it takes.
    pub kind: Kind,
    /// Whether every call needs it.
    pub required: bool,
    /// The first 7.x minor that lists it, where that is later than its endpoint's.
    pub since: Option<u8>,
}

impl Param {
    pub(crate) const fn new(name: &'static str, place: Place, kind: Kind) -> Self {
        Self { name, place, kind, required: false, since: None }
    }

    pub(crate) const fn required(mut self) -> Self {
        self.required = true;
        self
    }

    // The oldest minors have no parameter that came later than its endpoint.
    #[allow(dead_code)]
    pub(crate) const fn since(mut self, minor: u8) -> Self {
        self.since = Some(minor);
        self
    }
}

/// Where in a request a value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the path.
    Path,
    /// In the query string.
    Query,
    /// In the JSON body, because it can outgrow a URL.
    Body,
}

/// The type of a [`Param`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// `true` or `false`.
    Flag,
    /// A whole number.
    Integer,
    /// A number that may have a fraction.
    Number,
    /// Any text.
    Text,
    /// A span such as `30s`.
    Time,
    /// Names joined by commas.
    List,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Some of these words, joined by commas.
    Choices(&'static [&'static str]),
    /// `true`, `false` or a whole number.
    FlagOrNumber,
    /// A whole number or a word.
    NumberOrText,
}

impl Kind {
    /// Whether `text` is a value of this type, as it would be sent.
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::Flag => text.parse::<bool>().is_ok(),
            Self::Integer => text.parse::<i64>().is_ok(),
            Self::Number => text.parse::<f64>().is_ok_and(f64::is_finite),
            Self::FlagOrNumber => Self::Flag.accepts(text) || Self::Integer.accepts(text),
            Self::Choice(words) => words.contains(&text),
            Self::Choices(words) => text.split(',').all(|word| words.contains(&word)),
            Self::Text | Self::Time | Self::List | Self::NumberOrText => true,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("boolean"),
            Self::Integer => f.write_str("integer"),
            Self::Number => f.write_str("number"),
            Self::Text => f.write_str("string"),
            Self::Time => f.write_str("time"),
            Self::List => f.write_str("list"),
            Self::Choice(words) => f.write_str(&words.join("|")),
            Self::Choices(words) => write!(f, "list({})", words.join("|")),
            Self::FlagOrNumber => f.write_str("boolean|integer"),
            Self::NumberOrText => f.write_str("integer|string"),
        }
    }
}

/// The format of a request's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyFormat {
    /// One JSON value.
    Json,
    /// One JSON value a line.
    Lines,
}

/// The format of a successful reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyFormat {
    /// One JSON value.
    Json,
    /// Plain text.
    Text,
    /// Bytes, such as a map tile.
    Binary,
    /// The status alone.
    Empty,
}
