//! The profile for a command that judges no files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use plimsoll_core::store::{nearest_profile, read_nearest_profile, read_profile};
use plimsoll_core::{Profile, Source};

use crate::files::{self, absolute, with_slashes};

/// The profile for one folder, and the folder that the profile is in.
pub fn nearest(named: Option<&Path>, folder: &Path) -> Result<(Profile, PathBuf)> {
    let read = |path: &str| files::load(path.as_ref(), path);
    let folder_of = |file: &Path| file.parent().unwrap_or(file).to_owned();
    if let Some(file) = named {
        return Ok((read_profile(&files::read(file)?, &read)?, folder_of(file)));
    }
    let folder = absolute(&std::env::current_dir()?, folder);
    Ok(match nearest_profile(with_slashes(&folder).trim_end_matches('/'), |path| Path::new(path).is_file()) {
        Some(file) => (read_nearest_profile(&file, &read)?, folder_of(file.as_ref())),
        None => (Profile::default(), folder),
    })
}

/// Reads the file that `--profile` names.
pub fn named(file: &Path, here: &Path) -> Result<Source> {
    let mut source = files::read(file)?;
    source.path = Some(with_slashes(&absolute(here, file)));
    Ok(source)
}
