//! How a profile is read, and how one builds on another.

use plimsoll_core::store::{ProfileError, read_profile, resolved_profile};
use plimsoll_core::{Profile, Source};
use serde_json::{Value, json};

/// The first of the files, resolved, or the place and the message of its first problem.
fn resolve(files: &[(&str, &str)]) -> Result<Value, String> {
    let read = |path: &str| files.iter().find(|(name, _)| *name == path).map(|(name, text)| Source::new(*name, *text));
    match read_profile(&Source::new(files[0].0, files[0].1), &|path| {
        read(path).ok_or(std::io::Error::other("no such file"))
    }) {
        Ok(profile) => Ok(resolved_profile(&profile)),
        Err(ProfileError::Invalid { file, problems }) => {
            Err(format!("{}:{}: {}", file.name, problems.0[0].position.expect("a position").0, problems.0[0]))
        }
        Err(other) => Err(other.to_string()),
    }
}

#[test]
fn mappings_merge_and_lists_and_rules_replace() {
    let platform = "harmlessKeys: [A]\nsecretKeys: [a]\nvault: v\ntargets: [{path: apps}]\n\
        rules: {labels: off, naming: info, custom/b: off}\n\
        customRules: {a: {why: A, require: {name: {}}}, b: {why: B, level: info, require: {name: {}}}}\n\
        traits: {type: {web: {chart: {name: ./charts/web}, overlay: {pod: {hostname: h, subdomain: s}}}, oci: {chart: {name: 'oci://r/c'}}}}";
    let department = "extends: ../platform.yaml\nvault: w\nrules: {naming: error}\n";
    let team = "\u{feff}extends: ../base.yaml\r\nharmlessKeys: [B]\r\nsecretKeys:\r\n\
        customRules: {b: {why: C, require: {role: {}}}}\r\ntraits: {type: {web: {overlay: {pod: {hostname: null}}}}}\r\n";
    let expected = json!({
        "harmlessKeys": ["B"], "secretKeys": ["a"], "vault": "w", "rules": {"labels": "off", "naming": "error"},
        "customRules": {"a": {"why": "A", "require": {"name": {}}}, "b": {"why": "C", "require": {"role": {}}}},
        "traits": {"type": {
            "web": {"chart": {"name": "../../charts/web"}, "overlay": {"pod": {"hostname": null, "subdomain": "s"}}},
            "oci": {"chart": {"name": "oci://r/c"}},
        }},
    });
    let resolved = resolve(&[("a/b/plimsoll.yaml", team), ("a/base.yaml", department), ("platform.yaml", platform)]);
    assert_eq!(resolved, Ok(expected.clone()));
    assert_eq!(resolve(&[("alone", &expected.to_string())]), Ok(expected));
}

#[test]
fn a_fault_is_reported_in_the_file_that_has_it() {
    let team = ("t/p.yaml", "vault: v\nextends: ../p.yaml\n");
    for (files, expected) in [
        (&[team][..], "t/p.yaml:2: extends: `../p.yaml` cannot be read: no such file"),
        (
            &[team, ("p.yaml", "\n\nextends: t/./p.yaml")],
            "p.yaml:3: extends: makes a cycle: t/p.yaml extends p.yaml extends t/p.yaml",
        ),
        (&[("p", "extends: p")], "p:1: extends: makes a cycle: p extends p"),
        (&[team, ("p.yaml", "vault: v\n\nnamespce: a")], "p.yaml:3: namespce: unknown key"),
        (
            &[("t", "extends: p\n\nrules: {custom/x: off}"), ("p", "")],
            "t:3: rules[\"custom/x\"]: `custom/x` is not allowed",
        ),
        (&[("t", "extends: [a, b]")], "t:1: extends: must be the path of one file"),
        (&[("t", "extends: https://example.org/p.yaml")], "t:1: extends: must be the path of one file"),
    ] {
        let refusal = resolve(files).unwrap_err();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
    let endless = |path: &str| Ok(Source::new(path, "extends: link/p"));
    let invalid = read_profile(&Source::new("p", "extends: link/p"), &endless).unwrap_err();
    assert!(invalid.to_string().contains("more than 16 files"));
}

#[test]
fn the_table_of_fields_and_serde_read_every_key_alike() {
    let resources = json!({"requests": {"cpu": "1"}, "limits": {"cpu": "2"}});
    let timing = json!({"initialDelaySeconds": 1, "periodSeconds": 2, "timeoutSeconds": 4, "failureThreshold": 5});
    let test = json!({"const": "2", "enum": ["2"], "pattern": "2", "minimum": 1, "maximum": 3, "not": {"const": "1"}, "optional": true, "fix": "2"});
    let mut all = json!(Profile::default());
    let more = json!({
        "governedNamespaces": ["g"], "allowedRegistries": ["r"], "secretKeys": ["s"], "harmlessKeys": ["H"], "allowedModels": ["m"],
        "imageRegistry": "r", "agentSelector": {"a": "b"}, "telemetry": "sdk", "namespaces": {"n": {"telemetry": "none"}},
        "healthPath": {"liveness": "/a", "readiness": ["/b", "/d"], "startup": "/c"},
        "secrets": {"driver": "d", "backend": "gcp", "project": "p", "parameters": {"a": "b"}, "path": "a-{key}"},
        "servicePort": [80, 8080], "cpuLimit": false, "strictHooks": true, "waivable": ["probes"], "rules": {"labels": "off"}, "vault": "v",
        "gatewayPods": {"namespace": "n", "labels": {"a": "b"}},
        "workloadKinds": [{"group": "a.b", "kind": "K", "plural": "ks", "template": "spec", "serves": false}],
        "targets": [{"path": "p", "values": ["v"], "namespace": "n", "release": "r"}],
        "identity": {"clientId": "a", "tenantId": "b", "name": "c", "resourceGroup": "d", "issuer": "e"},
        "customRules": {"r": {"why": "w", "level": "info", "when": {"role": {"absent": true}}, "require": {"config.A": test}}},
        "traits": {
            "size": {"s": {"description": "d", "replicas": 2, "resources": resources, "upTo": {"limits": {"cpu": "3"}}}},
            "type": {"t": {
                "probes": {"liveness": timing, "readiness": {"periodSeconds": 7}}, "config": {"A": "b"}, "workload": "StatefulSet",
                "storage": {"size": "1Gi", "className": "c", "mountPath": "/m", "whenDeleted": "delete"},
                "chart": {"name": "n", "repo": "r", "version": "v", "values": {"a": 1}},
                "overlay": {"workload": {"a": 1}, "podMetadata": {"a": 2}, "pod": {"a": 3}, "container": {"a": 4}, "service": {"a": 5}},
            }},
        },
    });
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let profile = Profile::parse(&all.to_string()).unwrap();
    assert_eq!(json!(profile), all);
    assert_eq!(serde_json::from_value::<Profile>(all).unwrap(), profile);
}
