//! Asks the real `git`. Nothing here writes to a repository, its index or its working tree.

mod commit;

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use plimsoll_core::one_line;

pub use self::commit::Commit;

/// A repository's own configuration may name a file monitor or hooks, which must not be run.
pub fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]).env("GIT_OPTIONAL_LOCKS", "0");
    // A hook of git's own sets these for its repository, and they would be taken for this folder's.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE").current_dir(folder);
    git
}

/// What it printed, or else what it said.
pub fn run(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let output = git.stdin(stdin).output().context("cannot run git; install it and put it on PATH")?;
    ensure!(output.status.success(), "git failed: {}", one_line(String::from_utf8_lossy(&output.stderr).trim()));
    Ok(output.stdout)
}

fn line(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(git(folder).args(arguments), b"")?).trim().into())
}
