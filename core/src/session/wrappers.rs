//! `check` and `fix` for a caller that has its files in memory, and one profile for all of them.

use std::sync::Arc;

use super::{Session, SessionOptions};
use crate::engine::Finding;
use crate::fix::{FixSelection, Withheld, repair};
use crate::spec::Profile;
use crate::store::{Layout, ProfileChoice, Source};
use crate::unit::CheckOptions;
use crate::verdict::Report;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FixOptions {
    pub check: CheckOptions,
    /// Also makes the fixes that pick for the user or change behaviour.
    pub allow_unsafe: bool,
    /// Fixes this finding alone.
    pub only: Option<Finding>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    pub changed: Vec<Changed>,
    /// How many findings were fixed.
    pub applied: usize,
    pub withheld: Vec<Withheld>,
    /// What is left.
    pub report: Report,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changed {
    /// The file's position among the sources.
    pub source: usize,
    pub text: String,
    /// See [`FileFix::before_removals`](crate::fix::FileFix::before_removals).
    pub before_removals: String,
}

/// Checks files against the standard. Whatever is wrong with them, it is a finding and never a failure.
pub fn check(sources: &[Source], profile: &Profile, options: &CheckOptions) -> Report {
    session(sources, profile, options).check_what_it_can().report()
}

/// Fixes what can be fixed. Running it again on the result changes nothing.
pub fn fix(sources: &[Source], profile: &Profile, options: &FixOptions) -> Fixed {
    let mut session = session(sources, profile, &options.check);
    let selection =
        FixSelection { allow_unsafe: options.allow_unsafe, only: options.only.clone(), ..FixSelection::default() };
    let repair = repair(&session.judge_what_it_can(), &selection);
    session.apply(&repair);
    let changed = sources.iter().enumerate().filter_map(|(source, given)| {
        let file =
            repair.changed.iter().find(|file| file.source.name == given.name && file.source.text == given.text)?;
        Some(Changed { source, text: file.text.clone(), before_removals: file.before_removals.clone() })
    });
    let report = session.check_what_it_can().report();
    Fixed { changed: changed.collect(), applied: repair.applied, report, withheld: repair.withheld }
}

/// With its profile given, a session refuses nothing.
fn session(sources: &[Source], profile: &Profile, options: &CheckOptions) -> Session {
    let profile = ProfileChoice::Given(Arc::new(profile.clone()));
    let options = SessionOptions { check: options.clone(), profile, ..SessionOptions::default() };
    Session::in_memory(sources.to_vec(), Layout::OneRepository, options)
}
