//! Fixes change the bytes that they must, and no others.

use plimsoll_core::{FixOptions, Profile, Role, Source, fix};

use crate::{ENV, NONE, broken, env, fixed, render_with, sample, sample_files};

fn after(text: &str, allow_unsafe: bool) -> String {
    fixed(&[Source::stream("in", text)], &Profile::default(), allow_unsafe).remove(0).text
}

#[test]
fn quoting_comments_and_flow_style_stay() {
    let url = "\"http://decomposer.agents.svc.cluster.local\"";
    let attributes =
        "\"service.namespace=agents,service.version=1.0.0,deployment.environment=prod,agent.type=planner\"";
    let folded = |namespace| {
        format!(
            ">- # folded\n                service.namespace={namespace},service.version=1.0.0,\n                deployment.environment=prod,agent.type=planner"
        )
    };
    let labels = "  labels:\n    app: decomposer\n    component: agent\n";
    for (place, wrong, right) in [
        (url, "'http://decomposer'  # me", "'http://decomposer.agents.svc.cluster.local'  # me"),
        (url, "http://decomposer", "http://decomposer.agents.svc.cluster.local"),
        (url, "# to do", &format!("{url} # to do")),
        ("\"INFO\"", "1.10 # as typed", "\"1.10\" # as typed"),
        (attributes, &folded("other"), &folded("agents")),
        (labels, "  labels: { app: decomposer }\n", "  labels: { app: decomposer, component: agent }\n"),
        (labels, "  labels: {}\n", "  labels: {app: decomposer, component: agent}\n"),
        (labels, "  labels: # none\n", "  labels: # none\n    app: decomposer\n    component: agent\n"),
        (
            labels,
            "  labels:\n       app: decomposer # é\n\n",
            "  labels:\n       app: decomposer # é\n       component: agent\n\n",
        ),
        (labels, "", labels),
    ] {
        for newline in ["\n", "\r\n"] {
            let text = |lines| sample(&[(place, lines)]).replace('\n', newline);
            assert_eq!(after(&text(wrong), false), text(right));
        }
    }
}

#[test]
fn additions_follow_the_files_indentation() {
    let objects = render_with("", "").expect("the sample renders").objects;
    let compact: String =
        objects.iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).expect("YAML"))).collect();
    let last = "        - name: OTEL_SEMCONV_STABILITY_OPT_IN\n          value: http\n";
    assert!(compact.contains(last));
    assert_eq!(after(&compact.replace(last, ""), false), compact.replace("value: http\n", "value: \"http\"\n"));
}

#[test]
fn json_stays_json() {
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": render_with("", "").expect("the sample renders").objects});
    let text = format!("{list:#}");
    let wrong = text.replace(",\n          \"component\": \"agent\"", "").replace("\"8000\"", "8000");
    assert_eq!(broken(&wrong), ["labels", "schema"]);
    assert_eq!(after(&wrong, false), text);
}

#[test]
fn a_variable_moves_without_ever_being_nowhere() {
    let [config, workload] = sample_files();
    let inline = format!(
        "{ENV}            - name: CACHE_TTL # seconds\n              value: 060\n            - {{name: MODE, value: fast}}\n"
    );
    let sources = [Source::new("c.yaml", &config), Source::new("d.yaml", workload.replace(ENV, &inline))];
    let changed = fix(&sources, &Profile::default(), &FixOptions::default()).changed;
    assert_eq!(changed[0].text, config.clone() + "  CACHE_TTL: \"060\"\n  MODE: fast\n");
    assert_eq!(changed[1].text, workload.replace(ENV, &format!("{ENV}            # seconds\n")));
    assert!(changed[0].before_removals == changed[0].text && changed[1].before_removals.contains("CACHE_TTL"));

    let mut sources = sources;
    sources[0].role = Role::Context;
    assert!(
        fixed(&sources, &Profile::default(), true)[1].text.contains("MODE"),
        "the ConfigMap was not named, so it cannot take the value"
    );
}

#[test]
fn what_is_not_safe_to_move_stays() {
    let sidecar = "      containers:\n        - {name: side, image: 'side:1', envFrom: [{configMapRef: {name: decomposer-config}}]}\n";
    for text in [
        sample(&[(ENV, &env(&["name: DB_PASSWORD, value: hunter2"]))]),
        sample(&[(ENV, &env(&["name: AWS_SECRET_ACCESS_KEY, value: hunter2"]))]),
        sample(&[(ENV, &env(&["name: LOG_LEVEL, value: DEBUG"]))]),
        sample(&[(ENV, &env(&["name: A, value: a", "name: A, value: b"]))]),
        sample(&[(ENV, &env(&["name: A, value: a"])), ("      containers:\n", sidecar)]),
        sample(&[(ENV, &env(&["name: A, value: a"])), ("\ndata:", "\nimmutable: true\ndata:")]),
    ] {
        assert!(broken(&text).contains(&"inline-env"));
        assert_eq!(after(&text, true), text);
    }
}

