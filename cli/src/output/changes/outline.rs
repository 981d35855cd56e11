//! What is said of a change, in the order in which a reviewer needs it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plimsoll_core::changes::{
    ChangeGroup, ChangeReport, ChangeStatus, FieldChange, NotCompared, ProfileChange, Restart, ReviewReason, Topic,
};
use plimsoll_core::{Finding, Severity};
use similar::TextDiff;

use super::subjects;
use crate::output::table::{Cell, Tone};
use crate::output::{count, inert, place};

/// The JSON has every value whole.
const MAX_VALUE_CHARACTERS: usize = 200;
const MAX_DIFF_LINES: usize = 40;

/// plimsoll's own words, with users' text between them.
pub type Phrase = Vec<Cell>;

/// What the working tree was compared with, as the user knows it.
#[derive(Clone, Copy)]
pub enum Against<'a> {
    Revision(&'a str),
    /// The name of its context.
    Cluster(&'a str),
}

pub struct Outline {
    pub summary: Phrase,
    /// What needs a reviewer's eye.
    pub review: Vec<Point>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub heading: Phrase,
    /// Who is meant, where the heading only counts them.
    pub members: Phrase,
    pub points: Vec<Point>,
}

pub struct Point {
    pub phrase: Phrase,
    /// How a text of several lines changes. Each starts with `+`, `-` or a space.
    pub lines: Vec<String>,
}

pub fn words(words: impl Into<String>) -> Cell {
    Cell::words(words, Tone::Plain)
}

pub fn of(report: &ChangeReport, against: Against<'_>) -> Outline {
    let profile = |change: &ProfileChange| {
        let label = if change.weaker { Cell::words("Weaker profile", Tone::Error) } else { words("Profile") };
        let start = vec![label, words(" "), Cell::text(&change.file), words(": ")];
        Point::new([start, transition(&change.field, &change.before, &change.after)].concat())
    };
    let (weaker, others): (Vec<_>, Vec<_>) = report.profiles.iter().partition(|change| change.weaker);
    let groups = || report.agents.iter().map(|it| (it, true)).chain(report.objects.iter().map(|it| (it, false)));

    let mut review: Vec<_> = report.not_compared.iter().map(|gap| not_compared(gap, against)).collect();
    review.extend(groups().flat_map(|(group, are_agents)| flagged(group, are_agents, &[ReviewReason::Immutable])));
    review.extend(weaker.into_iter().map(profile));
    review.extend(report.agents.iter().filter(|group| group.status == ChangeStatus::NoLongerJudged).map(unjudged));
    let sensitive = [ReviewReason::Secret, ReviewReason::Identity, ReviewReason::Waiver];
    review.extend(groups().flat_map(|(group, are_agents)| flagged(group, are_agents, &sensitive)));
    review.extend(findings(&report.findings.new, true));
    review.extend(findings(&report.findings.resolved, false));
    review.extend(others.into_iter().map(profile));
    let blocks = groups().map(|(group, are_agents)| block(group, are_agents, against)).collect();
    Outline { summary: summary(report, against), review, blocks }
}

impl Point {
    fn new(phrase: Phrase) -> Self {
        Self { phrase, lines: Vec::new() }
    }
}

fn not_compared(gap: &NotCompared, against: Against<'_>) -> Point {
    let side = match (gap.before, gap.after) {
        _ if matches!(against, Against::Cluster(_)) => ": ",
        (true, false) => ", before the change: ",
        (false, true) => ", after the change: ",
        _ => ": ",
    };
    let label = Cell::words("Not compared", Tone::Error);
    Point::new(vec![label, words(" "), Cell::text(&gap.source), words(side), Cell::text(&gap.reason)])
}

fn unjudged(group: &ChangeGroup) -> Point {
    let start = vec![Cell::words("No longer checked", Tone::Error), words(": ")];
    Point::new([start, subjects::heading(&group.subjects, true), just("; the workload is still deployed")].concat())
}

fn just(text: &str) -> Phrase {
    vec![words(text)]
}

fn flagged(group: &ChangeGroup, are_agents: bool, reasons: &[ReviewReason]) -> Vec<Point> {
    let point = |change: &FieldChange| {
        let label = match change.review.filter(|reason| reasons.contains(reason))? {
            ReviewReason::Immutable => Cell::words("The apply will fail on an immutable field", Tone::Error),
            ReviewReason::Secret if change.before.is_none() => Cell::words("New secret", Tone::Warning),
            ReviewReason::Secret => Cell::words("Changed secret", Tone::Warning),
            ReviewReason::Identity if change.before.is_none() => Cell::words("New identity", Tone::Warning),
            ReviewReason::Identity => Cell::words("Changed identity", Tone::Warning),
            ReviewReason::Waiver if change.before.is_none() => Cell::words("New waiver", Tone::Warning),
            ReviewReason::Waiver => Cell::words("Changed waiver", Tone::Warning),
        };
        let (whom, what) =
            (subjects::heading(&group.subjects, are_agents), transition(&change.field, &change.before, &change.after));
        Some(Point::new([vec![label, words(" for ")], whom, just(": "), what].concat()))
    };
    group.changes.iter().filter_map(point).collect()
}

/// The worst first. Those that say the same in several places are told once.
fn findings(all: &[Finding], are_new: bool) -> Vec<Point> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    all.iter().for_each(|it| alike.entry((Reverse(it.severity), it.rule, &it.message)).or_default().push(it));
    alike.into_values().map(|same| finding(same[0], same.len() - 1, are_new)).collect()
}

