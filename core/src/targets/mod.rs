//! What gets deployed: kustomizations, and charts with their values. Core says what to build, and a shell builds it.

mod argo;
mod build;
mod cache;
mod candidates;
mod chart;
mod cluster;
pub(crate) mod comparing;
mod connections;
mod definition;
mod discovery;
mod duplicates;
mod fields;
mod flux;
mod generated;
mod globs;
mod go_template;
mod helmfile;
mod implied;
mod inputs;
mod kustomization;
mod leads;
mod loans;
mod lookups;
mod outcome;
mod peers;
mod release;
mod repositories;
mod scripts;
mod search;
pub(crate) mod skaffold;
mod skipping;
mod substitution;
mod terms;

use std::sync::Arc;

pub(crate) use build::TREE;
pub use build::{Build, BuildFailure, Builder, Content, Program};
pub(crate) use cache::{BuildCache, Builds};
pub(crate) use chart::ChartFolder;
pub(crate) use definition::references;
pub use discovery::BuildOptions;
pub(crate) use discovery::{discover, may_define_target};
pub(crate) use duplicates::ancestors;
pub use fields::field_tables;
pub(crate) use flux::PostBuild;
pub(crate) use generated::is_function;
use inputs::{Halt, Inputs};
pub(crate) use kustomization::{Kustomization, Resource};
use loans::Loan;
use release::{Capabilities, Parameter, SetOption};
pub(crate) use release::{ChartSource, Release, Values};
pub(crate) use substitution::with_variables;
pub(crate) use terms::ConnectionTerm;

use crate::rules::not_checked::Obstacle;
use crate::store::node_ref::NodeRef;
use crate::store::selection::{CHART_FILE, KUSTOMIZATION_FILES};
use crate::store::{Role, Store, StoredFile, paths};
use crate::unit::{CheckOptions, Member};

/// Stands for one target in every revision of a repository. Targets that nothing but their settings tell apart share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TargetId(u64);

/// Says which targets a change does not reach. They are left out of the verdict, and built only for another's sake.
pub(crate) type IsUnchanged = dyn Fn(TargetId) -> bool + Send + Sync;

pub(crate) struct Target {
    pub id: TargetId,
    /// What reports call it.
    pub name: String,
    /// The folder of its kustomization or chart, or else of its definition. The profile nearest to that governs it.
    pub folder: String,
    /// The Application, Kustomization, HelmRelease or entry of a profile that names it.
    pub definition: Option<NodeRef>,
    /// The part of that which is about this target alone, such as one Application of an ApplicationSet.
    pub own_definition: Option<NodeRef>,
    /// The position of the target that deploys its definition.
    pub parent: Option<usize>,
    pub recipe: Recipe,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Names that stand for the clusters that it is deployed to. Empty if no deployer says.
    clusters: Vec<String>,
    pub post_build: Option<PostBuild>,
    /// The labels and annotations that Flux puts on every object.
    pub common_metadata: Option<NodeRef>,
    pub inputs: Inputs,
    /// The folders in which an ApplicationSet, or a kustomization that fails to build, may find what it deploys.
    pub reach: Vec<String>,
    /// `None` if no program is run for it.
    pub build: Option<Arc<Build>>,
    pub state: BuildState,
    /// The objects of other targets that its own refer to.
    borrowed: Vec<Loan>,
    /// Those of its objects that are judged with a workload of another target.
    lent: Vec<NodeRef>,
    /// The user has named its very folder, so it is built even where another target includes it.
    is_asked_for: bool,
    is_excluded: bool,
    /// Skaffold or a script defines it. That says one way in which its chart is deployed, and there may be others.
    pub is_partial_account: bool,
    /// The user has asked about something that it uses.
    pub is_named: bool,
    /// Another target stands for it.
    pub is_redundant: bool,
    /// The user has asked only about a change, and that does not reach it.
    pub is_unchanged: bool,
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

pub(crate) enum BuildState {
    /// The user has not asked about it, and nothing else needs it.
    Unasked,
    /// Its inputs show that it holds no agent.
    RuledOut,
    NotBuilt(Obstacle, Option<NodeRef>),
    /// With the builder's message, which may hold secrets.
    Failed(String),
    Built(Output),
}

pub(crate) struct Output {
    /// What its builder printed, or else the files that it deploys as they are.
    pub files: Vec<Arc<StoredFile>>,
    pub documents: Vec<NodeRef>,
    /// The variables that Flux had no value for.
    pub emptied: Vec<String>,
}

impl Output {
    /// The root of the document that starts at this offset of one of its files.
    fn document_at(&self, file: usize, start: usize) -> Option<&NodeRef> {
        let documents = if self.files.len() == 1 { &self.documents } else { self.files.get(file)?.roots() };
        documents.binary_search_by_key(&start, |root| root.document.range.start).ok().map(|index| &documents[index])
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.files.iter().map(|file| file.digest).eq(other.files.iter().map(|file| file.digest))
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
            id: TargetId::default(),
            name: String::new(),
            folder: folder.into(),
            definition: None,
            own_definition: None,
            clusters: Vec::new(),
            borrowed: Vec::new(),
            lent: Vec::new(),
            is_asked_for: false,
            is_excluded: false,
            is_partial_account: false,
            parent: None,
            recipe,
            namespace: None,
            post_build: None,
            common_metadata: None,
            inputs,
            reach: Vec::new(),
            build: None,
            state: BuildState::Unasked,
            is_named: false,
            is_redundant: false,
            is_unchanged: false,
        }
    }

