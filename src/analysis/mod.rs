//! What can be known of code in the core form, without changing it.
//!
//! Each question has one owner here, for every stage and every front end. An analysis knows no stage,
//! and decides nothing: it says what is so, and "maybe" where it cannot tell.

mod constraints;
pub(crate) mod dependence;
pub mod effects;
pub mod flow;
pub mod idioms;
pub mod liveness;
pub(crate) mod nest;
pub mod objects;
pub(crate) mod polynomial;
pub mod purity;
#[cfg(test)]
pub(crate) mod testing;
