//! Whose turn it is, when a change of the profile or of the operator would rewrite many agents.
//!
//! Nothing here needs to be stored. Who is in a wave stands in each status, and nobody is called until all have been heard.

use std::collections::BTreeSet;
use std::fmt::Display;

/// Where an Agent or a Pipeline stands, as its latest pass found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has no part in a rollout.
    Current,
    /// It waits, and has ready pods that will show whether the change works.
    Waiting,
    /// It waits, and could show nothing: it has no pods, or is not ready as it is.
    WaitingForLast,
    InWave,
    /// It is in the wave, and has not become ready.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Not all have been heard.
    Unknown,
    Wait,
    /// With the first that failed.
    Halted(String),
    /// It is to join the wave.
    Wave,
    /// The waves are over, and it may change.
    Last,
}

pub struct WavePlan<K> {
    percent: usize,
    /// By [`Standing`].
    standings: [BTreeSet<K>; 5],
    unheard: BTreeSet<K>,
    /// Those whose turn it is, and who have not taken it yet.
    called: BTreeSet<K>,
}

impl<K: Clone + Ord + Display> WavePlan<K> {
    /// For a new leader or a new profile. A wave is `percent` of all, and at least one.
    pub fn new(members: impl IntoIterator<Item = K>, percent: u8) -> Self {
        let unheard = members.into_iter().collect();
        Self { percent: percent.into(), standings: Default::default(), unheard, called: BTreeSet::new() }
    }

    pub fn count(&self, standing: Standing) -> usize {
        self.with(standing).len()
    }

    pub fn turn(&self, member: &K) -> Turn {
        match self.state() {
            Turn::Wait if self.called.contains(member) && self.with(Standing::Waiting).contains(member) => Turn::Wave,
            Turn::Wait if self.called.contains(member) => Turn::Last,
            state => state,
        }
    }

    /// Takes in a pass, or with `None` that the member has gone. Gives those whose turn has changed by it.
    pub fn hear(&mut self, member: &K, standing: Option<Standing>) -> Vec<K> {
        let before = self.state();
        if standing.is_none_or(|standing| !self.with(standing).contains(member)) {
            self.unheard.remove(member);
            self.called.remove(member);
            self.standings.iter_mut().for_each(|members| drop(members.take(member)));
            if let Some(standing) = standing {
                self.standings[standing as usize].insert(member.clone());
            }
        }
        let state = self.state();
        let is_called = state == Turn::Wait && self.called.is_empty() && self.count(Standing::InWave) == 0;
        if is_called {
            self.called = self.next_wave();
        }
        if state != before {
            self.with(Standing::Waiting).union(self.with(Standing::WaitingForLast)).cloned().collect()
        } else {
            self.called.iter().filter(|_| is_called).cloned().collect()
        }
    }

    /// The turn of those who are not called.
    fn state(&self) -> Turn {
        match self.with(Standing::Failed).first() {
            _ if !self.unheard.is_empty() => Turn::Unknown,
            Some(failed) => Turn::Halted(failed.to_string()),
            None => Turn::Wait,
        }
    }

    fn next_wave(&self) -> BTreeSet<K> {
        let size = (self.standings.iter().map(BTreeSet::len).sum::<usize>() * self.percent / 100).max(1);
        match self.with(Standing::Waiting) {
            waiting if waiting.is_empty() => self.with(Standing::WaitingForLast).clone(),
            waiting => waiting.iter().take(size).cloned().collect(),
        }
    }

    fn with(&self, standing: Standing) -> &BTreeSet<K> {
        &self.standings[standing as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::Standing::{Current, Failed, InWave, Waiting, WaitingForLast};
    use super::*;

    #[test]
    fn a_wave_is_called_when_all_are_heard_and_the_one_before_is_ready() {
        let mut fleet = WavePlan::new(0..5, 40);
        let turns = |fleet: &WavePlan<i32>| [0, 1, 2, 3].map(|member| fleet.turn(&member));
        for (member, standing) in [(0, WaitingForLast), (1, Waiting), (2, Waiting), (3, Waiting)] {
            assert_eq!((fleet.hear(&member, Some(standing)), fleet.turn(&member)), (vec![], Turn::Unknown));
        }
        assert_eq!(fleet.hear(&4, Some(Current)), [0, 1, 2, 3]);
        assert_eq!(turns(&fleet), [Turn::Wait, Turn::Wave, Turn::Wave, Turn::Wait]);

        for (member, standing) in [(1, InWave), (1, Current), (2, InWave)] {
            assert_eq!(fleet.hear(&member, Some(standing)), [0; 0]);
        }
        assert_eq!((fleet.hear(&2, Some(Failed)), fleet.turn(&3)), (vec![0, 3], Turn::Halted("2".into())));
        fleet.hear(&2, Some(Current));
        assert_eq!([fleet.turn(&0), fleet.turn(&3)], [Turn::Wait, Turn::Wave]);
        assert_eq!((fleet.hear(&3, None), fleet.turn(&0)), (vec![0], Turn::Last));
    }
}
