//! Faults that the API server takes, and that leave a pod without its identity, its secrets or its telemetry.

use plimsoll_core::{Severity, Source};

use crate::{ENV, NONE, broken, env, findings, sample};

const ANNOTATIONS: &str = "      annotations:\n";
const VOLUMES: &str = "      volumes:\n";
const INSTRUMENTATION: &str = "monitoring/otel-instrumentation";

/// `otel/` and `azure/` stand for the prefixes of those webhooks.
fn annotations(entries: &[&str]) -> String {
    let lines: String = entries.iter().map(|entry| format!("        {entry}\n")).collect();
    ANNOTATIONS.to_owned() + &in_full(&lines)
}

fn in_full(text: &str) -> String {
    text.replace("otel/", "instrumentation.opentelemetry.io/").replace("azure/", "azure.workload.identity/")
}

fn annotated(entries: &[&str]) -> String {
    sample(&[(ANNOTATIONS, &annotations(entries))])
}

fn with_sidecar(fields: &str) -> String {
    sample(&[(VOLUMES, &format!("        - {{name: tools, image: 'tools:1', {fields}}}\n{VOLUMES}"))])
}

fn and(text: &str, kind: &str, name: &str, fields: &str) -> String {
    let api_version = match kind {
        "Canary" => "flagger.app/v1beta1",
        "SecretProviderClass" => "secrets-store.csi.x-k8s.io/v1",
        _ => "v1",
    };
    format!(
        "{text}---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: agents}}\n{fields}\n"
    )
}

fn in_namespace(text: &str, annotation: &str) -> String {
    format!(
        "{text}---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: agents, annotations: {{{}}}}}}}\n",
        in_full(annotation)
    )
}

fn levels(text: &str) -> Vec<(&'static str, Severity)> {
    findings(&[Source::stream("in", text)], "").iter().map(|found| (found.rule, found.severity)).collect()
}

#[test]
fn azure_wants_an_expiry_in_range_and_a_free_port_for_its_proxy() {
    for (entries, holds) in [
        (&["azure/service-account-token-expiration: '3600'"][..], true),
        (&["azure/service-account-token-expiration: '3599'"], false),
        (&["azure/service-account-token-expiration: '86401'"], false),
        (&["azure/service-account-token-expiration: 1h"], false),
        (&["azure/inject-proxy-sidecar: 'false'"], false),
        (&["azure/inject-proxy-sidecar: 'true'", "azure/proxy-sidecar-port: '8081'"], true),
        (&["azure/inject-proxy-sidecar: 'true'", "azure/proxy-sidecar-port: '8000'"], false),
        (&["azure/inject-proxy-sidecar: 'true'", "azure/proxy-sidecar-port: http"], false),
        (&["azure/proxy-sidecar-port: '8000'"], true),
    ] {
        assert_eq!(broken(&annotated(entries)), &["workload-identity"][usize::from(holds)..], "{entries:?}");
    }
}

#[test]
fn the_pods_expiry_overrules_its_accounts() {
    let account = in_full(
        "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: agents-sa, namespace: agents, \
         annotations: {azure/client-id: a, azure/service-account-token-expiration: '60'}}}\n",
    );
    assert_eq!(broken(&(sample(&[]) + &account)), ["workload-identity"]);
    assert_eq!(broken(&(annotated(&["azure/service-account-token-expiration: '7200'"]) + &account)), NONE);
}

#[test]
fn the_operator_wants_a_build_that_it_knows() {
    assert_eq!(broken(&annotated(&["otel/otel-python-platform: musl"])), NONE);
    assert_eq!(broken(&annotated(&["otel/otel-python-platform: alpine"])), ["otel-injection"]);
    assert_eq!(broken(&annotated(&["otel/otel-dotnet-auto-runtime: alpine"])), NONE);
    assert_eq!(broken(&in_namespace(&sample(&[]), "otel/otel-python-platform: alpine")), ["otel-injection"]);
}

#[test]
fn each_container_has_at_most_one_language() {
    let java = format!("otel/inject-java: {INSTRUMENTATION}");
    assert_eq!(levels(&annotated(&[&java])), [("otel-injection", Severity::Warning)]);
    assert_eq!(broken(&in_namespace(&sample(&[]), &java)), ["otel-injection"]);
    assert_eq!(broken(&in_namespace(&annotated(&["otel/inject-java: 'false'"]), &java)), NONE);
    assert_eq!(broken(&in_namespace(&sample(&[]), "otel/inject-python: 'true'")), NONE);

    let apart = |entries: &[&str]| {
        with_sidecar("").replace("/container-names", "/python-container-names").replacen(
            ANNOTATIONS,
            &annotations(entries),
            1,
        )
    };
    assert_eq!(broken(&apart(&[&java, "otel/java-container-names: tools"])), NONE);
    assert_eq!(levels(&apart(&[&java])), [("otel-injection", Severity::Error)]);
    let unknown = ["otel/inject-java: other", "otel/java-container-names: tools"];
    assert_eq!(levels(&apart(&unknown)), [("otel-injection", Severity::Warning)]);
}

