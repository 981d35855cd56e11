//! No cloud. An agent still has a ServiceAccount, by which the cluster and Vault know it.

use super::{CsiBackend, IdentityRow, Samples, Webhook};
use crate::spec::platform::notes;

pub(super) static ROW: IdentityRow = IdentityRow {
    id: "none",
    cloud: "",
    keys: &[],
    role_format: None,
    pod_label: None,
    binding: None,
    webhook: Webhook::NONE,
    token_hosts: &[],
    token_addresses: &[],
    backend: CsiBackend::Vault,
    trust: None,
    samples: Samples::NONE,
    notes: notes(&[
        ("identity-binding", "No annotation is needed, since there is no cloud identity."),
        ("workload-identity", "This rule is off, since there is no cloud identity."),
    ]),
};
