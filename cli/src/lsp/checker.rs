//! The thread that checks the whole repository, and builds its targets from the saved files.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;
use plimsoll_core::session::{Cache, Session};

use super::diagnostics::Checked;
use super::event::Event;
use super::snapshot::Snapshot;

/// With more kustomizations and charts than this, the other files do not wait for the first builds.
const FEW_TARGETS: usize = 20;

/// Each snapshot that is sent is checked, unless a newer one has come by then.
pub fn start(cache: Cache, events: Sender<Event>) -> Result<Sender<Snapshot>> {
    // On the global pool, a keystroke would queue behind the builds.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    let (sender, snapshots) = mpsc::channel();
    std::thread::spawn(move || {
        for (round, waiting) in snapshots.iter().enumerate() {
            let snapshot = snapshots.try_iter().last().unwrap_or(waiting);
            let checker = Checker { snapshot: &snapshot, cache: &cache, events: &events };
            pool.install(|| checker.run(round == 0));
        }
    });
    Ok(sender)
}

struct Checker<'a> {
    snapshot: &'a Snapshot,
    cache: &'a Cache,
    events: &'a Sender<Event>,
}

impl Checker<'_> {
    fn run(&self, is_first: bool) {
        let checked = self.session(true).map(|session| {
            if is_first
                && session.definitions() > FEW_TARGETS
                && let Ok(unbuilt) = self.session(false)
            {
                let mut checked = Checked::new(unbuilt.judge_what_it_can());
                checked.verdict.forget_targets();
                self.send(checked);
            }
            Checked::new(session.check_what_it_can())
        });
        self.cache.forget_unused();
        self.send(
            checked.unwrap_or_else(|error| Checked { failure: Some(format!("{error:#}")), ..Checked::default() }),
        );
    }

    fn session(&self, may_build: bool) -> Result<Session> {
        let (mut options, events) = (self.snapshot.options(self.cache), self.events.clone());
        options.builds_saved_files = true;
        options.build.no_build |= !may_build;
        self.snapshot.session(options, move || _ = events.send(Event::Building))
    }

    fn send(&self, checked: Checked) {
        // Nobody listens once the server has been told to exit.
        let _ = self.events.send(Event::Checked(checked.into()));
    }
}
