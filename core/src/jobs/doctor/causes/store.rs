//! The Secrets Store CSI driver cannot mount its volume, and what each store's answers mean.

use std::collections::BTreeSet;

use super::identity;
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::plan::DRIVERS;
use crate::jobs::doctor::words::{UNREACHABLE, between, kubectl, mentions};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::{Kind, names};
use crate::model::Object;
use crate::secrets::may_quote;
use crate::spec::{Prerequisite, Profile, SecretRequest};
use crate::syntax::{Node, show};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StoreAnswer {
    Unreachable,
    NoSuchSecret,
    Forbidden,
    /// One answer for both of the above.
    Withheld,
}

/// The first that fits. A firewall's refusal also says "Forbidden", and the GCP provider calls any failed sign-in
/// "PermissionDenied".
const ANSWERS: [(StoreAnswer, &[&str]); 5] = [
    (StoreAnswer::Unreachable, &["ForbiddenByFirewall", "ForbiddenByConnection", "Client address is not", "is sealed"]),
    (
        StoreAnswer::NoSuchSecret,
        &[
            "SecretNotFound",
            "ResourceNotFoundException",
            "Secret does not exist",
            "code = NotFound",
            "not found or has no versions",
            "empty response from",
            "does not exist at the secret path",
            "Code: 404",
        ],
    ),
    (StoreAnswer::Unreachable, UNREACHABLE),
    (StoreAnswer::Forbidden, &["Forbidden", "AccessDenied", "PermissionDenied", "permission denied", "not authorized"]),
    (
        StoreAnswer::Withheld,
        &["Failed to fetch secret from all regions", "Failed to fetch parameters from all regions"],
    ),
];

/// The explanation and the advice for what a store answered, if that is known.
pub(super) fn meaning(message: &str, store: &str, secret: Option<&str>) -> Option<(StoreAnswer, String, String)> {
    let (answer, _) = ANSWERS.into_iter().find(|(_, signs)| mentions(message, signs))?;
    let secret = secret.map_or("a secret that is asked for".into(), |name| format!("the secret {}", show(name)));
    let (explanation, advice) = match answer {
        StoreAnswer::Unreachable => (
            format!("{store} cannot be reached from the cluster, or does not let it in"),
            format!("see to the name, firewall and state of {store}"),
        ),
        StoreAnswer::NoSuchSecret => {
            (format!("{store} does not have {secret}"), "create it, or correct its name".into())
        }
        StoreAnswer::Forbidden => {
            (format!("the identity may not read {secret} in {store}"), "grant the identity the right to read it".into())
        }
        StoreAnswer::Withheld => (
            format!("{store} does not have {secret}, or the identity may not read it"),
            "see that it exists in this region, and that the identity may read and decrypt it".into(),
        ),
    };
    Some((answer, explanation, advice))
}

pub(super) fn mount_fault<'t>(case: &AgentCase<'t>, volume: Node<'t>, message: &str) -> Diagnosis {
    let (profile, name) = (case.agent.profile, class_name(volume));
    let class = case.agent.find(Kind::SecretProviderClass, name).found();
    let fault = |explanation: &str, advice: &str| Diagnosis::new(CauseId::SecretMount, explanation, advice);
    if mentions(message, &["not found in the list of registered CSI drivers"]) {
        return driver_missing(CauseId::SecretMount, volume.at("csi.driver").text(), profile);
    }
    if class.is_none() && mentions(message, &["failed to get secretproviderclass"]) {
        return class_missing(CauseId::SecretMount, name, case.agent.namespace());
    }
    if let Some(provider) = between(message, "error connecting to provider \"", "\"") {
        let explanation = format!("the driver's provider {} does not run on the pod's node", show(provider));
        return fault(&explanation, "install it, and have its DaemonSet tolerate that node's taints");
    }
    if mentions(message, &["ensure tokenRequests"]) {
        let advice = "install the driver with `tokenRequests` for the audience that its provider needs";
        return fault("the driver does not pass the pod's token on to its provider", advice).run(kubectl(
            "",
            "describe csidriver",
            &[volume.at("csi.driver").text()],
        ));
    }
    if let Some(wrong) = class.and_then(|class| profile.secrets.source().faults(class.root, profile).into_iter().next())
    {
        return fault(&format!("SecretProviderClass `{name}` {}", wrong.message), &wrong.help);
    }
    if let Some(diagnosis) = identity::of_message(case, message).or_else(|| lacking_object(case, volume)) {
        return diagnosis;
    }
    let secret = class.and_then(|class| secret_named_in(message, class, profile));
    match meaning(message, profile.secret_store(), secret) {
        Some((answer, explanation, advice)) => {
            let missing = secret.filter(|_| answer == StoreAnswer::NoSuchSecret);
            let explanation = format!("{explanation}, so SecretProviderClass `{name}` cannot be mounted");
            fault(&explanation, &advice).make(missing.and_then(|secret| way_to_create(case, secret)).as_ref())
        }
        None => fault(&format!("the driver cannot mount SecretProviderClass `{name}`"), "fix the error in the message")
            .run(case.kubectl("describe secretproviderclass", &[name])),
    }
}

