//! An agent as the rules see it: a workload, with what is known of the objects around it.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::Deref;

use serde_json::Value;

use super::workload::SecretUse;
use super::{Config, ConfigEntry, ConfigMapUse, Lookup, Object, Resolver, Sharing, Variation, Workload, attribute};
use crate::k8s::Kind;
use crate::k8s::env::{self, Segment};
use crate::spec::field::ManifestPath;
use crate::spec::standard::{Attribute, OTEL_ATTRIBUTES, PORT, ROLE_ANNOTATION};
use crate::spec::{Names, Profile, Telemetry};
use crate::syntax::{Index, Node, Shape, variables};

pub(crate) struct AgentContext<'t> {
    workload: Workload<'t>,
    /// Only the rules on secrets and images apply.
    pub is_hook: bool,
    pub profile: &'t Profile,
    pub resolver: &'t dyn Resolver<'t>,
    /// The agent container's `env`. Of two entries with one name, the last counts.
    pub env: Index<'t>,
    pub secret_uses: Vec<SecretUse<'t>>,
    pub config: Config<'t>,
    pub service: Lookup<&'t Object<'t>>,
    /// Flagger's Canary, which makes the Service or takes it over.
    pub canary: Option<&'t Object<'t>>,
    pub account: Lookup<&'t Object<'t>>,
    pub(super) config_maps: OnceCell<Vec<ConfigMapUse<'t>>>,
    /// What [`find`](Self::find) has found. A diagnostic may stand in one of these too.
    looked_up: RefCell<Vec<&'t Object<'t>>>,
}

/// Tells agents from other workloads.
#[derive(Clone, Copy)]
pub(crate) struct Discovery<'t> {
    pub profile: &'t Profile,
    pub resolver: &'t dyn Resolver<'t>,
    /// Takes every workload for an agent.
    pub all: bool,
}

impl<'t> Deref for AgentContext<'t> {
    type Target = Workload<'t>;

    fn deref(&self) -> &Workload<'t> {
        &self.workload
    }
}

