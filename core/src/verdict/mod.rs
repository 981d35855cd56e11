//! Checks and fixes a repository as it is deployed: each target by what it builds to, and other files as they are written.

mod baseline;
pub(crate) mod check;
mod coverage;
mod failure;
pub(crate) mod judge;
pub(crate) mod masking;
pub(crate) mod merge;
mod parts;
pub(crate) mod remedy;
pub(crate) mod report;
mod roster;
mod suspicion;
mod unused;

use std::collections::HashSet;
use std::sync::Arc;

pub(crate) use coverage::Coverage;
pub use masking::Masks;
pub(crate) use parts::{Part, check_and_read};

pub(crate) use self::coverage::Left;
use self::judge::{Judged, judge};
use crate::parallel::map_each;
use crate::render::as_generator;
use crate::store::repository::{Edits, Files};
use crate::store::selection::Batch;
use crate::store::{Repository, Role, Source};
use crate::targets::{BuildOptions, Builder, Builds, Target, discover};
use crate::trace::Tracer;
use crate::unit::CheckOptions;
use crate::verdict::report::{Baseline, Report, Scope};

/// What a shell has read, and the means to read and build the rest.
pub struct Checkout<'a> {
    /// The files that the user asked about, with their context.
    pub batches: &'a [Batch],
    pub repository: &'a dyn Repository,
    pub builder: &'a dyn Builder,
    pub check: &'a CheckOptions,
    pub build: &'a BuildOptions,
}

pub struct Checked {
    pub report: Report,
    /// The files of targets that findings point into.
    pub sources: Vec<Arc<Source>>,
    pub masks: Masks,
    /// The names of the files whose targets were not built, and which were therefore judged in part or not at all.
    pub unbuilt: Vec<String>,
    pub(crate) coverage: Coverage,
    pub(crate) scope: Scope,
}

impl Checked {
    /// Like [`Baseline::subtract_from`], but an environment that was not asked about is not taken to have moved.
    /// `is_another_file` tells whether a recorded file is still there, and is not the one that has the second name now.
    pub fn subtract(&mut self, baseline: &Baseline, is_another_file: &dyn Fn(&str, &str) -> bool) {
        baseline.subtract_within(&mut self.report, &self.scope, is_another_file);
    }
}

/// # Errors
/// Why the profile of a target cannot be used.
pub fn check_repository(checkout: &Checkout<'_>) -> Result<Checked, String> {
    check_and_visit(checkout, &mut |_, _| {})
}

/// `visit` gets the targets while what they built is still at hand.
fn check_and_visit(checkout: &Checkout<'_>, visit: &mut dyn FnMut(&Tracer<'_>, &Coverage)) -> Result<Checked, String> {
    let edits = Edits::new();
    let files = Files::new(checkout.repository, &edits, as_generator);
    let targets =
        discover(&files, checkout.build, checkout.check.namespace.as_deref(), &mut Builds::new(checkout.builder));
    let tracer = Tracer { files: &files, targets: &targets };
    let judged = judge_all(&tracer, checkout.check)?;
    let coverage = Coverage::of(&targets, &judged);
    let mut as_written: Report =
        checkout.batches.iter().map(|batch| coverage.check(batch, checkout.check, &checkout.build.variables)).collect();
    as_written.findings.extend(unused::findings(&tracer, &judged)?);
    visit(&tracer, &coverage);

    let sources = || checkout.batches.iter().flat_map(|batch| &batch.sources);
    let name = |source: &Source| source.name.clone();
    // A file may answer references under one profile, and be judged under another.
    let mut context: HashSet<_> = sources().filter(|source| source.role == Role::Context).map(name).collect();
    for judged in sources().filter(|source| source.role != Role::Context) {
        context.remove(&judged.name);
    }
    let scope = Scope {
        targets: targets.iter().filter(|target| !target.is_redundant).map(|target| target.name.clone()).collect(),
        streams: sources().filter(|source| source.path.is_none()).map(name).collect(),
        context,
    };
    let is_unbuilt =
        |source: &&Source| matches!(coverage.left_of(source), Some(Left::NothingOfOurs | Left::Unpatchable));
    let unbuilt = sources().filter(is_unbuilt).map(name).collect();
    Ok(Checked { scope, unbuilt, coverage, ..merge::join(as_written, judged) })
}

pub(crate) fn judge_all(tracer: &Tracer<'_>, options: &CheckOptions) -> Result<Vec<Judged>, String> {
    let wanted = tracer.targets.iter().enumerate().filter(|(_, target)| target.is_wanted());
    let (built, unbuilt): (Vec<_>, Vec<_>) = wanted.partition(|(_, target)| target.output().is_some());
    let judge_each = |targets: Vec<(usize, &Target)>, agents: HashSet<String>| -> Result<Vec<Judged>, String> {
        map_each(targets, |(position, _)| judge(tracer, position, options, &agents)).into_iter().collect()
    };
    let mut judged = judge_each(built, HashSet::new())?;
    let agents = judged.iter().flat_map(|one| &one.report.agents).map(|agent| agent.name.clone()).collect();
    judged.extend(judge_each(unbuilt, agents)?);
    Ok(judged)
}
