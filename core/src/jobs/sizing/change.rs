//! The line that gives an agent another size, and what else changes with it.

use serde::Serialize;

use super::fit::Fit;
use crate::jobs::fleet::{Fleet, MEBIBYTE, Row, Running, Setting, cpu_text};
use crate::spec::SIZE;
use crate::syntax::Location;

#[derive(Clone, Debug, Serialize)]
pub struct SizeChange {
    pub file: String,
    pub line: usize,
    /// What to write there.
    pub help: String,
}

pub(super) fn to(fit: &Fit, running: &Running) -> Option<SizeChange> {
    let (location, help) = match &running.setting {
        Setting::Amounts(places) => {
            let differs = |position: &usize| running.amounts[*position] != fit.amounts()[*position];
            let first = (0..places.len()).find(differs).unwrap_or(0);
            (&places[first], format!("set these amounts in its `resources`: `{}`", resources(fit)))
        }
        Setting::Size { location, parent, is_overridden, .. } => {
            let mut help = format!("set `{parent}.{SIZE}: {}`", fit.size);
            // Amounts that are written anywhere else would win over the size's.
            if fit.is_raised || *is_overridden {
                help += &format!(" and `{parent}.resources: {}`", resources(fit));
            }
            (location, help)
        }
    };
    location.as_ref().map(|Location { file, line, .. }| SizeChange { file: file.clone(), line: *line, help })
}

/// As YAML, and exactly, so that they are found to fit the size.
fn resources(fit: &Fit) -> String {
    let memory = |bytes: u64| {
        let unit =
            [(1024 * MEBIBYTE, "Gi"), (MEBIBYTE, "Mi")].into_iter().find(|(unit, _)| bytes.is_multiple_of(*unit));
        unit.map_or(bytes.to_string(), |(unit, suffix)| format!("{}{suffix}", bytes / unit))
    };
    // An Agent takes a fraction only in quotes.
    let cpu =
        |millicores: u64| if millicores.is_multiple_of(1000) { cpu_text(millicores) } else { format!("{millicores}m") };
    let requests = format!("cpu: {}, memory: {}", cpu(fit.requests.cpu), memory(fit.requests.memory));
    let cpu_limit = fit.limits.cpu.map(|limit| format!("cpu: {}, ", cpu(limit))).unwrap_or_default();
    let memory_limit = memory(fit.limits.memory.unwrap_or_default());
    format!("{{requests: {{{requests}}}, limits: {{{cpu_limit}memory: {memory_limit}}}}}")
}

pub(super) fn side_effects(row: &Row, running: &Running, change: Option<&SizeChange>, fleet: &Fleet) -> Vec<String> {
    let mut notes = Vec::new();
    let others = fleet.agents.iter().filter(|other| !std::ptr::eq(*other, row));
    let mut others = others.filter_map(|other| other.running.as_ref());
    let reaches_others = |change: &SizeChange| {
        running.shared_files.contains(&change.file) || others.any(|other| is_reached(other, change, running))
    };
    if change.is_some_and(reaches_others) {
        notes.push(
            "another target or environment gets its size there too, and these figures are not about that one".into(),
        );
    }
    if row.is_rendered() && matches!(running.setting, Setting::Size { .. }) {
        notes.push("then run `plimsoll render` again, since its rendered files are what is deployed".into());
    }
    if running.serves && row.pods.known().is_some_and(|pods| pods.min < pods.max) {
        notes.push("if its autoscaler follows CPU, another request also changes how many pods run".into());
    }
    notes
}

fn is_reached(other: &Running, change: &SizeChange, changed: &Running) -> bool {
    let is_there = |place: &Location| place.file == change.file && place.line == change.line;
    match (&other.setting, &changed.setting) {
        (Setting::Amounts(places), _) => places.iter().flatten().any(is_there),
        (Setting::Size { source, .. }, Setting::Size { location, .. }) => {
            other.workload == changed.workload && source == location
        }
        (Setting::Size { .. }, Setting::Amounts(_)) => false,
    }
}
