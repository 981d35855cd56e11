//! All the sources, parsed, sorted and told apart.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use crate::model::mentions_platform;
use crate::parallel::map_each;
use crate::spec::Profile;
use crate::store::selection::PROFILE_FILE;
use crate::store::{Role, Source};
use crate::syntax::yaml::{self, Loaded, MAX_FILE_BYTES, Piece, SyntaxError};
use crate::syntax::{Lines, Location, Node, Span};
use crate::unit::charts::Charts;
use crate::unit::kustomize::Kustomizations;
use crate::unit::{CheckOptions, Reason, classify};

pub(crate) struct Contents<'s> {
    /// By folder and then name, so that neighbours on disk are neighbours here.
    pub files: Vec<File<'s>>,
    pub docs: Vec<Doc<'s>>,
    pub kustomizations: Kustomizations,
    pub charts: Charts<'s>,
    pub(super) profile: &'s Profile,
    /// Takes every workload for an agent.
    pub(super) all: bool,
    has_targets: bool,
    /// The folders in which some file may be an agent's. Few workspaces need to know.
    agent_folders: OnceLock<HashSet<&'s str>>,
}

pub(crate) struct File<'s> {
    pub source: &'s Source,
    /// Its position among the caller's sources.
    pub index: usize,
    pub docs: Range<usize>,
    pub passed_over: Option<Reason>,
    lines: OnceLock<Lines<'s>>,
}

pub(crate) struct Doc<'s> {
    pub file: usize,
    pub piece: Piece<'s>,
    pub loaded: Result<Loaded, SyntaxError>,
}

impl Doc<'_> {
    /// Why some or all of it was not read.
    pub fn error(&self) -> Option<&SyntaxError> {
        self.loaded.as_ref().map_or_else(Some, |loaded| loaded.dropped.as_ref())
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.loaded.as_ref().ok().map(|loaded| loaded.tree.root())
    }
}

impl File<'_> {
    /// For a finding on the whole file.
    pub fn locate_start(&self) -> Location {
        self.locate(0..0)
    }

    /// `range` is in bytes.
    fn locate(&self, range: Range<usize>) -> Location {
        self.lines.get_or_init(|| Lines::new(&self.source.text)).locate(&self.source.name, range)
    }

    pub fn is_reported(&self) -> bool {
        self.source.role != Role::Context
    }
}

impl<'s> Contents<'s> {
    pub fn read(sources: &'s [Source], profile: &'s Profile, options: &CheckOptions) -> Self {
        let CheckOptions { all, has_targets, .. } = *options;
        let mut sorted: Vec<_> = sources.iter().enumerate().collect();
        sorted.sort_by_key(|&(_, source)| source.place());
        let (mut files, mut pieces) = (Vec::new(), Vec::new());
        for (file, &(index, source)) in sorted.iter().enumerate() {
            let start = pieces.len();
            if refusal(source).is_some() {
                pieces.push((file, Piece::whole(&source.text)));
            } else if classify::may_matter(source) {
                pieces.extend(yaml::split(&source.text).into_iter().map(|piece| (file, piece)));
            }
            files.push(File { source, index, docs: start..pieces.len(), passed_over: None, lines: OnceLock::new() });
        }
        let docs = map_each(&pieces, |&(file, piece)| Doc {
            file,
            piece,
            loaded: refusal(sorted[file].1).map_or_else(|| yaml::load_with_variables(piece), Err),
        });

        let (kustomizations, charts) = (Kustomizations::default(), Charts::among(sources));
        let mut contents =
            Self { files, docs, kustomizations, charts, profile, all, has_targets, agent_folders: OnceLock::new() };
        contents.classify();
        contents
    }

    /// Finds the kustomizations, and the reason for each file that is no manifest.
    fn classify(&mut self) {
        let reasons = map_each(&self.files, |file| {
            let docs = &self.docs[file.docs.clone()];
            classify::reason(file.source, docs, &self.charts, || self.may_be_beside_agent(file))
        });
        let docs = self.docs.iter().enumerate().filter(|(_, doc)| reasons[doc.file] == Some(Reason::Kustomization));
        let roots = docs.filter_map(|(index, doc)| Some((index, self.files[doc.file].source, doc.root()?)));
        self.kustomizations = Kustomizations::read(roots);
        for (file, reason) in self.files.iter_mut().zip(reasons) {
            let is_stray_patch =
                || self.kustomizations.leaves_out(file.source) && classify::is_partial(&self.docs[file.docs.clone()]);
            let is_patch = self.kustomizations.is_patch(file.source.path.as_deref()) || is_stray_patch();
            file.passed_over = is_patch.then_some(Reason::Patch).or(reason);
        }
    }

    /// Whether a file's text, whatever its form, has a sign of an agent.
    pub fn may_hold_agent(&self, file: &File<'_>) -> bool {
        let text = &file.source.text;
        file.source.place().1 != PROFILE_FILE
            && (mentions_platform(text, self.profile) || (self.all && text.contains("containers")))
    }

    /// Whether that holds of any file in its folder.
    pub fn may_be_beside_agent(&self, file: &File<'_>) -> bool {
        let folders = self.agent_folders.get_or_init(|| {
            self.files.iter().filter(|file| self.may_hold_agent(file)).map(|file| file.source.place().0).collect()
        });
        folders.contains(file.source.place().0)
    }

    /// Whether the caller answers for what the file has built. It cannot for a stream.
    pub fn is_left_to_targets(&self, file: &File<'_>) -> bool {
        self.has_targets && (file.source.path.is_some() || file.source.is_built)
    }

    pub fn file_at(&self, path: &str) -> Option<&File<'s>> {
        let place = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
        self.files.binary_search_by_key(&place, |file| file.source.place()).ok().map(|index| &self.files[index])
    }

    /// The documents of the files that are manifests.
    pub fn manifests(&self) -> impl Iterator<Item = (usize, &Doc<'s>)> {
        self.docs.iter().enumerate().filter(|(_, doc)| self.files[doc.file].passed_over.is_none())
    }

    pub fn file_of(&self, doc: usize) -> &File<'s> {
        &self.files[self.docs[doc].file]
    }

    pub fn locate(&self, doc: usize, span: Span) -> Location {
        let start = self.docs[doc].piece.start;
        self.file_of(doc).locate(start + span.start as usize..start + span.end as usize)
    }
}

/// Why a whole file is not read.
fn refusal(source: &Source) -> Option<SyntaxError> {
    let (at, message, help) = if source.is_cut_short || source.text.len() > MAX_FILE_BYTES {
        (0, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20), "split it")
    } else if !source.is_text() {
        (source.text.find('\u{fffd}').unwrap_or(0), "the file is not valid UTF-8 or UTF-16".into(), "save it as UTF-8")
    } else {
        return None;
    };
    Some(SyntaxError { span: Span::new(at, at), message, help })
}
