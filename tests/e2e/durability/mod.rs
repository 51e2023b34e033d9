//! Crashes, faults and limits.

mod crash;
mod faults;
mod formats;
mod limits;
mod soak;
