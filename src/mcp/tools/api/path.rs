//! A path as people write it, resolved to an endpoint and its arguments. The text itself is never sent.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::client::{Effect, Endpoint, Method};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::guard::routes::{self, Fit};
use crate::mcp::names::short;

pub type Given = Vec<(String, Value)>;

const METHODS: [Method; 5] = [Method::Get, Method::Head, Method::Post, Method::Put, Method::Delete];

/// Reads `[METHOD ]/path[?query]`. With no method, a route's read is meant if it has one.
pub fn resolve(text: &str) -> Result<(&'static Endpoint, Given), Failure> {
    let with_method = text.split_once(' ').and_then(|(word, rest)| {
        let method =
            METHODS.into_iter().find(|method| word.eq_ignore_ascii_case(http::Method::from(*method).as_str()))?;
        Some((Some(method), rest.trim_start()))
    });
    let (method, target) = with_method.unwrap_or((None, text));
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = routes::split(path)?;

    let offers = |fit: &Fit, method| fit.route.methods.contains(&method);
    let fits = routes::fitting(&path).filter(|fit| fit.parts(&path).all(|(name, value)| may_be_part(name, value)));
    let best = fits.filter(|fit| method.is_none_or(|method| offers(fit, method))).min_by_key(|fit| {
        (std::cmp::Reverse(fit.precedence()), !offers(fit, Method::Get), fit.endpoint.effect != Effect::Read)
    });
    let Some(fit) = best else { refuse!("no known route is `{}`. find_api finds endpoints.", short(text)) };

    let mut given: Given = fit.parts(&path).map(|(name, value)| (name.to_owned(), value.as_str().into())).collect();
    given.extend(query_pairs(query)?.into_iter().map(|(name, value)| (name, value.into())));
    Ok((fit.endpoint, given))
}

/// Any path fits `/{index}/{type}/{id}`, but an underscore marks a word of some route.
fn may_be_part(name: &str, value: &str) -> bool {
    match name {
        "index" => !value.starts_with('_') || value == "_all",
        "type" => !value.starts_with('_') || value == "_doc",
        _ => true,
    }
}

pub fn query_pairs(query: &str) -> Result<Vec<(String, String)>, Failure> {
    let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| Ok((decode(name)?, decode(value)?))).collect()
}

fn decode(text: &str) -> Result<String, Failure> {
    match percent_decode_str(&text.replace('+', " ")).decode_utf8() {
        Ok(decoded) => Ok(decoded.into_owned()),
        Err(_) => refuse!("`{}` has an escape that is no UTF-8.", short(text)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::resolve;
    use crate::{Request, catalog};

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn reads_back_what_the_client_writes(id in "[^_.]\\PC{0,12}", routing in "\\PC{1,12}") {
            let get = Request::new(catalog::find("get").unwrap());
            let sent = get.with("index", "a").with("id", &id).with("routing", &routing).prepare().unwrap();
            let (endpoint, given) = resolve(&sent.target).unwrap();
            let values: Vec<_> = given.iter().map(|(_, value)| value.as_str().unwrap()).collect();
            prop_assert_eq!((endpoint.name, values), ("get", vec!["a", &id, &routing]));
        }
    }
}
