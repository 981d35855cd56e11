//! What is said of a change, in the order in which a reviewer needs it.

use std::collections::BTreeSet;

use plimsoll_core::changes::{ChangeGroup, ChangeReport, ChangeStatus, FieldChange, Restart, Topic};

use super::phrase::{Phrase, changed_lines, is_long, just, named, transition, value, words};
use super::summary::summary;
use super::{review, subjects};
use crate::output::table::Cell;

/// What the working tree was compared with, as the user knows it.
#[derive(Clone, Copy)]
pub enum Against<'a> {
    Revision(&'a str),
    /// The name of its context.
    Cluster(&'a str),
}

pub struct Outline {
    pub title: &'static str,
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

pub fn of(report: &ChangeReport, against: Against<'_>) -> Outline {
    let blocks = groups(report).map(|(group, are_agents)| block(group, are_agents, against)).collect();
    let title = if matches!(against, Against::Cluster(_)) { "Drift" } else { "What this changes" };
    Outline { title, summary: summary(report, against), review: review::points(report, against), blocks }
}

impl Point {
    pub fn new(phrase: Phrase) -> Self {
        Self { phrase, lines: Vec::new() }
    }
}

/// Each group, with whether it is one of agents.
pub fn groups(report: &ChangeReport) -> impl Iterator<Item = (&ChangeGroup, bool)> {
    report.agents.iter().map(|it| (it, true)).chain(report.objects.iter().map(|it| (it, false)))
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
