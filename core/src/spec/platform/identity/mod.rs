//! What binds a pod to a cloud's identity.

mod aws;
mod aws_pod_identity;
mod azure;
mod gcp;
mod none;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{CsiBackend, Prerequisite, RuleNotes, refuse_unread};
use crate::spec::{Placeholders, Profile, is_default, pattern};
use crate::syntax::{Diagnostics, FieldErrors, Format, Node, show};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum IdentityProvider {
    #[default]
    Azure,
    Aws,
    AwsPodIdentity,
    Gcp,
    None,
}

/// In the order of the enum.
static ROWS: [&IdentityRow; 5] = [&azure::ROW, &aws::ROW, &aws_pod_identity::ROW, &gcp::ROW, &none::ROW];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Identity {
    /// How pods get it. `aws` is IRSA. Default: `azure`.
    #[serde(skip_serializing_if = "is_default")]
    pub provider: IdentityProvider,
    /// For `aws` and `aws-pod-identity`, the role's ARN. For `gcp`, the Google service account. It may be a pattern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// For `azure`: the client id, which every agent's ServiceAccount must carry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// For `azure`: the tenant id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<String>,
    /// For `azure`: the managed identity's name, for the `az` command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For `azure`: its resource group, for the `az` command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_group: Option<String>,
    /// For `azure`: the cluster's OIDC issuer URL, for the `az` command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
}

/// All that is particular to one provider.
pub(crate) struct IdentityRow {
    /// As the profile names it.
    pub id: &'static str,
    /// As a sentence names it.
    pub cloud: &'static str,
    /// The keys of `identity` that it reads. The first says which identity an account is bound to.
    pub keys: &'static [&'static str],
    pub role_format: Option<Format>,
    /// A label that the pod must have, as `"true"`.
    pub pod_label: Option<&'static str>,
    pub binding: Option<Binding>,
    pub webhook: Webhook,
    /// The hosts that a pod calls for its token, by HTTPS.
    pub token_hosts: &'static [&'static str],
    /// Or the addresses on its node, each with its ports.
    pub token_addresses: &'static [(&'static str, &'static [u16])],
    /// The CSI driver's backend, unless the profile names another.
    pub backend: CsiBackend,
    /// What must exist in the cloud for a ServiceAccount.
    pub trust: Option<Trust>,
    pub samples: Samples,
    pub notes: RuleNotes,
}

/// The annotation by which a ServiceAccount names its identity.
pub(crate) struct Binding {
    pub annotation: &'static str,
    /// What its value is called.
    pub noun: &'static str,
    /// Whether an account works without it, where the profile names no identity.
    pub is_optional: bool,
    /// Whether the account of another namespace has the identity of the home namespace's.
    pub follows_home: bool,
    /// The annotation for the profile's `identity.tenantId`.
    pub tenant: Option<&'static str>,
}

/// What a provider's webhook does to a Pod before the policy sees it.
pub(crate) struct Webhook {
    /// The variables that it adds. A name that ends in `_` is a prefix.
    pub variables: &'static [&'static str],
    /// Those that it leaves alone only if they are inline, and so overrides if they are in a ConfigMap.
    pub overridable: &'static [&'static str],
    /// Variables of which it adds none if one is there. The last has the path of the token.
    pub all_or_none: &'static [&'static str],
    /// How the names of its containers begin.
    pub containers: &'static [&'static str],
    pub skip_list: Option<SkipList>,
    /// Where it mounts the token. The API server refuses a pod with a second mount there.
    pub token_paths: &'static [&'static str],
    /// Reports whatever else makes it refuse or skip a pod.
    pub check: for<'t> fn(&PodToMutate<'t>, &mut Diagnostics<'t>),
}

/// What a webhook reads.
pub(crate) struct PodToMutate<'t> {
    pub labels: Node<'t>,
    pub annotations: Node<'t>,
    pub spec: Node<'t>,
    /// Those of its ServiceAccount, if that is at hand.
    pub account_annotations: Option<Node<'t>>,
    pub agent_env: Node<'t>,
    pub agent_port: Option<i64>,
    /// It is no Pod yet, so nothing in it is the webhook's.
    pub is_template: bool,
}

impl<'t> PodToMutate<'t> {
    /// The pod's annotation, or else its ServiceAccount's.
    fn setting(&self, key: &'static str) -> Option<Node<'t>> {
        [Some(self.annotations), self.account_annotations]
            .into_iter()
            .find_map(|annotations| Some(annotations?.get(key)).filter(|value| !value.is_empty()))
    }
}

fn report_value<'t>(annotation: Node<'t>, help: &str, diagnostics: &mut Diagnostics<'t>) {
    let message = format!("the annotation `{}` is {}", annotation.key(), show(annotation.text()));
    diagnostics.add(annotation, message, help).part(annotation.text());
}

