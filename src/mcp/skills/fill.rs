//! Filling a template in. Where a value is absent its clause goes, and the rest keeps its meaning.
//!
//! Each function returns `None` for a part that goes.

use serde_json::{Value, json};

use super::template::{Slot, Template};
use crate::curated::Object;
use crate::mcp::answer::Datum;

/// The keys that hold a query, outside any other query.
const QUERY_KEYS: [&str; 6] =
    ["query", "post_filter", "filter", "rescore_query", "highlight_query", "background_filter"];
/// Below these, those keys are names that the user chose or mean something else.
const NAMING_KEYS: [&str; 4] = ["aggs", "aggregations", "params", "rescore"];
/// The keys under which a query such as `nested` holds another.
const INNER_QUERY_KEYS: [&str; 4] = ["query", "filter", "positive", "negative"];
const CLAUSE_LISTS: [&str; 5] = ["must", "filter", "should", "must_not", "queries"];
const BOUNDS: [&str; 6] = ["gt", "gte", "lt", "lte", "from", "to"];

pub struct Filler<'a>(pub &'a dyn Fn(&Slot) -> Option<Value>);

impl Filler<'_> {
    /// For what holds no query: an absent value takes only its key, and what that leaves empty.
    pub fn plain(&self, template: &Template) -> Option<Value> {
        self.each(template, |_, child| self.plain(child))
    }

    /// For a body that may hold queries. One that loses every clause matches everything.
    pub fn body(&self, template: &Template) -> Option<Value> {
        self.outside_queries("", template)
    }

    fn outside_queries(&self, parent: &str, template: &Template) -> Option<Value> {
        self.each(template, |key, child| {
            let is_named_filter = parent == "filters" && key != "filters";
            let is_query = is_named_filter || (QUERY_KEYS.contains(&key) && !NAMING_KEYS.contains(&parent));
            match child {
                Template::Object(_) if is_query => Some(self.clause(child).unwrap_or_else(match_all)),
                _ => self.outside_queries(key, child),
            }
        })
    }

    fn clause(&self, template: &Template) -> Option<Value> {
        self.each(template, |kind, body| match kind {
            "bool" | "dis_max" => self.compound(body),
            "range" => self.each(body, |_, bounds| self.bounds(bounds)),
            _ => self.whole(body),
        })
    }

    fn compound(&self, template: &Template) -> Option<Value> {
        let mut filled = self.each(template, |key, child| match child {
            _ if !CLAUSE_LISTS.contains(&key) => self.plain(child),
            Template::List(_) => self.each(child, |_, clause| self.clause(clause)),
            _ => self.clause(child),
        })?;
        if lost_all(template, &filled, &CLAUSE_LISTS) {
            return None;
        }
        if lost_all(template, &filled, &["should"]) {
            filled.as_object_mut()?.shift_remove("minimum_should_match");
        } else if let Some(left) = shortened(template, &filled, "should")
            && Datum::from(&filled["minimum_should_match"]).count().is_some_and(|least| least > left as u64)
        {
            // Asked for more clauses than there are, the cluster matches nothing.
            filled["minimum_should_match"] = left.into();
        }
        // With no `must` or `filter` beside it, a `should` that only ranked would start to exclude.
        if lost_all(template, &filled, &["must", "filter"]) && filled.get("should").is_some() {
            filled["filter"] = match_all();
        }
        Some(filled)
    }

    fn bounds(&self, template: &Template) -> Option<Value> {
        self.plain(template).filter(|filled| !lost_all(template, filled, &BOUNDS))
    }

    /// All of it, or nothing.
    fn whole(&self, template: &Template) -> Option<Value> {
        let mut is_whole = true;
        let filled = self.each(template, |key, child| {
            let is_clause = INNER_QUERY_KEYS.contains(&key) && matches!(child, Template::Object(_));
            let filled = if is_clause { self.clause(child) } else { self.whole(child) };
            is_whole &= filled.is_some();
            filled
        });
        filled.filter(|_| is_whole)
    }

    /// Fills a value, or each member or item with `fill`. A container that loses them all goes too.
    fn each(&self, template: &Template, mut fill: impl FnMut(&str, &Template) -> Option<Value>) -> Option<Value> {
        match template {
            Template::Literal(value) => Some(value.clone()),
            Template::Slot(slot) => self.0(slot),
            Template::List(items) => {
                let mut kept = Vec::new();
                for item in items {
                    match (item, fill("", item)) {
                        (Template::Slot(slot), Some(Value::Array(values))) if slot.spreads => kept.extend(values),
                        (_, value) => kept.extend(value),
                    }
                }
                (items.is_empty() || !kept.is_empty()).then(|| kept.into())
            }
            Template::Object(members) => {
                let kept: Object =
                    members.iter().filter_map(|(key, member)| Some((key.clone(), fill(key, member)?))).collect();
                (members.is_empty() || !kept.is_empty()).then(|| kept.into())
            }
        }
    }
}

