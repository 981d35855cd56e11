//! From the store to units, and from units to the verdict.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::coverage::Coverage;
use super::{Ruling, Verdict, built, failure, plain, skaffold, unused};
use crate::parallel::map_each;
use crate::spec::Profile;
use crate::store::{FileId, ProfileError, Store, paths};
use crate::targets::{self, BuildOptions, Builds, IsUnchanged, Target, discover, may_define_target};
use crate::trace::Tracer;
use crate::unit::classify::is_manifest;
use crate::unit::{CheckOptions, Member, Origin, Unit};

/// All that a verdict follows from.
#[derive(Clone)]
pub(crate) struct Checkout {
    pub store: Store,
    pub listing: Arc<Listing>,
    pub check: CheckOptions,
    pub build: BuildOptions,
    pub builds: Builds,
    pub is_unchanged: Arc<IsUnchanged>,
    /// An editor has targets built only from what was saved.
    pub builds_saved_files: bool,
}

/// The files that a shell has listed, as they were read.
pub(crate) struct Listing {
    /// The files of one scope answer no reference of another.
    pub scopes: Vec<Vec<Member>>,
    /// The folder whose profile governs a stream.
    pub stream_folder: String,
    /// The paths of the files that may define a target, in the whole repository.
    pub starts: Vec<String>,
    /// The paths of the files worth reading in the rest of the repository.
    pub others: Vec<String>,
    /// The files of a scope that share a profile, where any of them is asked about.
    pub groups: Vec<(Arc<Profile>, Vec<Member>)>,
    pub refused: Vec<Refusal>,
}

/// A profile that cannot be used, and what is not checked because of it.
#[derive(Clone)]
pub struct Refusal {
    pub error: Arc<ProfileError>,
    /// The names of files.
    pub files: Vec<String>,
}

/// The part of a repository that a fix needs judged.
#[derive(Clone, Copy)]
pub(crate) struct Focus<'a> {
    pub files: &'a HashSet<FileId>,
    /// A verdict on the same checkout before some edits. A target that had nothing to fix there, and deploys the same, is left out.
    pub earlier: Option<&'a Verdict>,
}

impl Listing {
    pub fn new(
        scopes: Vec<Vec<Member>>,
        stream_folder: String,
        starts: Vec<String>,
        others: Vec<String>,
        store: &Store,
    ) -> Self {
        let (mut groups, mut refused) = (Vec::new(), Vec::new());
        for scope in &scopes {
            let profile_of = |member: &Member| {
                store.profile(member.file.source.path.as_deref().map_or(&stream_folder, paths::parent))
            };
            let (mut positions, mut by_profile) = (HashMap::new(), Vec::<(_, Vec<_>)>::new());
            for (member, profile) in scope.iter().zip(map_each(scope, profile_of)) {
                let identity =
                    profile.as_ref().map_or_else(|error| Arc::as_ptr(error).addr(), |it| Arc::as_ptr(it).addr());
                let position = *positions.entry(identity).or_insert(by_profile.len());
                by_profile.extend((position == by_profile.len()).then(|| (profile, Vec::new())));
                by_profile[position].1.push(member.clone());
            }
            for (profile, members) in
                by_profile.into_iter().filter(|(_, members)| members.iter().any(Member::is_reported))
            {
                match profile {
                    Ok(profile) => groups.push((profile, members)),
                    // The CI job that runs plimsoll is often saved under the profile's second name.
                    Err(error) if error.file().ends_with(".yml") && !members.iter().any(may_be_deployed) => {
                        groups.push((Arc::default(), members));
                    }
                    Err(error) => {
                        let asked = members.iter().filter(|member| member.is_reported());
                        refused.push(Refusal { error, files: asked.map(|it| it.file.source.name.clone()).collect() });
                    }
                }
            }
        }
        Self { scopes, stream_folder, starts, others, groups, refused }
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.scopes.iter().flatten()
    }
}

fn may_be_deployed(Member { file, .. }: &Member) -> bool {
    is_manifest(file) || may_define_target(&file.source)
}

impl Checkout {
    pub fn verdict(&self) -> Verdict {
        self.judge(self.deploy(), None)
    }

    /// Finds the targets, and builds those that are asked about.
    pub fn deploy(&self) -> Vec<Target> {
        discover(
            &self.store_of_targets(),
            &self.listing.starts,
            &self.build,
            &self.check,
            &self.builds,
            &*self.is_unchanged,
        )
    }

    pub fn store_of_targets(&self) -> Store {
        if self.builds_saved_files { self.store.as_read() } else { self.store.clone() }
    }

    /// The listed files under each profile, as if no target used any of them.
    pub fn units_as_written(&self) -> Vec<Unit> {
        plain::units(self, &Coverage::default())
    }

    pub fn judge(&self, targets: Vec<Target>, focus: Option<Focus<'_>>) -> Verdict {
        let store = self.store_of_targets();
        let tracer = Tracer::new(&store, &targets);
        let (files, earlier) = (focus.map(|focus| focus.files), focus.and_then(|focus| focus.earlier));
        let (mut refused, mut units, mut unbuilt) = (self.listing.refused.clone(), Vec::new(), Vec::new());
        let settled = earlier.map(Verdict::settled_outputs).unwrap_or_default();
        for (position, target) in targets.iter().enumerate().filter(|(_, target)| target.is_wanted()) {
            match (store.profile(&target.folder), target.output()) {
                (Err(error), _) => refused.push(Refusal { error, files: Vec::new() }),
                (Ok(_), Some(output)) if settled.get(&*target.name).is_some_and(|known| known.is_same(output)) => {}
                (Ok(profile), Some(_)) => {
                    let (options, origin) = (target.options(&self.check), Origin::Target(position));
                    units.push(Unit { members: target.members(), profile, options, origin });
                }
                (Ok(profile), None) => unbuilt.extend(earlier.is_none().then_some((position, profile))),
            }
        }

        let mut of_targets =
            map_each(units.iter().enumerate(), |(index, unit)| built::rule(&tracer, index, unit, &self.check, files));
        let agents = of_targets.iter().flat_map(|ruling| &ruling.agents).map(|agent| agent.name.name.clone()).collect();
        of_targets.extend(map_each(unbuilt, |(position, profile)| {
            failure::rule(&tracer, position, &profile, &self.check, &agents)
        }));

        // Whether a target that was not built may hold an agent says what is left of its files, so these come last.
        let coverage = earlier.map_or_else(|| Arc::new(Coverage::of(&targets, &of_targets)), |it| it.coverage.clone());
        let mut rulings: Vec<Ruling> = Vec::new();
        for unit in plain::units(self, &coverage) {
            rulings.push(plain::rule(&self.store, units.len(), &unit, &coverage, files));
            units.push(unit);
        }
        rulings.extend(focus.is_none().then(|| unused::rule(&tracer, &of_targets, self.check.expects_gaps)));
        rulings.push(plain::not_built(&self.listing, &coverage));
        rulings.extend(of_targets);
        let artifacts = targets::skaffold::artifacts(&self.listing.starts, &store);
        rulings.iter_mut().for_each(|ruling| skaffold::excuse_images(ruling, &units, &targets, &artifacts));
        Verdict::new(self.clone(), targets, units, coverage, rulings, refused)
    }
}
