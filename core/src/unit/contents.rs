//! The files of a unit, sorted and told apart, with their documents.

use std::collections::HashSet;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::charts::Charts;
use super::kustomize::Kustomizations;
use super::{CheckOptions, Member, Origin, Reason, classify};
use crate::model::mentions_platform;
use crate::parallel::map_each;
use crate::spec::Profile;
use crate::store::{ParsedDocument, Role, Source, StoredFile, is_profile};
use crate::syntax::{Location, Span};

pub(crate) struct Contents<'s> {
    /// By folder and then name, so that neighbours on disk are neighbours here.
    pub files: Vec<UnitFile<'s>>,
    pub docs: Vec<Doc<'s>>,
    pub kustomizations: Kustomizations,
    pub charts: Charts<'s>,
    pub origin: Origin,
    pub(super) profile: &'s Profile,
    pub(super) options: &'s CheckOptions,
    /// The folders in which some file may be an agent's. Few units need to know.
    agent_folders: OnceLock<HashSet<String>>,
}

pub(crate) struct UnitFile<'s> {
    pub stored: &'s Arc<StoredFile>,
    pub source: &'s Source,
    pub role: Role,
    /// Its position among the unit's members.
    pub index: usize,
    /// Where it lies, and the folder of that with its closing `/`. What a target deploys lies nowhere.
    pub path: Option<&'s str>,
    pub folder: &'s str,
    pub docs: Range<usize>,
    pub passed_over: Option<Reason>,
}

pub(crate) struct Doc<'s> {
    pub file: usize,
    pub text: &'s str,
    pub parsed: &'s ParsedDocument,
}

impl Deref for Doc<'_> {
    type Target = ParsedDocument;

    fn deref(&self) -> &ParsedDocument {
        self.parsed
    }
}

impl UnitFile<'_> {
    /// For a finding on the whole file.
    pub fn locate_start(&self) -> Location {
        self.stored.locate(0..0)
    }

    pub fn is_reported(&self) -> bool {
        self.role != Role::Context
    }
}

impl<'s> Contents<'s> {
    pub fn read(members: &'s [Member], origin: Origin, profile: &'s Profile, options: &'s CheckOptions) -> Self {
        let has_folders = origin == Origin::Files;
        let mut sorted: Vec<_> = members.iter().enumerate().collect();
        if has_folders {
            sorted.sort_by_cached_key(|&(_, member)| member.file.source.place());
        }
        let parsed = map_each(&sorted, |&(_, Member { file, role })| {
            if *role == Role::Named || classify::may_matter(&file.source) { file.documents() } else { &[] }
        });
        let (mut files, mut docs) = (Vec::new(), Vec::new());
        for ((index, Member { file: stored, role }), parsed) in sorted.into_iter().zip(parsed) {
            let (source, start) = (&*stored.source, docs.len());
            let text_of = |parsed: &ParsedDocument| &source.text[parsed.range.clone()];
            docs.extend(parsed.iter().map(|parsed| Doc { file: files.len(), text: text_of(parsed), parsed }));
            let (path, folder) = if has_folders { (source.path.as_deref(), source.place().0) } else { (None, "") };
            let docs = start..docs.len();
            files.push(UnitFile { stored, source, role: *role, index, path, folder, docs, passed_over: None });
        }
        let in_charts = files.iter().map(|it| it.source).filter(|_| cfg!(feature = "repositories"));
        let (kustomizations, charts) = (Kustomizations::default(), Charts::among(in_charts));
        let mut contents =
            Self { files, docs, kustomizations, charts, origin, profile, options, agent_folders: OnceLock::new() };
        if has_folders && cfg!(feature = "repositories") {
            contents.classify();
        }
        contents
    }

    /// Finds the kustomizations, and the reason for each file that is no manifest.
    fn classify(&mut self) {
        let reasons = map_each(&self.files, |file| {
            classify::reason(file, &self.docs[file.docs.clone()], &self.charts, || self.may_be_beside_agent(file))
        });
        let docs = self.docs.iter().filter(|doc| reasons[doc.file] == Some(Reason::Kustomization));
        self.kustomizations =
            Kustomizations::read(docs.filter_map(|doc| Some((self.files[doc.file].source, doc.root()?))));
        for (file, reason) in self.files.iter_mut().zip(reasons) {
            let is_stray_patch =
                || self.kustomizations.leaves_out(file.source) && classify::is_partial(&self.docs[file.docs.clone()]);
            let is_patch = self.kustomizations.is_patch(file.path) || is_stray_patch();
            file.passed_over = is_patch.then_some(Reason::Patch).or(reason);
        }
    }

    /// Whether a file's text, whatever its form, has a sign of an agent.
    pub fn may_hold_agent(&self, file: &UnitFile<'_>) -> bool {
        let text = &file.source.text;
        !file.path.is_some_and(is_profile)
            && (mentions_platform(text, self.profile) || (self.options.all && text.contains("containers")))
    }

    /// Whether that holds of any file in its folder.
    pub fn may_be_beside_agent(&self, file: &UnitFile<'_>) -> bool {
        let folders = self.agent_folders.get_or_init(|| {
            self.files.iter().filter(|file| self.may_hold_agent(file)).map(|file| file.folder.into()).collect()
        });
        folders.contains(file.folder)
    }

    /// Whether the search for targets has seen the file. It does not see a stream.
    pub fn is_searched_for_targets(&self, file: &UnitFile<'_>) -> bool {
        file.path.is_some() || self.origin != Origin::Files
    }

    /// The documents of the files that are manifests.
    pub fn manifests(&self) -> impl Iterator<Item = (usize, &Doc<'s>)> {
        self.docs.iter().enumerate().filter(|(_, doc)| self.files[doc.file].passed_over.is_none())
    }

    pub fn file_of(&self, doc: usize) -> &UnitFile<'s> {
        &self.files[self.docs[doc].file]
    }

    pub fn locate(&self, doc: usize, span: Span) -> Location {
        let start = self.docs[doc].range.start;
        self.file_of(doc).stored.locate(start + span.start as usize..start + span.end as usize)
    }
}
