use super::prelude::*;
use crate::model::Workload;
use crate::syntax::Severity;

pub(crate) static RULE: Rule = Rule {
    id: "not-an-agent",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::OtherWorkload(check)],
    page: Page::new(
        Prose {
            summary: "Each workload in the agents' namespaces is an agent, or exempt.",
            if_ignored: "No other rule applies to the workload. That is right for a cache, but an unlabelled agent goes to \
                production unchecked.",
            remedy: "If it is an agent, label it `component: agent`. Otherwise move it, or list it in the profile's \
                `exempt`.",
            details: "Raise the rule to `error` to allow only agents. A server named in an agent's `tools` is reported \
                only if the admission policy, which cannot see `tools`, would deny it.",
        },
        Example::new(
            "apiVersion: v1\nkind: Pod\nmetadata: {name: redis, namespace: cache}\nspec:\n  containers: [{name: redis, image: \"redis:7\"}]\n",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: redis, namespace: agents}\nspec:\n  containers: [{name: redis, image: \"redis:7\"}]\n",
        )
        .in_new_file(),
    ),
};

fn check<'t>(workload: &Workload<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let object = workload.object;
    if object.is_governed(profile) {
        let labels: Vec<_> = profile.agent_selector.iter().map(|(key, value)| format!("`{key}: {value}`")).collect();
        diagnostics.add(
            object.root.at("metadata.name"),
            format!(
                "{} {} is in governed namespace {}, but is no agent",
                object.kind_name,
                show(object.name),
                show(object.namespace)
            ),
            format!(
                "label it {} if it is one; else move it, or add it to the profile's `exempt`",
                labels.join(" and ")
            ),
        );
    }
}

/// For a tool server that the admission policy would not pass over. `is_marked` says that it would take it for an agent.
pub(crate) fn report_tool_server<'t>(
    object: &Object<'t>,
    is_marked: bool,
    level: Severity,
    diagnostics: &mut Diagnostics<'t>,
) {
    if is_marked || level == Error {
        let taken_for = if is_marked { "hold it to an agent's rules" } else { "deny it" };
        let message = format!(
            "{} {} is a tool server, but the admission policy cannot know that, and will {taken_for}",
            object.kind_name,
            show(object.name)
        );
        let diagnostic =
            diagnostics.add(object.root.at("metadata.name"), message, "move it, or add it to the profile's `exempt`");
        diagnostic.at_most(if level == Error { Error } else { Info });
    }
}
