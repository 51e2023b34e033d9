//! End-to-end tests, through the real programs, shells and terminals. Each has a scratch home and its own daemon.

#![cfg(unix)]

mod cli;
mod support;
