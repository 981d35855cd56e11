//! A Kubernetes object, and the resolver that finds its related objects.

use super::{Workload, flagger, without_hash};
use crate::k8s::Kind;
use crate::spec::standard::HOOKS;
use crate::spec::{API_VERSION, CustomKind, Naming, Profile};
use crate::syntax::{Node, Path};

/// Lists whose items are told apart by name rather than by position.
const NAMED_LISTS: [&str; 5] = ["containers", "initContainers", "ephemeralContainers", "env", "volumes"];

#[derive(Debug)]
pub(crate) struct Object<'t> {
    /// Means whatever the [`Resolver`] that made the object wants it to.
    pub id: usize,
    pub root: Node<'t>,
    pub kind: Option<Kind>,
    /// Set if it is a custom resource that is known to be a workload.
    pub custom_kind: Option<CustomKind<'t>>,
    /// The profile's.
    pub names: &'t Naming,
    pub group: &'t str,
    pub kind_name: &'t str,
    /// Its name or, lacking one, its `generateName`.
    pub name: &'t str,
    pub namespace: &'t str,
    /// Nothing gave a namespace, so it is taken to be the home namespace.
    pub namespace_assumed: bool,
    /// Where it is on disk, if it is.
    pub file: Option<&'t str>,
    /// It is not in a cluster yet, so a pipeline may still fill in its variables.
    pub may_await_pipeline: bool,
    /// Its file came without its folder, as a browser gives one.
    pub is_loose: bool,
}

impl<'t> Object<'t> {
    /// `namespace` applies if the object names none.
    pub fn new(
        root: Node<'t>,
        group: &'t str,
        kind_name: &'t str,
        namespace: Option<&'t str>,
        profile: &'t Profile,
    ) -> Self {
        let metadata = root.get("metadata");
        let namespace = metadata.get("namespace").text_or(namespace.unwrap_or_default());
        Self {
            id: 0,
            root,
            kind: Kind::identify(group, kind_name),
            custom_kind: profile.custom_kinds().find(|custom| (custom.group, custom.kind) == (group, kind_name)),
            names: &profile.names,
            group,
            kind_name,
            name: metadata.get("name").text_or(metadata.get("generateName").text()),
            namespace: if namespace.is_empty() { &profile.namespace } else { namespace },
            namespace_assumed: namespace.is_empty(),
            file: None,
            may_await_pipeline: false,
            is_loose: false,
        }
    }

    /// The way down to one of its fields, as findings give it.
    pub fn path_to(&self, node: Node<'_>) -> Path {
        node.path_from(&self.root, &NAMED_LISTS)
    }

    /// Whether it is a ConfigMap that is an agent's by what it holds or, with no gateway, by its labels, be its workload known or not.
    pub fn is_agent_config(&self, profile: &Profile) -> bool {
        if self.kind != Some(Kind::ConfigMap) {
            return false;
        }
        let holds = |key: &str| self.root.get("data").entry(key).is_some();
        let is_marked = || match profile.in_namespace(self.namespace).gateway() {
            Some(_) => holds(&self.names.registry_url),
            None => {
                !profile.agent_selector.is_empty()
                    && has_agent_labels(self.root.at("metadata.labels"), profile)
                    && self.names.agent_of_config_map(without_hash(self.name), self.namespace).is_some()
            }
        };
        (holds(&self.names.self_url) || (self.is_governed(profile) && is_marked())) && !self.is_exempt(profile)
    }

