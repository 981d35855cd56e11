//! A tree with no git has no sure top. This guesses one, and searches around it for what may use its files.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use plimsoll_core::store::selection::{is_searched, is_usually_ignored, is_worth_reading};
use plimsoll_core::store::{Beyond, is_profile};

use crate::files::{entries_of, with_slashes};

/// A folder with more files and folders than this, outside any git repository, is not taken for one project.
const MAX_ENTRIES: usize = 20_000;

/// The folder of the profile, or else the current one if the path was typed from there, where that is likely to be one project.
pub fn guess_top(here: &Path, path: &Path, typed: &Path) -> PathBuf {
    let is_project =
        |folder: &Path| folder.parent().is_some() && std::env::home_dir().is_none_or(|home| home != folder);
    let start = match path.parent() {
        _ if typed.is_relative() && path.starts_with(here) && is_project(here) => here,
        Some(folder) if path.is_file() => folder,
        _ => path,
    };
    start.ancestors().take_while(|folder| is_project(folder)).find(|folder| has_profile(folder)).unwrap_or(start).into()
}

/// The folders above `top` that may still be of its project, nearest first. The home and the temporary folder hold many projects.
fn above(top: &Path) -> impl Iterator<Item = &Path> {
    let shared = [std::env::home_dir().unwrap_or_default(), std::env::temp_dir(), "/tmp".into()];
    top.ancestors().skip(1).take_while(move |folder| shared.iter().all(|shared| !shared.starts_with(folder)))
}

pub fn outermost(top: &Path) -> &Path {
    above(top).last().unwrap_or(top)
}

/// `None` if `top` seems to be a subfolder, and the folder above it is too large to search.
pub fn around(top: &Path) -> Option<Beyond> {
    let (mut beyond, mut searched, mut budget, mut is_near) = (Beyond::default(), top, MAX_ENTRIES, true);
    for folder in above(top) {
        // The top of a project has folders. Manifests lie further down, beside those that they share with.
        is_near &= !has_profile(searched) && (has_manifests(searched) || has_manifests(folder));
        match files_around(folder, searched, &mut budget) {
            Some(files) if is_near => beyond.near.extend(files),
            Some(files) => beyond.far.extend(files),
            None if is_near && searched == top && has_manifests(top) => return None,
            None => break,
        }
        searched = folder;
    }
    Some(beyond)
}

/// The files worth reading in `folder`, but for those in `searched` and in git repositories. `None` once the budget is spent.
fn files_around(folder: &Path, searched: &Path, budget: &mut usize) -> Option<Vec<String>> {
    let searched = searched.to_owned();
    let is_wanted = move |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_repository =
            || entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.path().join(".git").exists();
        entry.path() != searched && is_searched(&name) && !is_usually_ignored(&name) && !is_repository()
    };
    let mut files = Vec::new();
    for entry in WalkBuilder::new(folder).standard_filters(false).filter_entry(is_wanted).build().flatten() {
        *budget = budget.checked_sub(1)?;
        files.extend((is_worth_reading(entry.path()) && entry.path().is_file()).then(|| with_slashes(entry.path())));
    }
    Some(files)
}

fn has_profile(folder: &Path) -> bool {
    has_file(folder, |file| is_profile(&with_slashes(file)))
}

fn has_manifests(folder: &Path) -> bool {
    has_file(folder, |file| is_worth_reading(file) && file.extension().is_none_or(|extension| extension != "json"))
}

fn has_file(folder: &Path, fits: impl Fn(&Path) -> bool) -> bool {
    entries_of(folder.into()).any(|entry| fits(&entry))
}
