//! Parses the points in time that every `--since` option accepts.

use chrono::{DateTime, Days, Months, NaiveDate, NaiveTime, TimeDelta, Utc};

/// A date, a time, or an age such as `7d`. A day stands for its start, in UTC.
pub fn parse(text: &str, now: DateTime<Utc>) -> Result<DateTime<Utc>, String> {
    let start_of_day = day(text, now).map(|day| day.and_time(NaiveTime::MIN).and_utc());
    start_of_day.or_else(|| text.parse().ok()).or_else(|| ago(text, now)).ok_or_else(|| {
        "write a date such as 2026-03-04, `yesterday`, or an age such as 12h, 7d, 3mo or 1y".into()
    })
}

/// The whole day that `text` names, if it names one.
pub fn day(text: &str, now: DateTime<Utc>) -> Option<NaiveDate> {
    match text.trim().to_lowercase().as_str() {
        "today" => Some(now.date_naive()),
        "yesterday" => now.date_naive().checked_sub_days(Days::new(1)),
        date => date.parse().ok(),
    }
}

fn ago(text: &str, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    let age = text.trim().trim_end_matches("ago").trim_end();
    // humantime has no `mo` unit, and its months are not calendar months.
    let months = ["mo", "month", "months"].iter().find_map(|unit| age.strip_suffix(unit));
    let moment = match months.and_then(|count| count.trim().parse().ok()) {
        Some(count) => now.checked_sub_months(Months::new(count)),
        None => {
            let span = TimeDelta::from_std(humantime::parse_duration(age).ok()?).ok();
            span.and_then(|span| now.checked_sub_signed(span))
        }
    };
    Some(moment.unwrap_or_default().max(DateTime::UNIX_EPOCH))
}
