//! Every shell, and interactive programs: prompts, secrets and screens.

mod masking;
mod programs;
mod replacing;
mod secrets;
mod settings;
mod shells;
mod waiting;
mod working;
