//! The `schema` rule: would the API server take this object, with strict validation?
//!
//! [`walk`] holds an object to the generated field [`table`]. OpenAPI does not carry the API server's value rules, so those
//! are written out: [`constraints`] for one field, and the other modules for fields that depend on one another.

mod autoscaler;
mod budget;
mod claim;
mod constraints;
mod container;
mod field_type;
mod ingress;
mod metadata;
mod network_policy;
mod pod;
mod secret;
mod service;
mod table;
mod versions;
mod walk;
mod workload;

use std::collections::HashSet;

pub(crate) use field_type::SchemaType;

use self::versions::Removed;
use crate::k8s::names::Format;
use crate::k8s::{Kind, KubernetesVersion};
use crate::syntax::variables::is_unknown;
use crate::syntax::{Diagnostic, Diagnostics, Node, Shape, closest, one_of, show};

pub(crate) fn check<'t>(
    root: Node<'t>,
    api_version: &str,
    kind_name: &str,
    version: KubernetesVersion,
    diagnostics: &mut Diagnostics<'t>,
) {
    if root.shape() != Shape::Map {
        diagnostics.add(
            root,
            format!("the document is {}, not an object", root.shape().name()),
            "remove it, or make it a comment",
        );
        return;
    }
    for (key, _) in [("apiVersion", api_version), ("kind", kind_name)].into_iter().filter(|(_, value)| value.is_empty())
    {
        diagnostics.add(root.get(key), format!("`{key}` is required"), "add it, or kubectl refuses the file");
    }
    let group = Kind::group_of(api_version);
    let Some(kind) = Kind::identify(group, kind_name) else {
        let is_ours = |kind: &Kind| is_served(*kind, api_version);
        if let Some(meant) =
            closest(kind_name, Kind::all().filter(is_ours).map(Kind::name)).filter(|_| !kind_name.ends_with("List"))
        {
            diagnostics.add(
                root.get("kind"),
                format!("there is no kind {}", show(kind_name)),
                format!("did you mean `{meant}`?"),
            );
        }
        return;
    };
    let is_old_autoscaler = (kind, api_version) == OLD_AUTOSCALER;
    let type_name = if is_old_autoscaler { "v1.HorizontalPodAutoscaler" } else { kind.name() };
    let Some(&position) = table::TABLE.positions.get(type_name) else { return };
    let template = kind.template_path().map_or(root, |path| root.at(path));
    let removed = Removed::find(kind, api_version);
    let mut checker =
        Checker { root, kind: Some(kind), template, removed, version, diagnostics, faulty: HashSet::new() };
    if !is_unknown(api_version) {
        checker.api_version(kind, api_version);
        checker.walk_struct(root, &table::TABLE.structs[position], true);
    }
}

/// Checks the pod template at `path` of a custom resource, if there is one. Whatever the pod's controller may ask besides,
/// such as a `restartPolicy`, is not known.
pub(crate) fn check_pod_template<'t>(
    root: Node<'t>,
    path: &'t str,
    version: KubernetesVersion,
    diagnostics: &mut Diagnostics<'t>,
) {
    let template = root.at(path);
    let mut checker =
        Checker { root, kind: None, template, removed: None, version, diagnostics, faulty: HashSet::new() };
    if let Some(field) = table::TABLE.field("DeploymentSpec", "template").filter(|_| template.exists()) {
        checker.walk(template, &field.kind, field, true);
    }
}

/// The one kind that is still served in a second version.
const OLD_AUTOSCALER: (Kind, &str) = (Kind::HorizontalPodAutoscaler, "autoscaling/v1");

fn is_served(kind: Kind, api_version: &str) -> bool {
    api_version == kind.api_version() || (kind, api_version) == OLD_AUTOSCALER
}

/// `duplicates` are those of the whole document, of which `root` may be one item.
pub(crate) fn check_duplicates<'t>(root: Node<'t>, duplicates: &[(u32, u32)], diagnostics: &mut Diagnostics<'t>) {
    let pairs = duplicates.iter().map(|&(later, earlier)| (root.with_id(later), root.with_id(earlier)));
    for (later, earlier) in pairs.filter(|(later, _)| root.contains(later)) {
        let message = format!("the key {} stands twice", show(later.key()));
        diagnostics
            .add(later, message, "remove one; kubectl silently uses the last")
            .part("twice")
            .on_key()
            .see(earlier, "first here");
    }
}

