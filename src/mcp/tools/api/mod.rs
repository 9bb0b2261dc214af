//! The whole API behind two tools: `find_api` and `call_api`.

mod call;
mod find;
pub mod gaps;
mod params;
mod path;
mod ranking;
mod reply;
pub mod searches;

pub use call::{call, read_by_path};
pub use find::find;
pub use path::query_pairs;
pub use reply::exists;
