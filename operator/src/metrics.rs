//! What `/metrics` and `/readyz` tell.

use std::time::Duration;

use plimsoll_core::operator::{ObjectKey, Standing, WatchedKind, WavePlan};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = [(&'static str, &'static str); 2];

pub struct Metrics {
    registry: Registry,
    passes: Family<Labels, Counter>,
    writes: Family<Labels, Counter>,
    duration: Histogram,
    synced: Gauge,
    waiting: Gauge,
    in_wave: Gauge,
    halted: Gauge,
    pub leader: Gauge,
    pub connected: Gauge,
    pub profile_valid: Gauge,
    pub events_lost: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("plimsoll");
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        let leader = gauge("leader", "Whether this replica leads");
        let connected = gauge("connected", "Whether the API server answered when last asked for the Lease");
        let synced = gauge("synced", "Whether this replica leads and has listed all that it watches");
        let profile_valid =
            gauge("profile_valid", "On the leader, whether the profile's ConfigMap is the one in force");
        let waiting =
            gauge("rollout_waiting", "Agents and Pipelines that wait for a change of the profile or the operator");
        let in_wave = gauge("rollout_in_wave", "Those that have it, and are not ready yet");
        let halted = gauge("rollout_halted", "Whether one of those has failed");

        let (passes, writes, events_lost) = (Family::default(), Family::default(), Counter::default());
        let duration = Histogram::new(exponential_buckets(0.001, 4.0, 9));
        registry.register("reconciliations", "Passes, by kind and outcome", passes.clone());
        registry.register("reconciliation_seconds", "How long a pass takes", duration.clone());
        registry.register("writes", "Requests that change an object, by kind and verb", writes.clone());
        registry.register("events_lost", "Events that could not be published", events_lost.clone());
        Self {
            registry,
            passes,
            writes,
            duration,
            synced,
            waiting,
            in_wave,
            halted,
            leader,
            connected,
            profile_valid,
            events_lost,
        }
    }

    pub fn passed(&self, kind: WatchedKind, outcome: &'static str, took: Duration) {
        self.passes.get_or_create(&[("kind", kind.name()), ("outcome", outcome)]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    pub fn wrote(&self, kind: WatchedKind, verb: &'static str) {
        self.writes.get_or_create(&[("kind", kind.name()), ("verb", verb)]).inc();
    }

    pub fn rollout(&self, plan: &WavePlan<ObjectKey>) {
        let count = |standings: [Standing; 2]| standings.map(|standing| plan.count(standing) as i64).iter().sum();
        self.waiting.set(count([Standing::Waiting, Standing::WaitingForLast]));
        self.in_wave.set(count([Standing::InWave, Standing::Failed]));
        self.halted.set((plan.count(Standing::Failed) > 0).into());
    }

    /// Afterwards, what only a leader knows is zero.
    pub fn while_synced(&self) -> impl Drop {
        struct Reset([Gauge; 4]);
        impl Drop for Reset {
            fn drop(&mut self) {
                for gauge in &self.0 {
                    gauge.set(0);
                }
            }
        }
        self.synced.set(1);
        Reset([&self.synced, &self.waiting, &self.in_wave, &self.halted].map(Gauge::clone))
    }

    /// A replica that stands by is ready too, or a rolling update would never end.
    pub fn is_ready(&self) -> bool {
        self.connected.get() == 1 && self.synced.get() == self.leader.get()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).map_or_else(|_| String::new(), |()| text)
    }
}
