//! From byte offsets to lines and columns.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

/// A stretch of a file. Lines and columns start at 1, columns count characters, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Cow<'a, [usize]>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, starts: Self::starts_in(text).into() }
    }

    /// For a caller that keeps what [`starts_in`](Self::starts_in) gave.
    pub fn with_starts(text: &'a str, starts: &'a [usize]) -> Self {
        Self { text, starts: starts.into() }
    }

    pub fn starts_in(text: &str) -> Vec<usize> {
        [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect()
    }

    /// An offset at the very end, where parsers notice what was never closed, is put on the last line that has text.
    fn clamp(&self, offset: usize) -> usize {
        self.text.floor_char_boundary(offset.min(self.text.trim_ascii_end().len()))
    }

    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = self.clamp(offset);
        let line = self.starts.partition_point(|&start| start <= offset);
        (line, self.text[self.starts[line - 1]..offset].chars().count() + 1)
    }

    /// The part of `range` that is on its first line.
    pub fn locate(&self, file: &str, range: Range<usize>) -> Location {
        let (line, column) = self.position(range.start);
        let text = self.text.get(self.clamp(range.start)..self.clamp(range.end)).unwrap_or_default();
        let length = text.lines().next().unwrap_or_default().trim_ascii_end().chars().count();
        Location { file: file.into(), line, column, end_line: line, end_column: column + length }
    }
}
