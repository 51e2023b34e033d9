//! Verdicts through the public interface. Commands here are only judged, never run, except by `oracle`.
#![cfg(unix)]

mod table;
mod world;
