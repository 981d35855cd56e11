use super::prelude::*;

/// Reported while building: see [`crate::targets`].
pub(crate) static RULE: Rule = Rule {
    id: "build",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        "A kustomization or a chart that may hold an agent builds.",
        "What does not build cannot be deployed, or checked. The finding has the words of kustomize or Helm, with secrets \
         masked, and stands at the reference that leads nowhere or at the line that the builder names. Other teams' targets \
         that fail are counted, and fail nothing. Only the command builds, so the playground and the policy never report this.",
        Example::new("resources: [configmap.yaml, deployment.yaml]\n", "resources: [configmap.yaml, deploy.yaml]\n")
            .in_kustomization(),
    ),
};

pub(crate) const HELP: &str =
    "mend it; if it is not deployed like this, say how it is in the profile's `targets`, or `--exclude` it";
