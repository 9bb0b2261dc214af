//! Reporting every mistake at once, so that one round of edits is enough.

use anyhow::{Error, Result, bail};

/// One error with a line for each problem, if there is any.
pub fn refuse(problems: impl IntoIterator<Item = Error>) -> Result<()> {
    let lines: Vec<_> = problems.into_iter().map(|problem| format!("{problem:#}")).collect();
    if !lines.is_empty() {
        bail!(lines.join("\n"));
    }
    Ok(())
}

/// Like `collect`, but it goes on after an error.
pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    refuse(results.into_iter().filter_map(|result| result.map(|value| values.push(value)).err()))?;
    Ok(values)
}

/// Both values, or the problems of both.
pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Err(first), Err(second)) => bail!("{first:#}\n{second:#}"),
        (first, second) => Ok((first?, second?)),
    }
}
