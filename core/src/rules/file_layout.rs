use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "file-layout",
    severity: Info,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent's manifests are `k8s/configmap.yaml` and `k8s/deployment.yaml`.",
            if_ignored: "Deployment scripts that expect those paths miss the agent.",
            remedy: "Move the files there, or to a folder such as `k8s/dev/`.",
            details: "Only files on disk are checked.",
        },
        Example::new("k8s/deployment.yaml", "deploy/app.yaml"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some(file) = agent.object.file.filter(|_| !agent.object.is_loose) else { return };
    let is_at = |file: &str, name: &str| {
        let mut parts = file.rsplit('/');
        parts.next() == Some(name) && parts.take(2).any(|folder| folder == "k8s")
    };
    let config_files: Vec<_> = agent.config.maps().filter_map(|map| map.file).collect();
    let message = if !is_at(file, "deployment.yaml") {
        "the agent's workload is not in k8s/deployment.yaml"
    } else if !config_files.is_empty() && !config_files.iter().any(|file| is_at(file, "configmap.yaml")) {
        "the agent's ConfigMap is not in k8s/configmap.yaml"
    } else {
        return;
    };
    let help = "keep the ConfigMap in k8s/configmap.yaml, and the workload and Service in k8s/deployment.yaml";
    diagnostics.add(agent.object.root.at("metadata.name"), message, help);
}
