//! The async runtime of the few verbs that need one.

use std::io;

use tokio::runtime::{Builder, LocalOptions, LocalRuntime};

/// Any other kind would link in the threaded scheduler, and with it a library that every hook would have to load.
pub fn build() -> io::Result<LocalRuntime> {
    Builder::new_current_thread().enable_all().build_local(LocalOptions::default())
}
