//! Gives a rule's summary and its examples the names of one platform.

use super::SAMPLE;
use crate::spec::{Placeholders, Profile};

/// Pairs of a text that has a name of the standard, and the same text with the platform's.
pub struct Renaming(Vec<(String, String)>);

impl Renaming {
    pub fn new(profile: &Profile) -> Self {
        Self::for_agent(SAMPLE, profile)
    }

    /// For a sentence about any agent, in which its own account is `<name>`.
    pub fn in_general(profile: &Profile) -> Self {
        Self::for_agent("<name>", profile)
    }

    fn for_agent(name: &str, profile: &Profile) -> Self {
        Self(phrases(name, &Profile::default()).into_iter().zip(phrases(name, profile)).collect())
    }

    /// For a failing example, whose wrong name may be the platform's right one.
    pub fn both_ways(&self) -> Self {
        // An agent's own account may have its very name, which then stands in many other places.
        let swapped = self.0.iter().filter(|(_, new)| new != SAMPLE).map(|(old, new)| (new.clone(), old.clone()));
        Self(self.0.iter().cloned().chain(swapped).collect())
    }

    /// Replaces whole names only: `/health`, and not the start of `/healthz`.
    pub fn apply(&self, text: &str) -> String {
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let joins = |left: &str, right: &str| left.ends_with(in_word) && right.starts_with(in_word);
        let (mut renamed, mut at) = (String::new(), 0);
        while let Some(next) = text[at..].chars().next() {
            let (before, rest) = text.split_at(at);
            let is_here = |old: &str| {
                !old.is_empty() && !joins(before, old) && rest.strip_prefix(old).is_some_and(|after| !joins(old, after))
            };
            let (old, new) = match self.0.iter().find(|(old, _)| is_here(old)) {
                Some((old, new)) => (old.as_str(), new.as_str()),
                None => (&rest[..next.len_utf8()], &rest[..next.len_utf8()]),
            };
            renamed.push_str(new);
            at += old.len();
        }
        renamed
    }
}

/// Where one is the start of another, the longer comes first. A namespace is a common word, so it needs its context.
fn phrases(agent: &str, profile: &Profile) -> Vec<String> {
    let Profile { namespace, .. } = profile;
    let (standard, sample) = (Profile::default(), Placeholders::named(agent, namespace));
    let samples = &profile.identity.row().samples;
    let (liveness, readiness) = (profile.health_path.liveness(), profile.health_path.readiness());
    let probes = if liveness == readiness {
        format!("both GET `{liveness}`")
    } else {
        format!("GET `{liveness}` and `{readiness}`")
    };
    let binding = profile.identity.row().binding.as_ref().zip(profile.identity.wanted(sample));
    let binding =
        binding.map_or(samples.binding.into(), |(binding, wanted)| format!("{}: {wanted}", binding.annotation));
    let names = [
        &probes,
        profile.gateway().unwrap_or(standard.gateway_url.first()),
        &binding,
        samples.pod[0],
        samples.pod[1],
        samples.secret[0],
        samples.secret[1],
        profile.instrumentation.first(),
        profile.default_registry(),
        liveness,
        &profile.names.registry_url,
        &profile.names.self_url,
        &profile.names.role_attribute,
        &profile.names.environment_attribute,
        &profile.secret_mount_path,
        &profile.model_name_key,
        &profile.model_version_key,
    ];
    let in_context = [
        profile.service_account.of(sample),
        profile.secret.of(sample),
        profile.secret_provider_class.of(sample),
        profile.names.config_map_of(sample),
        format!("{}: {agent}", profile.names.app_label),
        profile
            .agent_selector
            .iter()
            .map(|(key, value)| format!("{key}: {value}"))
            .next()
            .unwrap_or("component: agent".into()),
        profile.service_url("<service>", "<namespace>"),
        profile.service_url("", namespace).replace("http://", ""),
        format!(".svc.{}", profile.cluster_domain),
        format!("namespace: {namespace}"),
        format!("service.namespace={namespace}"),
        format!("Namespaces: [{namespace}"),
        format!("-n {namespace}"),
        format!("serviceaccount:{namespace}:"),
        format!("`{namespace}`"),
        format!("port: {}", profile.service_port.first()),
        format!("Port {} of", profile.service_port.first()),
        format!("failureThreshold: {}", profile.failure_threshold),
        format!("`failureThreshold` is {}", profile.failure_threshold),
    ];
    names.into_iter().map(Into::into).chain(in_context).collect()
}
