//! `plimsoll fix`.

mod write;

use std::path::Path;

use anyhow::{Result, ensure};
use plimsoll_core::fix::{FixSelection, Repair, repair};
use plimsoll_core::session::Session;
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Finding, Role, Safety, Severity, one_line};

use self::write::{Written, write};
use super::check::{exit_for, note_named_files};
use crate::args::{Fix, ReportFormat};
use crate::exit::Exit;
use crate::inputs::OddNames;
use crate::output::{self, Shown, count};
use crate::session;

pub fn run(args: &Fix, profile: Option<&Path>) -> Result<Exit> {
    let (mut session, odd_names) = session::open(&args.inputs, &args.building, profile)?;
    let asked: Vec<_> = session.sources().filter(|source| source.role != Role::Context).collect();
    let is_filter = asked.iter().any(|source| source.path.is_none());
    ensure!(!is_filter || asked.len() == 1, "a stream is fixed onto standard output, so it must be the only input");
    ensure!(
        !is_filter || args.format == ReportFormat::Text,
        "a stream is fixed onto standard output, which leaves no room for --format"
    );

    let (before, selection) =
        (session.judge()?, FixSelection { allow_unsafe: args.allow_unsafe, ..FixSelection::default() });
    let fixed = match args.diff || is_filter {
        true => repair(&before, &selection),
        false => repair_on_disk(&before, selection, &session, &odd_names)?,
    };
    for withheld in &fixed.withheld {
        let (finding, place) = (&withheld.finding, output::place(&withheld.finding.location));
        output::note(format_args!("note: {place}: the fix for [{}] was withheld: {}", finding.rule, withheld.reason));
    }
    let (applied, files) = (count(fixed.applied, "finding"), count(fixed.files_changed(), "file"));

    if args.diff {
        fixed
            .changed
            .iter()
            .try_for_each(|file| output::print_styled(&output::diff(&file.source, &file.text, &fixed.masks)))?;
        output::note(format_args!("Would fix {applied} in {files}."));
        // Nothing was written, so the errors are all still there.
        let report = before.report();
        let left = report.fixable(Safety::Unsafe);
        if left > 0 && !args.allow_unsafe {
            output::note(format_args!("`--unsafe` would fix {left} more."));
        }
        let is_for_a_person = |finding: &&Finding| finding.severity == Severity::Error && finding.fix.is_none();
        match report.findings.iter().filter(is_for_a_person).count() {
            0 => {}
            errors => output::note(format_args!("`plimsoll check` shows {} with no fix.", count(errors, "error"))),
        }
        note_named_files(&report, &session);
        return Ok(exit_for(&report, Severity::Error));
    }
    session.apply(&fixed);
    let after = session.check()?;
    let (mut report, shown) = (after.report(), Shown::new(&after));
    fixed.withdraw_from(&mut report);
    if is_filter {
        for source in session.sources() {
            ensure!(source.is_text(), "{} is not text that can be written back whole", one_line(&source.name));
            output::print(source.encode(&source.text))?;
        }
        output::note(output::text(&report, &shown).trim_end());
    } else {
        output::report(&report, &shown, args.format, Severity::Error)?;
    }
    note_named_files(&report, &session);
    output::note(format_args!("Fixed {applied} in {files}."));
    Ok(exit_for(&report, Severity::Error))
}

/// Where a file turns out to be unwritable, the fixes are worked out again without it.
fn repair_on_disk(
    verdict: &Verdict,
    mut selection: FixSelection,
    session: &Session,
    odd_names: &OddNames,
) -> Result<Repair> {
    let read: Vec<_> = session.sources().collect();
    loop {
        let fixed = repair(verdict, &selection);
        let Written::Nothing(unwritable) = write(&fixed.changed, &read, odd_names)? else { return Ok(fixed) };
        for (name, cause) in unwritable {
            output::note(format_args!("note: {cause:#}"));
            selection.unwritable.insert(name);
        }
    }
}
