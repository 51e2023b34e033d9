//! Every shell, and interactive programs: prompts, secrets and screens.

mod programs;
mod secrets;
mod shells;
mod waiting;
