use super::prelude::*;

/// Reported by the engine, which is given the date.
pub(crate) static RULE: Rule = Rule {
    id: "waiver-expired",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "The date in `plimsoll.dev/ignore-until` has not passed.",
            if_ignored: "A temporary exception becomes permanent: the waiver keeps working, even at admission and in the \
                operator.",
            remedy: "Correct the fault and remove the waiver, or agree on a later date.",
            details: "The date is the last valid day, in UTC, for all the object's waivers. Raise this rule to `error` to \
                fail CI. It cannot be waived.",
        },
        Example::new(
            "  annotations:\n    plimsoll.dev/ignore: labels=being renamed\n    plimsoll.dev/ignore-until: \"2099-01-31\"\n",
            "  annotations:\n    plimsoll.dev/ignore: labels=being renamed\n    plimsoll.dev/ignore-until: \"2020-01-31\"\n",
        )
        .before("spec:\n  replicas"),
    ),
};

/// `today` is written as the annotation is, so that the texts compare as the dates do.
pub(crate) fn check<'t>(object: &Object<'t>, today: Option<&str>, diagnostics: &mut Diagnostics<'t>) {
    let (until, Some(today)) = (object.annotation(WAIVERS_UNTIL), today) else { return };
    let date = until.text().trim();
    if until.exists() && !is_date(date) {
        let message = format!("the waiver's last day {}, which is no date", state(until));
        diagnostics.add(until, message, "write it as `2030-01-31`, or the waiver never runs out");
    } else if until.exists() && date < today {
        let help = "fix the fault and remove the waiver, or agree on a later date";
        diagnostics.add(until, format!("the waiver ran out after {date}"), help).part(date);
    }
}

pub(crate) fn is_date(text: &str) -> bool {
    let number =
        |range| text.get(range).filter(|digits: &&str| digits.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok();
    let (Some::<u16>(year), Some(month), Some(day)) = (number(0..4), number(5..7), number(8..10)) else { return false };
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _]) && (1..=days).contains(&day)
}
