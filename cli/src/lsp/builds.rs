//! Runs a build again only when one of its files has changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plimsoll_core::shell::{Build, BuildFailure, Builder, Content};
use rayon::prelude::*;

use super::snapshot::Buffers;

type Output = Result<String, BuildFailure>;

#[derive(Default)]
pub struct Cache(Mutex<HashMap<u64, Entry>>);

struct Entry {
    output: Output,
    is_in_use: bool,
}

impl Cache {
    /// Forgets the builds that nothing has asked for since the last time.
    pub fn sweep(&self) {
        self.entries().retain(|_, entry| std::mem::take(&mut entry.is_in_use));
    }

    /// What failed may have done so for a reason outside its files, such as the network.
    pub fn forget_failures(&self) {
        self.entries().retain(|_, entry| entry.output.is_ok());
    }

    fn get(&self, key: u64) -> Option<Output> {
        let mut entries = self.entries();
        let entry = entries.get_mut(&key)?;
        entry.is_in_use = true;
        Some(entry.output.clone())
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<u64, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct CachingBuilder<'a> {
    pub cache: &'a Cache,
    /// What the builds get in place of the saved files.
    pub unsaved: &'a Buffers,
    /// Is called before each build that is really run.
    pub on_build: &'a (dyn Fn() + Sync),
}

impl Builder for CachingBuilder<'_> {
    fn build(&self, builds: &[&Build]) -> Vec<Output> {
        builds.par_iter().with_max_len(1).map(|build| self.build_one(self.with_unsaved(build))).collect()
    }
}

impl CachingBuilder<'_> {
    fn with_unsaved(&self, build: &Build) -> Build {
        let mut build = build.clone();
        for content in build.files.values_mut() {
            if let Content::CopyOf(path) = content
                && let Some(text) = self.unsaved.get(path)
            {
                *content = Content::Text(text.clone());
            }
        }
        build
    }

    fn build_one(&self, build: Build) -> Output {
        let key = key_of(&build);
        self.cache.get(key).unwrap_or_else(|| {
            (self.on_build)();
            let output = plimsoll_builders::build(&build);
            // A program may yet be installed, and a file that was saved during the build may not be the one in the key.
            if !matches!(output, Err(BuildFailure::NotInstalled(_))) && key_of(&build) == key {
                self.cache.entries().insert(key, Entry { output: output.clone(), is_in_use: true });
            }
            output
        })
    }
}

fn key_of(build: &Build) -> u64 {
    let mut hasher = DefaultHasher::new();
    (build.program, &build.arguments, build.may_use_network).hash(&mut hasher);
    for (name, content) in &build.files {
        match content {
            Content::CopyOf(path) => (name, std::fs::read(path).ok().as_deref()).hash(&mut hasher),
            Content::Text(text) => (name, Some(text.as_bytes())).hash(&mut hasher),
        }
    }
    hasher.finish()
}
