//! Time, always in UTC.

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};
use hookhost_common::moment;

/// A moment.
pub type Time = DateTime<Utc>;

/// The host's clock.
pub fn now() -> Time {
    from_ms(crate::host::now_ms())
}

/// From milliseconds since 1970.
pub fn from_ms(milliseconds: u64) -> Time {
    DateTime::from_timestamp_millis(milliseconds.cast_signed()).unwrap_or_default()
}

/// RFC 3339 with milliseconds, which sorts as text.
pub fn format(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// From RFC 3339, or the forms of ISO 8601 that are near it. A time with no zone is in UTC.
pub fn parse(text: &str) -> Option<Time> {
    let strict = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
    let zoneless = || text.parse::<NaiveDateTime>().map(|time| time.and_utc());
    strict.or_else(|_| text.parse()).or_else(|_| zoneless()).ok()
}

/// The `YYYY-MM-DD` of a formatted time.
pub fn day_of(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

/// Reads what a user gives to `--since`: a date, a time, or an age such as `7d`.
pub fn parse_since(text: &str) -> Result<String, String> {
    moment::parse(text, now()).map(format)
}

/// As [`parse_since`], for `--until`: a date means the end of that day.
pub fn parse_until(text: &str) -> Result<String, String> {
    match moment::day(text, now()) {
        Some(day) => Ok(format!("{day}T23:59:59.999Z")),
        None => parse_since(text),
    }
}
