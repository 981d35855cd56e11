//! Which targets a repository has, how they are built, and what is said when they are not.

use std::fs;

use serde_json::json;

use crate::gitops::*;
use crate::{Project, gitops};

const NONE: [&str; 0] = [];
const ACCOUNT: &str = "    spec:\n      serviceAccountName: default\n";

fn first_message(project: &Project, arguments: &str) -> String {
    project.report(arguments)["findings"][0]["message"].as_str().unwrap().into()
}

#[test]
fn the_example_is_clean_and_is_left_as_it_was() {
    let project = gitops!();
    let before = project.files();
    assert_eq!(project.run("check --fail-on info").out, "Checked 4 agents: no findings.\nBuilt 4 targets.\n");
    let targets = [
        "charts/researcher (Application researcher): built",
        "charts/researcher (HelmRelease researcher): built",
        "decomposer/dev (Kustomization decomposer): built",
        "decomposer/prod (Application decomposer): built",
    ];
    assert_eq!(project.targets(""), targets);
    assert_eq!(project.files(), before);
}

#[test]
fn what_nothing_names_is_inferred_and_the_profile_can_name_it() {
    let project = gitops!();
    project.remove("clusters");
    let chart = ["charts/researcher (values-dev.yaml): built", "charts/researcher (values-prod.yaml): built"];
    assert_eq!(project.targets(""), [chart[0], chart[1], "decomposer/dev: built", "decomposer/prod: built"]);

    let entry =
        "{path: charts/researcher, values: [charts/researcher/values-prod.yaml], namespace: factory, release: scout}";
    project.write("plimsoll.yaml", &format!("targets: [{entry}]\n"));
    let agent = json!({
        "kind": "Deployment", "namespace": "factory", "name": "scout", "file": TEMPLATE,
        "target": "charts/researcher (values-prod.yaml, scout, factory)",
    });
    assert_eq!(project.report("charts")["agents"], json!([agent]));
    assert!(!project.run("policy --module registry://a.example/b:c").out.contains("scout"));
    project.write("plimsoll.yaml", "targets: [{path: gone, namespace: agents}]\n");
    assert!(first_message(&project, "plimsoll.yaml").ends_with("there is no such folder"));
}

#[test]
fn a_path_checks_the_targets_that_use_it() {
    let project = gitops!();
    project.remove("clusters");
    assert_eq!(project.targets(ENV_FILE), ["decomposer/dev: built", "decomposer/prod: built"]);
    assert_eq!(project.targets(PATCH), ["decomposer/prod: built"]);
    assert_eq!(project.targets(PROD_VALUES), ["charts/researcher (values-prod.yaml): built"]);
    assert_eq!(project.targets("decomposer --exclude prod"), ["decomposer/dev: built"]);

    project.edit(BASE, "agents-sa", "admin");
    let inside = project.command("check").current_dir(project.path("decomposer/dev")).output().unwrap();
    assert!(String::from_utf8_lossy(&inside.stdout).contains("--> ../base/deployment.yaml:21:"));
}

#[test]
fn each_target_has_the_nearest_profile() {
    let project = gitops!();
    project.write("decomposer/prod/plimsoll.yaml", "failureThreshold: 4\n");
    let report = project.report("");
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
    assert_eq!(report["findings"][0]["targets"], json!(["decomposer/prod (Application decomposer)"]));
}

#[test]
fn a_shared_fault_is_one_finding_and_every_format_has_its_targets() {
    let project = gitops!();
    project.remove("clusters").remove("charts").edit(BASE, "failureThreshold: 3", "failureThreshold: 1");
    project.edit(PATCH, "    spec:\n", ACCOUNT).append(DEV, "namespace: agents-dev\nnamePrefix: dev-\n");
    let report = project.report("");
    let shared: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "probe-threshold").collect();
    assert_eq!(
        shared.iter().map(|it| &it["targets"]).collect::<Vec<_>>(),
        [&json!(["decomposer/dev", "decomposer/prod"])]
    );
    for format in ["text", "github", "junit", "sarif"] {
        let out = project.run(&format!("check --format {format}")).out;
        assert!(out.contains("in targets decomposer/dev, decomposer/prod"), "{out}");
        assert!(out.contains("only in target decomposer/prod"), "{out}");
    }
}

