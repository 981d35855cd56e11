//! The repository as a commit has it. Only the files that differ are checked out, into a temporary folder.
//!
//! Every file keeps its present path, so a build of the same texts is the same build. What git ignores is as it is now.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use plimsoll_builders::Temporary;
use plimsoll_core::store::selection::is_worth_reading;
use plimsoll_core::store::{Beyond, Entry, Interest, Repository};
use plimsoll_core::{Role, Source, one_line};

use crate::files::{self, with_slashes};
use crate::git::{Commit, git, run};
use crate::repository::Disk;

const SUBMODULE: &str = "160000";
const ABSENT: &str = "000000";
/// As in Linux.
const MAX_LINKS: usize = 40;

pub struct Revision {
    disk: Disk,
    top: PathBuf,
    /// Holds the earlier form of the changed files, at their paths from the top.
    copies: Temporary,
    /// What may differ, be it there or not.
    changed: HashSet<PathBuf>,
    /// Those of them that the commit has.
    earlier: BTreeSet<PathBuf>,
    earlier_folders: HashSet<PathBuf>,
}

impl Revision {
    pub fn check_out(commit: &Commit, disk: Disk) -> Result<Self> {
        let (changed, earlier, earlier_folders) = Default::default();
        let mut revision =
            Self { disk, top: commit.top.clone(), copies: Temporary::folder()?, changed, earlier, earlier_folders };
        revision.add(&commit.top, &commit.id)?;
        let folders = revision.earlier.iter().flat_map(|file| file.ancestors().skip(1));
        revision.earlier_folders = folders.filter(|folder| folder.starts_with(&commit.top)).map(Into::into).collect();
        Ok(revision)
    }

