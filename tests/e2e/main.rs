//! End-to-end tests, through the real programs, shells and terminals. Each has a scratch home and its own daemon.

#![cfg(unix)]

mod agents;
mod approval;
mod cli;
mod durability;
mod records;
mod sessions;
mod support;
mod terminal;
mod undo;
#[cfg(target_os = "linux")]
mod walls;
