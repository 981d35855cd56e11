//! What `diff` puts first, and what it never shows.

use crate::gitops::{BASE, PROD, TEMPLATE, VALUES};
use crate::{CONFIG, Project, WORKLOAD, gitops};

#[test]
fn findings_come_and_go_and_one_that_only_moves_does_neither() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "admin").edit(CONFIG, "\"8000\"", "\"9000\"").commit();
    project.write("deploy/README.md", "a").git("mv k8s deploy");
    project.edit("deploy/k8s/configmap.yaml", "\"9000\"", "\"8000\"").edit(
        "deploy/k8s/configmap.yaml",
        "http://decomposer",
        "http://other",
    );
    let findings = &project.diff_json()["findings"];
    let rules = |key: &str| findings[key].as_array().unwrap().iter().map(|it| it["rule"].clone()).collect::<Vec<_>>();
    assert_eq!((rules("new"), rules("resolved")), (vec!["self-url".into()], vec!["port".into()]));
}

#[test]
fn a_secret_an_identity_and_a_waiver_come_first() {
    let project = Project::new();
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: agents-sa\n  annotations:\n    \
        azure.workload.identity/client-id: 11111111-1111-1111-1111-111111111111\n";
    project.write("platform/account.yaml", account).commit();
    project.write("platform/account.yaml", &account.replace("1111-1111-1111-", "2222-2222-2222-"));
    let variable = "- name: DB\n              valueFrom: {secretKeyRef: {name: agents-kv-sync, key: db}}\n            - name: OTEL_S";
    project.edit(WORKLOAD, "- name: OTEL_S", variable);
    project.edit(WORKLOAD, "metadata:\n", "metadata:\n  annotations: {plimsoll.dev/ignore: size-class=it is small}\n");
    insta::assert_snapshot!(project.review().join("\n"));
}

#[test]
fn a_profile_is_weaker_if_more_can_pass() {
    let rule = "customRules: {team: {why: a, require: {'containers[*].image': {pattern: a}}}}";
    for (before, after, is_weaker) in [
        ("{}", "rules: {port: warning}", true),
        ("rules: {port: off}", "{}", false),
        ("{}", "rules: {size-class: error}", false),
        ("{}", "waivable: [port]", true),
        ("exempt: [Job/a/b]", "exempt: []", false),
        ("allowedRegistries: [a.example]", "allowedRegistries: [a.example, b.example]", true),
        ("allowedRegistries: [a.example]", "{}", true),
        ("{}", "allowedRegistries: [a.example]", false),
        ("{}", "serviceAccount: [agents-sa, admin]", true),
        ("serviceAccount: [a, b]", "serviceAccount: [a, c]", true),
        ("serviceAccount: [agents-sa, b]", "{}", false),
        ("allowedRegistries: [a.example]", "allowedRegistries: [a.example/team]", false),
        ("{}", "secrets: {provider: kubernetes}", true),
        ("{}", "governedNamespaces: [other]", true),
        ("{}", "governedNamespaces: [agents, other]", false),
        ("{}", "identity: {provider: none}\nsecrets: {provider: kubernetes}", true),
        ("{}", "failureThreshold: 1", true),
        ("{}", "cpuLimit: false", true),
        ("{}", "healthPath: {liveness: [/health, /ping]}", true),
        ("healthPath: {liveness: /a}", "healthPath: {liveness: /a, readiness: [/health, /b]}", true),
        ("{}", "healthPath: /ping", false),
        (
            "{secrets: {path: 'a-{key}'}, namespaces: {dev: {telemetry: sdk}}}",
            "{secrets: {path: 'a-{key}'}, namespaces: {dev: {telemetry: sdk, secrets: {path: ['a-{key}', '{key}']}}}}",
            true,
        ),
        ("{}", "healthPath: [/health, /ping]", true),
        ("secrets: {path: 'a-{key}'}", "secrets: {path: ['a-{key}', 'b-{key}']}", true),
        ("{}", "secrets: {path: 'a-{key}'}", false),
        ("{}", "servicePort: [80, 8080]", true),
        ("servicePort: [80, 8080]", "{}", false),
        (rule, "{}", true),
        (rule, &rule.replace("pattern: a", "pattern: b"), true),
        (rule, &rule.replace("why: a", "why: b"), false),
        ("{}", rule, false),
    ] {
        let project = Project::new();
        project.write("plimsoll.yaml", before).commit().write("plimsoll.yaml", after);
        let ran = project.run("diff HEAD");
        assert!(ran.out.contains("rofile plimsoll.yaml"), "{before} to {after}: {}{}", ran.out, ran.err);
        assert_eq!(ran.out.contains("Weaker profile"), is_weaker, "{before} to {after}: {}", ran.out);
    }
}

