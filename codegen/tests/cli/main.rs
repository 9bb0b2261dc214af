//! The generator as a maintainer runs it: the built binary, on a scratch copy of its inputs.

#[path = "../../src/cargo.rs"]
mod cargo;
mod checkout;
mod curation;
mod generation;
mod import;
mod serving;
#[path = "../../src/tree.rs"]
#[allow(dead_code)]
mod tree;
