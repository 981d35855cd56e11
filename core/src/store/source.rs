//! One file, as the caller read it.

use crate::syntax::yaml::{Encoding, MAX_FILE_BYTES};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// What findings call it.
    pub name: String,
    pub text: String,
    /// Where it is, with `/` between folders. Nearness and kustomizations are worked out from this. `None` for a stream.
    pub path: Option<String>,
    pub role: Role,
    /// `None` if the bytes were not text, and `text` is only their likeness.
    pub(crate) encoding: Option<Encoding>,
    pub(crate) is_cut_short: bool,
    pub(crate) is_loose: bool,
    pub(crate) unread: Option<Unread>,
    /// What the disk knows the file by, under whatever name.
    pub(crate) identity: Option<[u64; 2]>,
    pub(crate) is_read_only: bool,
}

/// Why a shell did not read something that it came across.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// A link that is named like a manifest, and leads nowhere.
    BrokenLink,
    /// A link to a folder with manifests that were not read under another path.
    LinkedFolder,
    /// A `.gitignore` was obeyed, and git could not say which of the files that it matches are tracked.
    IgnoredFiles,
}

/// Why a file is among the sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The user named it.
    Named,
    /// It was found in a folder, so it need not be meant for Kubernetes at all.
    Found,
    /// It only answers references. It is neither reported on nor changed.
    Context,
}

impl Source {
    /// A named file, whose path is its name.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let source = Self::stream(name, text);
        Self { path: Some(source.name.clone()), ..source }
    }

    /// Text that is not on disk, such as standard input.
    pub fn stream(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::from_bytes(name, text.into().into_bytes())
    }

    /// Like [`stream`](Self::stream), from UTF-8 or from UTF-16 with a byte-order mark. Anything else is a `syntax` finding.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        let (text, encoding) =
            Encoding::decode(bytes).map_or_else(|error| (error.lossy, None), |(text, encoding)| (text, Some(encoding)));
        Self {
            name: name.into(),
            text,
            path: None,
            role: Role::Named,
            encoding,
            is_cut_short: false,
            is_loose: false,
            unread: None,
            identity: None,
            is_read_only: false,
        }
    }

    /// A file over [`MAX_FILE_BYTES`]. Its first bytes are enough to tell whether it is a manifest.
    pub fn too_large(name: impl Into<String>, first_bytes: Vec<u8>) -> Self {
        Self { is_cut_short: true, ..Self::from_bytes(name, first_bytes) }
    }

    /// A file that came without its folder, as a browser gives one. Where it lies cannot be judged.
    #[doc(hidden)]
    pub fn loose(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { is_loose: true, ..Self::new(name, text) }
    }

    /// Adds what the disk says of the file. `identity` is the same for a link and its target, as a device and an inode are.
    #[doc(hidden)]
    #[must_use]
    pub fn on_disk(self, identity: [u64; 2], is_read_only: bool) -> Self {
        Self { identity: Some(identity), is_read_only, ..self }
    }

    /// Stands for something that was not read, so that the report says so.
    #[doc(hidden)]
    pub fn unread(name: impl Into<String>, why: Unread) -> Self {
        Self { unread: Some(why), ..Self::new(name, "") }
    }

    /// Whether `text` is all of the file, in an encoding that kubectl reads.
    pub fn is_text(&self) -> bool {
        self.encoding.is_some() && !self.is_cut_short
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.is_cut_short || self.text.len() > MAX_FILE_BYTES
    }

    pub(crate) fn with_text(&self, text: String) -> Self {
        Self { name: self.name.clone(), path: self.path.clone(), text, ..*self }
    }

    /// `text` in this file's encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        self.encoding.unwrap_or_default().encode(text)
    }

    /// The folder with its closing `/`, and the name within it.
    pub(crate) fn place(&self) -> (&str, &str) {
        let path = self.path.as_deref().unwrap_or_default();
        path.split_at(path.rfind('/').map_or(0, |at| at + 1))
    }
}
