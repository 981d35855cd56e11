//! The command as a user meets it: files, exit codes and output.

mod baselines;
mod changes;
mod ci;
#[cfg(unix)]
mod concurrency;
mod connections;
#[cfg(target_os = "linux")]
mod deployers;
mod doubts;
mod editor;
mod endings;
mod fleet;
mod gitops;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod kubectl;
mod newcomers;
mod own_rules;
mod pasted;
mod planted;
mod platforms;
mod prometheus;
mod reach;
mod rendered;
#[cfg(unix)]
mod safe_fixes;
mod shared_charts;
mod sizing;
mod target_fixes;
mod targets;
mod units;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

/// A folder with one conforming agent in `k8s/`.
struct Project(tempfile::TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

const CONFIG: &str = "k8s/configmap.yaml";
const WORKLOAD: &str = "k8s/deployment.yaml";

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        assert_eq!(project.run("init decomposer --role planner").code, 0);
        fs::remove_file(project.path("agent.yaml")).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{old}");
        self.write(name, &self.read(name).replacen(old, new, 1))
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(line.split(' ')).current_dir(&self.0).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.pipe(line, "")
    }

    fn run_in(&self, folder: &str, line: &str) -> Ran {
        Self::finish(self.command(line).current_dir(self.path(folder)), "")
    }

    fn pipe(&self, line: &str, input: &str) -> Ran {
        Self::finish(&mut self.command(line), input)
    }

    fn finish(command: &mut Command, input: &str) -> Ran {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Ran {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn rules(&self, arguments: &str) -> Vec<String> {
        let report: Value = serde_json::from_str(&self.run(&format!("check --format=json {arguments}")).out).unwrap();
        let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "info");
        findings.map(|finding| finding["rule"].as_str().unwrap().into()).collect()
    }
}

#[test]
fn each_format() {
    let project = Project::new();
    project.edit(CONFIG, "\"8000\"", "\"<80%&\\n::80>\"").edit(WORKLOAD, "failureThreshold: 3", "failureThreshold: 1");
    for format in ["text", "json", "github", "junit"] {
        let ran = project.run(&format!("check k8s --format={format}"));
        assert_eq!((ran.code, ran.err.as_str()), (1, ""));
        insta::assert_snapshot!(format, ran.out);
    }
}

#[test]
fn a_fleet_gets_tables() {
    let project = Project::new();
    for name in ["a", "b"] {
        project.run(&format!("init {name} --out {name}"));
    }
    project
        .edit("a/k8s/deployment.yaml", "agents-sa", "default")
        .edit(WORKLOAD, "    component: agent\n", "")
        .write("notes.yaml", "a: b");
    let out = project.run("check").out;
    insta::assert_snapshot!(out[out.find("| agent").unwrap()..]);
}

#[test]
fn exit_codes() {
    let project = Project::new();
    project
        .edit(WORKLOAD, "failureThreshold: 3", "failureThreshold: 1")
        .write("empty/values.yaml", "a: b")
        .write("bad.yml", "secrte: a");
    for (line, code, says) in [
        ("check k8s", 0, ""),
        ("check k8s --fail-on=warning", 1, ""),
        ("check empty", 2, "skipped empty/values.yaml (not Kubernetes)"),
        ("check empty --allow-empty", 0, ""),
        ("check empty --all", 0, ""),
        ("check missing.yaml", 2, "cannot read missing.yaml"),
        ("check k8s --profile=bad.yml", 2, "bad.yml:1:9: secrte: unknown key"),
        ("check k8s --namespace=No", 2, "lower-case"),
        ("check k8s --baseline=bad.yml", 2, "no baseline"),
        ("render k8s/configmap.yaml", 1, "k8s/configmap.yaml:2:7: kind: is `ConfigMap`"),
        ("init again", 2, "exists already"),
        ("init Wrong --out other", 2, "metadata.name"),
        ("explain nothing", 2, "there is no rule"),
        ("policy --module=m --name=No", 2, "name"),
    ] {
        let ran = project.run(line);
        assert!(ran.code == code && ran.err.contains(says), "{line}: {} {}", ran.code, ran.err);
    }
    assert!(!project.path("agent.yaml").exists());
}

