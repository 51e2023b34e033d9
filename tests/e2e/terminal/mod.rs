//! Every shell, and interactive programs: prompts, secrets and screens.

mod git_editor;
mod hooks;
mod masking;
mod programs;
mod replacing;
mod secrets;
mod settings;
mod shells;
mod start_up;
mod waiting;
mod working;
