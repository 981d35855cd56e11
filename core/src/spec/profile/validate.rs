//! What a profile may say.

use super::pattern::OBJECT_NAME;
use super::{NO_GATEWAY, Profile, SIZE, TYPE, TraitValue, check_labels};
use crate::k8s::KubernetesVersion;
use crate::k8s::names::{self, Format};
use crate::k8s::url::Url;
use crate::secrets;
use crate::syntax::{FieldErrors, Path, show};

const INSTRUMENTATION: Format = Format {
    holds: |name| name.split('/').count() <= 2 && name.split('/').all(names::SUBDOMAIN.holds),
    allowed: "`namespace/name`",
};
const ROUTE_PARENT: Format = Format {
    holds: |name| {
        name.split_once('/').is_some_and(|(space, name)| (names::LABEL.holds)(space) && (names::SUBDOMAIN.holds)(name))
    },
    allowed: "a Gateway as `namespace/name`",
};
const URL: Format = Format {
    holds: |url| Url::parse(url).is_some() && !url.contains(['@', ' ', '\n']),
    allowed: "an `http://` or `https://` URL with no user in it, or `none` by itself",
};
const REGISTRY: Format = Format {
    holds: |name| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !name.contains("//")
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:/".contains(&byte))
    },
    allowed: "a host with an optional path and no scheme, such as `registry.example/team`",
};
const EXEMPTION: Format = Format {
    holds: |entry| entry.split('/').count() == 3 && !entry.split('/').any(str::is_empty),
    allowed: "`Kind/namespace/name`, with `*` for any",
};
const CONTROLLER: Format = Format {
    holds: |user| !user.rsplit(':').next().unwrap_or_default().trim_matches(['*', '?']).is_empty(),
    allowed: "a user's name, such as `system:serviceaccount:linkerd:flagger`, whose last part is more than a wildcard",
};
const CHART: Format = Format {
    holds: |text| !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control),
    allowed: "text that does not start with `-`",
};

pub(crate) fn check_version(version: i64) -> Result<(), FieldErrors> {
    if version == 1 { Ok(()) } else { Err(FieldErrors::one("version", "this release reads version 1 only", "")) }
}

