//! The ServiceAccount is missing, or the cloud does not trust it.

use super::{injection, store};
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::pod::ContainerView;
use crate::jobs::doctor::words::{kubectl, mentions, shell};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::{Kind, names};
use crate::model::{Lookup, Object};
use crate::spec::{Placeholders, Prerequisite, Profile};

/// Entra ID has no application or managed identity with the client id.
const NO_SUCH_CLIENT: &str = "AADSTS700016";

/// How the clouds' token services say that they do not take the ServiceAccount's token.
const DISTRUST: &[&str] = &[
    "No matching federated identity record",
    "AADSTS70021",
    "AADSTS70025",
    NO_SUCH_CLIENT,
    "Not authorized to perform sts:AssumeRoleWithWebIdentity",
    "InvalidIdentityToken",
    "IAM role must be associated with service account",
    "no service account role association",
    "iam.serviceAccounts.getAccessToken",
    "could not get idbindtoken token",
];

/// The same from a store that has a login of its own.
const LOGIN_REFUSED: &[&str] =
    &["invalid role name", "service account name not authorized", "namespace not authorized"];

/// How the clouds' libraries say that the pod has no token at all.
const NO_CREDENTIALS: &[&str] = &[
    "DefaultAzureCredential",
    "WorkloadIdentityCredential",
    "CredentialUnavailable",
    "AZURE_FEDERATED_TOKEN_FILE",
    "Unable to locate credentials",
    "NoCredentialProviders",
    "Could not load credentials",
    "failed to refresh cached credentials",
    "default credentials were not found",
];

fn account_name<'t>(case: &AgentCase<'t>) -> &'t str {
    case.agent.service_account().text_or("default")
}

pub(super) fn find_account<'t>(case: &AgentCase<'t>) -> Lookup<&'t Object<'t>> {
    case.agent.find(Kind::ServiceAccount, account_name(case))
}

/// The providers' commands do not quote these. The API server does not check them in a custom resource.
pub(super) fn has_plain_names(case: &AgentCase<'_>) -> bool {
    let Placeholders { name, app, namespace } = case.agent.placeholders();
    (names::SUBDOMAIN.holds)(account_name(case)) && [name, app, namespace].iter().all(|it| shell(it) == *it)
}

pub(super) fn own_account_missing(case: &AgentCase<'_>) -> Diagnosis {
    let (agent, name) = (case.agent, account_name(case));
    let wanted = agent.profile.service_account.of(agent.placeholders());
    if !agent.has_right_account() && agent.find(Kind::ServiceAccount, &wanted).found().is_some() {
        let explanation = format!("there is no ServiceAccount `{name}` in namespace `{}`", agent.namespace());
        return Diagnosis::new(CauseId::AccountMissing, explanation, format!("set `serviceAccountName` to `{wanted}`"));
    }
    account_missing(agent.profile, name, agent.placeholders())
}

pub(in crate::jobs::doctor) fn account_missing(profile: &Profile, name: &str, agent: Placeholders<'_>) -> Diagnosis {
    let explanation = format!("there is no ServiceAccount `{name}` in namespace `{}`", agent.namespace);
    let advice = match &profile.identity.row().trust {
        Some(trust) => format!("create it, and see that there is {} for it", trust.noun),
        None => "create it".into(),
    };
    Diagnosis::new(CauseId::AccountMissing, explanation, advice)
        .run(kubectl(agent.namespace, "create serviceaccount", &[name]))
        .run(annotate(profile, name, agent))
}

/// The command that has an account name its identity, where the provider wants that.
fn annotate(profile: &Profile, account: &str, agent: Placeholders<'_>) -> Option<String> {
    let binding = profile.identity.row().binding.as_ref()?;
    let unknown =
        || (!binding.is_optional).then(|| format!("\"${}\"", binding.noun.to_ascii_uppercase().replace(' ', "_")));
    let value = profile.identity.wanted(agent).map(|wanted| shell(&wanted)).or_else(unknown)?;
    Some(format!(
        "{} {}={value}",
        kubectl(agent.namespace, "annotate --overwrite serviceaccount", &[account]),
        binding.annotation
    ))
}

pub(super) fn is_distrust(message: &str) -> bool {
    mentions(message, DISTRUST) || mentions(message, LOGIN_REFUSED)
}

/// For a message in which the agent's own account was turned away.
pub(super) fn of_message(case: &AgentCase<'_>, message: &str) -> Option<Diagnosis> {
    let subject = format!("ServiceAccount `{}/{}`", case.agent.namespace(), account_name(case));
    let distrusted = |by: &str, needed: Option<Prerequisite>| {
        let advice = needed.as_ref().map_or("have it trusted".into(), |needed| format!("create {}", needed.what));
        Diagnosis::new(CauseId::FederationMissing, format!("{by} does not trust {subject}"), advice)
            .make(needed.as_ref())
    };
    if mentions(message, LOGIN_REFUSED)
        || (mentions(message, &["failed to login"]) && mentions(message, &["permission denied"]))
    {
        return Some(distrusted(case.agent.profile.secret_store(), store::prerequisites(case, &[]).pop()));
    }
    if mentions(message, &[NO_SUCH_CLIENT]) {
        let explanation = "the tenant has no identity with the client id that the pod signs in with";
        let advice = "correct the client id and the tenant id, on the ServiceAccount and in the SecretProviderClass";
        return unbound(case).or_else(|| Some(Diagnosis::new(CauseId::FederationMissing, explanation, advice)));
    }
    let cloud = Some(case.agent.profile.identity.row().cloud).filter(|it| !it.is_empty()).unwrap_or("the cloud");
    mentions(message, DISTRUST).then(|| unbound(case).unwrap_or_else(|| distrusted(cloud, trust(case))))
}

/// What must exist in the cloud for the agent's account.
pub(super) fn trust(case: &AgentCase<'_>) -> Option<Prerequisite> {
    case.agent.profile.identity.trust(account_name(case), case.agent.placeholders()).filter(|_| has_plain_names(case))
}

/// The account names no identity, or another than the profile's.
pub(super) fn unbound(case: &AgentCase<'_>) -> Option<Diagnosis> {
    find_account(case).found()?;
    let breach = case.breaches("identity-binding").into_iter().next()?;
    let command = annotate(case.agent.profile, account_name(case), case.agent.placeholders());
    let advice = "have the account name the agent's identity, and then restart the pods";
    Some(Diagnosis::new(CauseId::FederationMissing, breach.message, advice).run(command))
}

/// A container that ends by saying that it could not sign in.
pub(super) fn check_exit<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    let end = container.failure()?;
    let message = end.get("message").text();
    let tokenless = || injection::lacks_token(case, &container.pod).or_else(|| unbound(case));
    let diagnosis = of_message(case, message).or_else(|| mentions(message, NO_CREDENTIALS).then(tokenless)?)?;
    Some(diagnosis.citing(container.cite_end(end)))
}