#[test]
fn kustomizes_own_transformers_are_places_too() {
    let project = gitops!();
    project.write("plimsoll.yaml", "allowedRegistries: [registry.example]\n");
    project.append(PROD, "images:\n  - name: registry.example/decomposer\n    newName: docker.io/decomposer\n");
    project.append(PROD, "labels:\n  - pairs:\n      component: worker\n");
    let wanted =
        [format!("image-registry {PROD}: newName: docker.io/decomposer"), format!("labels {PROD}: component: worker")];
    assert_eq!(project.found(""), wanted);
}

#[test]
fn an_uncertain_place_shows_the_built_value() {
    let project = gitops!();
    let target = "{select: {kind: Deployment}, fieldPaths: [spec.template.spec.serviceAccountName]}";
    project.append(PROD, &format!("replacements:\n  - source: {{kind: Service}}\n    targets: [{target}]\n"));
    assert_eq!(project.found(""), [format!("service-account {PROD}: targets: [{target}]")]);
    let built = "(as built, `spec.template.spec.serviceAccountName` of the Deployment is `decomposer`)";
    assert!(first_message(&project, "").ends_with(built));
}

#[test]
fn a_release_is_judged_with_the_values_that_its_overlay_gives_it() {
    let project = gitops!();
    project.append(HELM_RELEASE, "  values:\n    serviceAccount: set-by-the-overlay\n");
    let patch = "- {op: replace, path: /spec/values/serviceAccount, value: agents-sa}";
    let overlay = format!(
        "resources: [researcher.yaml]\npatches:\n  - target: {{kind: HelmRelease}}\n    patch: |\n      {patch}\n"
    );
    project.write("clusters/dev/kustomization.yaml", &overlay);
    assert_eq!(project.found(""), NONE);
    project.edit("clusters/dev/kustomization.yaml", "agents-sa", "admin");
    assert_eq!(
        project.found(""),
        [format!("service-account clusters/dev/kustomization.yaml: {}", patch.replace("agents-sa", "admin"))]
    );
}

#[test]
fn flux_may_manage_itself_and_a_folder_needs_no_kustomization() {
    let project = gitops!();
    let own = project
        .read(FLUX_KUSTOMIZATION)
        .replace("./decomposer/dev", "./clusters/dev")
        .replace("name: decomposer", "name: all");
    project
        .write("clusters/dev/flux-system/sync.yaml", &own)
        .write("clusters/dev/flux-system/kustomization.yaml", "resources: [sync.yaml]\n");
    project.edit(
        HELM_RELEASE,
        "namespace: agents\nspec:\n",
        "namespace: agents\nspec:\n  values:\n    serviceAccount: ${ENVIRONMENT}\n",
    );
    assert_eq!(project.report("")["agents"].as_array().unwrap().len(), 4);
    assert_eq!(first_message(&project, ""), "the agent runs as service account `dev`");
    assert_eq!(project.found(""), ["service-account clusters/dev/flux-system/sync.yaml: ENVIRONMENT: dev"]);
}

#[test]
fn argo_cd_takes_values_from_a_second_source_and_gives_plain_files_their_namespace() {
    let project = gitops!();
    let sources =
        "  sources:\n    - {path: charts/researcher, helm: {valueFiles: [$own/prod.yaml]}}\n    - {ref: own}\n";
    let application = project.read(ARGO_HELM);
    project.write(ARGO_HELM, &format!("{}{sources}", application.split("  source:").next().unwrap()));
    project.remove(PROD_VALUES).write("prod.yaml", "serviceAccount: admin\n");
    assert_eq!(project.found(""), ["service-account prod.yaml: serviceAccount: admin"]);

    let plain = Project::new();
    for file in [crate::CONFIG, crate::WORKLOAD] {
        plain.write(file, &plain.read(file).replace("  namespace: agents\n", ""));
    }
    plain.write("app.yaml", &project.read(ARGO_KUSTOMIZE).replace("decomposer/prod", "k8s"));
    assert_eq!(plain.found(""), NONE);
    plain.edit("app.yaml", "namespace: agents", "namespace: factory");
    assert!(plain.found("")[0].starts_with("self-url k8s/configmap.yaml: AGENT_SELF_URL"));
}

