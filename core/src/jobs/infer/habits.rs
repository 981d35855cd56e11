//! The values of each key of a profile that one agent keeps.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::k8s::{Kind, image, url};
use crate::model::{AgentContext, Object, named_attribute, without_hash};
use crate::secrets;
use crate::spec::standard::{OTEL_ATTRIBUTES, REGISTRY_URL, SELF_URL};
use crate::spec::{CSI_DRIVERS, IdentityRow, Naming, Placeholders, Profile};
use crate::syntax::{Node, variables};

/// By key, the likeliest value first. An agent has no say on a key that is missing, and keeps no value of one that is empty.
pub(super) type Habits = BTreeMap<&'static str, Vec<Value>>;

pub(super) const APP_LABELS: [&str; 4] = ["app", "app.kubernetes.io/name", "app.kubernetes.io/instance", "k8s-app"];

struct HabitReader<'a, 't> {
    agent: &'a AgentContext<'t>,
    placeholders: Placeholders<'t>,
    habits: Habits,
}

pub(super) fn of(agent: &AgentContext<'_>) -> Habits {
    let mut reader = HabitReader { agent, placeholders: agent.placeholders(), habits: Habits::new() };
    reader.names();
    reader.identity();
    reader.secrets();
    reader.telemetry();
    reader.gateway();
    reader.serving();
    reader.resources();
    reader.habits
}

