//! PPL counts as a read, but its `ml` command can train a model and store it.

use super::body;
use crate::Request;
use crate::mcp::failure::{Failure, refuse};

pub fn check(request: &Request) -> Result<(), Failure> {
    if request.endpoint().name == "opensearch.ppl" && body::json(request)?["query"].as_str().is_some_and(runs_ml) {
        refuse!("PPL's `ml` command can store a model, and PPL may only read here. Use its kmeans or ad command.");
    }
    Ok(())
}

/// With no parser, whatever follows a pipe or a bracket counts as a command, even in quotes.
fn runs_ml(query: &str) -> bool {
    let is_break = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let is_ml = |word: &str| word.eq_ignore_ascii_case("ml");
    let commands = || query.split(['|', '[']).map(str::trim_start);
    // Behind a comment, the command's name could be any later word.
    commands().any(|command| command.split(is_break).next().is_some_and(is_ml))
        || (commands().any(|command| command.starts_with('/')) && query.split(is_break).any(is_ml))
}

#[cfg(test)]
mod tests {
    use super::runs_ml;

    #[test]
    fn tells_the_command_from_a_name() {
        for query in ["source=a|ML action='train'", "source=a | /* | */ ml", "source=a | // b\n ml", "a | b [ ml ]"] {
            assert!(runs_ml(query), "{query}");
        }
        for query in ["source=ml | where team='ml' | fields ml", "source=a | kmeans centroids=3", "source=a | mlx"] {
            assert!(!runs_ml(query), "{query}");
        }
    }
}
