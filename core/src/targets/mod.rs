//! What gets deployed: kustomizations, and charts with their values. Core says what to build, and a shell builds it.

mod argo;
mod build;
mod cache;
mod chart;
mod definition;
mod discovery;
mod flux;
mod generated;
mod kustomization;
mod leads;
mod substitution;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use build::TREE;
pub use build::{Build, BuildFailure, Builder, Content, Program};
pub(crate) use cache::{BuildCache, Builds};
pub(crate) use chart::ChartFolder;
pub use discovery::BuildOptions;
pub(crate) use discovery::{discover, may_define_target};
pub(crate) use generated::is_function;
pub(crate) use kustomization::{Kustomization, Resource};
pub(crate) use substitution::with_variables;

use crate::rules::not_checked::Obstacle;
use crate::store::node_ref::NodeRef;
use crate::store::selection::{CHART_FILE, KUSTOMIZATION_FILES};
use crate::store::{FileId, Store, StoredFile, paths};
use crate::unit::CheckOptions;

pub(crate) struct Target {
    /// What reports call it.
    pub name: String,
    /// The folder of its kustomization or chart, or else of its definition. The profile nearest to that governs it.
    pub folder: String,
    /// The Application, Kustomization, HelmRelease or entry of a profile that names it.
    pub definition: Option<NodeRef>,
    /// The position of the target that deploys its definition.
    pub parent: Option<usize>,
    pub recipe: Recipe,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Flux's `postBuild`.
    pub post_build: Option<NodeRef>,
    pub inputs: Inputs,
    /// The folders in which an ApplicationSet, or a kustomization that fails to build, may find what it deploys.
    pub reach: Vec<String>,
    /// `None` if no program is run for it.
    pub build: Option<Arc<Build>>,
    pub state: BuildState,
    /// The user has asked about something that it uses.
    pub is_named: bool,
    /// Another target stands for it.
    pub is_redundant: bool,
}

pub(crate) enum Recipe {
    /// A kustomization with what its definition adds, or one that Flux would write for a folder.
    Kustomize(Arc<Kustomization>),
    Helm(Release),
    /// Manifests that Argo CD applies as they are.
    Files(Vec<String>),
    /// What it deploys cannot be worked out.
    Unknown,
}

pub(crate) struct Release {
    pub chart: ChartSource,
    pub name: String,
    /// Each overrides those before it, and all override the chart's own.
    pub values: Vec<Values>,
    /// What Helm is told of the cluster.
    pub capabilities: Vec<String>,
}

pub(crate) enum ChartSource {
    Local(Arc<ChartFolder>),
    /// With Helm's options that say where it is.
    Remote {
        name: String,
        options: Vec<String>,
    },
}

#[derive(Clone)]
pub(crate) enum Values {
    File(String),
    /// A mapping, or a string with one in it.
    Inline(NodeRef),
    /// An item of Argo CD's `parameters`.
    Parameter(NodeRef),
}

impl Values {
    fn path(&self) -> Option<&str> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl Release {
    fn new(chart: ChartSource, name: String, values: Vec<Values>) -> Self {
        Self { chart, name, values, capabilities: Vec::new() }
    }
}

/// What a build reads.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    /// The files that are judged through the target.
    pub used: BTreeSet<String>,
    /// Where each file must be for the build, and where it is. A chart's template may read any file of the chart.
    pub copied: BTreeSet<(String, String)>,
    /// The Agents and Pipelines that it generates objects from. They are judged as they are written too.
    pub documents: BTreeSet<String>,
    /// The text that the build gets in place of a file's own.
    pub replaced: BTreeMap<String, Arc<str>>,
    /// The first thing that stands in the way of building, and where that is written.
    pub obstacle: Option<(Obstacle, Option<NodeRef>)>,
    /// The first reference to something that is not in the repository, but on a network.
    pub remote: Option<NodeRef>,
    /// The first reference to a file that is not there.
    pub missing: Option<NodeRef>,
    /// A kustomization that cannot be read, and so is not given to a builder.
    pub unreadable: Option<String>,
    pub inflates_charts: bool,
    /// Some kustomization does more than list files and give them a namespace.
    pub is_changed: bool,
}

pub(crate) enum BuildState {
    /// The user has not asked about it, and nothing else needs it.
    Skipped,
    NotBuilt(Obstacle, Option<NodeRef>),
    /// With the builder's message, which may hold secrets.
    Failed(String),
    Built(Output),
}

pub(crate) struct Output {
    /// What its builder printed, or else the files that it deploys as they are.
    pub files: Vec<Arc<StoredFile>>,
    pub documents: Vec<NodeRef>,
}

impl Output {
    /// The root of the document that starts at this offset of one of its files.
    pub fn document_at(&self, file: usize, start: usize) -> Option<&NodeRef> {
        let documents = if self.files.len() == 1 { &self.documents } else { self.files.get(file)?.roots() };
        documents.binary_search_by_key(&start, |root| root.document.range.start).ok().map(|index| &documents[index])
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.files.iter().map(|file| file.digest).eq(other.files.iter().map(|file| file.digest))
    }
}

