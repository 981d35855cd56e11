//! Whatever may be an agent's is judged, or the report says that it was not.

use plimsoll_core::import::{GAP_RULES, not_imported};
use plimsoll_core::session::{Session, SessionOptions};
use plimsoll_core::store::{Layout, ProfileChoice};
use plimsoll_core::{CheckOptions, Profile, Reason, Role, Source, check};

use crate::{ENV, NONE, broken, broken_in, env, findings, sample, sample_files, tree};

/// Each error and warning, as `rule file:line`.
fn places(sources: &[Source], profile: &str) -> Vec<String> {
    findings(sources, profile)
        .iter()
        .map(|found| format!("{} {}:{}", found.rule, found.location.file, found.location.line))
        .collect()
}

fn in_tree(files: &[(&str, &str)]) -> Vec<String> {
    places(&tree(files), "")
}

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\nspec:\n  serviceAccountName: {{ .Values.account }}\n";

#[test]
fn a_chart_that_may_hold_an_agent_gets_one_warning() {
    let chart = |values| {
        [
            ("shop/Chart.yaml", CHART),
            ("shop/values.yaml", values),
            ("shop/templates/a.yaml", POD),
            ("shop/templates/more/b.yaml", POD),
        ]
    };
    assert_eq!(in_tree(&chart("account: agents-sa")), ["not-checked shop/Chart.yaml:1"]);
    assert_eq!(in_tree(&chart("namespace: 'agents'")), ["not-checked shop/Chart.yaml:1"]);
    for others in ["account: build-agents-sa", "app.kubernetes.io/component: agent", "component: agent"] {
        assert_eq!(in_tree(&chart(others)), NONE, "{others}");
    }
    assert_eq!(in_tree(&[("envs/prod/values.yaml", "account: agents-sa")]), ["not-checked envs/prod/values.yaml:1"]);
    assert_eq!(in_tree(&[("compose.yaml", "services: {a: {environment: {AGENT_SELF_URL: x}}}")]), NONE);
}

#[test]
fn a_file_is_a_helm_template_by_where_it_lies() {
    let prompt =
        sample(&[("  LOG_LEVEL:", "  PROMPT: \"Use {{ .Values }} wisely\"\n  LOG_LEVEL:"), ("agents-sa", "admin")]);
    assert_eq!(broken_in(&tree(&[("templates/a.yaml", &prompt)]), ""), ["service-account"]);
    assert_eq!(broken_in(&tree(&[("Chart.yaml", CHART), ("k8s/a.yaml", &prompt)]), "")[..1], ["service-account"]);
    assert_eq!(broken_in(&tree(&[("Chart.yaml", CHART), ("templates/a.yaml", &prompt)]), ""), ["not-checked"]);
    let plain = sample(&[("agents-sa", "admin")]);
    assert_eq!(
        broken_in(&tree(&[("Chart.yaml", CHART), ("templates/a.yaml", &plain)]), ""),
        ["not-checked", "service-account"]
    );
}

#[test]
fn other_templates_are_never_said_to_be_helms() {
    let jinja = sample(&[("replicas: 1", "replicas: {{ replicas }}")]);
    for (name, rule) in [("a.yaml", "syntax"), ("a.yaml.j2", "not-checked")] {
        let found = findings(&tree(&[(name, &jinja)]), "");
        assert_eq!(found.iter().map(|found| found.rule).collect::<Vec<_>>(), [rule]);
        assert!(!found[0].help.contains("helm"), "{}", found[0].help);
    }
    let report = check(&tree(&[("pod.yaml", POD)]), &Profile::default(), &CheckOptions::default());
    assert_eq!((report.findings, report.passed_over[0].reason), (vec![], Reason::OtherTemplate));
}

#[test]
fn silencing_syntax_hides_no_agent() {
    let agent = tree(&[("k8s/a.yaml", &sample(&[("replicas: 1", "replicas: [1")]))]);
    let other = tree(&[("db/a.yaml", "apiVersion: v1\nkind: Pod\nmetadata: [")]);
    assert_eq!(broken_in(&agent, ""), ["syntax"]);
    for profile in ["rules: {syntax: off}", "rules: {syntax: info}"] {
        assert_eq!(broken_in(&agent, profile), ["not-checked"]);
        assert_eq!(broken_in(&other, profile), NONE);
    }
    let silent = Profile::parse("rules: {syntax: off, not-checked: off}").unwrap();
    let options = SessionOptions {
        profile: ProfileChoice::Given(silent.into()),
        fixed_rules: GAP_RULES,
        ..SessionOptions::default()
    };
    let verdict = Session::in_memory(agent, Layout::OneRepository, options).judge().unwrap();
    assert_eq!(not_imported(&verdict).findings[0].rule, "syntax");
}

