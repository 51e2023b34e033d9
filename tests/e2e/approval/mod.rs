//! The approval service in the daemon. What the policy makes of a command is tested in its own crate.

mod agent_key;
mod audit;
mod denials;
mod grants;
mod input;
mod own_jobs;
mod policy_files;
mod queue;
mod review;
mod search_path;
mod workspaces;
