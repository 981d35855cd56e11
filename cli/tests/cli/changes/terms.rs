//! A change is told in the standard's terms, once for all who share it, and without noise.

use super::NOTHING;
use crate::gitops::{BASE, ENV_FILE, PROD_VALUES, TEMPLATE, VALUES};
use crate::{CONFIG, Project, WORKLOAD, gitops};

#[test]
fn each_change_has_its_topic() {
    let project = gitops!();
    project.commit().edit(VALUES, "memory: 1Gi", "memory: 768Mi").edit(VALUES, "tag: \"\"", "tag: 2.2.0");
    project.edit(VALUES, "  PORT:", "  AZURE_OPENAI_DEPLOYMENT: gpt-large\n  PORT:").edit(
        VALUES,
        "threshold: 3",
        "threshold: 5",
    );
    project.edit(PROD_VALUES, "replicas: 3", "replicas: 5").edit(ENV_FILE, "PORT=8000", "PORT=8000\nTIMEOUT=30");
    project.append("decomposer/base/service.yaml", "  sessionAffinity: ClientIP\n");
    insta::assert_snapshot!(project.diff());
}

#[test]
fn equal_changes_are_told_once_though_each_has_its_own_name() {
    let project = Project::new();
    let folders: Vec<_> = (0..5).map(|number| format!("agent-{number}")).collect();
    for name in &folders {
        project.run(&format!("init {name} --out {name}"));
        project.remove(&format!("{name}/agent.yaml"));
    }
    project.commit();
    for name in &folders {
        let workload = format!("{name}/{WORKLOAD}");
        project.edit(&workload, "memory: 1Gi", "memory: 768Mi").edit(&workload, ":latest", ":2");
    }
    project.edit("agent-3/k8s/deployment.yaml", "replicas: 1", "replicas: 2");
    insta::assert_snapshot!(project.diff());
}

#[test]
fn order_comments_and_spelling_are_no_change() {
    let project = Project::new();
    project.commit().edit(WORKLOAD, "memory: 1Gi", "memory: 1024Mi # as before");
    project.edit(CONFIG, "\ndata:\n", "\ndata:\n  PORT: '8000'\n").edit(CONFIG, "  PORT: \"8000\"\n", "");
    project.write(WORKLOAD, &project.read(WORKLOAD).replace('\n', "\r\n"));
    assert_eq!(project.diff(), NOTHING);
    assert_eq!(project.run("diff HEAD --exit-code").code, 0);
}

#[test]
fn variables_in_another_order_only_restart_the_pods_unless_one_refers_to_another() {
    let project = Project::new();
    let [host, url] = [
        "- name: HOST\n              value: db\n            ",
        "- name: URL\n              value: $(HOST)\n            ",
    ];
    let other = "- name: OTHER\n              value: a\n            ";
    project
        .edit(WORKLOAD, "- name: OTEL_SERVICE_NAME", &format!("{other}{host}{url}- name: OTEL_SERVICE_NAME"))
        .commit();
    project.edit(WORKLOAD, &format!("{other}{host}"), &format!("{host}{other}"));
    assert_eq!(
        project.diff(),
        NOTHING.replace('\n', " The pods of 1 agent restart only because an order or a hash differs.\n")
    );
    project.edit(WORKLOAD, &format!("{host}{other}{url}"), &format!("{other}{url}{host}"));
    assert!(project.diff().contains("settings: URL in env $(HOST) to $$(HOST)"), "{}", project.diff());
}

#[test]
fn a_hash_and_what_a_chart_makes_at_random_are_left_out() {
    let project = gitops!();
    let annotations = "      annotations:\n        rollme: {{ randAlphaNum 8 | quote }}\n        deployed: {{ now | unixEpoch | quote }}\n";
    project.edit(TEMPLATE, "      annotations:\n", annotations);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: own}\ndata:\n  key: {{ randAlphaNum 32 | b64enc }}\n";
    project.write("charts/researcher/templates/secret.yaml", secret).commit();
    project.edit(VALUES, "  PORT:", "  A: b\n  PORT:").edit(ENV_FILE, "PORT=", "A=b\nPORT=");
    let expected = "decomposer and researcher in dev and prod: pods restart\n  settings: A added as b\n\n";
    assert_eq!(project.diff(), format!("{expected}Against HEAD: 2 agents changed.\n"));
}

#[test]
fn what_stands_beside_a_time_or_a_random_word_is_still_compared() {
    let project = gitops!();
    let annotations = "      annotations:\n        image: {{ now | unixEpoch | quote }}\n        dice: {{ randInt 1 3 | quote }}\n        \
        note: {{ .Values.role }}-{{ randAlpha 9 }}\n";
    project.edit(TEMPLATE, "      annotations:\n", annotations).commit();
    let diff = project.edit(VALUES, "tag: \"\"", "tag: 2.2.0").edit(VALUES, "role: researcher", "role: reader").diff();
    assert!(
        diff.contains("researcher:2.2.0") && diff.contains("note researcher-(random) to reader-(random)"),
        "{diff}"
    );
    assert!(!diff.contains("dice") && !diff.contains("annotations.image"), "{diff}");
}