fn finding(finding: &Finding, further_places: usize, is_new: bool) -> Point {
    let label = match finding.severity {
        level if !is_new => Cell::words(format!("Resolved {level}"), Tone::Good),
        Severity::Error => Cell::words("New error", Tone::Error),
        level => Cell::words(format!("New {level}"), Tone::Warning),
    };
    let mut phrase = vec![label, words(" "), Cell::text(format!("[{}]", finding.rule))];
    phrase.extend([words(" at "), Cell::text(place(&finding.location))]);
    match (further_places, &finding.targets[..]) {
        (0, []) => {}
        (0, [only]) => phrase.extend([words(" in "), Cell::text(only)]),
        (0, targets) => phrase.push(words(format!(" in {}", count(targets.len(), "target")))),
        (places, _) => phrase.push(words(format!(" and {}", count(places, "more place")))),
    }
    phrase.extend([words(": "), Cell::text(&finding.message)]);
    Point::new(phrase)
}

fn block(group: &ChangeGroup, are_agents: bool, against: Against<'_>) -> Block {
    let is_cluster = matches!(against, Against::Cluster(_));
    let outcome = match (group.status, group.restart) {
        (ChangeStatus::Added, _) if is_cluster => ": missing from the cluster",
        (ChangeStatus::Removed, _) if is_cluster => ": in the cluster, and not in the repository",
        (ChangeStatus::Added, _) => ": added",
        (ChangeStatus::Removed, _) => ": removed",
        (ChangeStatus::NoLongerJudged, _) => ": no longer checked as an agent",
        (_, Some(Restart::Yes)) => ": pods restart",
        (_, Some(Restart::No)) => ": pods do not restart",
        (_, Some(Restart::Needed)) => ": pods do not restart, and keep the old values until they do",
        (_, Some(Restart::UnderOperator)) => ": pods restart only if the operator runs the agent",
        (_, Some(Restart::NextRun)) => ": takes effect with the next job",
        (_, Some(Restart::Unknown)) => ": could not be rendered, so it is not known whether pods restart",
        (_, None) => ": changed",
    };
    Block {
        heading: [subjects::heading(&group.subjects, are_agents), namespaces(group), just(outcome)].concat(),
        members: subjects::members(&group.subjects, are_agents),
        points: group.changes.iter().map(|change| point(change, group.status)).collect(),
    }
}

