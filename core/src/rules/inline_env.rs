use std::cell::LazyCell;
use std::collections::HashSet;

use super::literal_secret::use_the_store;
use super::prelude::*;
use crate::k8s::env;
use crate::model::injected;
use crate::secrets;

pub(super) static RULE: Rule = Rule {
    id: "inline-env",
    severity: Error,
    concern: Concern::Config,
    fixable: Fixable::Safe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent container's `env` has only `OTEL_*` variables and `secretKeyRef`s.",
            if_ignored: "An inline value overrides the ConfigMap, so editing the ConfigMap silently changes nothing.",
            remedy: "Move the variable to the ConfigMap. `plimsoll fix` does so if it is clearly no secret and nothing \
                would override it there. For a key or a password, write \
                `valueFrom: {secretKeyRef: {name: SECRET, key: KEY}}` in place of `value`.",
            details: "Also allowed are `fieldRef`, `resourceFieldRef`, a `$(VAR)` defined earlier, the profile's \
                `inlineEnv`, variables that a webhook would override, and Reloader's digest. None may contain a \
                secret, or set `REGISTRY_URL` or `AGENT_SELF_URL`.",
        },
        Example::new(
            "            - name: POD\n              valueFrom: {fieldRef: {fieldPath: metadata.name}}\n",
            "            - name: CACHE_TTL\n              value: \"60\"\n",
        )
        .before("            - name: OTEL_SERVICE_NAME"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let loads_secret = agent.container.get("envFrom").items().any(|source| source.get("secretRef").exists());
    let pinned = LazyCell::new(|| pinned_names(agent));
    let harmless_keys = &agent.profile.harmless_keys;
    for entry in agent.container.get("env").items() {
        let (name, value) = (entry.name(), entry.get("value").text());
        let holds_secret = !value.is_empty() && secrets::detect(name, value, harmless_keys).is_some();
        let is_reserved = name.starts_with("OTEL_") || entry.at("valueFrom.secretKeyRef").exists();
        if name.is_empty() || (is_reserved && !holds_secret) || !agent.is_in_force(entry) {
            continue;
        }
        if injected::is_reload_mark(entry) {
            continue;
        }
        let at = entry.get("name");
        if holds_secret {
            let secret = agent.profile.secret.of(agent.placeholders());
            let help = format!("{}; the agent's Secret is {}", use_the_store(agent.profile), show(&secret));
            diagnostics.add(at, format!("{} holds a secret inline", show(name)), help).part("secret");
            continue;
        }
        if needs_to_be_inline(agent, entry, loads_secret) && !agent.profile.is_url_key(name) {
            continue;
        }
        let message = format!("{} is set inline", show(name));
        if let Some(late) = env::variables(value).find(|variable| agent.is_defined_too_late(entry, variable)) {
            let help =
                format!("define {} above it: the kubelet leaves a reference to a later entry as it is", show(late));
            diagnostics.add(at, message, help);
        } else if secrets::may_copy(name, value, harmless_keys) {
            diagnostics
                .add(at, message, "move it to the agent's ConfigMap, since a value in `env` hides the one there")
                .fix_or_withhold(Safe, || move_to_config_map(agent, entry, &pinned));
        } else {
            let help = format!(
                "it may be a secret: put it in {} and read it with a secretKeyRef; if it is none, list it in the profile's \
                 `harmlessKeys`",
                agent.profile.secret_store()
            );
            diagnostics.add(at, message, help);
        }
    }
}

fn needs_to_be_inline<'t>(agent: &AgentContext<'t>, entry: Node<'t>, loads_secret: bool) -> bool {
    let resolves = |variable: &str| {
        let may_be_loaded =
            loads_secret || (!agent.config.layers.is_empty() && !agent.config.get(variable).is_absent());
        // The kubelet sets these for every Service in the namespace.
        let is_of_service = variable.ends_with("_SERVICE_HOST") || variable.contains("_SERVICE_PORT");
        agent.env.before(entry, variable).is_some() || may_be_loaded || is_of_service
    };
    entry.at("valueFrom.fieldRef").exists()
        || entry.at("valueFrom.resourceFieldRef").exists()
        || env::variables(entry.get("value").text()).any(resolves)
        || agent.profile.is_set_inline(entry.name())
        || injected::is_variable(agent, entry.name())
}

/// The variables that must stay for the sake of other entries.
fn pinned_names<'t>(agent: &AgentContext<'t>) -> HashSet<&'t str> {
    let entries = agent.container.get("env").items();
    let value_of = |entry: &Node<'t>| entry.get("value").text();
    let (mut pinned, mut secret_texts) = (HashSet::new(), HashSet::new());
    for entry in entries.clone() {
        // In the ConfigMap, one that is defined too late would begin to resolve. One that a password is made of is one too.
        let is_sensitive = secrets::is_sensitive_name(entry.name());
        let must_stay = |variable: &&str| is_sensitive || agent.env.before(entry, variable).is_none();
        pinned.extend(env::variables(value_of(&entry)).filter(must_stay));
        if !secrets::may_copy(entry.name(), value_of(&entry), &agent.profile.harmless_keys) {
            secret_texts.insert(value_of(&entry));
        }
    }
    // A secret is one under its other names too.
    pinned.extend(entries.filter(|entry| secret_texts.contains(value_of(entry))).map(|entry| entry.name()));
    pinned
}

/// The agent must see the same value afterwards, in every environment, and no other container may see a new one.
fn move_to_config_map<'t>(
    agent: &AgentContext<'t>,
    entry: Node<'t>,
    pinned: &HashSet<&str>,
) -> Result<Vec<Edit<'t>>, &'static str> {
    let (name, value) = (entry.name(), entry.get("value"));
    let is_plain = !entry.get("valueFrom").exists() && !value.text().contains("$(") && !value.text().contains("$$");
    let Some((layer, map)) =
        agent.config.primary().and_then(|layer| Some((layer, layer.map.found()?))).filter(|_| is_plain)
    else {
        return Ok(Vec::new());
    };
    let key = layer.entry(map, name);
    let has_other_value = match agent.config.get(name) {
        Lookup::Found(found) => !found.is(&key) || found.text() != value.text(),
        other => !other.is_absent(),
    };
    let mut later =
        agent.container.get("envFrom").items().skip_while(|source| !source.contains(&layer.reference)).skip(1);
    let may_be_overridden =
        later.any(|source| source.get("secretRef").exists() || source.at("configMapRef.optional").is_true());
    let obstacles = [
        (agent.env.before(entry, name).is_some(), "the name appears twice in `env`"),
        (pinned.contains(name), "another entry of `env` refers to it, or has its value as a secret"),
        (has_other_value, "a ConfigMap has, or may have, another value for it"),
        (may_be_overridden, "a later source in `envFrom` might override it there"),
        (map.root.get("immutable").is_true(), "the ConfigMap is immutable"),
        (
            agent.resolver.sharing(map) != Sharing::Unshared,
            "the ConfigMap has other users, which would get the variable too",
        ),
    ];
    let obstacle = obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
    if let Some(reason) = obstacle.or_else(|| agent.doubt_about_variables()) {
        return Err(reason);
    }
    let copy = (!key.is_written()).then(|| Edit::set(key, value.text()));
    Ok(copy.into_iter().chain([Edit::remove(entry)]).collect())
}
