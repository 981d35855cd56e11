//! Finds what an agent's manifests say that the rendered objects do not.

use serde_json::Value;

use super::fields::may_be_secret;
use super::network::{self, PlainRoute};
use super::pod::{self, Mount};
use super::recorded::is_recorded;
use super::scratch;
use crate::k8s::{Kind, quantity};
use crate::model::{AgentContext, Object};
use crate::syntax::{Node, Shape};
use crate::templates::objects::kind_of;

const DROPPED: &str = "an Agent cannot express this";
const SECRET: &str = "this may be a secret; keep it out of the manifests, and name its key under `secrets`";
const OTHER_SECRET: &str =
    "this is not carried over; put its value in the agent's Secret, and name its key under `secrets`";
const UNDECLARED: &str = "the rendered policy has no such rule; name what it allows under `tools` or `egress`";
const CHANGED: &str = "this would get another value";

/// What the API server fills in by default.
const DEFAULTS: [(&str, &str); 24] = [
    ("progressDeadlineSeconds", "600"),
    ("revisionHistoryLimit", "10"),
    ("type", "RollingUpdate"),
    ("maxSurge", "25%"),
    ("maxUnavailable", "25%"),
    ("scheme", "HTTP"),
    ("successThreshold", "1"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("dnsPolicy", "ClusterFirst"),
    ("restartPolicy", "Always"),
    ("schedulerName", "default-scheduler"),
    ("terminationGracePeriodSeconds", "30"),
    ("sessionAffinity", "None"),
    ("internalTrafficPolicy", "Cluster"),
    ("podManagementPolicy", "OrderedReady"),
    ("partition", "0"),
    ("whenScaled", "Retain"),
    ("volumeMode", "Filesystem"),
    ("apiVersion", "v1"),
    ("kind", "PersistentVolumeClaim"),
    ("successfulJobsHistoryLimit", "3"),
    ("failedJobsHistoryLimit", "1"),
    ("initialDelaySeconds", "0"),
];

#[derive(Clone)]
pub(super) struct Difference<'t> {
    pub object: &'t Object<'t>,
    pub at: Node<'t>,
    pub reason: &'static str,
}

pub(super) fn differences<'t>(
    agent: &AgentContext<'t>,
    route: Option<PlainRoute<'t>>,
    rendered: &[Value],
) -> Vec<Difference<'t>> {
    let of_kind = |wanted: &dyn Fn(Kind) -> bool| {
        rendered.iter().find(|object| kind_of(object).is_some_and(wanted)).unwrap_or(&Value::Null)
    };
    let data = &of_kind(&|kind| kind == Kind::ConfigMap)["data"];
    let mut found = Vec::new();
    let mounts = carried_mounts(agent, rendered);
    let own = agent.objects().into_iter().filter(|object| object.kind != Some(Kind::ServiceAccount));
    for object in own.chain(replaced(agent, route, rendered)) {
        let is_workload = std::ptr::eq(object, agent.object);
        let twin = of_kind(&|kind| if is_workload { kind.is_workload() } else { Some(kind) == object.kind });
        let template = is_workload.then(|| template_in(rendered));
        RenderComparison { agent, object, data, mounts: &mounts, found: &mut found, template }
            .compare(object.root, twin);
    }
    let replicas = agent.object.root.at("spec.replicas");
    if matches!(agent.kind, Kind::Deployment | Kind::StatefulSet)
        && !replicas.exists()
        && of_kind(&|kind| kind == Kind::HorizontalPodAutoscaler).is_null()
    {
        found.push(Difference {
            object: agent.object,
            at: replicas,
            reason: "it is unset, and an Agent sets it, which fights an autoscaler",
        });
    }
    for layer in agent.config.layers.iter().filter(|layer| layer.map.found().is_none()) {
        found.push(Difference {
            object: agent.object,
            at: layer.reference,
            reason: "this ConfigMap is not among the files, so its keys are missing",
        });
    }
    found
}

/// The objects beside the agent's own whose content is rendered, be it under another name.
pub(super) fn absorbed<'t>(
    agent: &AgentContext<'t>,
    route: Option<PlainRoute<'t>>,
    rendered: &[Value],
) -> Vec<&'t Object<'t>> {
    carried_files(agent, rendered).iter().map(|mount| mount.map).chain(replaced(agent, route, rendered)).collect()
}

