//! Azure Workload Identity.

use super::{Account, Binding, CsiBackend, IdentityRow, PodToMutate, Samples, SkipList, Trust, Webhook, report_value};
use crate::spec::platform::{notes, word};
use crate::syntax::{Diagnostics, Node, clip, digest};

const TENANT: &str = "azure.workload.identity/tenant-id";
const EXPIRY: &str = "azure.workload.identity/service-account-token-expiration";
const PROXY: &str = "azure.workload.identity/inject-proxy-sidecar";
const PROXY_PORT: &str = "azure.workload.identity/proxy-sidecar-port";
const PROXY_CONTAINERS: &str = "azwi-proxy";
const DEFAULT_PROXY_PORT: i64 = 8000;

pub(super) static ROW: IdentityRow = IdentityRow {
    id: "azure",
    cloud: "Azure",
    keys: &["clientId", "tenantId", "name", "resourceGroup", "issuer"],
    role_format: None,
    pod_label: Some("azure.workload.identity/use"),
    binding: Some(Binding {
        annotation: "azure.workload.identity/client-id",
        noun: "client id",
        is_optional: false,
        follows_home: true,
        tenant: Some(TENANT),
    }),
    webhook: Webhook {
        variables: &[
            "AZURE_CLIENT_ID",
            "AZURE_TENANT_ID",
            "AZURE_FEDERATED_TOKEN_FILE",
            "AZURE_AUTHORITY_HOST",
            "AZURE_KUBERNETES_",
        ],
        containers: &[PROXY_CONTAINERS],
        skip_list: Some(SkipList {
            annotation: "azure.workload.identity/skip-containers",
            has: |list, container| list.split(';').any(|name| name.trim() == container),
        }),
        // From release 1.6, and before it.
        token_paths: &["/var/run/secrets/azure/wi", "/var/run/secrets/azure/tokens"],
        check,
        ..Webhook::NONE
    },
    token_hosts: &["login.microsoftonline.com"],
    token_addresses: &[],
    backend: CsiBackend::Azure,
    trust: Some(Trust { noun: "an Azure federated credential", command }),
    samples: Samples {
        binding: "azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000001",
        pod: ["azure.workload.identity/use: \"true\"", "azure.workload.identity/use: \"false\""],
        secret: ["AZURE_OPENAI_API_KEY", "azure-openai-api-key"],
    },
    notes: notes(&[
        (
            "identity-binding",
            "The annotation is `azure.workload.identity/client-id`. It must equal the profile's `identity.clientId` or, \
             lacking that, the one of the account that agents use in the shared namespace.",
        ),
        (
            "workload-identity",
            "The pod template has the label `azure.workload.identity/use: \"true\"`, and its annotation \
             `azure.workload.identity/skip-containers` does not list the agent container. A \
             `service-account-token-expiration`, on the pod or its ServiceAccount, is from 3600 to 86400. With \
             `inject-proxy-sidecar`, whatever its value, the pod has no `hostNetwork`, and no container has the proxy's port. \
             That is 8000, like an agent's, unless `proxy-sidecar-port` gives another.",
        ),
    ]),
};

fn check<'t>(pod: &PodToMutate<'t>, diagnostics: &mut Diagnostics<'t>) {
    let is_in_range = |text: &str| text.parse::<i64>().is_ok_and(|seconds| (3600..=86_400).contains(&seconds));
    if let Some(expiry) = pod.setting(EXPIRY).filter(|expiry| !is_in_range(expiry.text())) {
        report_value(expiry, "give from 3600 to 86400 seconds, or the webhook refuses every pod", diagnostics);
    }
    if let Some(tenant) = pod.account_annotations.and_then(|all| all.entry(TENANT)).filter(|it| it.text().is_empty()) {
        report_value(tenant, "give the tenant's id or take it out, or the pod gets no AZURE_TENANT_ID", diagnostics);
    }
    for entry in pod.agent_env.items().filter(|entry| is_spoiled(*entry)) {
        let message = format!("{} is there with no value of use, so the webhook does not set it", entry.name());
        diagnostics.add(entry.get("name"), message, "take it out, or the agent cannot sign in");
    }
    if pod.annotations.get(PROXY).is_written() {
        check_proxy(pod, diagnostics);
    }
}

/// The webhook leaves alone a variable that is there. Only it knows where it puts the token.
fn is_spoiled(entry: Node<'_>) -> bool {
    match entry.name() {
        "AZURE_FEDERATED_TOKEN_FILE" => entry.get("value").is_empty(),
        "AZURE_CLIENT_ID" | "AZURE_TENANT_ID" => entry.get("value").is_empty() && !entry.get("valueFrom").exists(),
        _ => false,
    }
}

fn check_proxy<'t>(pod: &PodToMutate<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (network, given) = (pod.spec.get("hostNetwork"), pod.annotations.get(PROXY_PORT));
    if network.is_true() {
        let message = format!("the pod is on the host's network, and has the annotation `{PROXY}`");
        diagnostics.add(network, message, "take one of them out, or the webhook refuses every pod");
    }
    let port = if given.is_written() { given.text().parse().unwrap_or(0) } else { DEFAULT_PROXY_PORT };
    if !(1..=65_535).contains(&port) {
        return report_value(given, "give a port's number, or every pod is refused", diagnostics);
    }
    let containers = pod.spec.get("containers").items().chain(pod.spec.get("initContainers").items());
    for own in containers.clone().filter(|it| pod.is_template && it.name().starts_with(PROXY_CONTAINERS)) {
        diagnostics.add(
            own.get("name"),
            "this is a name of the identity's proxy",
            "choose another, or the pod is refused",
        );
    }
    let mut ports =
        containers.filter(|it| !it.name().starts_with(PROXY_CONTAINERS)).flat_map(|it| it.get("ports").items());
    if pod.agent_port == Some(port) || ports.any(|entry| entry.get("containerPort").int() == Some(port)) {
        let message = format!("the identity's proxy listens on port {port}, and so does a container of the pod");
        let help = format!("give it a free port in the pod annotation `{PROXY_PORT}`, or that container cannot listen");
        diagnostics.add(given.present().unwrap_or(pod.annotations.get(PROXY)), message, help);
    }
}

fn command(&Account { identity, namespace, name, .. }: &Account<'_>) -> Vec<String> {
    // `create` overwrites a credential of the same name, and only the issuer tells one cluster's from another's.
    let by_shell = || r#""$(printf %s "$OIDC_ISSUER" | cksum | cut -d' ' -f1)""#.into();
    let cluster = identity.issuer.as_ref().map_or_else(by_shell, |issuer| digest(issuer)[..8].to_owned());
    let account = clip(name, 40).replace('.', "-");
    vec![
        format!("az identity federated-credential create --name {namespace}-{account}-{cluster}"),
        format!(
            "--identity-name {} --resource-group {}",
            word(identity.name.as_deref(), "IDENTITY_NAME"),
            word(identity.resource_group.as_deref(), "RESOURCE_GROUP")
        ),
        format!("--issuer {} --audiences api://AzureADTokenExchange", word(identity.issuer.as_deref(), "OIDC_ISSUER")),
        format!("--subject system:serviceaccount:{namespace}:{name}"),
    ]
}
