//! What CI services get from the command.

use std::collections::HashSet;

use serde_json::Value;

use crate::{CONFIG, Project, WORKLOAD};

impl Project {
    /// What `check --format github` prints, with `summary.md` as the step's summary.
    fn annotations(&self) -> String {
        let output = self.command("check --format=github").env("GITHUB_STEP_SUMMARY", "summary.md").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    /// The code scanning fingerprint of the one result of a rule.
    fn line_hash(&self, rule: &str) -> String {
        let log: Value = serde_json::from_str(&self.run("check --format=sarif").out).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap();
        let fingerprints = &results.iter().find(|result| result["ruleId"] == rule).unwrap()["partialFingerprints"];
        assert!(fingerprints["plimsoll/v1"].is_string());
        fingerprints["primaryLocationLineHash"].as_str().unwrap().into()
    }

    /// Gives the ConfigMap this many errors.
    fn unquote(&self, values: usize) -> &Self {
        let lines: String = (0..values).map(|number| format!("  N_{number}: {number}\n")).collect();
        self.edit(CONFIG, "  PORT:", &format!("{lines}  PORT:"))
    }
}

#[test]
fn junit_cases_have_distinct_names() {
    let project = Project::new();
    project.edit(WORKLOAD, "  labels:\n    app: decomposer\n    component: agent\n", "");
    for folder in ["dev", "prod"] {
        project.run(&format!("init twin --out {folder}"));
    }
    let xml = project.run("check --format=junit").out;
    let cases = xml.lines().filter(|line| line.contains("<testcase"));
    let names: Vec<_> = cases.map(|case| case.split('"').nth(3).unwrap()).collect();
    assert_eq!(names.iter().filter(|name| name.ends_with(" (2)")).count(), 2, "a finding and an agent: {names:?}");
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
}

#[test]
fn the_step_summary_lists_every_finding_after_what_it_held() {
    let project = Project::new();
    project.unquote(15).write("summary.md", "An earlier command's.");
    let (log, summary) = (project.annotations(), project.read("summary.md"));
    assert!(summary.starts_with("An earlier command's.\n### plimsoll\n\nChecked 1 agent: 15 errors.\n"), "{summary}");
    assert_eq!(log.lines().count(), 15);
    for line in log.lines() {
        let message = line.splitn(3, "::").last().unwrap();
        let (place, _) = message.split_once(": [schema] ").unwrap();
        assert!(place.starts_with("k8s/configmap.yaml:") && summary.contains(&format!(" --> {place}\n")), "{line}");
    }
}

#[test]
fn users_text_stays_text_in_the_step_summary() {
    let project = Project::new();
    project.edit(CONFIG, "\"8000\"", r#""\n```\r# ![a](b) <b> @me""#).annotations();
    let summary = project.read("summary.md");
    let blocks: Vec<_> = summary.split("\n```").collect();
    assert!(
        matches!(blocks[..], [_, code, "\n"] if code.contains("![a](b) <b> @me") && !code.contains('\r')),
        "{summary}"
    );
}

#[test]
fn the_step_summary_stays_within_githubs_limit_and_puts_errors_first() {
    let project = Project::new();
    project.edit(WORKLOAD, "failureThreshold: 3", "failureThreshold: 1");
    std::fs::rename(project.path(WORKLOAD), project.path("k8s/a.yaml")).unwrap();
    project.unquote(30).write("summary.md", &"x".repeat((1 << 20) - 2000)).annotations();
    let summary = project.read("summary.md");
    assert!(summary.len() <= 1 << 20 && summary.contains("error[schema]") && !summary.contains("warning["));
    assert!(summary.ends_with("more findings. The step's log has them all.\n"));
}

#[test]
fn a_step_summary_that_cannot_be_written_does_not_change_the_verdict() {
    let project = Project::new();
    let output = project.command("check --format=github").env("GITHUB_STEP_SUMMARY", "k8s").output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("cannot write the step summary")
    );
}

#[test]
fn the_line_hash_follows_its_line_and_tells_nothing_of_a_secret() {
    let project = Project::new();
    let hash = project.edit(CONFIG, "\"8000\"", "\"80\"\n  DB_PASSWORD: hunter2").line_hash("port");
    assert_eq!(project.edit(CONFIG, "apiVersion", "# moved\n\napiVersion").line_hash("port"), hash);
    assert_eq!(project.edit(CONFIG, "hunter2", "gather3").line_hash("port"), hash);
    assert_ne!(project.edit(CONFIG, "\"80\"", "\"81\"").line_hash("port"), hash);
}

#[cfg(unix)]
mod examples {
    use std::path::Path;
    use std::process::Command;

    use super::*;
    use crate::gitops::program;

    /// The `plimsoll` commands of a pipeline, in order.
    fn commands(value: &serde_yaml::Value) -> Vec<&str> {
        match value {
            serde_yaml::Value::String(line) if line.starts_with("plimsoll ") => vec![line],
            serde_yaml::Value::Sequence(items) => items.iter().flat_map(commands).collect(),
            serde_yaml::Value::Mapping(entries) => entries.values().flat_map(commands).collect(),
            _ => Vec::new(),
        }
    }