impl Profile {
    /// All that is wrong with it, as far as that can be told without the rules.
    pub(crate) fn errors(&self) -> FieldErrors {
        let mut errors = check_version(self.version.into()).err().unwrap_or_default();
        let one = std::slice::from_ref;
        let gateways = if self.gateway_url == NO_GATEWAY.into() { &[] } else { self.gateway_url.all() };
        for (key, values, format) in [
            ("namespace", one(&self.namespace), names::LABEL),
            ("governedNamespaces", &self.governed_namespaces, names::LABEL),
            ("serviceAccount", self.service_account.all(), OBJECT_NAME),
            ("secret", self.secret.all(), OBJECT_NAME),
            ("secretProviderClass", self.secret_provider_class.all(), OBJECT_NAME),
            ("instrumentation", self.instrumentation.all(), INSTRUMENTATION),
            ("gatewayUrl", gateways, URL),
            ("gatewayPods.namespace", self.gateway_pods.namespace.as_slice(), names::LABEL),
            ("routeParent", self.route_parent.as_slice(), ROUTE_PARENT),
            ("imageRegistry", self.image_registry.as_slice(), REGISTRY),
            ("allowedRegistries", &self.allowed_registries, REGISTRY),
            ("injectedImages", &self.injected_images, REGISTRY),
            ("injectedSecrets", &self.injected_secrets, names::SUBDOMAIN),
            ("trustedControllers", self.trusted_controllers.as_deref().unwrap_or_default(), CONTROLLER),
            ("harmlessKeys", &self.harmless_keys, names::ENV_NAME),
            ("inlineEnv", &self.inline_env, names::ENV_NAME),
            ("exempt", &self.exempt, EXEMPTION),
            ("modelNameKey", one(&self.model_name_key), names::CONFIG_KEY),
            ("modelVersionKey", one(&self.model_version_key), names::CONFIG_KEY),
            ("kubernetesVersion", self.kubernetes_version.as_slice(), KubernetesVersion::FORMAT),
            ("clusterDomain", one(&self.cluster_domain), names::SUBDOMAIN),
            ("secretMountPath", one(&self.secret_mount_path), names::ABSOLUTE_PATH),
            ("vault", self.vault.as_slice(), names::LABEL_VALUE),
        ] {
            errors.require_each(key, values, format);
        }
        for (index, key) in self.secret_keys.iter().enumerate() {
            let path = Path::from("secretKeys");
            self.check_secret_key(key, if self.secret_keys.len() > 1 { path.index(index) } else { path }, &mut errors);
        }
        check_labels(&self.gateway_pods.labels, &"gatewayPods.labels".into(), &mut errors);
        for (key, value) in [
            ("servicePort", self.service_port.all().iter().min().map_or(0, |&least| least.into())),
            ("gatewayPods.port", self.gateway_pods.port.unwrap_or(1).into()),
            ("failureThreshold", self.failure_threshold),
            ("metricExportInterval", self.metric_export_interval),
        ] {
            errors.require(value > 0, key, "must be 1 or more", "");
        }
        self.health_path.check(&mut errors);
        self.check_providers(&mut errors);
        self.check_network(&mut errors);
        self.check_naming(&mut errors);
        self.check_workload_kinds(&mut errors);
        self.check_targets(&mut errors);
        self.check_custom_rules(&mut errors);
        for (name, values) in &self.traits.0 {
            let path = Path::from("traits").key(name);
            errors.require_format(&path, name, names::CONFIG_KEY);
            for (value, meaning) in values {
                let path = path.key(value);
                errors.require_format(&path, value, names::CONFIG_KEY);
                self.check_trait_value(name, meaning, &path, &mut errors);
                let resources = self.traits.value(name, value).unwrap_or_default().resources;
                for resource in resources.requests.keys() {
                    let side = if meaning.resources.requests.contains_key(resource) { "requests" } else { "limits" };
                    resources.check_within_limit(resource, path.key("resources").key(side).key(resource), &mut errors);
                }
            }
        }
        errors
    }

    /// Holds a key of the synced Secret to being one. It is not repeated, in case someone wrote the secret itself.
    pub(crate) fn check_secret_key(&self, key: &str, path: Path, errors: &mut FieldErrors) {
        let help = if !(names::CONFIG_KEY.holds)(key) {
            format!("use {}", names::CONFIG_KEY.allowed)
        } else if secrets::is_pasted_value(key) && !self.harmless_keys.iter().any(|harmless| harmless == key) {
            format!(
                "put the value in {}, rotate it, and give its name here; if this is its name, list it in the profile's \
                 `harmlessKeys`",
                self.secret_store()
            )
        } else {
            return;
        };
        errors.add(path, "must name a key of the synced Secret, not hold a value", help);
    }

    fn check_trait_value(&self, name: &str, value: &TraitValue, path: &Path, errors: &mut FieldErrors) {
        let at = |key: &str| path.key(key);
        value.resources.check(&at("resources"), errors);
        value.up_to.check(&at("upTo"), errors);
        value.probes.check(&at("probes"), self, errors);
        value.storage.check(&at("storage"), self, errors);
        for (key, given, owner) in [
            ("upTo", !value.up_to.is_empty(), SIZE),
            ("workload", value.workload.is_some(), TYPE),
            ("chart", value.chart.is_some(), TYPE),
        ] {
            if given && name != owner {
                errors.add(at(key), format!("is for values of {} only", show(owner)), "");
            }
        }
        if let Some(chart) = &value.chart {
            for (key, text) in
                [("name", Some(&chart.name)), ("repo", chart.repo.as_ref()), ("version", chart.version.as_ref())]
            {
                text.inspect(|text| errors.require_format(at("chart").key(key), text, CHART));
            }
        }
    }
}
