use super::prelude::*;
use crate::spec::Language;
use crate::spec::field::{Field, FieldType};

pub(super) static RULE: Rule = Rule {
    id: "placeholder",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Object(check_object), Check::Agent(check_pod)],
    page: Page::new(
        Prose {
            summary: "No `<agent-name>`, `<role>` or `<namespace>` is left from the standard's template.",
            if_ignored: "The deployment is rejected, or dashboards show an agent whose role is `<role>`.",
            remedy: "Fill in the real value.",
            details: "Only the template's fields are searched, so a prompt may contain `<role>`. The finding replaces \
                others on that value, unless it is waived or less severe.",
        },
        Example::new("agent.type=planner", "agent.type=<role>"),
    ),
};

fn find(text: &str) -> Option<&'static str> {
    ["<agent-name>", "<role>", "<namespace>"]
        .into_iter()
        .find(|placeholder| text.contains('<') && text.contains(placeholder))
}

fn check_object<'t>(object: &Object<'t>, _: &Profile, diagnostics: &mut Diagnostics<'t>) {
    for field in ["metadata.name", "metadata.namespace"] {
        check(object.root.at(field), diagnostics);
    }
    for labels in ["metadata.labels", "spec.selector", "spec.selector.matchLabels"] {
        check(object.root.at(labels).get(&object.names.app_label), diagnostics);
    }
    check(object.root.get("data").get(&object.names.self_url), diagnostics);
}

fn check_pod<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if agent.kind != Kind::Pod {
        check(agent.app_label(agent.pod_labels), diagnostics);
    }
    for key in Language::ALL.iter().map(|language| language.container_names()).chain([CONTAINER_NAMES]) {
        check(agent.pod_annotations.get(key), diagnostics);
    }
    check(agent.container.get("name"), diagnostics);
    check(agent.container.get("image"), diagnostics);
    for layer in &agent.config.layers {
        check(layer.reference.get("name"), diagnostics);
    }
    for entry in [OTEL_SERVICE_NAME, OTEL_ATTRIBUTES].into_iter().filter_map(|name| agent.env.get(name)) {
        check(entry.get("value"), diagnostics);
    }
}

fn check<'t>(field: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
    if let Some(placeholder) = find(field.text()) {
        let message = format!("the skeleton's `{placeholder}` was left in");
        diagnostics.add(field, message, "replace it with this agent's own value").root_cause();
    }
}

pub(super) fn check_document(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    for field in Field::all().filter(|field| matches!(field.r#type, FieldType::Text)) {
        if let Some(placeholder) = field.value_in(&agent.spec_json).and_then(|value| find(value.as_str()?)) {
            errors.add(field.path, format!("still has `{placeholder}` in it"), "use this agent's own value");
        }
    }
}
