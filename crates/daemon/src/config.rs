//! `config.toml`, read once at start.

use std::io;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use shelld_policy::{explain_syntax_error, misleading_character, plain_text, trim_pasted};
use shelld_protocol::{ShellKind, decode_text, line_number};

use crate::util::validate::explain_serde_error;

/// A file is held in memory while it is stored, and SQLite takes no value of a gigabyte.
const MAX_UNDO_FILE_MIB: u32 = 512;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub shell: Option<String>,
    pub max_sessions: NonZeroUsize,
    pub max_runs: NonZeroUsize,
    pub max_live: NonZeroUsize,
    pub log_mib: NonZeroU32,
    pub total_log_mib: u32,
    pub keep_ended_hours: f64,
    pub audit_mib: NonZeroU32,
    pub cache_mib: u32,
    pub start_timeout_ms: NonZeroU32,
    pub undo: UndoConfig,
    pub review: Option<ReviewConfig>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoConfig {
    pub enabled: bool,
    pub store_mib: NonZeroU32,
    pub keep_days: f64,
    pub file_mib: u32,
}

impl Default for UndoConfig {
    fn default() -> Self {
        Self { enabled: true, store_mib: const { NonZeroU32::new(2048).unwrap() }, keep_days: 7.0, file_mib: 16 }
    }
}

impl UndoConfig {
    pub fn keep_ms(&self) -> u64 {
        (self.keep_days * 86_400_000.0) as u64
    }

    fn validate(&self) -> Result<(), String> {
        if !(0.0..=1e5).contains(&self.keep_days) {
            return Err("key `undo.keep_days`: expected a number from 0 to 100000".into());
        }
        if self.file_mib > MAX_UNDO_FILE_MIB {
            return Err(format!("key `undo.file_mib`: expected a number from 0 to {MAX_UNDO_FILE_MIB}"));
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewConfig {
    pub url: String,
    pub model: String,
    pub api_key_env: Option<String>,
    pub timeout_ms: Option<NonZeroU32>,
    pub context_tokens: Option<NonZeroU32>,
    pub ca_file: Option<PathBuf>,
    pub proxy: Option<String>,
}

impl ReviewConfig {
    /// Undoes what pasting has done to the values. A path may really have odd characters, and so is only trimmed.
    fn clean(&mut self) {
        let optional = self.api_key_env.iter_mut().chain(&mut self.proxy);
        for value in optional.chain([&mut self.url, &mut self.model]) {
            *value = plain_text(value).trim().into();
        }
        if let Some((scheme, rest)) = self.url.split_once("://") {
            self.url = format!("{}://{rest}", scheme.to_ascii_lowercase());
        }
        self.ca_file = self.ca_file.as_ref().map(|path| trim_pasted(&path.to_string_lossy()).into());
    }

    fn validate(&self) -> Result<(), &'static str> {
        if !self.url.starts_with("http://") && !self.url.starts_with("https://") {
            return Err("key `review.url`: expected a URL that starts with http:// or https://");
        }
        if self.ca_file.as_ref().is_some_and(|path| !path.is_absolute()) {
            return Err("key `review.ca_file`: expected an absolute path");
        }
        if self.proxy.as_ref().is_some_and(|url| ureq::Proxy::new(url).is_err()) {
            return Err("key `review.proxy`: expected a URL such as http://HOST:PORT or socks5h://HOST:PORT");
        }
        Ok(())
    }
}

/// A path is only trimmed, since it may really have capitals or odd characters.
fn clean_shell(written: &str) -> Result<String, String> {
    let shell = trim_pasted(written);
    if shell.is_empty() || shell.ends_with(['.', ',', ';']) {
        return Err(format!(": key `shell`: {written:?} is no shell; expected a name such as \"bash\", or a path"));
    }
    let name = plain_text(shell).to_lowercase();
    let is_known_name = !name.contains(['/', '\\']) && ShellKind::of(&name) != ShellKind::Other;
    Ok(if is_known_name { name } else { shell.into() })
}

/// Names the file, the line and the key.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl Default for Config {
    fn default() -> Self {
        Self {
            shell: None,
            max_sessions: const { NonZeroUsize::new(20).unwrap() },
            max_runs: const { NonZeroUsize::new(64).unwrap() },
            max_live: const { NonZeroUsize::new(1024).unwrap() },
            log_mib: const { NonZeroU32::new(256).unwrap() },
            total_log_mib: 2048,
            keep_ended_hours: 24.0,
            audit_mib: const { NonZeroU32::new(64).unwrap() },
            cache_mib: 8192,
            start_timeout_ms: const { NonZeroU32::new(15_000).unwrap() },
            undo: UndoConfig::default(),
            review: None,
        }
    }
}

impl Config {
    /// A missing file gives the defaults.
    pub fn load(file: &Path) -> Result<Self, ConfigError> {
        match std::fs::read(file) {
            Ok(bytes) => Self::parse(&bytes).map_err(|problem| ConfigError(format!("{}{problem}", file.display()))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(ConfigError(format!("{}: {error}", file.display()))),
        }
    }

    /// An error's text is made to follow the file's name.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode_text(bytes).map_err(|_| ": the file is not UTF-8 or UTF-16 text; save it as UTF-8")?;
        let line_of = |error: &toml::de::Error| line_number(&text, error.span().map_or(0, |span| span.start));
        if let Some((offset, problem)) = misleading_character(&text) {
            return Err(format!(":{}: {problem}", line_number(&text, offset)));
        }
        let document = toml::Deserializer::parse(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            format!(":{}: {}", line_of(&error), explain_syntax_error(&text, offset, error.message()))
        })?;
        let mut config: Self = serde_path_to_error::deserialize(document).map_err(|error| {
            let problem = explain_serde_error(error.inner().message());
            format!(":{}: key `{}`: {problem}", line_of(error.inner()), error.path())
        })?;

