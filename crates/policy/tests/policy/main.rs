//! Verdicts through the public interface. Commands here are only judged, never run, except by `oracle`.
#![cfg(unix)]

mod bounds;
mod changes;
mod confined;
mod denials;
mod env_files;
mod generator;
mod grants;
mod hosts;
mod input;
mod large;
mod links;
mod methods;
mod oracle;
mod outside;
mod pasted;
mod paths;
mod rules;
mod shells;
mod systems;
mod table;
mod urls;
mod walk;
mod walls;
mod world;
