//! One agent in one target or environment.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::reach::{AgentReach, ReachSubject};
use super::{Amounts, FleetFinding, ListedWaiver, Range};
use crate::engine::ObjectName;
use crate::rules::not_checked;
use crate::secrets::may_print;
use crate::spec::TraitValue;
use crate::syntax::{Location, Severity};
use crate::verdict::ObjectId;

/// Stands for a value that may be a secret.
pub(super) const WITHHELD: &str = "***";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub namespace: String,
    pub name: String,
    /// That of its workload. If that is not known, that of the object that was seen.
    pub kind: String,
    pub file: String,
    pub target: Option<String>,
    pub status: RowStatus,
    pub environment: Fact<String>,
    pub role: Fact<String>,
    pub model: Fact<String>,
    pub image: Fact<String>,
    /// `custom` if its amounts fit no size of the profile.
    pub size: Fact<String>,
    pub secret_keys: Fact<Vec<String>>,
    pub pods: Fact<Range>,
    /// What one pod requests, with its sidecars.
    pub requests: Fact<Amounts<u64>>,
    /// `None` unless it was read from a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<Fact<Readiness>>,
    pub reach: AgentReach,
    /// The keys above that are null because their value is not known, and not because there is none.
    pub unknown: Vec<&'static str>,
    pub findings: Vec<FleetFinding>,
    pub waivers: Vec<ListedWaiver>,
    pub not_checked: Vec<String>,
    /// The verdict's agents that it stands for: its workload, and any earlier definition of that.
    #[serde(skip)]
    pub(super) agents: Vec<ObjectId>,
    #[serde(skip)]
    pub(super) objects: Vec<OwnObject>,
    /// The Agents and Pipelines that it comes from.
    #[serde(skip)]
    pub(super) documents: Vec<SourceDocument>,
    /// The ids of the rules that its profile has on.
    #[serde(skip)]
    pub(super) rules: Arc<[&'static str]>,
    #[serde(skip)]
    pub(in crate::jobs) running: Option<Running>,
    /// `None` if its workload is not known.
    #[serde(skip)]
    pub(super) subject: Option<Box<ReachSubject>>,
}

/// How many of an agent's pods are ready, and how many it is to have now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Readiness {
    pub ready: u64,
    pub wanted: u64,
}

impl Readiness {
    pub fn is_short(self) -> bool {
        self.ready < self.wanted
    }
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RowStatus {
    Errors,
    NotChecked,
    Warnings,
    Clean,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact<T> {
    Known(T),
    Absent,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct OwnObject {
    pub id: ObjectId,
    pub kind: String,
    /// `None` if a target built it.
    pub file: Option<String>,
}

/// An Agent or a Pipeline, as far as it concerns one row.
#[derive(Clone, Debug)]
pub(super) struct SourceDocument {
    pub id: ObjectId,
    /// The definitions of it in the same folder that it replaces.
    pub replaces: Vec<ObjectId>,
    pub document: ObjectName,
    pub file: String,
    /// How the findings on this agent in this environment begin.
    pub faults: Vec<String>,
}

/// What it takes to find an agent's containers in a cluster, and to give them another size.
#[derive(Clone, Debug)]
pub(in crate::jobs) struct Running {
    pub workload: String,
    pub container: String,
    pub serves: bool,
    /// In millicores and bytes, in the order of `Resources::REQUIRED`.
    pub amounts: [Option<u64>; 4],
    /// It has none, and the profile wants none.
    pub has_no_cpu_limit: bool,
    pub sizes: Vec<(String, TraitValue)>,
    pub setting: Setting,
    /// Its files that a target which was not asked about uses too.
    pub shared_files: Vec<String>,
}

/// Where an agent's size is written.
#[derive(Clone, Debug)]
pub(in crate::jobs) enum Setting {
    /// The place of each amount, in the order of `Resources::REQUIRED`.
    Amounts([Option<Location>; 4]),
    /// The field `size` below `parent`, in a document.
    Size {
        location: Option<Location>,
        parent: String,
        /// Where it gets its size from now, which may be above `parent`.
        source: Option<Location>,
        /// Whether the document or the profile's `defaults` give amounts, which win over a size's.
        is_overridden: bool,
    },
}

impl<T> Fact<T> {
    pub fn known(&self) -> Option<&T> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}

impl<T: Serialize> Serialize for Fact<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known().serialize(serializer)
    }
}

/// The value under `name`, unless it may be a secret.
pub(super) fn printable(name: &str, value: &str) -> String {
    if may_print(name, value) { value } else { WITHHELD }.into()
}

impl Row {
    /// A row of which nothing more is known yet.
    pub(super) fn unknown(kind: &str, namespace: &str, name: &str, file: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
            kind: kind.into(),
            file: file.into(),
            target: None,
            status: RowStatus::NotChecked,
            environment: Fact::Unknown,
            role: Fact::Unknown,
            model: Fact::Unknown,
            image: Fact::Unknown,
            size: Fact::Unknown,
            secret_keys: Fact::Unknown,
            pods: Fact::Unknown,
            requests: Fact::Unknown,
            ready: None,
            reach: AgentReach::unknown(),
            unknown: Vec::new(),
            findings: Vec::new(),
            waivers: Vec::new(),
            not_checked: Vec::new(),
            agents: Vec::new(),
            objects: Vec::new(),
            documents: Vec::new(),
            rules: Arc::default(),
            running: None,
            subject: None,
        }
    }

