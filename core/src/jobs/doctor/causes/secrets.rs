//! The kubelet finds no Secret, or no key in it. The Secret is never read: what should make it says why.

use super::{identity, store};
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{ClusterView, cite_condition, condition};
use crate::jobs::doctor::plan::store_resource;
use crate::jobs::doctor::pod::PodView;
use crate::jobs::doctor::words::{kubectl, shell};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::Kind;
use crate::model::{Lookup, Object, keys_asked_by};
use crate::secrets::may_quote;
use crate::syntax::{Node, closest, show};

pub(super) fn absent<'t>(case: &AgentCase<'t>, pod: &PodView<'t>, secret: &str) -> Diagnosis {
    let agent = case.agent;
    let of_maker = match agent.profile.secrets.source().kind() {
        Some(Kind::SecretProviderClass) => of_class(case, pod, secret),
        Some(kind) => match agent.find(kind, secret) {
            Lookup::Found(maker) => Some(external_fault(case, maker).unwrap_or_else(|| unsynced(case, maker))),
            Lookup::Absent if agent.is_its_secret(secret) => Some(Diagnosis::new(
                CauseId::SecretMissing,
                format!("there is no Secret {}, and no ExternalSecret that makes it", show(secret)),
                "create the ExternalSecret, or correct its `target.name`",
            )),
            _ => None,
        },
        None => None,
    };
    of_maker.unwrap_or_else(|| unmade(case, secret))
}

fn unmade(case: &AgentCase<'_>, secret: &str) -> Diagnosis {
    let agent = case.agent;
    let explanation = format!("there is no Secret {} in namespace `{}`", show(secret), agent.namespace());
    if !agent.is_its_secret(secret) {
        let advice =
            format!("use the agent's Secret, `{}`, or create this one", agent.profile.secret.of(agent.placeholders()));
        return Diagnosis::new(CauseId::SecretMissing, explanation, advice);
    }
    if let Some(kind) = agent.profile.secrets.source().kind() {
        let advice = format!("look at the {} that should make it, which could not be read", kind.name());
        return Diagnosis::new(CauseId::SecretMissing, explanation, advice)
            .run(case.kubectl("describe", &[&kind.plural()]));
    }
    let uses = agent.secret_uses.iter().filter(|used| used.name.text() == secret).map(|used| used.reference);
    let keys: Vec<_> = uses.flat_map(keys_asked_by).map(|key| key.text()).filter(|key| !key.is_empty()).collect();
    Diagnosis::new(CauseId::SecretMissing, explanation, "create it, from a file for each key")
        .make(store::prerequisites(case, &keys).first())
}

/// The driver makes a Secret only while a pod mounts a class that lists it.
fn of_class<'t>(case: &AgentCase<'t>, pod: &PodView<'t>, secret: &str) -> Option<Diagnosis> {
    let (profile, namespace) = (case.agent.profile, case.agent.namespace());
    let lists_it = |class: &&Object<'_>| {
        class.root.at("spec.secretObjects").items().any(|object| object.get("secretName").text() == secret)
    };
    let listing = case.cluster.all("SecretProviderClass", namespace).iter().copied().find(lists_it);
    let usual = case.agent.origin_of(secret).filter(|_| case.agent.is_its_secret(secret));
    let class = usual.filter(lists_it).or(listing).or(usual)?;
    let fault = |why: &str, advice: &str| {
        Diagnosis::new(CauseId::SecretNotSynced, format!("Secret {} is not synced: {why}", show(secret)), advice)
            .citing(pod.event(&["FailedToCreateSecret"]).map(|event| case.cluster.cite(&event)))
    };
    let title = format!("SecretProviderClass `{}`", class.name);
    let Some(synced) = profile.secrets.source().synced_keys(class.root, secret, profile) else {
        return Some(fault(
            "this driver only mounts files",
            "read the files, or use `secrets.provider: external-secrets`",
        ));
    };
    if !lists_it(&class) {
        return Some(fault(&format!("{title} does not list it"), "add it to the class's `secretObjects`"));
    }
    if let Some((entry, alias)) = synced.unmounted.first() {
        let why = format!("{title} syncs {}, which is no file that it mounts", show(entry.get("objectName").text()));
        return Some(fault(&why, &how_to_mount(*alias)));
    }
    if !mounts(pod, class.name) {
        let advice = format!(
            "mount a CSI volume of that class at `{}`; `plimsoll fix --unsafe` adds it",
            profile.secret_mount_path
        );
        return Some(fault(
            &format!("the driver syncs it only for a pod that mounts {title}, and this one does not"),
            &advice,
        ));
    }
    let advice = "install the driver with `syncSecret.enabled=true`, which is off by default and gives it the right to \
                  write Secrets";
    Some(fault(&format!("{title} is mounted and lists it, but the driver has not made it"), advice))
}

