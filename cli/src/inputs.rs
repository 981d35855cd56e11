//! From the paths on the command line to sources.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use plimsoll_core::store::Unread;
use plimsoll_core::store::selection::{context_above, is_worth_reading};
use plimsoll_core::{CheckOptions, Role, Source};
use rayon::prelude::*;

use crate::args::Inputs;
use crate::files::{STDIN, absolute, entries_of, read, with_slashes};
use crate::walk::{self, walk};

/// The files whose names are not UTF-8, by what findings call them.
pub struct OddNames(HashMap<String, PathBuf>);

pub struct Input {
    /// As the user would write it.
    pub path: PathBuf,
    pub role: Role,
    pub unread: Option<Unread>,
}

impl Input {
    pub fn read(&self) -> Result<Source> {
        let unread = |why| Ok(Source::unread(with_slashes(&self.path), why));
        let mut source = self.unread.map_or_else(|| read(&self.path), unread)?;
        source.role = self.role;
        Ok(source)
    }
}

impl Inputs {
    pub fn options(&self) -> CheckOptions {
        self.options_over(CheckOptions::default())
    }

    /// `options` keeps what the command line does not give.
    pub fn options_over(&self, mut options: CheckOptions) -> CheckOptions {
        (options.namespace, options.all) = (self.selection.namespace.clone(), self.selection.all);
        options.today = Some(Timestamp::now().to_zoned(TimeZone::UTC).date().to_string());
        options
    }

    /// What was named, and what lies around that. A file of the latter that cannot be read is left out.
    pub fn read(&self, here: &Path) -> Result<(Vec<Source>, OddNames)> {
        let files: Vec<_> = self.list(here)?.into_iter().collect();
        let odd = files.iter().map(|(_, input)| &input.path).filter(|path| path.to_str().is_none());
        let odd_names = OddNames(odd.map(|path| (with_slashes(path), path.clone())).collect());
        let read = |(place, input): (OsString, Input)| match input.read() {
            Ok(mut source) => {
                let is_stream = input.role == Role::Named && (input.path == Path::new(STDIN) || !input.path.is_file());
                source.path = (!is_stream).then(|| with_slashes(place.as_ref()));
                if input.path == Path::new(STDIN) {
                    source.name.clone_from(&self.stdin_name);
                }
                Some(Ok(source))
            }
            Err(error) => (input.role != Role::Context).then_some(Err(error)),
        };
        Ok((files.into_par_iter().filter_map(read).collect::<Result<_>>()?, odd_names))
    }

    pub fn excludes(&self) -> Result<Gitignore> {
        let mut excludes = GitignoreBuilder::new("");
        for pattern in &self.selection.exclude {
            excludes.add_line(None, pattern).with_context(|| format!("--exclude {pattern}"))?;
        }
        Ok(excludes.build()?)
    }

    /// Every file to read, by its absolute path. The keys are strings, which compare many times faster than paths.
    pub fn list(&self, here: &Path) -> Result<BTreeMap<OsString, Input>> {
        let excludes = self.excludes()?;
        let mut files: BTreeMap<OsString, Input> = BTreeMap::new();
        let add = |files: &mut BTreeMap<_, Input>, path: PathBuf, role: Role, unread: Option<Unread>| {
            let known = files.entry(absolute(here, &path).into_os_string()).or_insert(Input { path, role, unread });
            known.role = role.min(known.role);
        };
        let (mut folders, mut links) = (BTreeSet::new(), Vec::new());
        for path in &self.paths {
            if path.is_dir() {
                let listing = walk(path, &excludes)?;
                listing.files.into_iter().for_each(|file| add(&mut files, file, Role::Found, None));
                listing.unread.into_iter().for_each(|(path, why)| add(&mut files, path, Role::Found, Some(why)));
                links.extend(listing.linked_folders);
                folders.insert((path.clone(), false));
            } else if !path.ancestors().any(|part| excludes.matched(part, part != path).is_ignore()) {
                add(&mut files, path.clone(), Role::Named, None);
                let folder = path.parent().filter(|_| path != Path::new(STDIN) && path.is_file());
                folders.extend(folder.map(|folder| (folder.into(), true)));
            }
        }
        if !links.is_empty() {
            let listed = files.keys().filter_map(|file| fs::canonicalize(file).ok()).collect();
            for link in links.into_iter().filter(|link| walk::leads_to_unlisted_files(link, &listed)) {
                add(&mut files, link, Role::Found, Some(Unread::LinkedFolder));
            }
        }
        for (folder, with_siblings) in folders {
            // A named file may be an Agent, which is compared with what it was rendered to, for any environment.
            let rendered = folder.join("k8s");
            let near =
                [folder.clone(), rendered.clone()].into_iter().chain(entries_of(rendered)).filter(|_| with_siblings);
            let siblings = near.flat_map(entries_of).filter(|file| is_worth_reading(file));
            let above = context_above(&absolute(here, &folder)).collect::<Vec<_>>();
            siblings
                .chain(above)
                .filter(|file| file.is_file())
                .for_each(|file| add(&mut files, file, Role::Context, None));
        }
        Ok(files)
    }
}

impl OddNames {
    /// Where a source was read from, as the user would write it.
    pub fn path_of(&self, source: &Source) -> PathBuf {
        self.0.get(&source.name).cloned().unwrap_or_else(|| source.name.clone().into())
    }
}
