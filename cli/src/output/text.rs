//! Findings for people, each with the line that it is about.

use std::collections::HashMap;

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use plimsoll_core::{Finding, Location, Report, Safety, Severity, one_line};
use rayon::prelude::*;

use super::{Shown, in_targets, inert, summary};

/// A minified file is one long line, of which a few words say nothing.
const MAX_LINE_BYTES: usize = 2000;

/// The lines of each file that a finding points into, with secrets masked.
type Lines<'a> = HashMap<&'a str, Vec<String>>;

pub fn text(report: &Report, shown: &Shown<'_>) -> String {
    let report = &*shown.with_agents_named(report);
    let lines: Lines<'_> = shown.map(|_, masked| masked.lines().map(inert).collect());
    let findings: String = report.findings.par_iter().map(|finding| render(finding, &lines) + "\n\n").collect();
    findings + &summary::summary(report)
}

fn render(finding: &Finding, lines: &Lines<'_>) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let related =
        finding.related.iter().map(|related| (&related.location, AnnotationKind::Context, Some(related.message)));
    let mut group = annotate_snippets::Group::with_title(level.primary_title(&finding.message).id(finding.rule));
    for (location, kind, label) in [(&finding.location, AnnotationKind::Primary, None)].into_iter().chain(related) {
        group = match snippet(location, kind, label, lines) {
            Some(snippet) => group.element(snippet),
            None => group.element(
                annotate_snippets::Origin::path(one_line(&location.file))
                    .line(location.line)
                    .char_column(location.column),
            ),
        };
    }
    let fix = finding.fix.map(|safety| {
        if safety == Safety::Safe { "`plimsoll fix` fixes this" } else { "`plimsoll fix --unsafe` fixes this" }
    });
    group = group.elements(in_targets(finding).map(|targets| Level::NOTE.message(targets)));
    group =
        group.element(Level::HELP.message(one_line(&finding.help))).elements(fix.map(|fix| Level::NOTE.message(fix)));
    Renderer::styled().render(&[group])
}

fn snippet<'a>(
    location: &Location,
    kind: AnnotationKind,
    label: Option<&'a str>,
    lines: &'a Lines<'_>,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let line = lines.get(location.file.as_str())?.get(location.line - 1).filter(|line| line.len() <= MAX_LINE_BYTES)?;
    let offset = |column: usize| line.char_indices().nth(column - 1).map_or(line.len(), |(offset, _)| offset);
    let annotation = kind.span(offset(location.column)..offset(location.end_column)).label(label);
    Some(Snippet::source(line).line_start(location.line).path(one_line(&location.file)).annotation(annotation))
}
