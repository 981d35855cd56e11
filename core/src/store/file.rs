//! One file under one name, with its documents.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use super::node_ref::{NodeRef, ReadFrom};
use super::{Memo, Source};
use crate::parallel::map_each;
use crate::syntax::template::{Template, TemplateAction};
use crate::syntax::yaml::{self, Loaded, MAX_FILE_BYTES, Piece, SyntaxError};
use crate::syntax::{Lines, Location, Node, Span};

/// The same for a link and its target, and for every text that a fix gives the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(u64);

pub(crate) struct StoredFile {
    pub source: Arc<Source>,
    pub id: FileId,
    /// Stands for its text.
    pub digest: u64,
    parse: Arc<Parse>,
    roots: OnceLock<Vec<NodeRef>>,
    line_starts: OnceLock<Vec<usize>>,
    template: OnceLock<Template>,
    outline: OnceLock<Vec<NodeRef>>,
}

pub(crate) struct ParsedDocument {
    /// Where it is in its text.
    pub range: Range<usize>,
    pub loaded: Result<Loaded, SyntaxError>,
}

type Parse = OnceLock<Vec<Arc<ParsedDocument>>>;

/// The documents of each text that some file still has, by its name and digest. Two files never share a tree, since a node
/// tells by its tree which object it is in.
#[derive(Default)]
pub(crate) struct Parses(Memo<u64, Weak<Parse>>);

impl Parses {
    fn of(&self, name: &str, digest: u64) -> Arc<Parse> {
        let (key, mut known) = (hash((name, digest)), self.0.lock());
        known.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let parse = Arc::default();
            known.insert(key, Arc::downgrade(&parse));
            parse
        })
    }

    pub fn forget_unused(&self) {
        self.0.lock().retain(|_, parse| parse.strong_count() > 0);
    }
}

impl StoredFile {
    pub fn new(source: Source, parses: &Parses) -> Arc<Self> {
        let digest = digest_of(&source);
        // Some file systems give many files one number, so the text must agree too.
        let id = match source.identity {
            Some(identity) => hash((identity, digest)),
            None => hash((&source.path, &source.name, digest)),
        };
        Self::with(source, FileId(id), digest, parses)
    }

    pub(super) fn with_text(&self, text: String, parses: &Parses) -> Arc<Self> {
        let source = self.source.with_text(text);
        let digest = digest_of(&source);
        Self::with(source, self.id, digest, parses)
    }

    fn with(source: Source, id: FileId, digest: u64, parses: &Parses) -> Arc<Self> {
        Arc::new(Self {
            parse: parses.of(&source.name, digest),
            source: Arc::new(source),
            id,
            digest,
            roots: OnceLock::new(),
            line_starts: OnceLock::new(),
            template: OnceLock::new(),
            outline: OnceLock::new(),
        })
    }

    /// Broken and empty ones too. A file that is refused as a whole is one broken document.
    pub fn documents(&self) -> &[Arc<ParsedDocument>] {
        if let Some(known) = self.parse.get() {
            return known;
        }
        // Not under the cell's lock: a thread that waits for its pieces may take up other work that needs this file.
        let parsed = match refusal(&self.source) {
            Some(error) => vec![Arc::new(ParsedDocument { range: 0..self.source.text.len(), loaded: Err(error) })],
            // A builder's output has no name, and lacks the quotes that showed what its author meant.
            None if self.source.name.is_empty() => map_each(yaml::split(&self.source.text), ParsedDocument::new),
            None => map_each(yaml::split(&self.source.text), ParsedDocument::written),
        };
        self.parse.get_or_init(|| parsed)
    }

    /// The root of each document that can be read, and is not empty.
    pub fn roots(&self) -> &[NodeRef] {
        let documents = self.documents();
        self.roots.get_or_init(|| NodeRef::roots(&self.source, documents, &ReadFrom::File))
    }

    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| Template::read(&self.source.text))
    }

    /// The actions that call `lookup`. A file without the word is not read as a template.
    pub fn lookups(&self) -> impl DoubleEndedIterator<Item = &TemplateAction> {
        let actions = if self.source.text.contains("lookup") { &self.template().actions[..] } else { &[] };
        actions.iter().filter(|action| action.calls("lookup"))
    }

    /// The documents of its template, with a placeholder for each action.
    pub fn outline(&self) -> &[NodeRef] {
        self.outline.get_or_init(|| NodeRef::read(&self.source, &self.template().outline, &ReadFrom::Template))
    }

    /// `range` is in bytes.
    pub fn locate(&self, range: Range<usize>) -> Location {
        let Source { name, text, .. } = &*self.source;
        Lines::with_starts(text, self.line_starts.get_or_init(|| Lines::starts_in(text))).locate(name, range)
    }
}

impl ParsedDocument {
    pub fn new(piece: Piece<'_>) -> Arc<Self> {
        Arc::new(Self { range: piece.start..piece.start + piece.text.len(), loaded: yaml::load_with_variables(piece) })
    }

    /// For what a person wrote, and so may have pasted.
    fn written(piece: Piece<'_>) -> Arc<Self> {
        let Some(error) = yaml::pasted::fault(piece) else { return Self::new(piece) };
        Arc::new(Self { range: piece.start..piece.start + piece.text.len(), loaded: Err(error) })
    }

    /// Why some or all of it was not read.
    pub fn error(&self) -> Option<&SyntaxError> {
        self.loaded.as_ref().map_or_else(Some, |loaded| loaded.dropped.as_ref())
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.loaded.as_ref().ok().map(|loaded| loaded.tree.root())
    }
}

fn digest_of(source: &Source) -> u64 {
    hash((&source.text, source.encoding, source.is_cut_short))
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Why a whole file is not read.
fn refusal(source: &Source) -> Option<SyntaxError> {
    let (at, message, help) = if source.is_too_large() {
        (0, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20), "split it")
    } else if !source.is_text() {
        (source.text.find('\u{fffd}').unwrap_or(0), "the file is not valid UTF-8 or UTF-16".into(), "save it as UTF-8")
    } else {
        return None;
    };
    Some(SyntaxError { span: Span::new(at, at), message, help })
}