impl Inputs {
    /// The files that are judged through the target, under whatever name.
    pub fn used_files(&self, store: &Store) -> impl Iterator<Item = FileId> {
        self.used.iter().filter_map(|path| Some(store.get(path)?.id))
    }

    fn add_file(&mut self, path: &str) {
        self.used.insert(path.into());
        self.copied.insert((path.into(), path.into()));
    }

    /// One file cannot be rendered under two profiles in one build.
    fn replace(&mut self, path: &str, text: Arc<str>) {
        if self.replaced.insert(path.into(), text.clone()).is_some_and(|earlier| earlier != text) {
            self.obstacle.get_or_insert((Obstacle::Plugin, None));
        }
    }

    fn block(&mut self, obstacle: Obstacle, at: &NodeRef) {
        self.obstacle.get_or_insert_with(|| (obstacle, Some(at.clone())));
    }

    fn include(&mut self, other: &Self) {
        self.used.extend(other.used.iter().cloned());
        self.copied.extend(other.copied.iter().cloned());
        self.documents.extend(other.documents.iter().cloned());
        other.replaced.iter().for_each(|(path, text)| self.replace(path, text.clone()));
        self.obstacle = self.obstacle.take().or_else(|| other.obstacle.clone());
        self.remote = self.remote.take().or_else(|| other.remote.clone());
        self.missing = self.missing.take().or_else(|| other.missing.clone());
        self.unreadable = self.unreadable.take().or_else(|| other.unreadable.clone());
        self.inflates_charts |= other.inflates_charts;
        self.is_changed |= other.is_changed;
    }
}

impl Target {
    fn new(folder: &str, recipe: Recipe) -> Self {
        let mut inputs = Inputs::default();
        match &recipe {
            Recipe::Kustomize(kustomization) => inputs.include(&kustomization.inputs),
            Recipe::Helm(release) => {
                if let ChartSource::Local(chart) = &release.chart {
                    inputs.include(&chart.inputs);
                }
                inputs.used.extend(release.values.iter().filter_map(Values::path).map(String::from));
            }
            Recipe::Files(files) => inputs.used.extend(files.iter().cloned()),
            Recipe::Unknown => {}
        }
        Self {
            name: String::new(),
            folder: folder.into(),
            definition: None,
            parent: None,
            recipe,
            namespace: None,
            post_build: None,
            inputs,
            reach: Vec::new(),
            build: None,
            state: BuildState::Skipped,
            is_named: false,
            is_redundant: false,
        }
    }

    /// One of which only the definition is known.
    fn unknown(folder: &str, obstacle: Obstacle, at: &NodeRef) -> Self {
        let mut target = Self::new(folder, Recipe::Unknown);
        target.inputs.block(obstacle, at);
        target
    }

    /// The file that makes its folder a kustomization or a chart.
    pub fn main_file(&self) -> Option<String> {
        match &self.recipe {
            Recipe::Kustomize(kustomization) => kustomization.main_file(),
            Recipe::Helm(Release { chart: ChartSource::Local(chart), .. }) => Some(chart.main_file()),
            _ => None,
        }
    }

    /// Whether it is a chart that nothing names, whose release's name, namespace and values are therefore guesses.
    pub fn is_guessed_release(&self) -> bool {
        self.definition.is_none() && matches!(self.recipe, Recipe::Helm(_))
    }

    /// Whether it is an entry of a profile's `targets`, and not an object of a deployer.
    pub fn is_in_profile(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.at("kind").is_none())
    }

    pub fn local_release(&self) -> Option<(&Release, &ChartFolder)> {
        match &self.recipe {
            Recipe::Helm(release @ Release { chart: ChartSource::Local(chart), .. }) => Some((release, chart)),
            _ => None,
        }
    }

    pub fn may_deploy(&self, other: &Self) -> bool {
        self.reach.iter().any(|folder| paths::below(&other.folder, folder).is_some())
    }

    /// Whether its output is the user's own files, so that a field needs no tracing.
    pub fn is_deployed_as_written(&self) -> bool {
        matches!(self.recipe, Recipe::Files(_))
    }

    /// Whether it is to be judged.
    pub fn is_wanted(&self) -> bool {
        self.is_named && !self.is_redundant
    }

    /// What its output is read with.
    pub fn options(&self, given: &CheckOptions) -> CheckOptions {
        CheckOptions { namespace: given.namespace.clone().or_else(|| self.default_namespace()), ..given.clone() }
    }

    /// The namespace of built objects that name none.
    fn default_namespace(&self) -> Option<String> {
        let Recipe::Kustomize(kustomization) = &self.recipe else { return self.namespace.clone() };
        self.namespace.clone().or_else(|| kustomization.namespace_of_charts().map(Into::into))
    }

    pub fn output(&self) -> Option<&Output> {
        if let BuildState::Built(output) = &self.state { Some(output) } else { None }
    }
}

/// Whether a file of this name makes its folder a chart or a kustomization.
fn is_marker(name: &str) -> bool {
    name == CHART_FILE || KUSTOMIZATION_FILES.contains(&name)
}
