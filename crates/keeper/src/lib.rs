//! The process that holds one session's terminal and log.
