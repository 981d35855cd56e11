use serde_json::Value;

use super::literal_secret::use_the_store;
use super::prelude::*;
use crate::secrets::{self, Evidence};
use crate::spec::standard::WAIVERS;
use crate::syntax::{Cause, Path, Step};

pub(crate) static RULE: Rule = Rule {
    id: "config-secret",
    severity: Error,
    concern: Concern::Config,
    fixable: Fixable::Never,
    checks: &[Check::ConfigMap(check), Check::Agent(check_others)],
    page: Page::new(
        Prose {
            summary: "No ConfigMap that the agent's pod uses contains a secret.",
            if_ignored: "Anyone who can read the repository or the ConfigMap has the credential.",
            remedy: "Rotate it, move it to the secret store, and read it with a `secretKeyRef`. List false alarms in the \
                profile's `harmlessKeys`.",
            details: "plimsoll recognizes secrets by key (`DB_PASSWORD`), by value (a known token format, a URL with a \
                password), or by both (a random-looking `SEARCH_KEY`). It never prints them. Flags, paths, ids, \
                digests, public keys and `PARTITION_KEY: tenant_id` pass. An Agent's or Pipeline's names, labels and \
                annotations are searched too.",
        },
        Example::new("  MAX_TOKENS: \"4096\"\n", "  SEARCH_API_KEY: \"not-a-real-key\"\n").before("  LOG_LEVEL:"),
    ),
};

fn check<'t>(map: &Object<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let plain = map.root.get("data").entries().map(|entry| (entry, entry.text().into()));
    let encoded = map.root.get("binaryData").entries().map(|entry| (entry, secrets::decoded(entry.text())));
    for (entry, value) in plain.chain(encoded) {
        if let Some(evidence) = secrets::detect(entry.key(), &value, &profile.harmless_keys) {
            let way_out = if evidence.is_by_name() || (evidence == Evidence::Password && value.contains('\n')) {
                "; if it is no secret, list it in the profile's `harmlessKeys`"
            } else {
                ""
            };
            let help = use_the_store(profile) + way_out;
            diagnostics.add(entry, format!("{} {}", show(entry.key()), evidence.describe()), help).on_key();
        }
    }
}

fn check_others<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    agent.other_config_maps().for_each(|map| check(map, agent.profile, diagnostics));
}

pub(super) fn check_document(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    for (name, value) in &agent.config {
        if let Some(evidence) = secrets::detect(name, value, &agent.profile.harmless_keys) {
            let help = format!("put it in {} and name its key under `spec.secrets`", agent.profile.secret_store());
            agent.report_config(name, evidence.describe(), &help, errors);
        }
    }
    // These may come from the profile's `defaults`, which the document does not show.
    for (key, value) in &agent.spec.pod_annotations {
        if let Some(evidence) = secrets::in_metadata(key, value, &agent.profile.harmless_keys) {
            errors.add(Path::from("spec.podAnnotations").key(key), evidence.describe(), use_the_store(agent.profile));
        }
    }
}

/// The fields of a spec whose values other checks judge, by their names too.
const JUDGED_BY_NAME: [&str; 5] = ["config", "secrets", "files", "command", "args"];

/// A credential that was pasted anywhere else in an Agent or a Pipeline: as a variable's name, a label or an annotation.
pub(crate) fn pasted_credentials(document: &Value, profile: &Profile) -> FieldErrors {
    let mut errors = FieldErrors::default();
    for field in ["name", "namespace", "labels", "annotations"] {
        let mut at = vec![Step::Key("metadata".into()), Step::Key(field.into())];
        find_pasted(&document["metadata"][field], &mut at, profile, &mut errors);
    }
    find_pasted(&document["spec"], &mut vec![Step::Key("spec".into())], profile, &mut errors);
    errors.because(Cause::Rule(RULE.id))
}

fn find_pasted(value: &Value, at: &mut Vec<Step>, profile: &Profile, errors: &mut FieldErrors) {
    const HELP: &str = "remove it, and rotate it";
    match value {
        Value::Object(entries) => {
            for (key, value) in entries {
                at.push(Step::Key(key.clone()));
                if let Some(evidence) = secrets::in_text(key) {
                    errors.add(Path(at.clone()), format!("its name {}", evidence.describe()), HELP);
                } else {
                    find_pasted(value, at, profile, errors);
                }
                at.pop();
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                at.push(Step::Index(index));
                find_pasted(item, at, profile, errors);
                at.pop();
            }
        }
        Value::String(text) => {
            let [.., holder, key] = &at[..] else { return };
            // kubectl and kapp keep a copy of the document in an annotation, and a waiver reads like `secret=...`.
            let is_copy = holder.name() == "annotations" && text.contains("\"spec\":");
            let is_excused = |evidence: &Evidence| key.name() == WAIVERS && *evidence == Evidence::Password;
            let found = match holder.name() {
                holder if is_copy || JUDGED_BY_NAME.contains(&holder) => None,
                "labels" | "annotations" | "podAnnotations" => {
                    secrets::in_metadata(key.name(), text, &profile.harmless_keys)
                }
                _ => secrets::in_text(text),
            };
            if let Some(evidence) = found.filter(|evidence| !is_excused(evidence)) {
                errors.add(Path(at.clone()), evidence.describe(), HELP);
            }
        }
        _ => {}
    }
}

/// A trait's `config` goes into the ConfigMap of every agent that has the trait.
pub(crate) fn check_profile(profile: &Profile, errors: &mut FieldErrors) {
    for (path, meaning) in profile.traits.declared() {
        for (name, value) in &meaning.config {
            if let Some(evidence) = secrets::detect(name, value, &profile.harmless_keys) {
                let store = profile.secret_store();
                let help = format!(
                    "put it in {store} and have Agents name its key under `spec.secrets`, or list it in `harmlessKeys`"
                );
                errors.add(path.key("config").key(name), evidence.describe(), help).cause = Cause::Rule(RULE.id);
            }
        }
    }
}
