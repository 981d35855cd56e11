//! Reads an agent's command, labels, placement, files, scratch folders, sidecars and autoscaler off its manifests.

use serde_json::{Value, json};

use super::fields::{Fields, literal, may_be_secret};
use super::recorded::is_recorded;
use super::scratch;
use crate::k8s::Kind;
use crate::model::{AgentContext, Object};
use crate::secrets::{self, CommandLine};
use crate::spec::{Quantity, Resources, Toleration};
use crate::syntax::{Node, typed};

/// A mount of a ConfigMap, with the path and the entry of each file that it gives.
pub(super) struct Mount<'t> {
    pub mount: Node<'t>,
    pub map: &'t Object<'t>,
    pub files: Vec<(String, Node<'t>)>,
}

pub(super) fn read(agent: &AgentContext<'_>, fields: &mut Fields) {
    for (key, words) in command_line(agent, agent.container) {
        fields.add(&[key], Some(words));
    }
    for label in agent.pod_labels.entries().chain(agent.labels().entries()).filter(|label| !is_recorded(*label)) {
        fields.text(&["labels", label.key()], label);
    }
    let is_wanted = |entry: &Node<'_>| !is_recorded(*entry) && !may_be_secret(*entry, agent.profile);
    for annotation in agent.pod_annotations.entries().filter(is_wanted) {
        fields.text(&["podAnnotations", annotation.key()], annotation);
    }
    agent.pod.get("nodeSelector").entries().for_each(|label| fields.text(&["nodeSelector", label.key()], label));
    let tolerations = typed::<Vec<Toleration>>(agent.pod.get("tolerations")).ok();
    fields.add(&["tolerations"], tolerations.map(|list| json!(list)));

    for (path, entry) in mounts(agent).iter().flat_map(|mount| &mount.files) {
        fields.add(&["files", path], (!may_be_secret(*entry, agent.profile)).then(|| entry.text()));
    }
    for mount in scratch::mounts_of(agent, agent.container) {
        fields.add(&["scratch", mount.folder], Some(mount.size));
    }
    let sidecars: Vec<_> = sidecars(agent).map(|container| sidecar(agent, container)).collect();
    fields.add(&["sidecars"], Some(sidecars).filter(|sidecars| !sidecars.is_empty()));

    if let Some(spec) = autoscaler(agent).map(|scaler| scaler.root.get("spec")) {
        let count = |node: Node<'_>| u32::try_from(node.int()?).ok();
        let sources =
            spec.get("metrics").items().flat_map(|metric| [metric.get("resource"), metric.get("containerResource")]);
        let target = sources
            .filter(|source| source.name() == "cpu")
            .find_map(|source| count(source.at("target.averageUtilization")));
        fields.0.retain(|field| field.keys != ["replicas"]);
        fields.add(&["autoscale", "min"], Some(count(spec.get("minReplicas")).unwrap_or(1)));
        fields.add(&["autoscale", "max"], count(spec.get("maxReplicas")));
        fields.add(&["autoscale", "cpu"], target.or_else(|| count(spec.get("targetCPUUtilizationPercentage"))));
    }
}

/// A container's `command` and `args`, unless a word of either may be a secret.
fn command_line(agent: &AgentContext<'_>, container: Node<'_>) -> Vec<(&'static str, Value)> {
    let (mut line, mut lists) = (CommandLine::default(), Vec::new());
    for key in ["command", "args"] {
        let words: Vec<_> = container.get(key).items().map(|word| word.text()).collect();
        let mut named = words.iter().map(|word| line.read(word));
        let is_harmless = |(name, value): (&str, &str)| {
            secrets::may_copy(name, value, &agent.profile.harmless_keys)
                && secrets::in_argument(name, value, &agent.profile.harmless_keys).is_none()
        };
        if !named.all(is_harmless) {
            return Vec::new();
        }
        lists.extend((!words.is_empty()).then(|| (key, json!(words))));
    }
    lists
}

