//! The files that targets are made of, which are read when something refers to them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use crate::spec::Profile;
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::store::{Source, paths};
use crate::syntax::Node;
use crate::syntax::template::Template;

/// The disk, as a shell shows it. Paths are absolute, with `/` between folders.
pub trait Repository: Sync {
    fn entry(&self, path: &str) -> Entry;

    fn read(&self, path: &str) -> Option<Source>;

    /// Every file at any depth, sorted.
    fn files_below(&self, folder: &str) -> Vec<String>;

    /// The top of the repository that a path is in.
    fn top(&self, path: &str) -> String;

    fn interest(&self, path: &str) -> Interest;

    /// The profile that governs a folder.
    ///
    /// # Errors
    /// Why it cannot be used.
    fn profile(&self, folder: &str) -> Result<Arc<Profile>, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    Missing,
    /// It is there, but outside the repository, and may not be read.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// The user named it, or a folder above it.
    Named,
    Excluded,
    Other,
}

/// The text that files would have after a fix, by their paths.
pub(crate) type Edits = BTreeMap<String, String>;

pub(crate) type Render = fn(Node<'_>, &Profile) -> Option<Vec<Value>>;

/// A repository with some edits made. Each file is read and parsed once.
pub(crate) struct Files<'r> {
    pub repository: &'r dyn Repository,
    pub edits: &'r Edits,
    /// Gives the objects of an Agent or a Pipeline, if it renders.
    pub render: Render,
    read: Mutex<HashMap<String, Option<Arc<File>>>>,
}

pub(crate) struct File {
    pub source: Arc<Source>,
    documents: OnceLock<Vec<NodeRef>>,
    template: OnceLock<Template>,
    outline: OnceLock<Vec<NodeRef>>,
}

impl File {
    fn new(source: Source) -> Self {
        Self {
            source: Arc::new(source),
            documents: OnceLock::new(),
            template: OnceLock::new(),
            outline: OnceLock::new(),
        }
    }

    /// The root of each document that can be read.
    pub fn documents(&self) -> &[NodeRef] {
        self.documents.get_or_init(|| NodeRef::roots(&self.source, &self.source.text, ReadFrom::File))
    }

    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| Template::read(&self.source.text))
    }

    /// The documents of its template, with a placeholder for each action.
    pub fn outline(&self) -> &[NodeRef] {
        self.outline.get_or_init(|| NodeRef::roots(&self.source, &self.template().outline, ReadFrom::Template))
    }
}

impl<'r> Files<'r> {
    pub fn new(repository: &'r dyn Repository, edits: &'r Edits, render: Render) -> Self {
        Self { repository, edits, render, read: Mutex::default() }
    }

    pub fn get(&self, path: &str) -> Option<Arc<File>> {
        let known = || self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = known().get(path) {
            return file.clone();
        }
        let file = self.repository.read(path).map(|mut source| {
            source.path = Some(path.into());
            if let Some(text) = self.edits.get(path) {
                source.text.clone_from(text);
            }
            Arc::new(File::new(source))
        });
        known().entry(path.into()).or_insert(file).clone()
    }

    pub fn documents(&self, path: &str) -> Vec<NodeRef> {
        self.get(path).map(|file| file.documents().to_vec()).unwrap_or_default()
    }

    pub fn root(&self, path: &str) -> Option<NodeRef> {
        self.get(path)?.documents().first().cloned()
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.repository.entry(path) == Entry::File
    }

    /// A path from the top of its repository, so that it is the same wherever the command is run.
    pub fn label(&self, path: &str) -> String {
        match paths::below(path, &self.repository.top(path)) {
            Some("") => ".".into(),
            below => below.unwrap_or(path).into(),
        }
    }
}
