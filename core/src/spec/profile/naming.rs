//! A team's own words for the standard's keys, labels and attributes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Profile;
use super::pattern::{self, Placeholders};
use crate::k8s::names::{self, Format};
use crate::spec::standard::{
    Attribute, ENVIRONMENT_ATTRIBUTE, LOG_LEVEL, NAMESPACE_ATTRIBUTE, PORT, REGISTRY_URL, ROLE_ATTRIBUTE, SELF_URL,
    VERSION_ATTRIBUTE, files_name,
};
use crate::syntax::{FieldErrors, Path};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Naming {
    /// The ConfigMap key for the gateway's URL.
    pub registry_url: Cow<'static, str>,
    /// The ConfigMap key for the agent's own URL.
    pub self_url: Cow<'static, str>,
    /// The label for the agent's name.
    pub app_label: Cow<'static, str>,
    /// The name of the agent's ConfigMap.
    pub config_map: Cow<'static, str>,
    /// The telemetry attribute for the environment.
    pub environment_attribute: Cow<'static, str>,
    /// The telemetry attribute for the role.
    pub role_attribute: Cow<'static, str>,
}

impl Default for Naming {
    fn default() -> Self {
        Self {
            registry_url: REGISTRY_URL.into(),
            self_url: SELF_URL.into(),
            app_label: "app".into(),
            config_map: "{name}-config".into(),
            environment_attribute: ENVIRONMENT_ATTRIBUTE.into(),
            role_attribute: ROLE_ATTRIBUTE.into(),
        }
    }
}

const ATTRIBUTE: Format =
    Format { holds: names::CONFIG_KEY.holds, allowed: "letters, digits, `-`, `_` and `.`, such as `team.role`" };

impl Naming {
    pub(crate) fn attribute(&self, attribute: Attribute) -> &str {
        match attribute {
            Attribute::Namespace => NAMESPACE_ATTRIBUTE,
            Attribute::Version => VERSION_ATTRIBUTE,
            Attribute::Environment => &self.environment_attribute,
            Attribute::Role => &self.role_attribute,
        }
    }

    pub(crate) fn config_map_of(&self, agent: Placeholders<'_>) -> String {
        agent.fill(&self.config_map)
    }

    /// The agent that a ConfigMap is named for, if it is for any.
    pub(crate) fn agent_of_config_map<'a>(&self, name: &'a str, namespace: &str) -> Option<&'a str> {
        pattern::agent_in(&self.config_map, name, namespace)
    }
}

impl Profile {
    pub(super) fn check_naming(&self, errors: &mut FieldErrors) {
        let Naming { registry_url, self_url, app_label, config_map, environment_attribute, role_attribute } =
            &self.names;
        for (key, name, format) in [
            ("names.registryUrl", registry_url, names::CONFIG_KEY),
            ("names.selfUrl", self_url, names::CONFIG_KEY),
            ("names.appLabel", app_label, names::QUALIFIED),
            ("names.configMap", config_map, pattern::OBJECT_NAME),
            ("names.environmentAttribute", environment_attribute, ATTRIBUTE),
            ("names.roleAttribute", role_attribute, ATTRIBUTE),
        ] {
            errors.require_format(key, name, format);
        }
        let variables = [LOG_LEVEL, PORT, &self.model_name_key, &self.model_version_key];
        let attributes = [NAMESPACE_ATTRIBUTE, VERSION_ATTRIBUTE];
        for (key, is_taken) in [
            ("names.registryUrl", variables.contains(&&**registry_url)),
            ("names.selfUrl", variables.contains(&&**self_url) || self_url == registry_url),
            ("names.configMap", self.names.config_map_of(Placeholders::named("a", "b")) == files_name("a")),
            ("names.environmentAttribute", attributes.contains(&&**environment_attribute)),
            ("names.roleAttribute", attributes.contains(&&**role_attribute) || role_attribute == environment_attribute),
        ] {
            errors.require(!is_taken, key, "has another meaning already", "use another name");
        }
        let help = "put `{name}` in it, as in `{name}-env`";
        errors.require(pattern::is_per_agent(config_map), "names.configMap", "is the same for every agent", help);
        for (key, value) in self.agent_selector.iter() {
            let path = Path::from("agentSelector").key(key);
            errors.require_format(&path, key, names::QUALIFIED);
            errors.require_format(&path, value, names::LABEL_VALUE);
            errors.require(key != app_label, path, "is the label of an agent's name", "select by another label");
        }
    }
}
