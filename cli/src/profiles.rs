//! Finds and reads profiles.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use plimsoll_core::Profile;

use crate::{inputs, output};

pub const FILE_NAME: &str = "plimsoll.yaml";

/// Says which profile file governs a folder, asking the disk about each folder once.
pub struct Finder<'a> {
    named: Option<&'a Path>,
    known: HashMap<OsString, Option<PathBuf>>,
}

impl<'a> Finder<'a> {
    pub fn new(named: Option<&'a Path>) -> Self {
        Self { named, known: HashMap::new() }
    }

    /// `folder` is absolute. `None` means the default profile.
    pub fn for_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        if let Some(named) = self.named {
            return Some(named.into());
        }
        if let Some(known) = self.known.get(folder.as_os_str()) {
            return known.clone();
        }
        let found =
            Some(folder.join(FILE_NAME)).filter(|file| file.is_file()).or_else(|| self.for_folder(folder.parent()?));
        self.known.insert(folder.into(), found.clone());
        found
    }
}

pub fn load(file: Option<&Path>) -> Result<Profile> {
    let Some(file) = file else { return Ok(Profile::default()) };
    let source = inputs::read_text(file)?;
    Profile::parse(&source.text)
        .map_err(|invalid| anyhow!("the profile is not valid\n{}", output::problems(&source.name, &invalid)))
}

/// The profile for one folder, and the folder that the profile is in.
pub fn nearest(named: Option<&Path>, folder: &Path) -> Result<(Profile, PathBuf)> {
    let folder = inputs::absolute(&std::env::current_dir()?, folder);
    let file = Finder::new(named).for_folder(&folder);
    Ok((load(file.as_deref())?, file.as_deref().and_then(Path::parent).map_or(folder, Into::into)))
}
