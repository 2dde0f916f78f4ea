//! How many seconds to wait before a failed request is sent again.

use std::hash::{BuildHasher, RandomState};
use std::time::{SystemTime, UNIX_EPOCH};

/// The number of 1 January 1970, if 1 March of the year 0 is day 1.
const DAYS_TO_1970: i64 = 719_469;

/// What the headers `retry-after-ms` and `retry-after` ask for.
pub fn in_headers(milliseconds: Option<&str>, seconds_or_date: Option<&str>) -> Option<f64> {
    if let Some(milliseconds) = milliseconds.and_then(non_negative) {
        return Some(milliseconds / 1000.0);
    }
    let text = seconds_or_date?;
    non_negative(text).or_else(|| until(text))
}

fn non_negative(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

/// A wait given in words, such as "retry in 59.9s" or "try again in 1m30s".
pub fn in_words(text: &str) -> Option<f64> {
    let leads = ["retry in ", "try again in ", "retry after "];
    let mut rest = leads.into_iter().find_map(|lead| text.split_once(lead))?.1;
    let mut total = None;
    loop {
        let (number, after) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(0));
        let after = after.trim_start();
        let (unit, after) =
            after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
        let scale = match unit {
            "ms" | "milliseconds" => 0.001,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            _ => return total,
        };
        let Some(number) = non_negative(number) else { return total };
        total = Some((total.unwrap_or(0.0) + number * scale).min(f64::MAX));
        rest = after;
    }
}

/// The seconds from now until a date such as `Sun, 06 Nov 1994 08:49:37 GMT`.
fn until(date: &str) -> Option<f64> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
    Some((unix_time(date)? as f64 - now).max(0.0))
}

pub fn unix_time(date: &str) -> Option<i64> {
    let [_, day, month, year, hour, minute, second, _] = Vec::from_iter(date.split([' ', ':']))[..] else {
        return None;
    };
    let number = |text: &str| text.parse::<u16>().ok().map(i64::from);
    // Counting from March puts the leap day at the end of the year.
    let month =
        "Mar Apr May Jun Jul Aug Sep Oct Nov Dec Jan Feb".split(' ').position(|name| name == month)? as i64;
    let year = number(year)? - i64::from(month >= 10);
    let days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + number(day)? - DAYS_TO_1970;
    Some(((days * 24 + number(hour)?) * 60 + number(minute)?) * 60 + number(second)?)
}

/// The seconds to wait after failed attempt number `attempt`, counted from 1: half a second, doubling
/// up to 30, less up to a quarter so that agents that failed together do not return together.
pub fn backoff(attempt: u32) -> f64 {
    let chance = RandomState::new().hash_one(attempt) as f64 / u64::MAX as f64;
    (0.25 * f64::from(1 << attempt.clamp(1, 7))).min(30.0) * (1.0 - chance / 4.0)
}
