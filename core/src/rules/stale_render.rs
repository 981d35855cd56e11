use super::prelude::*;

const AGENT: &str = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: decomposer\nspec:\n  role: planner\n  \
                     secrets:\n    AZURE_OPENAI_API_KEY: azure-openai-api-key\n";
const CHANGED: &str = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: decomposer\nspec:\n  role: planner\n  \
                       replicas: 3\n  secrets:\n    AZURE_OPENAI_API_KEY: azure-openai-api-key\n";

/// Reported by the judge, which renders.
pub(crate) static RULE: Rule = Rule {
    id: "stale-render",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "Generated manifests still match the Agent or Pipeline that they came from.",
            if_ignored: "A change to the Agent is never deployed, or the next `plimsoll render` undoes someone's edit.",
            remedy: "See the difference with `plimsoll render agent.yaml --check`, move edits into the Agent, and render \
                again.",
            details: "The rule looks in and below the Agent's folder, ignoring comments, layout and extra objects. \
                `k8s/dev/` must match the environment `dev`; other folders may match any. In the example, the \
                manifests came from the passing `agent.yaml`.",
        },
        Example::new(AGENT, CHANGED).in_file("agent.yaml"),
    ),
};
