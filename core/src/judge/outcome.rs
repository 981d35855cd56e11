//! Verdicts in terms that outlive the trees, and the report that they add up to.

use std::collections::HashSet;
use std::ops::Range;

use crate::engine::{Assessment, Assessments, Finding, ObjectName, Status};
use crate::k8s::Kind;
use crate::model::Object;
use crate::syntax::{Change, Diagnostic, Edit, Node, Path};
use crate::trace::Hint;
use crate::unit::{FileResolver, Reason};
use crate::verdict::report::{AgentName, PassedOver, Report};

pub(crate) const NOT_NAMED: &str = "it would change a file that was not named";

/// What `fix` can do about a finding.
pub(crate) enum Plan {
    Nothing,
    Edits(Vec<PlannedEdit>),
    /// With the reason.
    Withheld(&'static str),
}

pub(crate) struct PlannedEdit {
    pub source: usize,
    /// Where its document is in that source.
    pub document: Range<usize>,
    pub at: Path,
    pub change: Change,
}

pub(crate) struct Found {
    pub finding: Finding,
    pub is_waived: bool,
    /// The finding's path.
    pub path: Path,
    /// The offending part of what is there.
    pub part: String,
    pub plan: Plan,
    /// For a finding in built text.
    pub clue: Option<Clue>,
}

/// What it takes to follow a finding back to its source.
pub(crate) struct Clue {
    pub address: Address,
    pub on_key: bool,
    pub related: Option<Address>,
    pub hint: Hint,
    /// The path that goes into its fingerprint.
    pub anchor: Path,
}

pub(crate) struct Address {
    /// Where its document starts in the source.
    pub document: usize,
    pub at: Path,
}

impl Clue {
    fn of<'t>(files: &FileResolver<'t>, verdict: &Assessments<'t>, found: &Assessment<'t>) -> Option<Self> {
        let address = |node: Node<'t>, below: &Path| {
            let doc = files.provenance[verdict.object_of(&node)?.id].doc;
            Some(Address { document: files.contents.docs[doc].piece.start, at: node.address().extended(below) })
        };
        let Diagnostic { at, below, on_key, related, part, inputs, .. } = &found.diagnostic;
        Some(Self {
            address: address(*at, below)?,
            on_key: *on_key,
            related: related.and_then(|(node, _)| address(node, &Path::default())),
            hint: Hint { part: part.clone(), given: inputs.map(String::from).into(), beside: None },
            anchor: found.anchor(),
        })
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub found: Vec<Found>,
    pub agents: Vec<AgentName>,
    pub passed_over: Vec<PassedOver>,
}

impl Found {
    pub(crate) fn in_file(finding: Finding) -> Self {
        Self { finding, is_waived: false, path: Path::default(), part: String::new(), plan: Plan::Nothing, clue: None }
    }

    fn of<'t>(files: &FileResolver<'t>, verdict: &Assessments<'t>, found: &Assessment<'t>) -> Self {
        let mut finding = verdict.finding(found, |object, span| files.locate(object, span));
        let plan = Plan::of(files, verdict, &found.diagnostic);
        finding.fix = finding.fix.filter(|_| plan.edits().is_some());
        Self {
            finding,
            is_waived: found.status == Status::Waived,
            path: found.path(),
            part: found.diagnostic.part.clone(),
            plan,
            clue: files.file_of(found.object).source.is_built.then(|| Clue::of(files, verdict, found)).flatten(),
        }
    }
}

impl Plan {
    fn of<'t>(files: &FileResolver<'t>, verdict: &Assessments<'t>, diagnostic: &Diagnostic<'t>) -> Self {
        if let Some(reason) = diagnostic.withheld {
            return Self::Withheld(reason);
        }
        let Some(fix) = &diagnostic.fix else { return Self::Nothing };
        let edits: Option<_> = fix.edits.iter().map(|edit| plan_edit(files, verdict, edit)).collect();
        edits.map_or(Self::Withheld(NOT_NAMED), Self::Edits)
    }

    pub fn edits(&self) -> Option<&[PlannedEdit]> {
        match self {
            Self::Edits(edits) => Some(edits),
            Self::Nothing | Self::Withheld(_) => None,
        }
    }
}

