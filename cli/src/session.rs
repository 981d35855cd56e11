//! Opens core's session on the disk, with the real programs to build its targets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use plimsoll_core::changes::Revisions;
use plimsoll_core::one_line;
use plimsoll_core::session::{Session, SessionOptions};
use plimsoll_core::store::{ProfileChoice, Repository};
use plimsoll_core::targets::{Build, BuildFailure, BuildOptions, Builder};
use rayon::prelude::*;

use crate::args::{Building, Inputs};
use crate::files::{STDIN, absolute, with_slashes};
use crate::git::Commit;
use crate::inputs::OddNames;
use crate::profiles;
use crate::repository::Disk;
use crate::revision::Revision;
use crate::walk::git_top;

impl Building {
    pub fn options(&self) -> BuildOptions {
        BuildOptions {
            no_build: self.no_build,
            allow_remote: self.allow_remote,
            builds_all: false,
            variables: self.var.iter().cloned().collect(),
        }
    }
}

pub fn open(inputs: &Inputs, building: &Building, profile: Option<&Path>) -> Result<(Session, OddNames)> {
    open_with(inputs, profile, SessionOptions { build: building.options(), ..SessionOptions::default() })
}

/// `options` are those that the command line does not give.
pub fn open_with(inputs: &Inputs, profile: Option<&Path>, options: SessionOptions) -> Result<(Session, OddNames)> {
    let here = std::env::current_dir()?;
    let options = completed(options, inputs, profile, &here)?;
    let (sources, odd_names) = inputs.read(&here)?;
    Ok((Session::new(Arc::new(Disk::new(inputs)?), Arc::new(Programs(None)), vec![sources], options), odd_names))
}

/// The commit that a revision means, in the repository that holds all the paths.
pub fn commit(inputs: &Inputs, revision: &str) -> Result<Commit> {
    ensure!(inputs.paths.iter().all(|path| path != Path::new(STDIN)), "standard input has no revision to compare with");
    let here = std::env::current_dir()?;
    let top_of = |path: &PathBuf| {
        git_top(&absolute(&here, path))
            .with_context(|| format!("{} is in no git repository", one_line(&with_slashes(path))))
    };
    let tops = inputs.paths.iter().map(top_of).collect::<Result<BTreeSet<_>>>()?;
    match tops.first() {
        Some(top) if tops.len() == 1 => Commit::find(top, revision),
        _ => bail!("the paths are in several git repositories, and a revision is of one"),
    }
}

/// Judges what differs between a commit and the working tree.
pub fn open_both(inputs: &Inputs, building: &Building, profile: Option<&Path>, commit: &Commit) -> Result<Revisions> {
    let here = std::env::current_dir()?;
    let options =
        completed(SessionOptions { build: building.options(), ..SessionOptions::default() }, inputs, profile, &here)?;
    let (present, revision) = rayon::join(|| inputs.read(&here), || Revision::check_out(commit, Disk::new(inputs)?));
    let (present, revision) = (present?.0, Arc::new(revision?));

    let mut earlier = options.clone();
    // A profile that the commit lacks is taken as it is now, since the user has named it for both.
    if let ProfileChoice::File(source) = &mut earlier.profile
        && let Some(Ok(as_it_was)) = source.path.as_deref().map(|path| revision.read(path))
    {
        *source = as_it_was;
    }
    let (sources, disk) = (revision.sources(&present), Disk::new(inputs)?);
    let before = Session::new(revision.clone(), Arc::new(Programs(Some(revision))), vec![sources], earlier);
    let after = Session::new(Arc::new(disk), Arc::new(Programs(None)), vec![present], options);
    Ok(Revisions::new(&before, &after)?)
}

fn completed(
    mut options: SessionOptions,
    inputs: &Inputs,
    profile: Option<&Path>,
    here: &Path,
) -> Result<SessionOptions> {
    if let Some(file) = profile {
        options.profile = ProfileChoice::File(profiles::named(file, here)?);
    }
    options.check = inputs.options_over(options.check);
    options.stream_folder = with_slashes(here).trim_end_matches('/').into();
    Ok(options)
}

/// One build on each core. The bar is drawn only on a terminal.
struct Programs(Option<Arc<Revision>>);

impl Builder for Programs {
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>> {
        let style = ProgressStyle::with_template("Building {bar:30} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(builds.len() as u64).with_style(style);
        let locate = |path: &str| self.0.as_ref().map_or(path.into(), |revision| revision.locate(path.as_ref()));
        let results = builds
            .par_iter()
            .with_max_len(1)
            .map(|build| plimsoll_builders::build_from(build, &locate))
            .inspect(|_| bar.inc(1))
            .collect();
        bar.finish_and_clear();
        results
    }
}
