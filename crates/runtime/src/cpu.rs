//! Runs a kernel's gangs on CPU threads.

mod cores;
mod deal;
mod float_control;
mod parking;
mod pool;
mod team;

pub use cores::{default_threads, usable_cores};
pub use float_control::FloatControl;
pub use pool::start_threads;
pub use team::{GangState, Gangs, Team, current_gang, executing_on, global_address};
