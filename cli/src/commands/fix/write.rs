//! Puts fixed texts on disk without losing anything: not an edit made meanwhile, and not a value on its way between files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, ensure};
use plimsoll_core::fix::FileFix;
use plimsoll_core::{Source, one_line};

use crate::atomic::Staged;
use crate::inputs::OddNames;
use crate::lock::Lock;

pub enum Written {
    All,
    /// With the name of each file that cannot be written, and why.
    Nothing(Vec<(String, Error)>),
}

/// `read` are all the files that were listed.
pub fn write(changed: &[FileFix], read: &[Arc<Source>], odd_names: &OddNames) -> Result<Written> {
    let mut files = Files::of(changed, read, odd_names)?;
    let _lock = Lock::over(files.changing())?;
    match [Version::WithAdditions, Version::Final].map(|version| files.stage(version)) {
        [Ok(additions), Ok(removals)] => {
            files.replace(additions)?;
            files.replace(removals).map(|()| Written::All)
        }
        [Err(unwritable), _] | [_, Err(unwritable)] => Ok(Written::Nothing(unwritable)),
    }
}

/// Every file gets its additions before any loses something.
#[derive(Clone, Copy)]
enum Version {
    Read,
    WithAdditions,
    Final,
}

struct File<'a> {
    source: &'a Source,
    /// As the user wrote it.
    path: PathBuf,
    /// The text of each version.
    texts: [&'a str; 3],
    /// The version that should be on disk now.
    current: Version,
}

impl<'a> File<'a> {
    fn new(source: &'a Source, path: &Path, with_additions: &'a str, fixed: &'a str) -> Self {
        Self { source, path: path.into(), texts: [&source.text, with_additions, fixed], current: Version::Read }
    }

    fn text(&self, version: Version) -> &'a str {
        self.texts[version as usize]
    }

    /// Whether a version differs from the one before it.
    fn changes_at(&self, version: Version) -> bool {
        self.texts[..version as usize].last().is_some_and(|earlier| *earlier != self.text(version))
    }
}

/// By their canonical paths, so that a file with links to it counts once.
#[derive(Default)]
struct Files<'a> {
    by_path: BTreeMap<PathBuf, File<'a>>,
    has_written: bool,
}

struct Replacement {
    path: PathBuf,
    version: Version,
    staged: Staged,
}

impl<'a> Files<'a> {
    fn of(changed: &'a [FileFix], read: &'a [Arc<Source>], odd_names: &OddNames) -> Result<Self> {
        let mut files = Self::default();
        for FileFix { source, text, before_removals, .. } in changed {
            files.add(File::new(source, &odd_names.path_of(source), before_removals, text))?;
        }
        // A value may be removed from one file because another, which stays as it is, has it too.
        if changed.iter().any(|file| file.text != file.before_removals) {
            for source in read.iter().filter(|source| source.is_text()) {
                files.add(File::new(source, &odd_names.path_of(source), &source.text, &source.text))?;
            }
        }
        Ok(files)
    }

    /// Of several names for one file, the first counts.
    fn add(&mut self, file: File<'a>) -> Result<()> {
        let path = fs::canonicalize(&file.path).with_context(|| self.changed_meanwhile(&file))?;
        self.by_path.entry(path).or_insert(file);
        Ok(())
    }

    fn changing(&self) -> impl Iterator<Item = &Path> {
        let changing = self.by_path.iter().filter(|(_, file)| file.text(Version::Read) != file.text(Version::Final));
        changing.map(|(path, _)| path.as_path())
    }

    /// Writes a version beside each file that it changes.
    fn stage(&self, version: Version) -> Result<Vec<Replacement>, Vec<(String, Error)>> {
        let (mut replacements, mut unwritable) = (Vec::new(), Vec::new());
        for (path, file) in self.by_path.iter().filter(|(_, file)| file.changes_at(version)) {
            match Staged::new(&file.path, &file.source.encode(file.text(version))) {
                Ok(staged) => replacements.push(Replacement { path: path.clone(), version, staged }),
                Err(cause) => unwritable.push((file.source.name.clone(), cause)),
            }
        }
        if unwritable.is_empty() { Ok(replacements) } else { Err(unwritable) }
    }

    /// Checks all files before the first is replaced, and each again just before its own turn.
    fn replace(&mut self, replacements: Vec<Replacement>) -> Result<()> {
        if !replacements.is_empty() {
            self.by_path.keys().try_for_each(|path| self.verify(path))?;
        }
        replacements.into_iter().try_for_each(|replacement| self.replace_one(replacement))
    }

    fn replace_one(&mut self, Replacement { path, version, staged }: Replacement) -> Result<()> {
        self.verify(&path)?;
        staged.commit()?;
        self.by_path.entry(path).and_modify(|file| file.current = version);
        self.has_written = true;
        Ok(())
    }

    fn verify(&self, path: &Path) -> Result<()> {
        let file = &self.by_path[path];
        let on_disk = fs::read(path).with_context(|| self.changed_meanwhile(file))?;
        ensure!(on_disk == file.source.encode(file.text(file.current)), self.changed_meanwhile(file));
        Ok(())
    }

    fn changed_meanwhile(&self, file: &File<'_>) -> String {
        let written = if self.has_written { "only some fixes were written" } else { "nothing was written" };
        format!("{} changed while it was being fixed; {written}, so run `fix` again", one_line(&file.source.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `value` moves from the file `from` to the file `to`, and both get another fix.
    fn moving(test: impl FnOnce(Files<'_>, &dyn Fn(&str) -> PathBuf)) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let (from, to) = (Source::new("from", "value"), Source::new("to", ""));
        let mut files = Files::default();
        for (source, with_additions, fixed) in [(&from, "value fixed", "fixed"), (&to, "value", "value")] {
            fs::write(path(&source.name), &source.text).unwrap();
            files.add(File::new(source, &path(&source.name), with_additions, fixed)).unwrap();
        }
        test(files, &path);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "no temporary file is left");
    }

    fn texts(path: &dyn Fn(&str) -> PathBuf) -> [String; 2] {
        ["from", "to"].map(|name| fs::read_to_string(path(name)).unwrap())
    }

    #[test]
    fn an_edit_after_staging_stops_every_write() {
        moving(|mut files, path| {
            let additions = files.stage(Version::WithAdditions).unwrap();
            fs::write(path("to"), "edited").unwrap();
            let error = files.replace(additions).unwrap_err().to_string();
            assert!(error.starts_with("to changed while it was being fixed; nothing was written"), "{error}");
            assert_eq!(texts(path), ["value", "edited"]);
        });
    }

    #[test]
    fn an_edit_after_the_first_write_is_kept() {
        moving(|mut files, path| {
            let mut additions = files.stage(Version::WithAdditions).unwrap();
            files.replace_one(additions.remove(0)).unwrap();
            fs::write(path("to"), "edited").unwrap();
            let error = files.replace_one(additions.remove(0)).unwrap_err().to_string();
            assert!(error.contains("only some fixes were written"), "{error}");
            assert_eq!(texts(path), ["value fixed", "edited"]);
        });
    }

    #[test]
    fn a_value_is_not_removed_once_its_copy_is_gone() {
        moving(|mut files, path| {
            let [additions, removals] = [Version::WithAdditions, Version::Final].map(|next| files.stage(next).unwrap());
            files.replace(additions).unwrap();
            fs::write(path("to"), "an editor's older buffer").unwrap();
            assert!(files.replace(removals).is_err());
            assert_eq!(texts(path), ["value fixed", "an editor's older buffer"]);
        });
    }
}