fn how_to_mount(alias: Option<&str>) -> String {
    match alias {
        Some(alias) => format!("set that `objectName` in `secretObjects` to its alias, {}", show(alias)),
        None => "add it to the objects in the class's `parameters`, or correct the name in `secretObjects`".into(),
    }
}

/// The kubelet mounts no volume that no container uses.
fn mounts(pod: &PodView<'_>, class: &str) -> bool {
    let is_used =
        |volume: Node<'_>| pod.containers().any(|it| it.spec.get("volumeMounts").named(volume.name()).is_some());
    pod.spec.get("volumes").items().filter(|volume| store::class_name(*volume) == class).any(is_used)
}

/// Why an ExternalSecret is not synced, if it or its store says that it is not.
fn external_fault<'t>(case: &AgentCase<'t>, maker: &'t Object<'t>) -> Option<Diagnosis> {
    if condition(maker, "Ready", "True").is_some() {
        return None;
    }
    let unready = condition(maker, "Ready", "False");
    let event = case.cluster.latest_warning(maker);
    let reference = maker.root.at("spec.secretStoreRef");
    let place = [reference.get("kind").text_or("SecretStore"), maker.namespace, reference.name()];
    let by_store = (!reference.name().is_empty()).then(|| store_fault(CauseId::SecretNotSynced, case.cluster, place));
    let by_message = || {
        let message = event.map(|event| event.message).or(unready.map(|it| it.get("message").text()))?;
        let secret = store::secret_named_in(message, maker, case.agent.profile);
        let (explanation, advice) = explain(message, secret)
            .unwrap_or_else(|| ("External Secrets reports an error".into(), "fix the error in the message".into()));
        let explanation = format!("ExternalSecret `{}` is not synced: {explanation}", maker.name);
        Some(
            Diagnosis::new(CauseId::SecretNotSynced, explanation, advice + ", and then have it synced at once")
                .run(resync(case, maker)),
        )
    };
    let diagnosis = by_store.flatten().or_else(by_message)?;
    Some(diagnosis.citing(unready.map(|it| cite_condition(maker, it))).citing(event.map(|it| case.cluster.cite(&it))))
}

/// External Secrets signs in as its store says, and not as the agent.
fn explain(message: &str, secret: Option<&str>) -> Option<(String, String)> {
    if identity::is_distrust(message) {
        let advice = "have the cloud trust the ServiceAccount that the store signs in with";
        return Some(("the store's identity is not trusted".into(), advice.into()));
    }
    store::meaning(message, "the secret store", secret).map(|(_, explanation, advice)| (explanation, advice))
}

fn unsynced(case: &AgentCase<'_>, maker: &Object<'_>) -> Diagnosis {
    let (why, advice) = match condition(maker, "Ready", "True") {
        Some(_) => (
            "says that it is synced, but its Secret is gone",
            "have it synced at once, and see that the controller runs",
        ),
        None => (
            "has no status, so no controller has taken it up",
            "see that External Secrets runs, and watches this namespace",
        ),
    };
    Diagnosis::new(CauseId::SecretNotSynced, format!("ExternalSecret `{}` {why}", maker.name), advice)
        .run(resync(case, maker))
}

