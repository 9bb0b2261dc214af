//! Writing a group of messages as one text with its variable parts.

use std::collections::HashMap;

const VARIABLE: &str = "<*>";

#[derive(Default)]
pub struct Template<'a> {
    pub text: String,
    /// For each variable part, its values with their counts, the commonest first.
    pub variables: Vec<Vec<(&'a str, usize)>>,
}

impl<'a> Template<'a> {
    /// Every line comes cut into the same number of pieces.
    pub(super) fn new(lines: &[Vec<&'a str>]) -> Self {
        let mut template = Self::default();
        for pieces in columns(lines) {
            let words: Vec<Vec<_>> = pieces.iter().map(|piece| piece.split(' ').collect()).collect();
            if words.iter().all(|own| own.len() == words[0].len()) {
                for (position, column) in columns(&words).enumerate() {
                    template.text.push_str(if position > 0 { " " } else { "" });
                    template.push(&column);
                }
            } else {
                template.push(&pieces);
            }
        }
        template
    }

    /// Adds what the pieces share at either end, around a variable for the rest.
    fn push(&mut self, pieces: &[&'a str]) {
        let first = pieces[0];
        if pieces.iter().all(|piece| *piece == first) {
            return self.text.push_str(first);
        }
        let head = pieces.iter().map(|piece| shared_bytes(first.chars(), piece.chars())).min().unwrap_or(0);
        let head = head - cut_word(first[..head].chars().rev());
        let shared_tail = |piece: &&str| shared_bytes(first[head..].chars().rev(), piece[head..].chars().rev());
        let tail = pieces.iter().map(shared_tail).min().unwrap_or(0);
        let tail = tail - cut_word(first[first.len() - tail..].chars());
        self.text.extend([&first[..head], VARIABLE, &first[first.len() - tail..]]);

        let mut counts: HashMap<&str, usize> = HashMap::new();
        pieces.iter().for_each(|piece| *counts.entry(&piece[head..piece.len() - tail]).or_default() += 1);
        let mut values: Vec<_> = counts.into_iter().collect();
        values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
        self.variables.push(values);
    }
}

fn columns<'a>(rows: &[Vec<&'a str>]) -> impl Iterator<Item = Vec<&'a str>> {
    (0..rows.first().map_or(0, Vec::len)).map(move |column| rows.iter().map(|row| row[column]).collect())
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

/// The bytes at the start that are the rest of a number, address or word, which must not be cut in two.
fn cut_word(chars: impl Iterator<Item = char>) -> usize {
    let inner: String = chars.take_while(|c| c.is_alphanumeric() || matches!(c, '.' | ':' | '-')).collect();
    if inner.contains(char::is_alphanumeric) { inner.len() } else { 0 }
}
