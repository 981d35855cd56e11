//! One verdict and one fix, whatever form the input has.

use serde_json::{Value, json};

use crate::fleet::{agent, lines};
use crate::gitops::*;
use crate::{CONFIG, Project, WORKLOAD, gitops};

const ENV: &str = "          env:\n";
const WITH_TTL: &str = "          env:\n            - name: CACHE_TTL\n              value: \"60\"\n";
const LISTING: &str = "resources: [configmap.yaml, deployment.yaml]\n";
const NONE: [&str; 0] = [];

#[test]
fn a_finding_that_targets_share_holds_for_the_agent_of_each() {
    gitops!();
    let project = Project::new();
    project.edit(CONFIG, "\ndata:\n", "\ndata:\n  DB_PASSWORD: not-real-3\n").write("k8s/kustomization.yaml", LISTING);
    for space in ["dev", "prod", "test"] {
        project.write(&format!("{space}/kustomization.yaml"), &format!("namespace: {space}\nresources: [../k8s]\n"));
    }
    project.write("plimsoll.yaml", "rules: {self-url: 'off', otel-resource: 'off', own-namespace: 'off'}\n");
    assert_eq!(lines(&project.report("")["findings"], "rule agents/0 agents/1 agents/2"), ["config-secret 0 1 2"]);
    let fleet: Value = serde_json::from_str(&project.run("report --format=json").out).unwrap();
    assert_eq!(lines(&fleet["agents"], "namespace status"), ["dev errors", "prod errors", "test errors"]);
    assert!(project.run("check --format=junit").out.contains(r#"tests="1" failures="1""#));
    let out = project.run("check").out;
    assert_eq!(
        out.lines().filter(|row| row.contains("/decomposer ") && row.contains("|      1 |")).count(),
        3,
        "{out}"
    );
}

#[test]
fn a_finding_on_a_shared_object_holds_for_those_that_it_breaks() {
    let project = Project::new();
    let other = project.read(WORKLOAD).replace("decomposer", "other").replace("other-config", "decomposer-config");
    project.write("k8s/other.yaml", &other).edit(CONFIG, "LOG_LEVEL: \"INFO\"", "LOG_LEVEL: 1");
    let report = project.report("");
    let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    let errors: Vec<_> = errors.map(|finding| json!([finding["rule"], finding["agents"]])).collect();
    assert_eq!(errors, [json!(["self-url", [1]]), json!(["schema", [0, 1]])]);
}

#[test]
fn an_agent_is_listed_with_the_file_of_its_own_workload() {
    gitops!();
    let project = Project::new();
    let twin = project.read(WORKLOAD).replace("namespace: agents", "namespace: second");
    project
        .write("k8s/twin.yaml", &twin)
        .write("k8s/kustomization.yaml", "resources: [configmap.yaml, deployment.yaml, twin.yaml]\n");
    assert_eq!(
        lines(&project.report("")["agents"], "namespace file"),
        ["agents k8s/deployment.yaml", "second k8s/twin.yaml"]
    );
}

#[test]
fn a_finding_on_standard_input_names_its_agent() {
    let project = Project::new();
    let stream = project.read(CONFIG) + "---\n" + &project.read(WORKLOAD).replace("agents-sa", "default");
    for format in ["text", "github", "junit"] {
        let out = project.pipe(&format!("check - --format={format}"), &stream).out;
        assert!(out.contains("service account `default` (agent agents/decomposer)"), "{out}");
    }
}

#[test]
fn a_profile_may_be_saved_as_yml_but_not_twice() {
    let project = Project::new();
    assert_eq!(project.write(".github/workflows/plimsoll.yml", "jobs: {kind: {}}\n").run("check").code, 0);
    project.write("plimsoll.yml", "serviceAccount: bots\n");
    assert_eq!(project.rules("."), ["service-account"]);
    assert!(project.run("profile").out.contains("bots"));
    project.write("plimsoll.yaml", "{}\n");
    for line in ["check", "profile"] {
        let ran = project.run(line);
        assert!(
            ran.code == 2 && ran.err.contains("plimsoll.yml: there is a plimsoll.yaml in this folder too"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn a_profile_from_outside_keeps_its_targets() {
    let project = gitops!();
    project.remove("clusters").write("envs/prod.yaml", "serviceAccount: admin\n");
    // As the base branch of a pull request would be, with a folder of the same name in it.
    let trusted = Project::gitops().unwrap();
    trusted
        .write("plimsoll.yaml", "targets: [{path: charts/researcher, values: [envs/prod.yaml], namespace: agents}]\n");
    let found = project.found(&format!("--profile={}", trusted.path("plimsoll.yaml").display()));
    assert!(found.contains(&"service-account envs/prod.yaml: serviceAccount: admin".into()), "{found:?}");
}

#[test]
fn each_environment_s_object_is_judged_with_the_one_workload() {
    for (dev, prod) in [("k8s/config-dev.yaml", "k8s/config-prod.yaml"), ("k8s/dev/c.yaml", "k8s/prod/c.yaml")] {
        for wrong in [dev, prod] {
            let project = Project::new();
            project.write(dev, &project.read(CONFIG)).write(prod, &project.read(CONFIG)).remove(CONFIG);
            project.edit(wrong, "\"8000\"", "\"9000\"");
            let found: Vec<_> =
                project.found("").into_iter().filter(|it| !it.starts_with("duplicate-object")).collect();
            assert_eq!(found, [format!("port {wrong}: PORT: \"9000\"")]);
            assert_eq!(project.report("")["agents"].as_array().unwrap().len(), 1);
        }
    }
    let project = Project::new();
    let text = project.read(WORKLOAD);
    let (workload, service) = text.split_once("---\n").unwrap();
    project
        .write(WORKLOAD, workload)
        .write("k8s/dev/s.yaml", service)
        .write("k8s/prod/s.yaml", &service.replace("app: decomposer", "app: other"));
    assert_eq!(project.rules("."), ["service-selector"]);
}

#[test]
fn a_route_is_held_to_what_the_document_beside_it_renders() {
    let route = |port| {
        format!(
            "{{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {{name: a}}, spec: {{rules: [{{backendRefs: [{{name: a, port: {port}}}]}}]}}}}"
        )
    };
    for file in ["route.yaml", "k8s/route.yaml"] {
        let project = Project::new();
        project.remove("k8s").write("agent.yaml", &agent("a", ""));
        assert_eq!(project.write(file, &route(80)).rules("."), NONE);
        assert_eq!(project.write(file, &route(8000)).rules("."), ["dangling-reference"]);
        project.write("agent.yaml", &agent("a", "  executionMode: manual\n"));
        assert!(project.write(file, &route(80)).run("check").out.contains("there is no Service `a`"));
    }
}

#[test]
fn every_folder_that_a_document_was_rendered_to_is_watched() {
    let project = Project::new();
    project.remove("k8s").write("agent.yaml", &agent("a", "  environments: {dev: {size: small}}\n"));
    for line in ["--environment dev --out k8s/dev", "--out k8s/prod", "--out deploy"] {
        project.run(&format!("render agent.yaml {line}"));
    }
    assert_eq!((project.rules("."), project.report("")["agents"].as_array().unwrap().len()), (vec![], 3));
    project.run("render agent.yaml --out k8s/dev");
    project.edit("deploy/deployment.yaml", "replicas: 1", "replicas: 2");
    let messages = lines(&project.report("")["findings"], "message");
    let stale: Vec<_> = messages
        .iter()
        .filter_map(|message| message.split_once(" is not what this renders to"))
        .map(|it| it.0)
        .collect();
    assert_eq!(stale, ["deploy/", "k8s/dev/"]);
    assert_eq!(project.rules("agent.yaml"), ["stale-render"], "named alone, it is compared with what is in k8s/");
}

#[test]
fn a_builder_s_message_shows_no_secret_and_keeps_its_own_words() {
    gitops!();
    let utf16: Vec<_> = "\u{feff}db=batterystaple\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, b"db=batterystaple\xe9\n".into()] {
        let project = Project::new();
        project.write("k8s/kustomization.yaml", &format!("{LISTING}secretGenerator: [{{name: db, envs: [db.env]}}]\n"));
        std::fs::write(project.path("k8s/db.env"), bytes).unwrap();
        for format in ["text", "json", "sarif", "github", "junit"] {
            let out = project.run(&format!("check --format={format}")).out;
            assert!(out.contains("not UTF-8") && !out.contains("battery") && !out.contains("98 97 116"), "{out}");
        }
    }
    let project = Project::new();
    let patch = "  - target: {kind: ConfigMap}\n    patch: |-\n      - op: test\n        path: /data/DB_PASSWORD\n        value: failed horse\n";
    project.write("k8s/kustomization.yaml", &format!("{LISTING}patches:\n{patch}"));
    let out = project.run("check").out;
    assert!(out.contains("testing value /data/DB_PASSWORD failed: test failed") && !out.contains("horse"), "{out}");
}

#[test]
fn what_a_chart_prints_at_random_holds_no_fix_back_and_hides_no_other_change() {
    let project = gitops!();
    project.edit(
        TEMPLATE,
        "      annotations:\n",
        "      annotations:\n        restart: {{ randAlphaNum 8 | quote }}\n",
    );
    let wanted = project.files();
    project.edit(VALUES, "threshold: 3", "threshold: 1").run("fix");
    assert_eq!(project.files(), wanted);

    project.edit(VALUES, "threshold: 3", "threshold: 1").edit(
        TEMPLATE,
        ".Values.replicas",
        ".Values.liveness.threshold",
    );
    assert!(project.report("")["findings"][0]["fix"].is_null());
    assert!(project.run("fix").err.contains("would change in other ways too"));
}

#[test]
fn without_git_an_overlay_is_found_from_any_folder_below_it() {
    for folder in ["apps/one", "apps/one/base"] {
        let project = gitops!();
        std::fs::create_dir_all(project.path("apps/one")).unwrap();
        project.remove("clusters").edit(BASE, ENV, WITH_TTL);
        std::fs::rename(project.path("decomposer/base"), project.path("apps/one/base")).unwrap();
        let generator = "configMapGenerator: [{name: decomposer-config, behavior: replace, literals: [PORT=8000]}]\n";
        project
            .remove("decomposer")
            .write("envs/eu/kustomization.yaml", &format!("resources: [../../apps/one/base]\n{generator}"));
        let before = project.files();
        let ran = project.run_in(folder, "fix");
        assert!(ran.err.contains("[inline-env] was withheld"), "{}", ran.err);
        assert_eq!(project.files(), before);
    }
}

#[test]
fn without_git_a_tree_too_large_to_search_gets_no_fix() {
    let project = Project::new();
    project.edit(WORKLOAD, ENV, WITH_TTL).write("data/0", "");
    (1..=20_000)
        .for_each(|name| std::fs::hard_link(project.path("data/0"), project.path(&format!("data/{name}"))).unwrap());
    assert!(project.run_in("k8s", "fix").err.contains("no git repository or profile marks the top"));
    assert!(project.write("plimsoll.yaml", "{}\n").run_in("k8s", "fix").err.ends_with("Fixed 1 finding in 2 files.\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_be_replaced_holds_back_no_other_fix() {
    let project = Project::new();
    project.run("init other --out other");
    let too_long = format!("{}/k8s", vec!["x".repeat(200); 20].join("/"));
    project.remove("other/agent.yaml").edit(WORKLOAD, ENV, WITH_TTL);
    // Its own path fits the system's limit, and that of a temporary file beside it does not.
    let room = 4095 - project.path(&too_long).as_os_str().len() - "//a.yml".len();
    let stuck = format!("{too_long}/{}/a.yml", "y".repeat(room));
    let other = project.read("other/k8s/configmap.yaml") + "---\n" + &project.read("other/k8s/deployment.yaml");
    project.remove("other").write(&stuck, &other.replacen(ENV, WITH_TTL, 1));
    let ran = project.run("fix");
    assert!(
        ran.err.contains("a file that cannot be written") && ran.err.ends_with("Fixed 1 finding in 2 files.\n"),
        "{}",
        ran.err
    );
    assert!(ran.code == 1 && !ran.out.contains("fixes this"), "{}", ran.out);
}

#[test]
fn a_folder_that_argo_cd_applies_is_fixed_as_plain_files_are() {
    let example = gitops!();
    let project = Project::new();
    project
        .edit(WORKLOAD, ENV, WITH_TTL)
        .write("app.yaml", &example.read(ARGO_KUSTOMIZE).replace("decomposer/prod", "k8s"));
    assert_eq!(
        lines(&project.report("")["findings"], "rule fix targets/0"),
        ["inline-env safe k8s (Application decomposer)"]
    );
    assert!(project.run("fix").err.ends_with("Fixed 1 finding in 2 files.\n"));
    assert!(project.read(CONFIG).contains("CACHE_TTL") && !project.read(WORKLOAD).contains("CACHE_TTL"));
}

/// One Deployment with a variable to move, and prod's ConfigMap in a folder of its own. Gives the text for dev's.
fn shared_by_prod() -> (Project, String) {
    let project = Project::new();
    let config = project.read(CONFIG);
    std::fs::remove_file(project.path(CONFIG)).unwrap();
    project.edit(WORKLOAD, ENV, WITH_TTL).write("prod/configmap.yaml", &config);
    (project, config)
}

#[test]
fn no_variable_leaves_a_workload_that_a_config_map_out_of_sight_may_serve() {
    gitops!();
    let overlay = [
        ("k8s/kustomization.yaml", "resources: [deployment.yaml]"),
        ("prod/kustomization.yaml", "resources: [../k8s, configmap.yaml]"),
    ];
    for (dev, ending, others) in [
        ("dev/configmap.yaml", "", &[("dev/plimsoll.yaml", "rules: {labels: warning}")][..]),
        ("dev/configmap.yaml.j2", "  REGION: {{ region }}\n", &[]),
        ("dev/configmap.yaml", "  BAD: [x\n", &[]),
        ("dev/configmap.yaml", "", &overlay),
    ] {
        for line in ["fix", "fix k8s prod"] {
            let (project, config) = shared_by_prod();
            others.iter().for_each(|(name, text)| _ = project.write(name, text));
            let ran = project.write(dev, &(config + ending)).run(line);
            assert!(ran.err.contains("another ConfigMap of the same name"), "{line}, {dev}, {others:?}: {}", ran.err);
            assert!(project.read(WORKLOAD).contains("CACHE_TTL"));

            std::fs::remove_file(project.path(dev)).unwrap();
            project.run(line);
            assert!(project.read("prod/configmap.yaml").contains("CACHE_TTL"), "{line}, {others:?}");
        }
    }
}

#[test]
fn a_base_that_an_application_set_patches_gets_no_fix() {
    gitops!();
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all}\nspec:\n  \
        generators: [{clusters: {}}]\n  template:\n    spec:\n      source:\n        path: k8s\n";
    for (addition, is_fixed) in [("        kustomize: {patches: [{patch: '[]'}]}\n", false), ("", true)] {
        let project = Project::new();
        project.edit(WORKLOAD, ENV, WITH_TTL).write("k8s/kustomization.yaml", LISTING);
        project.write("prod/kustomization.yaml", "resources: [../k8s]").write("set.yaml", &format!("{set}{addition}"));
        let ran = project.run("fix k8s prod");
        assert_eq!(project.read(CONFIG).contains("CACHE_TTL"), is_fixed, "{}", ran.err);
    }
}