    /// One of which only the definition is known.
    fn halted(folder: &str, halt: Halt) -> Self {
        let mut target = Self::new(folder, Recipe::Unknown);
        target.inputs.halt(halt);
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

    /// Whether its chart may well be deployed with other values too.
    fn is_one_of_several(&self) -> bool {
        self.is_guessed_release() || self.is_partial_account
    }

    /// Whether the two are sources of one Application.
    fn is_beside(&self, other: &Self) -> bool {
        self.own_definition.as_ref().zip(other.own_definition.as_ref()).is_some_and(|(own, other)| own.is(other))
    }

    /// Whether it could be built, and has not been.
    fn is_passed_over(&self) -> bool {
        matches!(self.state, BuildState::Unasked | BuildState::RuledOut)
    }

    pub fn mentions(&self, store: &Store, words: &[&str]) -> bool {
        let mut files = self.inputs.used.iter().filter_map(|path| store.get(path));
        !words.is_empty() && files.any(|file| words.iter().any(|word| file.source.text.contains(word)))
    }

    /// Whether it may deploy an object of a kind that is written with one of these words. A packed chart may deploy any.
    fn may_have_kind(&self, store: &Store, words: &[&str]) -> bool {
        let mut files = self.inputs.used.iter().filter_map(|path| store.get(path));
        words.is_empty()
            || self.has_unseen_part()
            || files.any(|file| words.iter().any(|word| has_name(&file.source.text, word)))
    }

    /// All that goes into it and is in none of its files, as lines of `key: value`.
    pub fn given_text(&self) -> String {
        let values = self.given_values().iter().filter_map(|values| match values {
            Values::Inline(site) | Values::Parameter(Parameter { site, .. }) => Some(site),
            _ => None,
        });
        let variables = self.post_build.iter().flat_map(|post_build| post_build.variables.values().flatten());
        let sites = values.chain(variables).chain(self.nearest_definition());
        let nodes = sites.flat_map(|site| site.node().descendants().chain([site.node()]));
        let namespace = self.namespace.iter().flat_map(|namespace| ["namespace: ", namespace]);
        nodes.flat_map(|node| [node.key(), ": ", node.text(), "\n"]).chain(namespace).collect()
    }

    /// The files of its unit: its output, and then each object that it borrows.
    pub fn members(&self) -> Vec<Member> {
        let own = self.output().into_iter().flat_map(|output| &output.files).map(|file| (file, Role::Named));
        let all = own.chain(self.borrowed.iter().map(|loan| (&loan.file, loan.role)));
        all.map(|(file, role)| Member { file: file.clone(), role }).collect()
    }

    /// The root of the document that starts at this offset of a member.
    pub fn document_at(&self, member: usize, start: usize) -> Option<&NodeRef> {
        self.loan_at(member).map(|loan| &loan.object).or_else(|| self.output()?.document_at(member, start))
    }

    fn loan_at(&self, member: usize) -> Option<&Loan> {
        self.borrowed.get(member.checked_sub(self.output()?.files.len())?)
    }

    pub fn is_borrowed(&self, member: usize) -> bool {
        self.loan_at(member).is_some()
    }

    /// Such a policy is here only for what it does to this target's agents. Its own target answers for the rest.
    pub fn is_borrowed_policy(&self, member: usize) -> bool {
        self.loan_at(member).is_some_and(Loan::is_policy)
    }

    /// Whether another target's unit answers for a document of this one's.
    pub fn is_judged_elsewhere(&self, member: usize, start: usize) -> bool {
        match self.loan_at(member) {
            Some(loan) => loan.role == Role::Context,
            None => self.document_at(member, start).is_some_and(|root| self.lent.iter().any(|lent| lent.is(root))),
        }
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

    pub fn given_values(&self) -> &[Values] {
        if let Recipe::Helm(release) = &self.recipe { &release.values } else { &[] }
    }

    /// The values of its chart, if that is local, with the last word first.
    pub fn chart_values(&self, store: &Store) -> Vec<NodeRef> {
        let Some((release, chart)) = self.local_release() else { return Vec::new() };
        let given = release.values.iter().rev().filter_map(|values| values.root(store));
        given.chain(store.root(&chart.defaults())).collect()
    }

    pub fn may_deploy(&self, other: &Self) -> bool {
        self.reach.iter().any(|folder| paths::below(&other.folder, folder).is_some())
    }

    /// Whether its output is the user's own files, so that a field needs no tracing.
    pub fn is_deployed_as_written(&self) -> bool {
        matches!(self.recipe, Recipe::Files(_))
    }

    /// The part of its definition that is about it alone, or else the whole.
    pub fn nearest_definition(&self) -> Option<&NodeRef> {
        self.own_definition.as_ref().or(self.definition.as_ref())
    }

    /// Whether a part of it is in an archive or on a network, so that its files do not show all that it makes.
    pub fn has_unseen_part(&self) -> bool {
        self.inputs.remote.is_some() || self.inputs.copied.iter().any(|(_, path)| path.ends_with(".tgz"))
    }

    /// Whether the user's paths take it in, be it reached by a change or not.
    pub fn is_in_scope(&self) -> bool {
        self.is_named && !self.is_redundant
    }

    /// Whether it is to be judged.
    pub fn is_wanted(&self) -> bool {
        self.is_in_scope() && !self.is_unchanged
    }

    /// What its output is read with.
    pub fn options(&self, given: &CheckOptions) -> CheckOptions {
        let (own, users) = (self.default_namespace(), given.namespace.clone());
        let namespace = if given.targets_keep_namespace { own.or(users) } else { users.or(own) };
        CheckOptions { namespace, ..given.clone() }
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

/// Whether a name stands in a text by itself, and not as a part of a longer name, a host or a path.
fn has_name(text: &str, name: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || "-._/".contains(c);
    let stands_alone = |at: usize| !text[..at].ends_with(goes_on) && !text[at + name.len()..].starts_with(goes_on);
    !name.is_empty() && memchr::memmem::find_iter(text.as_bytes(), name).any(stands_alone)
}

/// Whether a file of this name makes its folder a chart or a kustomization.
fn is_marker(name: &str) -> bool {
    name == CHART_FILE || KUSTOMIZATION_FILES.contains(&name)
}
