//! What a deployer says of where an agent goes. A folder that it gives up still builds, and would seem to be deployed as before.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::side::{Deployable, DiffSide};
use crate::syntax::Node;
use crate::targets::Target;
use crate::verdict::Verdict;

/// Gives each thing its clusters, and drops what a deployer has only on the other side.
pub(super) fn apply(sides: &mut [DiffSide; 2], verdicts: &[Verdict; 2]) {
    for (index, side) in sides.iter_mut().enumerate() {
        let (verdict, other) = (&verdicts[index], &verdicts[1 - index]);
        let abandoned = abandoned(verdict, other);
        let targets: HashMap<_, _> =
            verdict.targets.iter().filter(|it| it.is_wanted()).map(|it| (&it.name, it)).collect();
        for all in [&mut side.agents, &mut side.others] {
            all.retain(|one| !abandoned.contains(&one.subject.source));
            for one in all {
                targets.get(&one.subject.source).into_iter().for_each(|target| mark(one, target, verdict));
            }
        }
    }
}

fn mark(one: &mut Deployable, target: &Target, verdict: &Verdict) {
    let top = verdict.checkout.store.top(&target.folder);
    // Most names begin with the folder of the deployer's objects.
    let names: BTreeSet<_> =
        target.clusters().iter().map(|name| name.strip_prefix(&top).unwrap_or(name).trim_start_matches('/')).collect();
    one.clusters = Vec::from_iter(names.into_iter().map(|name| if name.is_empty() { "." } else { name })).join(", ");

    let Some(spec) = target.nearest_definition().map(|it| it.node().get("spec")) else {
        return;
    };
    let is_force = |option: Node<'_>| option.text() == "Force=true";
    one.is_forced = spec.get("force").is_true() || spec.at("syncPolicy.syncOptions").items().any(is_force);
}

/// The names of the targets and files that nothing names here, and that only a deployer has on the other side.
///
/// With no deployer at all here, the repository is applied by hand, and is only taking one up or giving it up.
fn abandoned(verdict: &Verdict, other: &Verdict) -> HashSet<String> {
    let (named, guessed): (Vec<_>, Vec<_>) = in_force(verdict).partition(|target| target.definition.is_some());
    let (named_there, guessed_there): (Vec<_>, Vec<_>) =
        in_force(other).partition(|target| target.definition.is_some());
    if named.is_empty() {
        return HashSet::new();
    }
    let deployed_there: HashSet<_> = named_there.iter().flat_map(|target| &target.inputs.used).collect();
    let is_left_over = |guess: &&Target| {
        guess.main_file().is_some_and(|file| deployed_there.contains(&file))
            && guessed_there.iter().all(|there| there.name != guess.name)
    };
    let sources = verdict.checkout.listing.members().map(|member| &member.file.source);
    let files = sources.filter(|source| source.path.as_ref().is_some_and(|path| deployed_there.contains(path)));
    let files = files.filter(|source| verdict.coverage.of_path(source.path.as_deref()).is_none());
    let guesses = guessed.into_iter().filter(is_left_over).map(|guess| guess.name.clone());
    guesses.chain(files.map(|source| source.name.clone())).collect()
}

fn in_force(verdict: &Verdict) -> impl Iterator<Item = &Target> {
    verdict.targets.iter().filter(|target| !target.is_redundant)
}
