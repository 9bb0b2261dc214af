//! The argument types that setters share.

use std::fmt;
use std::time::Duration;

macro_rules! text_value {
    ($(#[$doc:meta])* $name:ident, from $($source:ty),+) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(String);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.0
            }
        }

        $(impl From<$source> for $name {
            fn from(value: $source) -> Self {
                Self(value.to_string())
            }
        })+
    };
}

text_value! {
    /// One name or several: `"a"`, `"a,b"` or `["a", "b"]`.
    List, from &str, String, &String
}
text_value! {
    /// A span of time: a [`Duration`], or text such as `"30s"`.
    Time, from &str, String, &String
}
text_value! {
    /// `true`, `false` or a whole number.
    FlagOrNumber, from bool, i32, i64, u32, u64, usize
}
text_value! {
    /// A whole number, or a word such as `"auto"`.
    NumberOrText, from &str, String, i32, i64, u32, u64, usize
}

impl<S: AsRef<str>> FromIterator<S> for List {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut joined = String::new();
        for (position, name) in names.into_iter().enumerate() {
            if position > 0 {
                joined.push(',');
            }
            joined.push_str(name.as_ref());
        }
        Self(joined)
    }
}

impl<S: AsRef<str>, const N: usize> From<[S; N]> for List {
    fn from(names: [S; N]) -> Self {
        names.into_iter().collect()
    }
}

impl<S: AsRef<str>> From<&[S]> for List {
    fn from(names: &[S]) -> Self {
        names.iter().collect()
    }
}

impl<S: AsRef<str>> From<Vec<S>> for List {
    fn from(names: Vec<S>) -> Self {
        names.into_iter().collect()
    }
}

impl<S: AsRef<str>> From<&Vec<S>> for List {
    fn from(names: &Vec<S>) -> Self {
        names.iter().collect()
    }
}

impl From<Duration> for Time {
    fn from(span: Duration) -> Self {
        Self(if span.subsec_nanos().is_multiple_of(1_000_000) {
            format!("{}ms", span.as_millis())
        } else {
            format!("{}nanos", span.as_nanos())
        })
    }
}
