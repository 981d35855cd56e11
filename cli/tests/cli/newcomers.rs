//! The mistakes of a first day, and what the command says to each.

use crate::platforms::on;
use crate::{Project, WORKLOAD};

const AGENT: &str = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata: {name: bot}\nspec:\n  role: helper\n";
const HAND_WRITTEN: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: bot}
spec:
  selector: {matchLabels: {app: bot}}
  template:
    metadata: {labels: {app: bot}}
    spec:
      containers: [{name: bot, image: 'bot:1', ports: [{containerPort: 8000}]}]
";

#[test]
fn an_unmarked_workload_gets_the_label_to_add() {
    let ran = on("local").write(WORKLOAD, HAND_WRITTEN).run("check");
    assert!(
        ran.err.contains("label them `component: agent` and put them in namespace `agents`, or pass --all"),
        "{}",
        ran.err
    );
    assert!(ran.code == 2 && !ran.err.contains("skipped plimsoll.yaml"), "{}", ran.err);
}

#[test]
fn the_fix_adds_an_account_that_nobody_else_would_make() {
    for (platform, accounts) in [("local", 1), ("eks", 0)] {
        let project = on(platform);
        project.write(WORKLOAD, HAND_WRITTEN).run("fix --all --unsafe");
        let fixed = project.read(WORKLOAD);
        assert!(fixed.contains("serviceAccountName: bot"), "{fixed}");
        assert_eq!(fixed.matches("kind: ServiceAccount").count(), accounts, "{fixed}");
    }
}

#[test]
fn a_preview_says_what_it_leaves() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "default").write("k8s/broken.yaml", "apiVersion: v1\nkind: [");
    let said = project.run("fix --diff").err;
    assert!(said.ends_with("`--unsafe` would fix 1 more.\n`plimsoll check` shows 1 error with no fix.\n"), "{said}");
}

#[test]
fn a_probes_path_is_sent_to_the_profile() {
    for field in ["healthPath: /healthz", "probes: {path: /healthz}", "probes: {liveness: {path: /healthz}}"] {
        let ran = on("local").pipe("render -", &format!("{AGENT}  {field}\n"));
        assert!(ran.code == 1 && ran.err.contains("set `healthPath` in the profile"), "{}", ran.err);
    }
}

#[test]
fn a_files_name_in_place_of_its_text_gets_a_warning() {
    for (text, is_path) in [("./prompt.txt", true), ("prompts/a.txt", true), ("Read a.txt", false), ("1.2", false)] {
        let ran = on("local").pipe("render -", &format!("{AGENT}  files: {{/app/prompt.txt: '{text}'}}\n"));
        assert_eq!((ran.code, ran.err.contains("`prompt.txt` will hold a file's name")), (0, is_path), "{}", ran.err);
    }
}

#[test]
fn a_files_name_gets_a_warning_in_an_environment_too() {
    let document = format!("{AGENT}  environments: {{prod: {{files: {{/app/prompt.txt: prod.txt}}}}}}\n");
    let project = on("local");
    assert!(project.pipe("render -", &document).err.contains("`prompt.txt` will hold a file's name"));
    assert_eq!(project.write("agent.yaml", &document).rules("agent.yaml"), ["dangling-reference"]);
}

#[test]
fn an_agent_that_was_fixed_with_all_does_not_then_leave_the_check_in_silence() {
    let project = on("local");
    project.write("bot.yaml", HAND_WRITTEN).run("fix bot.yaml --all --unsafe");
    let ran = project.run("check");
    assert!(ran.code == 1 && ran.out.contains("was skipped, since it names no namespace"), "{}", ran.out);
    assert!(!project.run("check --namespace agents").out.contains("skipped"));

    project.edit("bot.yaml", "configMapRef", "secretRef");
    assert!(
        !project.run("check").out.contains("skipped"),
        "another vendor's workload may have the label and the account"
    );
}

