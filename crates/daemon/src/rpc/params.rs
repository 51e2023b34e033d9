//! Reading and checking params. Every error names the param at fault.

use std::ops::RangeInclusive;
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use serde::de::DeserializeOwned;
use shelld_protocol::{ErrorKind, RpcError, limits, nearest, shorten};

/// Timers cannot be set arbitrarily far ahead.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);
/// What a compiled `pattern` may take.
const PATTERN_MEMORY_BYTES: usize = 4 << 20;
/// An error may quote a value, but not all of a huge one.
const PROBLEM_CHARS: usize = 600;

pub fn parse<P: DeserializeOwned>(json: Option<&str>) -> Result<P, RpcError> {
    let json = json.filter(|json| *json != "[]").unwrap_or("{}");
    if !json.starts_with('{') {
        return Err(ErrorKind::InvalidParams.because("params must be one object, with each param by name"));
    }
    // Tracking the path is slower, so it is done only to name a fault.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
            let message = error.inner().to_string();
            let problem = shorten(
                &explain(message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start)),
                PROBLEM_CHARS,
            );
            match (problem.strip_prefix("missing field "), error.path().iter().next()) {
                (Some(name), None) => ErrorKind::InvalidParams.because(format!("param {name} is required")),
                _ => RpcError::invalid_param(&shorten(&error.path().to_string(), 100), problem),
            }
        })
    })
}

/// Turns serde's list of all the fields that there are into the one that was most likely meant.
pub fn explain(message: &str) -> String {
    let Some((word, rest)) = message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, ")) else {
        return message.to_owned();
    };
    match nearest(word, rest.split('`').skip(1).step_by(2)) {
        Some(name) => format!("unknown name; did you mean `{name}`?"),
        None => format!("unknown name; {rest}"),
    }
}

pub fn check_name(param: &str, name: &str) -> Result<(), RpcError> {
    if name.is_empty() || name.len() > limits::NAME_BYTES {
        return Err(RpcError::invalid_param(param, format!("a name has from 1 to {} bytes", limits::NAME_BYTES)));
    }
    Ok(())
}

pub fn check_side(param: &str, cells: u16) -> Result<u16, RpcError> {
    within(param, cells.into(), 1..=limits::TERMINAL_SIDE.into()).map(|_| cells)
}

pub fn within(param: &str, count: usize, range: RangeInclusive<usize>) -> Result<usize, RpcError> {
    let refusal =
        || RpcError::invalid_param(param, format!("{count} is not from {} to {}", range.start(), range.end()));
    range.contains(&count).then_some(count).ok_or_else(refusal)
}

/// How many rows to give.
pub fn limit(given: Option<usize>, default: usize) -> usize {
    given.unwrap_or(default).min(limits::ROWS)
}

pub fn check_size(param: &str, text: &str) -> Result<(), RpcError> {
    if text.len() > limits::COMMAND_BYTES {
        let message = format!("`{param}` has {} bytes, and may have 1 MiB; put the data in a file", text.len());
        return Err(ErrorKind::Limit.because(message));
    }
    Ok(())
}

/// A shell would drop a NUL or stop at it, and then run something other than what was judged.
pub fn check_command(param: &str, command: &str) -> Result<(), RpcError> {
    check_size(param, command)?;
    if command.contains('\0') { Err(RpcError::invalid_param(param, "a command cannot hold a NUL")) } else { Ok(()) }
}

/// `^` and `$` match at each line.
pub fn pattern(pattern: &str) -> Result<Regex, RpcError> {
    if pattern.len() > limits::NOTE_BYTES {
        return Err(RpcError::invalid_param("pattern", format!("it may have {} bytes", limits::NOTE_BYTES)));
    }
    let regex = RegexBuilder::new(pattern).multi_line(true).size_limit(PATTERN_MEMORY_BYTES).build();
    regex.map_err(|error| RpcError::invalid_param("pattern", error))
}

pub fn duration(ms: u64) -> Duration {
    Duration::from_millis(ms).min(LONGEST_WAIT)
}
