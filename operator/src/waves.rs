//! Keeps core's [`Fleet`] for the profile in force, and wakes those whose turn has come.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plimsoll_core::Profile;
use plimsoll_core::operator::{Cache, Fleet, ObjectKey, Standing, Turn};
use tokio::sync::watch;

use crate::metrics::Metrics;

pub type InForce = Option<Arc<Profile>>;

pub struct Waves {
    profiles: watch::Receiver<InForce>,
    state: Mutex<(InForce, Fleet<ObjectKey>)>,
    percent: u8,
    cache: Arc<Cache>,
    metrics: Arc<Metrics>,
}

impl Waves {
    pub fn new(profiles: watch::Receiver<InForce>, percent: u8, cache: Arc<Cache>, metrics: Arc<Metrics>) -> Self {
        let state = Mutex::new((profiles.borrow().clone(), Fleet::new(cache.owners(), percent)));
        Self { profiles, state, percent, cache, metrics }
    }

    /// The profile for a pass that begins now, and the owner's turn under it.
    pub fn turn(&self, key: &ObjectKey) -> (InForce, Turn) {
        let (profile, fleet) = &*self.current();
        (profile.clone(), fleet.turn(key))
    }

    /// What a pass found under an earlier profile says nothing.
    pub fn hear(&self, key: &ObjectKey, under: &InForce, standing: Standing) {
        let (profile, fleet) = &mut *self.current();
        if is_same(profile, under) {
            self.tell(fleet, key, Some(standing).filter(|_| self.cache.contains(key)));
        }
    }

    pub fn forget(&self, key: &ObjectKey) {
        self.tell(&mut self.current().1, key, None);
    }

    fn tell(&self, fleet: &mut Fleet<ObjectKey>, key: &ObjectKey, standing: Option<Standing>) {
        fleet.hear(key, standing).iter().for_each(|key| self.cache.wake(key));
        self.metrics.rollout(fleet);
    }

    fn current(&self) -> MutexGuard<'_, (InForce, Fleet<ObjectKey>)> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = self.profiles.borrow().clone();
        if !is_same(&state.0, &latest) {
            *state = (latest, Fleet::new(self.cache.owners(), self.percent));
        }
        state
    }
}

fn is_same(one: &InForce, other: &InForce) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}
