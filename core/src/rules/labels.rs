use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "labels",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The workload and its pods have `app: <name>`; the workload has `component: agent`.",
            if_ignored: "Dashboards, cost reports and `kubectl get -l` miss the agent.",
            remedy: "`plimsoll fix` adds a missing label; `--unsafe` also corrects a wrong one and its selectors. A \
                deployed workload's selector is immutable, so changing it means recreating the workload.",
            details: "The profile's `names.appLabel` and `agentSelector` can choose other labels.",
        },
        Example::new("    app: decomposer\n    component: agent\n", "    app: decomposer\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let own = agent.labels();
    let mut wanted = vec![(agent.app_label(own), agent.name, "workload")];
    wanted.extend(agent.profile.agent_selector.iter().map(|(key, value)| (own.get(key), value.as_str(), "workload")));
    if !own.is(&agent.pod_labels) {
        wanted.push((agent.app_label(agent.pod_labels), agent.name, "pod template"));
    }
    for (label, value, holder) in wanted {
        if label.text() != value {
            let message = format!("the {holder}'s label `{}` {}", label.key(), state(label));
            diagnostics
                .add(label, message, format!("set it to {}, or queries for agents miss this one", show(value)))
                .part(label.text())
                .given(value)
                .fix(safe_if(!label.exists()), || relabel(agent, label, value));
        }
    }
}

/// Sets a label, and any selector that picks the pods by its old value.
fn relabel<'t>(agent: &AgentContext<'t>, label: Node<'t>, value: &str) -> Vec<Edit<'t>> {
    let own = agent.object.root.at("spec.selector");
    let selectors =
        [own, own.get("matchLabels")].into_iter().chain(agent.service.found().map(|s| s.root.at("spec.selector")));
    let uses = selectors.map(|selector| selector.get(label.key()));
    let uses = uses.filter(|used| agent.pod_labels.contains(&label) && used.exists() && used.text() == label.text());
    [label].into_iter().chain(uses).map(|node| Edit::set(node, value)).collect()
}
