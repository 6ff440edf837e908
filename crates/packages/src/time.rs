//! Dates, between Unix time in milliseconds and the text that users, npm and uv write.

use chrono::{DateTime, NaiveDate, SecondsFormat, Utc};
use patchbay_storage::now_ms;

pub(crate) const HOUR_MS: u64 = 3_600_000;
pub(crate) const DAY_MS: u64 = 24 * HOUR_MS;

pub(crate) fn days_ago_ms(days: u32) -> u64 {
    now_ms().saturating_sub(u64::from(days) * DAY_MS)
}

fn date_time(time_ms: u64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(time_ms.cast_signed()).unwrap_or_default()
}

/// Such as `2025-08-21`.
pub fn date_of(time_ms: u64) -> String {
    date_time(time_ms).date_naive().to_string()
}

/// npm takes a bare date for that day's start and uv for its end, so both are always given a full timestamp.
pub(crate) fn timestamp(time_ms: u64) -> String {
    date_time(time_ms).to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn parse_timestamp(text: &str) -> Option<u64> {
    DateTime::parse_from_rfc3339(text).ok()?.timestamp_millis().try_into().ok()
}

/// A timestamp, or a date, which stands for the end of that day in UTC.
pub(crate) fn parse_date(text: &str) -> Option<u64> {
    let Ok(date) = text.parse::<NaiveDate>() else { return parse_timestamp(text) };
    date.and_hms_milli_opt(23, 59, 59, 999)?.and_utc().timestamp_millis().try_into().ok()
}
