//! The folder that `render --out` writes, and that `render --check` compares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ignore::gitignore::Gitignore;
use plimsoll_core::render::{FolderPlan, is_earlier_copy, is_rendered_path, plan_folder};
use plimsoll_core::store::is_profile;
use plimsoll_core::verdict::Masks;
use plimsoll_core::{Document, Profile, Rendered, Source, one_line};

use crate::atomic::Staged;
use crate::files::{self, absolute, with_slashes};
use crate::{output, walk};

/// The most names that a note lists.
const MAX_LISTED: usize = 5;

pub struct Folder {
    path: PathBuf,
    plan: FolderPlan,
    /// The manifests in it that the plan leaves alone.
    others: Vec<String>,
}

impl Folder {
    /// `document_file` is where the document itself is, which may be in the folder too.
    pub fn plan(
        path: PathBuf,
        document: &Document,
        profile: &Profile,
        rendered: &Rendered,
        document_file: &Path,
    ) -> Result<Self> {
        let here = std::env::current_dir()?;
        let within = |file: &Path| Some(with_slashes(absolute(&here, file).strip_prefix(absolute(&here, &path)).ok()?));
        let listed = walk::walk(&path, &Gitignore::empty()).unwrap_or_default().files;
        // Rendered files may well be ignored by git, and so not be listed.
        let written = rendered.files.iter().map(|file| file.name.clone()).filter(|name| path.join(name).is_file());
        let mut names: Vec<_> = listed.iter().filter_map(|file| within(file)).chain(written).collect();
        names.sort();
        names.dedup();

        let read = |name: &String| {
            let mut source = files::read(&path.join(name))?;
            source.name.clone_from(name);
            Ok(source)
        };
        let existing: Vec<_> =
            names.iter().filter(|name| is_rendered_path(document, name)).map(read).collect::<Result<_>>()?;
        let plan = plan_folder(document, profile, rendered, &existing)
            .map_err(|reason| anyhow!("in {}: {reason}; nothing was written", path.display()))?;
        let is_planned =
            |name: &String| plan.removals.contains(name) || plan.writes.iter().any(|file| file.name == *name);
        names.retain(|name| !is_planned(name) && Some(name) != within(document_file).as_ref() && !is_profile(name));
        let others = names.iter().map(|name| one_line(&with_slashes(&walk::tidy(&path.join(name))))).collect();
        Ok(Self { path, plan, others })
    }

    pub fn write(&self) -> Result<()> {
        write(self.plan.writes.iter().map(|file| (self.path.join(&file.name), file.text.as_str())).collect())?;
        for path in self.plan.removals.iter().map(|name| self.path.join(name)) {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            output::note(format_args!("Removed {}", path.display()));
        }
        if !self.plan.dropped.is_empty() {
            output::note(format_args!(
                "note: dropped what the document no longer renders: {}",
                self.plan.dropped.join(", ")
            ));
        }
        if !self.plan.kept.is_empty() {
            output::note(format_args!("note: kept what the document does not render: {}", listed(&self.plan.kept)));
        }
        self.note_others();
        Ok(())
    }

    pub fn note_others(&self) {
        if !self.others.is_empty() {
            output::note(format_args!(
                "note: the folder also holds {}, left unchanged: {}; delete any that is out of date",
                output::count(self.others.len(), "other file"),
                listed(&self.others)
            ));
        }
    }

    /// Object by object, with secrets masked. Empty if the folder is up to date.
    pub fn diff(&self) -> String {
        let mut text = String::new();
        for change in &self.plan.changes {
            let old = Source::stream(with_slashes(&self.path.join(&change.file)), &change.old);
            text += &output::diff(&old, &change.new, &Masks::default());
        }
        text
    }
}

/// A render without `--all-environments` left its files in `path` itself, where they are one more copy of the agent.
pub fn note_earlier_render<'a>(path: &Path, environments: impl Iterator<Item = &'a Rendered>) {
    let mut names = BTreeSet::new();
    for rendered in environments {
        let is_copy = |file: &PathBuf| files::read(file).is_ok_and(|source| is_earlier_copy(&source, rendered));
        let copies = rendered.files.iter().map(|file| path.join(&file.name)).filter(is_copy);
        names.extend(copies.map(|file| one_line(&with_slashes(&file))));
    }
    if !names.is_empty() {
        output::note(format_args!(
            "note: each environment now has a folder, so delete the earlier copy of the agent: {}",
            listed(&Vec::from_iter(names))
        ));
    }
}

fn listed(names: &[String]) -> String {
    let more = if names.len() > MAX_LISTED { ", …" } else { "" };
    names[..names.len().min(MAX_LISTED)].join(", ") + more
}

pub fn write(files: Vec<(PathBuf, &str)>) -> Result<()> {
    let staged: Vec<_> = files.iter().map(|(path, text)| Staged::new(path, text.as_bytes())).collect::<Result<_>>()?;
    for (staged, (path, _)) in staged.into_iter().zip(&files) {
        staged.commit()?;
        output::note(format_args!("Wrote {}", path.strip_prefix(".").unwrap_or(path).display()));
    }
    Ok(())
}
