//! Grouping messages by the statement that printed them.
//!
//! `words` tells values from wording by their look, which gives each message an outline. Outlines that
//! differ in one word are then joined where that word behaves like a name. `template` writes a group out.

mod template;
mod words;

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

pub use template::Template;
use words::Line;

/// From this many different words in one place, the place holds a name and not wording.
const NAMES_IN_A_PLACE: usize = 4;
/// From this many, it holds one even where a word mostly says what happened: at the start, or as a participle.
const NAMES_BEYOND_DOUBT: usize = 12;
/// Messages are joined only on the evidence of this many shared words.
const LEAST_SHARED_WORDS: usize = 2;
/// Each round can open one more place in a message.
const MOST_ROUNDS: usize = 6;

/// A message's words, with `None` where values stand.
type Outline<'a> = Vec<Option<&'a str>>;

pub struct Mined<'a> {
    lines: Vec<Line<'a>>,
    /// The largest first.
    pub groups: Vec<Group<'a>>,
}

pub struct Group<'a> {
    outline: Outline<'a>,
    /// The positions of its messages in the input, ascending.
    pub members: Vec<usize>,
}

pub fn mine<'a>(messages: impl IntoIterator<Item = &'a str>) -> Mined<'a> {
    let lines: Vec<_> = messages.into_iter().map(Line::new).collect();
    let singles = lines.iter().enumerate().map(|(at, line)| Group { outline: line.outline(), members: vec![at] });
    let mut groups = join_equals(singles);
    let mut known_names = HashSet::new();
    for _ in 0..MOST_ROUNDS {
        if !open_named_places(&mut groups, &mut known_names) {
            break;
        }
        groups = join_equals(groups);
    }
    groups.iter_mut().for_each(|group| group.members.sort_unstable());
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    Mined { lines, groups }
}

impl<'a> Mined<'a> {
    /// The template of some of a group's members. What all of those share is spelt out.
    pub fn template(&self, group: &Group<'a>, members: &[usize]) -> Template<'a> {
        Template::new(&members.iter().map(|at| self.lines[*at].cut_at(&group.outline)).collect::<Vec<_>>())
    }
}

fn join_equals<'a>(groups: impl IntoIterator<Item = Group<'a>>) -> Vec<Group<'a>> {
    let (mut joined, mut positions) = (Vec::<Group>::new(), HashMap::new());
    for group in groups {
        let position = *positions.entry(group.outline.clone()).or_insert(joined.len());
        match joined.get_mut(position) {
            Some(known) => known.members.extend(group.members),
            None => joined.push(group),
        }
    }
    joined
}

/// What stands in one place of the outlines that agree everywhere else.
#[derive(Default)]
struct Place {
    names: usize,
    has_value: bool,
}

/// Turns each word that behaves like a name into a value, and says whether there was one.
/// `known_names` holds each name with the two words before it, after which it is a name in any message.
fn open_named_places<'a>(groups: &mut [Group<'a>], known_names: &mut HashSet<[&'a str; 3]>) -> bool {
    let mut places: HashMap<u64, Place> = HashMap::new();
    for group in groups.iter() {
        for (word, key) in group.outline.iter().zip(surroundings(&group.outline)) {
            let place = places.entry(key).or_default();
            place.has_value |= word.is_none();
            place.names += usize::from(word.is_some_and(words::may_be_name));
        }
    }
    let mut has_opened = false;
    for Group { outline, .. } in groups {
        let first = outline.iter().position(Option::is_some);
        let mut spare = outline.iter().flatten().count().saturating_sub(LEAST_SHARED_WORDS);
        for (at, key) in surroundings(outline).into_iter().enumerate() {
            let Place { names, has_value } = places[&key];
            let Some(word) = outline[at].filter(|_| spare > 0) else { continue };
            let phrase = if let [.., Some(far), Some(near)] = outline[..at] { Some([far, near, word]) } else { None };
            let is_likely = has_value || (names >= NAMES_IN_A_PLACE && Some(at) != first);
            let is_known = phrase.is_some_and(|phrase| known_names.contains(&phrase));
            if names >= NAMES_BEYOND_DOUBT || (is_likely && words::may_be_name(word)) || is_known {
                known_names.extend(phrase.filter(|_| names >= NAMES_IN_A_PLACE));
                (outline[at], spare, has_opened) = (None, spare - 1, true);
            }
        }
        outline.dedup_by(|a, b| a.is_none() && b.is_none());
    }
    has_opened
}

/// For each place, a hash of all the other places. Sums keep this linear in the outline's length.
fn surroundings(outline: &Outline<'_>) -> Vec<u64> {
    let hash = |place: (usize, &Option<&str>)| {
        let mut hasher = DefaultHasher::new();
        place.hash(&mut hasher);
        hasher.finish()
    };
    let hashes: Vec<_> = outline.iter().enumerate().map(hash).collect();
    let whole = hashes.iter().fold(0_u64, |sum, hash| sum.wrapping_add(*hash));
    hashes.into_iter().map(|own| whole.wrapping_sub(own)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::mine;
    use crate::mcp::names;

    fn patterns(messages: &[&str]) -> Vec<String> {
        let mined = mine(messages.iter().copied());
        mined.groups.iter().map(|group| mined.template(group, &group.members).text).collect()
    }

    #[test]
    fn values_of_any_length_leave_one_pattern() {
        let messages = ["sent 12 bytes to a.example.org at Fri Jun 17", "sent 9 KB (9216) to 10.0.0.1 at Sat Jul 2"];
        assert_eq!(patterns(&messages), ["sent <*> to <*> at <*> <*> <*>"]);
        assert_eq!(patterns(&["lease of 5c:bc:03 ends", "lease of 5c:11:de ends"]), ["lease of <*> ends"]);
        assert_eq!(patterns(&["took 12 ms (id=7)", "took 140 ms (id=81)"]), ["took <*> ms (id=<*>)"]);
    }

    #[test]
    fn names_are_joined_and_verbs_are_not() {
        let logins = ["ann", "bo", "cy", "di"].map(|name| format!("login of {name} failed"));
        assert_eq!(patterns(&logins.each_ref().map(String::as_str)), ["login of <*> failed"]);
        let both = logins.iter().map(String::as_str).chain(["login of bo ended well", "login of cy ended well"]);
        assert_eq!(patterns(&Vec::from_iter(both)), ["login of <*> failed", "login of <*> ended well"]);
        let states = ["started", "stopped", "paused", "resumed"].map(|verb| format!("the machine {verb}"));
        assert_eq!(patterns(&states.each_ref().map(String::as_str)), states);
    }

    proptest! {
        #![proptest_config(crate::mcp::seeded())]

        #[test]
        fn every_message_is_in_one_group_and_fits_its_pattern(
            messages in prop::collection::vec("(go |to |ms|é|[a-e1-3 =:./(\t-]){0,12}", 0..60),
        ) {
            let mined = mine(messages.iter().map(String::as_str));
            prop_assert_eq!(mined.groups.iter().map(|group| group.members.len()).sum::<usize>(), messages.len());
            for group in &mined.groups {
                let pattern = mined.template(group, &group.members).text.replace("<*>", "*");
                for member in &group.members {
                    prop_assert!(names::matches(&pattern, messages[*member].trim()), "{pattern}");
                }
            }
        }
    }
}
