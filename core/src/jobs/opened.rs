//! Repositories for a shell that has no disk and runs no program. The verdict is that of `plimsoll check --no-build`.

use crate::engine::Finding;
use crate::fix::FixOptions;
use crate::fix::built::{RepositoryFixed, fix_some};
use crate::spec::Profile;
use crate::store::Source;
use crate::store::memory::Memory;
use crate::store::selection::Batch;
use crate::syntax::Invalid;
use crate::targets::{Build, BuildFailure, BuildOptions, Builder};
use crate::unit::CheckOptions;
use crate::verdict::{Checked, Checkout, check_repository};

pub struct Opened {
    pub batches: Vec<Batch>,
    memory: Memory,
}

impl Opened {
    /// Each source is named by its path, whose first folder is taken for a repository. `fallback` governs the files that have
    /// no profile above them.
    ///
    /// # Errors
    /// The name of a profile that is not valid, and why.
    pub fn new(sources: Vec<Source>, fallback: &Profile) -> Result<Self, (String, Invalid)> {
        let (memory, batches) = Memory::new(sources, fallback)?;
        Ok(Self { batches, memory })
    }

    /// # Errors
    /// Why the profile of a target cannot be used.
    pub fn check(&self, options: &CheckOptions) -> Result<Checked, String> {
        self.with_checkout(options, check_repository)
    }

    /// # Errors
    /// As for [`check`](Self::check).
    pub fn fix(
        &self,
        options: &CheckOptions,
        allow_unsafe: bool,
        only: Option<Finding>,
    ) -> Result<RepositoryFixed, String> {
        self.with_checkout(options, |checkout| {
            fix_some(checkout, FixOptions { allow_unsafe, only, ..FixOptions::default() })
        })
    }

    fn with_checkout<T>(&self, check: &CheckOptions, job: impl FnOnce(&Checkout<'_>) -> T) -> T {
        let build = BuildOptions { no_build: true, starts: self.memory.starts(), ..BuildOptions::default() };
        job(&Checkout { batches: &self.batches, repository: &self.memory, builder: &NoPrograms, check, build: &build })
    }
}

struct NoPrograms;

impl Builder for NoPrograms {
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>> {
        vec![Err(BuildFailure::NotInstalled("kustomize")); builds.len()]
    }
}