/// Whether the template has some of these keys, and the filled form none.
fn lost_all(template: &Template, filled: &Value, keys: &[&str]) -> bool {
    let had_some =
        matches!(template, Template::Object(members) if members.iter().any(|(key, _)| keys.contains(&&**key)));
    had_some && keys.iter().all(|key| filled.get(key).is_none())
}

/// How many items are left of a list that lost some.
fn shortened(template: &Template, filled: &Value, key: &str) -> Option<usize> {
    let Template::Object(members) = template else { return None };
    let (_, Template::List(items)) = members.iter().find(|(name, _)| name == key)? else { return None };
    Some(filled[key].as_array()?.len()).filter(|left| *left < items.len())
}

fn match_all() -> Value {
    json!({"match_all": {}})
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Fills `{{given}}` with the value, and leaves every other placeholder absent.
    fn fill(body: &Value, value: &Value) -> Value {
        let template = Template::parse(&body.into(), true).ok().unwrap();
        Filler(&|slot| (slot.text == "{{given}}").then(|| value.clone())).body(&template).unwrap()
    }

    #[test]
    fn an_absent_value_removes_its_clause_and_no_more() {
        let (absent, kept) = (json!({"term": {"a": "{{absent}}"}}), json!({"term": {"b": 1}}));
        let cases = [
            (absent.clone(), match_all()),
            (json!({"match": {"m": {"query": "{{absent}}", "operator": "and"}}}), match_all()),
            (json!({"multi_match": {"query": "{{absent}}", "fields": ["a"]}}), match_all()),
            (json!({"nested": {"path": "p", "query": absent}}), match_all()),
            (json!({"bool": {"must_not": [absent], "boost": 2}}), match_all()),
            (json!({"range": {"t": {"gte": "{{absent}}", "format": "date"}}}), match_all()),
            (json!({"range": {"t": {"gte": "{{absent}}", "lt": "{{given}}"}}}), json!({"range": {"t": {"lt": 1}}})),
            (json!({"bool": {"filter": [absent, kept]}}), json!({"bool": {"filter": [kept]}})),
            (json!({"bool": {"must_not": absent, "must": kept}}), json!({"bool": {"must": kept}})),
            (
                json!({"bool": {"filter": kept, "should": [absent], "minimum_should_match": 1}}),
                json!({"bool": {"filter": kept}}),
            ),
            (
                json!({"bool": {"filter": absent, "should": kept}}),
                json!({"bool": {"should": kept, "filter": match_all()}}),
            ),
            (
                json!({"nested": {"path": "p", "query": {"bool": {"must": [absent, kept]}}}}),
                json!({"nested": {"path": "p", "query": {"bool": {"must": [kept]}}}}),
            ),
        ];
        for (query, expected) in cases {
            assert_eq!(fill(&json!({"query": query}), &json!(1)), json!({"query": expected}), "{query}");
        }
    }

    #[test]
    fn no_more_clauses_must_match_than_are_left() {
        let (absent, kept) = (json!({"term": {"a": "{{absent}}"}}), json!({"term": {"b": 1}}));
        let cases = [
            (json!([absent, kept]), json!(2), json!(1)),
            (json!([absent, absent, kept, kept]), json!("3"), json!(2)),
            (json!([absent, kept, kept, kept]), json!(2), json!(2)),
            (json!([absent, kept]), json!("75%"), json!("75%")),
            (json!([kept]), json!(2), json!(2)),
        ];
        for (should, least, expected) in cases {
            let filled =
                fill(&json!({"query": {"bool": {"should": should, "minimum_should_match": least}}}), &json!(1));
            assert_eq!(filled["query"]["bool"]["minimum_should_match"], expected, "{should} {least}");
        }
    }

    #[test]
    fn an_array_joins_its_list_unless_lists_nest_there() {
        let body = |spread: Value, nested: Value| {
            json!({"_source": spread, "query": {"bool": {"filter": [
                {"terms": {"a": spread}},
                {"geo_shape": {"b": {"shape": {"type": "envelope", "coordinates": nested}}}},
                {"script": {"script": {"id": "c", "params": {"pairs": nested}}}},
            ]}}})
        };
        let written = json!([0, "{{given}}"]);
        assert_eq!(fill(&body(written.clone(), written), &json!([1, 2])), body(json!([0, 1, 2]), json!([0, [1, 2]])));
    }

    #[test]
    fn outside_a_query_only_the_key_goes() {
        let body = json!({"size": "{{absent}}", "aggs": {
            "filter": {"terms": {"field": "f", "size": "{{absent}}"}},
            "some": {"filter": {"term": {"a": "{{absent}}"}}},
        }});
        let expected = json!({"aggs": {"filter": {"terms": {"field": "f"}}, "some": {"filter": match_all()}}});
        assert_eq!(fill(&body, &json!(1)), expected);
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn any_text_stays_one_value(text in r#"(["\\{}\[\],:\n]|\{\{absent\}\}|\PC){0,20}"#) {
            let body = |value: &str| json!({"query": {"bool": {"filter": [{"term": {"a": value}}]}}, "size": 1});
            let sent = fill(&body("{{given}}"), &text.as_str().into()).to_string();
            prop_assert_eq!(sent.parse::<Value>().unwrap(), body(&text));
        }
    }
}
