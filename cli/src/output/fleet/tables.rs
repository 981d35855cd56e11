//! The fleet as tables, for the terminal, Markdown and the page.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_core::Severity;
use plimsoll_core::fleet::{Fleet, FleetFinding, Row, cpu_text, memory_text};

use super::words::{self, fact, text};
use crate::output::table::{Cell, Table, Tone};

/// `image` is as much of an image's name as there is room for.
pub fn agents(fleet: &Fleet, image: fn(&str) -> &str) -> Table {
    let columns = ["agent", "namespace", "env", "target", "role", "model", "image", "size", "keys", "ready", "status"];
    let row = |row: &Row| {
        [
            Cell::text(&row.name),
            Cell::text(&row.namespace),
            text(&row.environment),
            optional(row.target.as_ref()),
            text(&row.role),
            text(&row.model),
            fact(&row.image, |name| Cell::text(image(name))),
            text(&row.size),
            fact(&row.secret_keys, |keys| positive(keys.len())),
            words::ready(row),
            words::standing(row),
        ]
    };
    Table::new("Agents", columns, fleet.agents.iter().map(row))
}

/// What is new and what was mended, if there is a baseline.
pub fn changes(fleet: &Fleet) -> Vec<Table> {
    let own = fleet.agents.iter().flat_map(|row| row.findings.iter().map(move |finding| (Some(row), finding)));
    let all = own.chain(fleet.other_findings.iter().map(|finding| (None, finding)));
    let new = findings("New since the baseline", all.filter(|(_, finding)| finding.new == Some(true)));
    let mended = fleet.mended.iter().flatten().map(|old| {
        let targets = (!old.targets.is_empty()).then(|| old.targets.join(", "));
        [
            optional(old.agent.as_ref()),
            optional(targets),
            Cell::text(&old.rule),
            Cell::text(&old.file),
            Cell::text(&old.message),
        ]
    });
    with_rows([new, Table::new("Fixed since the baseline", ["agent", "target", "rule", "file", "finding"], mended)])
}

pub fn details(fleet: &Fleet) -> Vec<Table> {
    with_rows([
        other_findings(fleet),
        broken_rules(fleet),
        not_checked(fleet),
        waivers(fleet),
        secret_keys(fleet),
        rules(fleet),
        requests(fleet),
    ])
    .into_iter()
    .chain(super::reach::tables(fleet))
    .collect()
}

pub fn with_rows(tables: impl IntoIterator<Item = Table>) -> Vec<Table> {
    tables.into_iter().filter(|table| !table.rows().is_empty()).collect()
}

pub fn other_findings(fleet: &Fleet) -> Table {
    findings("Findings outside any agent", fleet.other_findings.iter().map(|finding| (None, finding)))
}

fn findings<'a>(title: &'static str, all: impl Iterator<Item = (Option<&'a Row>, &'a FleetFinding)>) -> Table {
    let row = |(row, finding): (Option<&Row>, &FleetFinding)| {
        let [agent, place] = row.map_or([Cell::none(), Cell::none()], identity);
        let (rule, at) = (Cell::text(finding.rule), Cell::text(words::place(finding)));
        [agent, place, level(finding.severity), rule, at, Cell::text(&finding.message)]
    };
    Table::new(title, ["agent", "where", "level", "rule", "at", "finding"], all.map(row))
}

/// `plimsoll check` has the words and the places.
fn broken_rules(fleet: &Fleet) -> Table {
    let rows = fleet.agents.iter().filter(|row| !row.findings.is_empty()).map(|row| {
        let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info].map(|level| {
            let at_level = row.findings.iter().filter(|finding| finding.severity == level);
            let rules = Vec::from_iter(at_level.map(|finding| finding.rule).collect::<BTreeSet<_>>());
            optional((!rules.is_empty()).then(|| rules.join(", ")))
        });
        let [agent, place] = identity(row);
        [agent, place, errors, warnings, infos]
    });
    Table::new("Findings by agent", ["agent", "where", "errors", "warnings", "infos"], rows)
}

fn not_checked(fleet: &Fleet) -> Table {
    let gaps = fleet.agents.iter().flat_map(|row| row.not_checked.iter().map(move |gap| (identity(row), gap)));
    Table::new(
        "Not checked",
        ["agent", "where", "why"],
        gaps.map(|([agent, place], gap)| [agent, place, Cell::text(gap)]),
    )
}

pub fn waivers(fleet: &Fleet) -> Table {
    let waivers = fleet.agents.iter().flat_map(|row| row.waivers.iter().map(move |waiver| (identity(row), waiver)));
    let rows = waivers.map(|([agent, place], waiver)| {
        let tone = if waiver.expired { Tone::Warning } else { Tone::Plain };
        let until = Cell::words(words::last_day(waiver).unwrap_or("no date".into()), tone);
        [agent, place, Cell::text(&waiver.rule), until, Cell::text(&waiver.reason)]
    });
    Table::new("Waivers", ["agent", "where", "rule", "until", "reason"], rows)
}

fn secret_keys(fleet: &Fleet) -> Table {
    let mut users: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for row in &fleet.agents {
        row.secret_keys.known().into_iter().flatten().for_each(|key| users.entry(key).or_default().push(row.agent()));
    }
    let rows = users.into_iter().map(|(key, mut agents)| {
        agents.dedup();
        [Cell::text(key), Cell::text(agents.join(", "))]
    });
    Table::new("Secret keys", ["key", "used by"], rows)
}

fn rules(fleet: &Fleet) -> Table {
    let rows = fleet.rules.iter().map(|total| {
        let counts = [total.errors, total.warnings, total.infos, total.new.unwrap_or(0), total.agents, total.waivers];
        let [errors, warnings, infos, new, agents, waivers] = counts.map(positive);
        [Cell::text(&total.rule), errors, warnings, infos, new, agents, waivers]
    });
    Table::new("Findings by rule", ["rule", "errors", "warnings", "infos", "new", "agents", "waivers"], rows)
}

fn requests(fleet: &Fleet) -> Table {
    let rows = fleet.namespaces.iter().map(|total| {
        let sum = |sum: String| Cell::number(if total.uncounted == total.agents { words::UNKNOWN.into() } else { sum });
        [
            Cell::text(&total.namespace),
            text(&total.environment),
            Cell::number(total.agents),
            sum(words::pods(total.pods)),
            sum(words::range(total.requests.cpu, cpu_text)),
            sum(words::range(total.requests.memory, memory_text)),
            positive(total.uncounted),
        ]
    });
    Table::new("Requests by namespace", ["namespace", "env", "agents", "pods", "CPU", "memory", "not counted"], rows)
}

/// The agent, and what tells it from its copies.
pub fn identity(row: &Row) -> [Cell; 2] {
    [Cell::text(row.agent()), optional(row.target.as_ref().or(row.environment.known()))]
}

fn level(severity: Severity) -> Cell {
    let tone = match severity {
        Severity::Error => Tone::Error,
        Severity::Warning => Tone::Warning,
        Severity::Info => Tone::Plain,
    };
    Cell::words(severity.to_string(), tone)
}

pub fn optional(text: Option<impl AsRef<str>>) -> Cell {
    text.map_or_else(Cell::none, Cell::text)
}

fn positive(number: usize) -> Cell {
    if number == 0 { Cell::none() } else { Cell::number(number) }
}
