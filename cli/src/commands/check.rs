//! `plimsoll check`.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use plimsoll_core::changes::Revisions;
use plimsoll_core::live::Purpose;
use plimsoll_core::session::Session;
use plimsoll_core::verdict::Conclusion;
use plimsoll_core::{Baseline, Invalid, PassedOver, Report, Role, Severity, one_line};

use crate::args::{Check, FailOn};
use crate::exit::Exit;
use crate::output;
use crate::output::Shown;
use crate::{files, session};

const MAX_LISTED: usize = 20;

pub fn run(args: &Check, profile: Option<&Path>) -> Result<Exit> {
    let baseline = read_baseline(args.baseline.as_deref(), Baseline::parse)?;
    let mut allow_empty = args.allow_empty || args.inputs.selection.all;
    let (session, verdict) = if args.source.live {
        (None, super::live::judge(&args.source.cluster, &args.inputs, profile, Purpose::Check)?.verdict)
    } else if let Some(revision) = &args.since {
        let revisions = changed_since(revision, args, profile)?;
        allow_empty |= !revisions.has_nothing();
        (None, revisions.check())
    } else {
        let (session, _) = session::open(&args.inputs, &args.building, profile)?;
        let verdict = session.check()?;
        (Some(session), verdict)
    };
    let report = &baseline.map_or_else(|| verdict.report(), |baseline| baseline.report_on(&verdict, &is_another_file));
    let least = match args.fail_on {
        FailOn::Error => Severity::Error,
        FailOn::Warning => Severity::Warning,
        FailOn::Info => Severity::Info,
    };
    output::report(report, &Shown::new(&verdict), args.format, least)?;
    if report.baseline_unused > 0 {
        let findings = output::count(report.baseline_unused, "finding");
        output::note(format_args!(
            "note: the baseline has {findings} that it no longer needs; make it again, so that they cannot come back"
        ));
    }

    let conclusion = report.conclusion(least, allow_empty);
    match conclusion {
        Conclusion::NoAgent => explain_nothing(report),
        _ => session.iter().for_each(|session| note_named_files(report, session)),
    }
    if let Some(advice) = verdict.advice(report).filter(|_| conclusion != Conclusion::Passed && !args.source.live) {
        output::note(format_args!("help: {advice}"));
    }
    // The process ends now, and freeing every tree would only make it wait.
    std::mem::forget((session, verdict));
    Ok(conclusion.into())
}

fn changed_since(revision: &str, args: &Check, profile: Option<&Path>) -> Result<Revisions> {
    let revisions =
        session::open_both(&args.inputs, &args.building, profile, &session::commit(&args.inputs, revision)?)?;
    let left_out = match revisions.unchanged_targets() {
        0 => String::new(),
        targets => format!(", which leaves out {}", output::count(targets, "target")),
    };
    output::note(format_args!("note: checking only what the changes since {} reach{left_out}", one_line(revision)));
    Ok(revisions)
}

/// For a command that has nothing against finding no agent.
pub fn exit_for(report: &Report, least: Severity) -> Exit {
    report.conclusion(least, true).into()
}

pub fn read_baseline<T>(path: Option<&Path>, parse: impl Fn(&str) -> Result<T, Invalid>) -> Result<Option<T>> {
    let read = |path| {
        let source = files::read_text(path)?;
        parse(&source.text).map_err(|invalid| anyhow!(output::problems(&source.name, &invalid)))
    };
    path.map(read).transpose().context("no baseline; make one with `plimsoll check --format json > FILE`")
}

/// The baseline may have been made in a folder above this one.
pub fn is_another_file(recorded: &str, present: &str) -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let found = here.ancestors().map(|above| above.join(recorded)).find(|path| path.is_file());
    found.is_some_and(|path| path.canonicalize().ok() != Path::new(present).canonicalize().ok())
}

/// Someone who names a template expects it to be checked, and must be told that it was not.
pub fn note_named_files(report: &Report, session: &Session) {
    let named = session.sources().filter(|source| source.role == Role::Named);
    let named: HashSet<_> = named.map(|source| source.name.clone()).collect();
    for passed in report.passed_over.iter().filter(|passed| passed.object.is_none() && named.contains(&passed.file)) {
        output::note(format_args!(
            "note: skipped {} ({}): {}",
            one_line(&passed.file),
            passed.reason,
            passed.reason.advice()
        ));
    }
}

pub fn explain_nothing(report: &Report) {
    output::note("error: found no agent (to `check`, --allow-empty makes that a pass)");
    note_passed_over(report.passed_over.iter());
}

pub fn note_passed_over<'a>(all: impl Iterator<Item = &'a PassedOver>) {
    let mut all = all.filter(|passed| !passed.is_profile());
    for passed in all.by_ref().take(MAX_LISTED) {
        let object =
            passed.object.as_ref().map_or(String::new(), |object| format!("{} {} in ", object.kind, object.name));
        let what = one_line(&format!("{object}{}", passed.file));
        output::note(format_args!("note: skipped {what} ({}): {}", passed.reason, passed.reason.advice()));
    }
    match all.count() {
        0 => {}
        more => output::note(format_args!("note: and {more} more; `plimsoll check --format json` lists them all")),
    }
}
