//! Whether an index expression can reach the indices that hold password hashes, keys and logins.

use std::collections::BTreeSet;

use crate::mcp::answer::Datum;
use crate::mcp::failure::{Failure, refuse};
use crate::mcp::names;

const PREFIXES: [&str; 4] = [".security", ".opendistro_security", ".watches", ".logstash"];

/// What follows the prefix in the names that these indices have had.
const SUFFIXES: [&str; 6] = ["", "-6", "-7", "-tokens", "-tokens-7", "-6-reindexed-for-8"];

/// The expression with those indices excluded, if a wildcard in it reaches one. Naming one is refused.
pub fn exclude(expression: &str) -> Result<Option<String>, Failure> {
    let mut patterns = Vec::new();
    let mut exclusions = BTreeSet::new();
    for pattern in expression.split(',') {
        // Date math can spell any text from its first brace on.
        let (fixed, computed) = match pattern.split_once('{') {
            Some((fixed, _)) if fixed.contains('<') => (fixed, "*"),
            _ => (pattern, ""),
        };
        let (cluster, local) = fixed.split_at(fixed.find(':').map_or(0, |colon| colon + 1));
        let is_all = local == "_all" || expression.is_empty();
        let spelt = if is_all { "*".to_owned() } else { local.replace(['<', '>', '\\'], "") + computed };
        for prefix in PREFIXES {
            let is_matched = spelt.contains('*')
                && SUFFIXES.iter().any(|suffix| names::matches(&spelt, &format!("{prefix}{suffix}")));
            if spelt.starts_with(prefix) {
                refuse!("`{}` holds credentials, and is never read.", names::short(pattern));
            } else if is_matched && fixed.contains('<') {
                return Err(too_wide(pattern));
            } else if is_matched {
                exclusions.insert(format!("{cluster}-{prefix}*"));
            }
        }
        patterns.push(if is_all { format!("{cluster}*") } else { pattern.to_owned() });
    }
    Ok((!exclusions.is_empty()).then(|| patterns.into_iter().chain(exclusions).collect::<Vec<_>>().join(",")))
}

/// For the places that take no exclusion.
pub fn avoid(expression: &str) -> Result<(), Failure> {
    exclude(expression)?.map_or(Ok(()), |_| Err(too_wide(expression)))
}

/// Judges the name that the cluster gives for an index, which an alias may have hidden from the request.
pub fn check_reached(index: &str) -> Result<(), Failure> {
    let local = index.split_once(':').map_or(index, |(_, local)| local);
    if PREFIXES.iter().any(|prefix| local.starts_with(prefix)) {
        refuse!("an alias leads to `{}`, which holds credentials. Name the other indices.", names::short(index));
    }
    Ok(())
}

/// Refuses a reply that holds a document of those indices.
pub fn check_reply(reply: &Datum) -> Result<(), Failure> {
    let index = reply.members().iter().find(|(key, _)| key == "_index").map_or("", |(_, name)| name.text());
    check_reached(index)?;
    // A document's own source may name any index.
    let members = reply.members().iter().filter(|(key, _)| index.is_empty() || key != "_source");
    members.map(|(_, value)| value).chain(reply.items()).try_for_each(check_reply)
}

fn too_wide(expression: &str) -> Failure {
    Failure::new(format!(
        "`{}` reaches the indices that hold credentials. Name a narrower pattern.",
        names::short(expression)
    ))
}

#[cfg(test)]
mod tests {
    use super::exclude;

    #[test]
    fn leaves_other_indices_alone() {
        for expression in ["logs-*", "*-logs", "<logs-{now/d{yyyy|+12:00}}>", "far:logs", "a*,-.security", ".kibana"] {
            assert_eq!(exclude(expression).unwrap(), None, "{expression}");
        }
    }

    #[test]
    fn excludes_them_from_wildcards_on_every_cluster() {
        assert_eq!(exclude("a,.sec*").unwrap().unwrap(), "a,.sec*,-.security*");
        assert_eq!(exclude("far:.s*").unwrap().unwrap(), "far:.s*,far:-.security*");
        assert!(exclude("*:_all").unwrap().unwrap().starts_with("*:*,*:-."));
        assert!(exclude("").unwrap().unwrap().starts_with("*,-."));
    }

    #[test]
    fn refuses_every_spelling_of_their_names() {
        for expression in [".security", "a,.security-7", "far:.watches", "<.sec\\urity>", "<.secu{now{'rity'}}>"] {
            assert!(exclude(expression).is_err(), "{expression}");
        }
    }
}