#[test]
fn an_unknown_kind_that_runs_an_agent_is_reported() {
    let object = |kind: &str, spec: &str| {
        let (api_version, kind) = kind.split_once(' ').unwrap();
        broken(&format!(
            "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a, namespace: x}}, spec: {{{spec}}}}}"
        ))
    };
    for (kind, spec) in [
        (
            "serving.knative.dev/v1 Service",
            "template: {spec: {containers: [{image: a, envFrom: [{secretRef: {name: agents-kv-sync}}]}]}}",
        ),
        ("argoproj.io/v1alpha1 CronWorkflow", "workflowSpec: {serviceAccountName: agents-sa}"),
        ("example.com/v1 Bot", "env: [{name: AGENT_SELF_URL, value: x}]"),
        ("argoproj.io/v1alpha1 Rollout", "templat: {spec: {serviceAccountName: agents-sa, containers: [{image: a}]}}"),
        ("helm.toolkit.fluxcd.io/v2 HelmRelease", "values: {serviceAccount: {name: agents-sa}}"),
        ("argoproj.io/v1alpha1 Application", "source: {helm: {values: 'secret: agents-kv-sync'}}"),
    ] {
        assert_eq!(object(kind, spec), ["not-checked"], "{kind}");
    }
    for (kind, spec) in [
        ("external-secrets.io/v1 ExternalSecret", "target: {name: agents-kv-sync}"),
        ("keda.sh/v1alpha1 TriggerAuthentication", "secretTargetRef: [{name: agents-kv-sync, key: a}]"),
        ("argoproj.io/v1alpha1 Rollout", "workloadRef: {kind: Deployment, name: a}"),
        ("helm.toolkit.fluxcd.io/v2 HelmRelease", "values: {replicas: 2}"),
    ] {
        assert_eq!(object(kind, spec), NONE, "{kind}");
    }
}

#[test]
fn a_config_map_alone_is_half_an_agent() {
    let [config, workload] = sample_files();
    assert_eq!(broken(&config), ["not-checked"]);
    let both = [Source::stream("a", config), Source::stream("b", workload)];
    assert_eq!(broken_in(&both, "exempt: [Deployment/*/*]"), NONE, "its workload is in sight");
}

#[test]
fn a_config_map_that_cannot_be_seen_is_reported_once() {
    let [config, workload] = sample_files();
    let optional = workload.replace("name: decomposer-config", "{name: decomposer-config, optional: true}");
    assert_eq!(broken(&optional), ["not-checked"]);

    let mut sources = tree(&[("a/c.yaml", &config.replace("data:", "data: [")), ("a/d.yaml", &workload)]);
    assert_eq!(broken_in(&sources, ""), ["syntax"]);
    sources[0].role = Role::Context;
    let found = findings(&sources, "");
    assert!(matches!(&found[..], [one] if one.rule == "not-checked" && one.message.contains("c.yaml")), "{found:?}");
}

#[test]
fn a_value_that_a_rule_needs_and_cannot_know_is_reported() {
    let with = |old: &str, new: &str, field: &str| {
        let entry = format!("name: X, valueFrom: {{fieldRef: {{fieldPath: \"{field}\"}}}}");
        broken(&sample(&[(old, new), (ENV, &env(&[&entry]))]))
    };
    let service_name = ("value: \"decomposer\"", "value: $(X)");
    assert_eq!(with(service_name.0, service_name.1, "metadata.name"), ["not-checked"]);
    assert_eq!(with(service_name.0, service_name.1, "metadata.labels['app']"), NONE);
    assert_eq!(with("service.version=1.0.0", "service.version=$(X)", "metadata.name"), NONE, "it need only be set");

    let ports =
        "          ports:\n            - name: http\n              containerPort: 8000\n              protocol: TCP\n";
    let sample = |edits: &[(&str, &str)]| sample(edits).replace("port: http", "port: 8000");
    assert_eq!(broken(&sample(&[(ports, "")])), NONE);
    assert_eq!(broken(&sample(&[(ports, ""), ("  PORT: \"8000\"\n", "")])), ["not-checked"]);
}

#[test]
fn a_kustomization_of_an_agent_is_reported_and_another_team_s_is_not() {
    let agent = sample(&[("agents-sa", "admin")]);
    let overlay = |lines: &str| {
        let top = format!("resources: [../../middle]\n{lines}");
        in_tree(&[
            ("base/agent.yaml", &agent),
            ("base/kustomization.yaml", "resources: [agent.yaml]"),
            ("middle/kustomization.yml", "bases: [../base]"),
            ("envs/prod/kustomization.yaml", &top),
            ("redis/kustomization.yaml", "resources: [redis.yaml]\nnamePrefix: a-"),
        ])
    };
    let not_built = "not-checked envs/prod/kustomization.yaml:1";
    for lines in [
        "patches: [{path: p.yaml}]",
        "components: [../c]",
        "nameSuffix: -eu",
        "commonLabels: {app: x}",
        "configMapGenerator: [{name: decomposer-config, behavior: merge}]",
    ] {
        assert_eq!(overlay(lines), [not_built], "{lines}");
    }
    // What only lists its files has them judged as they are written.
    for lines in ["", "namespace: agents", "images: [{name: a, newName: b}]"] {
        let found = overlay(lines);
        assert!(
            matches!(&found[..], [own, other] if own.starts_with("service-account") && other == not_built),
            "{found:?}"
        );
    }
}

#[test]
fn a_patch_that_is_named_alone_is_not_a_pass() {
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {template: {spec: {serviceAccountName: agents-sa}}}";
    let mut sources =
        tree(&[("kustomization.yml", "resources: [../base]\npatches: [{path: p/a.yaml}]"), ("p/a.yaml", patch)]);
    (sources[0].role, sources[1].role) = (Role::Context, Role::Named);
    assert_eq!(places(&sources, ""), ["not-checked kustomization.yml:1"]);
}

#[test]
fn a_kustomizations_namespace_overrides_an_objects_own() {
    let files =
        [("a/agent.yaml", &*sample(&[])), ("a/kustomization.yaml", "namespace: factory\nresources: [agent.yaml]")];
    assert_eq!(broken_in(&tree(&files), ""), ["not-checked", "otel-resource", "self-url"]);
}
