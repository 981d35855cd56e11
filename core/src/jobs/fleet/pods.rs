//! How many pods a workload runs, and what each of them requests.

use std::collections::HashMap;

use super::{Amounts, Range, amount};
use crate::k8s::Kind;
use crate::model::{Object, Workload};
use crate::syntax::Node;
use crate::unit::FileResolver;

const KEDA: &str = "keda.sh";
const KEDA_DEFAULT_MAX: u64 = 100;

/// A namespace, a kind and a name.
type OwnerKey<'t> = (&'t str, &'t str, &'t str);

/// The HorizontalPodAutoscalers and KEDA ScaledObjects among some objects, by what they scale.
pub(super) struct Autoscalers<'t> {
    files: &'t FileResolver<'t>,
    by_target: HashMap<OwnerKey<'t>, Vec<&'t Object<'t>>>,
    copies: HashMap<OwnerKey<'t>, usize>,
}

impl<'t> Autoscalers<'t> {
    pub fn new(files: &'t FileResolver<'t>) -> Self {
        let (mut by_target, mut copies) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for object in files.objects {
            *copies.entry(identity(object)).or_default() += 1;
            if object.kind == Some(Kind::HorizontalPodAutoscaler) || is_keda(object, "ScaledObject") {
                let target = object.root.at("spec.scaleTargetRef");
                let kind = target.get("kind").text_or(Kind::Deployment.name());
                by_target.entry((object.namespace, kind, target.name())).or_default().push(object);
            }
        }
        Self { files, by_target, copies }
    }

    /// Of a workload that has copies, as for dev and prod, each gets only the autoscaler in its own folder.
    pub fn of(&self, workload: &Object<'t>) -> Option<&'t Object<'t>> {
        self.nearest(identity(workload), workload)
    }

    /// One that is written by hand for what a document renders to. If that workload is among the files, it is that one's.
    pub fn of_rendered(&self, workload: &Object<'_>, document: &Object<'t>) -> Option<&'t Object<'t>> {
        let target = identity(workload);
        self.nearest(target, document).filter(|_| !self.copies.contains_key(&target))
    }

    fn nearest(&self, target: OwnerKey<'_>, written: &Object<'t>) -> Option<&'t Object<'t>> {
        let is_only_copy = self.copies.get(&identity(written)) == Some(&1);
        let is_own =
            |scaler: &&Object<'t>| is_only_copy || self.files.folder_of(scaler) == self.files.folder_of(written);
        // KEDA makes a HorizontalPodAutoscaler of a ScaledObject, and that one does not know of scaling to zero.
        self.by_target.get(&target)?.iter().copied().filter(is_own).max_by_key(|scaler| scaler.group == KEDA)
    }
}

fn identity<'t>(object: &Object<'t>) -> OwnerKey<'t> {
    (object.namespace, object.kind_name, object.name)
}

fn is_keda(object: &Object<'_>, kind: &str) -> bool {
    (object.group, object.kind_name) == (KEDA, kind)
}

/// `None` where that is not known, as for a DaemonSet.
pub(super) fn count(workload: &Workload<'_>, autoscaler: Option<&Object<'_>>) -> Option<Range> {
    let (object, spec) = (workload.object, workload.object.root.get("spec"));
    let exactly = |pods| Range { min: pods, max: pods };
    let up_to = |pods| Range { min: 0, max: pods };
    match object.kind {
        _ if autoscaler.is_some() => autoscaler.and_then(bounds),
        Some(Kind::DaemonSet) => None,
        Some(Kind::Pod) => Some(exactly(1)),
        Some(Kind::Job) => number(spec.get("parallelism"), Some(1)).map(up_to),
        Some(Kind::CronJob) => number(spec.at("jobTemplate.spec.parallelism"), Some(1)).map(up_to),
        Some(_) => number(spec.get("replicas"), Some(1)).map(exactly),
        None if is_keda(object, "ScaledJob") => bounds(object),
        None => number(spec.get("replicas"), (object.kind_name == "Rollout").then_some(1)).map(exactly),
    }
}

fn bounds(autoscaler: &Object<'_>) -> Option<Range> {
    let spec = autoscaler.root.get("spec");
    let (min, max) = match autoscaler.group {
        KEDA => {
            let fewest = number(spec.get("idleReplicaCount"), number(spec.get("minReplicaCount"), Some(0)));
            (fewest, number(spec.get("maxReplicaCount"), Some(KEDA_DEFAULT_MAX)))
        }
        _ => (number(spec.get("minReplicas"), Some(1)), number(spec.get("maxReplicas"), None)),
    };
    Some(Range { min: min?, max: max? }).filter(|range| range.min <= range.max)
}

fn number(field: Node<'_>, default: Option<u64>) -> Option<u64> {
    if field.exists() { field.int()?.try_into().ok() } else { default }
}

/// What the scheduler sets aside for one pod. `None` if an amount cannot be read.
pub(super) fn requests(pod: Node<'_>) -> Option<Amounts<u64>> {
    let with_overhead = |resource| {
        let overhead = pod.get("overhead").get(resource).present();
        let overhead = overhead.map_or(Some(0), |overhead| amount(resource, overhead.text()))?;
        Some(pod_request(pod, resource)?.saturating_add(overhead))
    };
    Some(Amounts { cpu: with_overhead("cpu")?, memory: with_overhead("memory")? })
}

fn pod_request<'t>(pod: Node<'t>, resource: &'t str) -> Option<u64> {
    if let Some(whole) = pod.at("resources.requests").get(resource).present() {
        return amount(resource, whole.text());
    }
    // An init container runs alone, but for the sidecars that started before it.
    let (mut running, mut while_starting) = (0u64, 0);
    for container in pod.get("initContainers").items() {
        let with_it = running.saturating_add(container_request(container, resource)?);
        while_starting = with_it.max(while_starting);
        if container.get("restartPolicy").text() == "Always" {
            running = with_it;
        }
    }
    for container in pod.get("containers").items() {
        running = running.saturating_add(container_request(container, resource)?);
    }
    Some(running.max(while_starting))
}

/// In a pod, a missing request is its limit.
fn container_request<'t>(container: Node<'t>, resource: &'t str) -> Option<u64> {
    let stated = |side| container.get("resources").get(side).get(resource).present();
    stated("requests").or_else(|| stated("limits")).map_or(Some(0), |stated| amount(resource, stated.text()))
}
