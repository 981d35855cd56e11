//! The user's paths choose what is fixed, but a fix must suit every user of the text. So it is worked out with all in sight.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{FindingKey, key};
use crate::parallel::map_each;
use crate::store::selection::is_kustomization;
use crate::store::{Beyond, FileId, Role, Source};
use crate::targets::{BuildOptions, may_define_target};
use crate::unit::{Member, classify};
use crate::verdict::{Checkout, Focus, Listing, Remedy, Verdict};

pub(super) struct Whole<'a> {
    /// The verdict that the user sees.
    pub asked: &'a Verdict,
    /// That on the whole repository, if there is more to it.
    wider: Option<Verdict>,
    /// The files of the findings that have a fix, and those that the fixes change.
    pub focus: HashSet<FileId>,
    /// The findings that only the whole shows. Nobody has asked for their fixes.
    pub unasked: HashSet<FindingKey>,
    /// Whether every file that might use the user's could be looked at.
    pub is_complete: bool,
}

impl<'a> Whole<'a> {
    pub fn around(asked: &'a Verdict) -> Self {
        let occurrences = asked.faults.iter().flat_map(|fault| &fault.occurrences);
        let open = occurrences.filter(|one| !matches!(one.remedy, Remedy::None));
        let files = open.flat_map(|one| one.remedy.edits().iter().map(|traced| traced.edit.file.id).chain(one.file));
        let focus: HashSet<_> = files.collect();

        let has_fix = asked.faults.iter().any(|fault| fault.finding.fix.is_some());
        let beyond = if has_fix { asked.checkout.store.repository().beyond() } else { Some(Beyond::default()) };
        let is_complete = beyond.is_some();
        let checkout = beyond.filter(|_| has_fix).and_then(|beyond| widen(&asked.checkout, beyond));
        let wider = checkout.map(|wide| wide.judge(wide.deploy(), Some(Focus { files: &focus, earlier: None })));

        let mut unasked: HashSet<_> = wider.iter().flat_map(|wider| &wider.faults).map(|it| key(&it.finding)).collect();
        if !unasked.is_empty() {
            asked.faults.iter().for_each(|fault| _ = unasked.remove(&key(&fault.finding)));
        }
        Self { asked, wider, focus, unasked, is_complete }
    }

    /// The verdict that fixing starts from.
    pub fn start(&self) -> &Verdict {
        self.wider.as_ref().unwrap_or(self.asked)
    }
}

/// `None` if the checkout has it all already. Variables stay unknown here: a value that was given for one environment must not
/// be written into text for all.
fn widen(checkout: &Checkout, beyond: Beyond) -> Option<Checkout> {
    let Checkout { store, listing, .. } = checkout;
    let listed: HashSet<_> = listing.members().filter_map(|member| member.file.source.path.as_ref()).collect();
    let read = |paths: &[String], is_wanted: &(dyn Fn(&Source) -> bool + Sync)| -> Vec<_> {
        let unlisted = paths.iter().filter(|path| !listed.contains(path));
        map_each(unlisted, |path| store.read_if(path, is_wanted)).into_iter().flatten().collect()
    };
    let identities: HashSet<_> = listing.members().filter_map(|member| member.file.source.identity).collect();
    let is_link = |source: &Source| source.identity.is_some_and(|identity| identities.contains(&identity));
    let may_be_user = |source: &Source| may_define_target(source) || classify::may_matter(source);

    let mut others = read(&listing.others, &may_be_user);
    others.extend(read(&beyond.near, &may_be_user));
    let far = read(&beyond.far, &|source| may_define_target(source) || is_link(source));
    let definers = others.iter().chain(&far).filter(|file| may_define_target(&file.source));
    let starts: BTreeSet<_> =
        definers.filter_map(|file| file.source.path.clone()).chain(listing.starts.clone()).collect();
    let is_overlay = |source: &Source| source.path.as_ref().is_some_and(|path| is_kustomization(path.as_ref()));
    others.extend(far.into_iter().filter(|file| is_link(&file.source) || is_overlay(&file.source)));

    let has_several_groups = listing.groups.len() > 1 && !starts.is_empty();
    if others.is_empty()
        && starts.len() == listing.starts.len()
        && checkout.build.variables.is_empty()
        && !has_several_groups
    {
        return None;
    }
    let others: Vec<_> = others.into_iter().map(|file| Member { file, role: Role::Context }).collect();
    let scopes = listing.scopes.iter().map(|scope| [&scope[..], &others].concat()).collect();
    let mut wide = Listing::new(scopes, listing.stream_folder.clone(), starts.into_iter().collect(), Vec::new(), store);

    // An overlay may move a file that is under another profile than its own.
    let overlays: Vec<_> = wide.members().filter(|member| is_overlay(&member.file.source)).cloned().collect();
    for (_, members) in &mut wide.groups {
        let own: HashSet<_> = members.iter().map(|member| Arc::as_ptr(&member.file)).collect();
        let missing = overlays.iter().filter(|overlay| !own.contains(&Arc::as_ptr(&overlay.file)));
        members.extend(missing.map(|overlay| Member { role: Role::Context, ..overlay.clone() }));
    }
    let build = BuildOptions { variables: Default::default(), ..checkout.build.clone() };
    Some(Checkout { listing: Arc::new(wide), build, ..checkout.clone() })
}