/// What [`check`] finds for the default release, whatever a profile or a waiver would make of it.
pub(crate) fn faults<'t>(root: Node<'t>, api_version: &str, kind: &str) -> Vec<Diagnostic<'t>> {
    let mut diagnostics = Diagnostics::default();
    check(root, api_version, kind, KubernetesVersion::default(), &mut diagnostics);
    diagnostics.0
}

struct Checker<'a, 't> {
    root: Node<'t>,
    /// `None` for a custom resource, of which only the pod template is checked.
    kind: Option<Kind>,
    /// A workload's pod template.
    template: Node<'t>,
    /// The object's version, if Kubernetes no longer serves it.
    removed: Option<&'static Removed>,
    version: KubernetesVersion,
    diagnostics: &'a mut Diagnostics<'t>,
    /// Values that have a finding already, since one is enough, and those that are not known yet.
    faulty: HashSet<u32>,
}

impl<'t> Checker<'_, 't> {
    fn api_version(&mut self, kind: Kind, api_version: &str) {
        if api_version.is_empty() || is_served(kind, api_version) {
            return;
        }
        let mut message = format!("{} is not served in {}", kind.name(), show(api_version));
        let mut help = format!("use `{}`", kind.api_version());
        if let Some(removed) = self.removed {
            message += &format!(", which Kubernetes {} removed", removed.release);
            help += removed.advice;
        }
        self.diagnostics.add(self.root.get("apiVersion"), message, help);
    }

    fn is_faulty(&self, node: Node<'t>) -> bool {
        node.is_written() && self.faulty.contains(&node.id())
    }

    /// Whether any field of `holder` is faulty, so that how they relate says nothing.
    fn has_fault(&self, holder: Node<'t>) -> bool {
        holder.entries().any(|entry| self.is_faulty(entry))
    }

    fn report(
        &mut self,
        at: Node<'t>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<&mut Diagnostic<'t>> {
        let is_first = if at.is_written() { self.faulty.insert(at.id()) } else { !self.faulty.contains(&at.id()) };
        is_first.then(|| self.diagnostics.add(at, message, help))
    }

    /// Reports `at` as "`key` {fault}" unless `holds`.
    fn require(&mut self, holds: bool, at: Node<'t>, fault: &str, help: &str) {
        if !holds {
            self.report(at, format!("{} {fault}", label(at)), help);
        }
    }

    fn forbid(&mut self, at: Node<'t>, when: &str) {
        self.require(!at.exists(), at, &format!("is not allowed {when}"), "remove it");
    }

    fn format(&mut self, at: Node<'t>, format: Format) {
        if !(format.holds)(at.text()) {
            self.report(at, format!("{} is not valid", label(at)), format!("use {}", format.allowed));
        }
    }

    fn key_format(&mut self, entry: Node<'t>, key: &str, format: Format) {
        if (format.holds)(key) || is_unknown(key) {
            return;
        }
        if self.kind == Some(Kind::Secret) && secret::may_hold_value(entry) {
            let help = format!("write each entry as `key: value`; a key has {}", format.allowed);
            self.require(false, entry.parent(), "has a key that is not valid", &help);
        } else {
            let diagnostic = self.report(
                entry,
                format!("the key {} is not valid", show(entry.key())),
                format!("use {}", format.allowed),
            );
            diagnostic.map(Diagnostic::on_key);
        }
    }

    fn exactly_one(&mut self, holder: Node<'t>, choices: &[&'t str]) {
        let given = choices.iter().filter(|key| holder.get(key).exists()).count();
        // A misspelt choice has been reported as such.
        if given != 1 && !self.has_fault(holder) {
            let fault = if given == 0 { "is missing a choice" } else { "has more than one choice" };
            self.require(false, holder, fault, &format!("set exactly one of {}", one_of(choices)));
        }
    }

    /// Reports each node whose non-empty `identity` an earlier one had.
    fn unique<K: Eq + std::hash::Hash + Default>(&mut self, what: &str, nodes: impl Iterator<Item = (Node<'t>, K)>) {
        let mut seen = std::collections::HashMap::new();
        for (node, identity) in nodes.filter(|(_, identity)| *identity != K::default()) {
            if let Some(first) = seen.insert(identity, node) {
                let diagnostic = self.report(
                    node,
                    format!("{what} {} is repeated", show(node.text())),
                    "give each its own, or remove one",
                );
                diagnostic.map(|diagnostic| diagnostic.see(first, "first here"));
            }
        }
    }

    fn unique_field(&mut self, what: &str, items: impl Iterator<Item = Node<'t>>, key: &'t str) {
        self.unique(what, items.map(|item| (item.get(key), item.get(key).text())));
    }

    /// Whether the object was read back from a cluster, where it may hold what a new one may not.
    fn is_stored(&self) -> bool {
        self.root.at("metadata.uid").exists()
    }

    /// The rules that span several fields of one type.
    fn relations(&mut self, name: &str, node: Node<'t>) {
        self.metadata_relations(name, node);
        match (self.kind, name) {
            (_, "PersistentVolumeClaimSpec") => self.claim(node),
            (_, "PodDisruptionBudgetSpec") => self.budget(node),
            (_, "Secret") => self.secret(node),
            (_, "Service") => self.service(node.get("spec")),
            (Some(Kind::HorizontalPodAutoscaler), _) => self.autoscaler_relations(name, node),
            (Some(Kind::Ingress), _) => self.ingress_relations(name, node),
            (Some(Kind::NetworkPolicy), _) => self.network_policy_relations(name, node),
            _ => {
                self.workload_relations(name, node);
                self.pod_relations(name, node);
                self.container_relations(name, node);
            }
        }
    }
}

