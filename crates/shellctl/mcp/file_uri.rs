//! `file:` URIs, by which hosts name their roots and some name files.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;

/// The path on this machine, if `uri` names one.
pub fn path(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8().ok()?;
    // Windows has `file:///C:/app`.
    let path = if cfg!(windows) { path.strip_prefix('/')? } else { &path };
    Some(PathBuf::from(path)).filter(|path| path.is_absolute())
}
