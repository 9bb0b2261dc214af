//! Reading values out of a step's reply.

use crate::mcp::answer::{Datum, counted};
use crate::mcp::names;

/// The value at a path in which `*` stands for every item or member. Those make one flat list.
pub fn gather(datum: &Datum, path: &str) -> Datum {
    let keys: Vec<_> = path.split('.').collect();
    let at = |keys: &[&str]| if path.is_empty() || keys.is_empty() { datum } else { datum.at(&keys.join(".")) };
    let Some(star) = keys.iter().position(|key| *key == "*") else { return at(&keys).clone() };
    let (parent, rest) = (at(&keys[..star]), keys[star + 1..].join("."));
    let children = parent.items().iter().chain(parent.members().iter().map(|(_, member)| member));
    let found = children.map(|child| gather(child, &rest)).flat_map(|found| match found {
        Datum::Null => Vec::new(),
        Datum::List(items) => items,
        one => vec![one],
    });
    Datum::List(found.collect())
}

/// The first reason in the reply of a bulk or by-query request.
pub fn first_failure(reply: &Datum) -> String {
    let reasons = ["items.*.*.error.reason", "failures.*.cause.reason", "failures.*.reason.reason"];
    let first = reasons.iter().find_map(|path| gather(reply, path).into_items().into_iter().next());
    first.map_or_else(|| "no reason is given".to_owned(), |reason| names::short(reason.text()))
}

/// Where the list at a path holds only some of the hits or values that there are, words for those that it holds.
pub fn part_listed(reply: &Datum, path: &str) -> Option<String> {
    let (parent, key) = path.rsplit_once('.')?;
    let (parent, listed) = (reply.at(parent), reply.at(path).items().len());
    match key {
        "hits" => {
            let total = parent.at("total.value").count().filter(|total| *total > listed as u64)?;
            let bound = if parent.at("total.relation").text() == "gte" { "at least " } else { "" };
            Some(format!("only {listed} of {bound}{}", counted(total, "hit")))
        }
        "buckets" => {
            let others = parent.at("sum_other_doc_count").count().filter(|others| *others > 0)?;
            Some(format!("only the top {}; the others hold {}", counted(listed, "value"), counted(others, "document")))
        }
        _ => None,
    }
}
