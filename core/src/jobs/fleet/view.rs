//! The objects of one unit, for a second look after the verdict. Nothing is read, built or parsed again.

use super::reach::{AppliedFrom, ReachSubject, Sight};
use crate::judge::Address;
use crate::model::{AgentContext, Object};
use crate::store::Interest;
use crate::syntax::{Location, Node};
use crate::targets::Target;
use crate::trace::{Hint, SourceField, Tracer};
use crate::unit::{FileResolver, Origin, Unit};
use crate::verdict::{Coverage, ObjectId, Verdict};

pub(super) struct UnitView<'a, 't> {
    pub files: &'t FileResolver<'t>,
    index: usize,
    unit: &'a Unit,
    coverage: &'a Coverage,
    tracer: Tracer<'a>,
    target: Option<&'a Target>,
}

impl<'a, 't> UnitView<'a, 't> {
    pub fn new(verdict: &'a Verdict, index: usize, files: &'t FileResolver<'t>) -> Self {
        let target = match verdict.units[index].origin {
            Origin::Files => None,
            Origin::Target(position) => Some(&verdict.targets[position]),
        };
        let tracer = Tracer::new(&verdict.checkout.store, &verdict.targets);
        Self { files, index, unit: &verdict.units[index], coverage: &verdict.coverage, tracer, target }
    }

    pub fn id_of(&self, object: &Object<'_>) -> ObjectId {
        ObjectId { unit: self.index, object: object.id }
    }

    pub fn target(&self) -> Option<&str> {
        self.target.map(|target| target.name.as_str())
    }

    /// A plain file that a target builds is seen as the target deploys it.
    pub fn sight(&self) -> Sight {
        let is_built = |object: &Object<'t>| {
            let is_covered = self.coverage.of_path(self.files.file_of(object).source.path.as_deref()).is_some();
            self.target.is_none() && !self.files.is_reported(object) && is_covered
        };
        Sight::of(self.files, |object| (!is_built(object)).then(|| self.whereabouts(object)))
    }

    fn whereabouts(&self, object: &Object<'t>) -> AppliedFrom {
        let folder = if self.target.is_some() { "" } else { self.files.folder_of(object) };
        let clusters = self.target.map(|target| target.clusters().to_vec()).unwrap_or_default();
        AppliedFrom { unit: self.index, folder: folder.into(), clusters }
    }

    /// `written` is the agent's workload, or the document that it was rendered from just now.
    pub fn reach_subject(&self, agent: &AgentContext<'_>, written: &Object<'t>) -> Box<ReachSubject> {
        let mut subject = ReachSubject::of(agent, written, self.whereabouts(written), self.unit.profile.clone());
        subject.mind_unread_policies(self.files, &self.unit.options, written);
        subject.into()
    }

    /// Where a field of an object is written in the user's files.
    pub fn locate(&self, object: &Object<'t>, field: Node<'t>) -> Option<Location> {
        match self.target {
            None => Some(self.files.locate(object, field.highlight())),
            Some(_) => Some(self.tracer.location(&self.trace(object, field)?, false)),
        }
    }

    /// The name of the file that an object is written in.
    pub fn file_of(&self, object: &Object<'t>) -> String {
        let Some(target) = self.target() else { return self.files.file_of(object).source.name.clone() };
        self.trace(object, object.root.get("kind")).map_or(target.into(), |place| place.source.name.clone())
    }

    /// Whether a target built the object from a file whose findings are left out.
    pub fn is_excluded(&self, object: &Object<'t>) -> bool {
        self.trace(object, object.root.get("kind"))
            .is_some_and(|place| self.tracer.interest(&place) == Interest::Excluded)
    }

    /// The names of the target's files that a target which was not asked about uses too.
    pub fn shared_with_others(&self) -> Vec<String> {
        let Some(target) = self.target else { return Vec::new() };
        let others: Vec<_> =
            self.tracer.targets.iter().filter(|other| !other.is_named && !other.is_redundant).collect();
        let shared = target.inputs.used.iter().filter(|path| others.iter().any(|it| it.inputs.used.contains(*path)));
        shared.map(|path| self.tracer.store.label(path)).collect()
    }

    fn trace(&self, object: &Object<'t>, field: Node<'t>) -> Option<SourceField> {
        let (target, address) = (self.target?, Address::of(self.files, object, field.address()));
        let document = target.document_at(address.member, address.document);
        let traced = document.and_then(|root| self.tracer.trace(root, &address.at, &Hint::default()));
        traced.or_else(|| self.tracer.place_of(target))
    }
}
