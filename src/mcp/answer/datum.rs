//! JSON that keeps its digits and key order on the way from the cluster to the assistant.

use compact_str::{CompactString, ToCompactString};
use jiter::{Jiter, JiterError, Peek};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_json::value::RawValue;

/// Far above the 20 levels that a mapping may have by default, and far below the stack's limit.
const MAX_DEPTH: usize = 200;

pub type Members = Vec<(CompactString, Datum)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum {
    #[default]
    Null,
    Bool(bool),
    /// The digits as they were written.
    Number(CompactString),
    /// A number that an output schema wants as a string. Text shows it without quotes.
    Numeral(CompactString),
    Text(CompactString),
    List(Vec<Datum>),
    Object(Members),
}

/// Builds a [`Datum::Object`], leaving out the members that are null.
macro_rules! record {
    ($($name:expr => $value:expr),* $(,)?) => {
        $crate::mcp::answer::Datum::record([$(($name, $crate::mcp::answer::Datum::from($value))),*])
    };
}
pub(crate) use record;

/// An object whose keys are data.
pub fn object<K: AsRef<str>, V: Into<Datum>>(members: impl IntoIterator<Item = (K, V)>) -> Datum {
    Datum::Object(members.into_iter().map(|(key, value)| (key.as_ref().into(), value.into())).collect())
}

