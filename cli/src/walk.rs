//! Lists the files below a folder that are worth reading.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Result;
use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder, WalkState};
use plimsoll_core::store::Unread;
use plimsoll_core::store::selection::{is_searched, is_worth_reading};

use crate::git::git;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    pub unread: Vec<(PathBuf, Unread)>,
    /// They are not followed: one may lead anywhere, or to files that are listed already.
    pub linked_folders: Vec<PathBuf>,
}

/// Skips what `excludes` matches, and what a `.gitignore` does unless git tracks it.
pub fn walk(root: &Path, excludes: &Gitignore) -> Result<Listing> {
    walk_around(root, excludes, &HashSet::new())
}

/// Likewise, without going into the folders that were `walked` already.
pub fn walk_around(root: &Path, excludes: &Gitignore, walked: &HashSet<&Path>) -> Result<Listing> {
    let (mut listing, mut repositories) = (Listing::default(), BTreeSet::new());
    if repository_of(root).is_some() {
        repositories.insert(root.to_owned());
    }
    for entry in entries(root, excludes, walked) {
        let entry = entry?;
        if entry.file_name() == ".git" {
            repositories.extend(entry.path().parent().map(Path::to_owned));
        } else if entry.depth() > 0 {
            listing.add(entry.path(), entry.file_type());
        }
    }
    for folder in repositories {
        match tracked_though_ignored(&folder) {
            Some(files) => {
                for file in files.iter().filter(|file| !is_excluded_below(root, file, excludes)) {
                    listing.add(file, file.symlink_metadata().ok().map(|metadata| metadata.file_type()));
                }
            }
            None if has_gitignore(&folder) => {
                listing.unread.push((tidy(&folder.join(".gitignore")), Unread::IgnoredFiles));
            }
            None => {}
        }
    }
    Ok(listing)
}

impl Listing {
    fn add(&mut self, path: &Path, file_type: Option<std::fs::FileType>) {
        let Some(file_type) = file_type else { return };
        let is_link = file_type.is_symlink();
        if is_link && path.is_dir() {
            self.linked_folders.push(tidy(path));
        } else if is_worth_reading(path) && (file_type.is_file() || (is_link && path.is_file())) {
            self.files.push(tidy(path));
        } else if is_worth_reading(path) && is_link {
            self.unread.push((tidy(path), Unread::BrokenLink));
        }
    }
}

/// Whether a linked folder has a file worth reading that is not among `listed`, which are canonical paths.
pub fn leads_to_unlisted_files(link: &Path, listed: &BTreeSet<PathBuf>) -> bool {
    let files = WalkBuilder::new(link).hidden(false).ignore(false).require_git(false).build().flatten();
    let mut files = files.map(DirEntry::into_path).filter(|file| is_worth_reading(file));
    files.any(|file| file.canonicalize().is_ok_and(|file| !listed.contains(&file)))
}

/// The top of the git repository that a folder is in.
pub fn repository_of(folder: &Path) -> Option<PathBuf> {
    git_top(&folder.join(".").canonicalize().ok()?)
}

/// Likewise for an absolute path as it is written, with no link resolved.
pub fn git_top(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|above| above.join(".git").exists()).map(Path::to_owned)
}

fn entries(root: &Path, excludes: &Gitignore, walked: &HashSet<&Path>) -> Vec<Result<DirEntry, ignore::Error>> {
    let (top, excludes) = (root.to_owned(), excludes.clone());
    let is_wanted = move |entry: &DirEntry| {
        !is_excluded(&top, entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()), &excludes)
    };
    let (sender, entries) = mpsc::channel();
    let walk =
        WalkBuilder::new(root).hidden(false).ignore(false).require_git(false).filter_entry(is_wanted).build_parallel();
    walk.run(|| {
        Box::new(|entry| {
            let descends = entry
                .as_ref()
                .is_ok_and(|entry| is_searched(&entry.file_name().to_string_lossy()) && !walked.contains(entry.path()));
            match sender.send(entry) {
                Ok(()) if descends => WalkState::Continue,
                Ok(()) => WalkState::Skip,
                Err(_) => WalkState::Quit,
            }
        })
    });
    entries.try_iter().collect()
}

/// A pattern may be written from the current folder, or from the one that is searched.
fn is_excluded(root: &Path, path: &Path, is_folder: bool, excludes: &Gitignore) -> bool {
    [path, path.strip_prefix(root).unwrap_or(path)].iter().any(|path| excludes.matched(path, is_folder).is_ignore())
}

fn is_excluded_below(root: &Path, file: &Path, excludes: &Gitignore) -> bool {
    file.ancestors().take_while(|part| *part != root).any(|part| is_excluded(root, part, part != file, excludes))
}

/// `None` if git cannot say.
fn tracked_though_ignored(folder: &Path) -> Option<Vec<PathBuf>> {
    let output = git(folder).args(["ls-files", "--cached", "--ignored", "--exclude-standard", "-z"]).output();
    let output = output.ok().filter(|output| output.status.success())?;
    let names = String::from_utf8_lossy(&output.stdout);
    Some(names.split_terminator('\0').map(|name| folder.join(name)).collect())
}

fn has_gitignore(folder: &Path) -> bool {
    [Some(folder.to_owned()), repository_of(folder)].iter().flatten().any(|folder| folder.join(".gitignore").is_file())
}

pub fn tidy(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}
