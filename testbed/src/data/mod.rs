//! Made-up documents. The same arguments always give the same documents.
//!
//! The mappings use only field types and analysers that every [`Server`](crate::Server) has.

mod incidents;
mod logs;
mod products;

pub use incidents::{Fault, Incident, with_daily_rhythm};
pub use jiff::civil::{Date, date};
pub use logs::Logs;
pub use products::Products;

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize]
}
