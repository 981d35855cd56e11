use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "naming",
    severity: Warning,
    checks: &[Check::Agent(check_container), Check::Agent(check_config_map)],
    page: Page::new(
        "The agent container is `<name>`, and one of its ConfigMaps is `<name>-config`.",
        "With the usual names, anyone on call can find an agent's logs and settings without reading its manifests. The hash \
         that kustomize appends to a ConfigMap's name is fine.\n\n\
         `fix --unsafe` renames the container, and a ConfigMap that nothing else uses.",
        Example::new("        - name: decomposer\n", "        - name: app\n"),
    ),
};

fn check_container<'t>(agent: &Subject<'t>, flags: &mut Flags<'t>) {
    let name = agent.container.get("name");
    if name.exists() && !agent.name.is_empty() && name.text() != agent.name {
        flags
            .add(
                name,
                format!("the agent container is named {}", show(name.text())),
                format!("name it {}, like the agent", show(agent.name)),
            )
            .fix(Unsafe, || [Edit::set(name, agent.name)]);
    }
}

fn check_config_map<'t>(agent: &Subject<'t>, flags: &mut Flags<'t>) {
    let layers = &agent.config.layers;
    let Some(last) = layers.last().filter(|_| !layers.iter().any(|layer| layer.is_named_for(agent.name))) else {
        return;
    };
    let (name, wanted) = (last.reference.get("name"), config_name(agent.name));
    flags
        .add(
            name,
            format!("the agent's ConfigMap is named {}", show(name.text())),
            format!("name it {}, like the agent", show(&wanted)),
        )
        .fix(Unsafe, || {
            let is_free = agent.world.find(agent.object, Kind::ConfigMap, agent.namespace(), &wanted).is_absent();
            let map = last.map.found().filter(|map| is_free && layers.len() == 1 && !agent.world.is_shared(map));
            map.into_iter()
                .flat_map(|map| [map.root.at("metadata.name"), name])
                .map(|node| Edit::set(node, wanted.as_str()))
        });
}
