//! shellctl, and through it the Rust client.

mod usage;
