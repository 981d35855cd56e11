//! The disk, as a shell shows it.

use std::io;

use super::Source;

/// Paths are absolute, with `/` between folders.
pub trait Repository: Send + Sync {
    fn entry(&self, path: &str) -> Entry;

    /// # Errors
    /// Why the file cannot be read.
    fn read(&self, path: &str) -> io::Result<Source>;

    /// Every file at any depth, sorted.
    fn files_below(&self, folder: &str) -> Vec<String>;

    /// The tops of the repositories that the user asked about.
    fn tops(&self) -> Vec<String>;

    /// The top of the repository that a path is in.
    fn top(&self, path: &str) -> String;

    fn interest(&self, path: &str) -> Interest;

    /// The files worth reading in the rest of the repository. Some that the shell has listed may be among them.
    fn others(&self) -> Vec<String>;

    /// What lies around a tree whose top is only a guess. `None` if there is too much to search.
    fn beyond(&self) -> Option<Beyond>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    Missing,
    /// It is there, but outside the repository, and no build may read it.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// The user named it, or a folder above it.
    Named,
    Excluded,
    Other,
}

/// The files worth reading around a tree that has no git.
#[derive(Default)]
pub struct Beyond {
    /// Those that seem to be of the same project. They may use its objects by name.
    pub near: Vec<String>,
    /// The rest. They count only if they name one of its files, as an overlay or a link does.
    pub far: Vec<String>,
}