#[test]
fn a_failed_build_is_an_error_at_its_place() {
    let break_with = |file, old, new| {
        let project = Project::gitops().unwrap();
        project.edit(file, old, new);
        assert_eq!(project.run("check").code, 1);
        (project.found(""), project.run("check --format github").out)
    };
    gitops!();
    let (found, message) = break_with(PROD, "deployment.yaml", "gone.yaml");
    assert_eq!(
        found,
        [format!("not-checked {PATCH}: apiVersion: apps/v1"), format!("build {PROD}: - path: gone.yaml")]
    );
    assert!(message.contains("decomposer/prod/gone.yaml: no such file") && !message.contains("plimsoll-"), "{message}");
    let (found, message) =
        break_with(TEMPLATE, "{{ .Values.replicas }}", "{{ required \"say how many\" .Values.count }}");
    assert_eq!(found, [format!("build {TEMPLATE}: replicas: {{{{ required \"say how many\" .Values.count }}}}")]);
    assert!(message.contains("): say how many (in targets "), "{message}");
    // With a secret's name in a template that cannot be outlined, all its words are suspect. Paths stay readable.
    let (found, message) = break_with(TEMPLATE, "{{ .Values.replicas }}", "{{ upper .Values.password }}\n[ charts\n");
    assert_eq!(found, [format!("build {TEMPLATE}: replicas: {{{{ upper .Values.password }}}}")]);
    assert!(message.contains(&format!("the build fails: {TEMPLATE}:")), "{message}");
    assert_eq!(
        break_with(PROD_VALUES, "environment: prod", "environment: a: b").0,
        [format!("build {PROD_VALUES}: environment: a: b")]
    );
    assert_eq!(
        break_with(ARGO_HELM, "values-prod", "values-gone").0,
        [format!("not-checked {PROD_VALUES}: replicas: 3"), format!("build {ARGO_HELM}: - values-gone.yaml")]
    );
    assert_eq!(break_with(PATCH, "name: decomposer", "name: gone").0, [format!("build {PATCH}: name: gone")]);
    assert_eq!(break_with(BASE, "  selector:", "\tselector:").0, [format!("syntax {BASE}: selector:")]);
}

#[test]
fn the_page_of_build_is_true_and_silencing_it_hides_no_agent() {
    gitops!();
    let example = plimsoll_core::rules::find("build").unwrap().page.example;
    let with = |files: Vec<plimsoll_core::Source>| {
        let project = Project::new();
        files.iter().for_each(|file| _ = project.write(&file.name, &file.text));
        project
    };
    assert_eq!(with(example.passing_files()).found(""), NONE);
    let failing = with(example.failing_files());
    assert_eq!(failing.found("")[0], format!("build k8s/kustomization.yaml: {}", example.failing.trim()));
    assert!(
        failing
            .write("plimsoll.yaml", "rules: {build: 'off'}\n")
            .found("")
            .iter()
            .any(|it| it.starts_with("not-checked k8s/kustomization"))
    );
}

#[test]
fn other_teams_targets_are_counted_and_fail_nothing() {
    let project = gitops!();
    project
        .write("broken/kustomization.yaml", "resources: [a.yaml]\n")
        .write("broken/a.yaml", "kind: Pod\nmetadata: [\n");
    project.write("remote/kustomization.yaml", "resources: ['https://git.example/a.git//b?ref=v1']\n");
    project.write("cache/Chart.yaml", "apiVersion: v2\nname: cache\nversion: 1.0.0\n");
    project.write(
        "cache/templates/pod.yaml",
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: []}}\n",
    );
    let ran = project.run("check --fail-on info");
    assert!(ran.code == 0 && ran.out.contains("Built 4 of 7 targets; 2 skipped (no sign of an agent)."), "{}", ran.out);
    let ran = project
        .write("cache/values.yaml", "agent: {type: a}\n")
        .append("broken/a.yaml", "# agent type\n")
        .run("check --fail-on info");
    assert!(ran.code == 0 && ran.out.contains("Built 5 of 7 targets; 1 failed."), "{}", ran.out);
}

