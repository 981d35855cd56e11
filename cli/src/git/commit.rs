//! From a revision as the user typed it to a commit, or to what must be fetched.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use plimsoll_core::one_line;

use super::line;

pub struct Commit {
    /// The top of its repository's working tree.
    pub top: PathBuf,
    pub id: String,
}

impl Commit {
    /// `main...` and `main...HEAD` mean the commit at which HEAD parted from `main`, as they do to `git diff`.
    pub fn find(top: &Path, typed: &str) -> Result<Self> {
        let is_shallow = line(top, &["rev-parse", "--is-shallow-repository"])? == "true";
        let branch = typed.strip_suffix("...HEAD").or(typed.strip_suffix("..."));
        let name = branch.unwrap_or(typed);
        if name.contains("..") {
            bail!(
                "`{}` is a range, and the working tree is compared with one revision; give `main` or `main...`",
                one_line(typed)
            );
        }
        let id = line(top, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        let id = id.map_err(|_| {
            anyhow!("git does not know the revision `{}`; {}", one_line(name), advice(top, name, is_shallow))
        })?;
        if branch.is_none() {
            return Ok(Self { top: top.into(), id });
        }
        let advice = if is_shallow { "; this clone is shallow, so run `git fetch --unshallow`" } else { "" };
        let base = line(top, &["merge-base", &id, "HEAD"]);
        let id = base.map_err(|_| anyhow!("`{}` and HEAD have no commit in common{advice}", one_line(name)))?;
        Ok(Self { top: top.into(), id })
    }

    /// Whether HEAD is known to lack it. What it has gained since the two parted then seems to be taken back.
    pub fn has_moved_on(&self) -> bool {
        line(&self.top, &["merge-base", &self.id, "HEAD"]).is_ok_and(|base| base != self.id)
    }
}

fn advice(top: &Path, name: &str, is_shallow: bool) -> String {
    let remotes = line(top, &["remote"]).unwrap_or_default();
    let has_commit = |name: &str| line(top, &["rev-parse", "--verify", "--end-of-options", name]).is_ok();
    let (start, goes_back) = name.split_once(['~', '^']).map_or((name, false), |(start, _)| (start, true));
    let remote = remotes.lines().find(|remote| start.starts_with(&format!("{remote}/")));
    let remote = remote.or(remotes.lines().find(|remote| *remote == "origin")).or(remotes.lines().next());
    let (depth, is_plain) =
        (if is_shallow { " --depth=1" } else { "" }, start.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)));
    match remote {
        _ if !has_commit("HEAD") => "this repository has no commit yet".into(),
        _ if goes_back && has_commit(start) && is_shallow => {
            "this clone is shallow, so run `git fetch --unshallow`".into()
        }
        _ if goes_back && has_commit(start) => "the history does not go back that far".into(),
        None => "check its spelling, since there is no remote to fetch it from".into(),
        Some(_) if !is_plain || start.starts_with('-') => "check its spelling, or fetch it".into(),
        Some(remote) if has_commit(&format!("{remote}/{start}")) => format!("did you mean `{remote}/{name}`?"),
        Some(remote) => {
            let shallow = if is_shallow { "this clone is shallow, so " } else { "" };
            let is_id = start.len() >= 7 && start.bytes().all(|byte| byte.is_ascii_hexdigit());
            let wanted = match start.strip_prefix(&format!("{remote}/")) {
                Some(branch) => format!("{branch}:refs/remotes/{remote}/{branch}"),
                None if is_id => start.into(),
                None => format!("{start}:{start}"),
            };
            format!("{shallow}run `git fetch{depth} {remote} {wanted}`")
        }
    }
}