    /// The name by which a workload means it. An ExternalSecret goes by that of its Secret.
    pub fn answers_to(&self) -> &'t str {
        if self.kind == Some(Kind::ExternalSecret) {
            self.root.at("spec.target.name").text_or(self.name)
        } else {
            self.name
        }
    }

    /// The agent that a ConfigMap is named for. For any other object, its own name.
    pub fn agent_by_name(&self) -> &'t str {
        let is_config = self.kind == Some(Kind::ConfigMap);
        is_config.then(|| self.names.agent_of_config_map(self.name, self.namespace)).flatten().unwrap_or(self.name)
    }

    pub fn annotation(&self, key: &'t str) -> Node<'t> {
        self.root.at("metadata.annotations").get(key)
    }

    pub fn is_governed(&self, profile: &Profile) -> bool {
        !self.namespace_assumed && profile.governs(self.namespace)
    }

    /// Whether it is an Agent or a Pipeline.
    pub fn is_document(&self) -> bool {
        self.group == Kind::group_of(API_VERSION)
    }

    pub fn is_exempt(&self, profile: &Profile) -> bool {
        // A `generateName` that the name was not made from is only a claim.
        let prefix = self.root.at("metadata.generateName").text();
        let prefix = (!prefix.is_empty() && self.name.starts_with(prefix)).then_some(prefix);
        [self.name].into_iter().chain(prefix).any(|name| profile.exempts(self.kind_name, self.namespace, name))
    }

    /// Whether it is a Helm or Argo CD hook that only some of the rules apply to.
    pub fn is_hook(&self, profile: &Profile) -> bool {
        matches!(self.kind, Some(Kind::Job | Kind::Pod))
            && !profile.strict_hooks
            && HOOKS.iter().any(|key| !self.annotation(key).text().trim().is_empty())
    }

    /// The reference to its owner, if it says that a controller made it from another workload: as a Pod, ReplicaSet or Job, or
    /// as one of Flagger's copies.
    pub fn controller(&self) -> Option<Node<'t>> {
        let owner = controller_of(self.root)?;
        (self.kind.is_some_and(Kind::is_derived) || flagger::is_canary_reference(owner)).then_some(owner)
    }

    pub fn claims_controller(&self) -> bool {
        self.controller().is_some()
    }
}

/// The owner reference that names an object's controller, whatever the kinds of the two.
pub(crate) fn controller_of(root: Node<'_>) -> Option<Node<'_>> {
    root.at("metadata.ownerReferences").items().find(|owner| owner.get("controller").is_true())
}

pub(super) fn has_agent_labels(labels: Node<'_>, profile: &Profile) -> bool {
    profile.agent_selector.iter().all(|(key, value)| labels.entry(key).is_some_and(|label| label.text() == value))
}

/// The answer about a related object. Not knowing is never reported as absence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup<T> {
    Found(T),
    Absent,
    Unknown,
}

impl<T> Lookup<T> {
    pub fn found(self) -> Option<T> {
        if let Self::Found(value) = self { Some(value) } else { None }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// Where related objects come from: files, or a cluster.
pub(crate) trait Resolver<'t> {
    /// The object that `from` means by this kind, namespace and name.
    fn find(&self, from: &Object<'t>, kind: Kind, namespace: &str, name: &str) -> Lookup<&'t Object<'t>>;

    /// Whether every object can be seen at once. A cluster is only ever asked for one by name.
    fn is_listable(&self) -> bool {
        false
    }

    fn service_selecting(&self, _workload: &Workload<'t>) -> Lookup<&'t Object<'t>> {
        Lookup::Unknown
    }

    /// The Canary of Flagger's whose target the workload is.
    fn canary_of(&self, _workload: &Workload<'t>) -> Option<&'t Object<'t>> {
        None
    }

    /// An object beside `from` that has this name with something before or after it, as kustomize may give it.
    fn renamed(&self, _from: &Object<'t>, _kind: Kind, _name: &str) -> Option<&'t Object<'t>> {
        None
    }

    /// Who else uses a ConfigMap.
    fn sharing(&self, _map: &Object<'t>) -> Sharing {
        Sharing::WithOthers
    }

    /// How the object differs from one environment to another.
    fn variation(&self, _object: &Object<'t>) -> Variation {
        Variation::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// One container uses it, once.
    Unshared,
    /// It is the one ConfigMap of each of several agents.
    AmongAgents,
    WithOthers,
}

/// What is not known of an object as it is deployed. A fix that rests on that cannot be called safe.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variation {
    /// A kustomization gives it another namespace.
    pub is_moved: bool,
    /// It is a ConfigMap, and there is another of its name that no workload is known to load.
    pub has_alternative: bool,
}

impl Variation {
    pub fn doubt_about_address(self) -> Option<&'static str> {
        self.is_moved.then_some("a kustomization deploys this text in another namespace")
    }
}

/// Knows of no object.
pub(crate) struct NoResolver;

impl<'t> Resolver<'t> for NoResolver {
    fn find(&self, _: &Object<'t>, _: Kind, _: &str, _: &str) -> Lookup<&'t Object<'t>> {
        Lookup::Unknown
    }
}
