//! A change for a terminal. The summary comes last, where the eye is when the command ends.

use clap::builder::styling::{AnsiColor, Style};

use super::outline::{Outline, Point};
use crate::output::table::Cell;

const BOLD: Style = Style::new().bold();

pub fn text(outline: &Outline) -> String {
    let mut text = String::new();
    if !outline.review.is_empty() {
        text += &format!("{BOLD}Look at this first{BOLD:#}\n{}\n", points(&outline.review));
    }
    for block in &outline.blocks {
        let members =
            if block.members.is_empty() { String::new() } else { format!("  ({})\n", phrase(&block.members)) };
        text += &format!("{BOLD}{}{BOLD:#}\n{members}{}\n", phrase(&block.heading), points(&block.points));
    }
    text + &phrase(&outline.summary) + "\n"
}

fn points(points: &[Point]) -> String {
    let line = |line: &String| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        format!("    {style}{line}{style:#}\n")
    };
    let point =
        |point: &Point| format!("  {}\n{}", phrase(&point.phrase), point.lines.iter().map(line).collect::<String>());
    points.iter().map(point).collect()
}

fn phrase(cells: &[Cell]) -> String {
    cells.iter().map(|cell| format!("{style}{}{style:#}", cell.text, style = cell.style())).collect()
}
