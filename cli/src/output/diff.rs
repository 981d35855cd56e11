//! What `fix` would change, as a unified diff.

use clap::builder::styling::{AnsiColor, Style};
use plimsoll_core::verdict::Masks;
use plimsoll_core::{Source, one_line};
use similar::{ChangeTag, TextDiff};

use super::inert;

/// The real texts are compared, and the masked ones are shown.
pub fn diff(source: &Source, fixed: &str, masks: &Masks) -> String {
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    let (old_masked, new_masked) = (masks.redact(&source.text), masks.redact(fixed));
    let (old, new, old_masked, new_masked) =
        (lines(&source.text), lines(fixed), lines(&old_masked), lines(&new_masked));

    let name = one_line(&source.name);
    let mut text = format!("--- a/{name}\n+++ b/{name}\n");
    for hunk in TextDiff::from_slices(&old, &new).unified_diff().iter_hunks() {
        text += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let line = change
                .old_index()
                .map(|index| old_masked[index])
                .or(change.new_index().map(|index| new_masked[index]))
                .unwrap_or_default();
            let style = match change.tag() {
                ChangeTag::Delete => AnsiColor::Red.on_default(),
                ChangeTag::Insert => AnsiColor::Green.on_default(),
                ChangeTag::Equal => Style::new(),
            };
            let content = line.trim_end_matches(['\r', '\n']);
            let ending = if line.ends_with('\n') { &line[content.len()..] } else { "\n\\ No newline at end of file\n" };
            text += &format!("{style}{}{}{style:#}{ending}", change.tag(), inert(content));
        }
    }
    text
}
