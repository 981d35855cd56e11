//! What `check` and `fix` work on: the files that were named, the repository around them, and the programs that build it.

use std::path::Path;

use anyhow::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use plimsoll_core::CheckOptions;
use plimsoll_core::shell::{
    Batch, Build, BuildFailure, BuildOptions, Builder, Checked, Checkout, RepositoryFixed, check_repository,
    fix_repository,
};
use rayon::prelude::*;

use crate::args::{Building, Inputs};
use crate::inputs::Read;
use crate::repository::Disk;

pub struct Job {
    pub read: Read,
    disk: Disk,
    check: CheckOptions,
    build: BuildOptions,
}

impl Building {
    pub fn options(&self, disk: &Disk, batches: &[Batch]) -> BuildOptions {
        BuildOptions {
            no_build: self.no_build,
            allow_remote: self.allow_remote,
            variables: self.var.iter().cloned().collect(),
            starts: disk.starts(batches),
            profile: disk.named_profile(),
        }
    }
}

impl Job {
    pub fn new(read: Read, inputs: &Inputs, building: &Building, profile: Option<&Path>) -> Result<Self> {
        let disk = Disk::new(inputs, profile)?;
        let build = building.options(&disk, &read.batches);
        Ok(Self { read, disk, check: inputs.options(), build })
    }

    pub fn checkout(&self) -> Checkout<'_> {
        let Self { read, disk, check, build } = self;
        Checkout { batches: &read.batches, repository: disk, builder: &Programs, check, build }
    }

    pub fn check(&self) -> Result<Checked> {
        check_repository(&self.checkout()).map_err(Error::msg)
    }

    pub fn fix(&self, allow_unsafe: bool) -> Result<RepositoryFixed> {
        fix_repository(&self.checkout(), allow_unsafe).map_err(Error::msg)
    }
}

/// One build on each core. The bar is drawn only on a terminal.
struct Programs;

impl Builder for Programs {
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>> {
        let style = ProgressStyle::with_template("Building {bar:30} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(builds.len() as u64).with_style(style);
        let results = builds
            .par_iter()
            .with_max_len(1)
            .map(|build| plimsoll_builders::build(build))
            .inspect(|_| bar.inc(1))
            .collect();
        bar.finish_and_clear();
        results
    }
}
