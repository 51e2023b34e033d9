//! The terminal methods on bash, and the JSON-RPC that carries them.

mod between_calls;
mod events;
mod helpers;
mod json_rpc;
mod pipes;
mod read;
mod run;
mod send;
mod table;
