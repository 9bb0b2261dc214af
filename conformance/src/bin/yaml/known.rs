//! Failures that are the test node's, known by the node's own words.

/// A part of the failure's text, and its cause.
const KNOWN: &[(&str, &str)] = &[];

pub fn cause(problem: &str) -> Option<&'static str> {
    KNOWN.iter().find(|(sign, _)| problem.contains(sign)).map(|(_, cause)| *cause)
}
