//! Lists the files in `programs/`, so that adding one takes no Rust.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=programs");
    let folder =
        |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(format!("{name} is unset")));
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder("CARGO_MANIFEST_DIR")?.join("programs"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".toml") {
            entries.push(format!(
                "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/programs/\", {name:?})))"
            ));
        }
    }
    entries.sort();
    fs::write(folder("OUT_DIR")?.join("programs.rs"), format!("&[{}]", entries.join(",\n")))
}
