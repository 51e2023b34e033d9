//! A blocking Rust client for shelld.
