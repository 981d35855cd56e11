//! A unit is what is applied together: plain files under one profile, what a target builds to, or what an Agent renders to.

mod charts;
pub(crate) mod classify;
mod contents;
mod kustomize;
mod resolver;
mod usage;

use std::sync::Arc;

pub(crate) use charts::is_values;
pub use classify::Reason;
pub(crate) use contents::{Contents, Doc, UnitFile};
pub(crate) use resolver::FileResolver;

use crate::k8s::Kind;
use crate::spec::Profile;
use crate::store::{Parses, Role, Source, StoredFile};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// A target's own namespace, such as an Application's destination, goes before `namespace`.
    pub targets_keep_namespace: bool,
    /// Takes every workload for an agent.
    pub all: bool,
    /// The date in UTC, as `2030-01-31`. Without it, `waiver-expired` is not judged.
    pub today: Option<String>,
    /// Nothing is built, so what goes unjudged is only a warning.
    pub(crate) expects_gaps: bool,
    /// Set if the objects are a cluster's. The API server has accepted them, and no pipeline will fill them in.
    pub(crate) cluster: Option<Arc<ListedKinds>>,
}

/// For each namespace, the kinds of which every object is at hand.
pub(crate) type ListedKinds = Vec<(String, Vec<Kind>)>;

#[derive(Clone)]
pub(crate) struct Unit {
    pub members: Vec<Member>,
    pub profile: Arc<Profile>,
    pub options: CheckOptions,
    pub origin: Origin,
}

/// A file of a unit.
#[derive(Clone)]
pub(crate) struct Member {
    pub file: Arc<StoredFile>,
    pub role: Role,
}

/// The way from a field of a unit back to the text to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The members are that text. They lie in folders, and some may be no manifests.
    Files,
    /// The target at this position deploys all of the members, as one stream.
    Target(usize),
}

impl Unit {
    pub fn with_members(&self, members: Vec<Member>) -> Self {
        Self { members, profile: self.profile.clone(), options: self.options.clone(), origin: self.origin }
    }

    /// Does a job on its objects.
    pub fn with_objects<T>(&self, job: impl FnOnce(&FileResolver<'_>) -> T) -> T {
        resolver::with_objects(&Contents::read(&self.members, self.origin, &self.profile, &self.options), job)
    }
}

impl Member {
    pub fn new(source: Source, parses: &Parses) -> Self {
        Self { role: source.role, file: StoredFile::new(source, parses) }
    }

    pub fn is_reported(&self) -> bool {
        self.role != Role::Context
    }
}

/// Does a job on the objects of a unit that no store holds, such as one that was just rendered.
pub(crate) fn with_objects<T>(
    sources: &[Source],
    profile: &Profile,
    options: &CheckOptions,
    job: impl FnOnce(&FileResolver<'_>) -> T,
) -> T {
    let parses = Parses::default();
    let members: Vec<_> = sources.iter().map(|source| Member::new(source.clone(), &parses)).collect();
    resolver::with_objects(&Contents::read(&members, Origin::Files, profile, options), job)
}
