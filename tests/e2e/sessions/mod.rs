//! The terminal methods on bash, and the wire that carries them.

mod events;
mod read;
mod run;
mod send;
mod table;
mod wire;
