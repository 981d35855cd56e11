//! Where targets come from, and in which order: profiles, deployers' objects, Helmfiles, scripts, and what nothing names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::definition::{self, ARGO, FLUX_KUSTOMIZE, SKAFFOLD};
use super::search::Search;
use super::{BuildState, Builds, IsUnchanged, Target, candidates, helmfile, is_marker, repositories, scripts};
use crate::parallel::map_each;
use crate::store::selection::{is_helmfile, is_template_by_name};
use crate::store::{Interest, Source, Store, StoredFile, is_profile, paths};
use crate::unit::CheckOptions;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub no_build: bool,
    pub allow_remote: bool,
    /// Builds even the targets that can hold no agent.
    pub builds_all: bool,
    /// The values of a pipeline's variables.
    pub variables: BTreeMap<String, String>,
}

/// Whether the search for targets must look at a file. No deployer reads a template of its objects.
pub(crate) fn may_define_target(source: &Source) -> bool {
    let name = source.place().1;
    let mentions = |group: &str| source.text.contains(group) && !is_template_by_name(name.as_ref());
    is_marker(name)
        || (source.path.as_deref().is_some_and(is_helmfile)
            && ["releases:", "helmfiles:", "bases:"].iter().any(|key| source.text.contains(key)))
        || (is_profile(name) && source.text.contains("targets"))
        || (name.contains(SKAFFOLD) && mentions("skaffold/v"))
        || ["toolkit.fluxcd.io", ARGO].into_iter().any(mentions)
}

/// `starts` are the files for which [`may_define_target`] holds.
pub(crate) fn discover(
    store: &Store,
    starts: &[String],
    options: &BuildOptions,
    check: &CheckOptions,
    builds: &Builds,
    is_unchanged: &IsUnchanged,
) -> Vec<Target> {
    let is_wanted = |path: &&String| store.interest(path) != Interest::Excluded;
    let (markers, others): (Vec<_>, Vec<_>) = starts.iter().partition(|path| is_marker(paths::name(path)));
    let (others, excluded): (Vec<_>, Vec<_>) = others.into_iter().partition(is_wanted);
    let (profiles, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|path| is_profile(path));
    let (helmfiles, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|path| is_helmfile(path));
    let declared = map_each(&others, |path| store.documents(path)).concat();
    let mut search = Search::new(store, options, check, builds, is_unchanged, declared);

    let candidates = candidates::all(&markers, &mut search.loader);
    let included: HashSet<_> = candidates.iter().flat_map(|target| &target.inputs.used).cloned().collect();
    let (included, plain): (Vec<_>, Vec<_>) = others.into_iter().partition(|path| included.contains(*path));
    let mut named = match store.profiles().named_file() {
        Some(source) => in_named_profile(source, &mut search),
        None => in_profiles(&profiles, &mut search),
    };
    for path in helmfiles {
        named.extend(helmfile::releases(path, &mut search.loader, options, builds));
    }
    search.add(named, &plain);

    // Those that may name others go first, so that the others are built once, and as they are deployed.
    let (deployers, rest) = candidates::roots(candidates, store)
        .into_iter()
        .partition(|target| target.mentions(store, &[ARGO, FLUX_KUSTOMIZE]));
    search.add(search.unused(deployers), &[]);
    search.add(Vec::new(), &stranded(included, &search.targets));
    let rest = search.unused(rest);
    let tops: BTreeSet<_> =
        rest.iter().filter(|it| it.is_guessed_release() && !options.no_build).map(|it| store.top(&it.folder)).collect();
    let mut scripted: Vec<_> = tops.iter().flat_map(|top| scripts::releases(top, &mut search.loader)).collect();
    scripted.retain(|release| rest.iter().any(|guess| guess.folder == release.folder));
    search.add(rest.into_iter().chain(scripted).collect(), &[]);
    repositories::doubt_rivals(&mut search.targets);
    search.finish(&excluded)
}

/// Of the files that kustomizations include, those that only targets with no output use.
fn stranded<'a>(included: Vec<&'a String>, targets: &[Target]) -> Vec<&'a String> {
    let is_settled = |target: &&Target| matches!(target.state, BuildState::Built(_) | BuildState::RuledOut);
    let (settled, open): (Vec<_>, Vec<_>) = targets.iter().partition(is_settled);
    let [settled, open] =
        [settled, open].map(|all| all.into_iter().flat_map(|it| &it.inputs.used).collect::<HashSet<_>>());
    included.into_iter().filter(|path| open.contains(path) && !settled.contains(path)).collect()
}

fn in_profiles(profiles: &[&String], search: &mut Search<'_>) -> Vec<Target> {
    let mut targets = Vec::new();
    for path in profiles {
        let entries = search.loader.store.root(path).map(|root| root.items_at("targets")).unwrap_or_default();
        targets.extend(
            entries.iter().map(|entry| definition::from_profile(entry, paths::parent(path), &mut search.loader)),
        );
    }
    targets
}

fn in_named_profile(source: &Source, search: &mut Search<'_>) -> Vec<Target> {
    let (store, folder) = (search.loader.store, paths::parent(source.path.as_deref().unwrap_or_default()));
    let file = StoredFile::new(source.clone(), store.parses());
    let entries = file.roots().first().map(|root| root.items_at("targets")).unwrap_or_default();
    let target =
        |entry| definition::from_profile(entry, &definition::start_of_paths(entry, folder, store), &mut search.loader);
    entries.iter().map(target).collect()
}