    /// `namespace/name`, as findings have it.
    pub fn agent(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Whether it stands for files that were rendered from a document in another file.
    pub(in crate::jobs) fn is_rendered(&self) -> bool {
        self.documents.iter().any(|origin| origin.file != self.file)
    }

    /// Whether it may break a rule and yet have no finding of it.
    pub(super) fn may_hide(&self, rule: &str) -> bool {
        !self.not_checked.is_empty()
            || !self.rules.contains(&rule)
            || self.waivers.iter().any(|waiver| waiver.rule == rule)
    }

    /// What all of its pods request.
    pub(super) fn total_requests(&self) -> Option<Amounts<Range>> {
        let (pods, one) = (self.pods.known()?, self.requests.known()?);
        Some(Amounts { cpu: pods.times(one.cpu), memory: pods.times(one.memory) })
    }

    /// A patch may change anything, so nothing that is added up or acted on may rest on the file.
    pub(super) fn mark_unbuilt(&mut self) {
        (self.pods, self.requests, self.running) = (Fact::Unknown, Fact::Unknown, None);
        self.subject.iter_mut().for_each(|subject| subject.doubt = Some("its target was not built"));
        self.not_checked.push("its target was not built, so this is its file before any patch".into());
    }

    /// Fills in what follows from the rest, once it has its findings.
    pub(super) fn conclude(&mut self) {
        let gaps = self.findings.iter().filter(|finding| finding.rule == not_checked::RULE.id);
        self.not_checked.extend(gaps.map(|finding| finding.message.clone()));
        if self.waivers.iter().any(|waiver| waiver.rule == not_checked::RULE.id) {
            self.not_checked.push("`not-checked` is waived, so a gap may be hidden".into());
        }
        let is_fault =
            |finding: &FleetFinding| finding.severity == Severity::Error && finding.rule != not_checked::RULE.id;
        self.status = if self.findings.iter().any(is_fault) {
            RowStatus::Errors
        } else if !self.not_checked.is_empty() {
            RowStatus::NotChecked
        } else if self.count(Severity::Warning) > 0 {
            RowStatus::Warnings
        } else {
            RowStatus::Clean
        };
        let facts = [
            ("environment", self.environment.is_unknown()),
            ("role", self.role.is_unknown()),
            ("model", self.model.is_unknown()),
            ("image", self.image.is_unknown()),
            ("size", self.size.is_unknown()),
            ("secretKeys", self.secret_keys.is_unknown()),
            ("pods", self.pods.is_unknown()),
            ("requests", self.requests.is_unknown()),
            ("ready", self.ready.as_ref().is_some_and(Fact::is_unknown)),
        ];
        self.unknown = facts.into_iter().filter(|(_, is_unknown)| *is_unknown).map(|(key, _)| key).collect();
    }
}
