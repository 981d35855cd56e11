use super::prelude::*;

/// Reported while building: see [`crate::targets`].
pub(crate) static RULE: Rule = Rule {
    id: "build",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "Each kustomization or chart that may contain an agent builds.",
            if_ignored: "The deployment fails with the same error, and the agent goes unchecked.",
            remedy: "Correct the error from kustomize or Helm, which the finding quotes with secrets masked.",
            details: "Failed builds with no sign of an agent are only counted. The playground and the admission policy \
                never build.",
        },
        Example::new("resources: [configmap.yaml, deployment.yaml]\n", "resources: [configmap.yaml, deploy.yaml]\n")
            .in_kustomization(),
    ),
};

pub(crate) const HELP: &str =
    "fix it; if it is deployed differently, describe that in the profile's `targets`, or `--exclude` it";
