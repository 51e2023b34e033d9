//! Verdicts through the public interface. Commands here are only judged, never run, except by `oracle` and some `searches`.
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
mod jobs;
mod large;
mod links;
mod losses;
mod methods;
mod oracle;
mod outside;
mod pasted;
mod paths;
mod rules;
mod runtimes;
mod searches;
mod shells;
mod systems;
mod table;
mod urls;
mod walk;
mod walls;
mod world;
