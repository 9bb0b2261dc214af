//! Reading URLs and Cloud IDs. No message here repeats its input, which may hold a password.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// Where a node is.
pub(super) struct Address {
    pub base: Base,
    /// The user and password that the URL held.
    pub login: Option<(Vec<u8>, Vec<u8>)>,
}

/// What the URLs of a node's requests start with. It holds no credentials.
#[derive(Clone)]
pub(super) struct Base(Arc<Url>);

impl Base {
    /// With no final slash.
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    /// The path that a proxy serves the cluster under, if any.
    pub fn prefix(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    /// Appends a path and query. Reading the host again would be a tenth of a small request's work.
    pub fn join(&self, target: &str) -> Url {
        let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut url = Url::clone(&self.0);
        match self.prefix() {
            "" => url.set_path(path),
            prefix => url.set_path(&[prefix, path].concat()),
        }
        url.set_query(query);
        url
    }
}

impl PartialEq for Base {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

pub(super) fn http_url(text: &str) -> Result<Url, String> {
    const ESCAPING: &str = "in a password, write `/`, `?`, `#`, `,` and `@` percent-encoded";
    let hint = if text.contains('@') { format!("; {ESCAPING}") } else { String::new() };
    let wanted = "a URL that starts with http:// or https://";
    let url = Url::parse(text.trim()).map_err(|error| format!("not {wanted}: {error}{hint}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("not {wanted}{hint}"));
    }
    if [Some(url.path()), url.query(), url.fragment()].into_iter().flatten().any(|part| part.contains('@')) {
        return Err(format!("the URL has `@` after its host; {ESCAPING}"));
    }
    Ok(url)
}

pub(super) fn parse(text: &str) -> Result<Address, String> {
    let mut url = http_url(text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err("the URL may have a path, but no `?` or `#`".to_owned());
    }
    let decoded = |part| percent_decode_str(part).collect();
    let has_login = !url.username().is_empty() || url.password().is_some();
    let login = has_login.then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default())));
    url.set_username("").and(url.set_password(None)).map_err(|()| "the URL has no host")?;
    Ok(Address { base: Base(url.into()), login })
}

pub(super) fn parse_list(text: &str) -> Result<Vec<Address>, String> {
    let entries: Vec<_> = text.split(',').filter(|entry| !entry.trim().is_empty()).collect();
    let numbered = |position: usize, problem| match entries.len() {
        1 => problem,
        count => format!("entry {} of {count}: {problem}", position + 1),
    };
    let parsed = entries.iter().enumerate().map(|(at, entry)| parse(entry).map_err(|problem| numbered(at, problem)));
    parsed.collect()
}

/// The origin and path alone.
pub(super) fn without_secrets(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

/// A Cloud ID is `label:base64(domain[:port]$cluster[:port]$kibana)`.
pub(super) fn from_cloud_id(id: &str) -> Result<Address, String> {
    let malformed = |what: &str| format!("not a Cloud ID (`name:` and base64 of `domain$cluster$kibana`): {what}");
    let encoded = id.trim().rsplit(':').next().unwrap_or_default().trim_end_matches('=');
    let bytes = BASE64_STANDARD_NO_PAD.decode(encoded).map_err(|_| malformed("it is not base64"))?;
    let text = String::from_utf8(bytes).map_err(|_| malformed("it does not decode to text"))?;
    let mut hosts =
        text.trim().split('$').map(|part| part.split_once(':').map_or((part, None), |(host, port)| (host, Some(port))));
    let is_host = |host: &str| {
        !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    match (hosts.next(), hosts.next()) {
        (Some((domain, shared_port)), Some((cluster, own_port))) if is_host(domain) && is_host(cluster) => {
            let port = own_port.or(shared_port).unwrap_or("443");
            let port: u16 = port.parse().map_err(|_| malformed("its port is not a number"))?;
            parse(&format!("https://{cluster}.{domain}:{port}"))
        }
        _ => Err(malformed("it names no domain and cluster")),
    }
}