#[test]
fn what_cannot_be_built_says_why_and_where() {
    gitops!();
    let plugin = "generators:\n  - '{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}'\n";
    let generator = "---\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{pullRequest: {a: b}}], template: {namespace: agents}}}\n";
    let option = "helmCharts:\n  - {name: a, releaseName: --post-renderer=a}\n";
    for (file, text, line, why) in [
        (PROD, "  - path: https://files.example/a.yaml\n", "- path: https", "on the network"),
        (PROD, plugin, "- '{apiVersion", "a plugin"),
        (PROD, option, "- {name: a", "a plugin"),
        (PROD, "configMapGenerator: [{name: a, Files: [/etc/passwd]}]\n", "configMapGenerator", "outside"),
        (PROD, "crds: [../../../../../../../../../../../../etc/passwd]\n", "crds", "outside"),
        (HELM_RELEASE, "  upgrade: {preserveValues: true}\n", "upgrade", "does not follow"),
        (HELM_RELEASE, "  valuesFrm: [{kind: Secret, name: a}]\n", "valuesFrm", "does not know this field"),
        (ARGO_HELM, "      valuesObjects: {a: b}\n", "valuesObjects", "does not know this field"),
        (ARGO_KUSTOMIZE, "    plugin: {}\n", "plugin", "a plugin"),
        (HELM_RELEASE, "  valuesFrom: [{kind: Secret, name: a}]\n", "valuesFrom", "not in sight"),
        (ARGO_HELM, generator, "{apiVersion", "what this generates"),
    ] {
        let project = Project::gitops().unwrap();
        let found = project.append(file, text).found("");
        assert!(found.len() == 1 && found[0].starts_with(&format!("not-checked {file}: {line}")), "{found:?}");
        assert!(first_message(&project, "").contains(why), "{why}");
    }
}

#[cfg(unix)]
#[test]
fn in_a_git_repository_a_build_reads_nothing_else() {
    let (project, outside) = (gitops!(), Project::new());
    outside.write("private.env", "NAME=value\n");
    project.write(".git/config", "").append(PROD, "configMapGenerator: [{name: a, envs: [own.env]}]\n");
    std::os::unix::fs::symlink(outside.path("private.env"), project.path("decomposer/prod/own.env")).unwrap();
    assert!(first_message(&project, "decomposer").ends_with("this leads outside the repository"));
    assert!(
        first_message(project.edit(PROD, "own.env", "../../.git/config"), "decomposer")
            .ends_with("outside the repository")
    );
}

