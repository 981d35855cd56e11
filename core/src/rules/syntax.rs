use super::prelude::*;

/// Reported while reading: see [`crate::syntax::yaml`].
pub(crate) static RULE: Rule = Rule {
    id: "syntax",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "kubectl can read every document in the file.",
            if_ignored: "`kubectl apply` stops halfway. Worse, kubectl silently drops a document that follows `...` without a \
                `---`.",
            remedy: "Correct the YAML at the reported line.",
            details: "A broken document does not stop the others from being checked.",
        },
        Example::new("  replicas: 1\n", "\treplicas: 1\n"),
    ),
};
