//! What checking reports. These types are also the JSON output.

use serde::Serialize;

use super::{Assessment, Assessments, RuleSet};
use crate::model::{Object, without_hash};
use crate::rules::not_checked::{self, Gap};
use crate::syntax::{Diagnostic, Location, Path, Safety, Severity, Span, digest, one_line};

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
    /// The first agent that it holds for, as `namespace/name`.
    pub agent: Option<String>,
    /// The names of the targets that it holds in. Empty for a file that is deployed as it is written.
    pub targets: Vec<String>,
    /// Every agent that it holds for, as a position in the report's `agents`.
    pub agents: Vec<usize>,
}

/// Another place that explains a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Related {
    pub message: &'static str,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct ObjectName {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl ObjectName {
    pub(crate) fn of(object: &Object<'_>) -> Self {
        Self { kind: object.kind_name.into(), namespace: object.namespace.into(), name: object.name.into() }
    }
}

/// What makes two findings the same fault: the rule, the object, the path less its positions, and the offending part.
fn identity(rule: &str, [kind, namespace, name]: [&str; 3], path: &Path, part: &str) -> String {
    format!("{rule}\n{kind}/{namespace}/{name}\n{path:#}\n{part}")
}

/// All of a fingerprint but the namespace.
#[derive(Clone)]
pub(crate) struct Unplaced {
    pub rule: &'static str,
    pub kind: String,
    pub name: String,
    pub anchor: Path,
    pub part: String,
}

impl Unplaced {
    pub fn fingerprint_in(&self, namespace: &str) -> String {
        digest(&identity(self.rule, [&self.kind, namespace, &self.name], &self.anchor, &self.part))
    }
}

impl Assessment<'_> {
    pub fn identity(&self) -> String {
        self.identity_by(|name| name)
    }

    /// The same across releases that give a generated ConfigMap another hash.
    pub fn identity_without_hashes(&self) -> String {
        self.identity_by(without_hash)
    }

    fn identity_by(&self, stem: fn(&str) -> &str) -> String {
        let Object { kind_name, namespace, name, .. } = self.object;
        identity(self.rule, [kind_name, namespace, stem(name)], &self.anchor(), stem(&self.diagnostic.part))
    }

    /// `None` unless its object's namespace is only assumed.
    pub fn unplaced(&self) -> Option<Unplaced> {
        self.object.namespace_assumed.then(|| Unplaced {
            rule: self.rule,
            kind: self.object.kind_name.into(),
            name: self.object.name.into(),
            anchor: self.anchor(),
            part: self.diagnostic.part.clone(),
        })
    }

    /// The path that goes into its fingerprint.
    pub fn anchor(&self) -> Path {
        self.diagnostic.anchor.map_or_else(|| self.path(), |anchor| self.object.path_to(anchor))
    }

    /// The way to its field from the top of its object.
    pub fn path(&self) -> Path {
        self.object.path_to(self.diagnostic.at).extended(&self.diagnostic.below)
    }
}

impl<'t> Assessments<'t> {
    /// Puts one of its assessments into words. `locate` gives the lines of a span in an object's document.
    pub fn finding(&self, found: &Assessment<'t>, locate: impl Fn(&Object<'t>, Span) -> Location) -> Finding {
        let Assessment { rule, severity, object, diagnostic, .. } = found;
        let Diagnostic { at, message, .. } = diagnostic;
        let related = diagnostic.related.and_then(|(node, message)| {
            Some(Related { message, location: locate(self.object_of(&node)?, node.highlight()) })
        });
        let field = diagnostic.field.as_ref().filter(|field| !field.is_empty());
        Finding {
            rule,
            severity: *severity,
            message: field.map_or_else(|| message.clone(), |field| format!("{field}: {message}")),
            help: diagnostic.help.clone(),
            location: locate(object, if diagnostic.on_key { at.origin().key } else { at.highlight() }),
            path: found.path().to_string(),
            object: (!object.kind_name.is_empty()).then(|| ObjectName::of(object)),
            fix: diagnostic.fix.as_ref().map(|fix| fix.safety),
            related: related.into_iter().collect(),
            fingerprint: digest(&found.identity()),
            agent: None,
            targets: Vec::new(),
            agents: Vec::new(),
        }
    }
}

impl RuleSet<'_> {
    /// Like [`file_finding`](Self::file_finding), for something that was not judged.
    pub fn gap_finding(&self, gap: Gap<'_>, location: Location) -> Option<Finding> {
        let finding = self.file_finding(not_checked::RULE.id, location, &gap.message(), gap.help())?;
        Some(Finding { severity: self.level_of_gap(gap.is_whole())?, ..finding })
    }

    /// A finding on text in which no object could be read, and so no waiver either. `None` if the rule is off.
    pub fn file_finding(&self, rule: &'static str, location: Location, message: &str, help: &str) -> Option<Finding> {
        Some(Finding {
            rule,
            severity: self.severity(rule)?,
            message: one_line(message),
            help: help.into(),
            fingerprint: digest(&format!("{rule}\n{}\n{message}", location.file)),
            location,
            path: String::new(),
            object: None,
            fix: None,
            related: Vec::new(),
            agent: None,
            targets: Vec::new(),
            agents: Vec::new(),
        })
    }
}
