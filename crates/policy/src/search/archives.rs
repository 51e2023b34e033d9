//! Tells whether a program that packs or copies files writes them to its output, where they can be read.

use crate::arg::{Arg, Shape};
use crate::table::{Call, Property, Role};
use crate::wildcard::any_matches;

const OUTPUT_PATHS: &str = "- /dev/stdout /dev/stderr /dev/tty /dev/fd/* /proc/self/fd/*";

/// Gives `None` for any other program.
pub(super) fn copies_to_output(call: &Call) -> Option<bool> {
    let names_output = |role| call.with_role(role).any(is_output);
    let has_no_other_target = |role| !call.has_role(role) || names_output(role);
    Some(match call.name {
        "tar" | "gtar" | "bsdtar" | "pax" => call.has(Property::Creates) && has_no_other_target(Role::Archive),
        "cpio" => {
            let names_file = call.has_flag(&["-F", "-O", "--file"]) && !names_output(Role::Mention);
            call.has(Property::Creates) && !names_file
        }
        "zip" => has_no_other_target(Role::Output),
        "git archive" | "dd" => has_no_other_target(Role::Write),
        "cp" | "gcp" => names_output(Role::Into),
        "gzip" | "gunzip" | "pigz" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" | "unzstd" => {
            call.has_flag(&["-c", "--stdout"])
        }
        _ => return None,
    })
}

/// Whether it takes the names of the files from its input.
pub(crate) fn archives_listed_files(call: &Call) -> bool {
    match call.name {
        "cpio" | "pax" => true,
        "zip" => call.has_flag(&["-@"]),
        _ => call.has(Property::Creates) && call.has_role(Role::List),
    }
}

fn is_output(path: &Arg) -> bool {
    matches!(path.shape, Shape::Pipe { .. }) || any_matches(OUTPUT_PATHS, &path.text)
}