/// The autoscaler, the disruption budget, the account, the Secret's maker, the policy and the route, as far as rendering would
/// replace them.
fn replaced<'t>(agent: &AgentContext<'t>, route: Option<PlainRoute<'t>>, rendered: &[Value]) -> Vec<&'t Object<'t>> {
    let named = [Kind::PodDisruptionBudget, Kind::HttpRoute].map(|kind| agent.find(kind, agent.name).found());
    let named = named.into_iter().flatten().chain(network::policies(agent));
    let other_route = route.map(|route| route.object).filter(|route| route.name != agent.name);
    let makers = agent.secrets_in_use().into_iter().filter_map(|secret| agent.origin_of(secret));
    let found =
        pod::autoscaler(agent).into_iter().chain(named).chain(other_route).chain(agent.account.found()).chain(makers);
    found.filter(|object| rendered.iter().any(|made| kind_of(made) == object.kind)).collect()
}

/// The pod template of the rendered workload.
pub(super) fn template_in(rendered: &[Value]) -> &Value {
    let workload =
        rendered.iter().find_map(|object| Some((object, kind_of(object).filter(|kind| kind.is_workload())?)));
    workload.map_or(&Value::Null, |(object, kind)| {
        kind.template_path().unwrap_or_default().split('.').fold(object, |value, key| &value[key])
    })
}

/// The mounts of which every file is in the rendered pod too.
fn carried_files<'t>(agent: &AgentContext<'t>, rendered: &[Value]) -> Vec<Mount<'t>> {
    let mounted = template_in(rendered)["spec"]["containers"][0]["volumeMounts"].as_array();
    let is_there = |path: &str| mounted.into_iter().flatten().any(|mount| mount["mountPath"] == path);
    let mut mounts = pod::mounts(agent);
    mounts.retain(|mount| mount.files.iter().all(|(path, _)| is_there(path)));
    mounts
}

/// The mounts of files and of scratch folders that the rendered pod has too, whatever it calls their volumes.
fn carried_mounts<'t>(agent: &AgentContext<'t>, rendered: &[Value]) -> Vec<Node<'t>> {
    let mut carried: Vec<_> = carried_files(agent, rendered).iter().map(|files| files.mount).collect();
    for container in agent.containers() {
        let name = if container.is(&agent.container) { agent.name } else { container.name() };
        let folders = scratch::mounts_of(agent, container).into_iter();
        carried.extend(folders.filter(|it| it.is_rendered(&template_in(rendered)["spec"], name)).map(|it| it.mount));
    }
    carried
}

struct RenderComparison<'a, 't> {
    agent: &'a AgentContext<'t>,
    object: &'t Object<'t>,
    /// The rendered ConfigMap's data, to which inline variables move.
    data: &'a Value,
    /// The rendered pod template, which a change of kind may have moved.
    template: Option<&'a Value>,
    mounts: &'a [Node<'t>],
    found: &'a mut Vec<Difference<'t>>,
}

impl<'a, 't> RenderComparison<'a, 't> {
    fn compare(&mut self, own: Node<'t>, mut twin: &'a Value) {
        if let Some(template) = self.template.filter(|_| own.contains(&self.agent.pod) && twin.is_null()) {
            if own.is(&self.agent.pod) {
                twin = &template["spec"];
            } else if own.is(&self.agent.pod.parent()) {
                twin = template;
            }
        }
        let is_policy = self.object.kind.is_some_and(Kind::is_network_policy);
        if is_policy && own.is(&self.object.root.get("spec")) {
            return self.compare_policy(own, twin);
        }
        if self.is_noise(own) || self.is_carried(own) {
            return;
        }
        let value = if own.parent().key() == "env" { own.get("value") } else { own };
        let reason = match own.shape() {
            _ if twin.is_null() && may_be_secret(value, self.agent.profile) => SECRET,
            _ if twin.is_null() && own.at("valueFrom.secretKeyRef").exists() => OTHER_SECRET,
            // Each variable is named, since an agent without one may still start and pass.
            _ if twin.is_null() && !own.contains(&self.agent.pod) && own.key() != "env" => DROPPED,
            Shape::Map => return own.entries().for_each(|entry| self.compare(entry, &twin[entry.key()])),
            Shape::List => {
                return own
                    .items()
                    .enumerate()
                    .for_each(|(index, item)| self.compare(item, self.counterpart(item, index, twin)));
            }
            _ if self.is_same(own, twin) => return,
            _ => CHANGED,
        };
        self.found.push(Difference { object: self.object, at: own, reason });
    }

