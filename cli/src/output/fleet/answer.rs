//! The formats of `plimsoll report --reaches`.

use anyhow::Result;
use maud::html;
use plimsoll_core::fleet::{AgentAccess, CallAccess, ReachAnswer};

use super::tables::{optional, with_rows};
use super::{csv, html, markdown, reach, words};
use crate::args::FleetFormat;
use crate::output::table::{Cell, Table, Tone};
use crate::output::{Notation, count, print_as, print_styled};

const UNDECLARED: [CallAccess; 3] = [CallAccess::NotLimited, CallAccess::Policy, CallAccess::OpenPort];

pub fn print(answer: &ReachAnswer, format: FleetFormat) -> Result<()> {
    let (heading, tables, summary) = (heading(answer), tables(answer), summary(answer));
    let plain = || heading.iter().map(|cell| cell.text.as_str()).collect::<String>();
    match format {
        FleetFormat::Text => {
            let tables: String = tables.iter().map(|it| format!("{}:\n{}\n", it.title, it.for_terminal())).collect();
            print_styled(&format!("{}\n\n{tables}{}\n", plain(), summary.join("\n")))
        }
        FleetFormat::Json => print_as(Notation::Json, &(serde_json::to_string_pretty(answer)? + "\n")),
        FleetFormat::Csv => print_as(Notation::Text, &String::from_utf8(sheet(answer)?)?),
        FleetFormat::Markdown => {
            let heading: String = heading.iter().map(markdown::cell).collect();
            print_as(Notation::Text, &format!("## {heading}\n\n{}\n{}", summary.join(" "), markdown::sections(tables)))
        }
        FleetFormat::Html => {
            let content = html! {
                header { h1 { (plain()) } p.muted { (summary.join(" ")) } }
                @for table in &tables { (html::section(table)) }
            };
            print_as(Notation::Markup, &html::document(&plain(), &content))
        }
    }
}

fn heading(answer: &ReachAnswer) -> Vec<Cell> {
    let words = |words: &str| Cell::words(words, Tone::Plain);
    let mut heading = vec![words("Who can call "), Cell::text(&answer.name)];
    if !answer.destinations.is_empty() && answer.destinations != [answer.name.clone()] {
        heading.extend([words(", which is "), Cell::text(answer.destinations.join(", "))]);
    }
    heading
}

fn access(access: CallAccess) -> Cell {
    let (words, tone) = match access {
        CallAccess::Declared => ("declared", Tone::Plain),
        CallAccess::Platform => ("given by the platform", Tone::Plain),
        CallAccess::NotLimited => ("nothing blocks it", Tone::Error),
        CallAccess::Policy => ("a policy allows it", Tone::Error),
        CallAccess::OpenPort => ("hosts are not enforced", Tone::Warning),
        CallAccess::Unknown => ("not known", Tone::Warning),
        CallAccess::Indirect => ("through another agent", Tone::Warning),
        CallAccess::HeldBack => ("held back", Tone::Good),
    };
    Cell::words(words, tone)
}

fn routes(agent: &AgentAccess) -> Vec<String> {
    agent.routes.iter().map(ToString::to_string).collect()
}

/// Those that are held back are only counted, unless they have the address.
fn tables(answer: &ReachAnswer) -> Vec<Table> {
    let table = |title, is_meant: &dyn Fn(&AgentAccess) -> bool| {
        let list = |items: &[String]| optional((!items.is_empty()).then(|| items.join(", ")));
        let row = |agent: &AgentAccess| {
            [
                Cell::text(format!("{}/{}", agent.namespace, agent.name)),
                optional(agent.target.as_ref().or(agent.environment.known())),
                if agent.access == CallAccess::Declared { Cell::none() } else { access(agent.access) },
                list(&agent.through),
                list(&agent.variables),
                list(&routes(agent)),
            ]
        };
        let rows = answer.agents.iter().filter(|agent| is_meant(agent)).map(row);
        Table::new(title, ["agent", "where", "why", "through", "address in", "public route"], rows)
    };
    with_rows([
        table("Declare it", &|agent| agent.access == CallAccess::Declared),
        table("Have it from the platform", &|agent| agent.access == CallAccess::Platform),
        table("Do not declare it, and could reach it", &|agent| UNDECLARED.contains(&agent.access)),
        table("May be able to reach it", &|agent| agent.access == CallAccess::Unknown),
        table("Call an agent that declares it", &|agent| agent.access == CallAccess::Indirect),
        table("Have its address, and are held back", &|it| {
            it.access == CallAccess::HeldBack && !it.variables.is_empty()
        }),
    ])
}

/// One sentence a line. None holds users' text.
fn summary(answer: &ReachAnswer) -> Vec<String> {
    let with = |kinds: &[CallAccess]| answer.agents.iter().filter(|agent| kinds.contains(&agent.access)).count();
    let mut lines = Vec::new();
    if answer.destinations.is_empty() {
        lines.push(
            "No tool or Service with that name was found. For a Service elsewhere, give `name.namespace.svc`.".into(),
        );
    }
    lines.push(match with(&[CallAccess::Declared]) {
        0 => "No agent declares it.".into(),
        1 => "1 agent declares it.".into(),
        agents => format!("{agents} agents declare it."),
    });
    let others = [
        (with(&[CallAccess::Platform]), "given it by the platform"),
        (with(&UNDECLARED), "could reach it anyway"),
        (with(&[CallAccess::Unknown]), "not known"),
        (with(&[CallAccess::Indirect]), "could ask an agent that declares it"),
        (with(&[CallAccess::HeldBack]), "held back"),
    ];
    let parts: Vec<_> =
        others.iter().filter(|(agents, _)| *agents > 0).map(|(agents, words)| format!("{agents} {words}")).collect();
    if let others @ 1.. = others.iter().map(|(agents, _)| agents).sum() {
        lines.push(format!("Of {}: {}.", count(others, "other agent"), parts.join(", ")));
    }
    if answer.may_lack_agents {
        lines
            .push("Something could not be read or built, so agents may be missing; `plimsoll check` says what.".into());
    }
    lines.push("Only the agents' own outgoing traffic was checked, not whether the other end lets them in.".into());
    lines
}

fn sheet(answer: &ReachAnswer) -> Result<Vec<u8>> {
    let headings = [
        "namespace",
        "name",
        "environment",
        "target",
        "file",
        "access",
        "through",
        "address in",
        "network",
        "public routes",
    ];
    let row = |agent: &AgentAccess| {
        vec![
            Cell::text(&agent.namespace),
            Cell::text(&agent.name),
            words::text(&agent.environment),
            csv::list(&agent.target),
            Cell::text(&agent.file),
            access(agent.access),
            csv::list(&agent.through),
            csv::list(&agent.variables),
            reach::enforcement(agent.enforcement),
            csv::list(routes(agent)),
        ]
    };
    csv::write(headings, answer.agents.iter().map(row))
}
