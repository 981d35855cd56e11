use super::prelude::*;
use crate::judge::{Flag, Status};

pub(crate) static RULE: Rule = Rule {
    id: "placeholder",
    severity: Error,
    checks: &[Check::Object(check_object), Check::Agent(check_pod)],
    page: Page::new(
        "No `<agent-name>`, `<role>` or `<namespace>` is left in a field where the skeleton has one.",
        "A role of `<role>` deploys without complaint and then shows on every dashboard. Only the skeleton's own fields \
         are looked at, so a prompt may hold `<role>`. This finding replaces what other rules would say of the value.",
        Example::new("agent.type=planner", "agent.type=<role>"),
    ),
};

pub(crate) fn find(text: &str) -> Option<&'static str> {
    ["<agent-name>", "<role>", "<namespace>"]
        .into_iter()
        .find(|placeholder| text.contains('<') && text.contains(placeholder))
}

fn check_object<'t>(object: &Object<'t>, _: &Profile, flags: &mut Flags<'t>) {
    let fields = [
        "metadata.name",
        "metadata.namespace",
        "metadata.labels.app",
        "spec.selector.app",
        "spec.selector.matchLabels.app",
    ];
    for field in fields {
        check(object.root.at(field), flags);
    }
    check(object.root.get("data").get(SELF_URL), flags);
}

fn check_pod<'t>(agent: &Subject<'t>, flags: &mut Flags<'t>) {
    if agent.kind != Kind::Pod {
        check(agent.pod_labels.get("app"), flags);
    }
    check(agent.pod_annotations.get(CONTAINER_NAMES), flags);
    check(agent.container.get("name"), flags);
    check(agent.container.get("image"), flags);
    for layer in &agent.config.layers {
        check(layer.reference.get("name"), flags);
    }
    for entry in [OTEL_SERVICE_NAME, OTEL_ATTRIBUTES].into_iter().filter_map(|name| agent.env.get(name)) {
        check(entry.get("value"), flags);
    }
}

fn check<'t>(field: Node<'t>, flags: &mut Flags<'t>) {
    if let Some(placeholder) = find(field.text()) {
        flags.add(
            field,
            format!("the skeleton's `{placeholder}` was left in"),
            "replace it with this agent's own value",
        );
    }
}

/// Silences findings about a value with a placeholder in it, or that would ask for one.
pub(crate) fn supersede(flags: &mut [Flag<'_>]) {
    const KEYS: [&str; 7] = ["name", "namespace", "app", "image", "value", SELF_URL, CONTAINER_NAMES];
    for flag in flags.iter_mut().filter(|flag| flag.rule.id != RULE.id) {
        let in_value = KEYS.contains(&flag.at.key()) && find(flag.at.text()).is_some();
        if in_value || find(&flag.message).or(find(&flag.help)).is_some() {
            flag.status = Status::Superseded;
        }
    }
}
