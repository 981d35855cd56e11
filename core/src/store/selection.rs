//! Which files count, and under which profile. A shell lists and reads them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::spec::Profile;
use crate::store::extends::read_profile;
use crate::store::{Role, Source, paths};
use crate::syntax::Invalid;

pub const PROFILE_FILE: &str = "plimsoll.yaml";
pub(crate) const CHART_FILE: &str = "Chart.yaml";
pub(crate) const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Whether a file that is found in a folder is worth reading.
pub fn is_worth_reading(file: &Path) -> bool {
    has_extension(file, &["yaml", "yml", "json"]) || is_kustomization(file) || is_template_by_name(file)
}

/// Which files of a folder to read, for a shell that cannot come back for more: those worth reading, and those that a
/// kustomization or a chart beside or above them usually takes in.
pub fn files_to_open(names: &[String]) -> Vec<&String> {
    let is_marker = |name: &&String| is_kustomization(name.as_ref()) || paths::name(name) == CHART_FILE;
    let targets: HashSet<_> = names.iter().filter(is_marker).map(|name| Path::new(paths::parent(name))).collect();
    let is_input = |file: &Path| {
        (has_extension(file, &["env", "properties", "tpl", "txt"]) || file.ends_with(".env"))
            && file.ancestors().any(|folder| targets.contains(folder))
    };
    names.iter().filter(|name| is_worth_reading(name.as_ref()) || is_input(name.as_ref())).collect()
}

pub fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATION_FILES.iter().any(|name| file.ends_with(name))
}

/// Such as `deployment.yaml.j2`.
pub(crate) fn is_template_by_name(file: &Path) -> bool {
    has_extension(file, &["j2", "jinja", "jinja2", "tpl", "tmpl", "gotmpl", "template", "tftpl"])
        && file.file_stem().is_some_and(|stem| has_extension(stem.as_ref(), &["yaml", "yml"]))
}

fn has_extension(file: &Path, wanted: &[&str]) -> bool {
    file.extension().is_some_and(|extension| wanted.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

/// Whether a folder of this name is searched. Hidden ones are, since manifests are kept in `.deploy/` and the like.
pub fn is_searched(folder: &str) -> bool {
    folder != ".git"
}

/// Whether nearly every `.gitignore` has this folder.
pub fn is_usually_ignored(folder: &str) -> bool {
    matches!(folder, "node_modules" | "target" | ".venv" | ".tools")
}

/// The files that may say what those in `folder` are: a patch is often far below its kustomization, and a template
/// below its chart.
pub fn context_above(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = || KUSTOMIZATION_FILES.into_iter().chain([CHART_FILE, "values.yaml"]);
    folder.ancestors().flat_map(move |above| names().map(|name| above.join(name)))
}

/// Finds the profile that governs a folder, asking about each folder once.
pub struct ProfileFinder<F> {
    is_file: F,
    known: HashMap<OsString, Option<PathBuf>>,
}

impl<F: Fn(&Path) -> bool> ProfileFinder<F> {
    pub fn new(is_file: F) -> Self {
        Self { is_file, known: HashMap::new() }
    }

    /// The nearest profile in or above `folder`.
    pub fn nearest(&mut self, folder: &Path) -> Option<PathBuf> {
        if let Some(known) = self.known.get(folder.as_os_str()) {
            return known.clone();
        }
        let here = Some(folder.join(PROFILE_FILE)).filter(|file| (self.is_file)(file));
        let found = here.or_else(|| self.nearest(folder.parent()?));
        self.known.insert(folder.into(), found.clone());
        found
    }

    /// Groups files, each with its folder and its role, by their profile. A group with nothing to report on is left out.
    pub fn group<T>(&mut self, files: impl Iterator<Item = (PathBuf, Role, T)>) -> Vec<(Option<PathBuf>, Vec<T>)> {
        let mut groups: BTreeMap<_, (bool, Vec<T>)> = BTreeMap::new();
        for (folder, role, file) in files {
            let (is_reported, members) = groups.entry(self.nearest(&folder)).or_default();
            *is_reported |= role != Role::Context;
            members.push(file);
        }
        groups.into_iter().filter(|(_, (is_reported, _))| *is_reported).map(|(key, (_, files))| (key, files)).collect()
    }
}

/// Files that are judged together.
pub struct Batch {
    pub profile: Profile,
    pub sources: Vec<Source>,
}

/// Sorts files that have been read under the profiles among them. `fallback` governs those with none above them.
///
/// # Errors
/// The name of a profile that is not valid, and why.
pub fn batches(sources: &[Source], fallback: &Profile) -> Result<Vec<Batch>, (String, Invalid)> {
    fn path_of(source: &Source) -> &Path {
        Path::new(source.path.as_deref().unwrap_or_default())
    }
    let read = |path: &str| {
        let found = sources.iter().find(|source| source.path.as_deref() == Some(path));
        found.cloned().ok_or_else(|| "it is not among the files that were opened".into())
    };
    let profiles = sources.iter().filter(|source| source.place().1 == PROFILE_FILE);
    let profiles: HashMap<_, _> = profiles.map(|source| (path_of(source), source)).collect();
    let files = sources.iter().map(|source| (source.place().0.into(), source.role, source.clone()));
    let batch = |(file, sources): (Option<PathBuf>, Vec<Source>)| {
        let profile = match file.and_then(|file| profiles.get(&*file)) {
            Some(source) => read_profile(source, &read)?,
            None => fallback.clone(),
        };
        Ok(Batch { profile, sources })
    };
    ProfileFinder::new(|file: &Path| profiles.contains_key(file)).group(files).into_iter().map(batch).collect()
}