/// How a message names a field. Its value is left to the snippet, which masks secrets.
fn label(node: Node<'_>) -> String {
    match node.key() {
        "" => format!("an item of {}", show(node.parent().key())),
        key => show(key),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::syntax::Tree;

    /// The path of each fault in a custom resource that keeps `template` at `spec.job.template`.
    fn faults(template: Value) -> Vec<String> {
        let claims = json!([{"metadata": {"name": "claimed"}}]);
        let object = json!({"spec": {"triggers": [], "volumeClaimTemplates": claims, "job": {"template": template}}});
        let text = object.to_string();
        let tree = Tree::from_json(text.as_bytes()).unwrap();
        let mut diagnostics = Diagnostics::default();
        check_pod_template(tree.root(), "spec.job.template", KubernetesVersion::default(), &mut diagnostics);
        let paths = diagnostics.0.iter().map(|diagnostic| diagnostic.at.address().to_string());
        paths.map(|path| path.replace("spec.job.", "")).collect()
    }

    fn with_container(field: &str, value: Value) -> Value {
        json!({"spec": {"terminationGracePeriodSeconds": 60, "containers": [{"name": "a", "image": "a", field: value}]}})
    }

    fn sleeping(seconds: u32) -> Value {
        with_container("lifecycle", json!({"preStop": {"sleep": {"seconds": seconds}}}))
    }

    fn mounting(volume: &str) -> Value {
        with_container("volumeMounts", json!([{"name": volume, "mountPath": "/data"}]))
    }

    #[test]
    fn a_custom_resource_is_held_only_to_what_any_pod_must_be() {
        let restarting =
            |policy| json!({"spec": {"restartPolicy": policy, "containers": [{"name": "a", "image": "a"}]}});
        let variable = with_container("ports", json!([{"containerPort": "${PORT}"}]));
        for template in
            [Value::Null, restarting("Never"), restarting("Always"), sleeping(45), mounting("claimed"), variable]
        {
            assert_eq!(faults(template.clone()), [""; 0], "{template}");
        }
    }

    #[test]
    fn a_custom_resource_has_its_pod_template_checked() {
        assert_eq!(faults(json!([])), ["template"]);
        assert_eq!(faults(json!({"metadata": {}})), ["template.spec"]);
        for (template, field) in [
            (with_container("comand", json!(["run"])), "comand"),
            (with_container("env", json!([{"name": "PORT", "value": 8000}])), "env[0].value"),
            (mounting("absent"), "volumeMounts[0].name"),
            (sleeping(90), "lifecycle.preStop.sleep.seconds"),
        ] {
            assert_eq!(faults(template), [format!("template.spec.containers[0].{field}")]);
        }
    }
}
