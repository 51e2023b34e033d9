//! What shelld needs from each operating system.
