//! Crashes, faults and limits.

mod crash;
mod faults;
mod limits;
mod soak;
