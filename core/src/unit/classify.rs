//! Tells manifests from the other YAML in a repository.

use std::fmt;

use serde::Serialize;

use super::charts::Charts;
use super::{Doc, UnitFile};
use crate::k8s::Kind;
use crate::store::selection::{KUSTOMIZATION_FILES, is_azd_template, is_helmfile, is_template_by_name};
use crate::store::{Role, Source, StoredFile};
use crate::syntax::yaml::pasted::is_false_space;
use crate::syntax::{Node, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    NotKubernetes,
    Template,
    Kustomization,
    Patch,
    NotAnAgent,
    Exempt,
    Owned,
    /// A template that lies in no Helm chart.
    OtherTemplate,
    /// A link that was not followed, or the like. A `not-checked` finding says more.
    NotRead,
    /// Part of a target that has no sign of an agent, and was not built.
    NotBuilt,
    /// An agent's `tools` name it.
    ToolServer,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotKubernetes => "not Kubernetes",
            Self::Template => "Helm template",
            Self::Kustomization => "kustomization",
            Self::Patch => "kustomize patch",
            Self::NotAnAgent => "not an agent",
            Self::Exempt => "exempt",
            Self::Owned => "made by a controller",
            Self::OtherTemplate => "template",
            Self::NotRead => "not read",
            Self::NotBuilt => "in a target that was not built",
            Self::ToolServer => "tool server",
        })
    }
}

impl Reason {
    /// What to do to have it checked after all.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NotKubernetes => {
                "it has no object with an apiVersion and a kind; if it generates manifests, pipe those into `plimsoll check -`"
            }
            Self::Template => "its chart was not built; if no warning says why, name it in the profile's `targets`",
            Self::Kustomization | Self::Patch => "no kustomization that was built uses it",
            Self::NotBuilt => "it has no sign of an agent; `--all` says why it was not built",
            Self::NotAnAgent => "nothing marks it as an agent; `--all` checks it anyway",
            Self::ToolServer => "an agent's `tools` name it; `--all` checks it anyway",
            Self::Exempt => "the profile's `exempt` lists it",
            Self::Owned => "check the workload that owns it",
            Self::OtherTemplate => "fill it in, and pipe the result into `plimsoll check -`",
            Self::NotRead => "name the files themselves",
        }
    }
}

/// Whether a file is worth parsing. A broken manifest must still be, so this asks very little.
pub(crate) fn may_matter(source: &Source) -> bool {
    !source.is_text()
        || source.is_too_large()
        || is_kustomization_name(source)
        || ["kind", "apiVersion"].iter().any(|word| source.text.contains(word))
}

fn is_kustomization_name(source: &Source) -> bool {
    KUSTOMIZATION_FILES.contains(&source.place().1)
}

/// Why a file is no manifest, if it is not.
///
/// Outside a chart, braces that do not parse are a syntax error wherever an agent may be: they may as well be a prompt
/// that lacks its quotes.
pub(crate) fn reason<'s>(
    &UnitFile { source, role, .. }: &UnitFile<'s>,
    docs: &[Doc<'_>],
    charts: &Charts<'s>,
    may_be_an_agents: impl Fn() -> bool,
) -> Option<Reason> {
    let roots = || docs.iter().filter_map(|doc| doc.root()).filter(Node::exists);
    let mut broken = docs.iter().filter_map(|doc| Some((doc.text, doc.loaded.as_ref().err()?)));
    let breaks_at_braces = broken.clone().any(|(text, error)| has_action_near(text, error.span.start as usize));
    if source.unread.is_some() {
        Some(Reason::NotRead)
    } else if charts.is_template(source) {
        Some(Reason::Template)
    } else if is_kustomization_name(source)
        || roots().any(|root| {
            root.get("apiVersion").text().starts_with("kustomize.config.k8s.io/") || is_bare_kustomization(root)
        })
    {
        Some(Reason::Kustomization)
    } else if source.path.as_deref().is_some_and(is_helmfile) && !roots().any(is_object) {
        Some(Reason::NotKubernetes)
    } else if (is_azd_template(source.place().1) && source.text.contains("{{"))
        || role != Role::Named
            && (is_template_by_name(source.place().1.as_ref()) || (breaks_at_braces && !may_be_an_agents()))
    {
        Some(Reason::OtherTemplate)
    } else if roots().any(is_json_patch) || (source.text.contains("$patch") && roots().any(has_patch_directive)) {
        Some(Reason::Patch)
    } else if roots().any(is_object) || broken.any(|(text, _)| role == Role::Named || mentions_type(text)) {
        None
    } else {
        Some(Reason::NotKubernetes)
    }
}

/// Whether a tool that deploys all of a folder takes this file. One that is broken must not be left out in silence.
pub(crate) fn is_manifest(file: &StoredFile) -> bool {
    let source = &file.source;
    let has_object = file.roots().iter().any(|root| is_object(root.node()));
    !is_kustomization_name(source) && (has_object || (file.roots().is_empty() && mentions_type(&source.text)))
}

fn is_bare_kustomization(root: Node<'_>) -> bool {
    root.get("kind").text() == "Kustomization" && !root.get("apiVersion").exists()
}

/// `Chart.yaml` has an `apiVersion` and many tools' files have a `kind`, so one of the two is not enough.
pub(crate) fn is_object(root: Node<'_>) -> bool {
    let (has, kind) = (|key| root.get(key).exists(), root.get("kind").text());
    (has("apiVersion") && (has("kind") || has("metadata")))
        || (Kind::identify("", kind).is_some() && (has("metadata") || has("spec")))
}

/// Whether text that cannot be parsed has two of the three keys that [`is_object`] looks for.
fn mentions_type(text: &str) -> bool {
    let is_lead = |c| matches!(c, ' ' | '\t' | '"' | '{') || is_false_space(c);
    let begins_line = |key| text.lines().any(|line| line.trim_start_matches(is_lead).starts_with(key));
    let signs = [begins_line("apiVersion"), begins_line("kind"), text.contains("metadata")];
    signs.into_iter().filter(|&is_there| is_there).count() >= 2
}

/// Whether parsing failed at a template action, rather than merely in a file that has `{{` in a prompt.
fn has_action_near(text: &str, error: usize) -> bool {
    let (before, after) = text.split_at(text.floor_char_boundary(error));
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let line = &text[start..before.len() + after.find('\n').unwrap_or(after.len())];
    let is_action = |line: &str| {
        let lead = line.split_once("{{").filter(|(_, rest)| rest.contains("}}")).map(|(lead, _)| lead.trim_end());
        lead.is_some_and(|lead| !lead.contains('#') && (lead.is_empty() || lead.ends_with([':', '-', '[', ',', '"'])))
    };
    let previous = text[..start].lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    is_action(line) || previous.starts_with("{{") || previous.trim_start().starts_with("{{-")
}

/// Whether some workload has no selector, as one in a patch seldom has.
pub(crate) fn is_partial(docs: &[Doc<'_>]) -> bool {
    let needs_selector =
        |root: &Node<'_>| matches!(root.get("kind").text(), "Deployment" | "StatefulSet" | "DaemonSet");
    docs.iter().filter_map(|doc| doc.root()).filter(needs_selector).any(|root| !root.at("spec.selector").exists())
}

fn is_json_patch(root: Node<'_>) -> bool {
    root.items().next().is_some_and(|first| first.get("op").exists() && first.get("path").exists())
}

fn has_patch_directive(node: Node<'_>) -> bool {
    node.get("$patch").shape() == Shape::String || node.entries().chain(node.items()).any(has_patch_directive)
}