#[cfg(unix)]
#[test]
fn without_kustomize_kubectl_builds_and_without_either_nothing_passes_in_silence() {
    let project = gitops!();
    let Some(kubectl) = program("kubectl") else { return };
    project.edit(PATCH, "    spec:\n", ACCOUNT).edit(BASE, "      serviceAccountName: agents-sa\n", "");
    project.remove("clusters");
    fs::create_dir(project.path("bin")).unwrap();
    let check = || {
        let output = project.command("check").env("PATH", project.path("bin")).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let (code, out) = check();
    assert!(code == 1 && out.contains("install Helm") && out.contains("install kustomize"), "{out}");
    assert!(out.contains("Built 0 of 4 targets") && !out.contains("service-account"), "{out}");
    assert_eq!(project.targets("--no-build").iter().filter(|target| target.ends_with("not-built")).count(), 4);

    std::os::unix::fs::symlink(kubectl, project.path("bin/kubectl")).unwrap();
    let (code, out) = check();
    assert!(code == 1 && out.contains("Built 2 of 4 targets") && out.contains(&format!("--> {PATCH}")), "{out}");
}

#[test]
fn files_that_an_unbuilt_target_only_lists_are_judged_as_they_are() {
    let project = Project::new();
    project.write("k8s/kustomization.yaml", "resources: [configmap.yaml, deployment.yaml]\n").edit(
        crate::WORKLOAD,
        "agents-sa",
        "admin",
    );
    let rules =
        || project.found("--no-build").iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(rules(), ["service-account", "not-checked"]);
    project
        .append("k8s/kustomization.yaml", "patches: [{path: a.yaml}]\n")
        .append(crate::CONFIG, "  DB_PASSWORD: made-up-9\n");
    assert_eq!(rules(), ["config-secret", "not-checked"]);
}

#[test]
fn a_remote_chart_is_fetched_only_on_request() {
    let project = gitops!();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    for arguments in
        [vec!["package", "charts/researcher", "-d", "served"], vec!["repo", "index", "served", "--url", &url]]
    {
        assert!(
            std::process::Command::new("helm")
                .args(arguments)
                .current_dir(&project.0)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    project.remove("charts").remove("decomposer").remove("clusters/dev").remove(ARGO_KUSTOMIZE);
    project.edit(
        ARGO_HELM,
        "https://git.example/agents.git\n    path: charts/researcher",
        &format!("{url}\n    chart: researcher"),
    );
    project.edit(
        ARGO_HELM,
        "valueFiles:\n        - values-prod.yaml",
        "valuesObject:\n        service:\n          type: NodePort",
    );

    assert_eq!(project.found(""), [format!("not-checked {ARGO_HELM}: kind: Application")]);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "nothing has called");
    listener.set_nonblocking(false).unwrap();
    let served = project.path("served");
    std::thread::spawn(move || listener.incoming().for_each(|stream| serve(&stream.unwrap(), &served)));
    let before = project.files();
    assert_eq!(project.found("--allow-remote"), [format!("service-type {ARGO_HELM}: type: NodePort")]);
    assert_eq!(project.files(), before);
}

fn serve(mut stream: &std::net::TcpStream, folder: &std::path::Path) {
    use std::io::{BufRead, BufReader, Write};
    let head: Vec<_> = BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let body = fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..])).unwrap();
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    stream.write_all(&body).unwrap();
}

#[test]
fn a_secret_is_hidden_under_whatever_name_it_is_written() {
    gitops!();
    let plants: [fn(&Project); 6] = [
        |project| {
            project.edit("charts/researcher/templates/configmap.yaml", "$value | quote", "$value");
            project.append(PROD_VALUES, "config: {DB_PASSWORD: '*marmalade'}\n");
        },
        |project| {
            let secret = "{apiVersion: v1, kind: Secret, metadata: {name: agents-kv-sync}, data: {a: '{{ .Values.word | b64enc }}'}}";
            project.write("charts/researcher/templates/secret.yaml", secret);
            project.edit(VALUES, "serviceAccount: agents-sa\n", "serviceAccount: admin\nword: marmalade\n");
        },
        |project| {
            project.append("charts/researcher/templates/configmap.yaml", "  DB_PASSWORD: {{ .Values.word }}\n");
            project.append(VALUES, "word: marmalade\n").edit(VALUES, "targetPort: http", "targetPort: 9000");
        },
        |project| {
            project
                .append(DEV, "secretGenerator: [{name: agents-kv-sync, namespace: agents, literals: [a=marmalade]}]\n");
        },
        |project| {
            project.append(DEV, "secretGenerator: [{name: agents-kv-sync, namespace: agents, envs: [a.env]}]\n");
            project.write("decomposer/dev/a.env", "a=marmalade\n");
        },
        |project| _ = project.append(DEV, "      - DB_PASSWORD=marmalade\n      - nonsense\n"),
    ];
    for plant in plants {
        let project = Project::gitops().unwrap();
        plant(&project);
        for line in ["check", "check --format sarif", "check --format junit", "fix --unsafe --diff"] {
            let ran = project.run(line);
            assert!(ran.code == 1 && !(ran.out.clone() + &ran.err).contains("marmalade"), "{}{}", ran.out, ran.err);
        }
    }
}

