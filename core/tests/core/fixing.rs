//! Fixes change the bytes that they must, and no others.

use plimsoll_core::{FixOptions, Profile, Role, Source, fix};

use crate::{ENV, NONE, broken, env, fixed, render_with, sample, sample_files};

fn after(text: &str, allow_unsafe: bool) -> String {
    fixed(&[Source::stream("in", text)], &Profile::default(), allow_unsafe).remove(0).text
}

/// The rule and the reason of each fix that is withheld.
fn withheld_in(sources: &[Source], allow_unsafe: bool) -> Vec<(&'static str, &'static str)> {
    let mut options = FixOptions::default();
    options.allow_unsafe = allow_unsafe;
    let withheld = fix(sources, &Profile::default(), &options).withheld;
    withheld.into_iter().map(|withheld| (withheld.finding.rule, withheld.reason)).collect()
}

/// Asserts that nothing is changed, and that the fixes of just one rule are withheld, for a reason with these words in it.
#[track_caller]
fn assert_withheld(text: &str, allow_unsafe: bool, rule: &str, words: &str) {
    let withheld = withheld_in(&[Source::stream("in", text)], allow_unsafe);
    let is_expected = |(found, reason): &(&str, &str)| *found == rule && reason.contains(words);
    assert!(!withheld.is_empty() && withheld.iter().all(is_expected), "{withheld:?} in\n{text}");
    assert_eq!(after(text, allow_unsafe), text);
}