#[test]
fn a_new_config_map_takes_the_agents_own_log_level() {
    let project = on("local");
    let text = HAND_WRITTEN.replace("ports:", "env: [{name: LOG_LEVEL, value: debug}], ports:");
    project.write(WORKLOAD, &text).run("fix --all --unsafe");
    assert!(!project.rules("--all").contains(&"inline-env".into()) && !project.read(WORKLOAD).contains("INFO"));
    assert!(project.read(WORKLOAD).contains("debug"));
}

#[test]
fn an_import_names_each_variable_that_it_leaves_out() {
    let variables = "env: [{name: DB_PASSWORD, value: hunter2}, {name: SLACK, valueFrom: {secretKeyRef: {name: a, key: b}}}], ports:";
    let ran =
        on("local").write(WORKLOAD, &HAND_WRITTEN.replace("ports:", variables)).run("import k8s/deployment.yaml --all");
    for name in ["DB_PASSWORD", "SLACK"] {
        let is_told = |line: &str| line.contains(&format!("env[name={name}]")) && line.ends_with("under `secrets`");
        assert!(ran.err.lines().any(is_told) && !ran.err.contains("hunter2"), "{}", ran.err);
    }
}

#[test]
fn an_environments_namespace_is_sent_to_the_profile() {
    let project = on("local");
    let ran = project.pipe("render -", &format!("{AGENT}  environments: {{dev: {{namespace: agents-dev}}}}\n"));
    assert!(
        ran.code == 1 && ran.err.contains("`namespaces: {NAMESPACE: {defaults: {environment: NAME}}}`"),
        "{}",
        ran.err
    );

    project.append("plimsoll.yaml", "namespaces: {agents-dev: {defaults: {environment: dev}}}\n");
    project
        .write("agent.yaml", &format!("{AGENT}  environments: {{dev: {{}}}}\n"))
        .run("render agent.yaml --all-environments --out k8s");
    for (environment, namespace) in [("dev", "agents-dev"), ("prod", "agents")] {
        assert!(
            project.read(&format!("k8s/{environment}/deployment.yaml")).contains(&format!("namespace: {namespace}\n"))
        );
    }
    assert_eq!(project.run("check --fail-on warning").code, 0);
}

#[test]
fn the_files_of_a_render_with_no_environments_are_named() {
    let project = on("local");
    project.write("agent.yaml", &format!("{AGENT}  environments: {{dev: {{}}}}\n"));
    let render_all = || project.run("render agent.yaml --all-environments --out k8s").err;
    assert!(!render_all().contains("earlier copy"));
    project.run("render agent.yaml --out k8s");
    assert!(render_all().contains("earlier copy of the agent: k8s/configmap.yaml, k8s/deployment.yaml"));
    project.write(WORKLOAD, &HAND_WRITTEN.replace("bot", "another"));
    assert!(render_all().contains("earlier copy of the agent: k8s/configmap.yaml") && !render_all().contains(WORKLOAD));
}

#[test]
fn a_misspelt_namespace_does_not_take_an_agent_out_of_the_check() {
    let slips = ["ai-prd", "ai-rpod", "ai-pro", "aiprod"].map(|namespace| (namespace, true));
    let others = ["ai-prod2", "team-b-prod", "cache"].map(|namespace| (namespace, false));
    for (namespace, is_reported) in slips.into_iter().chain(others) {
        let project = Project::new();
        project.write("plimsoll.yaml", "{agentSelector: {}, governedNamespaces: [agents, ai-prod, team-a-prod]}");
        project.write(
            "bot.yaml",
            &HAND_WRITTEN.replacen("name: bot}", &format!("name: bot, namespace: {namespace}}}"), 1),
        );
        let ran = project.run("check");
        assert_eq!(
            (ran.code == 1, ran.out.contains("did you mean `ai-prod`?")),
            (is_reported, is_reported),
            "{}",
            ran.out
        );
    }
}