impl Datum {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        // The cluster hands back half an emoji as it was sent, and one such document must not fail a search.
        Self::parse_strictly(json).or_else(|_| Self::parse_strictly(&without_lone_surrogates(json)))
    }

    fn parse_strictly(json: &[u8]) -> Result<Self, String> {
        let mut parser = Jiter::new(json);
        let datum = parser
            .peek()
            .map_err(Unreadable::from)
            .and_then(|next| read(&mut parser, next, MAX_DEPTH, &mut Members::new()));
        match datum.and_then(|datum| Ok(parser.finish().map(|()| datum)?)) {
            Ok(datum) => Ok(datum),
            Err(Unreadable::Syntax(error)) => Err(error.to_string()),
            Err(Unreadable::TooDeep) => Err(format!("it is nested deeper than {MAX_DEPTH} levels")),
        }
    }

    pub fn record<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Object(
            members
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }

    /// A number where the text is a plain one, as the `cat` endpoints send them.
    pub fn from_cell(text: &str) -> Self {
        if is_number(text) { Self::Number(text.into()) } else { text.into() }
    }

    pub fn numeral(digits: &str) -> Self {
        if is_number(digits) { Self::Numeral(digits.into()) } else { digits.into() }
    }

    /// The value at a dotted path, or null. A key may hold dots itself, and a number picks from a list.
    pub fn at(&self, path: &str) -> &Self {
        self.find(path).unwrap_or(&Self::Null)
    }

    pub fn find(&self, path: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.iter().find_map(|(key, value)| match path.strip_prefix(key.as_str())? {
                "" => Some(value),
                rest => value.find(rest.strip_prefix('.')?),
            }),
            Self::List(items) => match path.split_once('.') {
                Some((position, rest)) => items.get(position.parse::<usize>().ok()?)?.find(rest),
                None => items.get(path.parse::<usize>().ok()?),
            },
            _ => None,
        }
    }

    pub fn member_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Object(members) = self else { return None };
        members.iter_mut().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Takes a member out of an object. Null if there is none.
    pub fn remove(&mut self, name: &str) -> Self {
        let Self::Object(members) = self else { return Self::Null };
        members.iter().position(|(key, _)| key == name).map_or(Self::Null, |position| members.remove(position).1)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The text of a string or a number, and nothing for other values.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Number(text) | Self::Numeral(text) => text,
            _ => "",
        }
    }

    pub fn count(&self) -> Option<u64> {
        self.text().parse().ok()
    }

    pub fn number(&self) -> Option<f64> {
        self.text().parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// A string, number or boolean as it goes back to the cluster.
    pub fn scalar(&self) -> Option<Value> {
        match self {
            Self::Bool(flag) => Some((*flag).into()),
            // The cluster reads a number from a string too, and there it keeps every digit.
            Self::Number(digits) | Self::Numeral(digits) => Some(match digits.parse::<Value>() {
                Ok(number) if !number.is_f64() || digits.contains(['.', 'e', 'E']) => number,
                _ => digits.as_str().into(),
            }),
            Self::Text(text) => Some(text.as_str().into()),
            Self::Null | Self::List(_) | Self::Object(_) => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn members(&self) -> &[(CompactString, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn into_items(self) -> Vec<Self> {
        if let Self::List(items) = self { items } else { Vec::new() }
    }

    pub fn into_members(self) -> Members {
        if let Self::Object(members) = self { members } else { Vec::new() }
    }
}

/// Whether the text is a number as JSON writes them.
pub(super) fn is_number(text: &str) -> bool {
    let mut parser = Jiter::new(text.as_bytes());
    text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && parser.next_number_bytes().is_ok_and(|digits| digits.len() == text.len())
}

enum Unreadable {
    Syntax(JiterError),
    TooDeep,
}

impl From<JiterError> for Unreadable {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

/// Members wait in `pending` until their object ends, which then takes one allocation of the exact size.
fn read(parser: &mut Jiter<'_>, next: Peek, depth_left: usize, pending: &mut Members) -> Result<Datum, Unreadable> {
    Ok(match next {
        Peek::Null => parser.known_null().map(|()| Datum::Null)?,
        Peek::True | Peek::False => Datum::Bool(parser.known_bool(next)?),
        Peek::String => Datum::Text(parser.known_str()?.into()),
        Peek::Array | Peek::Object if depth_left == 0 => return Err(Unreadable::TooDeep),
        Peek::Array => {
            let (mut items, mut next) = (Vec::new(), parser.known_array()?);
            while let Some(item) = next {
                items.push(read(parser, item, depth_left - 1, pending)?);
                next = parser.array_step()?;
            }
            Datum::List(items)
        }
        Peek::Object => {
            let (first, mut key) = (pending.len(), parser.known_object()?.map(CompactString::from));
            while let Some(name) = key {
                let next = parser.peek()?;
                let value = read(parser, next, depth_left - 1, pending)?;
                pending.push((name, value));
                key = parser.next_key()?.map(CompactString::from);
            }
            Datum::Object(pending.drain(first..).collect())
        }
        _ => Datum::Number(CompactString::from_utf8_lossy(parser.known_number_bytes(next)?)),
    })
}

fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut repaired, mut at) = (json.to_vec(), 0);
    while at < json.len() {
        at += match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                repaired[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
    repaired
}

impl<'de> Deserialize<'de> for Datum {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(Box::<RawValue>::deserialize(deserializer)?.get().as_bytes()).map_err(de::Error::custom)
    }
}

impl From<&Datum> for Value {
    fn from(datum: &Datum) -> Self {
        match datum {
            Datum::List(items) => items.iter().map(Self::from).collect(),
            Datum::Object(members) => members.iter().map(|(key, value)| (key.as_str(), Self::from(value))).collect(),
            scalar => scalar.scalar().unwrap_or_default(),
        }
    }
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::Number(number.to_compact_string()),
            Value::String(text) => text.into(),
            Value::Array(items) => items.iter().collect(),
            Value::Object(members) => {
                Self::Object(members.iter().map(|(key, value)| (key.into(), value.into())).collect())
            }
        }
    }
}

macro_rules! datum_from {
    ($variant:ident: $($source:ty),+) => {
        $(impl From<$source> for Datum {
            fn from(value: $source) -> Self {
                Self::$variant(value.to_compact_string())
            }
        })+
    };
}
datum_from!(Number: u8, u16, u32, u64, usize, i64);
datum_from!(Text: &String, String, &CompactString);

impl From<&str> for Datum {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Datum {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Number(number.to_compact_string()) } else { Self::Null }
    }
}

impl From<bool> for Datum {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&Datum> for Datum {
    fn from(datum: &Datum) -> Self {
        datum.clone()
    }
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Datum>> FromIterator<T> for Datum {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
