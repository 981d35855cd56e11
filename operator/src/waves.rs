//! Keeps core's [`WavePlan`] for the profile in force, and wakes those whose turn has come.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plimsoll_core::Profile;
use plimsoll_core::operator::{ObjectKey, Standing, Turn, WatchCache, WavePlan};
use tokio::sync::watch;

use crate::metrics::Metrics;

pub type InForce = Option<Arc<Profile>>;

pub struct Waves {
    profiles: watch::Receiver<InForce>,
    state: Mutex<(InForce, WavePlan<ObjectKey>)>,
    percent: u8,
    cache: Arc<WatchCache>,
    metrics: Arc<Metrics>,
}

impl Waves {
    pub fn new(profiles: watch::Receiver<InForce>, percent: u8, cache: Arc<WatchCache>, metrics: Arc<Metrics>) -> Self {
        let state = Mutex::new((profiles.borrow().clone(), WavePlan::new(cache.owners(), percent)));
        Self { profiles, state, percent, cache, metrics }
    }

    /// The profile for a pass that begins now, and the owner's turn under it.
    pub fn turn(&self, key: &ObjectKey) -> (InForce, Turn) {
        let (profile, plan) = &*self.current();
        (profile.clone(), plan.turn(key))
    }

    /// What a pass found under an earlier profile says nothing.
    pub fn hear(&self, key: &ObjectKey, under: &InForce, standing: Standing) {
        let (profile, plan) = &mut *self.current();
        if is_same(profile, under) {
            self.tell(plan, key, Some(standing).filter(|_| self.cache.contains(key)));
        }
    }

    pub fn forget(&self, key: &ObjectKey) {
        self.tell(&mut self.current().1, key, None);
    }

    fn tell(&self, plan: &mut WavePlan<ObjectKey>, key: &ObjectKey, standing: Option<Standing>) {
        plan.hear(key, standing).iter().for_each(|key| self.cache.wake(key));
        self.metrics.rollout(plan);
    }

    fn current(&self) -> MutexGuard<'_, (InForce, WavePlan<ObjectKey>)> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = self.profiles.borrow().clone();
        if !is_same(&state.0, &latest) {
            *state = (latest, WavePlan::new(self.cache.owners(), self.percent));
        }
        state
    }
}

fn is_same(one: &InForce, other: &InForce) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}
