//! Verdicts through the public interface. Commands here are only judged, never run, except by `oracle`.
#![cfg(unix)]

mod bounds;
mod generator;
mod grants;
mod input;
mod oracle;
mod places;
mod rules;
mod table;
mod walk;
mod world;
