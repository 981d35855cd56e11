use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{Client, position_of};
use crate::{CONFIG, Project, WORKLOAD};

const BASE: &str = "decomposer/base/deployment.yaml";

/// The file, line, rule and first line of the message of each.
type Findings = BTreeSet<(String, u64, String, String)>;

fn of_command(project: &Project) -> Findings {
    let report: Value = serde_json::from_str(&project.run("check --format=json").out).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |it: &Value| (text(&it["file"]), it["line"].as_u64().unwrap(), text(&it["rule"]), text(&it["message"]));
    report["findings"].as_array().unwrap().iter().map(row).collect()
}

fn of_server(client: &Client) -> Findings {
    let row = |file: &String, it: &Value| {
        let message = it["message"].as_str().unwrap().lines().next().unwrap();
        let message = message.split(" (in targets ").next().unwrap().split(" (only in target ").next().unwrap();
        let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
        (file.clone(), line, it["code"].as_str().unwrap().into(), message.into())
    };
    client.published.keys().flat_map(|file| client.diagnostics(file).iter().map(move |it| row(file, it))).collect()
}

#[test]
fn an_unsaved_change_shows_in_the_closed_file_that_it_affects_until_it_is_discarded() {
    let project = Project::new();
    let mut client = project.editing(CONFIG);
    client.set_text(CONFIG, &project.read(CONFIG).replace("name: decomposer-config", "name: other"));
    assert_eq!(client.rules(WORKLOAD), ["config-missing"]);

    client.notify("textDocument/didClose", &json!({"textDocument": client.document(CONFIG)}));
    client.expect(WORKLOAD, &[]);
}

#[test]
fn a_file_that_was_never_saved_is_judged_and_answers_references() {
    let project = Project::new();
    let config = project.read(CONFIG);
    fs::remove_file(project.path(CONFIG)).unwrap();
    let mut client = project.editing(WORKLOAD);
    client.expect(WORKLOAD, &["config-missing"]);
    client.open(CONFIG, &config.replace("decomposer.agents", "decomposer.elsewhere"));
    client.expect(CONFIG, &["self-url"]);
    client.expect(WORKLOAD, &[]);
}

#[test]
fn positions_are_right_after_emoji_and_with_crlf() {
    let project = Project::new();
    let annotations = "# 🦀\nmetadata:\n  annotations: {note: '🦀é🦀', count: 12345}\n";
    let text = project.read(CONFIG).replace("metadata:\n", annotations).replace('\n', "\r\n");
    project.write(CONFIG, &text);
    let mut client = project.editing(CONFIG);
    let range = json!({"start": position_of(&text, "12345"), "end": position_of(&text, "}\r")});
    assert_eq!(client.rules(CONFIG), ["schema"]);
    assert_eq!(client.diagnostics(CONFIG)[0]["range"], range);

    client.type_in(CONFIG, &json!({"range": range, "text": "'🦀'"}));
    assert_eq!(client.rules(CONFIG), [""; 0]);
}

#[test]
fn a_profile_takes_effect_while_it_is_typed_and_a_broken_one_stops_only_its_own_files() {
    let project = Project::new();
    let (profile, theirs) = ("team/plimsoll.yaml", "team/a/k8s/deployment.yaml");
    project.run("init a --out team/a");
    fs::remove_file(project.path("team/a/agent.yaml")).unwrap();
    project.write(profile, "extends: ../base.yaml\n").write("base.yaml", "version: 1\n");
    project.edit(WORKLOAD, "agents-sa", "default");
    let mut client = project.editing(theirs);

    client.open("base.yaml", "healthPath: /up\n");
    client.expect(theirs, &["probes", "probes"]);
    client.open(profile, "version: 1\nhealthPth: /health\n");
    client.expect(theirs, &["not-checked"]);
    client.expect(profile, &["profile"]);
    assert_eq!(client.diagnostics(profile)[0]["range"]["start"]["line"], 1);
    assert!(client.diagnostics(theirs)[0]["message"].as_str().unwrap().contains("healthPth"));
    assert_eq!(client.rules(WORKLOAD), ["service-account"]);

    client.change(profile, &json!({"text": "version: 1\nhealthPath: /health\n"}));
    client.expect(theirs, &[]);
    client.expect(profile, &[]);
}

#[test]
fn targets_are_built_on_save_and_their_findings_follow_their_lines() {
    let project = crate::gitops!();
    project.edit(BASE, "agents-sa", "default");
    let mut client = project.editing_with(BASE, &json!({"window": {"workDoneProgress": true}}));
    let expected = of_command(&project);
    assert!(expected.iter().any(|(file, _, rule, _)| file == BASE && rule == "service-account"));
    client.until(|client| of_server(client) == expected);

    let builds = |client: &Client| client.heard.iter().filter(|it| *it == "window/workDoneProgress/create").count();
    let (line, text) = (client.diagnostics(BASE)[0]["range"]["start"]["line"].as_u64().unwrap(), project.read(BASE));
    let (edited, pasted) = (text.replace("Name: default", "Name: defaul"), text.replace("decomposer", "other"));
    client.set_text(BASE, &format!("# one\n# two\n{edited}---\n{pasted}"));
    assert_eq!(client.diagnostics(BASE)[0]["range"]["start"]["line"], line + 2);

    // A new file has the whole repository checked again, from the builds that there are.
    let mended = text.replace("serviceAccountName: default", "serviceAccountName: agents-sa");
    client.set_text(BASE, &mended);
    client.open("notes.yaml", "a: b\n");
    client.expect("notes.yaml", &[]);
    assert_eq!((client.rules(BASE), builds(&client)), (vec!["service-account"], 1));

    project.write(BASE, &mended);
    client.save(BASE);
    client.expect(BASE, &[]);
    assert_eq!((of_server(&client), builds(&client)), (of_command(&project), 2));
}

