//! The path in a rule, such as `containers[*].image` or `podMetadata.labels["app.kubernetes.io/name"]`.

use serde::{Serialize, Serializer};

use super::ParseKey;
use crate::syntax::{closest, one_of, show};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selector {
    /// As it was written.
    pub text: String,
    pub root: Root,
    pub steps: Vec<SelectorStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Workload,
    PodMetadata,
    Pod,
    Container,
    Containers,
    Service,
    Config,
    Name,
    Namespace,
    Environment,
    Role,
}

/// In the order of the enum.
const ROOTS: [(Root, &str); 11] = [
    (Root::Workload, "workload"),
    (Root::PodMetadata, "podMetadata"),
    (Root::Pod, "pod"),
    (Root::Container, "container"),
    (Root::Containers, "containers"),
    (Root::Service, "service"),
    (Root::Config, "config"),
    (Root::Name, "name"),
    (Root::Namespace, "namespace"),
    (Root::Environment, "environment"),
    (Root::Role, "role"),
];

/// Findings spell the way to a pod template out. Read as its root, such a path holds for every kind of workload.
const TEMPLATES: [&str; 2] = ["workload.spec.template.", "workload.spec.jobTemplate.spec.template."];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SelectorStep {
    Key(String),
    Index(usize),
    /// `[name=api]`.
    Named(String),
    /// `[*]`.
    Each,
}

impl Root {
    pub fn name(self) -> &'static str {
        ROOTS[self as usize].1
    }

    /// Whether it is a value itself, rather than the start of a path.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Name | Self::Namespace | Self::Environment | Self::Role)
    }

    fn named(name: &str) -> Result<Self, SelectorError> {
        let root = ROOTS.iter().find(|(_, known)| *known == name).map(|(root, _)| *root);
        root.ok_or_else(|| SelectorError::UnknownRoot(name.into()))
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SelectorError {
    #[error("no path starts at {}; {}", show(.0), suggest_root(.0))]
    UnknownRoot(String),
    /// With the rest of the path.
    #[error("the path cannot be read from {}; write `.key`, `[\"key.with/signs\"]`, `[*]`, `[0]` or `[name=x]`", show(.0))]
    Unreadable(String),
    #[error("`{}` is a plain value, with nothing below it", .0.name())]
    BelowPlainValue(Root),
    #[error("`config` takes one key, such as `config.LOG_LEVEL` or `config[\"app.mode\"]`, or `[*]`")]
    NoConfigKey,
    #[error("`containers` is followed by `[*]` or `[name=x]`; the agent's own is `container`")]
    NoContainer,
    #[error("`{}` is only the start of a path", .0.name())]
    OnlyRoot(Root),
}

fn suggest_root(written: &str) -> String {
    let names = ROOTS.map(|(_, name)| name);
    closest(written, names)
        .map_or_else(|| format!("start at {}", one_of(&names)), |meant| format!("did you mean `{meant}`?"))
}

impl SelectorStep {
    pub fn key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    /// The first step of `text`, and the rest.
    fn read(text: &str) -> Option<(Self, &str)> {
        if let Some(rest) = text.strip_prefix('.') {
            let (key, rest) = split_word(rest);
            return (!key.is_empty()).then(|| (Self::Key(key.into()), rest));
        }
        let (inner, rest) = text.strip_prefix('[')?.split_once(']')?;
        let step = match inner.as_bytes() {
            b"*" => Self::Each,
            [b'"', _, .., b'"'] | [b'\'', _, .., b'\''] => Self::Key(inner[1..inner.len() - 1].into()),
            _ => match inner.strip_prefix("name=") {
                Some(name) if name.is_empty() || name.contains(['"', '\'', '*', '=', ' ']) => return None,
                Some(name) => Self::Named(name.into()),
                None => Self::Index(inner.parse::<u16>().ok()?.into()),
            },
        };
        Some((step, rest))
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    text.split_at(text.bytes().take_while(is_in_word).count())
}

impl ParseKey for Selector {
    type Error = SelectorError;

    fn parse(text: &str) -> Result<Self, SelectorError> {
        let in_template = TEMPLATES.iter().find_map(|template| text.strip_prefix(template));
        let (root, mut rest) = match (in_template.map(split_word), split_word(text)) {
            (Some(("spec", rest)), _) => (Root::Pod, rest),
            (Some(("metadata", rest)), _) => (Root::PodMetadata, rest),
            (_, (name, rest)) => (Root::named(name)?, rest),
        };
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = SelectorStep::read(rest).ok_or_else(|| SelectorError::Unreadable(rest.into()))?;
            steps.push(step);
            rest = after;
        }
        match (root, &steps[..]) {
            (_, [_, ..]) if root.is_plain() => return Err(SelectorError::BelowPlainValue(root)),
            (Root::Config, [SelectorStep::Key(_) | SelectorStep::Each]) => {}
            (Root::Config, _) => return Err(SelectorError::NoConfigKey),
            (Root::Containers, [SelectorStep::Each | SelectorStep::Named(_), ..]) => {}
            (Root::Containers, _) => return Err(SelectorError::NoContainer),
            (_, []) if !root.is_plain() => return Err(SelectorError::OnlyRoot(root)),
            _ => {}
        }
        Ok(Self { text: text.into(), root, steps })
    }
}

impl Serialize for Selector {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
