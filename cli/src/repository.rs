//! The disk, as core's store sees it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Result;
use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder, WalkState};
use plimsoll_core::Source;
use plimsoll_core::store::selection::{is_searched, is_usually_ignored};
use plimsoll_core::store::{Beyond, Entry, Interest, Repository};

use crate::args::Inputs;
use crate::files::{self, STDIN, absolute, with_slashes};
use crate::surroundings;
use crate::walk::{self, git_top};

pub struct Disk {
    here: PathBuf,
    /// What the user named, as it was typed, by its absolute path.
    named: HashMap<PathBuf, PathBuf>,
    excludes: Gitignore,
    /// The folders that are searched for targets.
    tops: BTreeSet<PathBuf>,
    /// The git repositories that may be read, with links resolved. `None` if something that was named is in none.
    bounds: Option<BTreeSet<PathBuf>>,
    /// An editor knows files by their absolute paths.
    pub has_absolute_names: bool,
}

impl Disk {
    pub fn new(inputs: &Inputs) -> Result<Self> {
        let here = std::env::current_dir()?;
        let on_disk = inputs.paths.iter().filter(|path| *path != Path::new(STDIN) && (path.is_file() || path.is_dir()));
        let named: HashMap<_, _> = on_disk.map(|path| (absolute(&here, path), path.clone())).collect();
        let tops = named
            .iter()
            .map(|(path, typed)| git_top(path).unwrap_or_else(|| surroundings::guess_top(&here, path, typed)));
        Ok(Self {
            tops: tops.collect(),
            bounds: named.keys().map(|path| git_top(path)?.canonicalize().ok()).collect(),
            excludes: inputs.excludes()?,
            has_absolute_names: false,
            named,
            here,
        })
    }

    /// What findings call a file.
    pub fn name_of(&self, path: &Path) -> String {
        if self.has_absolute_names { with_slashes(path) } else { with_slashes(&self.typed(path)) }
    }

    /// A path as the user would write it.
    fn typed(&self, path: &Path) -> PathBuf {
        let below_named =
            path.ancestors().find_map(|above| Some((self.named.get(above)?, path.strip_prefix(above).ok()?)));
        if let Some((typed, below)) = below_named {
            return walk::tidy(&typed.join(below).components().collect::<PathBuf>());
        }
        let mut shared = self.here.ancestors().enumerate().filter(|(_, above)| above.parent().is_some());
        let relative =
            shared.find_map(|(up, above)| Some(Path::new(&"../".repeat(up)).join(path.strip_prefix(above).ok()?)));
        relative.unwrap_or_else(|| path.into())
    }
}

impl Repository for Disk {
    fn entry(&self, path: &str) -> Entry {
        let Ok(metadata) = std::fs::metadata(path) else { return Entry::Missing };
        let is_within = |bounds: &BTreeSet<PathBuf>| {
            let Ok(real) = Path::new(path).canonicalize() else { return false };
            bounds
                .iter()
                .filter_map(|top| real.strip_prefix(top).ok())
                .any(|below| below.iter().all(|name| name != ".git"))
        };
        match self.bounds.as_ref().is_none_or(is_within) {
            true if metadata.is_file() => Entry::File,
            true if metadata.is_dir() => Entry::Folder,
            _ => Entry::Outside,
        }
    }

    fn read(&self, path: &str) -> io::Result<Source> {
        let mut source = files::load(path.as_ref(), &self.name_of(path.as_ref()))?;
        source.path = Some(path.into());
        Ok(source)
    }

    /// What git ignores is listed too, since a chart's fetched dependencies usually are.
    fn files_below(&self, folder: &str) -> Vec<String> {
        let mut walk = WalkBuilder::new(folder);
        // A chart may well have a folder named `target`. Cargo marks its own.
        let is_output = |entry: &DirEntry, name: &str| {
            is_usually_ignored(name) && (name != "target" || entry.path().join("CACHEDIR.TAG").exists())
        };
        walk.standard_filters(false).filter_entry(move |entry| {
            entry.file_name().to_str().is_some_and(|name| is_searched(name) && !is_output(entry, name))
        });
        // Several threads take a millisecond to agree that they are done, which is more than one needs for a chart.
        if !self.tops.contains(Path::new(folder)) {
            walk.threads(1);
        }
        let (sender, entries) = mpsc::channel();
        walk.build_parallel()
            .run(|| Box::new(|entry| sender.send(entry).map_or(WalkState::Quit, |()| WalkState::Continue)));

        let (mut files, is_within) = (Vec::new(), self.entry(folder) == Entry::Folder);
        for entry in entries.try_iter().flatten().filter(|entry| entry.depth() > 0 && is_within) {
            let path = with_slashes(entry.path());
            // Only a link can lead out of the repository.
            if !entry.path_is_symlink() {
                files.extend(entry.file_type().is_some_and(|kind| kind.is_file()).then_some(path));
                continue;
            }
            match self.entry(&path) {
                Entry::File => files.push(path),
                Entry::Folder if !leads_above_itself(entry.path()) => files.extend(self.files_below(&path)),
                _ => {}
            }
        }
        files.sort();
        files.dedup();
        files
    }

    fn tops(&self) -> Vec<String> {
        self.tops.iter().map(|top| with_slashes(top)).collect()
    }

    /// A path outside every top is one that [`beyond`](Self::beyond) gave, or that an overlay names.
    fn top(&self, path: &str) -> String {
        let path = Path::new(path);
        let searched = || self.tops.iter().find(|top| path.starts_with(top)).cloned();
        let around = || self.tops.first().map(|top| surroundings::outermost(top).to_owned());
        with_slashes(&git_top(path).or_else(searched).or_else(around).unwrap_or_default())
    }

    fn interest(&self, path: &str) -> Interest {
        let path = Path::new(path);
        let named = path.ancestors().find(|above| self.named.contains_key(*above));
        let is_excluded_from = |root: &Path| {
            path.strip_prefix(root)
                .is_ok_and(|below| self.excludes.matched_path_or_any_parents(below, path.is_dir()).is_ignore())
        };
        match named {
            _ if !self.excludes.is_empty() && named.into_iter().chain([&*self.here]).any(is_excluded_from) => {
                Interest::Excluded
            }
            Some(_) => Interest::Named,
            None => Interest::Other,
        }
    }

    fn others(&self) -> Vec<String> {
        // What was excluded from a named folder is still searched.
        let walked: HashSet<_> = self.named.keys().map(PathBuf::as_path).filter(|_| self.excludes.is_empty()).collect();
        let unlisted = self.tops.iter().filter(|top| !walked.contains(top.as_path()));
        let listings = unlisted.filter_map(|top| walk::walk_around(top, &Gitignore::empty(), &walked).ok());
        listings.flat_map(|listing| listing.files).map(|file| with_slashes(&file)).collect()
    }

    fn beyond(&self) -> Option<Beyond> {
        let mut all = Beyond::default();
        for top in self.tops.iter().filter(|top| git_top(top).is_none()) {
            let Beyond { near, far } = surroundings::around(top)?;
            all.near.extend(near);
            all.far.extend(far);
        }
        Some(all)
    }
}

/// Whether a link leads to a folder that holds it, so that following it would never end.
fn leads_above_itself(link: &Path) -> bool {
    let Ok(real) = link.canonicalize() else { return false };
    link.ancestors().skip(1).any(|above| above.canonicalize().is_ok_and(|above| above.starts_with(&real)))
}
