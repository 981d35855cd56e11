//! `plimsoll import`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::{Report, check, import, one_line};

use super::check::{explain_nothing, note_named_files};
use crate::args::{Inputs, ObjectFormat};
use crate::{Exit, output};

pub fn run(args: &Inputs, profile: Option<&Path>) -> Result<Exit> {
    let (batches, options) = (args.read(profile)?, args.options());
    let report: Report = batches.iter().map(|batch| check(&batch.sources, &batch.profile, &options)).collect();
    let imported: Vec<_> = batches.iter().flat_map(|batch| import(&batch.sources, &batch.profile, &options)).collect();
    output::objects(&imported.iter().map(|one| one.agent.to_json()).collect::<Vec<_>>(), ObjectFormat::Yaml)?;

    let mut exit = Exit::Clean;
    for finding in report.findings.iter().filter(|finding| finding.rule == "syntax") {
        output::note(format_args!("error: {}: not imported: {}", output::place(&finding.location), finding.message));
        exit = Exit::Findings;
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
    note_named_files(&report, &batches);
    Ok(exit)
}
