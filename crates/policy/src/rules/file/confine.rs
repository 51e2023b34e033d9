//! Reads the `[confine]` table.

use std::path::PathBuf;

use shelld_protocol::{Decision, shorten};
use toml::de::DeTable;

use super::{Item, MAX_QUOTED_CHARS, Reader, Result};
use crate::paths::normalize;
use crate::rules::confine::{Confine, is_device, why_not_writable};
use crate::rules::expand_tilde;
use crate::rules::matcher::RuleKind;
use crate::rules::path::{PathAccess, PathPattern};

/// Entries in each list. Most of them become a mount.
const MAX_PATHS: usize = 256;
const STATE_FOLDER_IN_HOME: &str = ".local/state/shelld";

/// The error says what is wrong with a path.
type Reading<T> = std::result::Result<T, String>;

impl Reader<'_> {
    pub(super) fn confine(&self, item: &Item) -> Result<Confine> {
        let Some(table) = item.get_ref().as_table() else {
            return Err(self.error(item.span(), "write these lists under one `[confine]`"));
        };
        self.check_keys(table, &["write", "hide", "show", "caches", "devices"])?;
        Ok(Confine {
            write: self.list(table, "write", Self::writable_path)?,
            hide: self.list(table, "hide", Self::path_pattern)?,
            show: self.list(table, "show", Self::path_pattern)?,
            caches: self.list(table, "caches", Self::writable_path)?,
            devices: self.list(table, "devices", Self::device)?,
        })
    }

    fn list<T>(&self, table: &DeTable, key: &str, read: fn(&Self, &str) -> Reading<T>) -> Result<Vec<T>> {
        let Some(list) = table.get(key) else { return Ok(Vec::new()) };
        let Some(items) = list.get_ref().as_array() else {
            return Err(self.error(list.span(), format!("`{key}` is a list of paths; write it as `{key} = [\"…\"]`")));
        };
        if items.len() > MAX_PATHS {
            return Err(self.error(list.span(), format!("`{key}` has more than {MAX_PATHS} paths")));
        }
        let mut paths = Vec::new();
        for item in items.iter() {
            paths.extend(self.each_reading(item, RuleKind::Path, Decision::Deny, |text| read(self, text))?);
        }
        Ok(paths)
    }

    fn path_pattern(&self, text: &str) -> Reading<PathPattern> {
        PathPattern::new(text, PathAccess::Any).map_err(|error| format!("this is no path pattern: {}", error.kind()))
    }

    fn plain_path(&self, text: &str) -> Reading<PathBuf> {
        if text.contains('*') {
            return Err("only `hide` and `show` take wildcards; name the folder itself".into());
        }
        let path = expand_tilde(text, self.home);
        if path.is_relative() && text.starts_with(['~', '$']) {
            return Err("only `~/` is expanded; write the path in full".into());
        }
        Ok(path)
    }

    /// A relative path, and one that leads through a link, are checked again when the walls are built.
    fn writable_path(&self, text: &str) -> Reading<PathBuf> {
        let path = self.plain_path(text)?;
        let mut own_dirs = vec![self.home.join(STATE_FOLDER_IN_HOME)];
        own_dirs.extend(self.file.parent().filter(|folder| folder.has_root()).map(PathBuf::from));
        if path.has_root()
            && let Some(why) = why_not_writable(&normalize(&path), self.home, &own_dirs)
        {
            return Err(format!("`{}` {why}, so it cannot be made writable", shorten(text, MAX_QUOTED_CHARS)));
        }
        Ok(path)
    }

    fn device(&self, text: &str) -> Reading<PathBuf> {
        let path = normalize(&self.plain_path(text)?);
        if !is_device(&path) {
            return Err("a device is a path under `/dev`, such as `/dev/kvm`".into());
        }
        Ok(path)
    }
}
