//! The built module, called as Kubewarden calls it.

use std::collections::BTreeSet;
use std::sync::Arc;

use kubewarden_policy_sdk::metadata::ProtocolVersion;
use kubewarden_policy_sdk::response::ValidationResponse;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use plimsoll_tests::samples::{self, create, pod};
use plimsoll_tests::{Lookup, Policy, no_grant, plimsoll, run};
use serde_json::{Value, json};
use wasmtime_provider::wasmtime::Engine;

use crate::{denials, rule_ids, warnings};

fn validate(request: &Value) -> Value {
    Policy::built().validate(request, &json!({}), no_grant())
}

pub fn validate_settings(settings: &Value) -> SettingsValidationResponse {
    serde_json::from_slice(&Policy::built().call("validate_settings", settings.to_string().as_bytes(), no_grant()))
        .expect("the SDK's type")
}

#[test]
fn admits_the_reference_agent_in_silence() {
    let workloads = samples::WORKLOADS.map(|kind| samples::workload(kind, "decomposer"));
    for object in samples::agent("decomposer").iter().chain(&workloads) {
        assert_eq!(validate(&create(object)), json!({"accepted": true}), "{}", object["kind"]);
    }
}

#[test]
fn denies_with_all_the_rule_ids_that_the_command_gives() {
    for kind in samples::WORKLOADS {
        let ([config_map, _, service], mut workload) =
            (samples::agent("decomposer"), samples::workload(kind, "decomposer"));
        let spec = pod(&mut workload);
        spec["serviceAccountName"] = "admin".into();
        spec["containers"][0]["resources"]["limits"] = Value::Null;
        spec["containers"][0]["env"][6]["valueFrom"]["secretKeyRef"]["name"] = "team".into();

        let answer = validate(&create(&workload));
        let report =
            run(plimsoll().args(["check", "--format=json", "-"]), &samples::yaml(&[config_map, workload, service]))
                .json();
        let errors =
            report["findings"].as_array().expect("findings").iter().filter(|finding| finding["severity"] == "error");
        let from_command: BTreeSet<_> = errors.filter_map(|finding| finding["rule"].as_str()).collect();
        assert_eq!(from_command, BTreeSet::from(["resources", "secret-source", "service-account"]));
        assert_eq!(denials(&answer).into_iter().collect::<BTreeSet<_>>(), from_command, "{kind}");

        let typed: ValidationResponse = serde_json::from_value(answer.clone()).expect("the SDK's type");
        assert!(!typed.accepted && typed.mutated_object.is_none() && typed.code == Some(403));
        assert_eq!(rule_ids(warnings(&answer)), denials(&answer));
    }
}

#[test]
fn speaks_the_protocol_and_carries_its_metadata() {
    let Policy { bytes, .. } = Policy::built();
    let version = Policy::built().call("protocol_version", b"", no_grant());
    assert_eq!(ProtocolVersion::try_from(version).expect("a version"), ProtocolVersion::V1);

    let find = |text: &str| bytes.windows(text.len()).position(|window| window == text.as_bytes());
    let section = find("io.kubewarden.metadata").expect("a metadata section") + "io.kubewarden.metadata".len();
    let metadata: Value = serde_json::from_slice(&bytes[section..]).expect("JSON up to the end");
    assert_eq!((&metadata["protocolVersion"], &metadata["mutating"]), (&json!("v1"), &json!(false)));
    for key in ["title", "version", "description", "ociUrl"]
        .map(|key| format!("io.kubewarden.policy.{key}"))
        .iter()
        .map(String::as_str)
        .chain(["io.artifacthub.displayName"])
    {
        assert!(metadata["annotations"][key].is_string(), "{key}");
    }
    let module = wasmtime_provider::wasmtime::Module::new(&Engine::default(), bytes).expect("a module");
    assert!(module.imports().all(|import| import.module() == "wapc"));
    assert!(bytes.len() <= 600_000, "the module has {} bytes", bytes.len());
    for (part, text) in [
        ("schema table", "AWSElasticBlockStore"),
        ("YAML reader", "indent with spaces"),
        ("rule pages", "Anyone who can read the repository"),
    ] {
        assert_eq!(find(text), None, "the {part} is linked in");
    }
}

#[test]
fn bad_settings_name_the_key() {
    assert!(validate_settings(&json!({})).valid && validate_settings(&json!({"related": false})).valid);
    for (settings, key) in [
        (json!({"rachet": true}), "rachet"),
        (json!({"related": "deny"}), "related"),
        (json!({"ratchet": "yes"}), "ratchet"),
        (json!({"breakGlassGroups": ["system:authenticated"]}), "breakGlassGroups"),
        (json!({"profile": {"namespace": "Not valid"}}), "profile.namespace"),
        (json!({"profile": {"rules": {"prbes": "off"}}}), "profile.rules.prbes"),
        (json!({"profile": {"secret": []}}), "profile.secret"),
        (json!([]), "a mapping"),
    ] {
        let answer = validate_settings(&settings);
        assert!(!answer.valid && answer.message.as_ref().is_some_and(|message| message.contains(key)), "{answer:?}");
    }
}

