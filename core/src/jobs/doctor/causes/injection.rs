//! A pod runs without what a webhook should have added. Webhooks act only when a pod is made.

use super::identity;
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::plan::INSTRUMENTATIONS;
use crate::jobs::doctor::pod::PodView;
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::Kind;
use crate::model::instrumentation::OperatorAnnotations;
use crate::spec::Telemetry;
use crate::syntax::show;

/// How the name begins of each container that the OpenTelemetry operator adds, but for those of web servers.
pub(super) const TELEMETRY_CONTAINER: &str = "opentelemetry-auto-instrumentation";
/// It sets this for every language.
const TELEMETRY_VARIABLE: &str = "OTEL_RESOURCE_ATTRIBUTES_POD_NAME";

pub(super) fn check_token(case: &AgentCase<'_>) -> Option<Diagnosis> {
    running(case).find_map(|pod| lacks_token(case, pod))
}

pub(super) fn check_telemetry(case: &AgentCase<'_>) -> Option<Diagnosis> {
    running(case).find_map(|pod| lacks_telemetry(case, pod))
}

fn running<'c, 't>(case: &'c AgentCase<'t>) -> impl Iterator<Item = &'c PodView<'t>> {
    case.live_pods().filter(|pod| case.is_current(pod) && pod.phase() == "Running")
}

pub(super) fn lacks_token(case: &AgentCase<'_>, pod: &PodView<'_>) -> Option<Diagnosis> {
    let provider = case.agent.profile.identity.row();
    let webhook = &provider.webhook;
    let container = pod.spec.get("containers").named(case.agent.container.name())?;
    let mut mounts = container.get("volumeMounts").items().map(|mount| mount.get("mountPath").text());
    let mut variables = webhook.variables.iter().chain(webhook.all_or_none).filter(|name| name.contains("TOKEN_FILE"));
    let has_token = mounts.any(|path| webhook.token_paths.contains(&path))
        || variables.any(|name| container.get("env").named(name).is_some());
    if has_token || webhook.token_paths.is_empty() || !case.is_held_to("workload-identity") {
        return None;
    }
    let fault = |why: &str, advice: &str| Diagnosis::new(CauseId::NotInjected, why, advice);
    // A webhook that wants no label goes by the account alone.
    let unbound = || identity::unbound(case).filter(|_| provider.pod_label.is_none());
    let by_template = case.breaches("workload-identity").into_iter().next().map(|it| fault(&it.message, &it.help));
    let diagnosis = by_template.or_else(unbound).unwrap_or_else(|| match identity::trust(case) {
        Some(trust) if provider.binding.is_none() => {
            let advice = "create it if it is missing, then recreate the pods";
            fault(&format!("when the pod was made, {} did not have {}", provider.cloud, trust.what), advice)
                .make(Some(&trust))
                .run(remake(case, pod))
        }
        _ => {
            let why = "the identity's webhook did not act when the pod was made";
            fault(why, "see that the webhook is installed and runs, then recreate the pods").run(remake(case, pod))
        }
    });
    let evidence =
        format!("container `{}` of Pod {} mounts nothing at {}", container.name(), pod.name, webhook.token_paths[0]);
    Some(diagnosis.seen_as(format!("pod {} has no {} token", pod.name, provider.cloud)).citing(evidence))
}

fn lacks_telemetry(case: &AgentCase<'_>, pod: &PodView<'_>) -> Option<Diagnosis> {
    if case.agent.profile.telemetry != Telemetry::Operator || !case.is_held_to("otel-injection") {
        return None;
    }
    let annotation = OperatorAnnotations::of(case.agent).injections().first()?.annotation;
    let is_injected = pod
        .containers()
        .any(|it| it.name.starts_with(TELEMETRY_CONTAINER) || it.spec.get("env").named(TELEMETRY_VARIABLE).is_some());
    if is_injected {
        return None;
    }
    let fault = |why: &str, advice: &str| Diagnosis::new(CauseId::NotInjected, why, advice);
    let (namespace, name) = annotation.text().split_once('/').unwrap_or((case.agent.namespace(), annotation.text()));
    let diagnosis = if let Some(breach) = case.breaches("otel-injection").into_iter().next() {
        fault(&breach.message, &breach.help)
    } else if case.cluster.get(&INSTRUMENTATIONS, namespace, name).is_absent() {
        let why = format!("there is no Instrumentation {}", show(annotation.text()));
        fault(&why, "create it, then recreate the pods").run(remake(case, pod))
    } else {
        let why = "the OpenTelemetry operator did not act when the pod was made; it was down, or the Instrumentation came later";
        fault(why, "see that the operator runs, then recreate the pods").run(remake(case, pod))
    };
    let evidence =
        format!("Pod {} has no container `{TELEMETRY_CONTAINER}`, though `{}` asks for it", pod.name, annotation.key());
    Some(diagnosis.seen_as(format!("pod {} runs without telemetry", pod.name)).citing(evidence))
}

/// A job's next run has new pods anyway, and nothing would bring a bare Pod back.
fn remake(case: &AgentCase<'_>, pod: &PodView<'_>) -> Option<String> {
    match case.controller.kind {
        Some(Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet) => {
            Some(case.kubectl("rollout restart", &[&case.reference()]))
        }
        Some(Kind::Pod) => None,
        _ => case.serves().then(|| pod.kubectl("delete pod")),
    }
}
