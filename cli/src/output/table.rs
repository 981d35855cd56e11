//! A table that any format can draw, and how a terminal gets it.

use clap::builder::styling::{AnsiColor, Style};
use plimsoll_core::one_line;
use unicode_width::UnicodeWidthStr;

/// A wider cell does not widen its column.
const MAX_WIDTH: usize = 96;

pub struct Table {
    pub title: &'static str,
    columns: Vec<&'static str>,
    rows: Vec<Vec<Cell>>,
}

#[derive(Clone)]
pub struct Cell {
    /// On one line, with nothing in it that a terminal would act on.
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It may hold anything that a user wrote.
    Text,
    Number,
    /// plimsoll's own words.
    Words(Tone),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Error,
    Warning,
    Good,
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self { text: one_line(text.as_ref()), kind: Kind::Text }
    }

    pub fn number(number: impl ToString) -> Self {
        Self { text: number.to_string(), kind: Kind::Number }
    }

    pub fn words(words: impl Into<String>, tone: Tone) -> Self {
        Self { text: words.into(), kind: Kind::Words(tone) }
    }

    pub fn none() -> Self {
        Self::words("-", Tone::Plain)
    }

    pub fn is_none(&self) -> bool {
        self.kind != Kind::Text && self.text == "-"
    }

    pub fn style(&self) -> Style {
        match self.kind {
            Kind::Words(Tone::Error) => AnsiColor::Red.on_default(),
            Kind::Words(Tone::Warning) => AnsiColor::Yellow.on_default(),
            Kind::Words(Tone::Good) => AnsiColor::Green.on_default(),
            _ => Style::new(),
        }
    }
}

impl Table {
    /// A column in which no row has anything is left out.
    pub fn new<const N: usize>(
        title: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let used: Vec<_> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_none())).collect();
        Self {
            title,
            columns: used.iter().map(|&column| columns[column]).collect(),
            rows: rows.iter().map(|row| used.iter().map(|&column| row[column].clone()).collect()).collect(),
        }
    }

    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// Each heading, with whether its column holds numbers.
    pub fn columns(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let is_numeric = |column: usize| self.rows.iter().any(|row| row[column].kind == Kind::Number);
        self.columns.iter().enumerate().map(move |(column, heading)| (*heading, is_numeric(column)))
    }

    /// With colours, and without its title.
    pub fn for_terminal(&self) -> String {
        let layout = |(column, (heading, is_numeric)): (usize, (&str, bool))| {
            let widths = self.rows.iter().map(|row| row[column].text.width()).filter(|width| *width <= MAX_WIDTH);
            (widths.max().unwrap_or(0).max(heading.len()), is_numeric)
        };
        let layout: Vec<_> = self.columns().enumerate().map(layout).collect();
        let line = |cells: Vec<(&str, Style)>| {
            let mut line = String::new();
            for ((text, style), &(width, is_numeric)) in cells.into_iter().zip(&layout) {
                let padding = " ".repeat(width.saturating_sub(text.width()));
                let (before, after) = if is_numeric { (&*padding, "") } else { ("", &*padding) };
                line += &format!("{before}{style}{text}{style:#}{after}  ");
            }
            format!("{}\n", line.trim_end())
        };
        let mut text = line(self.columns.iter().map(|heading| (*heading, Style::new().bold())).collect());
        for row in &self.rows {
            text += &line(row.iter().map(|cell| (cell.text.as_str(), cell.style())).collect());
        }
        text
    }
}
