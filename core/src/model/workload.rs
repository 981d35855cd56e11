//! One view of every kind of workload, as the API server would default them.

use super::object::has_agent_labels;
use super::{Object, without_hash};
use crate::k8s::{Kind, names};
use crate::spec::standard::{CONTAINER_NAMES, OTEL_SERVICE_NAME, PORT_NAME};
use crate::spec::{Language, Placeholders, Profile};
use crate::syntax::{Node, Shape};

const OTHER_LISTS: [&str; 2] = ["initContainers", "ephemeralContainers"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload<'t> {
    pub object: &'t Object<'t>,
    /// Its own kind or, for a custom resource, the built-in one that it is judged like.
    pub kind: Kind,
    /// The standard's `<name>`.
    pub name: &'t str,
    pub pod_metadata: Node<'t>,
    pub pod_labels: Node<'t>,
    pub pod_annotations: Node<'t>,
    /// The pod's `spec`.
    pub pod: Node<'t>,
    /// The agent container.
    pub container: Node<'t>,
    /// It has no other container of any kind, as most have not.
    is_alone: bool,
}

/// A place where a pod names a Secret.
pub(crate) struct SecretUse<'t> {
    pub name: Node<'t>,
    /// The reference itself, with its `key` or `items`.
    pub reference: Node<'t>,
}

impl<'t> Workload<'t> {
    pub const POD_NAME: &'static str = "statefulset.kubernetes.io/pod-name";
    const POD_INDEX: &'static str = "apps.kubernetes.io/pod-index";
    const ROLLOUT_HASH: &'static str = "rollouts-pod-template-hash";
    /// The labels that controllers put on pods, and that a Service may select.
    pub const GIVEN_LABELS: [&'static str; 3] = [Self::POD_NAME, Self::POD_INDEX, Self::ROLLOUT_HASH];

    /// `None` for other kinds, and for a workload with no container, of which only `schema` has something to say.
    pub fn of(object: &'t Object<'t>) -> Option<Self> {
        if let Some(custom) = object.custom_kind {
            let like = if custom.serves { Kind::Deployment } else { Kind::CronJob };
            return Self::with_template(object, like, object.root.at(custom.template));
        }
        let kind = object.kind.filter(|kind| kind.is_workload())?;
        Self::with_template(object, kind, kind.template_path().map_or(object.root, |path| object.root.at(path)))
    }

    /// Also finds what looks like a pod in an object of an unknown kind. That is a guess, and so never judged.
    pub fn of_any_kind(object: &'t Object<'t>) -> Option<Self> {
        if object.kind.is_some() {
            return Self::of(object);
        }
        let has_containers = |node: &Node<'_>| node.get("containers").items().any(|item| item.get("image").exists());
        Self::of(object).or_else(|| {
            let pod = object.root.descendants().find(has_containers)?;
            Self::with_pod(object, Kind::Deployment, pod.parent().get("metadata"), pod)
        })
    }

    fn with_template(object: &'t Object<'t>, kind: Kind, template: Node<'t>) -> Option<Self> {
        Self::with_pod(object, kind, template.get("metadata"), template.get("spec"))
    }

    fn with_pod(object: &'t Object<'t>, kind: Kind, metadata: Node<'t>, pod: Node<'t>) -> Option<Self> {
        let (pod_labels, pod_annotations) = (metadata.get("labels"), metadata.get("annotations"));
        // A `generateName` usually ends in a hyphen, which no label, container or host may.
        let own_name = object.name.trim_end_matches('-');
        let containers = pod.get("containers");
        let name = match pod_labels.get(&object.names.app_label).text() {
            _ if !kind.is_derived() => own_name,
            "" if object.may_await_pipeline => own_name,
            "" => name_of_source(object, containers).unwrap_or(own_name),
            label => label,
        };
        let named = |name: &str| containers.named(name).filter(|_| !name.is_empty());
        let first_in = |key| named(pod_annotations.get(key).text().split(',').next().unwrap_or_default().trim());
        let container = named(name)
            .or_else(|| first_in(CONTAINER_NAMES))
            .or_else(|| Language::ALL.iter().find_map(|language| first_in(language.container_names())))
            .or_else(|| containers.items().find(|container| container.get("ports").named(PORT_NAME).is_some()))
            .or_else(|| containers.items().find(|container| container.shape() == Shape::Map))?;
        let is_alone = containers.items().count() == 1 && OTHER_LISTS.iter().all(|list| pod.entry(list).is_none());
        Some(Self { object, kind, name, pod_metadata: metadata, pod_labels, pod_annotations, pod, container, is_alone })
    }

    /// The workload's own labels. A Job or ReplicationController with none is given its template's.
    pub fn labels(&self) -> Node<'t> {
        let own = self.object.root.at("metadata.labels");
        if own.is_empty() && matches!(self.kind, Kind::Job | Kind::ReplicationController) {
            self.pod_labels
        } else {
            own
        }
    }

