//! The allow-list for a reindex script.
//!
//! Painless can reach the operation only through the variables `ctx` and `params` (which holds `ctx`
//! too). So every use of these two words must have an allowed form. Strings and comments get no
//! exception: with no lexer, there is none to fool.

use serde_json::Value;

use crate::mcp::names;

pub fn touches_only_source(script: &Value) -> Result<(), String> {
    let is_inline_painless = script["id"].is_null()
        && script["inline"].is_null()
        && (script["lang"].is_null() || script["lang"] == "painless");
    let Some(source) = script["source"].as_str().filter(|_| is_inline_painless) else {
        return Err("a script that is not Painless text in `source` can't be checked".to_owned());
    };
    for (variable, rest) in uses(source, "ctx").chain(uses(source, "params")) {
        let is_allowed = match (variable, member(rest)) {
            ("ctx", Some(key)) => key == "_source",
            (_, Some(key)) => key != "ctx" && script["params"].get(key).is_some(),
            (_, None) => false,
        };
        if !is_allowed {
            let quoted = names::short(&rest[..rest.find([' ', ';', '\n']).unwrap_or(rest.len())]);
            return Err(format!(
                "the script uses `{variable}{quoted}`, which is not ctx._source or one of its own params"
            ));
        }
    }
    Ok(())
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Each place where `word` stands as a variable, with the text after it.
fn uses<'a>(source: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let places = source.match_indices(word).map(|(at, word)| (&source[..at], word, &source[at + word.len()..]));
    let variables = places.filter(|(before, _, after)| {
        !before.ends_with(|c| is_in_word(c) || c == '.') && !after.starts_with(is_in_word)
    });
    variables.map(|(_, word, after)| (word, after))
}

/// The key in a leading `.key`, `['key']` or `["key"]`. A method call has none.
fn member(text: &str) -> Option<&str> {
    let (close, rest) = [(".", ""), ("['", "']"), ("[\"", "\"]")]
        .into_iter()
        .find_map(|(open, close)| Some((close, text.strip_prefix(open)?)))?;
    let (key, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
    // A comment could hide the parenthesis of a call.
    let after = after.strip_prefix(close)?.trim_start();
    let may_be_call = close.is_empty() && ["(", "/*", "//"].iter().any(|start| after.starts_with(start));
    (!may_be_call).then_some(key)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::touches_only_source;

    fn is_allowed(source: &str) -> bool {
        touches_only_source(&json!({"source": source, "params": {"rate": 2, "get": 1, "ctx": 1}})).is_ok()
    }

    #[test]
    fn allows_work_on_the_source() {
        for source in [
            "ctx._source.price *= params.rate",
            "ctx['_source'].tag = ctx[\"_source\"].remove('flag'); def context = params['rate'] / 2;",
            "if (ctx._source.params != null) { ctx._source.ctx = ctx._source.params.size() }",
        ] {
            assert!(is_allowed(source), "{source}");
        }
    }

    #[test]
    fn refuses_every_other_way_to_the_operation() {
        for source in [
            "ctx.op = 'delete'",
            "ctx['op'] = 'delete'",
            "ctx['_source' + ''].a = 1",
            "ctx._sourcex = 1",
            "ctx . _index = 'other'",
            "ctx?._id = '1'",
            "def c = ctx; c.op = 'delete'",
            "ctx.put('op', 'delete')",
            "/*.*/ctx.op = 'delete'",
            "params.ctx.op = 'delete'",
            "params.get('ctx').op = 'delete'",
            "params.get/**/('ctx').op = 'delete'",
            "for (def p : params.values()) { p.op = 'delete' }",
            "def f = ctx::put",
        ] {
            assert!(!is_allowed(source), "{source}");
        }
        assert!(touches_only_source(&json!({"id": "stored"})).is_err());
        assert!(touches_only_source(&json!({"source": "1", "lang": "expression"})).is_err());
    }
}
