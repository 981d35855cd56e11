use super::prelude::*;
use crate::model::keys_asked_by;
use crate::secrets::is_pasted_value;
use crate::spec::SyncedKeys;

pub(crate) static RULE: Rule = Rule {
    id: "secret-key",
    severity: Error,
    concern: Concern::Secrets,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "Each key that the agent requires of its Secret exists.",
            if_ignored: "The pod stops at `CreateContainerConfigError`.",
            remedy: "Correct the key, or ask the platform team to sync it.",
            details: "plimsoll learns the keys from the profile's `secretKeys`, or else from the SecretProviderClass, \
                ExternalSecret or Secret, if it sees one. An `optional` key is not checked.",
        },
        Example::new("                  key: azure-openai-api-key\n", "                  key: api-key\n")
            .with_profile("secretKeys: [azure-openai-api-key, search-api-key]\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for secret in agent.secrets_in_use() {
        let references = agent.secret_uses.iter().filter(|used| used.name.text() == secret).map(|used| used.reference);
        let needed = references.filter(|reference| !reference.get("optional").is_true());
        let Some(synced) = needed.clone().next().and_then(|_| synced_keys(agent, secret)) else { continue };
        let keys = needed.flat_map(keys_asked_by);
        for key in keys.clone().filter(|key| !synced.known.contains(&key.text())) {
            report_missing(agent, secret, key, &synced, diagnostics);
        }
        for &(entry, alias) in &synced.unmounted {
            if keys.clone().all(|key| key.text() != entry.get("key").text()) {
                let file = entry.get("objectName");
                let message = format!(
                    "the class syncs {}, which it does not mount, so Secret {} is not made",
                    show(file.text()),
                    show(secret)
                );
                diagnostics.add(file, message, how_to_mount(file, alias)).part(file.text());
            }
        }
    }
}

fn report_missing<'t>(
    agent: &AgentContext<'t>,
    secret: &str,
    key: Node<'t>,
    SyncedKeys { known, unmounted }: &SyncedKeys<'t>,
    diagnostics: &mut Diagnostics<'t>,
) {
    let shown =
        if is_pasted_value(key.text()) { "like this, which may be a secret itself".into() } else { show(key.text()) };
    let message = format!("Secret {} has no key {shown}", show(secret));
    if let Some(&(entry, alias)) = unmounted.iter().find(|(entry, _)| entry.get("key").text() == key.text()) {
        let file = entry.get("objectName");
        let remark = if alias.is_some() { "this is not the alias" } else { "this is not mounted" };
        diagnostics.add(key, message, how_to_mount(file, alias)).part(key.text()).given(file.text()).see(file, remark);
        return;
    }
    let choice = if (1..=8).contains(&known.len()) { format!("use {}, or ", one_of(known)) } else { String::new() };
    let is_own = agent.profile.secret.is_per_agent() && agent.profile.secret_keys.is_empty();
    let remedy = match agent.profile.secrets.source().kind() {
        Some(kind) if is_own => format!("have the agent's {} put it in that Secret", kind.name()),
        None => "add it there".into(),
        Some(_) => "have the platform team sync it".into(),
    };
    diagnostics.add(key, message, format!("{choice}{remedy}; the pod cannot start without it")).part(key.text());
}

fn how_to_mount(file: Node<'_>, alias: Option<&str>) -> String {
    match alias {
        Some(alias) => {
            format!("the SecretProviderClass mounts it as {}, so its `secretObjects` must name that", show(alias))
        }
        None => format!(
            "add {} to the objects in the SecretProviderClass's `parameters`, or the pod cannot start",
            show(file.text())
        ),
    }
}

fn synced_keys<'t>(agent: &AgentContext<'t>, secret: &str) -> Option<SyncedKeys<'t>> {
    let (profile, allowed) = (agent.profile, &agent.profile.secret_keys);
    let of_origin = || profile.secrets.source().synced_keys(agent.origin_of(secret)?.root, secret, profile);
    if allowed.is_empty() {
        return of_origin();
    }
    // A Secret of the agent's own has only some of the keys that the profile allows. A shared one is worth no look-up.
    let is_own = profile.secret.is_per_agent();
    let origin = (is_own || agent.resolver.is_listable()).then(of_origin).flatten();
    let is_there = |key: &&str| {
        origin.as_ref().is_none_or(|origin| {
            let is_unmounted = || origin.unmounted.iter().any(|(entry, _)| entry.get("key").text() == *key);
            origin.known.contains(key) || !(is_own || is_unmounted())
        })
    };
    let known = allowed.iter().map(String::as_str).filter(is_there).collect();
    Some(SyncedKeys { known, unmounted: origin.map(|origin| origin.unmounted).unwrap_or_default() })
}

pub(super) fn check_document(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    let synced = &agent.profile.secret_keys;
    for (path, key) in agent.spec.secret_keys() {
        if !synced.is_empty() && !synced.iter().any(|known| known == key) {
            errors.add(path, "names a key that is not synced", format!("use {}", one_of(synced)));
        }
    }
}
