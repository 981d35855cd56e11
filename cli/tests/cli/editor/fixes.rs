use serde_json::{Value, json};

use super::Client;
use crate::{CONFIG, Project, WORKLOAD};

fn lazy() -> Value {
    json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}})
}

impl Client {
    fn actions(&mut self, file: &str, only: &str) -> Vec<Value> {
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}});
        let context = json!({"diagnostics": [], "only": [only]});
        let params = json!({"textDocument": self.document(file), "range": range, "context": context});
        serde_json::from_value(self.request("textDocument/codeAction", &params)["result"].take()).unwrap()
    }

    /// Makes an action's edits on disk, in text that is all ASCII.
    fn apply(&self, action: &Value, project: &Project) {
        for (uri, edits) in action["edit"]["changes"].as_object().unwrap() {
            let file = self.file_of(&json!(uri));
            let mut text = project.read(&file);
            for edit in edits.as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|side| {
                    let [line, column] =
                        ["line", "character"].map(|it| edit["range"][side][it].as_u64().unwrap() as usize);
                    text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
                });
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            project.write(&file, &text);
        }
    }
}

/// With a fault that has an unsafe fix, and one whose safe fix changes two files.
fn faulty() -> Project {
    let project = Project::new();
    project.edit(WORKLOAD, "env:\n", "env:\n            - name: REGION\n              value: west\n");
    project.edit(WORKLOAD, "agents-sa", "default");
    project.write(WORKLOAD, &project.read(WORKLOAD).replace('\n', "\r\n"));
    project
}

#[test]
fn an_unsafe_fix_is_marked_and_each_fixes_only_its_own_finding() {
    let project = faulty();
    let mut client = project.editing(WORKLOAD);
    let actions = client.actions(WORKLOAD, "quickfix");
    let title = |action: &Value| action["title"].as_str().unwrap().split(':').next().unwrap().to_owned();
    let offered: Vec<_> = actions.iter().map(|action| (title(action), action["isPreferred"] == true)).collect();
    assert_eq!(offered, [("Fix inline-env".into(), true), ("Fix service-account (unsafe)".into(), false)]);
    client.apply(&actions[1], &project);
    assert_eq!(project.rules("."), ["inline-env"]);
}

#[test]
fn an_editor_that_wants_the_edits_at_once_gets_thirty_and_fix_all() {
    let project = Project::new();
    let values: String = (0..35).map(|number| format!("  SETTING_{number}: {number}\n")).collect();
    project.edit(CONFIG, "\ndata:\n", &format!("\ndata:\n{values}"));
    assert_eq!(project.editing_with(CONFIG, &lazy()).actions(CONFIG, "quickfix").len(), 35);
    let mut client = project.editing(CONFIG);
    assert_eq!(["quickfix", "source.fixAll"].map(|kind| client.actions(CONFIG, kind).len()), [30, 1]);
}

#[test]
fn a_quick_fix_that_moves_a_value_does_what_the_command_does() {
    let (project, twin) = (faulty(), faulty());
    let mut client = project.editing_with(WORKLOAD, &lazy());
    let action = client.actions(WORKLOAD, "quickfix").remove(0);
    assert!(action["edit"].is_null());
    let resolved = client.request("codeAction/resolve", &action);
    client.apply(&resolved["result"], &project);

    twin.run("fix");
    assert!(twin.read(CONFIG).contains("REGION"));
    assert_eq!([CONFIG, WORKLOAD].map(|file| project.read(file)), [CONFIG, WORKLOAD].map(|file| twin.read(file)));
}

#[test]
fn fix_all_makes_the_safe_fixes_that_change_no_other_file() {
    let project = faulty();
    let (config, workload) =
        (project.read(CONFIG).replace("decomposer.agents", "decomposer.other"), project.read(WORKLOAD));
    project.write(CONFIG, &config).write(WORKLOAD, &workload.replace("failureThreshold: 3", "failureThreshold: 1"));
    let mut client = project.editing(WORKLOAD);
    let [action] = &client.actions(WORKLOAD, "source.fixAll")[..] else { panic!("one action") };
    client.apply(action, &project);
    assert_eq!([CONFIG, WORKLOAD].map(|file| project.read(file)), [config, workload]);
}

#[test]
fn a_file_whose_lines_editors_count_differently_is_not_edited() {
    let project = faulty();
    project.write(WORKLOAD, &format!("# a\r# b\n{}", project.read(WORKLOAD)));
    let mut client = project.editing_with(WORKLOAD, &lazy());
    let action = client.actions(WORKLOAD, "quickfix").remove(0);
    let error = client.request("codeAction/resolve", &action)["error"].take();
    assert!(error["message"].as_str().unwrap().contains("carriage return"));
}

#[test]
fn a_fix_for_a_finding_that_has_gone_is_refused() {
    let project = faulty();
    let mut client = project.editing_with(WORKLOAD, &lazy());
    let action = client.actions(WORKLOAD, "quickfix").remove(1);
    client.set_text(WORKLOAD, &project.read(WORKLOAD).replace("Name: default", "Name: agents-sa"));
    let error = client.request("codeAction/resolve", &action)["error"].take();
    assert_eq!(error["message"], "the finding has changed since the fix was offered");
}

#[test]
fn a_target_is_fixed_at_its_source_in_the_unsaved_text() {
    let (project, base) = (crate::gitops!(), "decomposer/base/deployment.yaml");
    let right = project.read(base);
    project.edit(base, "agents-sa", "default").edit(base, "failureThreshold: 3", "failureThreshold: 1");
    let mut client = project.editing_with(base, &lazy());
    let unsaved = format!("# not saved yet\n{}", project.read(base));
    client.set_text(base, &unsaved);
    let action = client.actions(base, "quickfix").pop().unwrap();
    let resolved = client.request("codeAction/resolve", &action);
    client.apply(&resolved["result"], project.write(base, &unsaved));
    let wanted = right.replacen("failureThreshold: 3", "failureThreshold: 1", 1);
    assert_eq!(project.read(base), format!("# not saved yet\n{wanted}"));
}
