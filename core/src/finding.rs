//! What checking reports. These types are also the JSON output.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Whether a fix can be made without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// The standard leaves one right value, and setting it cannot break a running agent.
    Safe,
    /// The fix picks for the user, or changes behaviour.
    Unsafe,
}

/// One way in which one object breaks the standard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub help: String,
    #[serde(flatten)]
    pub location: Location,
    /// The field within the object, such as `spec.template.spec.containers[name=api].ports[0]`.
    pub path: String,
    /// `None` where no object could be read.
    pub object: Option<ObjectName>,
    pub fix: Option<Safety>,
    pub related: Vec<Related>,
    /// Stays the same while the fault does, whatever lines move or versions change around it.
    pub fingerprint: String,
    /// The agent that the object belongs to, as `namespace/name`.
    pub agent: Option<String>,
}

/// A stretch of a file. Lines and columns start at 1, columns count characters, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// Another place that explains a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Related {
    pub message: &'static str,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ObjectName {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// 128-bit FNV-1a, which unlike the standard library's hasher will be the same in every release.
pub(crate) fn digest(text: &str) -> String {
    let step = |hash: u128, byte: u8| (hash ^ u128::from(byte)).wrapping_mul(0x0100_0000_0000_0000_0000_013b);
    format!("{:032x}", text.bytes().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, step))
}