#[test]
fn an_edit_through_an_anchor_is_withheld() {
    let text = sample(&[
        ("  labels:\n    app: decomposer\n    component: agent\n", "  labels: &l\n    app: decomposer\n"),
        ("matchLabels:\n      app: decomposer", "matchLabels: *l"),
    ]);
    let result = fix(&[Source::stream("in", text)], &Profile::default(), &FixOptions::default());
    assert!(result.changed.is_empty());
    assert!(
        matches!(&result.withheld[..], [withheld] if withheld.finding.rule == "labels" && withheld.reason.contains("anchor"))
    );
}

#[test]
fn fixes_that_undo_each_other_are_withheld() {
    let second = sample_files()[1]
        .split("---\n")
        .next()
        .expect("a Deployment")
        .replace("8000", "9000")
        .replace("kind: Deployment", "kind: StatefulSet");
    let text = format!("{}---\n{second}", sample(&[]));
    assert!(broken(&text).contains(&"service-port"));
    assert_eq!(after(&text, true), text);
}

#[test]
fn unsafe_fixes_bring_a_bare_deployment_all_the_way() {
    let text = "apiVersion: apps/v1
kind: Deployment
metadata:
    name: bare
    namespace: agents
spec:
    selector:
        matchLabels: {app: old}
    template:
        metadata:
            labels: {app: old}
        spec:
            # the only container
            containers:
            - name: main
              image: bare:1
              ports: [{containerPort: 3000}]
              env:
              - name: OTEL_RESOURCE_ATTRIBUTES
                value: service.version=1,deployment.environment=dev,agent.type=planner
              - name: MODE
                value: fast";
    let result = after(text, true);
    assert_eq!(broken(&result), NONE);
    insta::assert_snapshot!(result);
}

#[test]
fn what_a_later_step_fills_in_or_renames_is_not_safe_to_change() {
    for edit in [("decomposer.agents", "decomposer.${NS}"), ("service.namespace=agents", "service.namespace={{ ns }}")]
    {
        let text = sample(&[edit]);
        assert_eq!((after(&text, false), after(&text, true)), (text, sample(&[])));
    }
    let text = sample(&[("decomposer.agents", "prod-decomposer.agents")]);
    for (folder, resource) in [("base", "agent.yaml"), ("prod", "../base")] {
        let kustomization = format!("namePrefix: prod-\nresources: [{resource}]\n");
        let sources =
            [Source::new("base/agent.yaml", &text), Source::new(format!("{folder}/kustomization.yaml"), kustomization)];
        assert_eq!(fixed(&sources, &Profile::default(), false)[0].text, text);
    }
}

#[test]
fn an_inline_variable_keeps_the_value_that_the_config_map_gave() {
    let entry = |value| format!("            - name: OTEL_LOGS_EXPORTER\n              value: \"{value}\"\n");
    let with = |value| sample(&[(&entry("otlp"), ""), ("  PORT:", &format!("  OTEL_LOGS_EXPORTER: {value}\n  PORT:"))]);
    assert!(after(&with("console,otlp"), false).contains(&entry("console,otlp")));
    assert_eq!(after(&with("none"), false), with("none"));
    assert!(after(&with("none"), true).contains(&entry("otlp")));
}

#[test]
fn a_renamed_container_is_renamed_everywhere_or_not_at_all() {
    let named = |name: &str, annotation: &str| {
        let reference =
            format!("name: CPU, valueFrom: {{resourceFieldRef: {{containerName: {name}, resource: limits.cpu}}}}");
        sample(&[
            (ENV, &env(&[&reference])),
            ("- name: decomposer\n", &format!("- name: {name}\n")),
            ("container-names: decomposer\n", &format!("container-names: {name}\n        {annotation}\n")),
        ])
    };
    let default = |name| named(name, &format!("kubectl.kubernetes.io/default-container: {name}"));
    assert_eq!(after(&default("app"), true), default("decomposer"));
    let confined = |name| named(name, "container.apparmor.security.beta.kubernetes.io/app: runtime/default");
    assert_eq!(after(&confined("app"), true), confined("app"));
    assert_eq!(broken(&confined("decomposer")), ["schema"]);
}