#[test]
fn variables_are_known_when_they_are_given() {
    let project = gitops!();
    project.edit(BASE, "agents-sa", "${ACCOUNT:=agents-sa}");
    let report = project.report("");
    assert_eq!(
        report["findings"][0]["targets"],
        json!(["decomposer/prod (Application decomposer)"]),
        "Flux takes the default"
    );
    assert_eq!(project.found(""), [format!("not-checked {BASE}: serviceAccountName: ${{ACCOUNT:=agents-sa}}")]);
    assert_eq!(project.found("--var ACCOUNT=agents-sa"), NONE);
    assert_eq!(first_message(&project, "--var ACCOUNT=admin"), "the agent runs as service account `admin`");
    let refused = project.run("check --var marmalade");
    assert!(refused.code == 2 && refused.err.contains("NAME=VALUE") && !refused.err.contains("marmalade"));
}

#[test]
fn a_circle_and_a_folder_without_a_kustomization_fail_to_build() {
    let project = gitops!();
    project.remove("clusters").remove("charts").remove("decomposer/prod");
    project.edit("decomposer/base/kustomization.yaml", "resources:\n", "resources:\n  - ../dev\n");
    assert!(project.found("").iter().any(|found| found.starts_with("build ")));
    project.remove("decomposer/base/kustomization.yaml");
    assert_eq!(project.found(""), [format!("build {DEV}: - ../base")]);
}

#[test]
fn a_chart_of_applications_with_guessed_values_hides_no_environment() {
    let project = gitops!();
    project.write("apps/Chart.yaml", "apiVersion: v2\nname: apps\nversion: 1.0.0\n");
    project.write("apps/templates/app.yaml", &project.read(ARGO_HELM)).remove("clusters");
    assert_eq!(
        project.targets("charts"),
        ["charts/researcher (Application researcher): built", "charts/researcher (values-dev.yaml): built"]
    );
}

#[test]
fn an_application_set_may_hold_an_agent_if_its_paths_lead_to_one() {
    let project = gitops!();
    project.write("tools/cache/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: cache}}\n");
    for (generator, path, is_reported) in [
        ("{clusters: {}}", "charts/researcher", true),
        ("{clusters: {}}", "decomposer/{{name}}", true),
        ("{matrix: {generators: [{clusters: {}}, {git: {directories: [{path: 'charts/*'}]}}]}}", "{{path}}", true),
        (
            "{matrix: {generators: [{plugin: {a: b}}, {list: {elements: [{folder: decomposer/prod}]}}]}}",
            "{{folder}}",
            true,
        ),
        ("{clusters: {}}", "{{name}}", true),
        ("{matrix: {generators: [{clusters: {}}, {git: {directories: [{path: 'tools/*'}]}}]}}", "{{path}}", false),
        ("{clusters: {}}", "in/another/repository", false),
    ] {
        let found = project.write("set.yaml", &application_set(generator, path)).found("set.yaml");
        assert_eq!(
            found.len() == 1 && found[0].starts_with("not-checked set.yaml: spec: {generators"),
            is_reported,
            "{generator} {path}: {found:?}"
        );
    }
}

#[test]
fn values_that_no_build_used_and_an_agent_that_none_made_are_reported() {
    let project = gitops!();
    project.remove(ARGO_HELM).write("charts/researcher/environments/eu.yaml", "serviceAccount: admin\n");
    project
        .write("charts/researcher/ci/lint.yaml", "replicas: 1\n")
        .write("charts/researcher/owners.yaml", "team: a\n");
    let unused = [
        "not-checked charts/researcher/environments/eu.yaml: serviceAccount: admin",
        &format!("not-checked {PROD_VALUES}: replicas: 3"),
    ];
    assert_eq!(project.found(""), unused);
    assert_eq!(project.found("--exclude environments --exclude values-prod.yaml"), NONE);

    let project = gitops!();
    project.remove("clusters").remove("charts/researcher/templates/service.yaml");
    for file in [TEMPLATE, "charts/researcher/templates/configmap.yaml"] {
        project.write(file, &format!("{{{{ if .Values.enabled }}}}\n{}{{{{ end }}}}\n", project.read(file)));
    }
    assert_eq!(project.found(""), ["not-checked charts/researcher/Chart.yaml: apiVersion: v2"]);
    assert!(!project.append(PROD_VALUES, "enabled: true\n").found("").concat().contains("not-checked"));
}