/// Those that would be rendered as they are: beside a server as containers, and in a Job as init containers that keep running.
fn sidecars<'t>(agent: &AgentContext<'t>) -> impl Iterator<Item = Node<'t>> {
    let is_job = !agent.kind.serves();
    let is_sidecar = move |container: &Node<'t>| {
        !container.is(&agent.container) && (!is_job || container.get("restartPolicy").text() == "Always")
    };
    agent.pod.get(if is_job { "initContainers" } else { "containers" }).items().filter(is_sidecar)
}

fn sidecar<'t>(agent: &AgentContext<'t>, container: Node<'t>) -> Value {
    let mut sidecar = json!({"name": container.name(), "image": container.get("image").text()});
    command_line(agent, container).into_iter().for_each(|(key, words)| sidecar[key] = words);
    for entry in container.get("env").items() {
        let reference = entry.at("valueFrom.secretKeyRef");
        if agent.is_its_secret(reference.name()) {
            sidecar["secrets"][entry.name()] = reference.get("key").text().into();
        } else if let Some(text) = literal(entry).filter(|_| !may_be_secret(entry.get("value"), agent.profile)) {
            sidecar["config"][entry.name()] = text.into();
        }
    }
    for mount in scratch::mounts_of(agent, container) {
        sidecar["scratch"][mount.folder] = mount.size.into();
    }
    let mut resources = Resources::default();
    for side in ["requests", "limits"] {
        let amounts = container.get("resources").get(side).entries();
        resources.side_mut(side).extend(amounts.map(|amount| (amount.key().into(), Quantity(amount.text().into()))));
    }
    if resources != agent.profile.sidecar_resources() {
        sidecar["resources"] = json!(resources);
    }
    sidecar
}

/// The agent container's mounts of ConfigMaps that are among the files.
pub(super) fn mounts<'t>(agent: &AgentContext<'t>) -> Vec<Mount<'t>> {
    let read = |mount: Node<'t>| {
        let source = agent.pod.get("volumes").named(mount.name())?.get("configMap");
        let map = agent.find(Kind::ConfigMap, source.present()?.name()).found()?;
        // A mounted file cannot be run, nor hold bytes.
        let has_mode = source.get("defaultMode").int().is_some_and(|mode| mode != 0o644);
        if has_mode
            || map.root.get("binaryData").exists()
            || source.get("items").items().any(|item| item.get("mode").exists())
        {
            return None;
        }
        let data = map.root.get("data");
        let chosen =
            source.get("items").items().map(|item| (item.get("path").text(), data.get(item.get("key").text())));
        let entries =
            chosen.chain(data.entries().filter(|_| source.get("items").is_empty()).map(|entry| (entry.key(), entry)));
        let (folder, single) = (mount.get("mountPath").text().trim_end_matches('/'), mount.get("subPath").text());
        let files = entries.filter(|(name, entry)| entry.exists() && (single.is_empty() || *name == single));
        let files = files
            .map(|(name, entry)| (if single.is_empty() { format!("{folder}/{name}") } else { folder.into() }, entry));
        Some(Mount { mount, map, files: files.collect() }).filter(|mount| !mount.files.is_empty())
    };
    agent.container.get("volumeMounts").items().filter_map(read).collect()
}

/// The one that goes by the agent's name, or by that and `-hpa`, if it scales the agent.
pub(super) fn autoscaler<'t>(agent: &AgentContext<'t>) -> Option<&'t Object<'t>> {
    let names = [agent.name.to_owned(), format!("{}-hpa", agent.name)];
    let mut found = names.iter().filter_map(|name| agent.find(Kind::HorizontalPodAutoscaler, name).found());
    found.find(|scaler| {
        let target = scaler.root.at("spec.scaleTargetRef");
        (target.get("kind").text(), target.name()) == (agent.object.kind_name, agent.object.name)
    })
}
