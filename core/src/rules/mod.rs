//! The rules. Each has one file, with its purpose, a passing and a failing example, its check and its fix.

pub(crate) mod build;
mod config_env_from;
pub(crate) mod config_missing;
pub(crate) mod config_secret;
pub(crate) mod custom;
pub(crate) mod dangling_reference;
pub(crate) mod duplicate_object;
mod env_duplicate;
mod file_layout;
mod identity_binding;
pub(crate) mod image_pull_policy;
mod image_reference;
pub(crate) mod image_registry;
mod inline_env;
mod labels;
pub(crate) mod literal_secret;
pub(crate) mod namespace;
mod naming;
pub(crate) mod network_policy;
pub(crate) mod not_an_agent;
pub(crate) mod not_checked;
pub(crate) mod otel_env;
pub(crate) mod otel_injection;
mod otel_resource;
mod own_namespace;
mod page;
mod placeholder;
pub(crate) mod port;
mod probe_threshold;
pub(crate) mod probes;
pub(crate) mod registry_url;
mod resources;
mod rule;
pub(crate) mod schema;
pub(crate) mod secret_key;
mod secret_mount;
mod secret_source;
pub(crate) mod self_url;
mod service_account;
mod service_missing;
mod service_port;
mod service_selector;
mod service_type;
pub(crate) mod size_class;
pub(crate) mod stale_render;
pub(crate) mod syntax;
pub(crate) mod waiver;
pub(crate) mod waiver_expired;
pub(crate) mod workload_identity;

pub use page::{Example, Page};

pub(crate) use rule::{Check, DocumentCheck, Lint, RuleInput};
pub use rule::{Concern, Fixable, Rule};

/// Every rule, in the order of the standard.
pub static RULES: &[&Rule] = &[
    &syntax::RULE,
    &schema::RULE,
    &build::RULE,
    &not_checked::RULE,
    &duplicate_object::RULE,
    &dangling_reference::RULE,
    &stale_render::RULE,
    &network_policy::RULE,
    &placeholder::RULE,
    &namespace::RULE,
    &not_an_agent::RULE,
    &own_namespace::RULE,
    &labels::RULE,
    &naming::RULE,
    &service_account::RULE,
    &identity_binding::RULE,
    &workload_identity::RULE,
    &config_env_from::RULE,
    &config_missing::RULE,
    &registry_url::RULE,
    &self_url::RULE,
    &config_secret::RULE,
    &literal_secret::RULE,
    &inline_env::RULE,
    &env_duplicate::RULE,
    &secret_source::RULE,
    &secret_key::RULE,
    &secret_mount::RULE,
    &otel_injection::RULE,
    &otel_env::RULE,
    &otel_resource::RULE,
    &port::RULE,
    &probes::RULE,
    &probe_threshold::RULE,
    &resources::RULE,
    &size_class::RULE,
    &image_reference::RULE,
    &image_pull_policy::RULE,
    &image_registry::RULE,
    &service_missing::RULE,
    &service_selector::RULE,
    &service_port::RULE,
    &service_type::RULE,
    &file_layout::RULE,
    &waiver::RULE,
    &waiver_expired::RULE,
];

/// All that a Helm or Argo CD hook is held to, beside the schema.
static HOOK_RULES: &[&Rule] = &[
    &config_secret::RULE,
    &literal_secret::RULE,
    &secret_source::RULE,
    &secret_key::RULE,
    &image_reference::RULE,
    &image_pull_policy::RULE,
    &image_registry::RULE,
];

/// The rules that can tell which field of an Agent is at fault. They stand apart so that the policy does not link them.
pub(crate) static DOCUMENT_CHECKS: &[(&Rule, DocumentCheck)] = &[
    (&placeholder::RULE, placeholder::check_document),
    (&config_secret::RULE, config_secret::check_document),
    (&secret_key::RULE, secret_key::check_document),
    (&image_registry::RULE, image_registry::check_document),
    (&network_policy::RULE, network_policy::hosts::check_document),
];

/// The rule with this id.
pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

/// What nearly every rule needs.
mod prelude {
    pub(super) use serde_json::json;

    pub(super) use super::page::Prose;
    pub(super) use super::{Check, Concern, Example, Fixable, Page, Rule};
    pub(super) use crate::k8s::Kind;
    pub(super) use crate::model::{AgentContext, ConfigEntry, Lookup, Object, Sharing};
    pub(super) use crate::spec::standard::*;
    pub(super) use crate::spec::{Profile, ResolvedAgent, Telemetry};
    pub(super) use crate::syntax::Safety::{Safe, Unsafe};
    pub(super) use crate::syntax::Severity::{Error, Info, Warning};
    pub(super) use crate::syntax::{Diagnostics, Edit, Escaped, FieldErrors, Node, Safety, one_of, show};

    /// "is not set", or "is `value`".
    pub(super) fn state(node: Node<'_>) -> String {
        node.present().map_or("is not set".into(), |node| format!("is {}", show(node.text())))
    }

    pub(super) fn state_of_entry(entry: ConfigEntry<'_>) -> String {
        match entry {
            ConfigEntry::At(value) => state(value),
            ConfigEntry::OnlyPrefixed(_) => "is not set, since every ConfigMap is loaded with a prefix".into(),
        }
    }

    /// Filling a gap is safe, while replacing what someone wrote is not.
    pub(super) fn safe_if(holds: bool) -> Safety {
        if holds { Safe } else { Unsafe }
    }
}

/// Whether a finding of this rule says that something could not be read, built or judged.
pub(crate) fn reports_gap(id: &str) -> bool {
    [build::RULE.id, not_checked::RULE.id, syntax::RULE.id].contains(&id)
}