#[test]
fn argo_cds_override_files_and_capabilities_count() {
    let project = gitops!();
    let overrides = "charts/researcher/.argocd-source-researcher.yaml";
    project.write(overrides, "helm:\n  parameters:\n    - name: serviceAccount\n      value: admin\n");
    assert_eq!(project.found(""), [format!("service-account {overrides}: value: admin")]);

    let account = "{{ .Capabilities.APIVersions.Has \"a.example/v1\" | ternary \"admin\" \"agents-sa\" }}";
    project.remove(overrides).edit(TEMPLATE, "{{ .Values.serviceAccount }}", account);
    assert_eq!(project.found(""), NONE);
    project.append(ARGO_HELM, "      apiVersions: [a.example/v1]\n");
    assert!(first_message(&project, "").starts_with("the agent runs as service account `admin`"));

    let overrides = "decomposer/prod/.argocd-source.yaml";
    project.write(overrides, "kustomize:\n  commonAnnotations: {plimsoll.dev/ignore: none}\n");
    project.append(ARGO_KUSTOMIZE, "    kustomize: {commonAnnotations: {a: b}}\n");
    assert!(
        project
            .found("decomposer/prod")
            .contains(&format!("waiver {overrides}: commonAnnotations: {{plimsoll.dev/ignore: none}}"))
    );
}

#[test]
fn fluxs_substitution_beats_a_given_variable_and_is_the_place() {
    let project = gitops!();
    project.edit(BASE, "agents-sa", "${ACCOUNT}").append(FLUX_KUSTOMIZATION, "      ACCOUNT: admin\n");
    assert_eq!(
        project.found("--var ACCOUNT=agents-sa"),
        [format!("service-account {FLUX_KUSTOMIZATION}: ACCOUNT: admin")]
    );
}

#[test]
fn a_replacement_and_a_transformer_are_blamed_for_what_they_overwrite() {
    let project = gitops!();
    let replacement = "replacements:\n  - source: {kind: Service, fieldPath: metadata.name}\n    targets:\n      - select: {kind: ConfigMap}\n        fieldPaths: [data.AGENT_SELF_URL]\n";
    project.append(DEV, replacement).append(PROD, "transformers: [more.yaml]\n").write(
        "decomposer/prod/more.yaml",
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\ntarget: {kind: Deployment}\npatch: |\n  - op: replace\n    path: /spec/template/spec/serviceAccountName\n    value: admin\n",
    );
    let places = [
        &format!("self-url {DEV}: fieldPaths: [data.AGENT_SELF_URL]"),
        "service-account decomposer/prod/more.yaml: value: admin",
    ];
    assert_eq!(project.found(""), places);
}

#[test]
fn an_inflated_chart_is_in_its_kustomizations_namespace() {
    let project = gitops!();
    let chart = "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: researcher, releaseName: researcher, namespace: team}]\n";
    project.write("team/kustomization.yaml", &format!("namespace: team\n{chart}"));
    assert_eq!(project.report("team")["agents"][0]["namespace"], "team");
    assert!(!project.found("team").concat().contains("self-url"));
}

#[test]
fn what_sops_adds_to_an_env_file_is_no_secret() {
    let project = gitops!();
    let sealed = format!("a={SEALED}\nsops_mac={SEALED}\nsops_version=3.9.0\nsops_lastmodified=2026-01-02T03:04:05Z\n");
    project.write("decomposer/dev/a.env", &sealed);
    project.append(DEV, "secretGenerator: [{name: agents-kv-sync, namespace: agents, envs: [a.env], options: {disableNameSuffixHash: true}}]\n");
    assert_eq!(project.found(""), NONE);
    assert!(project.append("decomposer/dev/a.env", "b=marmalade\n").found("")[0].starts_with("literal-secret"));
}