        if !(0.0..=1e6).contains(&config.keep_ended_hours) {
            return Err(": key `keep_ended_hours`: expected a number from 0 to 1000000".into());
        }
        config.undo.validate().map_err(|problem| format!(": {problem}"))?;
        config.shell = config.shell.as_deref().map(clean_shell).transpose()?;
        if let Some(review) = &mut config.review {
            review.clean();
            review.validate().map_err(|problem| format!(": {problem}"))?;
        }
        Ok(config)
    }

    pub fn log_bytes(&self) -> u64 {
        u64::from(self.log_mib.get()) << 20
    }

    pub fn total_log_bytes(&self) -> u64 {
        u64::from(self.total_log_mib) << 20
    }

    pub fn cache_bytes(&self) -> u64 {
        u64::from(self.cache_mib) << 20
    }

    pub fn audit_bytes(&self) -> u64 {
        u64::from(self.audit_mib.get()) << 20
    }

    pub fn keep_ended(&self) -> Duration {
        Duration::from_secs_f64(self.keep_ended_hours * 3600.0)
    }

    pub fn start_timeout(&self) -> Duration {
        Duration::from_millis(self.start_timeout_ms.get().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_load_as_editors_save_them() {
        let text = "\u{feff}# note\r\nmax_sessions = 3\r\nkeep_ended_hours = 2\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let config = Config::parse(bytes).unwrap();
            assert_eq!((config.max_sessions.get(), config.keep_ended().as_secs()), (3, 7200));
        }
    }

    #[test]
    fn pasted_values_mean_what_typed_ones_do() {
        let text = "shell = 'Ｚsh\u{a0}'\n[review]\nurl = ' HTTP://x/v1\u{200b}'\nmodel = 'small\u{2011}1 '";
        let Config { shell, review, .. } = Config::parse(text.as_bytes()).unwrap();
        let review = review.unwrap();
        assert_eq!([shell.unwrap(), review.url, review.model], ["zsh", "http://x/v1", "small-1"]);
        assert!(Config::parse("shell = “zsh”".as_bytes()).unwrap_err().contains("curly quote"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("\nmax_session = 3", ":2: key `max_session`: unknown name; did you mean `max_sessions`?"),
            ("log_mib = \"8\"", ":1: key `log_mib`: invalid type"),
            ("max_runs = 0", ":1: key `max_runs`: invalid value"),
            ("[review]\nurl = \"http://x\"", ":1: key `review`: missing field `model`"),
            ("[review]\nurl = 'x'\nmodel = 'm'", ": key `review.url`"),
            ("[review]\nurl = 'http://x'\nmodel = 'm'\nca_file = 'root.pem'", ": key `review.ca_file`"),
            ("[review]\nurl = 'http://x'\nmodel = 'm'\nproxy = 'ftp://x'", ": key `review.proxy`"),
            ("keep_ended_hours = -1", ": key `keep_ended_hours`"),
            ("[undo]\nkeep_day = 1", ":2: key `undo.keep_day`: unknown name; did you mean `keep_days`?"),
            ("[undo]\nkeep_days = nan", ": key `undo.keep_days`"),
            ("[undo]\nfile_mib = 4096", ": key `undo.file_mib`"),
            ("\n\nshell = bash", ":3: "),
            ("shell = 'bash.'", ": key `shell`"),
            ("# note\u{2028}max_runs = 1", ":1: U+2028"),
        ] {
            let problem = Config::parse(text.as_bytes()).unwrap_err();
            assert!(problem.starts_with(expected), "{problem}");
        }
    }
}
