//! The API server's rules for names.

pub(crate) use crate::syntax::Format;

pub(crate) const LABEL: Format = Format {
    holds: |name| name.len() <= 63 && is_dns_word(name),
    allowed: "at most 63 lower-case letters, digits and `-`, starting and ending with a letter or digit",
};

pub(crate) const SERVICE: Format = Format {
    holds: |name| (LABEL.holds)(name) && name.starts_with(|c: char| c.is_ascii_lowercase()),
    allowed: "at most 63 lower-case letters, digits and `-`, starting with a letter and ending with a letter or digit",
};

pub(crate) const SUBDOMAIN: Format = Format {
    holds: |name| name.len() <= 253 && name.split('.').all(is_dns_word),
    allowed: "at most 253 lower-case letters, digits, `-` and `.`, starting and ending with a letter or digit",
};

/// The least that any name must be: fit to stand in a URL.
pub(crate) const PATH_SEGMENT: Format = Format {
    holds: |name| !matches!(name, "." | "..") && !name.contains(['/', '%']),
    allowed: "a name without `/` or `%`, other than `.` and `..`",
};

/// The key of a label or annotation.
pub(crate) const QUALIFIED: Format = Format {
    holds: |name| match name.split_once('/') {
        Some((prefix, name)) => (SUBDOMAIN.holds)(prefix) && is_label_word(name),
        None => is_label_word(name),
    },
    allowed: "an optional domain and `/`, then at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit",
};

/// What most kinds ask of a finalizer, besides that it is [`QUALIFIED`].
pub(crate) const FINALIZER: Format = Format {
    holds: |name| name.contains('/') || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion"),
    allowed: "a name with a domain, such as `example.org/cleanup`",
};

pub(crate) const LABEL_VALUE: Format = Format {
    holds: |value| value.is_empty() || is_label_word(value),
    allowed: "at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit",
};

/// The key of a ConfigMap or Secret.
pub(crate) const CONFIG_KEY: Format = Format {
    holds: |key| {
        (1..=253).contains(&key.len()) && key != "." && !key.starts_with("..") && key.bytes().all(is_word_byte)
    },
    allowed: "at most 253 letters, digits, `-`, `_` and `.`",
};

pub(crate) const ENV_NAME: Format = Format {
    holds: |name| !name.is_empty() && name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
    allowed: "printable ASCII characters other than `=`",
};

pub(crate) const PORT_NAME: Format = Format {
    holds: |name| {
        name.len() <= 15
            && is_dns_word(name)
            && !name.contains("--")
            && name.bytes().any(|byte| byte.is_ascii_lowercase())
    },
    allowed: "at most 15 lower-case letters, digits and single `-`, with at least one letter",
};

pub(crate) const ABSOLUTE_PATH: Format = Format {
    holds: |path| path.starts_with('/') && !path.contains(char::is_control),
    allowed: "a path that starts with `/`",
};

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn has_plain_ends(name: &str) -> bool {
    [name.bytes().next(), name.bytes().next_back()]
        .iter()
        .all(|end| end.is_some_and(|byte| byte.is_ascii_alphanumeric()))
}

fn is_dns_word(name: &str) -> bool {
    has_plain_ends(name) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_label_word(name: &str) -> bool {
    name.len() <= 63 && has_plain_ends(name) && name.bytes().all(is_word_byte)
}

/// Whether a container may ask for a resource of this name.
pub(crate) fn is_resource(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage")
        || name.starts_with("hugepages-")
        || (name.contains('/') && !name.starts_with("requests.") && (QUALIFIED.holds)(name))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("use {}", LABEL.allowed)]
#[non_exhaustive]
pub struct InvalidNamespace;

/// Checks a namespace that comes from outside any document, such as a command line.
///
/// # Errors
/// Says what is allowed.
pub fn check_namespace(name: &str) -> Result<(), InvalidNamespace> {
    if (LABEL.holds)(name) { Ok(()) } else { Err(InvalidNamespace) }
}
