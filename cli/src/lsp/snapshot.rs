//! What the editor has open, and which files and profiles that makes for.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use lsp_types::Uri;
use plimsoll_core::session::{Cache, Session, SessionOptions};
use plimsoll_core::store::selection::is_worth_reading;
use plimsoll_core::store::{Interest, ProfileChoice, Repository, nearest_profile, read_nearest_profile, read_profile};
use plimsoll_core::targets::{Build, BuildFailure, Builder};
use plimsoll_core::verdict::UNNAMED_STREAM;
use plimsoll_core::{Profile, Role, Source};
use rayon::prelude::*;

use super::uri;
use crate::args::{Inputs, Lsp};
use crate::files::{self, absolute, with_slashes};
use crate::inputs::Input;
use crate::repository::Disk;

/// The text of each open file, by its path.
pub type Buffers = HashMap<String, String>;

pub struct Settings {
    args: Lsp,
    here: PathBuf,
    profile: Option<PathBuf>,
}

impl Settings {
    pub fn new(args: Lsp, profile: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir()?;
        let settings = Self { args, profile: profile.map(|file| absolute(&here, file)), here };
        settings.inputs(std::iter::empty()).excludes()?;
        Ok(settings)
    }

    fn inputs<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Inputs {
        let paths = paths.filter(|path| path.exists()).map(Into::into).collect();
        Inputs { paths, selection: self.args.selection.clone(), stdin_name: UNNAMED_STREAM.into() }
    }
}

/// What the editor has open at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub settings: Arc<Settings>,
    pub folders: Vec<String>,
    pub buffers: Buffers,
}

/// Runs the real programs, and says so before it starts any.
struct NotifyingBuilder<F>(F);

impl<F: Fn() + Send + Sync> Builder for NotifyingBuilder<F> {
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>> {
        self.0();
        builds.par_iter().with_max_len(1).map(|build| plimsoll_builders::build(build)).collect()
    }
}

impl Snapshot {
    /// What a session takes from the command line and the editor.
    pub fn options(&self, cache: &Cache) -> SessionOptions {
        let (check, build) = (self.inputs().options(), self.settings.args.building.options());
        SessionOptions {
            check,
            build,
            unsaved: self.buffers.clone(),
            cache: cache.clone(),
            ..SessionOptions::default()
        }
    }

    /// The editor's folders as `plimsoll check` would read them, had every buffer been saved.
    pub fn session(&self, mut options: SessionOptions, on_build: impl Fn() + Send + Sync + 'static) -> Result<Session> {
        let mut disk = Disk::new(&self.inputs())?;
        disk.has_absolute_names = true;
        if let Some(file) = self.settings.profile.as_deref().map(with_slashes) {
            let source = self.read_unsaved(&file).map_err(|cause| anyhow::anyhow!("cannot read {file}: {cause}"))?;
            options.profile = ProfileChoice::File(source);
        }
        let read = |files: Vec<Input>| files.par_iter().filter_map(|file| self.read_saved(file)).collect::<Result<_>>();
        let scopes = self.scopes(&disk)?.into_iter().map(read).collect::<Result<_>>()?;
        Ok(Session::new(Arc::new(disk), Arc::new(NotifyingBuilder(on_build)), scopes, options))
    }

    /// The profile that governs a file, if it can be used.
    pub fn profile_of(&self, file: &str) -> Option<Profile> {
        let read = |path: &str| self.read_unsaved(path);
        if let Some(named) = &self.settings.profile {
            return read_profile(&read(&with_slashes(named)).ok()?, &read).ok();
        }
        let exists = |path: &str| self.buffers.contains_key(path) || Path::new(path).is_file();
        let nearest = nearest_profile(file.rsplit_once('/')?.0, exists);
        nearest.map_or(Some(Profile::default()), |path| read_nearest_profile(&path, &read).ok())
    }

    fn read_unsaved(&self, path: &str) -> io::Result<Source> {
        let mut source = self
            .buffers
            .get(path)
            .map_or_else(|| files::load(path.as_ref(), path), |text| Ok(Source::new(path, text)))?;
        source.path = Some(path.into());
        Ok(source)
    }

    fn open_manifests(&self) -> impl Iterator<Item = &Path> {
        self.buffers.keys().map(Path::new).filter(|file| is_worth_reading(file))
    }

    /// The path by which the folders know a file, though the editor may have reached it around a link.
    pub fn path_of(&self, uri: &Uri) -> Option<String> {
        let path = PathBuf::from(uri::to_path(uri)?);
        let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let within = |folder: &String| {
            let below = real()?.strip_prefix(Path::new(folder).canonicalize().ok()?).ok()?.to_owned();
            Some(Path::new(folder).join(below))
        };
        let respelt = if self.is_in_a_folder(&path) { None } else { self.folders.iter().find_map(within) };
        Some(with_slashes(respelt.as_ref().unwrap_or(&path)))
    }

    fn is_in_a_folder(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// The folders, and each open file that lies in none of them.
    fn inputs(&self) -> Inputs {
        let loose = self.open_manifests().filter(|file| !self.is_in_a_folder(file));
        self.settings.inputs(self.folders.iter().map(Path::new).chain(loose))
    }

    /// The files of each folder, and of each other place where one is open. One scope answers no reference of another,
    /// or opening a stranger's ConfigMap, or one that git ignores, would mend an agent that lacks its own.
    fn scopes(&self, disk: &Disk) -> Result<Vec<Vec<Input>>> {
        let list = |paths: &[&Path]| self.settings.inputs(paths.iter().copied()).list(&self.settings.here);
        // Opening a file does not say that it is meant for Kubernetes, as naming it to the command does.
        let found = |file: &Path| (file.into(), Input { path: file.into(), role: Role::Found, unread: None });
        let mut strays: Vec<_> = self.open_manifests().collect();
        strays.retain(|file| disk.interest(&with_slashes(file)) != Interest::Excluded);

        let mut scopes = Vec::new();
        let folders: BTreeSet<_> = self.folders.iter().map(Path::new).collect();
        for folder in folders.iter().filter(|folder| !folder.parent().is_some_and(|above| self.is_in_a_folder(above))) {
            let mut files = list(&[folder])?;
            files.extend(strays.iter().copied().filter(|file| file.starts_with(folder) && !file.exists()).map(found));
            strays.retain(|file| files.get(file.as_os_str()).is_none_or(|listed| listed.role == Role::Context));
            scopes.push(files);
        }
        strays.sort_by_key(|file| file.parent());
        for neighbours in strays.chunk_by(|a, b| a.parent() == b.parent()) {
            let mut files = list(neighbours)?;
            files.extend(neighbours.iter().copied().map(found));
            scopes.push(files);
        }
        Ok(scopes.into_iter().map(|files| files.into_values().collect()).collect())
    }

    /// A file that was never saved has its buffer's text. `None` for one that has gone since it was listed.
    fn read_saved(&self, input: &Input) -> Option<Result<Source>> {
        let path = with_slashes(&input.path);
        let mut source = match (input.read(), self.buffers.get(&path)) {
            (Ok(saved), _) => saved,
            (Err(_), Some(text)) => Source::new(&path, text),
            (Err(error), None) => return (input.role != Role::Context && input.path.exists()).then_some(Err(error)),
        };
        (source.path, source.role) = (Some(path), input.role);
        Some(Ok(source))
    }
}
