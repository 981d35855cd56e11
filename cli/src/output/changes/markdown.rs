//! A change as one comment on a pull request.

use super::outline::{Block, Outline, Point};
use crate::output::markdown::{code, code_block};
use crate::output::table::{Cell, Kind, Tone};
use crate::output::{Notation, count, defuse};

/// GitHub's limit is in characters, of which no text has more than it has bytes.
const MAX_BYTES: usize = 65_536;
/// For the end of a fold, and the line that says what did not fit.
const RESERVE: usize = 256;
/// So many lines of each part are in plain sight, and the rest are folded.
const UNFOLDED: usize = 30;

pub fn comment(outline: &Outline) -> String {
    let mut comment = Comment { text: String::new(), left_out: 0 };
    comment.add(format!("## {}\n\n{}\n", outline.title, phrase(&outline.summary)));
    if !outline.review.is_empty() {
        comment.add("\n### Look at this first\n\n".into());
        comment.add_folding(outline.review.iter().map(|one| vec![point(one)]).collect(), "point");
    }
    if !outline.blocks.is_empty() {
        comment.add("\n### Changes\n".into());
        comment.add_folding(outline.blocks.iter().map(block).collect(), "group");
    }
    match comment.left_out {
        0 => comment.text,
        lines => format!(
            "{}\n**{} did not fit.** `plimsoll diff` prints them all.\n",
            comment.text,
            count(lines, "more line")
        ),
    }
}

struct Comment {
    text: String,
    left_out: usize,
}

impl Comment {
    /// Once something does not fit, nothing after it is added: a line must not end up under another's heading.
    fn add(&mut self, piece: String) {
        let piece = defuse(&piece, Notation::Text);
        match self.left_out == 0 && self.text.len() + piece.len() + RESERVE <= MAX_BYTES {
            true => self.text += &piece,
            false => self.left_out += 1,
        }
    }

    /// Each part is its lines.
    fn add_folding(&mut self, parts: Vec<Vec<String>>, noun: &str) {
        let (mut lines, mut is_folded, all) = (0, false, parts.len());
        for (position, part) in parts.into_iter().enumerate() {
            lines += part.len();
            if lines > UNFOLDED && position > 0 && !is_folded && self.left_out == 0 {
                self.text +=
                    &format!("\n<details><summary>{}</summary>\n\n", count(all - position, &format!("more {noun}")));
                is_folded = true;
            }
            part.into_iter().for_each(|line| self.add(line));
        }
        self.text += if is_folded { "\n</details>\n" } else { "" };
    }
}

fn block(block: &Block) -> Vec<String> {
    let members = if block.members.is_empty() { String::new() } else { format!("{}\n\n", phrase(&block.members)) };
    let heading = format!("\n#### {}\n\n{members}", phrase(&block.heading));
    [heading].into_iter().chain(block.points.iter().map(point)).collect()
}

fn point(point: &Point) -> String {
    let mut text = format!("- {}\n", phrase(&point.phrase));
    if !point.lines.is_empty() {
        let lines: String = point.lines.iter().map(|line| format!("{line}\n")).collect();
        text.extend(code_block("diff", &lines).lines().map(|line| format!("  {line}\n")));
    }
    text
}

fn phrase(cells: &[Cell]) -> String {
    let cell = |Cell { text, kind }: &Cell| match kind {
        Kind::Text => code(text),
        Kind::Words(Tone::Plain) | Kind::Number => text.clone(),
        Kind::Words(_) => format!("**{text}**"),
    };
    cells.iter().map(cell).collect()
}
