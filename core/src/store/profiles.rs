//! Which profile governs a folder.

use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, io};

use super::{Entry, Memo, Repository, Source, paths, read_profile};
use crate::spec::Profile;
use crate::syntax::{FieldErrors, Invalid, MAX_FILE_BYTES, one_line};

const PROFILE_FILES: [&str; 2] = [super::selection::PROFILE_FILE, "plimsoll.yml"];

#[derive(Clone)]
pub enum ProfileChoice {
    /// The nearest above each file, or else this one.
    Nearest(Arc<Profile>),
    /// This one for every file.
    Given(Arc<Profile>),
    /// The one in this file for every file, with its `targets` in place of any other's.
    File(Source),
}

impl Default for ProfileChoice {
    fn default() -> Self {
        Self::Nearest(Arc::default())
    }
}

#[derive(Debug)]
pub enum ProfileError {
    Unreadable {
        name: String,
        cause: io::Error,
    },
    /// The file that is at fault may be one that the profile extends.
    Invalid {
        file: Box<Source>,
        problems: Invalid,
    },
}

impl ProfileError {
    /// The name of the file that is at fault.
    pub fn file(&self) -> &str {
        match self {
            Self::Unreadable { name, .. } => name,
            Self::Invalid { file, .. } => &file.name,
        }
    }
}

impl fmt::Display for ProfileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = one_line(self.file());
        let problems = match self {
            Self::Unreadable { cause, .. } => return write!(f, "cannot read {name}: {cause}"),
            Self::Invalid { problems, .. } => problems,
        };
        f.write_str("the profile is not valid")?;
        problems.0.iter().try_for_each(|problem| match problem.position {
            Some((line, column)) => write!(f, "\n{name}:{line}:{column}: {problem}"),
            None => write!(f, "\n{name}: {problem}"),
        })
    }
}

impl std::error::Error for ProfileError {}

/// Whether a file is named as a profile.
pub fn is_profile(path: &str) -> bool {
    PROFILE_FILES.contains(&paths::name(path))
}

/// The path of the nearest profile in or above `folder`.
pub fn nearest_profile(folder: &str, exists: impl Fn(&str) -> bool) -> Option<String> {
    paths::ancestors(folder).find_map(|folder| profile_in(folder, &exists))
}

fn profile_in(folder: &str, exists: impl Fn(&str) -> bool) -> Option<String> {
    PROFILE_FILES.iter().map(|name| format!("{folder}/{name}")).find(|path| exists(path))
}

/// Reads the profile that [`nearest_profile`] found.
///
/// # Errors
/// It cannot be read, is not valid, or has a twin under the other name, which would be passed over in silence.
pub fn read_nearest_profile(path: &str, read: &dyn Fn(&str) -> io::Result<Source>) -> Result<Profile, ProfileError> {
    let source = read(path).map_err(|cause| ProfileError::Unreadable { name: path.into(), cause })?;
    let twin = format!("{}/{}", paths::parent(path), PROFILE_FILES[1]);
    match (twin != path).then(|| read(&twin)) {
        Some(Ok(file)) => {
            let message = format!("there is a {} in this folder too", PROFILE_FILES[0]);
            let problems = FieldErrors::one("", message, "keep one of the two").into();
            Err(ProfileError::Invalid { file: Box::new(file), problems })
        }
        _ => read_profile(&source, read),
    }
}

/// A profile must be whole text.
pub(super) fn require_text(source: &Source) -> io::Result<()> {
    let refusal =
        || io::Error::other(format!("it is not UTF-8 or UTF-16 text of at most {} MiB", MAX_FILE_BYTES >> 20));
    source.is_text().then_some(()).ok_or_else(refusal)
}

type LoadedProfile = Result<Arc<Profile>, Arc<ProfileError>>;

/// Finds and reads each profile once.
pub(crate) struct Profiles {
    choice: ProfileChoice,
    /// What an editor has in place of the saved files, by path.
    unsaved: HashMap<String, String>,
    /// The rules whose levels no profile sets.
    fixed_rules: &'static [&'static str],
    by_folder: Memo<String, LoadedProfile>,
}

impl Profiles {
    pub fn new(choice: ProfileChoice, unsaved: HashMap<String, String>, fixed_rules: &'static [&'static str]) -> Self {
        Self { choice, unsaved, fixed_rules, by_folder: Memo::default() }
    }

    /// The file that the user named as the profile.
    pub fn named_file(&self) -> Option<&Source> {
        if let ProfileChoice::File(source) = &self.choice { Some(source) } else { None }
    }

    /// Folders under one profile get the same `Arc`.
    pub fn of(&self, folder: &str, repository: &dyn Repository) -> LoadedProfile {
        let read = |path: &str| match (repository.read(path), self.unsaved.get(path)) {
            (Ok(saved), Some(text)) if saved.is_text() => Ok(saved.with_text(text.clone())),
            (Err(_), Some(text)) => Ok(Source::new(path, text)),
            (saved, _) => saved,
        };
        let fallback = match &self.choice {
            ProfileChoice::Given(profile) => return self.by_folder.get("", || Ok(self.adjusted(profile.clone()))),
            ProfileChoice::File(source) => return self.by_folder.get("", || self.keep(read_profile(source, &read))),
            ProfileChoice::Nearest(fallback) => fallback,
        };
        let exists = |path: &str| {
            self.unsaved.contains_key(path) || matches!(repository.entry(path), Entry::File | Entry::Outside)
        };
        self.by_folder.get(folder, || match profile_in(folder, exists) {
            Some(path) => self.keep(read_nearest_profile(&path, &read)),
            None if folder.is_empty() => Ok(self.adjusted(fallback.clone())),
            None => self.of(paths::parent(folder), repository),
        })
    }

    fn keep(&self, read: Result<Profile, ProfileError>) -> LoadedProfile {
        Ok(self.adjusted(Arc::new(read?)))
    }

    fn adjusted(&self, mut profile: Arc<Profile>) -> Arc<Profile> {
        if self.fixed_rules.iter().any(|id| profile.rules.contains_key(*id)) {
            Arc::make_mut(&mut profile).rules.retain(|id, _| !self.fixed_rules.contains(&id.as_str()));
        }
        profile
    }
}
