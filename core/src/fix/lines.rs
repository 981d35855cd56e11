//! Edits to text that is not all YAML: a Helm template, and a generator's `.env` file.

use super::draft::{Complaint, Draft};
use super::reason;
use crate::judge::PlannedEdit;
use crate::syntax::edit::rewrite::EditRequest;
use crate::syntax::{Change, dotenv, json_text};

/// Sets each key on its line, or on a new last one.
pub(super) fn edit_env_file(text: &str, requests: &[EditRequest<'_>]) -> String {
    let (mut text, newline) = (text.to_owned(), if text.contains("\r\n") { "\r\n" } else { "\n" });
    for request in requests {
        let (Some(key), Change::Set(value)) = (request.at.0.first(), request.change) else { continue };
        let line = format!("{}={}", key.name(), json_text(value));
        let written = dotenv::entries(&text).find(|entry| text[entry.key.clone()] == *key.name());
        match written {
            Some(entry) => text.replace_range(entry.key.start..entry.value.end, &line),
            None => text.extend([if text.is_empty() || text.ends_with('\n') { "" } else { newline }, &line, newline]),
        }
    }
    text
}

/// A template is edited in its outline, and only on lines that have no action. `document` is any of the edits.
pub(super) fn edit_template(
    document: &PlannedEdit,
    requests: &[EditRequest<'_>],
    is_removing: bool,
) -> Result<String, Vec<Complaint>> {
    let (file, range) = (&document.file, document.document.clone());
    let (text, outline) = (&file.source.text[range.clone()], &file.template().outline[range.clone()]);
    let draft = Draft::read(outline).ok_or_else(|| Complaint::unreadable(requests))?;
    let edited = draft.edit(requests, is_removing)?;
    if file.template().actions.is_empty() {
        return Ok(edited);
    }

    // Made alone, an edit shows which lines are its own.
    let touches_logic = |request: &EditRequest<'_>| {
        let Ok(alone) = draft.edit(&[*request], *request.change == Change::Remove) else { return true };
        let (lines, added) = changed_lines(outline, &alone);
        let is_action_next = file.source.text[range.start + lines.end..].trim_start().starts_with("{{");
        // With other values, an action after new lines would print into them, and a condition would not cover a new object.
        text[lines.clone()] != outline[lines]
            || match request.change {
                Change::AddDocument(_) => !file.template().blocks.is_empty(),
                _ => added > 0 && is_action_next,
            }
    };
    let refused = requests.iter().enumerate().filter(|(_, request)| touches_logic(request));
    let complaints: Vec<_> = refused.map(|(edit, _)| Complaint::Refused { edit, reason: reason::LOGIC }).collect();
    if !complaints.is_empty() {
        return Err(complaints);
    }
    with_actions(&edited, outline, text).ok_or_else(|| vec![Complaint::Document { reason: reason::LOGIC }])
}

/// The whole lines of `old` in which `new` differs, and how many more lines that has.
fn changed_lines(old: &str, new: &str) -> (std::ops::Range<usize>, usize) {
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let head = old_lines.iter().zip(&new_lines).take_while(|(old, new)| old == new).count();
    let tails = old_lines[head..].iter().rev().zip(new_lines[head..].iter().rev());
    let tail: usize = tails.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
    let start = old_lines[..head].iter().map(|line| line.len()).sum();
    (start..old.len() - tail, new_lines.len().saturating_sub(old_lines.len()))
}

/// Puts the lines that have actions back into an edited outline. `None` if one of them is no longer there.
fn with_actions(edited: &str, outline: &str, text: &str) -> Option<String> {
    let pairs = outline.split_inclusive('\n').zip(text.split_inclusive('\n'));
    // A blanked line looks like any blank line of its length, so those are counted off too.
    let mut pending = pairs
        .filter(|(blanked, written)| blanked != written || blanked.starts_with(' ') && blanked.trim().is_empty())
        .peekable();
    let restore = |line| pending.next_if(|(blanked, _)| *blanked == line).map_or(line, |(_, written)| written);
    let restored = edited.split_inclusive('\n').map(restore).collect();
    pending.next().is_none().then_some(restored)
}
