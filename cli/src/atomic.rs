//! Writes files so that a crash leaves the old one or the new one, never half of either.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plimsoll_builders::Temporary;

/// A file's new contents, on disk beside it but not yet in its place.
pub struct Staged {
    target: PathBuf,
    temporary: Temporary,
}

impl Staged {
    /// A symbolic link stays one: it is the file behind it that is replaced, with its mode and owner.
    pub fn new(path: &Path, contents: &[u8]) -> Result<Self> {
        Self::prepare(path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    fn prepare(path: &Path, contents: &[u8]) -> io::Result<Self> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (folder, existing) = (target.parent().unwrap_or(&target), fs::metadata(&target).ok());
        if existing.as_ref().is_some_and(|existing| existing.permissions().readonly() || !existing.is_file()) {
            return Err(io::Error::other("it is read-only, or no ordinary file"));
        }
        fs::create_dir_all(folder)?;
        let (temporary, mut file) = temporary_in(folder, existing.as_ref())?;
        file.write_all(contents)?;
        file.sync_all()?;
        Ok(Self { temporary, target })
    }

    pub fn commit(self) -> Result<()> {
        self.temporary.persist(&self.target).with_context(|| format!("cannot write {}", self.target.display()))
    }
}

fn temporary_in(folder: &Path, like: Option<&fs::Metadata>) -> io::Result<(Temporary, File)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".plimsoll-");
    let Some(like) = like else {
        // A new file gets the usual mode, which the umask narrows, rather than a temporary file's.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        return Temporary::file(&builder, folder);
    };
    let (temporary, file) = Temporary::file(&builder, folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and for anyone else it is theirs already or as near as it can be.
        let _ = fchown(&file, Some(like.uid()), Some(like.gid()));
    }
    file.set_permissions(like.permissions())?;
    Ok((temporary, file))
}