/// The pod annotation that lists containers to leave out.
pub(crate) struct SkipList {
    pub annotation: &'static str,
    /// Whether the list has this container.
    pub has: fn(list: &str, container: &str) -> bool,
}

impl Webhook {
    const NONE: Self = Self {
        variables: &[],
        overridable: &[],
        all_or_none: &[],
        containers: &[],
        skip_list: None,
        token_paths: &[],
        check: |_, _| {},
    };
}

pub(crate) struct Trust {
    /// Such as "a Pod Identity association".
    pub noun: &'static str,
    /// The lines of the command that makes it, if there is one.
    command: fn(&Account<'_>) -> Vec<String>,
}

/// What stands in the manual's examples on this platform.
pub(crate) struct Samples {
    /// A line of a ServiceAccount's annotations.
    pub binding: &'static str,
    /// A line of a pod's metadata that passes `workload-identity`, and one that fails.
    pub pod: [&'static str; 2],
    /// A variable, and the key of its secret.
    pub secret: [&'static str; 2],
}

impl Samples {
    const NONE: Self = Self {
        binding: "# This platform needs no annotation.",
        pod: ["# This platform needs no label.", "# Nothing fails on this platform."],
        secret: ["MODEL_API_KEY", "model-api-key"],
    };
}

/// A ServiceAccount that a cloud is to trust.
struct Account<'a> {
    identity: &'a Identity,
    namespace: &'a str,
    name: &'a str,
    /// With its placeholders filled in.
    role: Option<&'a str>,
}

impl IdentityRow {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ROWS.into_iter()
    }
}

impl Identity {
    pub(crate) fn row(&self) -> &'static IdentityRow {
        ROWS[self.provider as usize]
    }

    pub(crate) fn rows() -> &'static [&'static IdentityRow] {
        &ROWS
    }

    /// The identity that an agent's ServiceAccount must name, if the profile says.
    pub(crate) fn wanted(&self, agent: Placeholders<'_>) -> Option<String> {
        self.client_id.clone().or_else(|| Some(agent.fill(self.role.as_ref()?)))
    }

    /// The annotations of an agent's ServiceAccount.
    ///
    /// # Errors
    /// The key of the profile that they need.
    pub(crate) fn annotations(&self, agent: Placeholders<'_>) -> Result<Value, String> {
        let Some(binding) = &self.row().binding else { return Ok(Value::Null) };
        let mut annotations = match self.wanted(agent).filter(|wanted| !wanted.is_empty()) {
            Some(wanted) => json!({binding.annotation: wanted}),
            None if binding.is_optional => return Ok(Value::Null),
            None => return Err(format!("identity.{}", self.row().keys[0])),
        };
        if let Some((annotation, tenant)) = binding.tenant.zip(self.tenant_id.as_deref()) {
            annotations[annotation] = tenant.into();
        }
        Ok(annotations)
    }

    /// What must exist in the cloud for the agent's ServiceAccount, which has this `name`.
    pub(crate) fn trust(&self, name: &str, agent: Placeholders<'_>) -> Option<Prerequisite> {
        let Trust { noun, command } = self.row().trust.as_ref()?;
        let role = self.role.as_ref().map(|role| agent.fill(role));
        let lines = command(&Account { identity: self, namespace: agent.namespace, name, role: role.as_deref() });
        let what = format!("{noun} for `system:serviceaccount:{}:{name}`", agent.namespace);
        Some(if lines.is_empty() { Prerequisite::new(what) } else { Prerequisite::made_by(what, &lines) })
    }

    pub(super) fn check(&self, profile: &Profile, errors: &mut FieldErrors) {
        let Self { role, client_id, tenant_id, name, resource_group, issuer, .. } = self;
        let given = [
            ("role", role),
            ("clientId", client_id),
            ("tenantId", tenant_id),
            ("name", name),
            ("resourceGroup", resource_group),
            ("issuer", issuer),
        ];
        let row = self.row();
        refuse_unread("identity", &given.map(|(key, value)| (key, value.is_some())), row.id, row.keys, errors);
        let Some((role, format)) = role.as_ref().zip(row.role_format) else { return };
        if !(format.holds)(&Placeholders::SAMPLE.fill(role)) {
            errors.require_format("identity.role", role, format);
        } else if pattern::is_per_agent(role) && !profile.service_account.is_per_agent() {
            let message = "differs for each agent, but they share one ServiceAccount, which has one role";
            errors.add("identity.role", message, "set `serviceAccount: \"{name}\"`");
        }
    }
}
