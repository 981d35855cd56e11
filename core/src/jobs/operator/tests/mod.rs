//! Passes over a toy cluster. How a real API server takes the writes is tested end to end.

mod network;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::desired::set;
use super::*;
use crate::spec::Profile;
use crate::templates::NoHelm;

#[derive(Default)]
struct Toy {
    objects: Vec<Live>,
    profile: Profile,
    clock: u32,
    time: Clock,
    turn: Option<Turn>,
}

fn with_registry(profile: &str) -> Profile {
    Profile::parse(&format!("imageRegistry: registry.example\n{profile}")).unwrap()
}

impl View for Toy {
    fn get(&self, kind: WatchedKind, name: &str) -> Option<Live> {
        self.objects.iter().find(|live| live.kind == kind && live.name() == name).cloned()
    }

    fn about(&self, kind: WatchedKind, name: &str) -> Vec<Live> {
        self.objects.iter().filter(|live| live.reconciled_by() == Some((kind, name))).cloned().collect()
    }

    fn key_uses(&self, profile: &Profile) -> Vec<Arc<KeyUse>> {
        let agents = self.objects.iter().filter(|live| live.kind == WatchedKind::Agent);
        agents.filter_map(|agent| KeyUse::of(agent, profile)).map(Arc::new).collect()
    }
}

impl Toy {
    /// With a settled Agent named `a`.
    fn with(spec: Value) -> Self {
        let mut toy = Self { profile: with_registry(""), ..Self::default() };
        toy.put(WatchedKind::Agent, json!({"metadata": {"name": "a"}, "spec": spec}));
        toy.pass();
        toy
    }

    fn put(&mut self, kind: WatchedKind, mut json: Value) {
        self.clock += 1;
        self.time.now = self.now();
        let old = self.get(kind, json["metadata"]["name"].as_str().unwrap());
        let first = |pointer, new: String| old.as_ref().map_or(new, |old| old.text(pointer).into());
        set(&mut json, &["metadata", "uid"], first("/metadata/uid", format!("uid-{}", self.clock)));
        set(&mut json, &["metadata", "creationTimestamp"], first("/metadata/creationTimestamp", self.now()));
        set(&mut json, &["metadata", "namespace"], "agents");
        self.objects.retain(|live| Some(live) != old.as_ref());
        self.objects.push(Live::new(kind, json));
    }

    fn now(&self) -> String {
        format!("{:08}", self.clock)
    }

    fn patch(&mut self, kind: WatchedKind, name: &str, patch: Value) {
        fn merge(base: &mut Value, patch: Value) {
            match patch {
                Value::Object(patch) => patch.into_iter().for_each(|(key, value)| merge(&mut base[key], value)),
                other => *base = other,
            }
        }
        let mut json = self.get(kind, name).unwrap().json;
        merge(&mut json, patch);
        self.put(kind, json);
    }

    fn edit(&mut self, mut patch: Value) {
        if patch["spec"].is_object() {
            patch["metadata"]["generation"] = (self.agent().generation() + 1).into();
        }
        self.patch(WatchedKind::Agent, "a", patch);
    }

    fn agent(&self) -> Live {
        self.get(WatchedKind::Agent, "a").unwrap()
    }