    /// Takes in what differs in one repository, or in one of its submodules.
    fn add(&mut self, top: &Path, commit: &str) -> Result<()> {
        // Unlike `git diff`, this never refreshes the index. It may list a file that was only touched, which does no harm.
        let differing = run(
            git(top).args(["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=none", commit, "--"]),
            b"",
        )?;
        let (mut fields, mut index) = (differing.split(|byte| *byte == 0), Vec::new());
        while let Some((status, name)) = fields.next().zip(fields.next()) {
            let (status, path) = (String::from_utf8_lossy(status), top.join(&*String::from_utf8_lossy(name)));
            match status.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
                [SUBMODULE, SUBMODULE, id, ..] => {
                    self.add_submodule(&path, id)?;
                    continue;
                }
                [mode, _, id, ..] if mode != ABSENT && mode != SUBMODULE => {
                    index.extend([format!("{mode} {id}\t").as_bytes(), name, b"\0"].concat());
                    self.earlier.insert(path.clone());
                }
                _ => {}
            }
            self.changed.insert(path);
        }
        // Git does not look at a file that it was told to take for unchanged.
        let tracked = run(git(top).args(["ls-files", "-v", "--stage", "-z"]), b"")?;
        for entry in tracked.split(|byte| *byte == 0).filter(|entry| matches!(entry, [b'h' | b's' | b'S', ..])) {
            let Some(path) = String::from_utf8_lossy(entry).split_once('\t').map(|(_, name)| top.join(name)) else {
                continue;
            };
            if path.is_file() && self.changed.insert(path.clone()) {
                index.extend([&entry[2..], b"\0"].concat());
                self.earlier.insert(path);
            }
        }
        let untracked = run(git(top).args(["ls-files", "--others", "--exclude-standard", "-z"]), b"")?;
        self.changed.extend(String::from_utf8_lossy(&untracked).split_terminator('\0').map(|name| top.join(name)));
        if index.is_empty() { Ok(()) } else { self.copy(top, &index) }
    }

    fn add_submodule(&mut self, path: &Path, commit: &str) -> Result<()> {
        let name = one_line(&self.disk.name_of(path));
        ensure!(path.join(".git").exists(), "the submodule {name} has changed; run `git submodule update --init`");
        self.add(path, commit)
            .with_context(|| format!("cannot read the submodule {name} at {commit}; run `git fetch` in it"))
    }

    /// Has git write the files through an index of our own, so that they get the line ends and filters of a checkout.
    fn copy(&self, top: &Path, entries: &[u8]) -> Result<()> {
        let scratch = Temporary::folder()?;
        let with_own_index = || {
            let mut git = git(top);
            git.args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
            git.env("GIT_INDEX_FILE", scratch.path().join("index")).env("GIT_LFS_SKIP_SMUDGE", "1");
            git
        };
        run(with_own_index().args(["update-index", "-z", "--index-info"]), entries)?;
        let prefix = format!("--prefix={}/", with_slashes(&self.copy_of(top)).trim_end_matches('/'));
        run(with_own_index().args(["checkout-index", "--all", &prefix]), b"").map(drop)
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.copies.path().join(path.strip_prefix(&self.top).unwrap_or(path))
    }

    /// Where that is now which a path led to in the commit. Links are followed as they were then.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let Ok(below) = path.strip_prefix(&self.top) else { return path.into() };
        let (mut reached, mut rest, mut links) = (self.top.clone(), below.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let (Some(part), after) = (parts.next(), parts.as_path().to_owned()) else {
                return self.stored_at(&reached);
            };
            match part {
                Component::ParentDir => drop(reached.pop()),
                part => reached.push(part),
            }
            let stored = self.stored_at(&reached);
            rest = match fs::read_link(&stored) {
                Ok(target) if links < MAX_LINKS => {
                    links += 1;
                    reached.pop();
                    target.components().chain(after.components()).filter(|it| *it != Component::CurDir).collect()
                }
                _ if self.changed.contains(&reached) && !self.earlier_folders.contains(&reached) => {
                    return stored.components().chain(after.components()).collect();
                }
                _ => after,
            };
        }
    }

    fn stored_at(&self, path: &Path) -> PathBuf {
        let is_copied = self.changed.contains(path) || self.earlier_folders.contains(path);
        if is_copied { self.copy_of(path) } else { path.into() }
    }

    /// The files that the command would have listed in the commit, given those that it lists now.
    pub fn sources(&self, present: &[Source]) -> Vec<Source> {
        let as_it_was = |source: &Source| {
            let path = source.path.as_deref()?;
            if !self.locate(path.as_ref()).starts_with(self.copies.path()) && !self.changed.contains(Path::new(path)) {
                return Some(source.clone());
            }
            let mut earlier = self.read(path).ok()?;
            (earlier.name, earlier.role) = (source.name.clone(), source.role);
            Some(earlier)
        };
        let listed: HashSet<_> = present.iter().filter_map(|source| source.path.as_deref()).map(Path::new).collect();
        let folders: HashSet<_> = listed.iter().filter_map(|path| path.parent()).collect();
        let gone = self.earlier.iter().filter(|path| !listed.contains(path.as_path()) && is_worth_reading(path));
        let restored = gone.filter_map(|path| {
            let mut source = self.read(&with_slashes(path)).ok()?;
            source.role = match self.disk.interest(&with_slashes(path)) {
                Interest::Named => Role::Found,
                Interest::Other if folders.contains(path.parent()?) => Role::Context,
                _ => return None,
            };
            Some(source)
        });
        present.iter().filter_map(as_it_was).chain(restored).collect()
    }

    /// The files of a listing that the commit has too, with those of its own that belong there.
    fn relisted(&self, present: Vec<String>, belongs: impl Fn(&Path) -> bool) -> Vec<String> {
        let earlier = self.earlier.iter().filter(|path| belongs(path)).map(|path| with_slashes(path));
        let all: BTreeSet<_> = present.into_iter().chain(earlier).collect();
        all.into_iter().filter(|path| self.locate(path.as_ref()).is_file()).collect()
    }
}

impl Repository for Revision {
    fn entry(&self, path: &str) -> Entry {
        let stored = self.locate(path.as_ref());
        let has_new_files = || self.changed.iter().any(|changed| changed.starts_with(&stored));
        match stored.metadata() {
            Ok(metadata) if stored.starts_with(self.copies.path()) => {
                if metadata.is_dir() {
                    Entry::Folder
                } else {
                    Entry::File
                }
            }
            // Git has no empty folders.
            Ok(metadata) if metadata.is_dir() && has_new_files() && self.files_below(path).is_empty() => Entry::Missing,
            _ => self.disk.entry(&with_slashes(&stored)),
        }
    }

    fn read(&self, path: &str) -> io::Result<Source> {
        let mut source = files::load(&self.locate(path.as_ref()), &self.disk.name_of(path.as_ref()))?;
        source.path = Some(path.into());
        Ok(source)
    }

    fn files_below(&self, folder: &str) -> Vec<String> {
        self.relisted(self.disk.files_below(folder), |path| path.starts_with(folder))
    }

    fn tops(&self) -> Vec<String> {
        self.disk.tops()
    }

    fn top(&self, path: &str) -> String {
        self.disk.top(path)
    }

    fn interest(&self, path: &str) -> Interest {
        self.disk.interest(path)
    }

    fn others(&self) -> Vec<String> {
        self.relisted(self.disk.others(), is_worth_reading)
    }

    fn beyond(&self) -> Option<Beyond> {
        self.disk.beyond()
    }
}
