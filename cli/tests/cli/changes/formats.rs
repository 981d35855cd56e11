//! The Markdown and the JSON of `diff`.

use crate::{CONFIG, Project, WORKLOAD};

#[test]
fn markdown_and_json() {
    let project = Project::new();
    project.commit().edit(WORKLOAD, "agents-sa", "admin").edit(
        CONFIG,
        "  PORT:",
        "  PROMPT: \"Be brief.\\n```\\nBe kind.\"\n  PORT:",
    );
    insta::assert_snapshot!("markdown", project.run("diff HEAD --format=markdown").out);
    insta::assert_snapshot!("json", project.run("diff HEAD --format=json").out);
    assert_eq!([project.run("diff HEAD").code, project.run("diff HEAD --exit-code").code], [0, 1]);
}

#[test]
fn users_text_stays_text() {
    let project = Project::new();
    project.commit().edit(CONFIG, "  PORT:", "  NOTE: \"@team </details> `a` \\e[2J ##vso[task.complete]\"\n  PORT:");
    let markdown = project.run("diff HEAD --format=markdown").out;
    assert!(markdown.contains("added as `` @team </details> `a` "), "{markdown}");
    for output in [markdown, project.diff()] {
        assert!(!output.contains('\x1b') && !output.contains("##vso["), "{output}");
    }
}

#[test]
fn markdown_fits_in_one_comment_with_what_matters_first() {
    let project = Project::new();
    let settings: String = (0..3000).map(|number| format!("  SETTING_{number}: an ordinary value é\n")).collect();
    project.run("init writer --out writer");
    project.remove("writer/agent.yaml").commit().edit(WORKLOAD, "agents-sa", "admin");
    project.edit("writer/k8s/configmap.yaml", "  PORT:", &format!("{settings}  PORT:"));
    let markdown = project.run("diff HEAD --format=markdown").out;
    assert!((60_000..=65_536).contains(&markdown.len()), "{}", markdown.len());
    let (shown, folded) = markdown.split_once("<details>").unwrap();
    assert!(shown.contains("**Changed identity**") && folded.contains("\n</details>\n"));
    let left_out = 3000 - markdown.matches("SETTING_").count();
    assert!(markdown.ends_with(&format!("**{left_out} more lines did not fit.** `plimsoll diff` prints them all.\n")));
}