#[test]
fn a_renamed_file_of_a_kustomization_is_no_change() {
    let project = gitops!();
    project.commit().git("mv decomposer/base/service.yaml decomposer/base/svc.yaml");
    assert_eq!(project.edit("decomposer/base/kustomization.yaml", "service.yaml", "svc.yaml").diff(), NOTHING);
}

#[test]
fn a_setting_that_a_secret_has_too_is_shown() {
    let project = Project::new();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {port: '8000', username: decomposer}\n";
    project.write("k8s/secret.yaml", secret).commit().edit(CONFIG, "8000", "9000").edit(
        CONFIG,
        "://decomposer",
        "://other",
    );
    assert!(
        project.diff().contains("PORT 8000 to 9000") && !project.diff().contains("not shown"),
        "{}",
        project.diff()
    );
}

#[test]
fn pods_restart_only_if_their_template_changes() {
    let restart_after = |edits: &[[&str; 3]]| {
        let project = Project::new();
        project.commit();
        edits.iter().for_each(|[file, old, new]| _ = project.edit(file, old, new));
        project.diff_json()["agents"][0]["restart"].as_str().unwrap().to_owned()
    };
    let setting = [CONFIG, "INFO", "DEBUG"];
    assert_eq!(restart_after(&[[WORKLOAD, ":latest", ":2"]]), "yes");
    assert_eq!(restart_after(&[[WORKLOAD, "replicas: 1", "replicas: 2"]]), "no");
    assert_eq!(restart_after(&[[WORKLOAD, "              protocol: TCP\n", ""]]), "no");
    assert_eq!(restart_after(&[setting]), "needed");
    let reloader = [WORKLOAD, "metadata:\n", "metadata:\n  annotations: {reloader.stakater.com/auto: 'true'}\n"];
    assert_eq!(restart_after(&[setting, reloader]), "yes");
    assert_eq!(restart_after(&[setting, reloader, [WORKLOAD, "{reloader.", "{secret.reloader."]]), "needed");
}

#[test]
fn an_agent_document_is_told_by_what_it_renders_to_in_each_environment() {
    let project = Project::new();
    let agent = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata: {name: writer}\nspec:\n  role: writer\n  \
        modelName: small\n  files:\n    /etc/prompt.txt: \"Be brief.\\nCite sources.\\nNever guess.\\n\"\n  \
        environments: {dev: {modelName: tiny}}\n";
    project.write("writer/agent.yaml", agent).commit();
    project.edit("writer/agent.yaml", "modelName: small", "modelName: large").edit(
        "writer/agent.yaml",
        "Cite",
        "Make up",
    );
    insta::assert_snapshot!(project.diff());
}

#[test]
fn a_document_and_its_rendered_files_are_one_agent() {
    let project = Project::new();
    project.run("init writer --out writer");
    project.commit().append("writer/agent.yaml", "  replicas: 4\n").run("render writer/agent.yaml --out writer/k8s");
    assert_eq!(
        project.diff(),
        "writer in prod: pods do not restart\n  replicas: 1 to 4\n\nAgainst HEAD: 1 agent changed.\n"
    );
}

#[test]
fn agents_and_other_objects_come_and_go() {
    let project = gitops!();
    project.commit().remove("clusters/prod/decomposer.yaml").remove("decomposer/prod").run("init writer --out writer");
    project
        .write("quota.yaml", "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: all}\nspec: {hard: {pods: '9'}}\n");
    let diff = project.diff();
    for line in [
        "writer in prod, namespace agents: added",
        "decomposer in prod, namespace agents: removed",
        "ResourceQuota all in quota.yaml: added",
    ] {
        assert!(diff.lines().any(|own| own == line), "{line}\n{diff}");
    }
    assert!(!diff.contains("decomposer in dev"), "{diff}");
}

#[test]
fn a_new_sidecar_is_told_with_its_image_and_its_secrets() {
    let project = gitops!();
    let sidecar = "        - {name: proxy, image: 'proxy:1', envFrom: [{secretRef: {name: billing}}]}\n      volumes:";
    project.commit().edit(BASE, "      volumes:", sidecar);
    let diff = project.diff();
    assert!(diff.contains("image: image of container proxy added as proxy:1"), "{diff}");
    assert!(project.review().iter().any(|line| line.starts_with("New secret") && line.contains("billing")), "{diff}");
}

#[test]
fn all_that_a_document_renders_to_is_compared() {
    let project = Project::new();
    let agent =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/agents/memory.yaml")).unwrap();
    project.remove("k8s").write("memory.yaml", &agent).commit().edit("memory.yaml", "20Gi", "20480Mi");
    assert_eq!(project.diff(), NOTHING);
    let diff = project.write("plimsoll.yaml", "defaults: {port: 9000}").diff();
    assert!(diff.contains("network: Service memory-headless spec.ports[http].port 8000 to 9000"), "{diff}");
}

#[test]
fn an_agent_does_not_get_the_objects_of_its_copy_in_another_folder() {
    let project = Project::new();
    project.write("dev/configmap.yaml", &project.read(CONFIG));
    project.write("dev/deployment.yaml", &project.read(WORKLOAD).replace("environment=prod", "environment=dev"));
    let diff = project.commit().remove(CONFIG).diff();
    assert!(diff.contains("decomposer in prod: ") && diff.contains("settings: PORT removed, was 8000"), "{diff}");
}
