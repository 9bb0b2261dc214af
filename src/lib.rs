//! A typed client for Elasticsearch 7.x and OpenSearch.
//!
//! Each endpoint is a function in [`api`]. It returns an owned input with typed setters, which
//! `send` hands to a [`Client`].
//!
//! ```no_run
//! # async fn example() -> es7::Result<()> {
//! use es7::{Client, api};
//!
//! let es = Client::from_env()?;
//! if !api::indices::exists("logs").send(&es).await? {
//!     api::indices::create("logs").send(&es).await?;
//! }
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

#[macro_use]
pub mod client;

#[rustfmt::skip]
#[path = "../generated/api/mod.rs"]
pub mod api;
#[rustfmt::skip]
#[path = "../generated/catalog.rs"]
pub mod catalog;
pub mod helpers;

#[cfg(feature = "mcp")]
mod curated;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "mcp")]
#[rustfmt::skip]
#[path = "../generated/tools.rs"]
mod tools;

pub use client::{Client, ClientBuilder, Error, Input, Reply, Request, Result, response};

#[cfg(doctest)]
#[doc = include_str!("../docs/client.md")]
struct ClientGuide;
