//! What agents can reach, in tables and in sentences.

use plimsoll_core::fleet::{Enforcement, Fleet, ListedTool, NetworkEffect, Row, UndeclaredAddress};

use super::tables::{identity, optional, with_rows};
use super::words::UNKNOWN;
use crate::output::count;
use crate::output::table::{Cell, Table, Tone};

const ENFORCEMENTS: [Enforcement; 7] = [
    Enforcement::Hosts,
    Enforcement::NoOutsideHosts,
    Enforcement::Ports,
    Enforcement::Wider,
    Enforcement::NoPolicy,
    Enforcement::NotLimited,
    Enforcement::Unknown,
];

pub fn enforcement(enforcement: Enforcement) -> Cell {
    let (words, tone) = match enforcement {
        Enforcement::Hosts => ("hosts enforced", Tone::Good),
        Enforcement::NoOutsideHosts => ("no outside hosts", Tone::Good),
        Enforcement::Ports => ("ports only: hosts are not enforced", Tone::Warning),
        Enforcement::Wider => ("wider than its list", Tone::Error),
        Enforcement::NoPolicy => ("not limited: no policy found", Tone::Error),
        Enforcement::NotLimited => ("not limited", Tone::Plain),
        Enforcement::Unknown => ("not known", Tone::Warning),
    };
    Cell::words(words, tone)
}

/// None for a fleet that says nothing of the network.
pub fn tables(fleet: &Fleet) -> Vec<Table> {
    if fleet.has_reach() { with_rows([reach(fleet), reasons(fleet), undeclared(fleet)]) } else { Vec::new() }
}

/// An agent has a line for each thing that it calls or that leads to it.
fn reach(fleet: &Fleet) -> Table {
    let lines_of = |row: &Row| {
        let word = |word: &str| Cell::words(word, Tone::Plain);
        let tools = row.reach.tools.iter().map(|it| [word(noun(it)), Cell::text(&it.name), Cell::text(&it.address)]);
        let hosts = row.reach.hosts.iter().map(|host| [word("outside host"), Cell::none(), Cell::text(host)]);
        let routes = row.reach.routes.iter().map(|it| [word("public route"), Cell::none(), Cell::text(it.to_string())]);
        let mut entries: Vec<_> = tools.chain(hosts).chain(routes).collect();
        entries.extend(entries.is_empty().then(|| [Cell::none(), Cell::none(), Cell::none()]));
        let line = |[kind, name, address]: [Cell; 3]| {
            let [agent, place] = identity(row);
            [agent, place, enforcement(row.reach.enforcement), kind, name, address]
        };
        entries.into_iter().map(line).collect::<Vec<_>>()
    };
    Table::new("Reach", ["agent", "where", "network", "has", "name", "address"], fleet.agents.iter().flat_map(lines_of))
}

fn noun(tool: &ListedTool) -> &'static str {
    if tool.link { "link" } else { "tool" }
}

fn reasons(fleet: &Fleet) -> Table {
    let all = fleet.agents.iter().flat_map(|row| row.reach.reasons.iter().map(move |reason| (identity(row), reason)));
    let rows = all.map(|([agent, place], reason)| [agent, place, Cell::text(reason)]);
    Table::new("Not known to be held to its list", ["agent", "where", "why"], rows)
}

pub fn undeclared(fleet: &Fleet) -> Table {
    let all =
        fleet.agents.iter().flat_map(|row| row.reach.undeclared.iter().flatten().map(move |it| (identity(row), it)));
    let row = |([agent, place], found): ([Cell; 2], &UndeclaredAddress)| {
        let address = address(found).map_or(Cell::words(UNKNOWN, Tone::Plain), Cell::text);
        let (variable, container) = (Cell::text(&found.variable), optional(found.container.as_ref()));
        let note = if found.refused { Cell::words("not in allowedHosts", Tone::Error) } else { Cell::none() };
        [agent, place, container, variable, address, effect(found.effect), optional(found.add.as_ref()), note]
    };
    let columns = ["agent", "where", "container", "variable", "address", "effect", "add", "but"];
    Table::new("Undeclared addresses", columns, all.map(row))
}

pub fn address(found: &UndeclaredAddress) -> Option<String> {
    Some(format!("{}{}", found.host.as_ref()?, found.port.map_or(String::new(), |port| format!(":{port}"))))
}

fn effect(effect: NetworkEffect) -> Cell {
    match effect {
        NetworkEffect::CutOff => Cell::words("cut off", Tone::Error),
        NetworkEffect::Unknown => Cell::words("not known", Tone::Warning),
        NetworkEffect::OpenPort => Cell::words("not cut off: its port is open", Tone::Warning),
        NetworkEffect::OtherPolicy => Cell::words("not cut off: another policy allows it", Tone::Warning),
    }
}

/// One sentence a line. None holds users' text.
pub fn remarks(fleet: &Fleet) -> Vec<String> {
    if !fleet.has_reach() {
        return Vec::new();
    }
    let part = |one: Enforcement| {
        let words = match one {
            Enforcement::Hosts => "with hosts enforced",
            Enforcement::NoOutsideHosts => "with no outside hosts",
            Enforcement::Ports => "held to ports only (hosts are not enforced)",
            Enforcement::Wider => "let out more widely than declared",
            Enforcement::NoPolicy => "with no policy found",
            Enforcement::NotLimited => "not limited (the profile has no `network`)",
            Enforcement::Unknown => "not known",
        };
        let agents = fleet.agents.iter().filter(|row| row.reach.enforcement == one).count();
        (agents > 0).then(|| format!("{agents} {words}"))
    };
    let parts: Vec<_> = ENFORCEMENTS.into_iter().filter_map(part).collect();
    [format!("Network: {}.", parts.join(", "))].into_iter().chain(preview(fleet)).collect()
}

fn preview(fleet: &Fleet) -> Option<String> {
    let lists: Vec<_> = fleet.agents.iter().filter_map(|row| row.reach.undeclared.as_ref()).collect();
    let with =
        |effects: &[NetworkEffect]| lists.iter().copied().flatten().filter(|it| effects.contains(&it.effect)).count();
    let mut parts = vec![match with(&[NetworkEffect::CutOff]) {
        0 => "none that was seen is cut off".into(),
        cut_off => {
            let agents = lists.iter().filter(|list| list.iter().any(|it| it.effect == NetworkEffect::CutOff)).count();
            format!("{cut_off} cut off in {}", count(agents, "agent"))
        }
    }];
    let open = with(&[NetworkEffect::OpenPort, NetworkEffect::OtherPolicy]);
    for (number, words) in [(open, "undeclared but not cut off"), (with(&[NetworkEffect::Unknown]), "not known")] {
        parts.extend((number > 0).then(|| format!("{number} {words}")));
    }
    let caveat = "Addresses in code, in files or in Secrets cannot be seen.";
    (!lists.is_empty()).then(|| format!("Addresses in variables, under `network`: {}. {caveat}", parts.join(", ")))
}
