//! Where an agent's Secret comes from.

mod aliases;
mod csi;
mod external_secrets;
mod kubernetes;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use csi::CSI_DRIVERS;

use super::{CsiBackend, Prerequisite, RuleNotes, refuse_unread};
use crate::k8s::Kind;
use crate::spec::{Names, Placeholders, Profile, is_default};
use crate::syntax::{FieldErrors, Format, Node, glob, show};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SecretsProvider {
    #[default]
    Csi,
    ExternalSecrets,
    Kubernetes,
}

/// Both in the order of the enum.
static SOURCES: [&dyn SecretSource; 3] = [&csi::Csi, &external_secrets::ExternalSecrets, &kubernetes::PlainSecret];
static WRITERS: [&dyn SecretWriter; 3] = [&csi::Csi, &external_secrets::ExternalSecrets, &kubernetes::PlainSecret];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Secrets {
    /// The Secrets Store CSI driver, External Secrets, or a Secret that you make yourself. Default: `csi`.
    #[serde(skip_serializing_if = "is_default")]
    pub provider: SecretsProvider,
    /// For `csi`: the driver's name. Default: `secrets-store.csi.k8s.io`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
    /// For `csi`: the secret store. Default: the identity's cloud, else `vault`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<CsiBackend>,
    /// For `csi` on GCP: the secrets' project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// For `csi`: extra SecretProviderClass parameters, such as `region`. Patterns are allowed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// For `external-secrets`: the store, as `ClusterSecretStore/name` or `SecretStore/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<String>,
    /// A secret's name in the store, such as `agents/{name}/{key}`. Of a list, all pass and the first is generated. Default: the key itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Names>,
}

/// All that the rules need to know of one provider.
pub(crate) trait SecretSource: Sync {
    /// As the profile names it.
    fn id(&self) -> &'static str;

    /// The keys of `secrets` that it reads.
    fn keys(&self) -> &'static [&'static str];

    /// Where values are kept, as it stands in a sentence.
    fn store(&self, profile: &Profile) -> &'static str;

    /// The same as a heading.
    fn caption(&self, profile: &Profile) -> &'static str {
        self.store(profile)
    }

    /// The kind of object that has the Secret made, unless a person makes it.
    fn kind(&self) -> Option<Kind>;

    /// The name of that object.
    fn object_names<'p>(&self, profile: &'p Profile) -> &'p Names {
        &profile.secret
    }

    /// The CSI driver that a pod must mount, if there is one.
    fn driver<'p>(&self, _profile: &'p Profile) -> Option<&'p str> {
        None
    }

    /// The keys that an object gives to a Secret, or that a Secret has itself. `None` if the object does not tell.
    fn synced_keys<'t>(&self, object: Node<'t>, secret: &str, profile: &Profile) -> Option<SyncedKeys<'t>>;

    /// Each name in the store that the object reads, with the field that has it.
    fn remote_names<'t>(&self, _object: Node<'t>, _profile: &Profile) -> Vec<(Node<'t>, &'t str)> {
        Vec::new()
    }

    /// Where the object reads from another store than the profile's, or could not sign in to it.
    fn faults<'t>(&self, _object: Node<'t>, _profile: &Profile) -> Vec<MakerFault<'t>> {
        Vec::new()
    }

    /// What the store allows as the name of a secret, where that is known.
    fn name_format(&self, _profile: &Profile) -> Option<Format> {
        None
    }

    fn check(&self, _profile: &Profile, _errors: &mut FieldErrors) {}

    fn notes(&self) -> RuleNotes;
}

