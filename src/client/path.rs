//! Choosing a route and writing its path.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::endpoint::{Effect, Endpoint, Kind, Method, Route, part_name};

/// Commas and stars mean the same to the cluster escaped or not, and read better in logs as they are.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b',').remove(b'*');

pub(super) fn push_escaped(target: &mut String, text: &str) {
    target.extend(utf8_percent_encode(text, ESCAPED));
}

pub(super) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).collect()
}

/// Appends a query string or a form: `start`, then the pairs. With no pairs, nothing.
pub(super) fn push_pairs<'a>(target: &mut String, start: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) {
    for (position, (name, value)) in pairs.into_iter().enumerate() {
        target.push_str(if position == 0 { start } else { "&" });
        push_escaped(target, name);
        target.push('=');
        push_escaped(target, value);
    }
}

/// The first route whose parts are exactly the given ones.
pub(super) fn choose_route(endpoint: &Endpoint, parts: &[(&str, &str)]) -> Result<&'static Route, String> {
    let is_given = |name| parts.iter().any(|(given, _)| *given == name);
    let fits = |route: &&Route| route.parts().count() == parts.len() && route.parts().all(is_given);
    endpoint.routes.iter().find(fits).ok_or_else(|| {
        let given: Vec<_> = parts.iter().map(|(name, _)| *name).collect();
        let known: Vec<_> = endpoint.routes.iter().map(|route| route.template).collect();
        format!("no path takes exactly the parts [{}]; the paths are {}", given.join(", "), known.join(", "))
    })
}

/// Proxies refuse a GET with a body and may repeat any GET, so bodies and writes go by POST.
pub(super) fn choose_method(endpoint: &Endpoint, route: &Route, has_body: bool) -> Method {
    let offers = |method| route.methods.contains(&method);
    if offers(Method::Get) && offers(Method::Post) {
        if has_body || endpoint.effect != Effect::Read { Method::Post } else { Method::Get }
    } else {
        route.methods.first().copied().unwrap_or(Method::Get)
    }
}

pub(super) fn write_path(
    target: &mut String,
    endpoint: &Endpoint,
    route: &Route,
    parts: &[(&str, &str)],
) -> Result<(), String> {
    for segment in route.template.split('/').skip(1) {
        target.push('/');
        let wanted = part_name(segment);
        match parts.iter().find(|(name, _)| Some(*name) == wanted) {
            Some((name, value)) => {
                check_part(endpoint, name, value)?;
                // The cluster routes before it decodes: an id `_search` would be a search, and `%5Fsearch` is not.
                match value.strip_prefix('_').filter(|_| !takes_reserved_words(endpoint, name, value)) {
                    Some(rest) => target.extend(["%5F"].into_iter().chain(utf8_percent_encode(rest, ESCAPED))),
                    None => push_escaped(target, value),
                }
            }
            None => target.push_str(segment),
        }
    }
    Ok(())
}

/// Whether a leading underscore here is one of the cluster's words, such as `_all`, `_doc` or `_local`.
fn takes_reserved_words(endpoint: &Endpoint, name: &str, value: &str) -> bool {
    name == "type" || (name != "id" && value == "_all") || is_list(endpoint, name)
}

fn is_list(endpoint: &Endpoint, name: &str) -> bool {
    name == "index" || endpoint.param(name).is_some_and(|param| param.kind == Kind::List)
}

/// Refuses the values that would reach another route, or every index, however they were escaped.
fn check_part(endpoint: &Endpoint, name: &str, value: &str) -> Result<(), String> {
    if value.is_empty() {
        return Err(format!("`{name}` is empty"));
    }
    if is_list(endpoint, name) && value.split(',').any(|item| item.trim().is_empty()) {
        return Err(format!("`{name}` has an empty entry: {value:?}"));
    }
    if value == "." || value == ".." {
        return Err(format!("`{name}` is {value:?}, which a URL cannot carry"));
    }
    let reserved_words: &[&str] = match name {
        "index" => &["_all"],
        "type" => &["_all", "_doc"],
        _ => return Ok(()),
    };
    // A colon marks a remote cluster's index, and no endpoint has one in its name.
    if value.starts_with('_') && !reserved_words.contains(&value) && !value.contains([',', ':']) {
        return Err(format!("`{name}` is {value:?}, but a leading underscore selects another endpoint"));
    }
    Ok(())
}
