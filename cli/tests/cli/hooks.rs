//! The hooks under the real pre-commit, with the configuration in the manual.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::gitops::program;
use crate::{CONFIG, Project, Ran, WORKLOAD};

/// A git repository with one committed agent, and one of the hooks installed.
struct Hooked {
    project: Project,
    /// Stands for plimsoll's own repository.
    _hooks: Project,
    home: tempfile::TempDir,
}

impl Hooked {
    fn with(hook: &str) -> Option<Self> {
        program("pre-commit")?;
        let hooks = Project(tempfile::tempdir().unwrap());
        for file in [".pre-commit-hooks.yaml", "packaging/pre-commit.sh"] {
            let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
            std::fs::copy(ours, hooks.write(file, "").path(file)).unwrap();
        }
        let branch = hooks.commit().read(".git/HEAD");
        let revision = hooks.read(&branch.trim().replace("ref: ", ".git/"));

        let blocks = include_str!("../../../docs/ci.md").split("```yaml\n");
        let shown = blocks.filter_map(|block| block.split_once("```")).find(|(block, _)| block.starts_with("repos:"));
        let config = shown.unwrap().0.replace("URL-OF-THIS-REPOSITORY", hooks.0.path().to_str().unwrap());
        let config = config.replace("A-TAG-OR-COMMIT", revision.trim());
        let project = Project::new();
        project.write(".pre-commit-config.yaml", &config);
        project.edit(".pre-commit-config.yaml", "id: plimsoll ", &format!("id: {hook} ")).commit();

        let hooked = Self { project, _hooks: hooks, home: tempfile::tempdir().unwrap() };
        assert_eq!(hooked.shell("pre-commit install").code, 0);
        Some(hooked)
    }

    /// git prints what a hook says on standard error, so both streams are in `out`.
    fn shell(&self, script: &str) -> Ran {
        let ours = PathBuf::from(env!("CARGO_BIN_EXE_plimsoll")).with_file_name("");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &format!("exec 2>&1; {script}")]).current_dir(&self.project.0).env_clear();
        shell.env("PATH", format!("{}:{}", ours.display(), std::env::var("PATH").unwrap()));
        shell.env("HOME", self.home.path());
        Project::finish(&mut shell, "")
    }

    fn commit(&self, options: &str) -> Ran {
        self.shell(&format!("git add --all; git -c user.name=a -c user.email=a@example.com commit -m a {options}"))
    }

    #[track_caller]
    fn accepts(&self) {
        let ran = self.commit("");
        assert!(ran.code == 0 && ran.out.contains("Passed"), "{}", ran.out);
    }

    #[track_caller]
    fn refuses(&self, words: &str) {
        let ran = self.commit("");
        assert!(ran.code == 1 && ran.out.contains(words), "{}", ran.out);
    }
}

#[test]
fn a_bad_commit_is_refused_until_it_is_mended() {
    let Some(hooked) = Hooked::with("plimsoll") else { return };
    hooked.project.edit(WORKLOAD, "agents-sa", "default").edit(WORKLOAD, "replicas: 1", "replicas: 2");
    hooked.refuses("error[service-account]");
    hooked.project.edit(WORKLOAD, "Name: default", "Name: agents-sa");
    hooked.accepts();
}

#[test]
fn the_fix_hook_mends_and_the_next_commit_goes_through() {
    let Some(hooked) = Hooked::with("plimsoll-fix") else { return };
    hooked.project.edit(CONFIG, "  PORT:", "  RETRIES: 3\n  PORT:");
    hooked.refuses("files were modified by this hook");
    assert!(hooked.project.read(CONFIG).contains("RETRIES: \"3\""));
    hooked.accepts();
}

#[test]
fn an_unrelated_commit_is_not_held_up_by_an_old_fault() {
    for hook in ["plimsoll", "plimsoll-fix"] {
        let Some(hooked) = Hooked::with(hook) else { return };
        let faulty = hooked.project.edit(CONFIG, "\"8000\"", "8000").read(CONFIG);
        assert_eq!(hooked.commit("--no-verify").code, 0);
        hooked.project.write("README.md", "An agent.\n");
        hooked.accepts();
        assert_eq!(hooked.project.read(CONFIG), faulty);

        hooked.project.write("README.md", "One agent.\n");
        assert_eq!(hooked.shell("git add README.md; pre-commit run --all-files").code, 1, "{hook}");
    }
}

#[test]
fn a_file_that_an_agent_needs_cannot_be_deleted_but_the_whole_agent_can() {
    for hook in ["plimsoll", "plimsoll-fix"] {
        let Some(hooked) = Hooked::with(hook) else { return };
        hooked.project.remove(CONFIG);
        hooked.refuses("error[config-missing]");
        hooked.project.remove(WORKLOAD);
        hooked.accepts();
    }
}