    /// Whether it or its pods have the profile's `agentSelector`. Every workload has an empty one.
    pub fn is_labelled(&self, profile: &Profile) -> bool {
        [self.labels(), self.pod_labels].iter().any(|labels| has_agent_labels(*labels, profile))
    }

    /// The label that holds the agent's name, among these.
    pub fn app_label(&self, labels: Node<'t>) -> Node<'t> {
        labels.get(&self.object.names.app_label)
    }

    pub fn placeholders(&self) -> Placeholders<'t> {
        let app = self.app_label(self.pod_labels).text_or(self.name);
        Placeholders { name: self.name, app, namespace: self.object.namespace }
    }

    pub fn service_account(&self) -> Node<'t> {
        let (current, deprecated) = (self.pod.get("serviceAccountName"), self.pod.get("serviceAccount"));
        if current.is_empty() && !deprecated.is_empty() { deprecated } else { current }
    }

    /// Sidecars, init containers and ephemeral containers too.
    pub fn containers(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let lists = (!self.is_alone).then(|| self.container_lists().map(|list| list.items()));
        self.is_alone.then_some(self.container).into_iter().chain(lists.into_iter().flatten().flatten())
    }

    pub fn container_lists(&self) -> [Node<'t>; 3] {
        ["containers", OTHER_LISTS[0], OTHER_LISTS[1]].map(|list| self.pod.get(list))
    }

    /// The entry of the agent container's `ports` that is the agent port.
    pub fn port_entry(&self) -> Option<Node<'t>> {
        let ports = self.container.get("ports");
        ports.named(PORT_NAME).or_else(|| ports.items().next())
    }

    /// The annotations that ask for instrumentation, each with its language.
    pub fn injections(&self) -> impl Iterator<Item = (Language, Node<'t>)> + Clone + use<'t> {
        self.pod_annotations.entries().filter_map(|entry| Some((Language::of_annotation(entry.key())?, entry)))
    }

    /// The volumes of the profile's CSI driver, if it has one.
    pub fn secret_volumes<'p>(&self, profile: &'p Profile) -> impl Iterator<Item = Node<'t>> + use<'t, 'p> {
        let driver = profile.csi_driver();
        self.pod.get("volumes").items().filter(move |volume| Some(volume.at("csi.driver").text()) == driver)
    }

    /// The SecretProviderClass of each of those.
    pub fn secret_classes<'p>(&self, profile: &'p Profile) -> impl Iterator<Item = &'t str> + use<'t, 'p> {
        self.secret_volumes(profile).map(|volume| volume.at("csi.volumeAttributes.secretProviderClass").text())
    }

    pub fn secret_uses(&self) -> Vec<SecretUse<'t>> {
        let mut uses = Vec::new();
        self.references(["secretKeyRef", "secretRef", "secret"], &mut |reference| {
            let is_volume = reference.parent().parent().key() == "volumes";
            uses.push(SecretUse { name: reference.get(if is_volume { "secretName" } else { "name" }), reference });
        });
        uses
    }

    /// Each place where the pod uses a ConfigMap: a `configMapKeyRef`, a `configMapRef`, or a volume's `configMap`.
    pub fn config_map_uses(&self) -> Vec<Node<'t>> {
        let mut uses = Vec::new();
        self.references(["configMapKeyRef", "configMapRef", "configMap"], &mut |reference| uses.push(reference));
        uses
    }

    /// Visits what stands under the given keys in every `env` entry, `envFrom` entry, and volume or projected source.
    fn references(&self, [env, env_from, volume]: [&'t str; 3], visit: &mut dyn FnMut(Node<'t>)) {
        let mut look_in = |holder: Node<'t>, key| holder.get(key).present().map_or((), &mut *visit);
        for container in self.containers() {
            let sources = container.get("env").items().filter_map(|entry| entry.get("valueFrom").present());
            sources.for_each(|source| look_in(source, env));
            container.get("envFrom").items().for_each(|source| look_in(source, env_from));
        }
        for source in self.pod.get("volumes").items() {
            look_in(source, volume);
            source.at("projected.sources").items().for_each(|source| look_in(source, volume));
        }
    }

    /// Whether a Service's selector picks this workload's pods.
    pub fn is_selected_by(&self, service: &Object<'t>) -> bool {
        let selector = service.root.at("spec.selector");
        !selector.is_empty() && selector.entries().all(|wanted| self.has_label(wanted))
    }

    /// Whether a label selector, with `matchLabels` and `matchExpressions`, picks this workload's pods.
    pub fn matches(&self, selector: Node<'t>) -> bool {
        let meets = |requirement: Node<'t>| {
            let label = self.pod_labels.get(requirement.get("key").text());
            let is_listed =
                label.is_written() && requirement.get("values").items().any(|value| value.text() == label.text());
            match requirement.get("operator").text() {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => label.is_written(),
                "DoesNotExist" => !label.is_written(),
                // An unknown operator is the schema's business.
                _ => true,
            }
        };
        selector.get("matchLabels").entries().all(|wanted| self.has_label(wanted))
            && selector.get("matchExpressions").items().all(meets)
    }

    pub fn has_label(&self, wanted: Node<'t>) -> bool {
        let label = self.pod_labels.get(wanted.key());
        if label.is_written() {
            label.text() == wanted.text()
        } else {
            self.is_given_label(wanted.key(), wanted.text())
        }
    }

    /// Whether its controller puts this label on a pod.
    fn is_given_label(&self, key: &str, value: &str) -> bool {
        match (self.object.kind_name, key) {
            ("StatefulSet", Self::POD_NAME) => {
                value.rsplit_once('-').is_some_and(|(set, ordinal)| set == self.name && self.has_ordinal(ordinal))
            }
            ("StatefulSet", Self::POD_INDEX) => self.has_ordinal(value),
            // Argo Rollouts adds it to the selectors of a Rollout's Services.
            ("Rollout", Self::ROLLOUT_HASH) => true,
            _ => false,
        }
    }

    /// With no `replicas`, an autoscaler may ask for any number. A stopped StatefulSet will have its first pod again.
    fn has_ordinal(&self, text: &str) -> bool {
        let spec = self.object.root.get("spec");
        let first = spec.at("ordinals.start").int().unwrap_or(0);
        let end = spec.get("replicas").int().map_or(i64::MAX, |replicas| first.saturating_add(replicas.max(1)));
        text.parse::<i64>().is_ok_and(|ordinal| (first..end).contains(&ordinal) && ordinal.to_string() == text)
    }
}

/// In a cluster, what a controller or kubectl has made from an agent has a name of its own. This is the agent's.
///
/// Whoever may create the object could as well choose that name with a label, so this trusts nobody.
fn name_of_source<'t>(object: &Object<'t>, containers: Node<'t>) -> Option<&'t str> {
    if object.kind != Some(Kind::Pod) {
        return object.controller().map(|owner| owner.name()).filter(|name| !name.is_empty());
    }
    if containers.named(object.name).is_some() {
        return None;
    }
    let by_telemetry = |container: Node<'t>| Some(container.get("env").named(OTEL_SERVICE_NAME)?.get("value").text());
    let by_config = |source: Node<'t>| {
        object.names.agent_of_config_map(without_hash(source.get("configMapRef").name()), object.namespace)
    };
    let mut sources = containers.items().flat_map(|container| container.get("envFrom").items());
    containers
        .items()
        .find_map(by_telemetry)
        .or_else(|| sources.find_map(by_config))
        .filter(|name| (names::LABEL.holds)(name))
}
