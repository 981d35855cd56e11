//! The one line that counts all that changes.

use std::collections::BTreeSet;

use plimsoll_core::changes::{ChangeGroup, ChangeReport, ChangeStatus};

use super::outline::Against;
use super::phrase::{Phrase, words};
use crate::output::count;
use crate::output::table::Cell;

pub fn summary(report: &ChangeReport, against: Against<'_>) -> Phrase {
    let (start, name, [changed, added, removed], nothing) = match against {
        Against::Revision(name) => {
            ("Against ", name, ["changed", "added", "removed"], "nothing that gets deployed changes")
        }
        Against::Cluster(name) => ("From context ", name, ["drifted", "missing", "not in the repository"], "no drift"),
    };
    let tally = |groups: &[ChangeGroup], noun: &str| {
        let with = |status| {
            let subjects = groups.iter().filter(|group| group.status == status).flat_map(|group| &group.subjects);
            subjects.map(|it| (&it.kind, &it.namespace, &it.name)).collect::<BTreeSet<_>>().len()
        };
        let statuses = [
            (ChangeStatus::Changed, changed),
            (ChangeStatus::Added, added),
            (ChangeStatus::Removed, removed),
            (ChangeStatus::NoLongerJudged, "no longer checked"),
        ];
        statuses.map(|(status, word)| (with(status), format!("{} {word}", count(with(status), noun))))
    };
    let counted = |number: usize, noun: &str, end: &str| (number, format!("{}{end}", count(number, noun)));
    let rest = [
        counted(report.other_targets, "target", " with no agent changed"),
        counted(report.findings.new.len(), "new finding", ""),
        counted(report.findings.resolved.len(), "finding", " resolved"),
        counted(report.profiles.len(), "profile key", " changed"),
        counted(report.not_compared.len(), "thing", " not compared"),
    ];
    let all = tally(&report.agents, "agent").into_iter().chain(tally(&report.objects, "other object")).chain(rest);
    let parts: Vec<_> = all.filter(|(number, _)| *number > 0).map(|(_, text)| text).collect();
    let mut end = if parts.is_empty() { format!(": {nothing}.") } else { format!(": {}.", parts.join(", ")) };
    if !report.only_restarted.is_empty() {
        let names: BTreeSet<_> = report.only_restarted.iter().map(|it| (&it.namespace, &it.name)).collect();
        end +=
            &format!(" The pods of {} restart only because an order or a hash differs.", count(names.len(), "agent"));
    }
    let direction = if matches!(against, Against::Cluster(_)) { " to the repository" } else { "" };
    vec![words(start), Cell::text(name), words(format!("{direction}{end}"))]
}