#[test]
fn a_named_file_has_its_folder_as_context() {
    let project = Project::new();
    project.edit(CONFIG, "decomposer.agents", "other.agents");
    assert_eq!((project.rules(WORKLOAD), project.rules(CONFIG)), (vec![], vec!["self-url".to_owned()]));
    let before = project.read(CONFIG);
    project.run(&format!("fix {WORKLOAD}"));
    assert_eq!(project.read(CONFIG), before);
}

#[test]
fn a_named_template_that_is_not_built_gets_a_note_and_no_finding() {
    let project = Project::new();
    project
        .write("redis/Chart.yaml", "name: redis")
        .write("redis/templates/t.yaml", "kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n");
    let ran = project.run("check --no-build --fail-on=warning redis/templates/t.yaml k8s");
    assert!(ran.code == 0 && ran.err.contains("t.yaml (in a target that was not built)"), "{}", ran.err);
    project.write("redis/values.yaml", "account: agents-sa");
    assert_eq!(project.rules("--no-build redis/templates/t.yaml"), ["not-checked"]);
}

#[test]
fn a_named_patch_is_known_by_the_kustomization_above_it() {
    let project = Project::new();
    project.write(
        "prod/patches/more.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: 2}",
    );
    assert!(project.rules("prod/patches/more.yaml").contains(&"schema".into()));
    project.write("prod/kustomization.yml", "patches: [{path: patches/more.yaml}]");
    assert_eq!(project.rules("prod/patches/more.yaml"), [""; 0]);
}

fn git(project: &Project, line: &str) {
    let mut git = Command::new("git");
    assert!(git.args(line.split(' ')).current_dir(&project.0).output().unwrap().status.success(), "git {line}");
}

#[test]
fn what_git_tracks_is_read_although_it_is_ignored() {
    let project = Project::new();
    let broken = project.read(WORKLOAD).replace("agents-sa", "admin");
    project.write("out/é 1/d.yaml", &broken).write("out/2/d.yaml", &broken).write(".gitignore", "out");
    git(&project, "init --quiet");
    assert_eq!(project.rules("."), [""; 0]);
    git(&project, "add --force out/*1/d.yaml");
    assert_eq!(project.rules("."), ["service-account"]);
    assert_eq!(project.rules(". --exclude=out"), [""; 0]);

    let without_git = project.command("check --fail-on=warning").env("PATH", "").output().unwrap();
    assert!(String::from_utf8(without_git.stdout).unwrap().contains("warning[not-checked]: git could not"));
}

#[cfg(unix)]
#[test]
fn no_link_is_skipped_in_silence() {
    let (project, outside) = (Project::new(), Project::new());
    outside.edit(WORKLOAD, "agents-sa", "admin");
    let with_link = |target: PathBuf, name: &str, arguments: &str| {
        std::os::unix::fs::symlink(target, project.path(name)).unwrap();
        let rules = project.rules(arguments);
        fs::remove_file(project.path(name)).unwrap();
        rules
    };
    assert_eq!(with_link(outside.path(WORKLOAD), "d.yaml", "."), ["service-account"]);
    assert_eq!(with_link(outside.path("gone.yaml"), "d.yaml", "."), ["not-checked"]);
    assert_eq!(with_link(outside.path("k8s"), "more", "."), ["not-checked"]);
    assert_eq!(with_link(outside.path("k8s"), "more", ". more"), ["service-account"]);
    assert_eq!(with_link("k8s".into(), "current", "."), [""; 0], "its files are read where they are");
    assert_eq!(with_link(".".into(), "loop", "."), [""; 0]);
}

