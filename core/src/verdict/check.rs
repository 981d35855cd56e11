//! Checks files: manifests as they stand, and Agents and Pipelines by what they render to.

use crate::engine::RuleSet;
use crate::judge::document;
use crate::judge::stale::RenderedFolders;
use crate::judge::{self, Outcome};
pub(crate) use crate::judge::{Plan, PlannedEdit};
use crate::spec::Profile;
use crate::store::Source;
use crate::unit::{CheckOptions, with_objects};
use crate::verdict::report::Report;

/// Checks files against the standard. Whatever is wrong with them, it is a finding and never a failure.
pub fn check(sources: &[Source], profile: &Profile, options: &CheckOptions) -> Report {
    analyze(sources, profile, options).0
}

/// The report, and a plan for each of its findings.
pub(crate) fn analyze(sources: &[Source], profile: &Profile, options: &CheckOptions) -> (Report, Vec<Plan>) {
    outcome(sources, profile, options).into_report()
}

pub(crate) fn outcome(sources: &[Source], profile: &Profile, options: &CheckOptions) -> Outcome {
    let rules = RuleSet::new(profile).on(options.today.as_deref());
    with_objects(sources, profile, options, |files| {
        let rendered = RenderedFolders::new(files);
        judge::analyze(files, &rules, |object, evaluation| {
            document::check(object, &rules, evaluation);
            rendered.check(object, &rules, evaluation);
        })
    })
}
