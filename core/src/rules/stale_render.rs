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
        "Files that were rendered from an Agent or a Pipeline are what it renders to now.",
        "Once the two have parted, the next `render` undoes someone's edit, or a change to the Agent is never deployed. Objects \
         are compared, so comments and layout are free, and so are objects of your own in the same files. The rule looks in the \
         document's folder and below it. A folder that is named after an environment, such as `k8s/dev/`, must match that \
         environment, and any other folder must match one of them. `plimsoll render agent.yaml --check` shows the whole difference.\n\n\
         The example is `agent.yaml`, beside the files that the passing version renders to.",
        Example::new(AGENT, CHANGED).in_file("agent.yaml"),
    ),
};
