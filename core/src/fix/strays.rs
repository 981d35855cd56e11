//! ConfigMaps that lie apart from every workload. One may be what another environment applies with a shared workload.
//!
//! They are known by their text, since one may be a template, be broken, or be under a profile whose unit has no workload.

use std::collections::HashSet;

use crate::judge::{DocumentId, PlannedEdit};
use crate::model::without_hash;
use crate::store::{Memo, Source};
use crate::syntax::Step;
use crate::targets::may_define_target;
use crate::verdict::Verdict;

pub(super) struct Strays<'v> {
    /// The words of their files, among which are their names.
    words: HashSet<&'v str>,
    /// Whether a document loads one. It may have thousands of edits.
    served: Memo<DocumentId, bool>,
}

impl<'v> Strays<'v> {
    /// `in_use` are the names of the files that an agent in plain files is known to take an object from.
    pub fn of(verdict: &'v Verdict, in_use: &HashSet<&str>) -> Self {
        let (store, listing) = (&verdict.checkout.store, &verdict.checkout.listing);
        let sources = || listing.members().map(|member| &*member.file.source);
        let mut maps: Vec<_> = sources().filter(|it| !in_use.contains(&*it.name) && may_define_map(it)).collect();
        if !maps.is_empty() {
            let folders: HashSet<_> = sources().filter(|it| has_pods(it)).map(|it| it.place().0).collect();
            let is_workload = |path: &String| store.get(path).is_some_and(|file| has_pods(&file.source));
            let used = verdict.targets.iter().map(|target| &target.inputs.used);
            let deployed: HashSet<_> = used.filter(|used| used.iter().any(is_workload)).flatten().collect();
            maps.retain(|map| {
                !folders.contains(map.place().0) && map.path.as_ref().is_some_and(|path| !deployed.contains(path))
            });
        }
        let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.';
        let words = maps.into_iter().flat_map(|map| map.text.split(ends_name)).filter(|word| !word.is_empty());
        Self { words: words.collect(), served: Memo::default() }
    }

    /// Whether the workload that `intent` edits loads a ConfigMap of a stray's name.
    pub fn may_serve(&self, intent: &PlannedEdit) -> bool {
        !self.words.is_empty() && self.served.get(&intent.document_id(), || self.is_loaded_by(intent))
    }

    fn is_loaded_by(&self, intent: &PlannedEdit) -> bool {
        let roots = intent.file.roots();
        let document = roots.get(roots.partition_point(|root| root.document.range.start < intent.document.start));
        let loaded = document.into_iter().flat_map(|root| root.node().descendants());
        let mut names = loaded.filter(|node| node.key() == "configMapRef").map(|node| node.get("name").text());
        names.any(|name| self.words.contains(without_hash(name)))
    }
}

/// Such an edit counts on the ConfigMap to give the value from then on.
pub(super) fn removes_variable(intent: &PlannedEdit) -> bool {
    intent.is_removal() && intent.at.0.iter().any(|step| matches!(step, Step::Key(key) if key == "env"))
}

fn may_define_map(source: &Source) -> bool {
    source.text.contains("ConfigMap") && source.text.contains("apiVersion") && !may_define_target(source)
}

fn has_pods(source: &Source) -> bool {
    source.text.contains("containers")
}