#[test]
fn fixing_a_base_minds_overlays_that_were_not_named() {
    let project = Project::new();
    project
        .edit(CONFIG, "decomposer.agents", "decomposer.prod")
        .write("k8s/kustomization.yaml", "resources: [configmap.yaml, deployment.yaml]")
        .write("prod/kustomization.yaml", "resources: [../k8s]\nnamespace: prod")
        .write("prod/plimsoll.yaml", "namespace: prod");
    for line in ["fix k8s --no-build", "fix --no-build"] {
        assert!(project.run(line).err.contains("deploys this text in another namespace"), "{line}");
        assert!(project.read(CONFIG).contains("decomposer.prod"));
    }
    project.run("fix k8s --unsafe");
    assert!(project.read(CONFIG).contains("decomposer.prod"), "as it is deployed, the URL is right");
}

#[test]
fn import_drops_no_agent_in_silence() {
    let project = Project::new();
    let workload = project.read(WORKLOAD);
    project
        .write("plimsoll.yaml", "{rules: {syntax: off}, exempt: [Deployment/*/old]}")
        .write("old/d.yaml", &workload.replace("decomposer", "old"))
        .write("fleet/d.yaml", &workload.replace("apps/v1\nkind: Deployment", "example.com/v1\nkind: Fleet"))
        .write("broken/d.yaml", &workload.replace("replicas: 1", "replicas: ["));
    let ran = project.run("import");
    assert_eq!((ran.code, ran.out.matches("kind: Agent").count()), (1, 1));
    for file in ["old/d.yaml", "fleet/d.yaml", "broken/d.yaml"] {
        assert!(ran.err.contains(file), "{file}: {}", ran.err);
    }
}

#[test]
fn walking_honours_gitignore_excludes_and_each_folders_profile() {
    let project = Project::new();
    let broken = project.read(CONFIG).replace("agent-gateway", "hub").replace("decomposer", "other");
    for folder in ["build", "vendor/deep", ".hidden", "hub"] {
        project.write(&format!("{folder}/c.yaml"), &broken);
    }
    project.write(".gitignore", "build/").write("hub/plimsoll.yaml", "gatewayUrl: http://hub.agents.svc.cluster.local");
    let errors = |arguments| project.rules(arguments).iter().filter(|rule| *rule == "registry-url").count();
    assert_eq!(errors("."), 2);
    assert_eq!(errors(". --exclude=vendor"), 1);
    assert_eq!(errors("vendor/deep/c.yaml k8s --exclude=vendor"), 0);
    assert_eq!(errors("build/c.yaml"), 1);
}

#[test]
fn a_baseline_excuses_only_what_it_knows() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "default");
    project.write("known.json", &project.run("check k8s --format=json").out).edit(
        WORKLOAD,
        "apiVersion",
        "\n\napiVersion",
    );
    let ran = project.run("check k8s --baseline=known.json");
    assert!(ran.code == 0 && ran.out.contains("1 in the baseline"), "{}", ran.out);
    project.edit(WORKLOAD, "Name: default", "Name: admin");
    assert_eq!(project.rules("k8s --baseline=known.json"), ["service-account"]);
}

#[test]
fn no_output_holds_a_secret() {
    let project = Project::new();
    project.edit(
        CONFIG,
        "  PORT: \"8000\"",
        "  PORT: 8000 # was TOKEN=hunter2\n  A_TOKEN: 7319_0\n  DB: \"postgres://a:hunter2@db\"",
    );
    project.edit(CONFIG, "http://agent-gateway", "http://me:hunter2@agent-gateway");
    project.edit(
        WORKLOAD,
        "          env:\n",
        "          env:\n            - {name: A, value: b}\n            - {name: DB_PASSWORD, value: hunter2}\n",
    );
    project.write("k8s/broken.yaml", "kind: Secret\nmetadata: {}\ndata:\n\tkey: hunter2");
    let formats = ["text", "json", "sarif", "github", "junit"].map(|format| format!("check --format={format}"));
    for line in formats.iter().map(String::as_str).chain(["fix --diff --unsafe", "import", "fix"]) {
        let Ran { out, err, .. } = project.run(line);
        assert!(
            !out.is_empty() && !(out.clone() + &err).contains("hunter2") && !(out + &err).contains("7319"),
            "{line}"
        );
    }
}