const LABELS: &str = "  labels:\n    app: decomposer\n    component: agent\n";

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
    for (place, wrong, right) in [
        (url, "'http://decomposer'  # me", "'http://decomposer.agents.svc.cluster.local'  # me"),
        (url, "http://decomposer", "http://decomposer.agents.svc.cluster.local"),
        (url, "# to do", &format!("{url} # to do")),
        ("\"INFO\"", "1.10 # as typed", "\"1.10\" # as typed"),
        (attributes, &folded("other"), &folded("agents")),
        (LABELS, "  labels: { app: decomposer }\n", "  labels: { app: decomposer, component: agent }\n"),
        (LABELS, "  labels: {}\n", "  labels: {app: decomposer, component: agent}\n"),
        (LABELS, "  labels: # none\n", "  labels: # none\n    app: decomposer\n    component: agent\n"),
        (
            LABELS,
            "  labels:\n       app: decomposer # é\n\n",
            "  labels:\n       app: decomposer # é\n       component: agent\n\n",
        ),
        (LABELS, "", LABELS),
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
fn an_edit_to_text_that_an_alias_or_a_merge_shares_is_withheld() {
    let selector = "matchLabels:\n      app: decomposer";
    let anchored = (LABELS, "  labels: &l\n    app: decomposer\n");
    let url = "\"http://decomposer.agents.svc.cluster.local\"";
    let moved = format!("{ENV}            - {{name: MODE, value: &m fast}}\n");
    for (rule, edits) in [
        ("labels", &[anchored, (selector, "matchLabels: *l")][..]),
        ("labels", &[anchored, (selector, "matchLabels: {<<: *l}")]),
        ("self-url", &[(url, "&u http://decomposer\n  DOCS: *u")]),
        ("inline-env", &[(ENV, &moved), ("          volumeMounts:", "          args: [*m]\n          volumeMounts:")]),
    ] {
        assert_withheld(&sample(edits), false, rule, "anchor");
    }
}

#[test]
fn an_anchor_stops_only_the_edits_that_would_show_elsewhere() {
    let url = "\"http://decomposer.agents.svc.cluster.local\"";
    let unused = |labels: &str| sample(&[(LABELS, &labels.replace("labels:", "labels: &unused"))]);
    assert_eq!(after(&unused("  labels:\n    app: decomposer\n"), false), unused(LABELS));

    let with_docs = |value| sample(&[("\ndata:\n", "\ndata:\n  DOCS: &u http://docs\n"), (url, value)]);
    assert_eq!(after(&with_docs("*u"), false), with_docs(url));

    let merged = |more: &str| sample(&[(LABELS, &format!("  labels:\n    <<: {{app: decomposer}}\n{more}"))]);
    assert_eq!(after(&merged(""), false), merged("    component: agent\n"));
}

#[test]
fn each_withheld_fix_gives_its_own_reason() {
    let commented = "          env: [{name: MODE, # why\n            value: fast}]\n          old:\n";
    let objects = render_with("", "").expect("the sample renders").objects;
    let objects: Vec<_> = objects.into_iter().filter(|object| object["kind"] != "Service").collect();
    let json = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    for (text, rule, words) in [
        (sample(&[(ENV, commented)]), "inline-env", "comment"),
        (sample(&[(LABELS, "  labels: [app]\n")]), "labels", "needs a mapping or list"),
        (sample(&[(ENV, &env(&["name: 'A B', value: a"]))]), "inline-env", "API server"),
        (json, "service-missing", "JSON"),
    ] {
        let withheld = withheld_in(&[Source::stream("in", text)], true);
        assert!(withheld.iter().any(|found| found.0 == rule && found.1.contains(words)), "{words}: {withheld:?}");
    }
}

#[test]
fn a_fix_that_needs_a_file_which_was_not_named_says_so() {
    let [config, workload] = sample_files();
    let workload = workload.replace(ENV, &env(&["name: MODE, value: fast"]));
    let mut sources = [Source::new("c.yaml", config), Source::new("d.yaml", workload)];
    sources[0].role = Role::Context;
    assert_eq!(withheld_in(&sources, false), [("inline-env", "it would change a file that was not named")]);
}

#[test]
fn a_withheld_fix_holds_up_no_other_and_is_not_offered_again() {
    let shared =
        [(LABELS, "  labels: &l\n    app: decomposer\n"), ("matchLabels:\n      app: decomposer", "matchLabels: *l")];
    let text = sample(&shared).replace("failureThreshold: 3", "failureThreshold: 1");
    let result = fix(&[Source::stream("in", text)], &Profile::default(), &FixOptions::default());
    assert_eq!(result.changed[0].text, sample(&shared));
    assert!(result.withheld.len() == 1 && result.report.findings.iter().all(|finding| finding.fix.is_none()));
}

#[test]
fn fixes_that_undo_each_other_are_withheld() {
    let deployment = sample_files()[1].split("---\n").next().expect("a Deployment").to_owned();
    let rival = |port: &str| format!("---\n{}", deployment.replace("8000", port).replace("Deployment", "StatefulSet"));
    for ports in [&["9000"][..], &["9000", "9001", "9002"]] {
        let text = sample(&[]) + &ports.iter().map(|port| rival(port)).collect::<String>();
        assert_withheld(&text, true, "service-port", "another fix would undo it");
    }
}

#[test]
fn a_misspelt_field_is_renamed_and_never_given_a_twin() {
    for (right, wrong) in [
        (LABELS, LABELS.replace("labels", "lables").as_str()),
        (ENV, "          Env:\n"),
        ("envFrom:", "envfrom:"),
        ("serviceAccountName:", "serviceAcountName:"),
        ("livenessProbe:", "livenesProbe:"),
        ("resources:", "resouces:"),
        ("requests:", "request:"),
        ("volumeMounts:", "volumeMount:"),
        ("- name: OTEL_LOGS_EXPORTER", "- nmae: OTEL_LOGS_EXPORTER"),
        ("value: \"otlp\"", "vaule: \"otlp\""),
        ("\ndata:", "\nData:"),
        ("targetPort:", "targetport:"),
    ] {
        let text = sample(&[(right, wrong)]);
        assert_eq!(after(&text, true), sample(&[]), "{wrong}");
        assert_eq!(after(&text, false), text, "{wrong}");
    }
    assert_withheld(&sample(&[("  labels:", "  lables:")]), false, "labels", "misspelt");
}

#[test]
fn a_rename_keeps_quotes_and_comments_and_then_what_it_hid_is_fixed() {
    let labels =
        |key: &str, more: &str| sample(&[(LABELS, &format!("  '{key}': # ours\n    app: decomposer\n{more}"))]);
    assert_eq!(after(&labels("lables", ""), true), labels("labels", "    component: agent\n"));
}

#[test]
fn a_rename_that_would_lose_or_break_something_is_withheld() {
    for allow_unsafe in [false, true] {
        let twice = sample(&[("  replicas: 1\n", "  replicas: 1\n  replica: 3\n")]);
        assert_withheld(&twice, allow_unsafe, "schema", "is there too");
    }
    assert_withheld(&sample(&[("  replicas: 1\n", "  replica: [a]\n")]), true, "schema", "API server");
}

#[test]
fn every_agent_of_a_list_is_fixed_but_the_one_that_cannot_be() {
    let list = |agent: &dyn Fn(usize) -> String| {
        let items = (0..12).map(|number| agent(number).replace("decomposer", &format!("agent-{number}")));
        let item = |document: &str| format!("- {}\n", document.trim_end().replace('\n', "\n  "));
        let items: String = items.map(|agent| agent.split("---\n").map(item).collect::<String>()).collect();
        format!("apiVersion: v1\nkind: List\nitems:\n{items}")
    };
    let (good, stuck) = (sample(&[]), sample(&[(ENV, &env(&["name: 'A B', value: a"]))]));
    let right = |number| if number == 7 { stuck.clone() } else { good.clone() };
    let wrong = |number| right(number).replace("\"8000\"", "8000").replace("Threshold: 3", "Threshold: 1");
    assert_eq!(after(&list(&wrong), false), list(&right));
    assert_eq!(withheld_in(&[Source::stream("in", list(&wrong))], false).len(), 1);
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
    let text = sample(&[("service.namespace=agents", "service.namespace={{ ns }}")]);
    assert_eq!((after(&text, false), after(&text, true)), (text, sample(&[])));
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