/// The driver or the class that the volume names, if that is known to be absent.
pub(super) fn lacking_object<'t>(case: &AgentCase<'t>, volume: Node<'t>) -> Option<Diagnosis> {
    let (driver, class) = (volume.at("csi.driver").text(), class_name(volume));
    if case.cluster.get(&DRIVERS, "", driver).is_absent() {
        return Some(driver_missing(CauseId::SecretMount, driver, case.agent.profile));
    }
    let is_absent = case.agent.find(Kind::SecretProviderClass, class).is_absent();
    is_absent.then(|| class_missing(CauseId::SecretMount, class, case.agent.namespace()))
}

pub(super) fn class_name(volume: Node<'_>) -> &str {
    volume.at("csi.volumeAttributes.secretProviderClass").text()
}

pub(in crate::jobs::doctor) fn driver_missing(cause: CauseId, driver: &str, profile: &Profile) -> Diagnosis {
    let explanation = format!("the CSI driver `{driver}` is not installed, or does not run on every node");
    let advice = format!(
        "install the Secrets Store CSI driver with `syncSecret.enabled=true`, and its provider for {}; their DaemonSets \
         must tolerate the nodes' taints",
        profile.secret_store()
    );
    Diagnosis::new(cause, explanation, advice).run(kubectl("", "get csidrivers,daemonsets --all-namespaces", &[]))
}

pub(in crate::jobs::doctor) fn class_missing(cause: CauseId, name: &str, namespace: &str) -> Diagnosis {
    let explanation = format!("there is no SecretProviderClass `{name}` in namespace `{namespace}`");
    let advice = "create it there, since a pod can mount only a class of its own namespace, or correct the name";
    Diagnosis::new(cause, explanation, advice).run(kubectl("", "get secretproviderclasses --all-namespaces", &[]))
}

/// Which of the secrets that a class or an ExternalSecret reads the message speaks of.
pub(super) fn secret_named_in<'t>(message: &str, maker: &Object<'t>, profile: &Profile) -> Option<&'t str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let is_named = |name: &&str| {
        let mut places = message.match_indices(*name).map(|(at, _)| (&message[..at], &message[at + name.len()..]));
        places.any(|(before, after)| !before.ends_with(is_in_name) && !after.starts_with(is_in_name))
    };
    let names = profile.secrets.source().remote_names(maker.root, profile).into_iter().map(|(_, name)| name);
    names.filter(|name| !name.is_empty()).filter(is_named).max_by_key(|name| name.len())
}

/// How the provider has a person make the secret with this name in the store.
fn way_to_create(case: &AgentCase<'_>, remote: &str) -> Option<Prerequisite> {
    let request = request(case, [].into());
    let pattern = request.remote_name("\0");
    let (before, after) = pattern.split_once('\0')?;
    prerequisites(case, &[remote.strip_prefix(before)?.strip_suffix(after)?]).into_iter().next()
}

/// What the provider has a person do for these keys. Its commands do not quote a key, so only a valid one is passed on.
pub(super) fn prerequisites(case: &AgentCase<'_>, keys: &[&str]) -> Vec<Prerequisite> {
    let is_safe =
        keys.iter().all(|key| (names::CONFIG_KEY.holds)(key) && may_quote(key)) && identity::has_plain_names(case);
    let source = case.agent.profile.secrets.source();
    if is_safe { source.prerequisites(&request(case, keys.iter().copied().collect())) } else { Vec::new() }
}

fn request<'a, 't: 'a>(case: &AgentCase<'t>, keys: BTreeSet<&'a str>) -> SecretRequest<'a> {
    SecretRequest { profile: case.agent.profile, agent: case.agent.placeholders(), keys }
}
