//! All that the command prints. Results go to standard output, and remarks on them to standard error.

pub mod changes;
mod diff;
pub mod doctor;
pub mod fleet;
mod github;
mod junit;
mod line_hash;
mod log_commands;
mod markdown;
mod sarif;
pub mod sizing;
mod step_summary;
mod summary;
mod table;
mod text;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
pub use plimsoll_core::count;
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Finding, Invalid, Location, Report, Severity, Source, one_line, to_yaml};
use rayon::prelude::*;
use serde_json::{Value, json};

pub use diff::diff;
pub use log_commands::{Notation, defuse};
pub use text::text;

use crate::args::{ObjectFormat, ReportFormat};

/// The files that findings point into, and what to hide in them.
pub struct Shown<'a> {
    sources: Vec<Arc<Source>>,
    verdict: &'a Verdict,
}

impl<'a> Shown<'a> {
    pub fn new(verdict: &'a Verdict) -> Self {
        Self { sources: verdict.sources(), verdict }
    }

    /// A line of a stream does not tell a reader whose it is, so there a message names its agent.
    fn with_agents_named<'r>(&self, report: &'r Report) -> Cow<'r, Report> {
        let streams: HashSet<_> = self.sources.iter().filter(|it| it.path.is_none()).map(|it| &it.name).collect();
        let mut report = Cow::Borrowed(report);
        if !streams.is_empty() {
            for finding in report.to_mut().findings.iter_mut().filter(|it| streams.contains(&it.location.file)) {
                finding.message.extend(finding.agent.iter().map(|agent| format!(" (agent {})", one_line(agent))));
            }
        }
        report
    }

    /// Makes something of each file's masked text, by the file's name.
    fn map<T: Send>(&self, make: impl Fn(&Source, String) -> T + Sync) -> HashMap<&str, T> {
        self.sources
            .par_iter()
            .map(|source| (source.name.as_str(), make(source, self.verdict.masks.redact(&source.text))))
            .collect()
    }
}

/// A reader that has gone away, as `head` does, is no failure and does not change the exit code.
fn send(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write the output"),
    }
}

/// Prints data, such as manifests, byte for byte. Whatever may be read in a log goes through [`print_as`].
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    send(io::stdout().lock(), bytes.as_ref())
}

/// Prints text with nothing in it that a CI runner would act on.
pub fn print_as(notation: Notation, text: &str) -> Result<()> {
    print(&*defuse(text, notation))
}

/// Prints text with colours in it, which are dropped under `NO_COLOR` or off a terminal.
pub fn print_styled(text: &str) -> Result<()> {
    let choice = anstream::AutoStream::choice(&io::stdout());
    match choice {
        anstream::ColorChoice::Never => print(for_log(text, choice)),
        _ => send(anstream::stdout().lock(), for_log(text, choice).as_bytes()),
    }
}

pub fn note(text: impl Display) {
    let text = for_log(&text.to_string(), anstream::AutoStream::choice(&io::stderr()));
    // With standard error gone too, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Colours are dropped first, since that could join the halves of a command.
fn for_log(styled: &str, choice: anstream::ColorChoice) -> String {
    match choice {
        anstream::ColorChoice::Never => {
            defuse(&anstream::adapter::strip_str(styled).to_string(), Notation::Text).into()
        }
        _ => defuse(styled, Notation::Text).into(),
    }
}

/// `least` is the lowest level that fails, for the formats that have only pass and fail.
pub fn report(report: &Report, shown: &Shown<'_>, format: ReportFormat, least: Severity) -> Result<()> {
    match format {
        ReportFormat::Text => print_styled(&text(report, shown)),
        ReportFormat::Json => print_as(Notation::Json, &(serde_json::to_string_pretty(report)? + "\n")),
        ReportFormat::Sarif => print_as(Notation::Json, &format!("{:#}\n", sarif::log(report, shown))),
        ReportFormat::Github => {
            step_summary::append(report);
            print_as(Notation::WorkflowCommands, &github::commands(&shown.with_agents_named(report)))
        }
        ReportFormat::Junit => print_as(Notation::Markup, &junit::document(&shown.with_agents_named(report), least)),
    }
}

pub fn objects(objects: &[Value], format: ObjectFormat) -> Result<()> {
    match format {
        ObjectFormat::Yaml => print(objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n")),
        ObjectFormat::Json => print(format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects}))),
    }
}

/// One line for each problem, in the form that editors jump to.
pub fn problems(file: &str, invalid: &Invalid) -> String {
    let lines = invalid.0.iter().map(|problem| match problem.position {
        Some((line, column)) => format!("{}:{line}:{column}: {problem}", one_line(file)),
        None => format!("{}: {problem}", one_line(file)),
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn place(location: &Location) -> String {
    format!("{}:{}:{}", one_line(&location.file), location.line, location.column)
}

/// "in target prod", or `None` for a finding in a plain file. Many targets are cut short; the JSON has them all.
fn in_targets(finding: &Finding) -> Option<String> {
    const MAX_LISTED: usize = 8;
    let (listed, more) = finding.targets.split_at(finding.targets.len().min(MAX_LISTED));
    let names = one_line(&listed.join(", "));
    match (listed.len(), more.len()) {
        (0, _) => None,
        (1, _) => Some(format!("only in target {names}")),
        (_, 0) => Some(format!("in targets {names}")),
        (_, more) => Some(format!("in targets {names} and {more} more")),
    }
}

/// What was found, and where it holds.
pub fn message_with_targets(finding: &Finding) -> String {
    let targets = in_targets(finding).map_or(String::new(), |targets| format!(" ({targets})"));
    format!("{}{targets}", finding.message)
}

/// A finding in one line, with what to do.
fn sentence(finding: &Finding) -> String {
    format!("{}; {}", message_with_targets(finding), finding.help)
}

/// A line of a file with nothing in it that a terminal would act on, and as many characters as before.
fn inert(line: &str) -> String {
    line.chars().map(|c| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
