//! Workload Identity Federation for GKE. A ServiceAccount is given rights itself, or acts as a Google service account.

use super::{Account, Binding, CsiBackend, IdentityRow, Samples, Trust, Webhook};
use crate::spec::platform::{notes, word};
use crate::syntax::Format;

pub(super) static ROW: IdentityRow = IdentityRow {
    id: "gcp",
    cloud: "Google Cloud",
    keys: &["role"],
    role_format: Some(SERVICE_ACCOUNT),
    pod_label: None,
    binding: Some(Binding {
        annotation: "iam.gke.io/gcp-service-account",
        noun: "Google service account",
        is_optional: true,
        follows_home: false,
        tenant: None,
    }),
    webhook: Webhook::NONE,
    token_hosts: &[],
    // The first is the metadata server as Dataplane V2 sees it, and the second as Calico does.
    token_addresses: &[("169.254.169.254/32", &[80, 8080]), ("169.254.169.252/32", &[987, 988])],
    backend: CsiBackend::Gcp,
    trust: Some(Trust { noun: "an IAM policy binding", command }),
    samples: Samples {
        binding: "iam.gke.io/gcp-service-account: decomposer@my-project.iam.gserviceaccount.com",
        ..Samples::NONE
    },
    notes: notes(&[
        (
            "identity-binding",
            "Where the profile has `identity.role`, the annotation `iam.gke.io/gcp-service-account` must equal it. Otherwise \
             none is needed, since IAM can grant rights to the ServiceAccount itself.",
        ),
        ("workload-identity", "This rule is off, since GKE needs nothing of a pod."),
    ]),
};

const SERVICE_ACCOUNT: Format = Format {
    holds: |email| {
        let is_plain = |part: &str| part.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
        let parts = email.strip_suffix(".gserviceaccount.com").and_then(|rest| rest.split_once('@'));
        parts.is_some_and(|(name, project)| !name.is_empty() && is_plain(name) && is_plain(project))
    },
    allowed: "a Google service account, such as `{name}@my-project.iam.gserviceaccount.com`",
};

fn command(&Account { namespace, name, role, .. }: &Account<'_>) -> Vec<String> {
    let pool = "$PROJECT_ID.svc.id.goog";
    if role.is_some() {
        return vec![
            format!("gcloud iam service-accounts add-iam-policy-binding {}", word(role, "")),
            format!("--role roles/iam.workloadIdentityUser --member \"serviceAccount:{pool}[{namespace}/{name}]\""),
        ];
    }
    let pools = "principal://iam.googleapis.com/projects/$PROJECT_NUMBER/locations/global/workloadIdentityPools";
    vec![
        "gcloud projects add-iam-policy-binding \"$PROJECT_ID\" --role \"$ROLE\" --condition None".into(),
        format!("--member \"{pools}/{pool}/subject/ns/{namespace}/sa/{name}\""),
    ]
}