#[test]
fn a_diff_writes_nothing_and_a_stream_is_fixed_onto_stdout() {
    let project = Project::new();
    let good = project.read(CONFIG);
    let bad = project.edit(CONFIG, "\"8000\"", "8000").read(CONFIG);
    let ran = project.run("fix --diff");
    assert!(ran.code == 1 && ran.out.ends_with("-  PORT: 8000\n+  PORT: \"8000\"\n"), "{}", ran.out);
    assert_eq!(project.read(CONFIG), bad);
    let ran = project.pipe("fix -", &bad);
    // Its workload is not in sight, so the agent is not checked.
    assert_eq!((ran.code, ran.out), (1, good.clone()));
    assert_eq!(project.pipe("fix -", &format!("{bad}---\n{}", project.read(WORKLOAD))).code, 0);
}

#[cfg(unix)]
#[test]
fn fixing_keeps_modes_and_links_and_moves_all_or_nothing() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new();
    project.edit(WORKLOAD, "          env:\n", "          env:\n            - {name: MODE, value: fast}\n");
    fs::rename(project.path(CONFIG), project.path("real.txt")).unwrap();
    symlink("../real.txt", project.path(CONFIG)).unwrap();
    let set_mode = |mode| fs::set_permissions(project.path("real.txt"), fs::Permissions::from_mode(mode)).unwrap();

    set_mode(0o440);
    let ran = project.edit(WORKLOAD, "failureThreshold: 3", "failureThreshold: 1").run("fix");
    assert!(ran.err.contains("[inline-env] was withheld: it would change a file that is read-only"), "{}", ran.err);
    assert!(ran.code == 1 && project.read(WORKLOAD).contains("MODE"));
    assert!(!project.read(WORKLOAD).contains("failureThreshold: 1"), "the other fixes are made");
    set_mode(0o640);
    assert_eq!(project.run("fix").code, 0);
    assert!(
        project.path(CONFIG).is_symlink()
            && project.read("real.txt").contains("MODE: fast")
            && !project.read(WORKLOAD).contains("MODE")
    );
    assert_eq!(project.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(project.path("k8s")).unwrap().count(), 2, "no temporary file is left");
}

#[test]
fn import_undoes_render() {
    let project = Project::new();
    let agent = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: a\nspec:\n  role: r\n  size: heavy\n  config:\n    A: \"yes\"\n";
    let ran = project.pipe("import -", &project.pipe("render -", agent).out);
    assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (0, agent, ""));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let project = Project::new();
    project.write("huge.yaml", "kind: List\n");
    fs::File::options().append(true).open(project.path("huge.yaml")).unwrap().set_len(8 << 30).unwrap();
    assert!(project.run("check huge.yaml").out.contains("larger than 64 MiB"));
}

#[test]
fn colour_and_closed_pipes() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "default");
    let is_coloured =
        |command: &mut Command| command.env("CLICOLOR_FORCE", "1").output().unwrap().stdout.contains(&0x1b);
    assert!(is_coloured(&mut project.command("check")) && !is_coloured(project.command("check").env("NO_COLOR", "1")));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command("check").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn rules_explain_and_completions() {
    let project = Project::new();
    project.write("plimsoll.yaml", "rules: {labels: off}");
    assert!(project.run("rules").out.lines().any(|line| line.starts_with("labels") && line.contains(" off ")));
    assert!(
        project.run("explain self-url").out.contains("Failing:\n\n```yaml\nAGENT_SELF_URL: \"http://decomposer\"\n")
    );
    assert!(project.run("completions bash").out.contains("--fail-on"));
}

#[test]
fn render_names_the_files_that_it_leaves() {
    let project = Project::new();
    project.write(
        "k8s/agent.yaml",
        "{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {name: decomposer}, spec: {role: r, image: a}}",
    );
    assert!(!project.run("render k8s/agent.yaml --out ./k8s").err.contains("note"));
    let ran = project.write("k8s/service.yaml", "kind: Service").run("render k8s/agent.yaml --out k8s");
    assert!(ran.err.contains("1 other file, left unchanged: k8s/service.yaml;"), "{}", ran.err);
    assert_eq!(project.read("k8s/service.yaml"), "kind: Service");
}
