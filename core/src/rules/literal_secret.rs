use std::collections::BTreeSet;

use super::prelude::*;
use crate::model::injected;
use crate::secrets::{self, CommandLine, Evidence};
use crate::spec::Level;
use crate::syntax::insert_all;

pub(crate) static RULE: Rule = Rule {
    id: "literal-secret",
    severity: Error,
    concern: Concern::Secrets,
    fixable: Fixable::Never,
    checks: &[
        Check::Agent(check_containers),
        Check::Object(check_object),
        Check::Agent(check_templates),
        Check::Agent(check_secret_objects),
        Check::Agent(check_origins),
    ],
    page: Page::new(
        Prose {
            summary: "No secret is in a sidecar's `env`, a command, metadata or a committed Secret.",
            if_ignored: "Anyone who can read the repository or the workload has the credential. Base64 is not encryption.",
            remedy: "Rotate it, move it to the secret store, and read it with a `secretKeyRef`. In a command, write \
                `$(VARIABLE)`.",
            details: "Secrets are recognized as in `config-secret`. In labels and annotations, a key such as `tls-secret` \
                usually names a Secret, so its value must also look random. Init containers, probes, lifecycle \
                hooks, SecretProviderClasses and ExternalSecrets are searched too. Values that SOPS encrypts, CI \
                fills in or a chart generates are fine.\n\n\
                A Secret is checked only if an agent uses it and it is in the files, since the admission policy \
                cannot read Secrets. `inline-env` covers the agent container's own `env`, unless that rule is off or \
                the workload is a Helm or Argo CD hook.",
        },
        Example::new(
            "          args: [\"--api-key=$(AZURE_OPENAI_API_KEY)\"]\n",
            "          args: [\"--api-key=not-a-real-key-1\"]\n",
        )
        .before("          envFrom:"),
    ),
};

pub(super) fn use_the_store(profile: &Profile) -> String {
    format!("move it to {}, read it with a secretKeyRef, and rotate it", profile.secret_store())
}

/// Where a container has commands besides its own.
const HANDLERS: [&str; 5] =
    ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

/// Whether `inline-env` reports the secrets in the agent container's `env`. Where it does not, this rule does.
fn is_inline_env_run(agent: &AgentContext<'_>) -> bool {
    !agent.is_hook && agent.profile.rules.get(super::inline_env::RULE.id) != Some(&Level::Off)
}

fn check_containers<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for container in agent.containers().filter(|container| !injected::is_container(agent, *container)) {
        if !container.is(&agent.container) || !is_inline_env_run(agent) {
            check_env(container, agent.profile, diagnostics);
        }
        check_command(container, agent.profile, diagnostics);
        for exec in HANDLERS.into_iter().filter_map(|handler| container.at(handler).get("exec").present()) {
            check_command(exec, agent.profile, diagnostics);
        }
    }
}

fn check_env<'t>(container: Node<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    for entry in container.get("env").items().filter(|entry| !injected::is_reload_mark(*entry)) {
        if let Some(evidence) = secrets::detect(entry.name(), entry.get("value").text(), &profile.harmless_keys) {
            let message =
                format!("{} of container {} {}", show(entry.name()), show(container.name()), evidence.describe());
            diagnostics.add(entry.get("name"), message, use_the_store(profile));
        }
    }
}

fn check_command<'t>(holder: Node<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let mut line = CommandLine::default();
    for word in holder.get("command").items().chain(holder.get("args").items()) {
        let (option, value) = line.read(word.text());
        if secrets::in_argument(option, value, &profile.harmless_keys).is_some() {
            let store = profile.secret_store();
            let help = format!(
                "move it to {store}, read it into a variable with a secretKeyRef, write `$(VARIABLE)` here, and rotate it"
            );
            diagnostics
                .add(word, format!("{} holds a secret", show(word.parent().key())), help)
                .part(option)
                .despite_variables();
        }
    }
}

fn check_object<'t>(object: &Object<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    check_metadata(object.root.get("metadata"), profile, diagnostics);
}

