//! Hover and completion.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, Hover, HoverContents, MarkupContent,
    MarkupKind, Position, TextEdit,
};
use plimsoll_core::editor::{Completion, complete};
use plimsoll_core::pages::rule_page;

use super::diagnostics::Checked;
use super::snapshot::Snapshot;
use super::text::Text;

/// The page of each rule that has a finding at a position.
pub fn hover(snapshot: &Snapshot, checked: &Checked, file: &str, position: Position) -> Option<Hover> {
    let mut here = checked.findings(file);
    here.retain(|(_, diagnostic)| (diagnostic.range.start..=diagnostic.range.end).contains(&position));
    let range = here.first()?.1.range;
    let mut rules: Vec<_> = here.iter().map(|(finding, _)| finding.rule).collect();
    rules.sort_unstable();
    rules.dedup();
    let profile = snapshot.profile_of(file)?;
    let pages: Vec<_> = rules.into_iter().filter_map(|rule| rule_page(rule, &profile)).collect();
    (!pages.is_empty())
        .then(|| Hover { contents: HoverContents::Markup(markdown(pages.join("\n"))), range: Some(range) })
}

pub fn completion(snapshot: &Snapshot, file: &str, position: Position) -> Option<Vec<CompletionItem>> {
    let (source, profile) = (snapshot.buffers.get(file)?, snapshot.profile_of(file)?);
    let text = Text::new(source);
    let found = complete(source, text.offset(position), &profile);
    let range = text.range(found.range);
    let item = |Completion { label, text, description, is_key }| CompletionItem {
        label,
        kind: Some(if is_key { CompletionItemKind::PROPERTY } else { CompletionItemKind::ENUM_MEMBER }),
        documentation: (!description.is_empty()).then(|| Documentation::MarkupContent(markdown(description))),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, text))),
        ..CompletionItem::default()
    };
    Some(found.items.into_iter().map(item).collect())
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}
