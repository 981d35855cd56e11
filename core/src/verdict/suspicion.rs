//! Whether a target that has no output may hold an agent.

use std::collections::{BTreeSet, HashSet};

use crate::model::may_deploy_agent;
use crate::spec::Profile;
use crate::store::selection::is_worth_reading;
use crate::syntax::Node;
use crate::targets::{BuildState, Recipe, Target, Values};
use crate::trace::Tracer;

/// `agents` are the names of those that other targets have built.
pub(super) fn may_hold_agent(
    tracer: &Tracer<'_>,
    target: &Target,
    profile: &Profile,
    agents: &HashSet<String>,
) -> bool {
    may_deploy_agent(&text_of(tracer, target), profile) || patches_one_of(tracer, target, agents)
}

/// All that it is made of, or may be.
fn text_of(tracer: &Tracer<'_>, target: &Target) -> String {
    let reached = tracer.targets.iter().filter(|other| target.may_deploy(other));
    let mut paths: BTreeSet<_> = reached.chain([target]).flat_map(|target| target.inputs.used.clone()).collect();
    let below = target.reach.iter().flat_map(|folder| tracer.store.files_below(folder).to_vec());
    paths.extend(below.filter(|path| is_worth_reading(path.as_ref())));
    let files = paths.iter().filter_map(|path| tracer.store.get(path));
    let mut text: String = files.map(|file| format!("{}\n", file.source.text)).collect();

    let values = if let Recipe::Helm(release) = &target.recipe { &release.values[..] } else { &[] };
    let inline = values.iter().filter_map(|values| if let Values::Inline(site) = values { Some(site) } else { None });
    for node in inline.chain(&target.definition).flat_map(|site| site.node().descendants().chain([site.node()])) {
        text.extend([node.key(), ": ", node.text(), "\n"]);
    }
    text.extend(target.namespace.iter().flat_map(|namespace| ["namespace: ", namespace]));
    text
}

/// An overlay whose base has moved still names what it changes.
fn patches_one_of(tracer: &Tracer<'_>, target: &Target, agents: &HashSet<String>) -> bool {
    let names_agent = |node: Node<'_>| node.key() == "name" && agents.contains(node.text().trim_end_matches("-config"));
    let mut documents = target.inputs.used.iter().flat_map(|path| tracer.store.documents(path));
    let has_lost_base = target.inputs.missing.as_ref().is_some_and(|reference| reference.text().starts_with("../"));
    matches!(target.state, BuildState::Failed(_))
        && has_lost_base
        && documents.any(|root| root.node().descendants().any(names_agent))
}
