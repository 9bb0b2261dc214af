//! Checking Host and Origin, so that no web page can use a visitor's browser to reach this server.

use std::net::IpAddr;

use http::uri::{Authority, Uri};
use http::{HeaderValue, Request, header};

pub struct Sites {
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

/// Reads a value of `--allow-host`. The port plays no part.
pub fn host(text: &str) -> Result<String, &'static str> {
    let authority = text.trim().parse::<Authority>().ok().filter(|_| !text.contains(['*', '@']));
    authority.map(|authority| authority.host().to_ascii_lowercase()).ok_or("expected a name such as mcp.example.com")
}

/// Reads an origin into the form in which browsers send it.
pub fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let uri = text.parse::<Uri>().ok().filter(|uri| uri.path() == "/" && !text.contains(['*', '@', '?']));
    let origin = uri.as_ref().and_then(|uri| {
        Some(match (uri.scheme_str()?, uri.port_u16()) {
            (scheme @ "http", Some(80)) | (scheme @ "https", Some(443)) => format!("{scheme}://{}", uri.host()?),
            (scheme, _) => format!("{scheme}://{}", uri.authority()?),
        })
    });
    origin.ok_or("expected an origin such as https://chat.example.com")
}

impl Sites {
    /// Returns the origin of the web page that calls, if one does.
    pub fn check<B>(&self, request: &Request<B>) -> Result<Option<HeaderValue>, &'static str> {
        let headers = request.headers();
        let named = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        // Rebinding needs a name whose address someone else controls, so any IP address is safe.
        let is_known = |name: String| {
            name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || self.hosts.contains(&name)
        };
        if !host(named).is_ok_and(is_known) {
            return Err("This Host is not allowed. The server takes other names with --allow-host.");
        }
        let Some(page) = headers.get(header::ORIGIN) else { return Ok(None) };
        let is_allowed = |page: String| {
            let is_own = page.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(named));
            is_own || self.origins.contains(&page)
        };
        if !origin(page.to_str().unwrap_or_default()).is_ok_and(is_allowed) {
            return Err("This Origin is not allowed. The server takes other origins with --allow-origin.");
        }
        Ok(Some(page.clone()))
    }
}
