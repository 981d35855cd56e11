//! What the judge says of one unit, in terms that outlive the trees.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Plan;
use super::rendered::{RenderedAgent, Sketch};
use crate::engine::{Assessment, Assessments, Disposition, Finding, ObjectName, Unplaced};
use crate::k8s::Kind;
use crate::model::{Object, Workload};
use crate::store::FileId;
use crate::syntax::{Diagnostic, Node, Path};
use crate::unit::{FileResolver, Origin, Reason};

/// Objects are known by their ids, and an agent by that of its workload or, lacking one, of what stands for it.
#[derive(Default)]
pub(crate) struct Judgement {
    pub found: Vec<Found>,
    pub agents: Vec<FoundAgent>,
    /// Each with its object, if it is no whole file.
    pub passed_over: Vec<(PassedOver, Option<Address>)>,
    /// Pairs of members: one holds an agent's workload, and the other one of its objects.
    pub files_of_agents: Vec<(usize, usize)>,
}

pub(crate) struct Found {
    pub finding: Finding,
    pub is_waived: bool,
    /// The finding's path.
    pub path: Path,
    /// The offending part of what is there.
    pub part: String,
    pub unplaced: Option<Unplaced>,
    pub plan: Plan,
    pub file: FileId,
    pub object: Option<usize>,
    /// Those that it holds for.
    pub agents: Vec<usize>,
    /// For a finding in what a target deploys.
    pub clue: Option<Clue>,
}

/// What it takes to follow a finding back to its source.
pub(crate) struct Clue {
    pub address: Address,
    pub on_key: bool,
    pub related: Option<Address>,
    /// Values that it was compared with, and that are not at fault.
    pub given: Vec<String>,
    /// The path that goes into its fingerprint.
    pub anchor: Path,
}

/// A field of a unit.
pub(crate) struct Address {
    pub member: usize,
    /// Where its document starts in that member.
    pub document: usize,
    pub at: Path,
}

pub(crate) struct FoundAgent {
    pub name: AgentName,
    pub object: usize,
    /// That of its `kind`.
    pub address: Address,
    pub is_namespace_assumed: bool,
    /// `None` unless it is a workload.
    pub sketch: Option<Sketch>,
    /// For an Agent or a Pipeline.
    pub renders_to: Vec<RenderedAgent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentName {
    /// The kind of its workload; or `Pipeline`; or `Agent` or `ConfigMap` if its workload was not seen.
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub file: String,
    /// The target that deploys it. One that several deploy is listed for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// A file, or a workload in one, that the standard's rules were not run on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    pub file: String,
    /// `None` for the whole file.
    pub object: Option<ObjectName>,
    pub reason: Reason,
}

impl PassedOver {
    /// A profile is no manifest, so it is listed among these. But it was read, so nobody is told that it was skipped.
    pub fn is_profile(&self) -> bool {
        crate::store::is_profile(&self.file)
    }
}

impl Address {
    pub fn of<'t>(files: &FileResolver<'t>, object: &Object<'t>, at: Path) -> Self {
        let document = files.contents.docs[files.provenance[object.id].doc].range.start;
        Self { member: files.file_of(object).index, document, at }
    }

    pub fn of_kind<'t>(files: &FileResolver<'t>, object: &Object<'t>) -> Self {
        Self::of(files, object, object.root.address().key("kind"))
    }
}

impl Clue {
    fn of<'t>(files: &FileResolver<'t>, assessments: &Assessments<'t>, found: &Assessment<'t>) -> Option<Self> {
        let address = |node: Node<'t>, below: &Path| {
            Some(Address::of(files, assessments.object_of(&node)?, node.address().extended(below)))
        };
        let Diagnostic { at, below, on_key, related, inputs, .. } = &found.diagnostic;
        Some(Self {
            address: address(*at, below)?,
            on_key: *on_key,
            related: related.and_then(|(node, _)| address(node, &Path::default())),
            given: inputs.map(String::from).into(),
            anchor: found.anchor(),
        })
    }
}

