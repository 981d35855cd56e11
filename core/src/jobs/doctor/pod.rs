//! A pod and its containers, each with its status and its events.

use super::cluster::{ClusterView, EventView, condition, created};
use super::time::{self, MINUTE};
use super::words::{kubectl, quoted};
use crate::model::Object;
use crate::syntax::{Node, count};

/// For how long a pod may show no fault and not be ready.
pub(super) const PATIENCE: i64 = 5 * MINUTE;
/// A container that has run for this long is out of its crash loop, by the kubelet's own measure.
const RECOVERY: i64 = 10 * MINUTE;

#[derive(Clone, Copy)]
pub(super) struct PodView<'t> {
    pub object: &'t Object<'t>,
    pub name: &'t str,
    pub spec: Node<'t>,
    pub status: Node<'t>,
    /// Newest first.
    pub events: &'t [EventView<'t>],
    pub now: i64,
}

#[derive(Clone, Copy)]
pub(super) struct ContainerView<'t> {
    pub pod: PodView<'t>,
    pub name: &'t str,
    pub spec: Node<'t>,
    pub status: Node<'t>,
    /// It runs to its end before the others start, unlike a sidecar.
    pub is_init: bool,
}

impl<'t> PodView<'t> {
    pub fn of(object: &'t Object<'t>, cluster: &'t ClusterView<'t>) -> Self {
        let (spec, status) = (object.root.get("spec"), object.root.get("status"));
        Self { object, name: object.name, spec, status, events: cluster.events(object), now: cluster.now }
    }

    pub fn phase(&self) -> &'t str {
        self.status.get("phase").text_or("Pending")
    }

    pub fn is_ready(&self) -> bool {
        condition(self.object, "Ready", "True").is_some()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase(), "Succeeded" | "Failed")
    }

    /// Seconds since it was last ready, or else since it was made.
    pub fn unready_for(&self) -> i64 {
        // A pod that has no node has no condition `Ready`.
        let unmet = ["Ready", "PodScheduled"].into_iter().find_map(|kind| condition(self.object, kind, "False"));
        let changed = unmet.and_then(|it| time::of(it.get("lastTransitionTime")));
        self.now - changed.or_else(|| time::of(self.status.get("startTime"))).unwrap_or_else(|| created(self.object))
    }

    /// In its first moments, a Secret may still be on its way and a claim unbound.
    pub fn is_new(&self) -> bool {
        self.unready_for() < MINUTE / 2
    }

    /// A new node's drivers and network plugin may come up after its first pods.
    pub fn is_settling(&self) -> bool {
        self.unready_for() < 2 * MINUTE
    }

    /// Init containers first.
    pub fn containers(self) -> impl Iterator<Item = ContainerView<'t>> {
        let lists = [("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")];
        lists.into_iter().flat_map(move |(specs, statuses)| {
            let statuses = self.status.get(statuses);
            self.spec.get(specs).items().map(move |spec| ContainerView {
                pod: self,
                name: spec.name(),
                spec,
                status: statuses.named(spec.name()).unwrap_or(statuses.get("none")),
                is_init: specs == "initContainers" && spec.get("restartPolicy").text() != "Always",
            })
        })
    }

    /// The latest event with one of these reasons.
    pub fn event(&self, reasons: &[&str]) -> Option<EventView<'t>> {
        self.events.iter().copied().find(|event| reasons.contains(&event.reason))
    }

    /// In a few words, much as `kubectl get pods` has it.
    pub fn state(&self) -> String {
        let mut waiting = self.containers().map(|it| it.waiting_reason());
        let reason = waiting.find(|reason| !matches!(*reason, "" | "PodInitializing"));
        let state = match self.phase() {
            "Running" if self.is_ready() => "ready",
            "Running" => reason.unwrap_or("running, and not ready"),
            phase => self.status.get("reason").text_or(reason.unwrap_or(phase)),
        };
        let restarts = self.containers().fold(0_usize, |sum, it| sum.saturating_add(it.restarts()));
        if restarts == 0 { quoted(state) } else { format!("{}, after {}", quoted(state), count(restarts, "restart")) }
    }

    pub fn symptom(&self) -> String {
        format!("pod {} is {}", self.name, self.state())
    }

    pub fn kubectl(&self, verb: &str) -> String {
        kubectl(self.object.namespace, verb, &[self.name])
    }
}

