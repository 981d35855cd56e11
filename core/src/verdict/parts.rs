//! Lets another job read the objects that a check judges, without building anything twice.

use super::{Checked, Checkout, Coverage, check_and_visit};
use crate::model::Object;
use crate::parallel::map_each;
use crate::store::Interest;
use crate::syntax::{Location, Node};
use crate::targets::Target;
use crate::trace::{Hint, SourceField, Tracer};
use crate::unit::{FileResolver, with_objects};

/// Objects that are judged together: what one target built to, or the plain files under one profile.
pub(crate) struct Part<'a, 't> {
    pub files: &'t FileResolver<'t>,
    built: Option<(&'a Tracer<'a>, &'a Target)>,
}

/// Checks the repository, and has `read` make something of each of its parts.
pub(crate) fn check_and_read<T: Send>(
    checkout: &Checkout<'_>,
    read: impl Fn(&Part<'_, '_>) -> T + Sync,
) -> Result<(Checked, Vec<T>), String> {
    let mut parts = Ok(Vec::new());
    let checked =
        check_and_visit(checkout, &mut |tracer, coverage| parts = read_all(checkout, tracer, coverage, &read))?;
    Ok((checked, parts?))
}

fn read_all<T: Send>(
    checkout: &Checkout<'_>,
    tracer: &Tracer<'_>,
    coverage: &Coverage,
    read: &(impl Fn(&Part<'_, '_>) -> T + Sync),
) -> Result<Vec<T>, String> {
    let options = checkout.check.beside_targets();
    let plain = checkout.batches.iter().map(|batch| {
        let sources = coverage.as_written(batch, &checkout.build.variables);
        Ok(with_objects(&sources, &batch.profile, &options, |files| read(&Part { files, built: None })))
    });

    let wanted = tracer.targets.iter().filter(|target| target.is_wanted());
    let built = map_each(wanted.filter_map(|target| Some((target, target.output()?))), |(target, output)| {
        let profile = tracer.files.repository.profile(&target.folder)?;
        let options = target.options(checkout.check);
        let sources = std::slice::from_ref(&*output.source);
        Ok(with_objects(sources, &profile, &options, |files| read(&Part { files, built: Some((tracer, target)) })))
    });
    plain.chain(built).collect()
}

impl<'t> Part<'_, 't> {
    pub fn target(&self) -> Option<&str> {
        self.built.map(|(_, target)| target.name.as_str())
    }

    /// Where a field of an object is written in the user's files.
    pub fn locate(&self, object: &Object<'t>, field: Node<'t>) -> Option<Location> {
        match self.built {
            None => Some(self.files.locate(object, field.highlight())),
            Some(_) => Some(self.trace(object, field)?.location(false)),
        }
    }

    /// The name of the file that an object is written in.
    pub fn file_of(&self, object: &Object<'t>) -> String {
        let Some(target) = self.target() else { return self.files.file_of(object).source.name.clone() };
        self.trace(object, object.root.get("kind")).map_or(target.into(), |place| place.source.name.clone())
    }

    /// Whether a target built the object from a file whose findings are left out.
    pub fn is_excluded(&self, object: &Object<'t>) -> bool {
        let Some((tracer, _)) = self.built else { return false };
        self.trace(object, object.root.get("kind")).is_some_and(|place| tracer.interest(&place) == Interest::Excluded)
    }

    /// The names of the target's files that a target which was not asked about uses too.
    pub fn shared_with_others(&self) -> Vec<String> {
        let Some((tracer, target)) = self.built else { return Vec::new() };
        let others: Vec<_> = tracer.targets.iter().filter(|other| !other.is_named && !other.is_redundant).collect();
        let shared = target.inputs.used.iter().filter(|path| others.iter().any(|it| it.inputs.used.contains(*path)));
        shared.map(|path| tracer.files.label(path)).collect()
    }

    fn trace(&self, object: &Object<'t>, field: Node<'t>) -> Option<SourceField> {
        let (tracer, target) = self.built?;
        let start = self.files.contents.docs[self.files.provenance[object.id].doc].piece.start;
        let documents = &target.output()?.documents;
        let document = documents.binary_search_by_key(&start, |root| root.document.range.start).ok();
        let traced = document.and_then(|at| tracer.trace(&documents[at], &field.address(), &Hint::default()));
        traced.or_else(|| tracer.place_of(target))
    }
}
