//! Comparing, matching and quoting the names that users give.

use super::answer::clip_to_bytes;

/// A name or value at a length that suits a message.
pub fn short(text: &str) -> String {
    clip_to_bytes(text[..text.floor_char_boundary(160)].to_owned(), 120)
}

/// Whether two names differ only as camelCase and snake_case do.
pub fn same_but_for_case(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// The known name that is most like the given one, unless none is close.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = short(given).to_lowercase();
    let leaf = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let likeness = |name: &str| {
        let name = short(name).to_lowercase();
        let whole = strsim::normalized_damerau_levenshtein(&given, &name);
        // `level` is nearer to `log.level` than their letters say, and `index_name` to `index`.
        let by_leaf = 0.8 * strsim::normalized_damerau_levenshtein(&leaf(&given), &leaf(&name));
        let by_part =
            if name.len().min(given.len()) > 2 && (name.contains(&given) || given.contains(&name)) { 0.7 } else { 0.0 };
        whole.max(by_leaf).max(by_part) + whole / 10.0
    };
    let scored = known.into_iter().map(|name| (likeness(name), name)).filter(|(likeness, _)| *likeness >= 0.55);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// A sentence to append to a message, or nothing.
pub fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

/// Matches as the cluster does: `*` stands for any text, and nothing else is special.
pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, pattern)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let Some(rest) = name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) else { return false };
    middle.split('*').try_fold(rest, |rest, piece| rest.split_once(piece).map(|(_, rest)| rest)).is_some()
}