/// An agent that moves to another namespace is removed and added under one name.
fn namespaces(group: &ChangeGroup) -> Phrase {
    let all: BTreeSet<_> = group.subjects.iter().map(|subject| &subject.namespace).collect();
    match (group.status, &Vec::from_iter(all)[..]) {
        (ChangeStatus::Added | ChangeStatus::Removed, [only]) if group.subjects[0].environment.is_some() => {
            vec![words(", namespace "), Cell::text(only)]
        }
        _ => Vec::new(),
    }
}

fn point(change: &FieldChange, status: ChangeStatus) -> Point {
    let topic = match change.topic {
        Topic::Clusters => "clusters",
        Topic::Model => "model",
        Topic::Image => "image",
        Topic::Size => "size",
        Topic::Replicas => "replicas",
        Topic::Identity => "identity",
        Topic::Secrets => "secrets",
        Topic::Settings => "settings",
        Topic::Files => "files",
        Topic::Network => "network",
        Topic::Waivers => "waivers",
        Topic::Other => "other",
    };
    let field = if change.field == topic { "" } else { &change.field };
    let rest = match &change.after {
        Some(after) if status == ChangeStatus::Added => [named(field), vec![value(after)]].concat(),
        _ => transition(field, &change.before, &change.after),
    };
    let [before, after] = [&change.before, &change.after].map(|value| value.as_deref().unwrap_or_default());
    let lines = if is_long(before) || is_long(after) { changed_lines(before, after) } else { Vec::new() };
    Point { phrase: [just(&format!("{topic}: ")), rest].concat(), lines }
}

fn named(field: &str) -> Phrase {
    if field.is_empty() { Vec::new() } else { vec![Cell::text(field), words(" ")] }
}

fn transition(field: &str, before: &Option<String>, after: &Option<String>) -> Phrase {
    let is_told = |text: &str| text != FieldChange::WITHHELD && !is_long(text);
    let rest = match (before.as_deref(), after.as_deref()) {
        (Some(FieldChange::WITHHELD), Some(FieldChange::WITHHELD)) => {
            just("changed (it may be a secret, so it is not shown)")
        }
        (Some(before), Some(after)) if is_long(before) || is_long(after) => just("changed"),
        (Some(before), Some(after)) => vec![value(before), words(" to "), value(after)],
        (None, Some(after)) if is_told(after) => vec![words("added as "), value(after)],
        (Some(before), None) if is_told(before) => vec![words("removed, was "), value(before)],
        (None, _) => just("added"),
        (_, None) => just("removed"),
    };
    [named(field), rest].concat()
}

fn value(text: &str) -> Cell {
    match text {
        _ if text.trim().is_empty() || text.trim() != text => Cell::text(format!("{:?}", clipped(text))),
        _ => Cell::text(clipped(text)),
    }
}

fn clipped(text: &str) -> String {
    text.char_indices().nth(MAX_VALUE_CHARACTERS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn is_long(text: &str) -> bool {
    text.trim_end().contains('\n') || text.chars().nth(MAX_VALUE_CHARACTERS).is_some()
}

/// A long line is broken at its spaces and commas, so that the change in it is not cut off.
fn changed_lines(before: &str, after: &str) -> Vec<String> {
    let [before, after] = [before, after].map(|text| {
        let pieces = |line| if is_long(line) { line.split_inclusive([',', '.', ';']).collect() } else { vec![line] };
        text.lines().flat_map(pieces).collect::<Vec<&str>>()
    });
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_slices(&before, &after);
    let hunks = diff.grouped_ops(1);
    let changes = hunks.iter().flatten().flat_map(|op| diff.iter_changes(op));
    let mut lines: Vec<_> =
        changes.map(|change| format!("{}{}", change.tag(), inert(&clipped(change.value())))).collect();
    let more = lines.split_off(lines.len().min(MAX_DIFF_LINES)).len();
    lines.extend((more > 0).then(|| format!(" and {}", count(more, "more line"))));
    lines
}

fn summary(report: &ChangeReport, against: Against<'_>) -> Phrase {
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
