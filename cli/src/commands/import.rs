//! `plimsoll import`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::import::{GAP_RULES, import_from, not_imported};
use plimsoll_core::session::SessionOptions;
use plimsoll_core::targets::BuildOptions;
use plimsoll_core::{Finding, Reason, Severity, one_line};

use super::check::{exit_for, explain_nothing, note_named_files, note_passed_over};
use crate::args::{Inputs, ObjectFormat};
use crate::exit::Exit;
use crate::{output, session};

pub fn run(args: &Inputs, profile: Option<&Path>) -> Result<Exit> {
    let build = BuildOptions { no_build: true, ..BuildOptions::default() };
    let (session, _) = session::open_with(
        args,
        profile,
        SessionOptions { build, fixed_rules: GAP_RULES, ..SessionOptions::default() },
    )?;
    let (report, imported) = (not_imported(&session.judge()?), import_from(&session, &|_| true));
    output::objects(&imported.iter().map(|one| one.agent.to_json()).collect::<Vec<_>>(), ObjectFormat::Yaml)?;

    let mut exit = exit_for(&report, Severity::Error);
    for Finding { rule, severity, location, message, help, .. } in &report.findings {
        // The help of the other rules is about checking.
        let help = if *rule == "syntax" { format!("; {help}") } else { String::new() };
        output::note(format_args!("{severity}: {}: not imported: {message}{help}", output::place(location)));
    }
    for one in &imported {
        for left in &one.left_out {
            output::note(format_args!(
                "left out: {}: {} {}: {}",
                output::place(&left.location),
                left.kind,
                left.path,
                left.reason
            ));
        }
        for problem in &one.problems {
            output::note(format_args!(
                "error: Agent {} does not render yet: {problem}",
                one_line(&one.agent.metadata.name)
            ));
            exit = Exit::Findings;
        }
    }
    if imported.is_empty() && exit == Exit::Clean {
        explain_nothing(&report);
        return Ok(Exit::Trouble);
    }
    note_named_files(&report, &session);
    note_passed_over(
        report.passed_over.iter().filter(|passed| matches!(passed.reason, Reason::Exempt | Reason::Owned)),
    );
    Ok(exit)
}
