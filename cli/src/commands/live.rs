//! What `check --live` and `report --live` share: a cluster, read and judged.

use std::path::Path;

use anyhow::{Result, bail};
use plimsoll_core::live::{self, Purpose, ReadPlan, Snapshot};
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Profile, one_line};

use crate::args::{ClusterArgs, Inputs};
use crate::kubectl::Kubectl;
use crate::{output, profiles};

const MAX_NAMED: usize = 5;

pub struct JudgedCluster {
    pub profile: Profile,
    pub snapshot: Snapshot,
    pub verdict: Verdict,
}

pub fn judge(
    cluster: &ClusterArgs,
    inputs: &Inputs,
    profile: Option<&Path>,
    purpose: Purpose,
) -> Result<JudgedCluster> {
    let (profile, _) = profiles::nearest(profile, Path::new("."))?;
    let (kubectl, namespace) = (Kubectl::connect(cluster)?, inputs.selection.namespace.as_deref());
    let snapshot = kubectl.read(&ReadPlan::new(&profile, purpose, namespace).with_companions())?;

    let context = one_line(&kubectl.context);
    for absent in snapshot.namespaces().iter().filter(|it| snapshot.lacks_namespace(it)) {
        let lack = format!("context `{context}` has no namespace `{}`", one_line(absent));
        if namespace.is_some() {
            bail!("{lack}; correct --namespace or --context");
        }
        output::note(format_args!("note: {lack}, which the profile names"));
    }
    let others = match namespace {
        Some(_) => "",
        None if snapshot.is_cluster_wide() => "; no other namespace has an agent",
        None => "; the other namespaces could not be searched for agents",
    };
    output::note(format_args!("note: read {} of context `{context}`{others}", named(snapshot.namespaces())));
    let verdict = live::judge(&snapshot, &profile, &inputs.options());
    Ok(JudgedCluster { profile, snapshot, verdict })
}

fn named(namespaces: &[String]) -> String {
    match namespaces.len() {
        1 => format!("namespace `{}`", one_line(&namespaces[0])),
        ..=MAX_NAMED => format!("namespaces `{}`", one_line(&namespaces.join("`, `"))),
        many => format!("{many} namespaces"),
    }
}
