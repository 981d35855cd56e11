use super::prelude::*;

/// Reported by [`crate::k8s::schema`], which the policy does not link: there the API server has checked already.
pub(crate) static RULE: Rule = Rule {
    id: "schema",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "The object passes the API server's strict validation, and repeats no key.",
            if_ignored: "The deployment is rejected or, without strict validation, a misspelt field is silently dropped. Of a \
                repeated key, only the last counts.",
            remedy: "Correct the field. `plimsoll fix` quotes a number or boolean that should be a string; `--unsafe` \
                also renames misspelt fields.",
            details: "The rule checks field names, types, required fields, ranges, references within the object, and \
                removed API versions. It covers Agents, Pipelines, workloads, ConfigMaps, Services, ServiceAccounts \
                and Namespaces. Beside an agent, it also covers HorizontalPodAutoscalers, PodDisruptionBudgets, \
                Ingresses, NetworkPolicies, PersistentVolumeClaims and Secrets, except for their CI variables and \
                SOPS-encrypted values.",
        },
        Example::new("  PORT: \"8000\"\n", "  PORT: 8000\n"),
    ),
};
