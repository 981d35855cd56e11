//! What a cluster answered: its objects, and why some resources could not be read.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::ApiResource;
use crate::k8s::{Kind, items};
use crate::model::{Discovery, NoResolver, Object, Workload, controller_of};
use crate::parallel::map_each;
use crate::spec::Profile;
use crate::syntax::{Node, Span, Tree, yaml};

/// The objects of a cluster at one time. It never holds a Secret.
///
/// An object that is not here is absent only if [`why_unread`](Self::why_unread) gives no reason. Lists of the whole cluster also
/// bring objects from outside the agents' [`namespaces`](Self::namespaces).
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) namespaces: Vec<String>,
    pub(super) readings: Vec<Reading>,
    /// By group and kind, and then by namespace and name.
    objects: BTreeMap<NamePair, BTreeMap<NamePair, LiveObject>>,
    /// Whatever has no reading was read in full.
    is_staged: bool,
    /// Something that may show an agent could not be listed in the whole cluster.
    pub(super) is_search_partial: bool,
}

type NamePair = (String, String);

/// One object as the API server has it, with its defaults and status.
#[derive(Debug)]
pub struct LiveObject {
    /// The items of a list do not state these two themselves.
    pub api_version: String,
    pub kind: String,
    tree: Tree<'static>,
    /// Of the JSON with which the tree's strings begin.
    length: usize,
}

/// What one request was for.
#[derive(Clone, Debug)]
pub(super) struct Coordinates {
    pub resource: ApiResource,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    /// `None` for a list.
    pub name: Option<String>,
}

#[derive(Debug)]
pub(super) struct Reading {
    pub at: Coordinates,
    /// `None` if it was read.
    pub why: Option<WhyUnread>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WhyUnread {
    Forbidden(Permission),
    /// The cluster does not serve the resource, so it has no such object.
    NotInstalled,
    /// With what went wrong.
    Unreachable(String),
    /// Secrets are never asked for.
    Secret,
    /// The plan did not have it.
    NotAsked,
}

/// What an account lacks, in the terms of an RBAC rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Permission {
    pub verb: &'static str,
    pub resource: String,
    pub group: String,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
}

/// A resource that is forbidden or unreachable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadGap<'s> {
    pub resource: &'s ApiResource,
    /// `None` for the whole cluster.
    pub namespace: Option<&'s str>,
    pub why: &'s WhyUnread,
}

impl Snapshot {
    /// For tests: a cluster that has exactly these objects, and serves every resource. The text is YAML or JSON, with documents or
    /// lists. The agents' namespaces are found as [`read`](super::read) finds them.
    ///
    /// # Errors
    /// The message of the first syntax error.
    pub fn from_text(text: &str, profile: &Profile) -> Result<Self, StagingError> {
        let namespaces = super::ReadPlan::new(profile, super::Purpose::Check, None).namespaces;
        let mut snapshot = Self { namespaces, is_staged: true, ..Self::default() };
        for piece in yaml::split(text) {
            let loaded = yaml::load(piece).map_err(|error| StagingError(error.message))?;
            for item in items(loaded.tree.root()).into_iter().filter(|item| item.kind != Kind::Secret.name()) {
                let json = item.root.to_json().to_string();
                LiveObject::parse(item.api_version, item.kind, &json).into_iter().for_each(|it| snapshot.insert(it));
            }
        }
        snapshot.add_namespaces_of_agents(profile);
        Ok(snapshot)
    }

    /// For tests: the same cluster, where a resource could not be read in any namespace.
    #[must_use]
    pub fn without(mut self, resource: &ApiResource, why: WhyUnread) -> Self {
        self.objects.remove(&key_of(resource));
        let at = Coordinates { resource: resource.clone(), namespace: None, name: None };
        self.readings.push(Reading { at, why: Some(why) });
        self
    }

    /// The agents' namespaces, sorted: those of the plan, whether they exist or not, and the others in which an agent was seen.
    pub fn namespaces(&self) -> &[String] {
        &self.namespaces
    }

    /// Whether the other namespaces were searched for agents.
    pub fn is_cluster_wide(&self) -> bool {
        !self.is_search_partial && self.why_unread(&ApiResource::DEPLOYMENTS, "").is_none()
    }

    /// Whether a namespace is known not to exist. If its Namespace was not read, it is enough that nothing at all is in it: every
    /// namespace has the ServiceAccount `default`.
    pub fn lacks_namespace(&self, namespace: &str) -> bool {
        let is_empty = || self.all().all(|object| object.namespace() != namespace);
        match self.get(&ApiResource::NAMESPACES, "", namespace) {
            Ok(found) => found.is_none() && is_empty(),
            Err(_) => self.why_unread(&ApiResource::SERVICE_ACCOUNTS, namespace).is_none() && is_empty(),
        }
    }

