//! A [`Repository`] whose files have all been read already, for a shell that has no disk.

use std::collections::{BTreeMap, HashSet};
use std::io;

use super::selection::is_worth_reading;
use super::{Beyond, Entry, Interest, Repository, Role, Source, paths};

/// What the folders in the files' paths stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The paths start at the top of one repository.
    OneRepository,
    /// The first folder of each path is a repository, as when folders are opened in a browser.
    Repositories,
}

pub(crate) struct Memory {
    /// By their paths, which have a `/` in front.
    files: BTreeMap<String, Source>,
    layout: Layout,
}

impl Memory {
    /// Also gives the files that are to be judged, in scopes. The others are only there for targets to refer to.
    pub fn new(mut sources: Vec<Source>, layout: Layout) -> (Self, Vec<Vec<Source>>) {
        for path in sources.iter_mut().filter_map(|source| source.path.as_mut()) {
            *path = format!("/{}", paths::normalize(path).trim_start_matches('/'));
        }
        let files = sources.iter().rev().filter_map(|source| Some((source.path.clone()?, source.clone()))).collect();
        sources.retain(|source| {
            let is_manifest = source.path.as_ref().is_none_or(|path| is_worth_reading(path.as_ref()));
            source.role == Role::Named || source.unread.is_some() || is_manifest
        });
        let scopes = if layout == Layout::Repositories { by_repository(sources) } else { vec![sources] };
        (Self { files, layout }, scopes)
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let start = format!("{folder}/");
        self.files.range(start.clone()..).map(|(path, _)| path).take_while(move |path| path.starts_with(&start))
    }
}

/// A folder that was opened whole finds nothing outside itself. All other files stay together.
fn by_repository(sources: Vec<Source>) -> Vec<Vec<Source>> {
    let top = |source: &Source| source.name.split_once('/').map(|(top, _)| top.to_owned());
    let repositories: HashSet<_> = sources.iter().filter(|source| source.role == Role::Found).filter_map(top).collect();
    let mut scopes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in sources {
        scopes.entry(top(&source).filter(|top| repositories.contains(top))).or_default().push(source);
    }
    scopes.into_values().collect()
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

    fn read(&self, path: &str) -> io::Result<Source> {
        let absent = || io::Error::new(io::ErrorKind::NotFound, "it is not among the files that were opened");
        self.files.get(path).cloned().ok_or_else(absent)
    }

    fn files_below(&self, folder: &str) -> Vec<String> {
        self.below(folder).cloned().collect()
    }

    fn tops(&self) -> Vec<String> {
        vec![String::new()]
    }

    fn top(&self, path: &str) -> String {
        let first = format!("/{}", path.split('/').nth(1).unwrap_or_default());
        if self.layout == Layout::Repositories && self.entry(&first) == Entry::Folder { first } else { String::new() }
    }

    fn interest(&self, path: &str) -> Interest {
        let is_context = self.files.get(path).is_some_and(|source| source.role == Role::Context);
        if is_context { Interest::Other } else { Interest::Named }
    }

    fn others(&self) -> Vec<String> {
        Vec::new()
    }

    fn beyond(&self) -> Option<Beyond> {
        Some(Beyond::default())
    }
}