#[test]
fn a_change_on_disk_is_seen_and_a_path_may_have_any_character() {
    let project = Project::new();
    let watching = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
    let mut client = project.editing_with(CONFIG, &watching);
    assert_eq!(client.heard[0], "client/registerCapability");
    project.write("a b#é/x.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n");
    let file = "a%20b%23%C3%A9/x.yaml";
    let change = json!({"uri": client.document(file)["uri"], "type": 1});
    client.notify("workspace/didChangeWatchedFiles", &json!({"changes": [change]}));
    client.expect(file, &["syntax"]);
}

#[test]
fn a_file_that_kubectl_cannot_read_is_not_green_because_the_editor_can() {
    let project = Project::new();
    let text = project.read(CONFIG);
    fs::write(project.path(CONFIG), [text.as_bytes(), b"# caf\xe9\n"].concat()).unwrap();
    let mut client = project.editing(WORKLOAD);
    client.open(CONFIG, &format!("{text}# café\n"));
    client.set_text(CONFIG, &format!("{text}# cafés\n"));
    assert_eq!(client.rules(CONFIG), ["syntax"]);
}

#[test]
fn a_file_outside_the_folders_is_judged_with_its_neighbours() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "default").write("other/empty.txt", "");
    let mut client = Client::start(&mut project.command("lsp"), &project.path("other"), &json!({}));
    let file = format!("../{WORKLOAD}");
    client.open(&file, &project.read(WORKLOAD));
    client.expect(&file, &["service-account"]);
}

#[test]
fn a_file_that_is_ignored_or_in_another_folder_mends_nothing_by_being_open() {
    let project = Project::new();
    let (config, workload) = (project.read(CONFIG), project.read(WORKLOAD));
    project.write("a/k8s/deployment.yaml", &workload).write("a/.gitignore", "out/\n");
    project.write("a/out/k8s/configmap.yaml", &config).write("a/out/k8s/deployment.yaml", &workload);
    let mut client = Client::start(&mut project.command("lsp"), &project.path("a"), &json!({}));
    client.open(WORKLOAD, &workload);
    client.expect(WORKLOAD, &["config-missing"]);
    let others = [
        ("out/k8s/deployment.yaml", &workload),
        ("out/k8s/configmap.yaml", &config),
        ("../k8s/configmap.yaml", &config),
    ];
    for (file, text) in others {
        client.open(file, text);
        client.expect(file, &[]);
    }
    client.set_text(WORKLOAD, &format!("{workload}# a\n"));
    assert_eq!(client.rules(WORKLOAD), ["config-missing"]);
}

#[cfg(unix)]
#[test]
fn a_file_is_one_file_however_the_editor_spells_it() {
    let project = Project::new();
    let right = project.read(WORKLOAD);
    project.edit(WORKLOAD, "agents-sa", "default");
    std::os::unix::fs::symlink("k8s", project.path("é [x]")).unwrap();
    let mut client = Client::start(&mut project.command("lsp"), &project.path("é [x]"), &json!({}));
    client.next(|message| message.to_string().contains("service-account"));
    client.open("../k8s/deployment.yaml", &right);
    let has_fault =
        |client: &Client| client.published.keys().any(|file| client.rules(file).contains(&"service-account"));
    client.until(|client| client.published.len() == 2 && !has_fault(client));
}

#[test]
fn a_profile_that_cannot_be_read_is_an_error_even_while_it_is_open() {
    let project = Project::new();
    fs::write(project.path("plimsoll.yaml"), b"version: 1 # caf\xe9\n").unwrap();
    let mut client = Client::start(&mut project.command("lsp"), project.0.path(), &json!({}));
    client.expect("plimsoll.yaml", &["profile"]);
    client.open("plimsoll.yaml", "version: 1 # café\n");
    client.open(CONFIG, &project.read(CONFIG));
    client.expect(CONFIG, &["not-checked"]);
}

#[cfg(unix)]
#[test]
fn a_build_that_failed_is_tried_again_on_save() {
    let Some(real) = crate::gitops::program("kustomize") else { return };
    let (project, file) = (Project::new(), "k8s/kustomization.yaml");
    project.write(file, "resources: [configmap.yaml, deployment.yaml]\n");
    let link = project.write("bin/.keep", "").path("bin/kustomize");
    std::os::unix::fs::symlink(crate::gitops::program("false").unwrap(), &link).unwrap();
    let mut client =
        Client::start(project.command("lsp").env("PATH", project.path("bin")), project.0.path(), &json!({}));
    client.expect(file, &["build"]);
    fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink(real, &link)).unwrap();
    client.save(file);
    client.expect(file, &[]);
}

/// Helix gives a chart's templates this language.
#[test]
fn a_template_may_be_opened_as_helm() {
    let (project, file) = (crate::gitops!(), crate::gitops::TEMPLATE);
    project.edit(file, "{{ .Values.serviceAccount }}", "default");
    let mut client = Client::start(&mut project.command("lsp"), project.0.path(), &json!({}));
    let (uri, text) = (client.document(file)["uri"].take(), project.read(file));
    let document = json!({"uri": uri, "languageId": "helm", "version": 7, "text": text});
    client.notify("textDocument/didOpen", &json!({"textDocument": document}));
    client.until(|client| client.rules(file) == ["service-account"] && client.published[file]["version"] == 7);
}
