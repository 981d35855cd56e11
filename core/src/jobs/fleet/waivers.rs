//! The waivers that hold on an agent's objects.

use serde::Serialize;

use super::row::printable;
use crate::engine::RuleSet;
use crate::model::Object;
use crate::rules::waiver_expired::is_date;
use crate::spec::standard::{WAIVERS, WAIVERS_UNTIL};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ListedWaiver {
    pub rule: String,
    pub reason: String,
    /// Its last day.
    pub until: Option<String>,
    pub expired: bool,
}

/// Adds those on `object`. One that stands on several objects in the same words is listed once.
pub(super) fn add(waivers: &mut Vec<ListedWaiver>, object: &Object<'_>, rules: &RuleSet<'_>) {
    let until = Some(object.annotation(WAIVERS_UNTIL).text().trim()).filter(|until| is_date(until));
    let expired = until.zip(rules.today).is_some_and(|(until, today)| until < today);
    waivers.extend(rules.waivers(object.annotation(WAIVERS).text()).into_iter().map(|waiver| ListedWaiver {
        rule: waiver.rule.into(),
        reason: printable("", waiver.reason),
        until: until.map(Into::into),
        expired,
    }));
    waivers.sort();
    waivers.dedup();
}
