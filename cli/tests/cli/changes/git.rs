//! Whatever state a repository is in, the revision is read rightly and nothing is written.

use std::collections::BTreeMap;
use std::fs;

use super::NOTHING;
use crate::gitops::VALUES;
use crate::{CONFIG, Project, WORKLOAD, gitops};

const SCALED: &str = "decomposer in prod: pods do not restart\n  replicas: 1 to 2\n\nAgainst HEAD: 1 agent changed.\n";

impl Project {
    fn scale(&self, workload: &str) -> &Self {
        self.edit(workload, "replicas: 1", "replicas: 2")
    }

    /// Every file with its bytes and the time of its last change, git's own too.
    fn on_disk(&self) -> BTreeMap<std::path::PathBuf, (Vec<u8>, std::time::SystemTime)> {
        let entries = ignore::WalkBuilder::new(self.path("")).standard_filters(false).build().flatten();
        let state = |path: &std::path::Path| Some((fs::read(path).ok()?, path.metadata().ok()?.modified().ok()?));
        entries.filter_map(|entry| Some((entry.path().into(), state(entry.path())?))).collect()
    }
}

#[test]
fn nothing_in_the_repository_is_written() {
    let project = gitops!();
    project.commit().edit(VALUES, "1Gi", "2Gi").git("add charts");
    project.edit(VALUES, "2Gi", "3Gi").remove("decomposer/dev").write("new.yaml", "a: b");
    project.write("decomposer/base/service.yaml", &project.read("decomposer/base/service.yaml"));
    let before = project.on_disk();
    assert!(project.diff().contains("memory limit 1Gi to 3Gi"));
    assert!(project.run("check --since HEAD").out.contains("Checked"));
    assert!(project.on_disk() == before);
}

#[test]
fn a_renamed_folder_is_the_same_agent() {
    let project = Project::new();
    project.commit();
    fs::create_dir(project.path("dé ploy")).unwrap();
    fs::rename(project.path("k8s"), project.path("dé ploy/k8s")).unwrap();
    assert_eq!(project.diff(), NOTHING);
    assert_eq!(project.scale("dé ploy/k8s/deployment.yaml").diff(), SCALED);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_compared_too() {
    for option in ["--assume-unchanged", "--skip-worktree"] {
        let project = Project::new();
        project.commit().git(&format!("update-index {option} {WORKLOAD}"));
        assert_eq!(project.scale(WORKLOAD).diff(), SCALED);
    }
}

#[test]
fn a_subfolder_has_only_its_own_changes() {
    let project = gitops!();
    project.commit().edit(VALUES, "1Gi", "2Gi").edit("decomposer/base/deployment.yaml", "1Gi", "2Gi");
    for ran in [project.run_in("decomposer", "diff HEAD"), project.run("diff HEAD decomposer")] {
        assert!(
            ran.out.contains("decomposer in dev and prod: pods restart") && !ran.out.contains("researcher"),
            "{}",
            ran.out
        );
    }
}

#[test]
fn a_worktree_is_compared_with_its_own_head() {
    let project = Project::new();
    project.commit().git("worktree add --quiet other");
    project.scale("other/k8s/deployment.yaml");
    assert_eq!(project.run_in("other", "diff HEAD").out, SCALED);
}

#[test]
fn a_checkout_with_other_line_ends_is_no_change() {
    let project = gitops!();
    project
        .write("decomposer/base/prompt.txt", "Be brief.\nBe kind.\n")
        .append("decomposer/base/kustomization.yaml", "    files: [prompt.txt]\n");
    project.commit().git("config core.autocrlf true");
    project.write("decomposer/base/prompt.txt", "Be brief.\r\nBe kind.\r\n");
    assert_eq!(project.diff(), NOTHING);
}

#[cfg(unix)]
#[test]
fn a_link_leads_where_it_led_then() {
    let project = Project::new();
    let workload = project.read(WORKLOAD);
    project.write("shared/one.txt", &workload).write("shared/two.txt", &workload).scale("shared/two.txt");
    let link = |target: &str| std::os::unix::fs::symlink(target, project.remove(WORKLOAD).path(WORKLOAD)).unwrap();
    link("../shared/one.txt");
    project.commit();
    link("../shared/two.txt");
    assert_eq!(project.diff(), SCALED);
    link("../shared/one.txt");
    assert_eq!(project.scale("shared/one.txt").diff(), SCALED);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_was_recorded() {
    let (agents, project) = (Project::new(), Project::new());
    agents.commit();
    project.remove("k8s").commit().git(&format!("submodule add --quiet {} agents", agents.path("").display()));
    project.commit().scale("agents/k8s/deployment.yaml");
    assert_eq!(project.diff(), SCALED);
    project.git_in("agents", "commit --quiet --all --message=a");
    assert_eq!(project.diff(), SCALED);
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch_and_that_works() {
    let origin = Project::new();
    origin.commit().git("checkout --quiet -b feature");
    origin.scale(WORKLOAD).commit();
    for (position, revision) in
        ["origin/main", "main", "HEAD~1", origin.git("rev-parse main").trim()].into_iter().enumerate()
    {
        let clone = format!("clone-{position}");
        origin.git(&format!("clone --quiet --depth=1 file://{} {clone}", origin.path("").display()));
        let refused = origin.run_in(&clone, &format!("diff {revision}"));
        assert!(refused.code == 2 && refused.err.contains("this clone is shallow"), "{}", refused.err);
        origin.git_in(&clone, refused.err.split("`git ").nth(1).unwrap().trim_end_matches(['`', '\n']));
        assert_eq!(origin.run_in(&clone, &format!("diff {revision}")).out, SCALED.replace("HEAD", revision));
    }
}

#[test]
fn three_dots_leave_out_what_the_other_branch_has_gained() {
    let project = Project::new();
    project.commit().git("branch feature");
    project.edit(CONFIG, "INFO", "DEBUG").commit().git("checkout --quiet feature");
    let ran = project.scale(WORKLOAD).run("diff main");
    assert!(ran.out.contains("DEBUG to INFO") && ran.err.contains("`main...` leaves them out"), "{}", ran.err);
    assert_eq!(project.run("diff main...").out, SCALED.replace("HEAD", "main..."));
}

#[test]
fn what_is_no_revision_is_refused() {
    let project = Project::new();
    let refusal = |line: &str| Some(project.run(line)).filter(|ran| ran.code == 2 && ran.out.is_empty()).unwrap().err;
    assert!(refusal("diff HEAD").contains("is in no git repository"));
    project.git("init --quiet");
    assert!(refusal("diff HEAD").contains("has no commit yet"));
    project.commit();
    assert!(refusal("check --since nope").contains("git does not know the revision `nope`"));
    assert!(refusal("check --since=--output=x").contains("git does not know"));
    assert!(refusal("diff a..b").contains("is a range"));
    assert!(refusal("diff HEAD -").contains("standard input"));
}
