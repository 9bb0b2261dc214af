//! The server's tests, through the built binary. They are one program so that each node starts once.

mod fixtures;
mod session;

mod answers;
mod api;
mod configuration;
mod destructive;
mod diagnostics;
mod doctor;
mod faults;
mod http;
mod install;
mod knowledge;
mod listings;
mod logs;
mod profile;
mod prompts;
mod protocol;
mod search;
mod secured;
mod skills;
mod writes;
mod zeros;
