//! Reads the points in time that `--since` and `--until` take.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, ZonedDateTime};
use shelld_protocol::Timestamp;

const UNIT_SECONDS: [(&str, f64); 6] =
    [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("w", 604_800.0)];
const FORMS: &str = "give an age such as 10m, 2h or 3d, a date such as 2026-03-14, or a date and time such as \
    \"2026-03-14 09:30\"";

/// Which end of a day a date stands for.
#[derive(Clone, Copy)]
enum Edge {
    Start,
    End,
}

pub fn parse_since(text: &str) -> Result<Timestamp, String> {
    parse(text, Edge::Start, &ZonedDateTime::now())
}

pub fn parse_until(text: &str) -> Result<Timestamp, String> {
    parse(text, Edge::End, &ZonedDateTime::now())
}

fn parse(text: &str, edge: Edge, now: &ZonedDateTime) -> Result<Timestamp, String> {
    let text = text.trim();
    let moment = if let Some(age) = parse_age(text) {
        now.timestamp().checked_sub(age).unwrap_or(jiff::Timestamp::UNIX_EPOCH)
    } else if let Ok(with_offset) = text.parse::<jiff::Timestamp>() {
        with_offset
    } else {
        let local =
            parse_local(text, edge, now.date()).and_then(|local| local.to_zoned_datetime(now.time_zone().clone()));
        local.map_err(|error| explain(text, &error))?.timestamp()
    };
    Ok(Timestamp(moment.as_millisecond().try_into().unwrap_or(0)))
}

fn parse_age(text: &str) -> Option<SignedDuration> {
    let text = text.strip_suffix(" ago").unwrap_or(text);
    let (number, unit) = UNIT_SECONDS.iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
    let number = number.parse::<f64>().ok().filter(|number| *number >= 0.0)?;
    SignedDuration::try_from_secs_f64(number * unit).ok()
}

fn parse_local(text: &str, edge: Edge, today: Date) -> Result<DateTime, jiff::Error> {
    let date = match text {
        "today" => today,
        "yesterday" => today.yesterday()?,
        _ if !text.contains('-') && text.contains(':') => return Ok(today.to_datetime(text.parse()?)),
        _ if text.contains([' ', 'T', 't']) => return text.parse(),
        _ => text.parse()?,
    };
    let date = match edge {
        Edge::Start => date,
        Edge::End => date.tomorrow()?,
    };
    Ok(date.to_datetime(Time::midnight()))
}

/// The parser's own message helps only if the text was meant as a date or a time.
fn explain(text: &str, error: &jiff::Error) -> String {
    let looks_like_date = text.starts_with(|first: char| first.is_ascii_digit()) && text.contains(['-', ':']);
    if looks_like_date { format!("{error}; {FORMS}") } else { FORMS.into() }
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    fn parse_at_noon(text: &str, edge: Edge) -> Result<String, String> {
        let noon: jiff::Timestamp = "2026-03-14T12:00:00+02:00".parse().unwrap();
        let moment = parse(text, edge, &noon.to_zoned_datetime(TimeZone::fixed(offset(2))))?;
        Ok(jiff::Timestamp::from_millisecond(moment.0.cast_signed()).unwrap().to_string())
    }

    #[test]
    fn ages_count_back_and_dates_are_local() {
        for (text, expected) in [
            ("10m", "2026-03-14T09:50:00Z"),
            ("1.5h", "2026-03-14T08:30:00Z"),
            ("3d ago", "2026-03-11T10:00:00Z"),
            ("9999w", "1970-01-01T00:00:00Z"),
            ("2026-03-01", "2026-02-28T22:00:00Z"),
            ("yesterday", "2026-03-12T22:00:00Z"),
            ("09:30", "2026-03-14T07:30:00Z"),
            ("2026-03-01 09:30", "2026-03-01T07:30:00Z"),
            ("2026-03-01T09:30:15", "2026-03-01T07:30:15Z"),
            ("2026-03-01T09:30Z", "2026-03-01T09:30:00Z"),
            ("2026-03-01 09:30-05:00", "2026-03-01T14:30:00Z"),
        ] {
            assert_eq!(parse_at_noon(text, Edge::Start).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn until_a_date_includes_that_day() {
        assert_eq!(parse_at_noon("2026-03-01", Edge::End).unwrap(), "2026-03-01T22:00:00Z");
        assert_eq!(parse_at_noon("2026-03-01 09:30", Edge::End).unwrap(), "2026-03-01T07:30:00Z");
    }

    #[test]
    fn anything_else_is_refused_with_the_forms() {
        for text in ["", "10", "-5m", "nanm", "infd", "3 fortnights", "2026-02-30", "2026-03-01 25:00", "14.03.2026"] {
            assert!(parse_at_noon(text, Edge::Start).unwrap_err().ends_with(FORMS), "{text}");
        }
    }
}