    fn situation(&self) -> Situation<'_> {
        Situation {
            profile: Some(&self.profile),
            view: self,
            fetched: &[],
            forbidden: &[],
            turn: self.turn.as_ref().unwrap_or(&Turn::Wait),
            clock: &self.time,
        }
    }

    fn plan(&self) -> ReconcilePlan {
        plan(&self.agent(), desired_children(&self.agent(), Some(&self.profile), &NoHelm), self.situation())
    }

    fn report(&self, plan: &ReconcilePlan) -> StatusUpdate {
        report(&self.agent(), plan, self.situation())
    }

    fn perform(&mut self, Write { kind, name, action, .. }: Write) {
        match action {
            Action::Apply(mut object) => {
                let mut fields = json!({"f:metadata": {"f:labels": {}, "f:annotations": {}, "f:ownerReferences": {}}});
                fields["f:data"] = json!({});
                object["spec"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, _)| fields["f:spec"][format!("f:{key}")] = json!({}));
                object["metadata"]["managedFields"] =
                    json!([{"manager": MANAGER, "operation": "Apply", "fieldsV1": fields}]);
                self.put(kind, object);
            }
            Action::Patch(patch) | Action::Report(patch) => self.patch(kind, &name, patch),
            Action::Delete { uid, .. } => self.objects.retain(|live| live.uid() != uid),
        }
    }

    /// Gives the Events.
    fn pass(&mut self) -> Vec<String> {
        let plan = self.plan();
        let mut notices = Notice::of_writes(&plan.writes);
        plan.writes.iter().for_each(|write| self.perform(write.clone()));
        let report = self.report(&plan);
        if let Some(write) = report.write {
            self.perform(write);
            notices.extend(report.notices);
        }
        notices.iter().map(|notice| format!("{}: {}", notice.reason, notice.message)).collect()
    }

    fn state(&self) -> [String; 2] {
        let agent = self.agent();
        [agent.text("/status/phase"), agent.condition("Ready")["reason"].as_str().unwrap()].map(Into::into)
    }
}

#[test]
fn a_settled_agent_needs_no_write() {
    for spec in [
        json!({"role": "r"}),
        json!({"role": "r", "type": "stateful"}),
        json!({"role": "r", "executionMode": "manual"}),
    ] {
        let toy = Toy::with(spec);
        let plan = toy.plan();
        assert_eq!((toy.report(&plan).write, plan.writes, plan.blocker), (None, vec![], None));
    }
}

#[test]
fn an_agents_waiver_holds_in_the_cluster_too() {
    let mut toy = Toy { profile: with_registry("waivable: [config-secret]"), ..Toy::default() };
    let spec = json!({"role": "r", "config": {"SMTP_PASSWORD": "not-a-real-one"}});
    toy.put(WatchedKind::Agent, json!({"metadata": {"name": "a"}, "spec": spec}));
    toy.pass();
    assert_eq!(toy.get(WatchedKind::ConfigMap, "a-config"), None);

    let waiver = "config-secret=a test mailbox";
    toy.patch(WatchedKind::Agent, "a", json!({"metadata": {"annotations": {"plimsoll.dev/ignore": waiver}}}));
    toy.pass();
    assert_eq!(
        toy.get(WatchedKind::ConfigMap, "a-config").unwrap().text("/metadata/annotations/plimsoll.dev~1ignore"),
        waiver
    );
}

#[test]
fn a_config_change_is_rehearsed_and_reaches_the_workload() {
    let mut toy = Toy::with(json!({"role": "r"}));
    toy.edit(json!({"spec": {"logLevel": "DEBUG"}}));
    assert!(toy.plan().rehearse);
    assert_eq!(toy.pass(), ["Updated: ConfigMap `a-config`, Deployment `a`"]);
}

#[test]
fn the_old_workload_is_pruned_before_its_service() {
    let mut toy = Toy::with(json!({"role": "r"}));
    toy.edit(json!({"spec": {"executionMode": "manual"}}));
    assert_eq!(toy.pass()[..3], ["Updated: ConfigMap `a-config`", "Created: CronJob `a`", "Pruned: Deployment `a`"]);
    assert_eq!(toy.pass(), ["Pruned: Service `a`"]);
}

#[test]
fn nothing_is_inherited_from_an_earlier_agent_of_the_same_name() {
    let mut toy = Toy::with(json!({"role": "r"}));
    toy.objects.retain(|live| live.kind != WatchedKind::Agent);
    toy.put(WatchedKind::Agent, json!({"metadata": {"name": "a"}, "spec": {"role": "r"}}));
    let plan = toy.plan();
    assert_eq!((plan.writes, plan.blocker.unwrap().reason), (Vec::new(), "NameTaken"));
}

#[test]
fn a_blocker_is_told_once_and_only_a_failed_chart_is_retried() {
    let mut toy = Toy::with(json!({"role": "r"}));
    toy.edit(json!({"spec": {"type": "web"}}));
    assert!(!toy.plan().blocker.unwrap().is_transient);
    assert!(toy.pass()[0].starts_with("InvalidSpec: spec.type"));
    assert_eq!(toy.pass(), [""; 0]);

    toy.profile = with_registry("traits: {type: {web: {chart: {name: web}}}}");
    let blocker = toy.plan().blocker.unwrap();
    assert_eq!((blocker.reason, blocker.is_transient), ("ChartFailed", true));
}

