//! The server's tests, through the built binary. They are one program so that each node starts once.

mod fixtures;
mod session;

mod api;
mod protocol;