    /// Every object, by group, kind, namespace and name.
    pub fn all(&self) -> impl Iterator<Item = &LiveObject> {
        self.objects.values().flat_map(BTreeMap::values)
    }

    /// The objects of a resource, by namespace and name.
    pub fn objects<'s>(&'s self, resource: &ApiResource) -> impl Iterator<Item = &'s LiveObject> + use<'s> {
        self.objects.get(&key_of(resource)).into_iter().flat_map(BTreeMap::values)
    }

    /// Those in one namespace, by name. The others cost nothing.
    pub fn objects_in<'s>(
        &'s self,
        resource: &ApiResource,
        namespace: &str,
    ) -> impl Iterator<Item = &'s LiveObject> + use<'s> {
        let range = (namespace.to_owned(), String::new())..(format!("{namespace}\0"), String::new());
        let objects = self.objects.get(&key_of(resource)).map(|objects| objects.range(range));
        objects.into_iter().flatten().map(|(_, object)| object)
    }

    /// One object, or `None` if it is known to be absent. `namespace` is empty for a cluster-scoped one.
    ///
    /// # Errors
    /// Why the resource was not read there.
    pub fn get(&self, resource: &ApiResource, namespace: &str, name: &str) -> Result<Option<&LiveObject>, &WhyUnread> {
        match self.objects.get(&key_of(resource)).and_then(|objects| objects.get(&(namespace.into(), name.into()))) {
            Some(object) => Ok(Some(object)),
            None => self.reason(resource, namespace, Some(name)).map_or(Ok(None), Err),
        }
    }

    /// `None` if the resource was listed in this namespace. An empty one stands for the whole cluster.
    pub fn why_unread(&self, resource: &ApiResource, namespace: &str) -> Option<&WhyUnread> {
        self.reason(resource, namespace, None)
    }

    /// Whether every object of the resource in this namespace is at hand, as it is if the cluster does not have the resource.
    pub(crate) fn knows_all(&self, resource: &ApiResource, namespace: &str) -> bool {
        matches!(self.why_unread(resource, namespace), None | Some(WhyUnread::NotInstalled))
    }

    /// All that was asked for and is forbidden or unreachable. A forbidden list of the whole cluster is not among them if each of
    /// the agents' namespaces was asked in its place.
    pub fn gaps(&self) -> Vec<ReadGap<'_>> {
        let mut gaps = Vec::new();
        for Reading { at, why } in &self.readings {
            let Some(why @ (WhyUnread::Forbidden(_) | WhyUnread::Unreachable(_))) = why else { continue };
            let was_asked_about = |namespace: &String| {
                let mut others = self.readings.iter().map(|other| &other.at);
                others.any(|other| other.resource == at.resource && other.only_namespace() == Some(namespace))
            };
            let is_made_up_for = if at.namespace.is_none() && at.name.is_none() {
                self.namespaces.iter().all(was_asked_about)
            } else {
                self.reason(&at.resource, at.namespace.as_deref().unwrap_or_default(), at.name.as_deref()).is_none()
            };
            let namespace = at.namespace.as_deref().or(at.only_namespace());
            let gap = ReadGap { resource: &at.resource, namespace, why };
            if !is_made_up_for && !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
        gaps
    }

    fn reason(&self, resource: &ApiResource, namespace: &str, name: Option<&str>) -> Option<&WhyUnread> {
        if resource.is_secrets() {
            return Some(&WhyUnread::Secret);
        }
        let mut narrowest = (!self.is_staged).then_some(&WhyUnread::NotAsked);
        // A narrower request is made after the wider one.
        for reading in self.readings.iter().filter(|reading| reading.at.covers(resource, namespace, name)) {
            narrowest = Some(reading.why.as_ref()?);
        }
        narrowest
    }

    /// `body` is a list or, if a name was asked for, one object.
    pub(super) fn add_answer(&mut self, at: &Coordinates, version: &str, body: &str) -> Result<(), WhyUnread> {
        #[derive(Deserialize)]
        struct ListBody<'b> {
            #[serde(borrow)]
            items: Vec<&'b RawValue>,
        }
        let malformed = || WhyUnread::Unreachable("the answer is not the JSON of an API server".into());
        let texts = if at.name.is_some() {
            vec![body]
        } else {
            let list: ListBody<'_> = serde_json::from_str(body).map_err(|_| malformed())?;
            list.items.into_iter().map(RawValue::get).collect()
        };
        let api_version = at.resource.api_version(version);
        for object in map_each(texts, |json| LiveObject::parse(&api_version, &at.resource.kind, json)) {
            self.insert(object.ok_or_else(malformed)?);
        }
        Ok(())
    }

    fn insert(&mut self, object: LiveObject) {
        let of_kind = self.objects.entry((object.group().into(), object.kind.clone())).or_default();
        of_kind.insert((object.namespace().into(), object.name().into()), object);
    }

    pub(super) fn add_namespaces_of_agents(&mut self, profile: &Profile) {
        let marks_agent = |live: &&LiveObject| {
            let object = live.object(profile);
            let discovery = Discovery { profile, resolver: &NoResolver, all: false };
            let is_agent = Workload::of(&object).is_some_and(|workload| discovery.is_marked(&workload));
            (is_agent && !object.is_exempt(profile)) || object.is_agent_config(profile)
        };
        let others = self.all().filter(|live| !self.namespaces.iter().any(|known| known == live.namespace()));
        let found: Vec<_> = others.filter(marks_agent).map(|live| live.namespace().to_owned()).collect();
        self.namespaces.extend(found.into_iter().filter(|namespace| !namespace.is_empty()));
        self.namespaces.sort_unstable();
        self.namespaces.dedup();
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StagingError(String);

fn key_of(resource: &ApiResource) -> NamePair {
    (resource.group.to_string(), resource.kind.to_string())
}

impl LiveObject {
    fn parse(api_version: &str, kind: &str, json: &str) -> Option<Self> {
        let tree = Tree::from_json(json.as_bytes()).ok()?.into_owned();
        Some(Self { api_version: api_version.into(), kind: kind.into(), tree, length: json.len() })
    }

    pub fn group(&self) -> &str {
        Kind::group_of(&self.api_version)
    }

    pub fn name(&self) -> &str {
        self.root().get("metadata").name()
    }

    /// Empty if it is cluster-scoped.
    pub fn namespace(&self) -> &str {
        self.root().at("metadata.namespace").text()
    }

    /// All of it but `metadata.managedFields`.
    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root()
    }

    /// As the model sees it, for [`Workload::of`].
    pub(crate) fn object<'t>(&'t self, profile: &'t Profile) -> Object<'t> {
        Object::new(self.root(), self.group(), &self.kind, None, profile)
    }

    pub(crate) fn controller(&self) -> Option<Node<'_>> {
        controller_of(self.root())
    }

    /// The names of the ConfigMaps that its pods use.
    pub(crate) fn config_map_names(&self) -> impl Iterator<Item = &str> {
        let is_reference = |node: &Node<'_>| matches!(node.key(), "configMap" | "configMapRef" | "configMapKeyRef");
        self.root().get("spec").descendants().filter(is_reference).map(|reference| reference.name())
    }

    /// The entries of `metadata.managedFields`. They are parsed on each call.
    pub fn managed_fields(&self) -> Vec<Value> {
        let mut whole: Value = serde_json::from_str(self.tree.string(Span::new(0, self.length))).unwrap_or_default();
        match whole.pointer_mut("/metadata/managedFields").map(Value::take) {
            Some(Value::Array(entries)) => entries,
            _ => Vec::new(),
        }
    }
}

