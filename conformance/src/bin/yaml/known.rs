//! The failures that are meant to be.

/// A part of the failure's text, and its cause.
const KNOWN: &[(&str, &str)] =
    &[("`index` is \"_foo\"", "es7 refuses the index name `_foo` itself, where the test wants the node's 400")];

pub fn cause(problem: &str) -> Option<&'static str> {
    KNOWN.iter().find(|(sign, _)| problem.contains(sign)).map(|(_, cause)| *cause)
}
