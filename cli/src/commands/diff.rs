//! `plimsoll diff`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::one_line;

use crate::args::Diff;
use crate::exit::Exit;
use crate::output::changes::Against;
use crate::{output, session};

pub fn run(args: &Diff, profile: Option<&Path>) -> Result<Exit> {
    let Some(revision) = args.revision.as_ref().filter(|_| !args.live) else { return super::drift::run(args, profile) };
    let commit = session::commit(&args.inputs, revision)?;
    let revisions = session::open_both(&args.inputs, &args.building, profile, &commit)?;
    let report = revisions.diff();
    output::changes::print(&report, Against::Revision(revision), args.format)?;
    if revisions.has_nothing() {
        output::note("note: found no agent here, before the change or after it");
    }
    if !report.is_empty() && commit.has_moved_on() {
        let name = one_line(revision);
        output::note(format_args!(
            "note: {name} has commits that HEAD lacks, and they show as taken back; `{name}...` leaves them out"
        ));
    }
    Ok(if args.exit_code && !report.is_empty() { Exit::Findings } else { Exit::Clean })
}
