//! The store, and results remembered by their inputs. The command uses a session once; the editor and the page keep theirs.

mod wrappers;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

pub use wrappers::{Changed, FixOptions, Fixed, check, fix};

use crate::fix::{Repair, promise};
use crate::parallel::map_each;
use crate::store::{Layout, Memory, Parses, ProfileChoice, ProfileError, Profiles, Repository, Source, Store};
use crate::targets::{Build, BuildCache, BuildFailure, BuildOptions, Builder, Builds, may_define_target};
use crate::unit::{CheckOptions, Member};
use crate::verdict::{Checkout, Listing, Verdict};

pub struct Session {
    pub(crate) checkout: Checkout,
}

#[derive(Clone, Default)]
pub struct SessionOptions {
    pub check: CheckOptions,
    pub build: BuildOptions,
    pub profile: ProfileChoice,
    /// The rules that keep their own level, whatever a profile says.
    pub fixed_rules: &'static [&'static str],
    /// The folder whose profile governs a stream.
    pub stream_folder: String,
    /// What an editor has in place of the saved files, by path.
    pub unsaved: HashMap<String, String>,
    /// Has targets built from the saved files all the same.
    pub builds_saved_files: bool,
    pub cache: Cache,
}

/// Trees by their text, and builds by their files. A copy is the same cache, so one session can hand it to the next.
#[derive(Clone, Default)]
pub struct Cache {
    parses: Arc<Parses>,
    builds: Arc<BuildCache>,
}

impl Cache {
    /// Forgets the trees that no session has, and the builds that none has asked for since the last time.
    pub fn forget_unused(&self) {
        self.parses.forget_unused();
        self.builds.forget_unused();
    }

    /// A build may have failed for a reason outside its files, such as the network.
    pub fn forget_failures(&self) {
        self.builds.forget_failures();
    }
}

impl Session {
    /// `scopes` are the files that the user asked about, with their context. One scope answers no reference of another.
    pub fn new(
        repository: Arc<dyn Repository>,
        builder: Arc<dyn Builder>,
        scopes: Vec<Vec<Source>>,
        options: SessionOptions,
    ) -> Self {
        let SessionOptions {
            mut check,
            mut build,
            profile,
            fixed_rules,
            stream_folder,
            unsaved,
            builds_saved_files,
            cache,
        } = options;
        (check.expects_gaps, build.builds_all) = (build.no_build, build.builds_all || check.all);
        let scopes: Vec<_> =
            scopes.into_iter().map(|scope| map_each(scope, |it| Member::new(it, &cache.parses))).collect();
        let members = || scopes.iter().flatten();
        let profiles = Profiles::new(profile, unsaved.clone(), fixed_rules);
        let saved = Store::new(repository, profiles, cache.parses, members().map(|member| &member.file));
        // An editor shows a file in any encoding as text, but kubectl still cannot read it.
        let edited = |(path, text): (String, String)| {
            let file = saved.read(&path).filter(|file| file.source.is_text())?;
            Some((file.id, Source::stream("", text).text)).filter(|(_, text)| *text != file.source.text)
        };
        let store = saved.with_texts(unsaved.into_iter().filter_map(edited));

        let listed: HashSet<_> = members().filter_map(|member| member.file.source.path.as_ref()).collect();
        let mut others = store.repository().others();
        others.retain(|path| !listed.contains(path));
        let is_start = |path: &String| store.read_if(path, may_define_target).is_some() && store.is_file(path);
        let starts = map_each(listed.into_iter().chain(&others), |path| is_start(path).then(|| path.clone()));
        let starts: BTreeSet<_> = starts.into_iter().flatten().collect();

        let listing = Arc::new(Listing::new(scopes, stream_folder, starts.into_iter().collect(), others, &store));
        let builds = Builds { builder, cache: cache.builds };
        let is_unchanged = Arc::new(|_| false);
        Self { checkout: Checkout { store, listing, check, build, builds, is_unchanged, builds_saved_files } }
    }

    /// For a shell that has no disk and runs no program. The verdict is that of `plimsoll check --no-build`.
    pub fn in_memory(sources: Vec<Source>, layout: Layout, mut options: SessionOptions) -> Self {
        let (memory, scopes) = Memory::new(sources, layout);
        options.build.no_build = true;
        Self::new(Arc::new(memory), Arc::new(NoPrograms), scopes, options)
    }

    /// The verdict, which offers exactly the fixes that [`repair`](crate::fix::repair) makes.
    ///
    /// # Errors
    /// Why a profile cannot be used.
    pub fn check(&self) -> Result<Verdict, Arc<ProfileError>> {
        let mut verdict = self.judge()?;
        promise(&mut verdict);
        Ok(verdict)
    }

    /// The verdict, with the fixes that the rules propose. None has been tried.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn judge(&self) -> Result<Verdict, Arc<ProfileError>> {
        self.require_profiles()?;
        let verdict = self.judge_what_it_can();
        verdict.refused.first().map(|refusal| refusal.error.clone()).map_or(Ok(verdict), Err)
    }

    /// Likewise, where one team's broken profile must not stop the others' checks. See [`Verdict::refused`].
    pub fn judge_what_it_can(&self) -> Verdict {
        self.checkout.verdict()
    }

    /// Likewise, with the fixes tried as [`check`](Self::check) does, unless that would take builds of what was not saved.
    pub fn check_what_it_can(&self) -> Verdict {
        let mut verdict = self.judge_what_it_can();
        if !self.checkout.builds_saved_files || verdict.targets.is_empty() {
            promise(&mut verdict);
        }
        verdict
    }

    /// Lays the fixed texts over the store.
    pub fn apply(&mut self, repair: &Repair) {
        self.checkout.store =
            self.checkout.store.with_texts(repair.changed.iter().map(|file| (file.id, file.text.clone())));
    }

    /// The files that the shell listed, with their present text.
    pub fn sources(&self) -> impl Iterator<Item = Arc<Source>> {
        self.checkout.listing.members().map(|member| self.checkout.store.current(&member.file).source.clone())
    }

    /// How many files may define a target.
    pub fn definitions(&self) -> usize {
        self.checkout.listing.starts.len()
    }

    pub(crate) fn require_profiles(&self) -> Result<(), Arc<ProfileError>> {
        self.checkout.listing.refused.first().map_or(Ok(()), |refusal| Err(refusal.error.clone()))
    }
}

pub(crate) struct NoPrograms;

impl Builder for NoPrograms {
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>> {
        vec![Err(BuildFailure::NotInstalled("kustomize")); builds.len()]
    }
}