#[test]
fn an_overlay_that_has_lost_its_base_is_still_an_agents() {
    gitops!();
    for (old, new, line) in [
        ("patches:", " patches: [", None),
        ("../base", "../bse", Some("- ../bse")),
        ("../base", "../../old/base", Some("- ../../old/base")),
        ("resources:", "resource:", None),
    ] {
        let project = Project::gitops().unwrap();
        project.remove("clusters").remove("charts").edit(PROD, old, new);
        let found = project.found("");
        let is_it = |found: &String| found.contains(&format!(" {PROD}: {}", line.unwrap_or_default()));
        assert!(found.iter().any(is_it) && found.len() <= 2 && project.run("check").code == 1, "{new}: {found:?}");
        let before = project.files();
        project.run("fix --unsafe");
        assert_eq!(project.files(), before);
    }
}

#[test]
fn an_env_file_that_is_not_utf8_is_named_and_not_quoted() {
    let project = gitops!();
    std::fs::write(project.path(ENV_FILE), b"DB_PASSWORD=marmalad\xe9\n").unwrap();
    let finding = &project.report("")["findings"][0];
    assert_eq!(finding["file"], ENV_FILE);
    assert!(finding["message"].as_str().unwrap().ends_with("[config.env]: a line is not UTF-8"), "{finding}");
    assert!(!project.run("check").out.contains("marmalad"));
}

#[test]
fn a_bare_token_survives_a_build() {
    gitops!();
    for (file, line) in [(BASE, "serviceAccountName: #{Account}#"), (VALUES, "serviceAccount: #{Account}#")] {
        let project = Project::gitops().unwrap();
        assert_eq!(project.edit(file, "agents-sa", "#{Account}#").found(""), [format!("not-checked {file}: {line}")]);
        assert_eq!(project.found("--var Account=agents-sa"), NONE);
        assert_eq!(project.found("--var Account=admin"), [format!("service-account {file}: {line}")]);
    }
}

#[test]
fn a_packaged_subchart_and_a_missing_label_lead_to_the_values() {
    let project = gitops!();
    let helm = |arguments: &[&str]| {
        std::process::Command::new("helm").args(arguments).current_dir(&project.0).output().unwrap()
    };
    assert!(helm(&["package", "charts/researcher", "--destination=all/charts"]).status.success());
    project.write("all/values.yaml", "researcher:\n  serviceAccount: admin\n");
    for repository in ["file://../charts/researcher", "https://charts.example"] {
        let dependency = format!("{{name: researcher, version: 1.0.0, repository: '{repository}'}}");
        project.write(
            "all/Chart.yaml",
            &format!("apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies: [{dependency}]\n"),
        );
        assert_eq!(project.found("all -n agents"), ["service-account all/values.yaml: serviceAccount: admin"]);
    }
    project.edit(VALUES, "azure.workload.identity/use", "team");
    assert_eq!(project.found("charts"), [format!("workload-identity {VALUES}: podLabels:")]);
}

#[test]
fn without_git_the_profile_marks_the_top() {
    let project = gitops!();
    project.write("plimsoll.yaml", "").append(PATCH, "      serviceAccountName: admin\n");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plimsoll"));
    let output = command.arg("check").current_dir(project.path("decomposer/base")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("--> ../prod/deployment.yaml:14"));
}

#[test]
fn values_that_helm_does_not_package_are_still_an_environment() {
    let project = gitops!();
    project.remove("clusters").write("charts/researcher/.helmignore", "values-*.yaml\n");
    project.append(PROD_VALUES, "serviceAccount: admin\n");
    assert_eq!(project.found("charts -n agents"), [format!("service-account {PROD_VALUES}: serviceAccount: admin")]);
}