/// What a provider has rendered. A trait's table keeps all its methods linked, and the policy needs none of these.
trait SecretWriter: Sync {
    /// The `spec` of the object.
    ///
    /// # Errors
    /// Why the profile does not allow it to be written, as a clause.
    fn spec(&self, request: &SecretRequest<'_>) -> Result<Value, String>;

    /// What a person must do for the values to be there.
    fn prerequisites(&self, request: &SecretRequest<'_>) -> Vec<Prerequisite>;
}

/// A profile's provider. It is a [`SecretSource`], and passes on to its [`SecretWriter`] what only rendering asks.
#[derive(Clone, Copy)]
pub(crate) struct ChosenSource(SecretsProvider);

impl Deref for ChosenSource {
    type Target = dyn SecretSource;

    fn deref(&self) -> &Self::Target {
        SOURCES[self.0 as usize]
    }
}

impl ChosenSource {
    pub fn spec(self, request: &SecretRequest<'_>) -> Result<Value, String> {
        WRITERS[self.0 as usize].spec(request)
    }

    pub fn prerequisites(self, request: &SecretRequest<'_>) -> Vec<Prerequisite> {
        WRITERS[self.0 as usize].prerequisites(request)
    }
}

#[derive(Default)]
pub(crate) struct SyncedKeys<'t> {
    pub known: Vec<&'t str>,
    /// Entries of `secretObjects` that name no mounted file, each with the alias that it should name, if it has one.
    pub unmounted: Vec<(Node<'t>, Option<&'t str>)>,
}

/// A field of a SecretProviderClass or an ExternalSecret that is not as the platform needs it.
pub(crate) struct MakerFault<'t> {
    pub at: Node<'t>,
    /// Follows the object's kind and name.
    pub message: String,
    pub help: String,
}

/// The keys that one agent, or all of a namespace, ask of their Secret.
pub(crate) struct SecretRequest<'a> {
    pub profile: &'a Profile,
    pub agent: Placeholders<'a>,
    pub keys: BTreeSet<&'a str>,
}

const KEY: &str = "{key}";

impl SecretRequest<'_> {
    pub fn secret(&self) -> String {
        self.profile.secret.of(self.agent)
    }

    /// The name in the store of the secret with this key.
    pub fn remote_name(&self, key: &str) -> String {
        self.agent.fill(self.profile.secrets.path.as_ref().map_or(KEY, Names::first)).replace(KEY, key)
    }

    /// Why the store can have no secret for this key, and what it allows.
    pub fn fault_in(&self, key: &str) -> Option<(String, String)> {
        let (name, format) = (self.remote_name(key), self.profile.secrets.source().name_format(self.profile)?);
        let message = || format!("no {} secret can be named {}", self.profile.secret_store(), show(&name));
        (!(format.holds)(&name)).then(|| (message(), format!("use {}", format.allowed)))
    }
}

const PATH: Format = Format {
    holds: |path| {
        let filled = Placeholders::SAMPLE.fill(path).replace(KEY, "a");
        !filled.is_empty() && filled.bytes().all(|it| it.is_ascii_alphanumeric() || b"/_+=.@-:".contains(&it))
    },
    allowed: "letters, digits and `/_+=.@-:`, with `{key}`, `{name}` and `{namespace}` filled in",
};

impl Secrets {
    pub(crate) fn source(&self) -> ChosenSource {
        ChosenSource(self.provider)
    }

    pub(super) fn check(&self, profile: &Profile, errors: &mut FieldErrors) {
        let given = [
            ("driver", self.driver.is_some()),
            ("backend", self.backend.is_some()),
            ("project", self.project.is_some()),
            ("parameters", !self.parameters.is_empty()),
            ("store", self.store.is_some()),
            ("path", self.path.is_some()),
        ];
        refuse_unread("secrets", &given, self.source().id(), self.source().keys(), errors);
        errors.require_each("secrets.path", self.path.as_ref().map_or(&[], Names::all), PATH);
        if self.path.as_ref().is_some_and(Names::is_per_agent) && !profile.secret.is_per_agent() {
            errors.add(
                "secrets.path",
                "differs for each agent, but they share one Secret",
                "set `secret: \"{name}-secrets\"`",
            );
        }
        self.source().check(profile, errors);
    }

    /// Whether a name in the store is one that `path` gives to the agent, for any key.
    pub(crate) fn is_in_path(&self, name: &str, agent: Placeholders<'_>) -> bool {
        let has_it = |path: &String| glob(&agent.fill(path).replace(KEY, "?*"), name);
        self.path.as_ref().is_none_or(|paths| paths.all().iter().any(has_it) && !name.contains("/../"))
    }

    /// Whether `path` gives each agent one secret in the store, which holds all its keys.
    fn has_one_secret_an_agent(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.is_per_agent() && !path.first().contains(KEY))
    }

    fn require_key_in_path(&self, errors: &mut FieldErrors) {
        let holds = self.path.as_ref().is_none_or(|path| path.first().contains(KEY));
        errors.require(holds, "secrets.path", "gives every key the same value", "put `{key}` in it");
    }
}
