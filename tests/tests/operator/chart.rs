//! The Helm chart.

use plimsoll_core::Profile;
use plimsoll_core::admission::{InstallOptions, Mode, install_manifests};
use plimsoll_tests::require;
use serde_json::{Value, json};

use crate::install::{HOME, helm};
use crate::stage::Stage;

const MODULE: &str = "registry://registry.example/plimsoll-policy:v1";

fn template(file: &str, values: &Value) -> Result<Vec<Value>, String> {
    let folder = tempfile::tempdir().unwrap();
    let ran = helm(folder.path(), &["template", &format!("--show-only=templates/{file}")], values);
    let documents = ran.stdout.split("---\n").filter_map(|text| serde_yaml::from_str::<Option<Value>>(text).unwrap());
    if ran.code == Some(0) { Ok(documents.collect()) } else { Err(ran.stderr) }
}

#[test]
fn its_policy_is_what_the_command_prints() {
    require!("helm");
    let plain = (json!({}), InstallOptions::new(MODULE), json!({"enabled": true, "module": MODULE}));
    let mut options = InstallOptions::new(MODULE);
    (options.mode, options.kubewarden_namespace) = (Mode::Protect, "admission".into());
    (options.break_glass_groups, options.server_image) =
        (vec!["on-call".into(), "r&d \"ops\"".into()], "server:1".into());
    let policy = json!({
        "enabled": true, "module": MODULE, "mode": "protect", "kubewardenNamespace": "admission",
        "breakGlassGroups": options.break_glass_groups, "serverImage": "server:1",
    });
    let profile = json!({"namespace": "home", "governedNamespaces": ["one", "two"], "rules": {"labels": "off"}});

    for (profile, options, policy) in [plain, (profile, options, policy)] {
        let mut printed = install_manifests(&Profile::parse(&profile.to_string()).unwrap(), &options).unwrap();
        let mut charted = template("policy.yaml", &json!({"profile": profile, "policy": policy})).unwrap();
        // Helm has an order of its own.
        printed.sort_by_key(Value::to_string);
        charted.sort_by_key(Value::to_string);
        assert_eq!(charted, printed);
    }
}

#[test]
fn its_policy_is_optional_and_never_governs_a_system_namespace() {
    require!("helm");
    assert!(template("policy.yaml", &json!({})).unwrap_err().contains("could not find template"));
    let values =
        json!({"profile": {"governedNamespaces": ["kube-system"]}, "policy": {"enabled": true, "module": MODULE}});
    assert!(template("policy.yaml", &values).unwrap_err().contains("`kube-system` is a system namespace"));
}

#[test]
fn its_rights_are_cluster_wide_only_on_request() {
    require!("helm");
    for all in [false, true] {
        let values = json!({"allNamespaces": all});
        let is_wide =
            template("rbac.yaml", &values).unwrap().iter().any(|object| object["kind"] == "ClusterRoleBinding");
        let is_narrow = template("deployment.yaml", &values).unwrap()[0].to_string().contains("--watch=agents");
        assert_eq!((is_wide, is_narrow), (all, !all));
    }
}

pub fn the_account_has_no_right_to_spare(stage: &Stage) {
    let api = stage.cluster.api(&stage.cluster.token(HOME, "plimsoll-operator"));
    for (method, path, status) in [
        ("GET", "agents/configmaps", 200),
        ("GET", "agents/secrets", 403),
        ("GET", "agents/secrets/agents-kv-sync", 403),
        ("GET", "agents/pods", 403),
        ("DELETE", "agents/serviceaccounts/absent", 403),
        ("GET", "default/configmaps", 403),
        ("GET", "plimsoll-system/secrets", 403),
        ("GET", "plimsoll-system/configmaps", 403),
    ] {
        assert_eq!(api.request(method, &format!("/api/v1/namespaces/{path}"), None).0, status, "{method} {path}");
    }
}
