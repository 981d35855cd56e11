//! Each file's text and tree, read and parsed once, with unsaved or fixed text laid over it.

mod extends;
mod file;
mod memo;
mod memory;
pub(crate) mod node_ref;
pub(crate) mod paths;
mod profiles;
mod repository;
pub mod selection;
mod source;
pub(crate) mod sourced;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use extends::{read_profile, resolved_profile};
pub(crate) use file::{FileId, ParsedDocument, Parses, StoredFile, hash};
pub(crate) use memo::Memo;
pub use memory::Layout;
pub(crate) use memory::Memory;
pub(crate) use profiles::Profiles;
pub use profiles::{ProfileChoice, ProfileError, is_profile, nearest_profile, read_nearest_profile};
pub use repository::{Beyond, Entry, Interest, Repository};
pub use source::{Role, Source, Unread};

use self::node_ref::NodeRef;
use crate::spec::Profile;

/// A copy shares all that was read.
#[derive(Clone)]
pub(crate) struct Store {
    shared: Arc<Shared>,
    overlay: Arc<LaidOver>,
}

struct Shared {
    repository: Arc<dyn Repository>,
    profiles: Profiles,
    parses: Arc<Parses>,
    /// The paths of the files that the shell listed for judging.
    named: HashSet<String>,
    files: Memo<String, Option<Arc<StoredFile>>>,
    entries: Memo<String, Entry>,
    listings: Memo<String, Arc<[String]>>,
}

#[derive(Default)]
struct LaidOver {
    texts: HashMap<FileId, String>,
    /// A file with its text from here, under each of its names.
    files: Memo<(FileId, String), Arc<StoredFile>>,
}

impl Store {
    /// `listed` are the files that the shell has read already.
    pub fn new<'a>(
        repository: Arc<dyn Repository>,
        profiles: Profiles,
        parses: Arc<Parses>,
        listed: impl Iterator<Item = &'a Arc<StoredFile>>,
    ) -> Self {
        let (mut files, mut named) = (HashMap::new(), HashSet::new());
        for (path, file) in listed.filter_map(|file| Some((file.source.path.as_ref()?, file))) {
            files.entry(path.clone()).or_insert_with(|| Some(file.clone()));
            named.extend((file.source.role != Role::Context).then(|| path.clone()));
        }
        let (files, entries, listings) = (Memo::new(files), Memo::default(), Memo::default());
        let shared = Shared { repository, profiles, parses, named, files, entries, listings };
        Self { shared: Arc::new(shared), overlay: Arc::default() }
    }

    /// The same files, some with another text. Every link to such a file has that text too.
    pub fn with_texts(&self, changed: impl IntoIterator<Item = (FileId, String)>) -> Self {
        let (mut texts, mut files) = (self.overlay.texts.clone(), self.overlay.files.lock().clone());
        let changed: HashMap<_, _> = changed.into_iter().collect();
        files.retain(|(id, _), _| !changed.contains_key(id));
        texts.extend(changed);
        Self { shared: self.shared.clone(), overlay: Arc::new(LaidOver { texts, files: Memo::new(files) }) }
    }

    /// The files as they were read, with nothing laid over them.
    pub fn as_read(&self) -> Self {
        Self { shared: self.shared.clone(), overlay: Arc::default() }
    }

    /// A file with the text that it has here.
    pub fn current(&self, file: &Arc<StoredFile>) -> Arc<StoredFile> {
        let Some(text) = self.overlay.texts.get(&file.id) else { return file.clone() };
        self.overlay.files.get(&(file.id, file.source.name.clone()), || self.with_text(file, text.clone()))
    }

    pub fn with_text(&self, file: &StoredFile, text: String) -> Arc<StoredFile> {
        file.with_text(text, &self.shared.parses)
    }

    pub fn parses(&self) -> &Parses {
        &self.shared.parses
    }

    /// `None` if there is no such file within the repository.
    pub fn get(&self, path: &str) -> Option<Arc<StoredFile>> {
        self.is_file(path).then(|| self.read(path))?
    }

    /// Likewise, be it outside the repository. A build must never get such a file.
    pub fn read(&self, path: &str) -> Option<Arc<StoredFile>> {
        self.read_if(path, |_| true)
    }

    /// For a search through many files. One that is read only to be refused is not kept.
    pub fn read_if(&self, path: &str, is_wanted: impl Fn(&Source) -> bool) -> Option<Arc<StoredFile>> {
        if let Some(known) = self.shared.files.lock().get(path).cloned() {
            return known.map(|file| self.current(&file)).filter(|file| is_wanted(&file.source));
        }
        let source = Source { path: Some(path.into()), ..self.shared.repository.read(path).ok()? };
        let file = is_wanted(&source).then(|| StoredFile::new(source, &self.shared.parses))?;
        Some(self.current(&self.shared.files.get(path, || Some(file))?))
    }

    pub fn documents(&self, path: &str) -> Vec<NodeRef> {
        self.get(path).map(|file| file.roots().to_vec()).unwrap_or_default()
    }

    pub fn root(&self, path: &str) -> Option<NodeRef> {
        self.get(path)?.roots().first().cloned()
    }

    pub fn entry(&self, path: &str) -> Entry {
        self.shared.entries.get(path, || self.shared.repository.entry(path))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.entry(path) == Entry::File
    }

    pub fn files_below(&self, folder: &str) -> Arc<[String]> {
        self.shared.listings.get(folder, || {
            let files = self.shared.repository.files_below(folder);
            self.shared.entries.lock().extend(files.iter().map(|path| (path.clone(), Entry::File)));
            files.into()
        })
    }

    pub fn repository(&self) -> &dyn Repository {
        &*self.shared.repository
    }

    pub fn top(&self, path: &str) -> String {
        self.shared.repository.top(path)
    }

    pub fn interest(&self, path: &str) -> Interest {
        if self.shared.named.contains(path) { Interest::Named } else { self.shared.repository.interest(path) }
    }

    /// Whether the user asked about a file. A stream is always asked about.
    pub fn is_named(&self, source: &Source) -> bool {
        match &source.path {
            Some(path) => self.interest(path) == Interest::Named,
            None => source.role != Role::Context,
        }
    }

    pub fn profiles(&self) -> &Profiles {
        &self.shared.profiles
    }

    /// The profile that governs a folder.
    pub fn profile(&self, folder: &str) -> Result<Arc<Profile>, Arc<ProfileError>> {
        self.shared.profiles.of(folder, self.repository())
    }

    /// A path from the top of its repository, so that it is the same wherever the command is run.
    pub fn label(&self, path: &str) -> String {
        match paths::below(path, &self.top(path)) {
            Some("") => ".".into(),
            below => below.unwrap_or(path).into(),
        }
    }
}