#[test]
fn a_profile_that_is_extended_or_named_is_compared_too() {
    let project = Project::new();
    project.write("base.yaml", "{}").write("k8s/plimsoll.yaml", "extends: ../base.yaml").commit();
    project.write("base.yaml", "rules: {port: off}");
    assert_eq!(project.review(), ["Weaker profile k8s/plimsoll.yaml: rules.port error to off"]);
    assert!(project.run("diff HEAD --profile base.yaml").out.contains("Weaker profile base.yaml: rules.port"));
}

#[test]
fn an_agent_that_is_exempted_is_not_taken_for_removed() {
    let project = Project::new();
    project.commit().write("plimsoll.yaml", "exempt: ['*/agents/decomposer*']");
    assert!(project.review().contains(&"No longer checked: decomposer in prod; the workload is still deployed".into()));
    assert!(!project.diff().contains("removed"), "{}", project.diff());
}

#[test]
fn an_immutable_field_comes_first() {
    let project = Project::new();
    project.commit().edit(
        WORKLOAD,
        "    matchLabels:\n",
        "    matchLabels:\n      azure.workload.identity/use: 'true'\n",
    );
    assert!(
        project.review()[0]
            .starts_with("The apply will fail on an immutable field for decomposer in prod: Deployment spec.selector")
    );
}

#[test]
fn what_does_not_build_is_not_compared_and_seems_neither_removed_nor_added() {
    let project = gitops!();
    project.commit().append(PROD, "  - path: missing.yaml\n").edit(BASE, "memory: 1Gi", "memory: 2Gi");
    for side in ["after", "before"] {
        let (diff, start) =
            (project.diff(), format!("Not compared decomposer/prod (Application decomposer), {side} the change"));
        assert!(project.review()[0].starts_with(&start), "{diff}");
        assert!(!diff.contains("removed") && !diff.contains("added") && !diff.contains("in prod"), "{diff}");
        assert_eq!(project.run("diff HEAD --exit-code").code, 1);
        project.commit().git("checkout --quiet HEAD~ -- decomposer");
    }
}

#[test]
fn a_broken_file_is_not_compared() {
    let project = Project::new();
    project.commit().append(CONFIG, "  a: [\n");
    let diff = project.diff();
    assert!(diff.contains("Not compared k8s/configmap.yaml, after the change") && !diff.contains("removed"), "{diff}");
}

#[test]
fn a_profile_that_was_broken_is_not_compared_and_one_that_is_stops_the_command() {
    let project = Project::new();
    project.write("plimsoll.yaml", "colour: red").commit();
    assert_eq!(project.run("diff HEAD").code, 2);
    project.remove("plimsoll.yaml");
    assert!(project.review()[0].starts_with("Not compared plimsoll.yaml, before") && !project.diff().contains("added"));
}

