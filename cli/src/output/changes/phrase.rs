//! A line of the output, and how a changed value reads in one.

use plimsoll_core::changes::FieldChange;
use similar::TextDiff;

use crate::output::table::{Cell, Tone};
use crate::output::{count, inert};

/// The JSON has every value whole.
const MAX_VALUE_CHARACTERS: usize = 200;
const MAX_DIFF_LINES: usize = 40;

/// plimsoll's own words, with users' text between them.
pub type Phrase = Vec<Cell>;

pub fn words(words: impl Into<String>) -> Cell {
    Cell::words(words, Tone::Plain)
}

pub fn just(text: &str) -> Phrase {
    vec![words(text)]
}

pub fn named(field: &str) -> Phrase {
    if field.is_empty() { Vec::new() } else { vec![Cell::text(field), words(" ")] }
}

pub fn transition(field: &str, before: &Option<String>, after: &Option<String>) -> Phrase {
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

pub fn value(text: &str) -> Cell {
    match text {
        _ if text.trim().is_empty() || text.trim() != text => Cell::text(format!("{:?}", clipped(text))),
        _ => Cell::text(clipped(text)),
    }
}

fn clipped(text: &str) -> String {
    text.char_indices().nth(MAX_VALUE_CHARACTERS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn is_long(text: &str) -> bool {
    text.trim_end().contains('\n') || text.chars().nth(MAX_VALUE_CHARACTERS).is_some()
}

/// A long line is broken at its spaces and commas, so that the change in it is not cut off.
pub fn changed_lines(before: &str, after: &str) -> Vec<String> {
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
