use super::prelude::*;
use crate::templates::objects;

pub(super) static RULE: Rule = Rule {
    id: "secret-mount",
    severity: Error,
    concern: Concern::Secrets,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check), Check::Agent(check_class_exists)],
    page: Page::new(
        Prose {
            summary: "The agent container mounts the CSI class `agents-kv-spc` read-only at `/mnt/secrets-store`.",
            if_ignored: "The driver syncs the Secret only while some pod mounts the volume. Once the last such pod goes, this \
                agent cannot start. A `subPath` mount never sees rotated values.",
            remedy: "Make both the volume and its mount read-only, without `subPath`. `plimsoll fix --unsafe` adds or \
                corrects them.",
            details: "This applies only with `secrets.provider: csi`, and not to an agent with its own class and no \
                secrets. With `--live`, the class must exist.",
        },
        Example::new(
            "              secretProviderClass: agents-kv-spc\n",
            "              secretProviderClass: team-spc\n",
        ),
    ),
};

const CLASS: &str = "csi.volumeAttributes.secretProviderClass";

/// Only a namespace that was read whole shows this. At admission, the class may be the next object to be applied.
fn check_class_exists<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if !cfg!(feature = "files") || !agent.resolver.is_listable() {
        return;
    }
    for class in agent.secret_volumes(agent.profile).filter_map(|volume| volume.at(CLASS).present()) {
        if agent.resolver.find(agent.object, Kind::SecretProviderClass, agent.namespace(), class.text()).is_absent() {
            let (name, namespace) = (show(class.text()), show(agent.namespace()));
            let message = format!("there is no SecretProviderClass {name} in namespace {namespace}");
            diagnostics.add(class, message, "create it or correct the name, or the pod cannot start").part("absent");
        }
    }
}

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (profile, volumes, mounts) = (agent.profile, agent.pod.get("volumes"), agent.container.get("volumeMounts"));
    let (path, classes, store) = (&profile.secret_mount_path, &profile.secret_provider_class, profile.secret_store());
    let has_no_use = || agent.secret_volumes(profile).next().is_none() && agent.secrets_in_use().is_empty();
    if profile.csi_driver().is_none() || (classes.is_per_agent() && has_no_use()) {
        return;
    }
    let mount =
        mounts.items().find(|mount| mount.get("mountPath").text().trim_end_matches('/') == path.trim_end_matches('/'));
    let mounted = mount.and_then(|mount| agent.secret_volumes(profile).find(|volume| volume.name() == mount.name()));
    let volume = mounted.or_else(|| {
        agent.secret_volumes(profile).find(|volume| classes.has(agent.placeholders(), volume.at(CLASS).text()))
    });

    let Some(mount) = mount.filter(|_| mounted.is_some()) else {
        let help = format!(
            "mount a CSI volume of class {} there, or the Secret is not synced for this pod",
            show(&classes.of(agent.placeholders()))
        );
        diagnostics
            .add(mounts, format!("{store} is not mounted at {} in the agent container", show(path)), help)
            .given_fields(mounts, &["name", "mountPath"])
            .given_fields(volumes, &["name", "driver"])
            .fix(Unsafe, || {
                let name = mount.or(volume).map_or(SECRETS_VOLUME, |node| node.name());
                let add_volume = volumes
                    .named(name)
                    .is_none()
                    .then(|| Edit::push(volumes, objects::secrets_volume(name, profile, agent.placeholders())));
                let add_mount = mount.is_none().then(|| Edit::push(mounts, objects::secrets_mount(name, profile)));
                let name_is_taken = add_volume.is_none() && volume.is_none();
                add_volume.into_iter().chain(add_mount).filter(move |_| !name_is_taken)
            });
        return volume.into_iter().for_each(|volume| check_volume(volume, agent, diagnostics));
    };
    volume.into_iter().for_each(|volume| check_volume(volume, agent, diagnostics));
    require_read_only(mount.get("readOnly"), store, "mount", diagnostics);
    for sub_path in ["subPath", "subPathExpr"].map(|key| mount.get(key)).into_iter().filter(|node| !node.is_empty()) {
        diagnostics.add(
            sub_path,
            format!("{store} is mounted with a subPath"),
            "mount the whole volume, or rotated values never arrive",
        );
    }
}

fn check_volume<'t>(volume: Node<'t>, agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (class, classes) = (volume.at(CLASS), &agent.profile.secret_provider_class);
    if !classes.has(agent.placeholders(), class.text()) {
        let wanted = &*classes.of(agent.placeholders());
        let help = format!("use {}, which syncs the agent's Secret", show(wanted));
        diagnostics
            .add(class, format!("the volume's SecretProviderClass {}", state(class)), help)
            .part(class.text())
            .withhold(agent.doubt_about_renaming(Kind::SecretProviderClass, class.text(), wanted))
            .fix(Unsafe, || [Edit::set(class, wanted)]);
    }
    require_read_only(volume.at("csi.readOnly"), agent.profile.secret_store(), "volume", diagnostics);
}

fn require_read_only<'t>(field: Node<'t>, store: &str, what: &str, diagnostics: &mut Diagnostics<'t>) {
    if !field.is_true() {
        diagnostics
            .add(
                field,
                format!("the {store} {what} is not read-only"),
                "set `readOnly: true`; the driver serves read-only volumes alone",
            )
            .fix(Unsafe, || [Edit::set(field, true)]);
    }
}