#[test]
fn a_dependency_whose_archive_git_ignores_is_not_compared() {
    let project = gitops!();
    project.write("extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0\n").write(".gitignore", "*.tgz\n");
    let mut helm = std::process::Command::new("helm");
    helm.args(["package", "extra", "--destination=charts/researcher/charts"]).env("KUBECONFIG", project.path("none"));
    assert_eq!(Project::finish(helm.current_dir(project.path("")), "").code, 0);
    let chart = "charts/researcher/Chart.yaml";
    project
        .remove("extra")
        .append(chart, "dependencies: [{name: extra, version: 0.9.0, repository: 'https://charts.example'}]\n");
    project.commit().edit(chart, "0.9.0", "1.0.0");
    assert!(project.review()[0].contains("a dependency has another version"), "{}", project.diff());
}

#[test]
fn no_format_shows_a_secret_old_or_new() {
    let project = gitops!();
    let values = "  DB_PASSWORD: first-1\n  URL: postgres://app:first-2@db/app\n  HARMLESS: first-3\n  \
        APP: '{\"password\": \"first-4\"}'\n  PORT:";
    project.edit(VALUES, "  PORT:", values).edit(VALUES, "extraEnv: []", "extraEnv: [{name: API_KEY, value: first-5}]");
    project.edit(
        TEMPLATE,
        "          ports:",
        "          command: [sshpass]\n          args: [-p, first-6, --token, first-7]\n          ports:",
    );
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: own}\nstringData: {a: first-8}\n\
        data: {b: {{ .Values.config.HARMLESS | b64enc }}}\n";
    project.write("charts/researcher/templates/secret.yaml", secret);
    project.append(PROD, "secretGenerator: [{name: made, literals: [c=first-9]}]\n");
    let files = project.files();
    project.commit();
    files.iter().for_each(|(name, text)| _ = project.write(name, &text.replace("first-", "second-")));

    let assert_hidden = |revision: &str| {
        for format in ["text", "markdown", "json"] {
            let ran = project.run(&format!("diff {revision} --format={format}"));
            assert!(ran.out.contains("own") && ran.out.contains("made"), "{}{}", ran.out, ran.err);
            for value in ["first-", "second-", "Zmlyc3Qt", "c2Vjb25k"] {
                assert!(!ran.out.contains(value) && !ran.err.contains(value), "{}", ran.out);
            }
        }
    };
    assert_hidden("HEAD");
    assert!(
        ["DB_PASSWORD", "URL", "HARMLESS", "APP", "API_KEY in env", "container args"]
            .iter()
            .all(|it| project.diff().contains(&format!("{it} changed")))
    );
    project.commit().git("checkout --quiet --orphan nothing");
    project.git("rm -r --cached --quiet .");
    project.git("commit --quiet --allow-empty --message=a");
    assert_hidden("nothing");
}

#[test]
fn a_secret_is_withheld_in_any_kind_of_object_or_file() {
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData";
    let (custom, map) = ("apiVersion: example.com/v1\nkind: Database\nspec", "apiVersion: v1\nkind: ConfigMap\ndata");
    for (start, rest) in [
        (custom, "{password: {value: @}}".to_owned()),
        (custom, "{credentials: {admin: @}}".into()),
        (custom, "{passwords: [@]}".into()),
        (custom, "{params: [{key: password, value: @}]}".into()),
        (map, r#"{a: "api_keys:\n- @\n"}"#.into()),
        (map, r#"{a: "port 1\nrequirepass @\n"}"#.into()),
        (map, r#"{a: "machine a login b password @\n"}"#.into()),
        (map, format!("{{X: @}}\n{secret}: {{url: 'postgres://u:@%h/d'}}")),
        (map, format!("{{X: @}}\n{secret}: {{.env: \"A=b\\nDB_PASSWORD=@\\n\"}}")),
    ] {
        let text =
            |word: &str| format!("metadata: {{name: a}}\n{start}: {}\n", rest.replace('@', word).replace('%', "@"));
        let project = Project::new();
        let added = project.commit().write("a.yaml", &text("horse-one")).diff_json().to_string();
        let changed = project.commit().write("a.yaml", &text("horse-two")).diff_json().to_string();
        assert!(changed.contains("***") && !changed.contains("horse") && !added.contains("horse"), "{rest}: {changed}");
    }
}