fn resync(case: &AgentCase<'_>, maker: &Object<'_>) -> String {
    case.kubectl("annotate --overwrite externalsecret", &[maker.name]) + " force-sync=\"$(date +%s)\""
}

/// Why one of External Secrets' stores is of no use, if it is known not to be.
pub(in crate::jobs::doctor) fn store_fault(
    cause: CauseId,
    cluster: &ClusterView<'_>,
    [kind, namespace, name]: [&str; 3],
) -> Option<Diagnosis> {
    let resource = store_resource(kind);
    let (title, namespace) =
        (format!("{} `{name}`", resource.kind), if resource.is_namespaced { namespace } else { "" });
    let store = match cluster.get(&resource, namespace, name) {
        Lookup::Found(store) => store,
        Lookup::Unknown => return None,
        Lookup::Absent => {
            let diagnosis = Diagnosis::new(cause, format!("there is no {title}"), "create it, or correct the name");
            return Some(diagnosis.run(kubectl(namespace, "get", &[&resource.plural])));
        }
    };
    let unready = condition(store, "Ready", "False")?;
    let event = cluster.latest_warning(store);
    let (explanation, advice) = match explain(event.map_or(unready.get("message").text(), |it| it.message), None) {
        Some((why, advice)) => (format!("{title} is not ready: {why}"), advice),
        None => (format!("{title} is not ready"), "fix its `provider` or its login, as its events say".into()),
    };
    let diagnosis =
        Diagnosis::new(cause, explanation, advice).run(kubectl(namespace, "describe", &[&resource.plural, name]));
    Some(diagnosis.citing(cite_condition(store, unready)).citing(event.map(|event| cluster.cite(&event))))
}

pub(super) fn key_missing(case: &AgentCase<'_>, secret: &str, key: &str) -> Diagnosis {
    let (agent, source) = (case.agent, case.agent.profile.secrets.source());
    let fault = |why: &str, advice: &str| {
        Diagnosis::new(CauseId::KeyMissing, format!("Secret {} has no key {}{why}", show(secret), show(key)), advice)
    };
    let maker = source.kind().filter(|_| agent.is_its_secret(secret)).and_then(|_| agent.origin_of(secret));
    let Some(maker) = maker else {
        let patch = format!("{{\\\"data\\\":{{\\\"{key}\\\":\\\"$(base64 <\"$FILE\" | tr -d '\\n')\\\"}}}}");
        let is_plain = source.kind().is_none() && shell(key) == key && may_quote(key);
        return fault("", "add the key to it, or correct the name")
            .run(is_plain.then(|| format!("{} -p \"{patch}\"", case.kubectl("patch secret", &[secret]))));
    };
    let (title, synced) =
        (format!("{} `{}`", maker.kind_name, maker.name), source.synced_keys(maker.root, secret, agent.profile));
    let is_external = maker.kind == Some(Kind::ExternalSecret);
    let sync_fault = || is_external.then(|| external_fault(case, maker))?;
    let Some(synced) = synced else {
        return sync_fault()
            .unwrap_or_else(|| fault("", &format!("add the key to what {title} reads, or correct the name")));
    };
    if let Some((_, alias)) = synced.unmounted.iter().find(|(entry, _)| entry.get("key").text() == key) {
        return fault(&format!(": {title} syncs it from a file that it does not mount"), &how_to_mount(*alias));
    }
    if !synced.known.contains(&key) {
        let meant = closest(key, synced.known.iter().copied())
            .map_or("correct the name".into(), |it| format!("use {}", show(it)));
        return fault(
            &format!(": {title} does not sync it"),
            &format!("{meant}, or add the key to {title} and to the store"),
        );
    }
    if is_external {
        return sync_fault().unwrap_or_else(|| {
            fault(&format!(", though {title} lists it"), "have it synced at once").run(resync(case, maker))
        });
    }
    let advice = "delete the Secret, so that the driver recreates it, or switch the driver's rotation on";
    fault(&format!(": it was made before {title} listed that key"), advice)
        .run(case.kubectl("delete secret", &[secret]))
}
