//! Which of the catalog's routes a path fits, and that a request's parts don't lead it to another one.

use percent_encoding::percent_decode_str;

use crate::client::{Endpoint, Place, Route};
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names::short;
use crate::{Request, catalog};

pub struct Fit {
    pub endpoint: &'static Endpoint,
    pub route: &'static Route,
}

impl Fit {
    /// Segment by segment, whether it is literal. The cluster prefers the route for which this is greatest.
    pub fn precedence(&self) -> Vec<bool> {
        precedence(self.route)
    }

    pub fn parts<'a>(&self, path: &'a [String]) -> impl Iterator<Item = (&'static str, &'a String)> + use<'a> {
        let values = segments(self.route.template).zip(path).filter(|(own, _)| own.starts_with('{'));
        self.route.parts().zip(values.map(|(_, value)| value))
    }
}

/// To a 7.x node `_doc` is a type like any other: `/logs/_doc/_search` is a search.
fn precedence(route: &Route) -> Vec<bool> {
    segments(route.template).map(|segment| !segment.starts_with('{') && segment != "_doc").collect()
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.strip_prefix('/').unwrap_or(path).split_terminator('/')
}

/// A path's segments, each decoded once.
pub fn split(path: &str) -> Result<Vec<String>, Failure> {
    let decode = |segment| match percent_decode_str(segment).decode_utf8() {
        Ok(segment) if !matches!(&*segment, "" | "." | "..") => Ok(segment.into_owned()),
        Ok(_) => refuse!("the path `{}` has an empty or dot segment. Write it like /logs/_stats.", short(path)),
        Err(_) => refuse!("the path `{}` has an escape that is no UTF-8.", short(path)),
    };
    segments(path).map(decode).collect()
}

pub fn fitting(path: &[String]) -> impl Iterator<Item = Fit> {
    let fits = move |route: &Route| {
        segments(route.template).count() == path.len()
            && segments(route.template).zip(path).all(|(own, given)| own.starts_with('{') || own == given)
    };
    let all =
        catalog::ENDPOINTS.iter().flat_map(|endpoint| endpoint.routes.iter().map(|route| Fit { endpoint, route }));
    all.filter(move |fit| fits(fit.route))
}

/// Refuses a part that spells a word of another route, where that route would win or could do more harm.
pub fn check(request: &Request) -> Result<(), Failure> {
    let endpoint = request.endpoint();
    // The client itself keeps an index from spelling one.
    let is_open_part = |name| name != "index" && endpoint.param(name).is_some_and(|param| param.place == Place::Path);
    if !request.arguments().any(|(name, _)| is_open_part(name)) {
        return Ok(());
    }
    let sent = request.prepare()?;
    let path = split(sent.target.split('?').next().unwrap_or_default())?;
    let own = precedence(sent.route);
    for rival in fitting(&path).filter(|fit| fit.endpoint.name != endpoint.name) {
        let theirs = rival.precedence();
        let spelt = (0..path.len()).find(|at| theirs[*at] && !own[*at]);
        let matters =
            rival.route.methods.contains(&sent.method) && (theirs > own || rival.endpoint.effect > endpoint.effect);
        if let Some(at) = spelt.filter(|_| matters) {
            refuse!(
                "`{}` would turn the path of `{}` into that of `{}`.",
                path[at],
                endpoint.name,
                rival.endpoint.name
            );
        }
    }
    Ok(())
}