    /// Runs them as a job does, which ends at the first that fails. Gives its exit code and its log.
    fn run_job(project: &Project, pipeline: &str) -> (Option<i32>, String) {
        let binaries = Path::new(env!("CARGO_BIN_EXE_plimsoll")).parent().unwrap();
        let script = commands(&serde_yaml::from_str(pipeline).unwrap()).join("\n");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &script]).current_dir(&project.0).env_clear().env("PATH", binaries);
        let output = shell.output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    }

    #[test]
    fn actionlint_passes_the_github_workflows_and_finds_planted_faults() {
        // Without shellcheck, actionlint would leave the scripts out in silence.
        let Some(_) = program("actionlint").and(program("shellcheck")) else { return };
        let lint = |workflow: &str| Project::finish(Command::new("actionlint").arg("-"), workflow);
        let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/ci")).unwrap().flatten();
        let workflows: Vec<_> = examples.filter(|it| it.file_name().to_string_lossy().starts_with("github-")).collect();
        assert!(!workflows.is_empty());
        for file in workflows {
            let workflow = std::fs::read_to_string(file.path()).unwrap();
            let ran = lint(&workflow);
            assert_eq!(ran.code, 0, "{file:?}: {}{}", ran.out, ran.err);
            for (old, new, rule) in
                [("${{ vars.", "${{ var.", "[expression]"), ("\"$PLIMSOLL_URL\"", "$PLIMSOLL_URL", "SC2086")]
            {
                let ran = lint(&workflow.replace(old, new));
                assert!(ran.code == 1 && ran.out.contains(rule), "{file:?} with {new}: {}", ran.out);
            }
        }
    }

    #[test]
    fn each_passes_a_good_agent_and_fails_a_bad_one_with_a_report() {
        for (example, place, report, failure) in [
            ("github-actions", ".github/workflows/plimsoll.yml", "/jobs/check/steps/4/with/sarif_file", "\"ruleId\""),
            ("gitlab-ci", ".gitlab-ci.yml", "/plimsoll/artifacts/reports/junit", "<failure"),
            ("azure-pipelines", "azure-pipelines.yml", "/steps/3/inputs/testResultsFiles", "<failure"),
        ] {
            let path = format!("{}/../examples/ci/{example}.yml", env!("CARGO_MANIFEST_DIR"));
            let pipeline = std::fs::read_to_string(path).unwrap();
            let parsed: Value = serde_yaml::from_str(&pipeline).unwrap();
            let report = parsed.pointer(report).and_then(Value::as_str).unwrap();

            let project = Project::new();
            assert_eq!(run_job(project.write(place, &pipeline), &pipeline).0, Some(0), "{example}");
            assert!(!project.read(report).contains(failure), "{example}");

            let (code, log) = run_job(project.edit(WORKLOAD, "agents-sa", "default"), &pipeline);
            assert!(code == Some(1) && log.contains("[service-account]"), "{example}: {log}");
            assert!(project.read(report).contains(failure), "{example}");

            std::fs::remove_dir_all(project.path("k8s")).unwrap();
            assert_ne!(run_job(&project, &pipeline).0, Some(0), "{example} with no agent");
        }
    }
}

const COMMANDS: &str = "##vso[task.complete] ##[error]";

#[test]
fn users_text_is_no_command_to_a_runner() {
    let project = Project::new();
    project.edit(crate::CONFIG, "http://agent-gateway.agents.svc.cluster.local", COMMANDS);
    project.edit(crate::CONFIG, "  PORT:", "  NOTE: |\n    ::error::a\n  PORT:").edit(
        crate::CONFIG,
        "\"8000\"",
        "8000",
    );
    project.edit(crate::WORKLOAD, "agent.type=planner", "agent.type=##vso[task.complete]");
    project.write(&format!("::error::{COMMANDS}.yaml"), &format!("{}\n[", project.read(crate::CONFIG)));
    project.write("plimsoll.yaml", &format!("defaults: {{config: {{NOTE: '{COMMANDS}'}}}}"));
    let checks = ["text", "json", "sarif", "github", "junit"].map(|format| format!("check --format={format}"));
    let reports = ["text", "json", "csv", "markdown", "html"].map(|format| format!("report --format={format}"));
    let others =
        ["fix --unsafe --diff", "profile", "profile --format=json", "explain ##vso[task.complete]"].map(Into::into);
    for line in checks.iter().chain(&reports).chain(&others) {
        for colour in ["NO_COLOR", "CLICOLOR_FORCE"] {
            let ran = project.command(line).env(colour, "1").output().unwrap();
            let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
            assert!(said.contains("task.complete"), "{line}: {said}");
            assert!(!said.contains("##vso") && !said.contains("##["), "{line}: {said}");
            let mut commands = said.lines().filter(|line| line.trim_start().starts_with("::"));
            assert!(commands.all(|command| line.ends_with("github") && command.contains(" file=")), "{line}: {said}");
        }
    }
    for line in ["check --format=json", "check --format=sarif", "report --format=json", "profile"] {
        let data: serde_json::Value = serde_yaml::from_str(&project.run(line).out).unwrap();
        // In a message, SARIF wants a backslash before each bracket.
        assert!(data.to_string().replace(r"\\", "").contains(COMMANDS), "{line}: {data}");
    }
}

#[test]
fn manifests_are_printed_as_they_are() {
    let project = Project::new();
    let agent = format!(
        "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a}}, spec: {{role: r, config: {{NOTE: '{COMMANDS}'}}}}}}"
    );
    let manifests = project.pipe("render -", &agent).out;
    assert!(manifests.contains(COMMANDS) && project.pipe("import -", &manifests).out.contains(COMMANDS));
    assert_eq!(project.pipe("fix -", &manifests).out, manifests);
}