#[test]
fn the_form_offers_real_settings_with_their_real_defaults() {
    let form = samples::parse(&samples::read("policy/questions-ui.yml")).remove(0);
    let defaults = plimsoll_core::admission::default_settings();
    let questions = form["questions"].as_array().expect("questions");
    for key in defaults.as_object().expect("settings").keys() {
        let is_about_it =
            |question: &Value| question["variable"].as_str().and_then(|path| path.split('.').next()) == Some(key);
        assert!(questions.iter().any(is_about_it), "the form does not offer {key}");
    }
    for question in questions {
        let pointer = format!("/{}", question["variable"].as_str().expect("a variable").replace('.', "/"));
        assert_eq!(defaults.pointer(&pointer), Some(&question["default"]), "{pointer}");
        // The module itself takes each choice that is offered, and refuses another.
        for option in question["options"].as_array().into_iter().flatten().chain([&json!({"no": "such"})]) {
            let mut settings = defaults.clone();
            *settings.pointer_mut(&pointer).expect("a setting") = option.clone();
            assert_eq!(validate_settings(&settings).valid, option.is_string(), "{pointer}: {option}");
        }
    }
    assert!(validate_settings(&defaults).valid);
}

#[test]
fn a_malformed_request_is_denied_with_its_cause() {
    let deep = format!(r#"{{"request": {}"#, "[".repeat(100_000));
    let with = |key: &str, value: Value| {
        let mut request = create(&samples::workload("Deployment", "a"));
        request[key] = value;
        json!({"request": request}).to_string().into_bytes()
    };
    for (payload, cause) in [
        (Vec::new(), "not JSON"),
        (vec![0xFF], "not JSON"),
        (deep.into_bytes(), "not JSON"),
        (b"{}".to_vec(), "at request"),
        (with("operation", json!("PATCH")), "request.operation"),
        (with("object", Value::Null), "request.object"),
        (with("kind", json!("Deployment")), "request.kind.kind"),
        (
            with("object", json!({"spec": {"template": {"spec": {"containers": 1}}}})),
            "request.object.spec.template.spec.containers",
        ),
    ] {
        let answer: Value =
            serde_json::from_slice(&Policy::built().call("validate", &payload, no_grant())).expect("JSON");
        assert!(
            answer["accepted"] == false && answer["message"].as_str().is_some_and(|message| message.contains(cause)),
            "{answer}"
        );
    }
}

#[test]
fn failed_look_ups_are_told_apart() {
    let failing = |error: &'static str| -> Lookup {
        Arc::new(move |query| Err(error.replace("NAME", query["name"].as_str().expect("a name"))))
    };
    let request = create(&samples::workload("Deployment", "decomposer"));
    let ask = |error| Policy::built().validate(&request, &json!({}), failing(error));

    let answer = ask(
        "Callback evaluation failure: Cannot find v1/ConfigMap named 'NAME' inside of namespace 'Some(\"agents\")'",
    );
    assert_eq!(
        (&answer["accepted"], rule_ids(warnings(&answer))),
        (&json!(true), vec!["config-missing", "service-missing"])
    );
    for (error, note) in [
        ("Callback evaluation failure: Cannot find resource v1/ConfigMap", "no such kind"),
        (
            "Callback evaluation failure: ApiError: configmaps \"NAME\" is forbidden: Forbidden (Status {})",
            "forbidden by RBAC",
        ),
        ("Callback evaluation failure: kube::Client was not initialized properly", "no cluster"),
    ] {
        let answer = ask(error);
        assert!(answer["accepted"] == true && warnings(&answer).is_empty(), "{answer}");
        assert!(
            answer["audit_annotations"]["not-checked"].as_str().is_some_and(|text| text.contains(note)),
            "{answer}"
        );
    }
    assert_eq!(
        ask("Policy has not been granted access to Kubernetes v1/ConfigMap resources."),
        json!({"accepted": true})
    );
}

#[test]
fn hundreds_of_findings_stay_readable() {
    let mut workload = samples::workload("Deployment", "decomposer");
    let spec = pod(&mut workload);
    spec["volumes"] = json!([]);
    spec["containers"][0]["env"]
        .as_array_mut()
        .expect("env")
        .extend((0..500).map(|n| json!({"name": format!("V{n}"), "value": "x"})));
    let answer = validate(&create(&workload));
    assert_eq!(denials(&answer), ["inline-env", "inline-env", "inline-env", "inline-env", "secret-mount"]);
    assert!(answer["message"].as_str().expect("a message").contains("and 497 more"));
    assert!(warnings(&answer).len() == 5 && warnings(&answer).iter().all(|warning| warning.chars().count() <= 256));
}