impl Coordinates {
    fn covers(&self, resource: &ApiResource, namespace: &str, name: Option<&str>) -> bool {
        self.resource == *resource
            && self.namespace.as_ref().is_none_or(|own| own == namespace)
            && self.name.as_deref().is_none_or(|own| Some(own) == name)
    }

    /// The namespace of a list, or the name of a Namespace.
    fn only_namespace(&self) -> Option<&str> {
        if self.resource == ApiResource::NAMESPACES {
            self.name.as_deref()
        } else {
            self.namespace.as_deref().filter(|_| self.name.is_none())
        }
    }

    pub fn permission(&self) -> Permission {
        Permission {
            verb: if self.name.is_some() { "get" } else { "list" },
            resource: self.resource.plural.to_string(),
            group: self.resource.group.to_string(),
            namespace: self.namespace.as_deref().or(self.only_namespace()).map(String::from),
        }
    }
}

/// Such as "list deployments.apps in namespace `agents`".
impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { verb, resource, group, namespace } = self;
        write!(f, "{verb} {resource}{}{group}", if group.is_empty() { "" } else { "." })?;
        match namespace {
            Some(namespace) => write!(f, " in namespace `{namespace}`"),
            None => f.write_str(" in the whole cluster"),
        }
    }
}

/// A clause that can follow "was not read: ".
impl fmt::Display for WhyUnread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forbidden(permission) => write!(f, "the account may not {permission}"),
            Self::NotInstalled => f.write_str("the cluster does not have that resource"),
            Self::Unreachable(cause) => write!(f, "the request failed: {cause}"),
            Self::Secret => f.write_str("plimsoll never reads Secrets"),
            Self::NotAsked => f.write_str("it was not asked for"),
        }
    }
}

impl fmt::Display for ReadGap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} objects were not read: {}", self.resource.kind, self.why)
    }
}
