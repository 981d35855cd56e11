//! `KEY=value` lines, as kustomize reads them: nothing is quoted, and a comment has a line to itself.

use std::ops::Range;

use super::range_in;

pub(crate) struct EnvLine {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// Each line that is no comment and not blank, with where it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(move |line| (range_in(text, line).start, line))
}

pub(crate) fn entries(text: &str) -> impl Iterator<Item = EnvLine> {
    lines(text).map(|(start, line)| {
        let (sign, end) = (start + line.find('=').unwrap_or(line.len()), start + line.len());
        EnvLine { key: start..sign, value: end.min(sign + 1)..end }
    })
}

/// Whether text consists of such lines.
pub(crate) fn is_all(text: &str) -> bool {
    let is_key = |key: &str| key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let is_entry = |line: &str| line.split_once('=').is_some_and(|(key, _)| is_key(key));
    lines(text).next().is_some() && lines(text).all(|(_, line)| is_entry(line))
}