impl Found {
    pub(super) fn in_file(finding: Finding, file: FileId) -> Self {
        let (path, part, unplaced, agents) = Default::default();
        Self {
            finding,
            is_waived: false,
            path,
            part,
            unplaced,
            plan: Plan::Nothing,
            file,
            object: None,
            agents,
            clue: None,
        }
    }

    fn of<'t>(files: &FileResolver<'t>, assessments: &Assessments<'t>, found: &Assessment<'t>) -> Self {
        let is_in_target = cfg!(feature = "repositories") && files.contents.origin != Origin::Files;
        Self {
            finding: assessments.finding(found, |object, span| files.locate(object, span)),
            is_waived: found.status == Disposition::Waived,
            path: found.path(),
            part: found.diagnostic.part.clone(),
            unplaced: found.unplaced(),
            plan: Plan::of(files, assessments, &found.diagnostic),
            file: files.file_of(found.object).stored.id,
            object: Some(found.object.id),
            agents: Vec::new(),
            clue: is_in_target.then(|| Clue::of(files, assessments, found)).flatten(),
        }
    }
}

impl Judgement {
    pub(super) fn of<'t>(files: &FileResolver<'t>, assessments: &Assessments<'t>) -> Self {
        let is_wanted =
            |found: &&Assessment<'_>| found.status != Disposition::Superseded && files.is_reported(found.object);
        let found = assessments.all().iter().filter(is_wanted).map(|found| Found::of(files, assessments, found));
        Self { found: found.collect(), ..Self::default() }
    }

    /// `objects` are the agent's own, and the first stands for it.
    pub(super) fn of_agent<'t>(
        files: &FileResolver<'t>,
        assessments: &Assessments<'t>,
        objects: &[&'t Object<'t>],
        name: &str,
    ) -> Self {
        let (mut judgement, first) = (Self::of(files, assessments), objects[0]);
        for found in &mut judgement.found {
            found.finding.agent = Some(format!("{}/{name}", first.namespace));
            found.agents.push(first.id);
        }
        // A ServiceAccount serves every agent in its namespace, so naming its file does not name them all.
        if objects.iter().any(|object| object.kind != Some(Kind::ServiceAccount) && files.is_reported(object)) {
            let (kind, namespace, file) = (first.kind_name, first.namespace, &files.file_of(first).source.name);
            judgement.agents.push(FoundAgent {
                name: AgentName {
                    kind: kind.into(),
                    namespace: namespace.into(),
                    name: name.into(),
                    file: file.clone(),
                    target: None,
                },
                object: first.id,
                address: Address::of_kind(files, first),
                is_namespace_assumed: first.namespace_assumed,
                sketch: Workload::of(first).map(|workload| Sketch::of(&workload)),
                renders_to: Vec::new(),
            });
        }
        judgement
    }

    pub(super) fn passing_over<'t>(mut self, files: &FileResolver<'t>, object: &Object<'t>, reason: Reason) -> Self {
        if files.is_reported(object) {
            let file = files.file_of(object).source.name.clone();
            let passed = PassedOver { file, object: Some(ObjectName::of(object)), reason };
            self.passed_over.push((passed, Some(Address::of_kind(files, object))));
        }
        self
    }

    pub(super) fn extend(&mut self, more: Vec<Self>) {
        for other in more {
            self.found.extend(other.found);
            self.agents.extend(other.agents);
            self.passed_over.extend(other.passed_over);
        }
    }

    /// An agent is judged once for each environment's objects.
    pub(super) fn list_each_agent_once(&mut self) {
        let mut seen = HashSet::new();
        self.agents.retain(|agent| seen.insert(agent.object));
    }

    /// Sorts the findings by place, and keeps one of those that agents who share an object have each found.
    pub(super) fn settle(&mut self) {
        let mut seen = HashSet::new();
        self.found.retain(|Found { finding, .. }| {
            seen.insert((finding.fingerprint.clone(), finding.message.clone(), finding.location.clone()))
        });
        self.found.sort_by(|a, b| a.finding.location.cmp(&b.finding.location));
    }
}
