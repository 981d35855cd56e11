//! A no-break space or a Markdown fence, through each command and in the files of a build.

use crate::gitops::{BASE, DEV, PROD_VALUES, TEMPLATE, VALUES};
use crate::{CONFIG, Project, Ran, WORKLOAD, gitops};

const SPACE: &str = "a no-break space (U+00A0)";
const FENCE: &str = "a Markdown code fence (```)";

#[track_caller]
fn assert_names(ran: &Ran, code: i32, words: [&str; 3]) {
    let said = format!("{}{}", ran.out, ran.err);
    assert!(ran.code == code && words.iter().all(|words| said.contains(words)), "{words:?}, {}: {said}", ran.code);
}

#[test]
fn each_command_names_the_cause_in_a_file_and_on_standard_input() {
    for (old, new, place, cause, help) in [
        ("  name:", "\u{a0}\u{a0}name:", ":4:1", SPACE, "with an ordinary space"),
        ("  name: ", "  name: “a” # ", ":4:9", "a curly quote (U+201C)", "straight quotes"),
        ("apiVersion", "```yaml\napiVersion", ":1:1", FENCE, "delete the fences"),
    ] {
        let project = Project::new();
        let agent = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: a\nspec:\n  role: b\n";
        let (agent, workload) = (agent.replacen(old, new, 1), project.edit(WORKLOAD, old, new).read(WORKLOAD));
        project.write("agent.yaml", &agent);
        for line in ["check k8s", "fix k8s", "import k8s", "check agent.yaml", "render agent.yaml"] {
            assert_names(&project.run(line), 1, [place, cause, help]);
        }
        for (line, input) in
            [("check -", &workload), ("fix -", &workload), ("import -", &workload), ("render -", &agent)]
        {
            assert_names(&project.pipe(line, input), 1, [place, cause, help]);
        }
        assert_eq!(project.read(WORKLOAD), workload);
    }
}

#[test]
fn the_profile_is_refused() {
    let project = Project::new();
    project.write("plimsoll.yaml", "rules:\n\u{a0}\u{a0}port: warning\n");
    assert_names(&project.run("check"), 2, ["plimsoll.yaml:2:1", SPACE, "replace it"]);
}

#[test]
fn a_secret_on_the_line_is_not_shown() {
    for entry in
        ["  DB_PASSWORD:\u{a0}hunter2\n", "\u{a0}\u{a0}DB_PASSWORD: hunter2\n", "  DB_PASSWORD: hunter2\u{a0}\n"]
    {
        let project = Project::new();
        let ran = project.write(CONFIG, &format!("apiVersion: v1\nkind: ConfigMap\ndata:\n{entry}")).run("check");
        assert!(ran.out.contains(SPACE) && !ran.out.contains("hunter2"), "{}", ran.out);
    }
}

#[test]
fn a_file_of_a_build_fails_it_by_name() {
    for file in [BASE, DEV, VALUES, PROD_VALUES, TEMPLATE, "charts/researcher/Chart.yaml"] {
        for (added, cause) in [("\u{a0}\u{a0}a: b\n", SPACE), ("```\n", FENCE)] {
            let project = gitops!();
            let text = project.read(file);
            project.write(file, &format!("{text}{added}"));
            let place = format!("{file}:{}:1", text.lines().count() + 1);
            assert_names(&project.run("check"), 1, [&place, cause, "error["]);
            if file != TEMPLATE {
                assert_names(&project.run("check --no-build"), 1, [&place, cause, "error["]);
            }
        }
    }
}

#[test]
fn what_is_meant_in_a_build_is_kept() {
    let project = gitops!();
    let before = project.run("check").out;
    project.write(DEV, &format!("{}commonAnnotations:\n  note: \"\u{a0}quoted\"\n", project.read(DEV)));
    project.write(VALUES, &format!("{}prompt: |\n  ```json\n  \u{a0}a:\u{a0}b\n  ```\n", project.read(VALUES)));
    project.write("charts/researcher/files/answer.yaml", "```yaml\napiVersion: v1\n```\n");
    let ran = project.run("check");
    assert_eq!((ran.code, ran.out.lines().next()), (0, before.lines().next()));
}