impl<'t> HabitReader<'_, 't> {
    /// What a pipeline fills in is not known, and what may be a secret is never written down.
    fn keeps(&mut self, key: &'static str, value: &str) {
        if value.is_empty() || variables::is_unknown(value) || secrets::in_text(value).is_some() {
            return;
        }
        let values = self.habits.entry(key).or_default();
        if !values.iter().any(|known| known == value) {
            values.push(value.into());
        }
    }

    /// A name with the agent's own in it is read as a pattern, and any other as it stands.
    fn keeps_name(&mut self, key: &'static str, name: &str) {
        self.placeholders.patterns_for(name).iter().for_each(|pattern| self.keeps(key, pattern));
        self.keeps(key, name);
    }

    /// The agent container's variables that have a plain value, from its ConfigMaps and inline.
    fn variables(&self) -> Vec<(&'t str, &'t str)> {
        let loaded = self.agent.config.maps().flat_map(|map| map.root.get("data").entries());
        let inline = self.agent.container.get("env").items().map(|entry| (entry.name(), entry.get("value").text()));
        loaded.map(|entry| (entry.key(), entry.text())).chain(inline).collect()
    }

    fn names(&mut self) {
        let agent = self.agent;
        let labels = APP_LABELS.map(|key| (key, agent.pod_labels.get(key).text()));
        let mut labels =
            labels.into_iter().filter(|(_, value)| !value.is_empty() && agent.name.contains(value)).peekable();
        self.placeholders.app = labels.peek().map_or(agent.name, |(_, value)| value);
        labels.for_each(|(key, _)| self.keeps("names.appLabel", key));
        for layer in &agent.config.layers {
            self.habits.entry("names.configMap").or_default();
            let patterns = self.placeholders.patterns_for(without_hash(layer.reference.name()));
            patterns.iter().for_each(|pattern| self.keeps("names.configMap", pattern));
        }
        let repository = image::repository(agent.container.get("image").text());
        if let Some((registry, _)) = repository.rsplit_once('/').filter(|(_, name)| *name == agent.name) {
            // An image with no host may have been loaded into the cluster by hand.
            self.keeps(
                "imageRegistry",
                if agent.container.get("image").text().starts_with(registry) { registry } else { "" },
            );
        }
        let is_model = |name: &&str| {
            *name == agent.profile.model_name_key
                || ["MODEL", "MODEL_ID", "MODEL_NAME"].iter().any(|end| name.ends_with(end))
        };
        self.variables()
            .into_iter()
            .map(|(name, _)| name)
            .filter(is_model)
            .for_each(|name| self.keeps("modelNameKey", name));
    }

    fn identity(&mut self) {
        let (agent, name) = (self.agent, self.agent.service_account().text_or("default"));
        // Every pod that names no account has `default`, so that is nobody's convention.
        self.habits.entry("serviceAccount").or_default();
        if name != "default" {
            self.keeps_name("serviceAccount", name);
        }
        let account = agent.find(Kind::ServiceAccount, name).found();
        let bound_to = |row: &IdentityRow| account?.annotation(row.binding.as_ref()?.annotation).present();
        let is_used = |row: &&IdentityRow| {
            bound_to(row).is_some() || row.pod_label.is_some_and(|label| agent.pod_labels.get(label).exists())
        };
        let Some(row) = IdentityRow::all().find(is_used) else {
            return self.keeps("identity.provider", self.identity_of_class());
        };
        self.keeps("identity.provider", row.id);
        let Some(identity) = bound_to(row).map(|annotation| annotation.text()) else { return };
        let key = if row.role_format.is_some() { "identity.role" } else { "identity.clientId" };
        self.habits.entry(key).or_default();
        self.placeholders.patterns_for(identity).iter().for_each(|pattern| self.keeps(key, pattern));
        // Where accounts are each agent's own, one identity for all of them is no rule to hold the next agent to.
        if self.placeholders.patterns_for(name).is_empty() {
            self.keeps(key, identity);
        }
    }

    fn secret_volume(&self) -> Option<Node<'t>> {
        self.agent.pod.get("volumes").items().find(|volume| CSI_DRIVERS.contains(&volume.at("csi.driver").text()))
    }

    fn class(&self) -> Option<&'t Object<'t>> {
        let name = self.secret_volume()?.at("csi.volumeAttributes.secretProviderClass").text();
        self.agent.find(Kind::SecretProviderClass, name).found()
    }

    /// Where the account names no identity, the way in which the CSI driver signs in may show one.
    fn identity_of_class(&self) -> &'static str {
        match self.class().map(|class| class.root.at("spec.provider").text()) {
            Some("aws") => "aws-pod-identity",
            Some("gcp" | "gke") => "gcp",
            _ => "none",
        }
    }

    /// The form of the names in the store: with `{key}` for a key that the agent gets, or whole if one name has all its keys.
    fn path(&mut self, origin: &Object<'t>, secrets: Value) {
        let Ok(profile) = serde_json::from_value::<Profile>(json!({"secrets": secrets})) else { return };
        let asked = self.agent.secret_uses.iter().map(|used| used.reference.get("key"));
        let fetched = origin.root.at("spec.data").items().map(|entry| entry.get("secretKey"));
        let keys: Vec<_> = asked.chain(fetched).map(|key| key.text()).filter(|key| !key.is_empty()).collect();
        for (field, name) in profile.secrets.source().remote_names(origin.root, &profile) {
            self.habits.entry("secrets.path").or_default();
            if field.parent().key() == "extract" || field.parent().get("property").exists() {
                self.placeholders.patterns_for(name).iter().for_each(|pattern| self.keeps("secrets.path", pattern));
            } else if let Some(start) = keys.iter().find_map(|key| name.strip_suffix(key)) {
                self.keeps_name("secrets.path", &format!("{start}{{key}}"));
            }
        }
    }

    fn secrets(&mut self) {
        let agent = self.agent;
        let names: Vec<_> = agent.secret_uses.iter().map(|used| without_hash(used.name.text())).collect();
        names.iter().for_each(|name| self.keeps_name("secret", name));
        let external = names.iter().find_map(|name| agent.find(Kind::ExternalSecret, name).found());
        match (self.secret_volume(), external) {
            (Some(volume), _) => self.mount(volume),
            (None, Some(external)) => self.external_secret(external),
            (None, None) => {
                self.keeps("secrets.provider", "kubernetes");
                // One that reads no secret passes under that too.
                self.keeps("secrets.provider", if names.is_empty() { "external-secrets" } else { "" });
            }
        }
    }

    fn mount(&mut self, volume: Node<'t>) {
        let class = volume.at("csi.volumeAttributes.secretProviderClass").text();
        self.keeps("secrets.provider", "csi");
        self.keeps("secrets.driver", volume.at("csi.driver").text());
        self.keeps_name("secretProviderClass", class);
        if let Some(mount) = self.agent.container.get("volumeMounts").named(volume.name()) {
            self.keeps("secretMountPath", mount.get("mountPath").text());
        }
        if let Some(class) = self.class() {
            let backend = class.root.at("spec.provider").text().replace("gke", "gcp");
            self.keeps("secrets.backend", &backend);
            self.path(class, json!({"backend": backend}));
        }
    }

    fn external_secret(&mut self, external: &Object<'t>) {
        let store = external.root.at("spec.secretStoreRef");
        self.path(external, json!({"provider": "external-secrets"}));
        self.keeps("secrets.provider", "external-secrets");
        self.keeps("secrets.store", &format!("{}/{}", store.get("kind").text_or("SecretStore"), store.name()));
    }

    fn telemetry(&mut self) {
        let variables = self.variables();
        let injection = self.agent.injections().map(|(_, annotation)| annotation.text()).find(|text| *text != "false");
        let has_variables = variables.iter().any(|(name, _)| name.starts_with("OTEL_"));
        self.keeps(
            "telemetry",
            if injection.is_some() {
                "operator"
            } else if has_variables {
                "sdk"
            } else {
                "none"
            },
        );
        self.keeps("instrumentation", injection.unwrap_or_default());

        let Some((_, list)) = variables.iter().rfind(|(name, _)| *name == OTEL_ATTRIBUTES) else { return };
        let standard = Naming::default();
        for (key, usual, words) in [
            ("names.environmentAttribute", &standard.environment_attribute, ["environment", "env", "stage"]),
            ("names.roleAttribute", &standard.role_attribute, ["role", "kind", "type"]),
        ] {
            let names = list.split(',').filter_map(|pair| pair.split_once('=')).map(|(name, _)| name.trim());
            let alike = names.filter(|name| name.split('.').any(|word| words.contains(&word)));
            self.keeps(key, named_attribute(list, usual).map_or("", |_| usual));
            alike.for_each(|name| self.keeps(key, name));
        }
    }

    /// The agent's own URL shows that there is a gateway, and under which key it is.
    fn gateway(&mut self) {
        let (agent, variables) = (self.agent, self.variables());
        let start =
            format!("{}.{}.svc.", agent.service.found().map_or(agent.name, |service| service.name), agent.namespace());
        let own = variables.iter().find(|(name, value)| *name == SELF_URL || url::host(value).starts_with(&start));
        let is_gateways = |name: &str| name.split('_').any(|word| ["REGISTRY", "GATEWAY", "HUB"].contains(&word));
        let by_word = || {
            variables.iter().find(|(name, value)| is_gateways(name) && !url::host(value).is_empty() && own.is_some())
        };
        let Some((key, gateway)) = variables.iter().find(|(name, _)| *name == REGISTRY_URL).or_else(by_word) else {
            // A ConfigMap that is not in sight may have it.
            let is_known = agent.config.layers.iter().all(|layer| layer.map.found().is_some());
            return self.keeps("gatewayUrl", if is_known { "none" } else { "" });
        };
        self.keeps("names.registryUrl", key);
        self.keeps("gatewayUrl", gateway.trim_end_matches('/'));
        if let Some((key, address)) = own {
            self.keeps("names.selfUrl", key);
            self.keeps("clusterDomain", url::host(address).strip_prefix(&start).unwrap_or_default());
        }
    }

    /// An agent with no resources at all has not chosen to do without a CPU limit.
    fn resources(&mut self) {
        let has_limit = self.agent.resource("limits", "cpu").exists();
        if has_limit || self.agent.resource("requests", "cpu").exists() {
            self.habits.insert("cpuLimit", vec![has_limit.into()]);
        }
    }

    fn serving(&mut self) {
        let agent = self.agent;
        for (key, probe) in [
            ("healthPath.liveness", "livenessProbe"),
            ("healthPath.readiness", "readinessProbe"),
            ("healthPath.startup", "startupProbe"),
        ] {
            if let Some(request) = agent.container.get(probe).get("httpGet").present() {
                self.keeps(key, &format!("/{}", request.get("path").text().trim_start_matches('/')));
            }
        }
        let Some(service) = agent.service.found() else { return };
        let reaches_agent = |port: &Node<'t>| {
            agent.is_agent_port(port.get("targetPort").present().unwrap_or(port.get("port"))) == Some(true)
        };
        let ports =
            service.root.at("spec.ports").items().filter(reaches_agent).filter_map(|port| port.get("port").int());
        let ports: Vec<_> = ports.map(|port| json!(port)).collect();
        self.habits.extend((!ports.is_empty()).then_some(("servicePort", ports)));
    }
}
