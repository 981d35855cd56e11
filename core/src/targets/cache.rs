//! Runs a build only if no earlier one had the same files and arguments.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Build, BuildFailure, Builder};
use crate::store::{Memo, Source, Store, StoredFile};

/// What a build printed.
pub(crate) type BuildResult = Result<Arc<StoredFile>, BuildFailure>;

#[derive(Default)]
pub(crate) struct BuildCache(Memo<Arc<Build>, Remembered>);

#[derive(Clone)]
struct Remembered {
    result: BuildResult,
    is_in_use: bool,
}

impl BuildCache {
    /// Forgets the builds that nothing has asked for since the last time, and those that waited for a program to be installed.
    pub fn forget_unused(&self) {
        self.0.lock().retain(|_, known| {
            std::mem::take(&mut known.is_in_use) && !matches!(known.result, Err(BuildFailure::NotInstalled(_)))
        });
    }

    pub fn forget_failures(&self) {
        self.0.lock().retain(|_, known| known.result.is_ok());
    }

    fn get(&self, build: &Build) -> Option<BuildResult> {
        let mut all = self.0.lock();
        let known = all.get_mut(build)?;
        known.is_in_use = true;
        Some(known.result.clone())
    }
}

#[derive(Clone)]
pub(crate) struct Builds {
    pub builder: Arc<dyn Builder>,
    pub cache: Arc<BuildCache>,
}

impl Builds {
    /// The result of each, in order.
    pub(super) fn run(&self, builds: &[&Arc<Build>], store: &Store) -> Vec<BuildResult> {
        let known: Vec<_> = builds.iter().map(|build| self.cache.get(build)).collect();
        let mut seen = HashSet::new();
        let unknown = builds.iter().zip(&known).filter(|(build, known)| known.is_none() && seen.insert(**build));
        let new: Vec<_> = unknown.map(|(build, _)| *build).collect();
        let printed = match new.is_empty() {
            true => Vec::new(),
            false => self.builder.build(&new.iter().map(|build| &***build).collect::<Vec<_>>()),
        };
        let stored = |text| StoredFile::new(Source::stream("", text), store.parses());
        let fresh: HashMap<_, _> = new.into_iter().zip(printed.into_iter().map(|text| text.map(stored))).collect();
        let remembered = |result: &BuildResult| Remembered { result: result.clone(), is_in_use: true };
        self.cache.0.lock().extend(fresh.iter().map(|(&build, result)| (build.clone(), remembered(result))));
        builds.iter().zip(known).map(|(build, known)| known.unwrap_or_else(|| fresh[build].clone())).collect()
    }

    /// What two runs of a build print. They differ where a template prints something random, or the time.
    pub fn run_twice(&self, build: &Arc<Build>, store: &Store) -> Option<[Arc<StoredFile>; 2]> {
        let repeat = Arc::new(Build::repeat_of(build));
        let results = self.run(&[build, &repeat], store);
        results.into_iter().collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
    }
}
