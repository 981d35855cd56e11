//! Containers that run beside the agent.

use serde_json::{Value, json};

use super::{pull_policy, scratch, secrets, variable};
use crate::spec::{ResolvedAgent, Sidecar};

pub(super) fn translate(agent: &ResolvedAgent<'_>) -> Value {
    let containers: Vec<_> = agent.spec.sidecars.iter().map(|sidecar| container(sidecar, agent)).collect();
    match agent.port {
        _ if containers.is_empty() => json!({}),
        Some(_) => json!({"sidecars": containers}),
        None => json!({"pod": {"initContainers": containers}}),
    }
}

fn container(sidecar: &Sidecar, agent: &ResolvedAgent<'_>) -> Value {
    let mut container =
        json!({"name": sidecar.name, "image": sidecar.image, "imagePullPolicy": pull_policy(&sidecar.image)});
    let plain = sidecar.config.iter().map(|(name, value)| variable(name, value));
    let env: Vec<_> = plain.chain(secrets::variables(&sidecar.secrets, agent)).collect();
    let (command, args, mounts) =
        (json!(sidecar.command), json!(sidecar.args), scratch::mounts(&sidecar.name, &sidecar.scratch));
    for (key, list) in [("command", command), ("args", args), ("env", env.into()), ("volumeMounts", mounts)] {
        if list.get(0).is_some() {
            container[key] = list;
        }
    }
    container["resources"] =
        if sidecar.resources.is_empty() { json!(agent.profile.sidecar_resources()) } else { json!(sidecar.resources) };
    // An init container that is always restarted runs beside the others, and is stopped when they end. So the Job does too.
    if agent.port.is_none() {
        container["restartPolicy"] = "Always".into();
    }
    container
}
