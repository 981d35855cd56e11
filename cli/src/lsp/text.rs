//! Positions in a text. The protocol counts UTF-16 units from 0, and core counts characters from 1.

use lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextEdit};
use similar::{DiffOp, DiffTag, TextDiff};

pub struct Text<'a> {
    text: &'a str,
    /// Where each line starts. To the protocol, a carriage return ends one even without a line feed.
    starts: Vec<usize>,
    /// Likewise for core, whose lines end only at line feeds.
    core_starts: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts: Vec<_> = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect();
        let core_starts = starts.iter().copied().filter(|&start| !text[..start].ends_with('\r')).collect();
        Self { text, starts, core_starts }
    }

    /// A position past the end of its line is at that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let is_there = |c: char| {
            units += c.len_utf16();
            units > position.character as usize || c == '\n' || c == '\r'
        };
        self.text[start..].find(is_there).map_or(self.text.len(), |length| start + length)
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// Of some columns of one of core's lines.
    pub fn columns(&self, line: usize, columns: std::ops::Range<usize>) -> Range {
        let start = self.core_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let line = self.text[start..].lines().next().unwrap_or_default();
        let offset = |column: usize| line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
        self.range(start + offset(columns.start)..start + offset(columns.end))
    }

    /// The edits that turn it into `new`, and leave the lines that stay as they are.
    pub fn edits(&self, new: &str) -> Vec<TextEdit> {
        let (diff, lines) = (TextDiff::from_lines(self.text, new), Text::new(new));
        let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
        changes
            .map(|change| self.edit(self.bytes_of(change.old_range()), &new[lines.bytes_of(change.new_range())]))
            .collect()
    }

    /// Neovim has no line after the last line break, so an edit that reaches there is moved back to before that break.
    fn edit(&self, old: std::ops::Range<usize>, new: &str) -> TextEdit {
        let (before, eol) = (&self.text[..old.start], if self.text.ends_with("\r\n") { "\r\n" } else { "\n" });
        let is_at_end = old.end == self.text.len() && self.text.ends_with(eol) && before.ends_with(eol);
        match [eol, new].concat().strip_suffix(eol).filter(|_| is_at_end) {
            Some(moved) => TextEdit::new(self.range(old.start - eol.len()..old.end - eol.len()), moved.into()),
            None => TextEdit::new(self.range(old), new.into()),
        }
    }

    /// Editors disagree on whether a carriage return alone ends a line.
    pub fn has_ambiguous_lines(&self) -> bool {
        self.starts.len() != self.core_starts.len()
    }

    fn bytes_of(&self, lines: std::ops::Range<usize>) -> std::ops::Range<usize> {
        let start_of = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        start_of(lines.start)..start_of(lines.end)
    }
}

/// Where the lines of a text have gone in a later one.
pub struct Moves(Vec<DiffOp>);

impl Moves {
    pub fn new(before: &str, after: &str) -> Self {
        Self(TextDiff::from_lines(before, after).ops().into())
    }

    /// Both count from 1. A line that was itself changed stays among those that took its place.
    pub fn line(&self, line: usize) -> usize {
        let Some(change) = self.0.get(self.0.partition_point(|change| change.old_range().end < line)) else {
            return line;
        };
        let (old, new) = (change.old_range(), change.new_range());
        (new.start + line - old.start).min(new.end).max(1)
    }
}

pub fn apply(text: &mut String, change: TextDocumentContentChangeEvent) {
    let Some(range) = change.range else { return *text = change.text };
    let lines = Text::new(text);
    let (start, end) = (lines.offset(range.start), lines.offset(range.end));
    text.replace_range(start.min(end)..start.max(end), &change.text);
}
