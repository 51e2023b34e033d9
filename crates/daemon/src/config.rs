//! `config.toml`, read once at start.

use std::io;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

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
    pub start_timeout_ms: NonZeroU32,
    pub review: Option<ReviewConfig>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewConfig {
    pub url: String,
    pub model: String,
    pub api_key_env: Option<String>,
    pub timeout_ms: Option<NonZeroU32>,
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
            start_timeout_ms: const { NonZeroU32::new(15_000).unwrap() },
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

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes).ok_or(": the file is not UTF-8 or UTF-16 text; save it as UTF-8")?;
        let at_line = |error: &toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!(":{}: ", before.matches('\n').count() + 1)
        };
        let document = toml::Deserializer::parse(&text).map_err(|error| at_line(&error) + error.message())?;
        let config: Self = serde_path_to_error::deserialize(document).map_err(|error| {
            let problem = crate::rpc::explain(error.inner().message());
            format!("{}key `{}`: {problem}", at_line(error.inner()), error.path())
        })?;
        if !(0.0..=1e6).contains(&config.keep_ended_hours) {
            return Err(": key `keep_ended_hours`: expected a number from 0 to 1000000".into());
        }
        if config
            .review
            .as_ref()
            .is_some_and(|review| !["http://", "https://"].iter().any(|s| review.url.starts_with(s)))
        {
            return Err(": key `review.url`: expected a URL that starts with http:// or https://".into());
        }
        Ok(config)
    }

    pub(crate) fn log_bytes(&self) -> u64 {
        u64::from(self.log_mib.get()) << 20
    }

    pub(crate) fn keep_ended(&self) -> Duration {
        Duration::from_secs_f64(self.keep_ended_hours * 3600.0)
    }
}

/// Windows editors and PowerShell save with a BOM, and often as UTF-16.
fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<u16>>()).ok()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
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
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("\nmax_session = 3", ":2: key `max_session`: unknown name; did you mean `max_sessions`?"),
            ("log_mib = \"8\"", ":1: key `log_mib`: invalid type"),
            ("max_runs = 0", ":1: key `max_runs`: invalid value"),
            ("[review]\nurl = \"http://x\"", ":1: key `review`: missing field `model`"),
            ("keep_ended_hours = -1", ": key `keep_ended_hours`"),
            ("\n\nshell = bash", ":3: "),
        ] {
            let problem = Config::parse(text.as_bytes()).unwrap_err();
            assert!(problem.starts_with(expected), "{problem}");
        }
    }
}