/// `None` if the edit is in a file that may not be changed.
fn plan_edit<'t>(files: &FileResolver<'t>, verdict: &Assessments<'t>, edit: &Edit<'t>) -> Option<PlannedEdit> {
    let object = verdict.object_of(&edit.at).filter(|object| files.is_reported(object))?;
    let piece = files.contents.docs[files.provenance[object.id].doc].piece;
    Some(PlannedEdit {
        source: files.file_of(object).index,
        document: piece.start..piece.start + piece.text.len(),
        at: edit.at.address().extended(&edit.below),
        change: edit.change.clone(),
    })
}

impl Outcome {
    pub fn of<'t>(files: &FileResolver<'t>, verdict: &Assessments<'t>) -> Self {
        let is_wanted = |found: &&Assessment<'_>| found.status != Status::Superseded && files.is_reported(found.object);
        let found = verdict.all().iter().filter(is_wanted).map(|found| Found::of(files, verdict, found));
        Self { found: found.collect(), ..Self::default() }
    }

    /// `objects` are the agent's own, and the first stands for it.
    pub fn of_agent<'t>(
        files: &FileResolver<'t>,
        verdict: &Assessments<'t>,
        objects: &[&Object<'t>],
        name: &str,
    ) -> Self {
        let (mut outcome, first) = (Self::of(files, verdict), objects[0]);
        for Found { finding, .. } in &mut outcome.found {
            finding.agent = Some(format!("{}/{name}", first.namespace));
        }
        // A ServiceAccount serves every agent in its namespace, so naming its file does not name them all.
        if objects.iter().any(|object| object.kind != Some(Kind::ServiceAccount) && files.is_reported(object)) {
            outcome.agents.push(AgentName {
                kind: first.kind_name.into(),
                namespace: first.namespace.into(),
                name: name.into(),
                file: files.file_of(first).source.name.clone(),
                target: None,
            });
        }
        outcome
    }

    pub(crate) fn passing_over(mut self, files: &FileResolver<'_>, object: &Object<'_>, reason: Reason) -> Self {
        if files.is_reported(object) {
            let file = files.file_of(object).source.name.clone();
            self.passed_over.push(PassedOver { file, object: Some(ObjectName::of(object)), reason });
        }
        self
    }

    pub fn extend(&mut self, more: Vec<Self>) {
        for other in more {
            self.found.extend(other.found);
            self.agents.extend(other.agents);
            self.passed_over.extend(other.passed_over);
        }
    }

    /// Sorts the findings by place, and keeps one of those that agents who share an object have each found.
    pub fn settle(&mut self) {
        let mut seen = HashSet::new();
        self.found.retain(|Found { finding, .. }| {
            seen.insert((finding.fingerprint.clone(), finding.message.clone(), finding.location.clone()))
        });
        self.found.sort_by(|a, b| a.finding.location.cmp(&b.finding.location));
    }

    /// With a plan for each of its findings.
    pub fn into_report(mut self) -> (Report, Vec<Plan>) {
        self.settle();
        let (waived, listed): (Vec<_>, Vec<_>) = self.found.into_iter().partition(|found| found.is_waived);
        let (findings, plans) = listed.into_iter().map(|found| (found.finding, found.plan)).unzip();
        let (agents, passed_over) = (without_rendered_documents(self.agents), self.passed_over);
        (Report { findings, agents, passed_over, waived: waived.len(), ..Report::default() }, plans)
    }
}

/// An Agent document and the workload that it was rendered to are one agent.
fn without_rendered_documents(agents: Vec<AgentName>) -> Vec<AgentName> {
    let (mut documents, others): (Vec<_>, Vec<_>) = agents.into_iter().partition(|agent| agent.kind == "Agent");
    if !documents.is_empty() {
        let rendered: HashSet<_> = others.iter().map(|agent| (&agent.namespace, &agent.name)).collect();
        documents.retain(|agent| !rendered.contains(&(&agent.namespace, &agent.name)));
    }
    others.into_iter().chain(documents).collect()
}