#[test]
fn a_runtime_variable_is_inline_and_plain() {
    assert_eq!(broken(&sample(&[(ENV, &env(&["name: PYTHONPATH, value: /app"]))])), NONE);
    let by_reference = env(&["name: PYTHONPATH, valueFrom: {configMapKeyRef: {name: decomposer-config, key: PORT}}"]);
    assert_eq!(levels(&sample(&[(ENV, &by_reference)])), [("otel-injection", Severity::Error)]);
    assert_eq!(
        levels(&sample(&[("\ndata:\n", "\ndata:\n  PYTHONPATH: /app\n")])),
        [("otel-injection", Severity::Warning)]
    );
    assert_eq!(broken(&sample(&[("\ndata:\n", "\ndata:\n  NODE_OPTIONS: --trace-warnings\n")])), NONE);
}

#[test]
fn the_operators_own_variable_makes_it_skip_the_pod() {
    let variable = "name: OTEL_RESOURCE_ATTRIBUTES_NODE_NAME, value: a";
    assert_eq!(broken(&sample(&[(ENV, &env(&[variable]))])), ["otel-injection"]);
    assert_eq!(broken(&with_sidecar(&format!("env: [{{{variable}}}]"))), ["otel-injection"]);
}

#[test]
fn a_service_may_select_a_pod_that_the_stateful_set_has() {
    let selecting = |label: &str| {
        let selector = format!("  selector:\n    app: decomposer\n    {label}\n");
        sample(&[("kind: Deployment", "kind: StatefulSet"), ("  selector:\n    app: decomposer\n", &selector)])
    };
    for label in ["statefulset.kubernetes.io/pod-name: decomposer-0", "apps.kubernetes.io/pod-index: '0'"] {
        assert_eq!(broken(&selecting(label)), NONE, "{label}");
        assert_eq!(broken(&selecting(label).replace("StatefulSet", "Deployment")), ["service-selector"], "{label}");
    }
    for pod in ["decomposer-1", "decomposer-00", "other-0"] {
        assert_eq!(
            broken(&selecting(&format!("statefulset.kubernetes.io/pod-name: {pod}"))),
            ["service-selector"],
            "{pod}"
        );
    }
}

#[test]
fn a_service_of_another_name_may_select_only_a_pods_name() {
    let text = sample(&[
        ("kind: Deployment", "kind: StatefulSet"),
        ("kind: Service\nmetadata:\n  name: decomposer\n", "kind: Service\nmetadata:\n  name: decomposer-0\n"),
        ("  selector:\n    app: decomposer\n", "  selector:\n    statefulset.kubernetes.io/pod-name: decomposer-0\n"),
        ("//decomposer.", "//decomposer-0."),
    ]);
    assert_eq!(broken(&text), NONE);
}

#[test]
fn the_service_that_flagger_makes_is_judged_in_its_canary() {
    let text = sample(&[]);
    let without_service = &text[..text.rfind("---\n").expect("a Service")];
    let canary = |target: &str, service: &str| {
        let spec = format!("spec: {{targetRef: {{kind: Deployment, name: {target}}}, service: {{{service}}}}}");
        broken(&and(without_service, "Canary", "release", &spec))
    };
    assert_eq!(canary("decomposer", "port: 80, targetPort: 8000"), NONE);
    assert_eq!(canary("decomposer", "port: 80"), ["service-port"]);
    assert_eq!(canary("decomposer", "port: 8000"), ["service-port"]);
    assert_eq!(canary("decomposer", "port: 80, targetPort: http, name: front"), ["self-url"]);
    assert_eq!(canary("other", "port: 80, targetPort: 8000"), ["service-missing"]);
}

#[test]
fn any_config_map_of_the_pod_is_there_has_its_keys_and_holds_no_secret() {
    let by_key = "env: [{name: A, valueFrom: {configMapKeyRef: {name: tools, key: A}}}]";
    let mounted = sample(&[(
        VOLUMES,
        &format!("{VOLUMES}        - {{name: a, configMap: {{name: tools, items: [{{key: A, path: a}}]}}}}\n"),
    )]);
    for text in [with_sidecar(by_key), mounted] {
        assert_eq!(broken(&text), ["dangling-reference"]);
        assert_eq!(broken(&and(&text, "ConfigMap", "tools", "data: {A: b}")), NONE);
        assert_eq!(broken(&and(&text, "ConfigMap", "tools", "data: {B: b}")), ["config-missing"]);
        assert_eq!(broken(&and(&text, "ConfigMap", "tools", "data: {A: b, DB_PASSWORD: hunter2}")), ["config-secret"]);
    }
    let optional = with_sidecar(&by_key.replace("key: A", "key: A, optional: true"));
    assert_eq!(broken(&and(&optional, "ConfigMap", "tools", "data: {B: b}")), NONE);
}

