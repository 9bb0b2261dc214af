//! What every endpoint's input type has in common. The generated code only declares.

use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;

use super::{Client, List, Place, Reply, Request, Result};

/// A call on its way. Dropping it ends the request.
pub type Sending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// The options that every endpoint takes.
pub trait Input: Into<Request> + Sized {
    /// Changes the untyped request inside.
    #[must_use]
    fn map_request(self, change: impl FnOnce(Request) -> Request) -> Self;

    /// Sets a query parameter as text, in place of any typed one of that name.
    #[must_use]
    fn param(self, name: impl Into<String>, value: impl ToString) -> Self {
        self.map_request(|request| request.with_at(Place::Query, name.into().into(), value.to_string()))
    }

    /// Sets a header for this call.
    #[must_use]
    fn header(self, name: &str, value: &str) -> Self {
        self.map_request(|request| request.with_header(name, value))
    }

    /// Sets how long the client waits for this call. The `timeout` setters tell the cluster instead.
    #[must_use]
    fn request_timeout(self, timeout: Duration) -> Self {
        self.map_request(|request| request.with_timeout(timeout))
    }

    /// Sets a body that is already encoded.
    #[must_use]
    fn raw_body(self, body: impl Into<Bytes>) -> Self {
        self.map_request(|request| request.with_bytes(body))
    }

    /// Keeps only these paths of the reply.
    #[must_use]
    fn filter_path(self, paths: impl Into<List>) -> Self {
        self.param("filter_path", paths.into())
    }

    /// Sends the call and returns the reply undecoded.
    fn send_raw(self, client: &Client) -> Sending<'_, Reply> {
        Box::pin(client.send(self.into()))
    }
}

/// Gives a generated input type its body setter, its `send` and the common traits.
macro_rules! input {
    ($name:ident, $endpoint:path, $body:ident, $decode:ident $(<$document:ident>)? -> $reply:ty) => {
        impl $name {
            input!(@$body);

            /// Sends the call and decodes the reply.
            #[inline]
            pub fn send<$($document: serde::de::DeserializeOwned + 'static)?>(
                self,
                client: &$crate::Client,
            ) -> $crate::client::Sending<'_, $reply> {
                $crate::client::decode::$decode(client, self.0)
            }
        }

        impl From<$name> for $crate::Request {
            #[inline]
            fn from(input: $name) -> Self {
                input.0
            }
        }

        impl $crate::Input for $name {
            fn map_request(self, change: impl FnOnce($crate::Request) -> $crate::Request) -> Self {
                Self(change(self.0))
            }
        }

        #[cfg(feature = "schema")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::client::schema::deserialize(&$endpoint, deserializer).map(Self)
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $name {
            #[inline]
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            #[inline]
            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $crate::client::schema::of(&$endpoint)
            }
        }
    };
    (@no_body) => {};
    (@json_body) => {
        /// Sets the JSON body.
        pub fn body<B: serde::Serialize + ?Sized>(self, body: &B) -> Self {
            Self(self.0.with_json(body))
        }
    };
    (@lines_body) => {
        /// Sets the body: one line of JSON for each item.
        pub fn body(self, lines: impl IntoIterator<Item = impl serde::Serialize>) -> Self {
            Self(self.0.with_lines(lines))
        }
    };
}

/// Declares the enum of a parameter's options.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant),+
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        /// Lets one option stand where several are taken.
        impl IntoIterator for $name {
            type Item = Self;
            type IntoIter = std::iter::Once<Self>;

            fn into_iter(self) -> Self::IntoIter {
                std::iter::once(self)
            }
        }
    };
}
