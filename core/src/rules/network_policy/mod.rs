//! Unless the profile gives this rule a level, each diagnostic has that of its ceiling. Only those of [`hosts`] are errors.

pub(crate) mod blocked;
pub(crate) mod hosts;
pub(crate) mod selection;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    id: "network-policy",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(hosts::check_agent)],
    page: Page::new(
        Prose {
            summary: "Network policies let an agent reach what it needs, and no forbidden host.",
            if_ignored: "The agent starts, then its calls time out. A policy with a mistyped selector protects nothing.",
            remedy: "Allow DNS, the gateway (both ways), the telemetry collector, and the agent's `tools` and `egress`. \
                If another repository's policy does, waive the rule.",
            details: "The rule combines NetworkPolicies and CiliumNetworkPolicies at both ends of a connection, using the \
                pod's port. It reports nothing where labels or ports are unknown.\n\n\
                If the profile has `network`, an egress policy must select each agent, and a host outside \
                `network.allowedHosts` is an **error** unless the profile sets this rule's level. Waiving that error \
                requires the rule in the profile's `waivable`. With Cilium, the host check covers every policy in \
                the profile's `governedNamespaces`.",
        },
        Example::new(
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: decomposer, namespace: agents}\nspec:\n  \
             podSelector: {matchLabels: {app: decomposer}}\n  policyTypes: [Egress]\n  egress:\n    \
             - ports: [{port: 443}, {port: 4318}, {port: 8000}, {port: 53, protocol: UDP}]\n",
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: decomposer, namespace: agents}\nspec:\n  \
             podSelector: {matchLabels: {app: decomposer}}\n  policyTypes: [Egress]\n  egress:\n    \
             - ports: [{port: 443}, {port: 4318}, {port: 8000}, {port: 53}]\n",
        )
        .in_new_file(),
    ),
};
