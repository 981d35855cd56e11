use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "naming",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check_container), Check::Agent(check_config_map)],
    page: Page::new(
        Prose {
            summary: "The agent container is `<name>`, and one of its ConfigMaps is `<name>-config`.",
            if_ignored: "The agent runs, but whoever is on call cannot find its logs and settings by name.",
            remedy: "`plimsoll fix --unsafe` renames the container, and the ConfigMap unless it is shared.",
            details: "kustomize's hash suffix is fine.",
        },
        Example::new("        - name: decomposer\n", "        - name: app\n"),
    ),
};

fn check_container<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let name = agent.container.get("name");
    if name.exists() && !agent.name.is_empty() && name.text() != agent.name {
        diagnostics
            .add(
                name,
                format!("the agent container is named {}", show(name.text())),
                format!("name it {}, like the agent", show(agent.name)),
            )
            .given(agent.name)
            .fix(Unsafe, || mentions(agent, name).into_iter().flatten().map(|node| Edit::set(node, agent.name)));
    }
}

/// The container's name and each value that refers to it. `None` if it is in an annotation's key, as for AppArmor.
fn mentions<'t>(agent: &AgentContext<'t>, name: Node<'t>) -> Option<Vec<Node<'t>>> {
    fn below<'t>(node: Node<'t>, found: &mut Vec<Node<'t>>) {
        found.extend(matches!(node.key(), "containerName" | "targetContainerName").then_some(node));
        node.entries().chain(node.items()).for_each(|child| below(child, found));
    }
    let annotations = agent.pod_annotations.entries();
    let is_in_key =
        annotations.clone().any(|entry| entry.key().rsplit_once('/').is_some_and(|(_, last)| last == name.text()));
    let mut found: Vec<_> = annotations.filter(|entry| entry.key().ends_with("-container")).chain([name]).collect();
    below(agent.object.root.get("spec"), &mut found);
    found.retain(|node| node.text() == name.text());
    (!is_in_key).then_some(found)
}

fn check_config_map<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let layers = &agent.config.layers;
    let Some(last) = layers.last().filter(|_| !layers.iter().any(|layer| layer.is_named(&agent.config.own_name)))
    else {
        return;
    };
    let (name, wanted) = (last.reference.get("name"), &agent.config.own_name);
    diagnostics
        .add(
            name,
            format!("the agent's ConfigMap is named {}", show(name.text())),
            format!("name it {}, like the agent", show(wanted)),
        )
        .given(agent.name)
        .fix(Unsafe, || {
            let is_free = agent.find(Kind::ConfigMap, wanted).is_absent();
            let map = last
                .map
                .found()
                .filter(|map| is_free && layers.len() == 1 && agent.resolver.sharing(map) == Sharing::Unshared);
            map.into_iter()
                .flat_map(|map| [map.root.at("metadata.name"), name])
                .map(|node| Edit::set(node, wanted.as_str()))
        });
}
