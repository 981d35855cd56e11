//! Knows every running program and every temporary file, so that none outlives this process.
//!
//! Each is ended or removed when its owner is dropped. No destructor runs after a signal, or on another thread when
//! `main` returns, and [`shut_down`] is for those cases.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

/// Is shared by whoever makes or removes something, and is taken for good by [`shut_down`].
static GATE: RwLock<()> = RwLock::new(());
static ALIVE: Mutex<Alive> = Mutex::new(Alive { programs: BTreeSet::new(), paths: BTreeSet::new() });

struct Alive {
    /// Their process ids.
    programs: BTreeSet<u32>,
    paths: BTreeSet<PathBuf>,
}

fn pass_gate() -> RwLockReadGuard<'static, ()> {
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

fn alive() -> MutexGuard<'static, Alive> {
    ALIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every running program and removes every temporary file. The caller must then end the process.
///
/// From here on, a thread that starts or finishes a build waits for ever, as does a second call. So nothing new is
/// left behind, and nobody takes a program that was ended for one that failed.
pub fn shut_down() {
    std::mem::forget(GATE.write());
    let alive = alive();
    alive.programs.iter().copied().for_each(kill_group);
    alive.paths.iter().for_each(|path| remove(path));
}

fn remove(path: &Path) {
    // A program that has just been killed may still finish making one file.
    const ATTEMPTS: usize = 3;
    for _ in 0..ATTEMPTS {
        let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        if removed.is_ok() {
            return;
        }
    }
}

/// A file or a folder that is removed when this is dropped.
pub struct Temporary(PathBuf);

impl Temporary {
    /// An empty folder that only this user can open.
    ///
    /// # Errors
    /// The folder cannot be made.
    pub fn folder() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let _gate = pass_gate();
        Ok(Self::register(builder.prefix("plimsoll-").tempdir()?.keep()))
    }

    /// An empty file in `folder`.
    ///
    /// # Errors
    /// The file cannot be made.
    pub fn file(builder: &tempfile::Builder<'_, '_>, folder: &Path) -> io::Result<(Self, File)> {
        let _gate = pass_gate();
        let (file, path) = builder.tempfile_in(folder)?.keep()?;
        Ok((Self::register(path), file))
    }

    fn register(path: PathBuf) -> Self {
        alive().paths.insert(path.clone());
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file into this folder, with the folders above it.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> io::Result<()> {
        let (_gate, path) = (pass_gate(), self.0.join(name));
        fs::create_dir_all(path.parent().unwrap_or(&self.0))?;
        fs::write(path, contents)
    }

    /// Moves it to `target`, where it stays.
    ///
    /// # Errors
    /// It cannot be moved, and is removed.
    pub fn persist(self, target: &Path) -> io::Result<()> {
        let gate = pass_gate();
        let moved = fs::rename(&self.0, target);
        drop(gate);
        moved
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _gate = pass_gate();
        remove(&self.0);
        alive().paths.remove(&self.0);
    }
}

/// A program that is killed when this is dropped, with all that it has started.
pub(crate) struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let _gate = pass_gate();
        let child = command.spawn()?;
        alive().programs.insert(child.id());
        Ok(Self(child))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _gate = pass_gate();
        kill_group(self.0.id());
        // Neither fails, unless the program is gone already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
        alive().programs.remove(&self.0.id());
    }
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = leader.try_into().ok().and_then(Pid::from_raw) {
        // It fails if all of them have ended.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Elsewhere there are no process groups, and a console passes Ctrl+C to every program on it.
#[cfg(not(unix))]
fn kill_group(_: u32) {}