#[test]
fn a_file_may_come_from_binary_data_and_a_variable_may_not() {
    let volume = "- {name: a, configMap: {name: tools, items: [{key: A, path: a}]}}";
    let mounted = sample(&[(VOLUMES, &format!("{VOLUMES}        {volume}\n"))]);
    let loaded = with_sidecar("env: [{name: A, valueFrom: {configMapKeyRef: {name: tools, key: A}}}]");
    let with_map = |text| broken(&and(text, "ConfigMap", "tools", "binaryData: {A: Yg==}"));
    assert_eq!([with_map(&mounted), with_map(&loaded)], [vec![], vec!["config-missing"]]);
}

fn class(name: &str, synced: &[&str], mounted: &[&str]) -> String {
    let data: Vec<_> = synced.iter().map(|object| format!("{{key: {object}, objectName: {object}}}")).collect();
    let objects: String = mounted.iter().map(|object| format!("\\n  - |\\n    objectName: {object}")).collect();
    let spec = format!(
        "spec: {{provider: azure, parameters: {{objects: \"array:{objects}\"}}, secretObjects: [{{secretName: agents-kv-sync, data: [{}]}}]}}",
        data.join(", ")
    );
    and(&sample(&[]), "SecretProviderClass", name, &spec)
}

#[test]
fn a_class_mounts_all_that_it_syncs() {
    let key = "azure-openai-api-key";
    assert_eq!(broken(&class("agents-kv-spc", &[key, "cert.key", "team_token"], &[key, "cert", "team/token"])), NONE);
    assert_eq!(broken(&class("agents-kv-spc", &[key], &["other"])), ["secret-key"]);
    assert_eq!(broken(&class("agents-kv-spc", &[key, "unused"], &[key])), ["secret-key"]);
}

#[test]
fn a_class_that_kustomize_has_renamed_is_noticed() {
    for (name, expected) in [
        ("dev-agents-kv-spc", &["dangling-reference"][..]),
        ("agents-kv-spc-v2", &["dangling-reference"]),
        ("other", &[]),
    ] {
        assert_eq!(broken(&class(name, &[], &[])), expected, "{name}");
    }
}

#[test]
fn an_image_is_a_reference_unless_a_pipeline_fills_it_in() {
    let image = |image: &str| broken(&sample(&[("registry.invalid/decomposer:latest", image)]));
    assert_eq!(
        (image("registry.invalid/Decomposer:1"), image("'a:'")),
        (vec!["image-reference"], vec!["image-reference"])
    );
    for placeholder in
        ["$IMAGE", "a:$CI_COMMIT_SHA", "'a:${{ github.sha }}'", "gcr.io/PROJECT_ID/a:1", "<+artifact.image>"]
    {
        let text = sample(&[("registry.invalid/decomposer:latest", placeholder)]);
        assert_eq!(levels(&text), [("image-reference", Severity::Warning)], "{placeholder}");
    }
    assert_eq!((image("registry.invalid/a:${TAG}"), image("ko://example.org/a")), (vec![], vec![]));
}

#[test]
fn labels_and_annotations_hold_no_secret() {
    let token = ["ghp", &"aB3dE5fG7hI9".repeat(3)].join("_");
    for text in [
        annotated(&[&format!("note: {token}")]),
        annotated(&[&format!("{token}: note")]),
        annotated(&["corp.example/db-password: hunter2"]),
        sample(&[("    component: agent\n", &format!("    component: agent\n    note: {token}\n"))]),
        sample(&[(
            "  name: decomposer-config\n",
            "  name: decomposer-config\n  annotations: {db: 'postgres://a:hunter2@db'}\n",
        )]),
    ] {
        let found = findings(&[Source::stream("in", text)], "");
        assert_eq!(found.iter().map(|finding| finding.rule).collect::<Vec<_>>(), ["literal-secret"]);
        assert!(![&token, "hunter2"].iter().any(|secret| format!("{found:?}").contains(secret)));
    }
    let checksum = format!("checksum/secret: {}", "0123456789abcdef".repeat(4));
    assert_eq!(broken(&annotated(&[&checksum, "secret.reloader.stakater.com/reload: agents-kv-sync"])), NONE);
}