    /// A rule means something only as a whole, and in any place of its list. An empty one allows everything.
    fn compare_policy(&mut self, spec: Node<'t>, twin: &Value) {
        let mut add = |at, reason| self.found.push(Difference { object: self.object, at, reason });
        for entry in spec.entries().filter(|entry| entry.to_json() != twin[entry.key()]) {
            match &twin[entry.key()] {
                Value::Array(rules) if entry.key() == "egress" => {
                    entry
                        .items()
                        .filter(|rule| !rules.contains(&rule.to_json()))
                        .for_each(|rule| add(rule, UNDECLARED));
                }
                Value::Null => add(entry, DROPPED),
                _ => add(entry, CHANGED),
            }
        }
    }

    /// Whether it is a mount whose files or folder are rendered, or a volume that only such mounts use.
    fn is_carried(&self, own: Node<'t>) -> bool {
        let is_carried = |mount: Node<'t>| self.mounts.iter().any(|carried| carried.is(&mount));
        if own.parent().key() != "volumes" || self.mounts.iter().all(|carried| carried.name() != own.name()) {
            return is_carried(own);
        }
        let mounts = self.agent.containers().flat_map(|container| container.get("volumeMounts").items());
        mounts.filter(|mount| mount.name() == own.name()).all(is_carried)
    }

    fn counterpart(&self, item: Node<'t>, index: usize, list: &'a Value) -> &'a Value {
        let name = if item.is(&self.agent.container) { self.agent.name } else { item.name() };
        let named = list.as_array().into_iter().flatten().find(|other| other["name"] == name);
        named.unwrap_or_else(|| match item.parent().key() {
            "ports" => self.renamed_port(item, index, list),
            _ if name.is_empty() => &list[index],
            _ => &Value::Null,
        })
    }

    /// The rendered port that leads to the same port of the pod. The agent's own comes first.
    fn renamed_port(&self, item: Node<'t>, index: usize, list: &'a Value) -> &'a Value {
        let number = self.pod_port(item.get("containerPort").present().unwrap_or(network::target_of(item)));
        let mut ports = list.as_array().into_iter().flatten();
        let same = ports
            .find(|port| ["containerPort", "targetPort"].iter().any(|key| number.is_some_and(|it| port[key] == it)));
        same.unwrap_or(if index == 0 { &list[0] } else { &Value::Null })
    }

    /// The number of one of the agent container's ports, which is given by its number or its name.
    fn pod_port(&self, port: Node<'t>) -> Option<i64> {
        port.int().or_else(|| self.agent.container.get("ports").named(port.text())?.get("containerPort").int())
    }

    fn is_same(&self, own: Node<'t>, twin: &Value) -> bool {
        let text = twin.as_str().map_or_else(|| twin.to_string(), Into::into);
        own.text() == text
            || network::declares_the_same(self.agent, own, &text)
            || (own.key() == "targetPort" && self.pod_port(own).is_some_and(|port| *twin == port))
            || (matches!(own.parent().key(), "requests" | "limits")
                && quantity::parse(own.text()) == quantity::parse(&text))
            || ((own.key() == "targetPort" || own.parent().key() == "httpGet")
                && self.agent.is_agent_port(own) == Some(true))
    }

    /// Whether nothing is lost by dropping it.
    fn is_noise(&self, own: Node<'t>) -> bool {
        let (key, parent) = (own.key(), own.parent().key());
        match own.shape() {
            Shape::Null => true,
            _ if is_recorded(own) => true,
            _ if matches!(parent, "data" | "binaryData" | "labels") => false,
            Shape::Map if parent == "env" && !own.get("valueFrom").exists() => {
                self.data[own.name()] == own.get("value").text()
            }
            Shape::Map if parent == "volumes" || key == "emptyDir" => false,
            Shape::Map | Shape::List => own.entries().chain(own.items()).all(|child| self.is_noise(child)),
            _ if key == "clusterIP" => own.text() != "None",
            _ if key == "serviceAccount" => own.parent().get("serviceAccountName").exists(),
            _ => DEFAULTS.contains(&(key, own.text())),
        }
    }
}