#[test]
fn replicas_are_left_to_scalers_but_not_to_people() {
    for (manager, is_repaired) in [("kubectl", true), ("kube-controller-manager", true), ("keda", false)] {
        let mut toy = Toy::with(json!({"role": "r"}));
        let mut managers = toy.get(WatchedKind::Deployment, "a").unwrap().list("/metadata/managedFields").to_vec();
        managers[0]["fieldsV1"]["f:spec"]["f:replicas"].take();
        managers.push(json!({"manager": manager, "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}}));
        toy.patch(
            WatchedKind::Deployment,
            "a",
            json!({"metadata": {"managedFields": managers}, "spec": {"replicas": 7}}),
        );
        assert_eq!(toy.plan().writes.len(), usize::from(is_repaired), "{manager}");
    }
}

#[test]
fn ready_needs_the_whole_rollout() {
    let mut toy = Toy::with(json!({"role": "r", "replicas": 2}));
    for (observed, [replicas, updated, available], state) in [
        (1, [2, 2, 2], ["Running", "Progressing"]),
        (2, [2, 2, 0], ["Pending", "Progressing"]),
        (2, [2, 1, 2], ["Running", "Progressing"]),
        (2, [3, 2, 2], ["Running", "Progressing"]),
        (2, [2, 2, 2], ["Running", "RolledOut"]),
    ] {
        let status = json!({"observedGeneration": observed, "replicas": replicas, "updatedReplicas": updated, "availableReplicas": available});
        toy.patch(WatchedKind::Deployment, "a", json!({"metadata": {"generation": 2}, "status": status}));
        toy.pass();
        assert_eq!(toy.state(), state, "{status}");
    }
}

#[test]
fn a_run_is_let_go_once_even_if_its_job_is_lost_before_the_record() {
    let mut toy = Toy::with(json!({"role": "r", "executionMode": "manual"}));
    toy.edit(json!({"metadata": {"annotations": {"plimsoll.dev/run": "x"}}}));
    let create = toy.plan().writes.remove(0);
    toy.perform(create.clone());
    assert_eq!(toy.plan().writes, []);
    toy.objects.retain(|live| live.kind != WatchedKind::Job);

    let events: Vec<_> = (0..4).flat_map(|_| toy.pass()).collect();
    assert_eq!(events, [format!("RunStarted: Job `{}`", create.name)]);
    toy.objects.retain(|live| live.kind != WatchedKind::Job);
    assert_eq!(toy.pass(), [""; 0]);
    assert_eq!(toy.state(), ["Unknown", "HasRun"]);
}

#[test]
fn the_history_is_bounded_and_so_are_the_jobs() {
    let mut toy = Toy::with(json!({"role": "r", "executionMode": "manual"}));
    for request in 0..13 {
        toy.edit(json!({"metadata": {"annotations": {"plimsoll.dev/run": request.to_string()}}}));
        (0..2).for_each(|_| drop(toy.pass()));
        let job = toy.agent().text("/status/lastRun/job").to_owned();
        toy.patch(WatchedKind::Job, &job, json!({"status": {"conditions": [{"type": "Complete", "status": "True"}]}}));
        assert_eq!(toy.pass(), [format!("RunSucceeded: Job `{job}`")]);
    }
    assert_eq!(toy.agent().list("/status/executionHistory").len(), 10);
    assert_eq!(toy.objects.iter().filter(|live| live.kind == WatchedKind::Job).count(), 10);
}

#[test]
fn volumes_go_after_the_workload_and_only_on_request() {
    let by_profile = with_registry("traits: {type: {stateful: {storage: {whenDeleted: delete}}}}");
    for (profile, fate, is_deleted) in [
        (Profile::default(), None, false),
        (Profile::default(), Some("delete"), true),
        (by_profile.clone(), None, true),
        (by_profile, Some("keep"), false),
    ] {
        let mut toy =
            Toy { profile, ..Toy::with(json!({"role": "r", "type": "stateful", "storage": {"whenDeleted": fate}})) };
        toy.put(
            WatchedKind::PersistentVolumeClaim,
            json!({"metadata": {"name": "data-a-0", "labels": {CLAIMED_BY: "a"}}}),
        );
        toy.edit(json!({"metadata": {"deletionTimestamp": "now"}}));
        assert_eq!(toy.pass(), ["Stopping: StatefulSet `a`"]);
        assert_eq!(toy.agent().finalizers(), [FINALIZER]);
        toy.pass();
        assert_eq!(toy.get(WatchedKind::PersistentVolumeClaim, "data-a-0").is_none(), is_deleted);
        assert!(toy.agent().finalizers().is_empty());
    }
}

#[test]
fn a_missing_or_bad_profile_never_means_the_defaults() {
    let bad = json!({"data": {"plimsoll.yaml": "servicePort: many"}});
    for map in [None, Some(&json!({})), Some(&bad)] {
        assert_eq!(choose_profile(map, None).profile, None);
        let choice = choose_profile(map, Some("servicePort: 81"));
        assert_eq!((choice.profile.unwrap().0.service_port.first(), choice.complaint.is_some()), (81, true));
    }
}

#[test]
fn retries_slow_down_to_a_limit() {
    assert_eq!([1, 2, 5, 12, u32::MAX].map(retry_delay), [250, 500, 4000, 300_000, 300_000].map(Duration::from_millis));
}

#[test]
fn a_long_message_is_cut_to_fit_an_event() {
    let message = Blocker::new("Rejected", &"€".repeat(500), true).message;
    assert!(message.len() <= 1024 && message.ends_with("€…"));
}

#[test]
fn a_change_of_the_profile_waits_while_repairs_and_edits_do_not() {
    let mut toy = Toy::with(json!({"role": "r"}));
    toy.profile = with_registry("healthPath: /ready");
    toy.objects.retain(|live| live.kind != WatchedKind::Service);
    assert_eq!(toy.pass(), ["Created: Service `a`"]);
    assert_eq!(toy.report(&toy.plan()).standing, Standing::WaitingForLast);

    // A profile that refuses it for a while is no way around the wait.
    let good = std::mem::replace(&mut toy.profile, with_registry("allowedRegistries: [other.example]"));
    assert!(toy.pass()[0].starts_with("RuleViolation"));
    toy.profile = good;
    assert_eq!(toy.pass(), [""; 0]);

    toy.edit(json!({"spec": {"replicas": 2}}));
    assert_eq!(toy.pass(), ["Updated: Deployment `a`"]);
}

#[test]
fn a_wave_fails_if_it_leaves_no_pod_or_is_paused() {
    let ready = json!({"status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}});
    for (profile, paused, standing) in [
        ("healthPath: /ready", "false", Standing::Current),
        ("healthPath: /ready", "true", Standing::Failed),
        ("defaults: {replicas: 0}", "false", Standing::Failed),
        ("defaults: {executionMode: manual}", "false", Standing::Failed),
    ] {
        let mut toy = Toy::with(json!({"role": "r"}));
        toy.profile = with_registry(profile);
        toy.edit(json!({"status": {"waveStartTime": "1"}}));
        toy.pass();
        if profile.starts_with("health") {
            toy.patch(WatchedKind::Deployment, "a", ready.clone());
        }
        toy.edit(json!({"metadata": {"annotations": {PAUSED: paused}}}));
        assert_eq!(toy.report(&toy.plan()).standing, standing, "{profile}");
    }
}

impl Toy {
    fn set_available(&mut self, available: u8) -> Standing {
        let status = json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": available});
        self.patch(WatchedKind::Deployment, "a", json!({"status": status}));
        self.pass();
        self.report(&self.plan()).standing
    }

    /// With an Agent that has just been changed in a wave.
    fn in_wave() -> Self {
        let mut toy = Self::with(json!({"role": "r"}));
        toy.set_available(1);
        (toy.profile, toy.turn) = (with_registry("healthPath: /ready"), Some(Turn::Wave));
        (0..2).for_each(|_| drop(toy.pass()));
        toy.turn = None;
        toy
    }
}

#[test]
fn pods_that_die_soon_after_their_wave_hold_up_the_next_and_get_the_revert_at_once() {
    let mut toy = Toy::in_wave();
    assert_eq!([1, 0].map(|available| toy.set_available(available)), [Standing::Current, Standing::InWave]);
    toy.profile = with_registry("");
    assert_eq!(toy.pass(), ["Updated: Deployment `a`"]);

    assert_eq!(toy.set_available(1), Standing::Current);
    toy.time.overdue = "9".into();
    assert_eq!(toy.set_available(0), Standing::Current, "much later, the change is not the cause");
}

#[test]
fn a_revert_ends_the_halt_of_an_agent_that_was_scaled_down() {
    let mut toy = Toy::in_wave();
    toy.edit(json!({"spec": {"replicas": 0}}));
    toy.pass();
    assert_eq!(toy.report(&toy.plan()).standing, Standing::Failed);
    toy.profile = with_registry("");
    toy.pass();
    assert_eq!(toy.report(&toy.plan()).standing, Standing::Current);
}

#[test]
fn a_change_that_was_refused_in_its_turn_does_not_queue_again() {
    let mut toy = Toy::with(json!({"role": "r"}));
    (toy.profile, toy.turn) = (with_registry("healthPath: /ready"), Some(Turn::Last));
    let refused = |toy: &Toy| ReconcilePlan {
        blocker: Some(Blocker::failed(&toy.plan().writes[0], Some(403), "no")),
        ..toy.plan()
    };
    toy.perform(toy.report(&refused(&toy)).write.unwrap());
    toy.turn = None;
    let report = toy.report(&refused(&toy));
    assert_eq!((report.write, report.standing), (None, Standing::Current));
}

#[test]
fn an_autoscaled_agent_keeps_its_count_through_a_change_of_type() {
    let mut toy = Toy::with(json!({"role": "r", "autoscale": {"max": 9}}));
    toy.patch(WatchedKind::Deployment, "a", json!({"spec": {"replicas": 6}}));
    toy.edit(json!({"spec": {"type": "stateful"}}));
    toy.pass();
    assert_eq!(toy.get(WatchedKind::StatefulSet, "a").unwrap().number("/spec/replicas"), 6);
}

#[test]
fn a_key_on_trial_makes_way_for_a_held_agent_but_not_for_ever() {
    let profile = with_registry("defaults: {secrets: {NEW: typo}}");
    let agent = |name: &str, wave: &str| {
        let conditions = [("Ready", "Progressing"), ("RollingOut", wave)].map(|(name, reason)| {
            json!({"type": name, "status": "", "reason": reason, "message": "", "observedGeneration": 0, "lastTransitionTime": "2"})
        });
        let (spec, status) = (
            json!({"role": "r", "secrets": {"OLD": "good"}}),
            json!({"secretKeys": ["good"], "conditions": conditions}),
        );
        Live::new(WatchedKind::Agent, json!({"metadata": {"name": name}, "spec": spec, "status": status}))
    };
    let keys = |overdue: &str| {
        let clock = Clock { overdue: overdue.into(), ..Clock::default() };
        let agents = [agent("a", "WaveFailed"), agent("b", "Halted")];
        let uses = agents.map(|agent| Arc::new(KeyUse::of(&agent, &profile).unwrap()));
        Vec::from_iter(keys::KeyChoice::among(&uses, &clock, &|_| true).keys)
    };
    assert_eq!(keys("1"), ["good"]);
    assert_eq!(keys("3"), ["good", "typo"]);
}

#[test]
fn a_profile_with_no_registry_leaves_a_running_agent_alone() {
    let mut toy = Toy::with(json!({"role": "r"}));
    (toy.profile, toy.turn) = (Profile::default(), Some(Turn::Wave));
    let plan = toy.plan();
    let blocker = plan.blocker.unwrap();
    assert_eq!((plan.writes, blocker.reason), (vec![], "NoRegistry"));
    assert!(blocker.message.contains("`imageRegistry`"), "{}", blocker.message);

    toy.edit(json!({"spec": {"image": "registry.example/a:2"}}));
    assert_eq!(toy.plan().blocker, None);
}
