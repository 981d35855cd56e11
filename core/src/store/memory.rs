//! A [`Repository`] whose files have all been read already.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::spec::Profile;
use crate::store::selection::{Batch, PROFILE_FILE, batches, is_worth_reading};
use crate::store::{Entry, Interest, Repository, Role, Source, paths};
use crate::syntax::Invalid;
use crate::targets::may_define_target;

pub(crate) struct Memory {
    /// By their paths, which are their names with a `/` in front.
    files: BTreeMap<String, Source>,
    /// By the folders that hold one.
    profiles: HashMap<String, Arc<Profile>>,
    fallback: Arc<Profile>,
}

impl Memory {
    /// Also gives the files that are to be judged. The others are only there for targets to refer to.
    pub fn new(sources: Vec<Source>, fallback: &Profile) -> Result<(Self, Vec<Batch>), (String, Invalid)> {
        let sources: Vec<_> =
            sources.into_iter().map(|source| Source { path: Some(format!("/{}", source.name)), ..source }).collect();
        let is_judged = |source: &&Source| {
            source.role == Role::Named || source.unread.is_some() || is_worth_reading(source.name.as_ref())
        };
        let batches = batches(&sources.iter().filter(is_judged).cloned().collect::<Vec<_>>(), fallback)?;
        let profiles = batches.iter().filter_map(|batch| {
            let file = batch.sources.iter().find(|source| source.place().1 == PROFILE_FILE)?;
            Some((paths::parent(file.path.as_ref()?).into(), Arc::new(batch.profile.clone())))
        });
        let profiles = profiles.collect();
        let batches = by_repository(batches, &sources);
        let files = sources.into_iter().filter_map(|source| Some((source.path.clone()?, source))).collect();
        Ok((Self { files, profiles, fallback: Arc::new(fallback.clone()) }, batches))
    }

    /// The files that may define a target.
    pub fn starts(&self) -> Vec<String> {
        self.files.iter().filter(|(_, source)| may_define_target(source)).map(|(path, _)| path.clone()).collect()
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let start = format!("{folder}/");
        self.files.range(start.clone()..).map(|(path, _)| path).take_while(move |path| path.starts_with(&start))
    }
}

/// A folder that was opened whole finds nothing outside itself. All other files stay together.
fn by_repository(batches: Vec<Batch>, all: &[Source]) -> Vec<Batch> {
    fn top(source: &Source) -> Option<&str> {
        source.name.split_once('/').map(|(top, _)| top)
    }
    let repositories: HashSet<_> = all.iter().filter(|source| source.role == Role::Found).filter_map(top).collect();
    let split = |Batch { profile, sources }: Batch| {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for source in sources {
            let repository = top(&source).and_then(|top| repositories.get(top).copied());
            groups.entry(repository).or_default().push(source);
        }
        groups.into_values().map(move |sources| Batch { profile: profile.clone(), sources })
    };
    batches.into_iter().flat_map(split).collect()
}

impl Repository for Memory {
    fn entry(&self, path: &str) -> Entry {
        if self.files.contains_key(path) {
            Entry::File
        } else if self.below(path).next().is_some() {
            Entry::Folder
        } else {
            Entry::Missing
        }
    }

    fn read(&self, path: &str) -> Option<Source> {
        self.files.get(path).cloned()
    }

    fn files_below(&self, folder: &str) -> Vec<String> {
        self.below(folder).cloned().collect()
    }

    fn top(&self, path: &str) -> String {
        let first = format!("/{}", path.split('/').nth(1).unwrap_or_default());
        if self.entry(&first) == Entry::Folder { first } else { String::new() }
    }

    fn interest(&self, _: &str) -> Interest {
        Interest::Named
    }

    fn profile(&self, folder: &str) -> Result<Arc<Profile>, String> {
        let mut above =
            std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| paths::parent(folder)));
        Ok(above.find_map(|folder| self.profiles.get(folder)).unwrap_or(&self.fallback).clone())
    }
}
