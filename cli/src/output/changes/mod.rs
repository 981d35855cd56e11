//! The formats of `plimsoll diff`. Text and Markdown draw one outline.

mod markdown;
mod outline;
mod phrase;
mod review;
mod subjects;
mod summary;
mod terminal;

use anyhow::Result;
use plimsoll_core::changes::ChangeReport;

use super::{Notation, print_as, print_styled};
use crate::args::DiffFormat;
pub use outline::Against;

pub fn print(report: &ChangeReport, against: Against<'_>, format: DiffFormat) -> Result<()> {
    match format {
        DiffFormat::Text => print_styled(&terminal::text(&outline::of(report, against))),
        DiffFormat::Markdown => print_as(Notation::Text, &markdown::comment(&outline::of(report, against))),
        DiffFormat::Json => print_as(Notation::Json, &(serde_json::to_string_pretty(report)? + "\n")),
    }
}