impl<'t> ContainerView<'t> {
    pub fn is_ready(&self) -> bool {
        self.status.get("ready").is_true()
    }

    pub fn waiting_reason(&self) -> &'t str {
        self.status.at("state.waiting.reason").text()
    }

    pub fn waiting_message(&self) -> &'t str {
        self.status.at("state.waiting.message").text()
    }

    pub fn restarts(&self) -> usize {
        self.status.get("restartCount").int().and_then(|it| it.try_into().ok()).unwrap_or(0)
    }

    /// Seconds since it started, if it is running.
    pub fn running_for(&self) -> Option<i64> {
        time::of(self.status.at("state.running.startedAt")).map(|start| self.pod.now - start)
    }

    pub fn has_run(&self) -> bool {
        ["state.running", "state.terminated", "lastState.terminated"].iter().any(|it| self.status.at(it).exists())
    }

    /// How it last ended, if that is a fault that still matters. One restart that it has got over is not.
    pub fn failure(&self) -> Option<Node<'t>> {
        if let Some(end) = self.status.at("state.terminated").present() {
            let may_end = self.is_init || self.pod.spec.get("restartPolicy").text_or("Always") != "Always";
            // A sidecar is stopped once the others have ended.
            let was_stopped = self.pod.has_ended() && self.spec.get("restartPolicy").text() == "Always";
            let is_fault = !was_stopped && (!may_end || end.get("exitCode").int() != Some(0));
            return is_fault.then_some(end);
        }
        let end = self.status.at("lastState.terminated").present()?;
        let matters = match self.running_for() {
            None => self.waiting_reason() == "CrashLoopBackOff",
            Some(seconds) if seconds >= RECOVERY => false,
            Some(_) if self.is_ready() => self.restarts() >= 3 && self.was_short_lived(end),
            Some(_) => self.restarts() >= 2 && self.was_short_lived(end) || end.get("reason").text() == "OOMKilled",
        };
        matters.then_some(end)
    }

    /// The count of restarts covers a pod's whole life, so only the length of the last run shows a loop.
    fn was_short_lived(&self, end: Node<'t>) -> bool {
        lifetime(end).is_none_or(|seconds| seconds < 3 * RECOVERY)
    }

    /// Its own events with this reason, and those that name no container. Newest first.
    pub fn events(&self, reason: &'static str) -> impl Iterator<Item = &'t EventView<'t>> + use<'t> {
        let name = self.name;
        self.pod.events.iter().filter(move |it| it.reason == reason && it.container.is_none_or(|own| own == name))
    }

    /// "container `x`" or "init container `x`".
    pub fn title(&self) -> String {
        format!("{}container `{}`", if self.is_init { "init " } else { "" }, self.name)
    }

    pub fn cite_waiting(&self) -> Option<String> {
        let (reason, message) = (quoted(self.waiting_reason()), quoted(self.waiting_message()));
        (!message.is_empty()).then(|| format!("{} waits with {reason}: {message}", self.title()))
    }

    pub fn cite_end(&self, end: Node<'t>) -> String {
        let (code, reason) = (end.get("exitCode").int().unwrap_or(0), quoted(end.get("reason").text_or("Error")));
        let mut said = format!("{} ended with exit code {code} ({reason})", self.title());
        said.extend(lifetime(end).map(|seconds| format!(" after {}", time::span(seconds))));
        said.extend(end.get("message").present().map(|message| format!(": {}", quoted(message.text()))));
        said
    }

    /// The command that shows what it wrote before it failed, or else what it writes now.
    pub fn logs(&self) -> String {
        let has_restarted = self.failure().is_some_and(|end| end.parent().key() == "lastState");
        let arguments = [self.pod.name, "-c", self.name, "--previous"];
        kubectl(self.pod.object.namespace, "logs", &arguments[..if has_restarted { 4 } else { 3 }])
    }
}

/// For how many seconds a container ran. One that never started has the start of 1970.
pub(super) fn lifetime(end: Node<'_>) -> Option<i64> {
    Some(time::of(end.get("finishedAt"))? - time::of(end.get("startedAt")).filter(|start| *start > 0)?)
}
