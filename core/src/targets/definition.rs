//! What names a target: an entry of a profile, or an object of Argo CD or Flux.

use super::kustomization::Loader;
use super::{ChartSource, Recipe, Release, Target, Values, argo, flux};
use crate::k8s::Kind;
use crate::rules::not_checked::Obstacle;
use crate::store::node_ref::NodeRef;
use crate::store::paths;
use crate::store::{Entry, Store};

pub(super) const ARGO: &str = "argoproj.io";
pub(super) const FLUX_KUSTOMIZE: &str = "kustomize.toolkit.fluxcd.io";
pub(super) const FLUX_HELM: &str = "helm.toolkit.fluxcd.io";
pub(super) const FLUX_SOURCE: &str = "source.toolkit.fluxcd.io";

/// An object that may name a target, and what is around it.
pub(super) struct Definition<'a> {
    pub object: &'a NodeRef,
    /// The folder of its file, or of the target that deploys it.
    pub folder: &'a str,
    /// The objects that are deployed with it.
    pub neighbours: &'a [NodeRef],
    /// Flux's sources, from all over the repository.
    pub sources: &'a [NodeRef],
}

pub(super) fn type_of(object: &NodeRef) -> (&str, &str) {
    (Kind::group_of(object.text_at("apiVersion")), object.text_at("kind"))
}

pub(super) fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

impl Definition<'_> {
    pub fn targets(&self, loader: &mut Loader<'_>) -> Vec<Target> {
        let mut targets = match type_of(self.object) {
            (ARGO, "Application") => argo::application(self, loader),
            (ARGO, "ApplicationSet") => vec![argo::application_set(self, loader)],
            (FLUX_KUSTOMIZE, "Kustomization") => flux::kustomization(self, loader).into_iter().collect(),
            (FLUX_HELM, "HelmRelease") => flux::release(self, loader).into_iter().collect(),
            _ => Vec::new(),
        };
        for target in &mut targets {
            let title = format!("{} {}", self.object.text_at("kind"), self.object.text_at("metadata.name"));
            target.name = format!("{} ({title})", loader.store.label(&target.folder));
            target.definition = Some(self.object.clone());
        }
        targets
    }

    pub fn unknown(&self, obstacle: Obstacle) -> Target {
        Target::unknown(self.folder, obstacle, &self.place())
    }

    /// Where findings on it as a whole go.
    pub fn place(&self) -> NodeRef {
        self.object.at("kind").unwrap_or_else(|| self.object.clone())
    }

    /// What a path from the top of a repository means here. That top may be a folder of a larger one.
    pub fn find(&self, loader: &Loader<'_>, path: &str) -> Option<String> {
        let top = loader.store.top(self.folder);
        let between = self.folder.match_indices('/').map(|(at, _)| &self.folder[..at]).chain([self.folder]);
        let mut tops = between.filter(|folder| paths::below(folder, &top).is_some());
        let is_there = |path: &String| matches!(loader.store.entry(path), Entry::File | Entry::Folder);
        tops.find_map(|top| paths::join(top, path.trim_start_matches('/')).filter(is_there))
    }
}

/// Every repository has a top, so that path alone does not say that this one is meant.
pub(super) fn is_top(path: &str) -> bool {
    path.trim_matches(['.', '/']).is_empty()
}

/// Where the paths of an entry start, if the profile in `folder` was named by the user. A profile from outside the repository,
/// as for a stranger's pull request, describes that repository, so its paths start at the top.
pub(super) fn start_of_paths(entry: &NodeRef, folder: &str, store: &Store) -> String {
    let (tops, path) = (store.repository().tops(), entry.text_at("path"));
    let is_inside = |path: &str| tops.iter().any(|top| paths::below(path, top).is_some());
    if is_inside(folder) || paths::join(folder, path).is_some_and(|path| is_inside(&path)) {
        return folder.into();
    }
    let has_it = |start: &&str| paths::join(start, path).is_some_and(|path| store.entry(&path) == Entry::Folder);
    let mut starts = tops.iter().map(String::as_str).chain([folder]);
    starts.clone().find(has_it).or(starts.next()).unwrap_or(folder).into()
}

/// An item of the `targets` of the profile in `folder`.
pub(super) fn from_profile(entry: &NodeRef, folder: &str, loader: &mut Loader<'_>) -> Target {
    let Some(path) = paths::join(folder, entry.text_at("path")) else {
        return Target { name: entry.text_at("path").into(), ..Target::unknown(folder, Obstacle::Outside, entry) };
    };
    let values: Vec<_> = entry.items_at("values").iter().filter_map(|file| paths::join(folder, file.text())).collect();
    let mut target = match loader.chart(&path) {
        Some(chart) => {
            let name = non_empty(entry.text_at("release")).unwrap_or_else(|| chart.name.clone());
            let values = values.iter().cloned().map(Values::File).collect();
            Target::new(&path, Recipe::Helm(Release::new(ChartSource::Local(chart), name, values)))
        }
        None if loader.store.entry(&path) != Entry::Folder => Target::unknown(folder, Obstacle::NoSuchPath, entry),
        None if loader.kustomization(&path).is_some() => {
            Target::new(&path, Recipe::Kustomize(loader.implied(&path, None)))
        }
        None => Target::new(&path, argo::directory(loader, &path, None)),
    };
    let details =
        values.iter().map(|path| paths::name(path)).chain(["release", "namespace"].map(|key| entry.text_at(key)));
    target.name = titled(&loader.store.label(&path), details);
    Target { namespace: non_empty(entry.text_at("namespace")), definition: Some(entry.clone()), ..target }
}

/// "chart (values-prod.yaml)".
pub(super) fn titled<'a>(path: &str, details: impl Iterator<Item = &'a str>) -> String {
    let details: Vec<_> = details.filter(|detail| !detail.is_empty()).collect();
    if details.is_empty() { path.into() } else { format!("{path} ({})", details.join(", ")) }
}
