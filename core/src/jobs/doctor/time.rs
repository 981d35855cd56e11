//! The API server's timestamps, as seconds since 1970.

use crate::syntax::Node;

pub(super) const MINUTE: i64 = 60;

/// Of `2024-02-01T09:30:00Z`, with or without a fraction. The API server gives every time in UTC.
pub(super) fn of(timestamp: Node<'_>) -> Option<i64> {
    parse(timestamp.text())
}

fn parse(text: &str) -> Option<i64> {
    let mut fields = text.split(['-', 'T', ':', '.', 'Z']).map(|field| field.parse::<u16>().ok().map(i64::from));
    let [year, month, day, hour, minute, second] = [(); 6].map(|()| fields.next().flatten());
    // A year that starts in March has its leap day last.
    let (year, month) = if month? > 2 { (year?, month? - 3) } else { (year? - 1, month? + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day? - 719_469;
    Some(((days * 24 + hour?) * 60 + minute?) * 60 + second?)
}

/// As kubectl gives an age: `40s`, `12m`, `3h`, `5d`.
pub(super) fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn timestamps_are_seconds_since_1970() {
        assert_eq!(parse("1970-01-01T00:00:00Z"), Some(0));
        assert_eq!(parse("2024-02-29T23:59:59.123456Z"), Some(1_709_251_199));
        assert_eq!(parse("2024-03-01T00:00:00Z"), Some(1_709_251_200));
        assert_eq!(parse("yesterday"), None);
    }
}
