//! What every format says in the same words.

use plimsoll_core::Severity;
use plimsoll_core::fleet::{Fact, Fleet, FleetFinding, ListedWaiver, Range, Row, RowStatus};

use crate::output::table::{Cell, Tone};
use crate::output::{count, summary};

pub const STATUSES: [RowStatus; 4] = [RowStatus::Errors, RowStatus::NotChecked, RowStatus::Warnings, RowStatus::Clean];
pub const UNKNOWN: &str = "?";

pub fn status(status: RowStatus) -> &'static str {
    match status {
        RowStatus::Errors => "with errors",
        RowStatus::NotChecked => "not fully checked",
        RowStatus::Warnings => "with only warnings",
        RowStatus::Clean => "clean",
    }
}

pub fn agents_with(fleet: &Fleet, status: RowStatus) -> usize {
    fleet.agents.iter().filter(|row| row.status == status).count()
}

/// One sentence a line. None holds users' text.
pub fn summary(fleet: &Fleet) -> Vec<String> {
    let present = STATUSES.into_iter().filter(|status| agents_with(fleet, *status) > 0);
    let parts: Vec<_> = present.map(|one| format!("{} {}", agents_with(fleet, one), status(one))).collect();
    let headline = match fleet.agents.len() {
        0 => "No agents.".into(),
        agents => format!("{}: {}.", count(agents, "agent"), parts.join(", ")),
    };
    [headline].into_iter().chain(remarks(fleet)).collect()
}

/// The summary but for its first line.
pub fn remarks(fleet: &Fleet) -> Vec<String> {
    let mut lines = Vec::new();
    let readiness = fleet.agents.iter().filter_map(|row| row.ready.as_ref()?.known());
    if let short @ 1.. = readiness.filter(|pods| pods.is_short()).count() {
        lines.push(format!("{} with fewer pods ready than wanted; `plimsoll doctor` says why.", count(short, "agent")));
    }
    lines.extend(super::reach::remarks(fleet));
    if let Some(mended) = &fleet.mended {
        let new: usize = fleet.rules.iter().filter_map(|total| total.new).sum();
        lines.push(format!("Since the baseline: {}, {} fixed.", count(new, "new finding"), mended.len()));
    }
    if !fleet.other_findings.is_empty() {
        lines.push(format!("{}.", other_findings(fleet)));
    }
    let shared = [summary::targets(&fleet.targets), summary::passed_over(&fleet.passed_over)];
    lines.extend(shared.iter().flat_map(|text| text.lines()).map(String::from));
    lines
}

pub fn other_findings(fleet: &Fleet) -> String {
    let caveat = if fleet.may_lack_agents() { ", so agents may be missing" } else { "" };
    format!("{} outside any agent{caveat}", count(fleet.other_findings.len(), "finding"))
}

/// "2 errors, 1 warning, not fully checked"
pub fn standing(row: &Row) -> Cell {
    let levels =
        [Severity::Error, Severity::Warning, Severity::Info].map(|level| (row.count(level), level.to_string()));
    let counts = levels.into_iter().chain([(row.waivers.len(), "waiver".into())]).filter(|(number, _)| *number > 0);
    let mut parts: Vec<_> = counts.map(|(number, noun)| count(number, &noun)).collect();
    if row.status == RowStatus::Clean {
        parts.insert(0, status(RowStatus::Clean).into());
    }
    if !row.not_checked.is_empty() {
        parts.push(status(RowStatus::NotChecked).into());
    }
    let tone = match row.status {
        RowStatus::Errors => Tone::Error,
        RowStatus::NotChecked | RowStatus::Warnings => Tone::Warning,
        RowStatus::Clean => Tone::Good,
    };
    Cell::words(parts.join(", "), tone)
}

/// "1/2": the pods that are ready, and those that are wanted.
pub fn ready(row: &Row) -> Cell {
    fact(row.ready.as_ref().unwrap_or(&Fact::Absent), |pods| {
        Cell::words(format!("{}/{}", pods.ready, pods.wanted), if pods.is_short() { Tone::Error } else { Tone::Plain })
    })
}

pub fn fact<T>(fact: &Fact<T>, cell: impl Fn(&T) -> Cell) -> Cell {
    match fact {
        Fact::Known(value) => cell(value),
        Fact::Absent => Cell::none(),
        Fact::Unknown => Cell::words(UNKNOWN, Tone::Plain),
    }
}

pub fn text(value: &Fact<String>) -> Cell {
    fact(value, |text| Cell::text(text))
}

/// "2", or "2 to 6".
pub fn range(Range { min, max }: Range, text: fn(u64) -> String) -> String {
    if min == max { text(min) } else { format!("{} to {}", text(min), text(max)) }
}

pub fn pods(pods: Range) -> String {
    range(pods, |number| number.to_string())
}

/// Without its registry and its path, and with the start of its digest.
pub fn short_image(image: &str) -> &str {
    const DIGEST: &str = "@sha256:";
    let name = image.rsplit('/').next().unwrap_or(image);
    name.find(DIGEST).and_then(|at| name.get(..at + DIGEST.len() + 12)).unwrap_or(name)
}

pub fn place(finding: &FleetFinding) -> String {
    format!("{}:{}", finding.file, finding.line)
}

pub fn last_day(waiver: &ListedWaiver) -> Option<String> {
    waiver.until.as_ref().map(|until| if waiver.expired { format!("{until} (expired)") } else { until.clone() })
}

/// "labels: being renamed, until 2030-01-31"
pub fn waiver(waiver: &ListedWaiver) -> String {
    let until = last_day(waiver).map_or(String::new(), |day| format!(", until {day}"));
    format!("{}: {}{until}", waiver.rule, waiver.reason)
}