fn check_templates<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if agent.kind != Kind::Pod {
        check_metadata(agent.pod_metadata, agent.profile, diagnostics);
    }
    if agent.kind == Kind::CronJob {
        check_metadata(agent.object.root.at("spec.jobTemplate.metadata"), agent.profile, diagnostics);
    }
    agent.other_config_maps().for_each(|map| check_object(map, agent.profile, diagnostics));
}

fn check_metadata<'t>(metadata: Node<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    for (holder, noun) in [(metadata.get("labels"), "label"), (metadata.get("annotations"), "annotation")] {
        for entry in holder.entries() {
            // The finding's path would repeat the key, so it stands at the whole list.
            if let Some(evidence) = secrets::in_text(entry.key()) {
                diagnostics
                    .add(holder, format!("the key of one {noun} {}", evidence.describe()), "remove it, and rotate it")
                    .on_key();
                continue;
            }
            // A waiver reads like `secret-key=...`.
            let is_excused = |evidence: &Evidence| entry.key() == WAIVERS && *evidence == Evidence::Password;
            let found = secrets::in_metadata(entry.key(), entry.text(), &profile.harmless_keys);
            if let Some(evidence) = found.filter(|evidence| !is_excused(evidence)) {
                let message = format!("the {noun} {} {}", show(entry.key()), evidence.describe());
                let help = "remove it, and rotate it; if it is no secret, list its key in the profile's `harmlessKeys`";
                diagnostics.add(entry, message, help).on_key();
            }
        }
    }
}

fn check_secret_objects<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    // The policy may not read Secrets.
    if !cfg!(feature = "files") || !agent.resolver.is_listable() {
        return;
    }
    for secret in secret_names(agent).into_iter().filter_map(|name| agent.find(Kind::Secret, name).found()) {
        let encoded = secret.root.get("data").entries().map(|entry| (entry, secrets::decoded(entry.text())));
        let plain = secret.root.get("stringData").entries().map(|entry| (entry, entry.text().into()));
        // A generator makes keys of the metadata in an encrypted `.env` file. Flux decrypts the file first.
        let is_sealed = secret.root.at("data.sops_mac").exists();
        for (entry, value) in encoded.chain(plain).filter(|(entry, _)| !(is_sealed && entry.key().starts_with("sops_")))
        {
            let is_vouched_for = agent.profile.harmless_keys.iter().any(|key| key == entry.key());
            if !is_vouched_for && secrets::in_secret_entry(entry.key(), &value) {
                let message = format!("Secret {} holds {} unencrypted", show(secret.name), show(entry.key()));
                let store = agent.profile.secret_store();
                let help = format!("put it in {store}, take it out of the repository, and rotate it");
                diagnostics.add(entry, message, help).on_key();
            }
        }
    }
}

/// A class's parameters and an ExternalSecret's template are as public as the rest of the repository.
fn check_origins<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if !cfg!(feature = "files") || !agent.resolver.is_listable() {
        return;
    }
    for origin in agent.secrets_in_use().into_iter().filter_map(|secret| agent.origin_of(secret)) {
        let parameters = origin.root.at("spec.parameters").entries().filter(|entry| !entry.text().contains('\n'));
        let constants =
            origin.root.at("spec.target.template.data").entries().filter(|entry| !entry.text().contains("{{"));
        for entry in parameters.chain(constants) {
            if let Some(evidence) = secrets::detect(entry.key(), entry.text(), &agent.profile.harmless_keys) {
                let message = format!(
                    "{} of {} {} {}",
                    show(entry.key()),
                    origin.kind_name,
                    show(origin.name),
                    evidence.describe()
                );
                diagnostics
                    .add(entry, message, format!("move it to {}, and rotate it", agent.profile.secret_store()))
                    .on_key();
            }
        }
    }
}

/// Each Secret that the pod reads, pulls images with, or gives to a volume's driver.
fn secret_names<'t>(agent: &AgentContext<'t>) -> BTreeSet<&'t str> {
    let read = agent.secret_uses.iter().map(|used| used.name.text());
    let pulled_with = agent.pod.get("imagePullSecrets").items().map(|reference| reference.name());
    let of_drivers = agent.pod.get("volumes").items().map(|volume| volume.at("csi.nodePublishSecretRef").name());
    insert_all(read.chain(pulled_with).chain(of_drivers).filter(|name| !name.is_empty()))
}
