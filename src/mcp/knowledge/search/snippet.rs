//! The part of a passage that shows why it was found.

use std::collections::HashMap;

use super::keyword::is_unspaced;

const MOST_BYTES: usize = 320;
/// Words that begin alike for this long count as one, which stands in for stemming.
const STEM_CHARS: usize = 5;
const SENTENCE_ENDS: [char; 7] = ['.', '?', '!', ':', '。', '？', '！'];

/// The stretch, from the start of a sentence if one is near, that has the most of the question's words.
pub fn best(text: &str, question: &[&str]) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // Short words are mostly the common ones.
    let weights: HashMap<_, _> =
        question.iter().flat_map(|word| stems(word)).map(|stem| (stem.clone(), stem.len().pow(2))).collect();
    let window = |start: usize| &text[start..text.floor_char_boundary(start + MOST_BYTES)];
    let worth = |start: &usize| {
        let found: HashMap<_, _> = stems(window(*start)).filter_map(|stem| weights.get_key_value(&stem)).collect();
        found.into_values().sum::<usize>()
    };
    let mut starts = vec![0];
    for (at, last) in text.match_indices(ends_word).filter(|_| text.len() > MOST_BYTES) {
        let next = at + last.len();
        let gap = next - starts.last().unwrap_or(&0);
        if gap > MOST_BYTES * 3 / 4 || (gap > 20 && text[..next].trim_end().ends_with(SENTENCE_ENDS)) {
            starts.push(next);
        }
    }
    // Of equal stretches the last is taken, since it has the most after the words. With no words, the first.
    let start = starts.into_iter().filter(|start| worth(start) > 0).max_by_key(worth).unwrap_or(0);
    let (before, shown) = (if start > 0 { "…" } else { "" }, window(start));
    match start + shown.len() < text.len() {
        true => format!("{before}{}…", shown.rsplit_once(ends_word).map_or(shown, |(whole_words, _)| whole_words)),
        false => format!("{before}{shown}"),
    }
}

fn ends_word(c: char) -> bool {
    c == ' ' || is_unspaced(c)
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).filter(|word| word.len() > 2);
    let characters = text.chars().filter(|c| c.is_alphanumeric() && is_unspaced(*c)).map(String::from);
    words.map(|word| word.chars().take(STEM_CHARS).flat_map(char::to_lowercase).collect()).chain(characters)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn a_snippet_is_short_and_shows_the_word(before in "([a-fé日]{1,9}\\.? ){0,200}", after in "( [a-fé日]{1,9}\\.?){0,200}") {
            let text = format!("{before}Zebras{after}");
            let snippet = best(&text, &["zebra?"]);
            prop_assert!(snippet.len() <= MOST_BYTES + 6 && text.contains(snippet.trim_matches('…')));
            prop_assert!(snippet.contains("Zebras"), "{snippet}");
        }
    }
}
