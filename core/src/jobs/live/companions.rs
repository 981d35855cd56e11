//! Follows the references of the autoscalers, disruption budgets and routes in a namespace.

use std::sync::Arc;

use super::manifests::{source_of, workload_resources};
use super::{ApiResource, LiveObject, Snapshot};
use crate::engine::{Disposition, Finding, RuleSet};
use crate::model::Inventory;
use crate::rules::dangling_reference::{self, Companion, References};
use crate::spec::Profile;
use crate::store::Source;
use crate::unit::{CheckOptions, FileResolver, with_objects};

pub(super) const COMPANIONS: [ApiResource; 6] = [
    ApiResource::AUTOSCALERS,
    ApiResource::SCALED_OBJECTS,
    ApiResource::namespaced("autoscaling.k8s.io", "v1", "VerticalPodAutoscaler", "verticalpodautoscalers"),
    ApiResource::DISRUPTION_BUDGETS,
    ApiResource::INGRESSES,
    ApiResource::namespaced("gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes"),
];
/// What shows whether a route has its Service. Flagger makes some.
const BACKENDS: [ApiResource; 2] = [ApiResource::SERVICES, ApiResource::CANARIES];

#[derive(Default)]
pub(super) struct CompanionFindings {
    pub listed: Vec<Finding>,
    pub waived: usize,
    /// The texts that the findings point into.
    pub sources: Vec<Arc<Source>>,
}

pub(super) fn judge(
    snapshot: &Snapshot,
    profile: &Profile,
    options: &CheckOptions,
    namespace: &str,
) -> CompanionFindings {
    let companions = COMPANIONS.into_iter().flat_map(|resource| snapshot.objects_in(&resource, namespace));
    let sources: Vec<_> = companions.filter(|it| is_decidable(it, snapshot, profile)).map(source_of).collect();
    if sources.is_empty() {
        return CompanionFindings::default();
    }
    let targets = workload_resources(profile).chain(BACKENDS).flat_map(|it| snapshot.objects_in(&it, namespace));
    let targets: Vec<_> = targets.map(|target| target.object(profile)).collect();
    let rules = RuleSet::new(profile).on(options.today.as_deref());
    let found = with_objects(&sources, profile, options, |files| {
        follow_references(files, &Inventory::of(&targets, Vec::new()), &rules)
    });
    CompanionFindings { sources: sources.into_iter().map(Arc::new).collect(), ..found }
}

fn follow_references<'t>(
    files: &FileResolver<'t>,
    inventory: &Inventory<'t>,
    rules: &RuleSet<'_>,
) -> CompanionFindings {
    let mut found = CompanionFindings::default();
    for object in files.objects {
        let Some(companion) = Companion::of(object) else { continue };
        let references = References { object, inventory, profile: files.profile };
        let mut evaluation = rules.evaluation(vec![object]);
        evaluation.check(dangling_reference::RULE.id, |diagnostics| references.check(companion, diagnostics));
        evaluation.check_waivers(&[object]);
        let assessments = evaluation.finish_in_files();
        let listed = assessments.listed().map(|it| assessments.finding(it, |object, span| files.locate(object, span)));
        found.listed.extend(listed);
        found.waived += assessments.all().iter().filter(|it| it.status == Disposition::Waived).count();
    }
    found
}

/// Whether all that it may name was read, so that what is not found is absent.
fn is_decidable(live: &LiveObject, snapshot: &Snapshot, profile: &Profile) -> bool {
    let is_known = |resource: &ApiResource| snapshot.knows_all(resource, live.namespace());
    match Companion::of(&live.object(profile)) {
        Some(Companion::Autoscaler(path)) => {
            // KEDA's autoscaler only repeats the target of its ScaledObject.
            let is_copy = live.controller().is_some_and(|it| it.get("kind").text() == ApiResource::SCALED_OBJECTS.kind);
            let kind = live.root().at(path).get("kind").text_or("Deployment");
            !is_copy && workload_resources(profile).any(|resource| resource.kind == kind && is_known(&resource))
        }
        Some(Companion::DisruptionBudget) => {
            // The pods that the cluster counts may be those of a kind of workload that is not read.
            let has_pods = ["status.expectedPods", "status.currentHealthy"]
                .iter()
                .any(|path| live.root().at(path).int().is_some_and(|pods| pods > 0));
            !has_pods && workload_resources(profile).all(|resource| is_known(&resource))
        }
        Some(Companion::Ingress | Companion::Route) => BACKENDS.iter().all(is_known),
        None => false,
    }
}
