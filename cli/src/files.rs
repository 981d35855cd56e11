//! Paths, and reading one file.

use std::fs::{self, File, Metadata};
use std::io::{self, Read as _};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plimsoll_core::verdict::UNNAMED_STREAM;
use plimsoll_core::{MAX_FILE_BYTES, Source, one_line};

pub const STDIN: &str = "-";

/// Without asking the disk, so that a link keeps its own place among its neighbours.
pub fn absolute(here: &Path, path: &Path) -> PathBuf {
    let mut absolute = here.to_owned();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(absolute.pop()),
            other => absolute.push(other),
        }
    }
    absolute
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// What lies directly in a folder. Nothing, if it cannot be read.
pub fn entries_of(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    entries.map(move |entry| folder.join(entry.file_name()))
}

/// Reads a file or standard input.
pub fn read(path: &Path) -> Result<Source> {
    let name = if path == Path::new(STDIN) { UNNAMED_STREAM.into() } else { with_slashes(path) };
    load(path, &name).with_context(|| format!("cannot read {}", one_line(&name)))
}

/// Likewise, under the name that findings are to call it.
pub fn load(path: &Path, name: &str) -> io::Result<Source> {
    if path == Path::new(STDIN) {
        return load_at_most(io::stdin(), 0, name);
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let source = load_at_most(file, usize::try_from(metadata.len()).unwrap_or(usize::MAX), name)?;
    Ok(if metadata.is_file() {
        source.on_disk(identity(path, &metadata), metadata.permissions().readonly())
    } else {
        source
    })
}

/// Stops at once if there is too much. `size` is what is known of that beforehand.
fn load_at_most(reader: impl io::Read, size: usize, name: &str) -> io::Result<Source> {
    const HEAD: usize = 64 << 10;
    let most = if size > MAX_FILE_BYTES { HEAD } else { MAX_FILE_BYTES + 1 };
    let mut bytes = Vec::with_capacity(size.min(most) + 1);
    reader.take(most as u64).read_to_end(&mut bytes)?;
    Ok(match size.max(bytes.len()) > MAX_FILE_BYTES {
        true => Source::too_large(name, bytes[..HEAD.min(bytes.len())].to_vec()),
        false => Source::from_bytes(name, bytes),
    })
}

#[cfg(unix)]
fn identity(_: &Path, metadata: &Metadata) -> [u64; 2] {
    use std::os::unix::fs::MetadataExt;
    [metadata.dev(), metadata.ino()]
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &Metadata) -> [u64; 2] {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    [0, BuildHasherDefault::<DefaultHasher>::new().hash_one(path.canonicalize().unwrap_or_else(|_| path.into()))]
}

/// Reads a profile, an Agent or a baseline, which must be text.
pub fn read_text(path: &Path) -> Result<Source> {
    let source = read(path)?;
    ensure!(
        source.is_text(),
        "cannot read {}: it is not UTF-8 or UTF-16 text of at most {} MiB",
        source.name,
        MAX_FILE_BYTES >> 20
    );
    Ok(source)
}