impl<'t> Discovery<'t> {
    /// `None` if the workload is no agent.
    pub fn agent(self, workload: Workload<'t>) -> Option<AgentContext<'t>> {
        self.agent_with(workload, None)
    }

    /// Likewise, with a Service that is about to replace the one that the resolver has.
    pub fn agent_with(self, workload: Workload<'t>, service: Option<&'t Object<'t>>) -> Option<AgentContext<'t>> {
        let (profile, resolver) = (self.profile.in_namespace(workload.object.namespace), self.resolver);
        let is_marked = self.is_marked(&workload);
        // A cluster is not asked for the ConfigMaps of every workload.
        if !is_marked && !resolver.is_listable() {
            return None;
        }
        let config = Config::of(&workload, resolver);
        if !is_marked && !config.maps().any(|map| map.root.get("data").get(&profile.names.self_url).is_written()) {
            return None;
        }
        let is_hook = workload.object.is_hook(profile);
        let mut agent = AgentContext {
            workload,
            is_hook,
            profile,
            resolver,
            env: Index::of(workload.container.get("env")),
            secret_uses: workload.secret_uses(),
            config,
            service: Lookup::Unknown,
            canary: None,
            account: Lookup::Unknown,
            config_maps: OnceCell::new(),
            looked_up: RefCell::default(),
        };
        if workload.kind.serves() && !is_hook {
            agent.service = service.map_or_else(|| self.service_of(&workload), Lookup::Found);
            agent.canary = resolver.canary_of(&workload);
            agent.looked_up.get_mut().extend(agent.canary);
        }
        if agent.has_right_account() && !is_hook {
            agent.account = self.beside(&workload, Kind::ServiceAccount, workload.service_account().text());
        }
        Some(agent)
    }

    /// Whether the workload itself shows that it is an agent.
    pub fn is_marked(self, workload: &Workload<'t>) -> bool {
        let profile = self.profile.in_namespace(workload.object.namespace);
        self.all
            || uses_platform(workload, profile)
            || (workload.object.is_governed(profile) && workload.is_labelled(profile))
    }

    fn service_of(self, workload: &Workload<'t>) -> Lookup<&'t Object<'t>> {
        match self.beside(workload, Kind::Service, workload.name) {
            Lookup::Found(service) => Lookup::Found(service),
            by_name => self.resolver.service_selecting(workload).found().map_or(by_name, Lookup::Found),
        }
    }

    fn beside(self, Workload { object, .. }: &Workload<'t>, kind: Kind, name: &str) -> Lookup<&'t Object<'t>> {
        if name.is_empty() { Lookup::Unknown } else { self.resolver.find(object, kind, object.namespace, name) }
    }
}

impl<'t> AgentContext<'t> {
    /// Another object in the agent's namespace.
    pub fn find(&self, kind: Kind, name: &str) -> Lookup<&'t Object<'t>> {
        let answer = self.resolver.find(self.object, kind, self.namespace(), name);
        self.looked_up.borrow_mut().extend(answer.found());
        answer
    }

    pub fn looked_up(&self) -> Vec<&'t Object<'t>> {
        self.looked_up.borrow().clone()
    }

    /// What the manifests say at the place of one of an Agent's fields.
    pub fn value_at(&self, place: ManifestPath) -> Option<String> {
        let node = match place {
            ManifestPath::Workload(path) => self.object.root.at(path),
            ManifestPath::Pod(path) => self.pod.at(path),
            ManifestPath::Container(path) => self.container.at(path),
            ManifestPath::Port => return self.port().map(|port| port.to_string()),
            ManifestPath::Attribute(which) if let Some(annotation) = self.annotated(which) => annotation,
            ManifestPath::Attribute(which) => {
                let list = self.expand(self.env.get(OTEL_ATTRIBUTES)?);
                return attribute(&list, which, &self.profile.names).map(Into::into);
            }
        };
        // A number is what kubectl makes of it: `010` is 8.
        node.present()
            .map(|node| if let Shape::Int(number) = node.shape() { number.to_string() } else { node.text().into() })
    }

    /// The pod annotation that stands in for an attribute on a platform with no telemetry.
    pub fn annotated(&self, which: Attribute) -> Option<Node<'t>> {
        let key = which.annotation().filter(|_| self.profile.telemetry == Telemetry::None)?;
        self.pod_annotations.get(key).present()
    }

    /// Whether it is an agent by its own word, and not just by using the platform's account or secrets.
    pub fn calls_itself_an_agent(&self) -> bool {
        (self.is_labelled(self.profile) && !self.profile.agent_selector.is_empty())
            || has_role(self, self.profile)
            || self.config.get(&self.profile.names.self_url).found().is_some()
    }

    /// Its own objects: the workload, its ConfigMaps, its Service and its ServiceAccount.
    pub fn objects(&self) -> Vec<&'t Object<'t>> {
        let mut objects = vec![self.object];
        for object in self.config.maps().chain(self.service.found()).chain(self.account.found()) {
            if !objects.iter().any(|known| std::ptr::eq(*known, object)) {
                objects.push(object);
            }
        }
        objects
    }

    pub fn namespace(&self) -> &'t str {
        self.object.namespace
    }

