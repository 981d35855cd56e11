use super::prelude::*;
use crate::spec::{PodToMutate, SkipList};

pub(crate) static RULE: Rule = Rule {
    id: "workload-identity",
    severity: Error,
    concern: Concern::Identity,
    fixable: Fixable::Unsafe,
    checks: &[
        Check::Agent(check_label),
        Check::Agent(check_skip_list),
        Check::Agent(check_variables),
        Check::Agent(check_mounts),
        Check::Agent(check_settings),
    ],
    page: Page::new(
        Prose {
            summary: "The identity webhook will give the agent container its cloud token.",
            if_ignored: "The agent's cloud calls fail to authenticate, or the webhook refuses the pod.",
            remedy: "Label the pod template, not the workload, and mount nothing at the token's path. `plimsoll fix \
                --unsafe` adds the label.",
            details: "The profile's `identity.provider` decides which webhook, and whether it needs a label. With `gcp` or \
                `none`, the rule is off.",
        },
        Example::new(
            "        azure.workload.identity/use: \"true\"\n",
            "        azure.workload.identity/use: \"false\"\n",
        ),
    ),
};

fn check_label<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let provider = agent.profile.identity.row();
    let Some(key) = provider.pod_label else { return };
    let label = agent.pod_labels.get(key);
    if label.text() != "true" {
        let message = format!("the pod template's label `{key}` {}", state(label));
        let help = format!("set it to \"true\" there, or the pod gets no {} token", provider.cloud);
        let diagnostic = diagnostics.add(label, message, help);
        diagnostic.fix(Unsafe, || [Edit::set(label, "true")]);
        if let Some(misplaced) = agent.labels().get(key).present().filter(|other| !other.is(&label)) {
            diagnostic.see(misplaced, "on the workload it has no effect");
        }
    }
}

fn check_skip_list<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let provider = agent.profile.identity.row();
    let Some(SkipList { annotation: key, has }) = provider.webhook.skip_list else { return };
    let (list, own) = (agent.pod_annotations.get(key), agent.container.name());
    if list.exists() && has(list.text(), own) {
        let message = format!("the pod template's annotation `{key}` lists the agent container");
        let help = format!("take {} out of it, or the agent gets no {} token", show(own), provider.cloud);
        diagnostics.add(list, message, help).part("skipped");
    }
}

fn check_variables<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let names = agent.profile.identity.row().webhook.all_or_none;
    let set = names.iter().find_map(|name| agent.env.get(name));
    if let Some((entry, missing)) = set.zip(names.iter().find(|name| agent.env.get(name).is_none())) {
        let message = format!("{} is set, so the webhook does not add {missing}", entry.name());
        diagnostics.add(entry.get("name"), message, "take it out, or the agent cannot sign in");
    } else if let Some(entry) = names.last().and_then(|name| agent.env.get(name)) {
        let (path, mounts) = (entry.get("value"), agent.container.get("volumeMounts").items());
        let webhooks = agent.profile.identity.row().webhook.token_paths.iter().copied();
        let mut folders = webhooks.chain(mounts.map(|mount| mount.get("mountPath").text()));
        if path.text().starts_with('/') && !folders.any(|folder| path.text().starts_with(folder)) {
            let message = format!("{} names a file that nothing mounts", entry.name());
            diagnostics.add(path, message, "take both variables out, so that the webhook sets them");
        }
    }
}

/// In a Pod the mount is the webhook's own.
fn check_mounts<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let taken = agent.profile.identity.row().webhook.token_paths;
    let mounts = agent.containers().flat_map(|container| container.get("volumeMounts").items());
    for path in mounts.filter(|_| agent.kind != Kind::Pod).map(|mount| mount.get("mountPath")) {
        if taken.contains(&path.text()) {
            let message = format!("the identity's webhook mounts its token at {} too", show(path.text()));
            diagnostics.add(path, message, "take this mount out, or the pod may be refused");
        }
    }
}

fn check_settings<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let pod = PodToMutate {
        labels: agent.pod_labels,
        annotations: agent.pod_annotations,
        spec: agent.pod,
        account_annotations: agent.account.found().map(|account| account.root.at("metadata.annotations")),
        agent_env: agent.container.get("env"),
        agent_port: agent.port(),
        is_template: agent.kind != Kind::Pod,
    };
    (agent.profile.identity.row().webhook.check)(&pod, diagnostics);
}
