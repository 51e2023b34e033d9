//! Has the linker put the functions that calls use side by side, in a release build for Linux.
//!
//! A call starts on cold caches, and pays for each page of code that it touches. `bench/link_order.py` writes the
//! lists. A name in them that matches no function is passed over, so an outdated list only gains less.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const LISTS: [(&str, &str); 2] = [("shelld", include_str!("shelld.txt")), ("shellctl", include_str!("shellctl.txt"))];

fn main() {
    println!("cargo::rerun-if-changed=packaging/link");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let output = PathBuf::from(variable("OUT_DIR"));
    for (program, list) in LISTS {
        let script = output.join(program).with_extension("ld");
        fs::write(&script, linker_script(list)).expect("cargo's output folder can be written");
        let argument = format!("-T{}", script.display());
        if can_link_with(&argument, &output) {
            println!("cargo::rustc-link-arg-bin={program}={argument}");
        } else {
            println!("cargo::warning=this linker cannot order {program}'s functions, so calls are a little slower");
        }
    }
}

fn linker_script(list: &str) -> String {
    let mut script = String::from("SECTIONS { .text.calls : {\n");
    for pattern in list.lines().filter(|line| !line.starts_with('#')) {
        // The second name is that of a function which is marked as cold.
        script += &format!("*(.text.{pattern} .text.unlikely.{pattern})\n");
    }
    script + "} } INSERT BEFORE .text;\n"
}

/// Links an empty program as the real ones will be linked, because gold and mold refuse such a script.
fn can_link_with(argument: &str, output: &Path) -> bool {
    let source = output.join("empty.rs");
    fs::write(&source, "fn main() {}").expect("cargo's output folder can be written");

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("--out-dir").arg(output).args(["--target", &variable("TARGET")]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.arg(format!("-Clink-arg={argument}"));
    rustc.output().is_ok_and(|output| output.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("cargo's {name} cannot be read: {error}"))
}