    /// The namespace as the workload writes it, for objects that are added beside it.
    pub fn declared_namespace(&self) -> Option<&'t str> {
        self.object.root.at("metadata.namespace").present().map(|namespace| namespace.text())
    }

    pub fn is_at_home(&self) -> bool {
        self.profile.is_home(self.namespace())
    }

    pub fn has_right_account(&self) -> bool {
        let account = self.service_account().text_or("default");
        let wanted = &self.profile.service_account;
        if self.is_at_home() || wanted.is_per_agent() {
            wanted.has(self.placeholders(), account)
        } else {
            account != "default"
        }
    }

    /// Whether no later `env` entry overrides this one.
    pub fn is_in_force(&self, entry: Node<'t>) -> bool {
        self.env.get(entry.name()).is_some_and(|last| last.is(&entry))
    }

    /// The value that the agent container gets for a variable, from `env` or else from its ConfigMaps.
    pub fn variable(&self, name: &str) -> Lookup<Node<'t>> {
        match self.env.get(name).map(|entry| entry.get("value")) {
            Some(value) if value.exists() && env::variables(value.text()).next().is_none() => Lookup::Found(value),
            Some(_) => Lookup::Unknown,
            None => self.config.get(name),
        }
    }

    /// Where a key that every agent needs is, or would have to be. `None` if that is unknown.
    pub fn config_entry(&self, key: &'t str) -> Option<ConfigEntry<'t>> {
        match self.config.get(key) {
            Lookup::Found(value) => Some(ConfigEntry::At(value)),
            Lookup::Unknown => None,
            Lookup::Absent => Some(match self.config.primary().and_then(|layer| layer.map.found()) {
                Some(map) => ConfigEntry::At(map.root.get("data").get(key)),
                None => ConfigEntry::OnlyPrefixed(self.container.get("envFrom")),
            }),
        }
    }

    /// A request or limit of the agent container. In a Pod, a missing request is its limit.
    pub fn resource(&self, side: &'t str, name: &'t str) -> Node<'t> {
        let [own, limit] = [side, "limits"].map(|side| self.container.get("resources").get(side).get(name));
        if self.kind == Kind::Pod && !own.exists() && limit.exists() { limit } else { own }
    }

    /// How a probe would best name the agent port.
    pub fn port_reference(&self) -> Option<Value> {
        let name = self.port_entry().map(|entry| entry.name()).filter(|name| !name.is_empty());
        name.map(Value::from).or(self.port().map(Value::from))
    }

    /// Where the agent port is stated.
    pub fn port_node(&self) -> Option<Node<'t>> {
        self.port_entry().map(|entry| entry.get("containerPort")).or_else(|| self.variable(PORT).found())
    }

    pub fn port(&self) -> Option<i64> {
        self.port_node()?.int().filter(|port| (1..=65535).contains(port))
    }

    /// Whether a port, given by number or name, is the agent port. `None` if that cannot be told.
    pub fn is_agent_port(&self, port: Node<'t>) -> Option<bool> {
        let number = match (port.int(), self.container.get("ports").named(port.text())) {
            (Some(number), _) => number,
            (None, Some(entry)) => entry.get("containerPort").int()?,
            (None, None) => return Some(false),
        };
        Some(number == self.port()?)
    }

    /// The value of an `env` entry as the kubelet would expand it. What cannot be known here becomes [`Self::UNKNOWN`].
    pub fn expand(&self, entry: Node<'t>) -> String {
        let value = self.known_part_of(entry.get("value").text());
        if !value.contains('$') {
            return value.into();
        }
        let mut expanded = String::new();
        for part in env::parts(&value) {
            match part {
                Segment::Text(text) => expanded += text,
                Segment::Variable(name) if self.is_defined_too_late(entry, name) => expanded.extend(["$(", name, ")"]),
                Segment::Variable(name) => {
                    // References may repeat a large value many times over, and a secret must not reach a message.
                    let may_be_used =
                        |text: &&str| expanded.len() + text.len() < 1 << 16 && crate::secrets::may_print(name, text);
                    let value = self.resolve(entry, name).filter(may_be_used);
                    expanded += &self.known_part_of(value.unwrap_or(Self::UNKNOWN));
                }
            }
        }
        expanded
    }

    pub const UNKNOWN: &'static str = "\0";

    /// In files, a pipeline's variable is unknown. In a cluster it is plain text.
    fn known_part_of(&self, text: &'t str) -> Cow<'t, str> {
        let is_in_files = cfg!(feature = "files") && self.resolver.is_listable() && self.object.may_await_pipeline;
        if is_in_files { variables::mark_unknown(text, Self::UNKNOWN) } else { text.into() }
    }

    /// The value of a `$(name)` in an `env` entry.
    fn resolve(&self, entry: Node<'t>, name: &str) -> Option<&'t str> {
        let Some(earlier) = self.env.before(entry, name) else { return Some(self.config.get(name).found()?.text()) };
        let field = earlier.at("valueFrom.fieldRef.fieldPath").text();
        let value = match field.strip_prefix("metadata.labels['").and_then(|rest| rest.strip_suffix("']")) {
            Some(label) => self.pod_labels.get(label),
            None if field == "metadata.namespace" => return Some(self.namespace()),
            None => earlier.get("value"),
        };
        value.present().map(|value| value.text()).filter(|text| !text.contains('$'))
    }

    /// Whether only a later entry sets `name`, so that the kubelet leaves `$(name)` in this one as it is written.
    pub fn is_defined_too_late(&self, entry: Node<'t>, name: &str) -> bool {
        self.env.get(name).is_some_and(|last| last.id() > entry.id())
            && self.env.before(entry, name).is_none()
            && (self.config.layers.is_empty() || self.config.get(name).is_absent())
            && !self.container.get("envFrom").items().any(|source| source.get("secretRef").exists())
    }

    /// How the workload and its ConfigMaps differ from one environment to another.
    fn variation(&self) -> Variation {
        let each = self.config.maps().chain([self.object]).map(|object| self.resolver.variation(object));
        each.fold(Variation::default(), |all, one| Variation {
            is_moved: all.is_moved || one.is_moved,
            has_alternative: all.has_alternative || one.has_alternative,
        })
    }

    /// Why a fix may not write this agent's name or namespace into its files.
    pub fn doubt_about_address(&self) -> Option<&'static str> {
        self.variation().doubt_about_address()
    }

    /// Why a fix may not decide where the agent container gets a variable from.
    pub fn doubt_about_variables(&self) -> Option<&'static str> {
        let doubt = "another ConfigMap of the same name may be what this workload gets in another environment";
        self.variation().has_alternative.then_some(doubt)
    }

    /// Why a fix may not have the workload name an object of the agent's own as `wanted`, in place of `present`.
    pub fn doubt_about_renaming(&self, kind: Kind, present: &str, wanted: &str) -> Option<&'static str> {
        let is_own = self.profile.names_of(kind).is_some_and(Names::is_per_agent);
        let is_at_hand = |name| self.resolver.is_listable() && self.find(kind, name).found().is_some();
        let reason = "the object that it names now is here and the other is not, so rename that object too";
        (is_own && is_at_hand(present) && !is_at_hand(wanted)).then_some(reason)
    }

    /// Who else uses the ConfigMap that holds `key`.
    pub fn sharing_of(&self, key: Node<'t>) -> Sharing {
        let map = self.config.maps().find(|map| map.root.contains(&key));
        map.map_or(Sharing::Unshared, |map| self.resolver.sharing(map))
    }
}

fn has_role(workload: &Workload<'_>, profile: &Profile) -> bool {
    let has_attribute = |container: Node<'_>| {
        let mut values = container.get("env").items().filter(|entry| entry.name() == OTEL_ATTRIBUTES);
        values.any(|entry| attribute(entry.get("value").text(), Attribute::Role, &profile.names).is_some())
    };
    workload.containers().any(has_attribute) || workload.pod_annotations.get(ROLE_ANNOTATION).exists()
}

fn uses_platform(workload: &Workload<'_>, profile: &Profile) -> bool {
    profile.service_account.contains(workload.service_account().text())
        || workload.secret_uses().iter().any(|used| profile.secret.contains(used.name.text()))
        || workload.secret_classes(profile).any(|class| profile.secret_provider_class.contains(class))
        || has_role(workload, profile)
}
