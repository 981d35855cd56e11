//! Runs of scheduled and manual agents: starting one, and remembering them.
//!
//! A manual run takes three writes, so that it happens once wherever the operator is stopped. Its Job is made suspended,
//! under a name that follows from the request. The status then records the request. Only then is the Job let go.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::desired::{adopt, set};
use super::status::{Phase, Status};
use super::{Live, WatchedKind, Write};
use crate::syntax::digest;

/// On a manual Agent: each new value starts one run.
pub(super) const REQUEST: &str = "plimsoll.dev/run";
/// On a Job that waits for its request to be recorded.
pub(super) const HELD: &str = "plimsoll.dev/held";
pub(super) const MAX_HISTORY: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(super) struct ManualRun {
    /// The value of the annotation `plimsoll.dev/run`.
    pub request: String,
    /// The Job that was made for it.
    pub job: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(super) struct Execution {
    /// The Job's name.
    pub job: String,
    /// `Unknown` if the Job was deleted before it was seen to end.
    pub phase: Phase,
    /// When the Job was made.
    pub start_time: String,
    /// When it succeeded or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Execution {
    fn of(job: &Live) -> Self {
        let end = |name| Some(job.condition(name)).filter(|condition| condition["status"] == "True");
        let text = |condition: Option<&Value>, key: &str| Some(condition?[key].as_str()?.to_owned());
        let (complete, failed) = (end("Complete"), end("Failed"));
        let phase = match (complete, failed) {
            (Some(_), _) => Phase::Succeeded,
            (_, Some(_)) => Phase::Failed,
            _ if job.number("/status/ready") > 0 => Phase::Running,
            _ => Phase::Pending,
        };
        Self {
            job: job.name().into(),
            phase,
            start_time: job.text("/metadata/creationTimestamp").into(),
            completion_time: text(complete.or(failed), "lastTransitionTime"),
            reason: text(failed, "reason"),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }
}

/// The request that the status does not record yet.
fn requested(owner: &Live) -> Option<ManualRun> {
    let request = owner.annotation(REQUEST)?;
    let last = Status::of(owner).last_run;
    if request.is_empty() || last.as_ref().is_some_and(|last| last.request == request) {
        return None;
    }
    // With the previous Job in it, the name is new also when an older value comes back.
    let id = digest(&json!([request, owner.uid(), last.map(|last| last.job)]).to_string());
    Some(ManualRun { request: request.into(), job: format!("{}-{}", owner.name(), &id[..10]) })
}

/// The request whose Job has been made, and which is to be recorded.
pub(super) fn accepted(owner: &Live, related: &[Live]) -> Option<ManualRun> {
    requested(owner).filter(|run| jobs(owner, related).any(|job| job.name() == run.job))
}

pub(super) fn start(owner: &Live, desired: &[Value], related: &[Live]) -> Option<Write> {
    let run = requested(owner).filter(|_| accepted(owner, related).is_none())?;
    let is_own = |object: &&Value| {
        WatchedKind::of(object) == Some(WatchedKind::CronJob) && object["metadata"]["name"] == owner.name()
    };
    // The mode may come from an environment or the profile. A manual agent is one whose CronJob never runs by itself.
    let cron_job = &desired.iter().find(is_own)?["spec"];
    let mut job = (cron_job["suspend"] == true).then(|| cron_job["jobTemplate"].clone())?;
    set(&mut job, &["apiVersion"], WatchedKind::Job.api_version());
    set(&mut job, &["kind"], WatchedKind::Job.name());
    set(&mut job, &["metadata", "name"], run.job);
    set(&mut job, &["metadata", "annotations", HELD], "true");
    set(&mut job, &["spec", "suspend"], true);
    adopt(&mut job, owner);
    Some(Write::apply(WatchedKind::Job, job, None))
}

/// Lets the recorded run go. Deletes Jobs whose request was withdrawn, and ended ones that have left the history.
pub(super) fn tend(owner: &Live, related: &[Live]) -> Vec<Write> {
    let (status, requested) = (Status::of(owner), requested(owner));
    let is_for = |job: &Live, run: &Option<ManualRun>| run.as_ref().is_some_and(|run| run.job == job.name());
    let write = |job: &Live| {
        if job.annotation(HELD).is_none() {
            let execution = Execution::of(job);
            (execution.has_ended() && is_forgotten(&execution, &status.execution_history)).then(|| Write::delete(job))
        } else if is_for(job, &status.last_run) {
            let release = json!({"metadata": {"annotations": {HELD: null}}, "spec": {"suspend": false}});
            Some(Write::patch(job, release).because("RunStarted"))
        } else {
            (!is_for(job, &requested)).then(|| Write::delete(job))
        }
    };
    jobs(owner, related).filter(|job| job.is_owned_by(owner) && !job.is_deleting()).filter_map(write).collect()
}

/// `history`, brought up to date with the Jobs that there are. Newest first.
pub(super) fn history(mut history: Vec<Execution>, owner: &Live, related: &[Live]) -> Vec<Execution> {
    for execution in history.iter_mut().filter(|execution| !execution.has_ended()) {
        execution.phase = Phase::Unknown;
    }
    for execution in jobs(owner, related).filter(|job| job.annotation(HELD).is_none()).map(Execution::of) {
        if let Some(known) = history.iter_mut().find(|known| known.job == execution.job) {
            *known = execution;
        } else if !is_forgotten(&execution, &history) {
            history.insert(history.partition_point(|known| known.start_time > execution.start_time), execution);
        }
    }
    history.truncate(MAX_HISTORY);
    history
}

fn is_forgotten(execution: &Execution, history: &[Execution]) -> bool {
    history.get(MAX_HISTORY - 1).is_some_and(|oldest| execution.start_time <= oldest.start_time)
        && history.iter().all(|known| known.job != execution.job)
}

/// The Agent's own Jobs, and those of its CronJob.
fn jobs<'a>(owner: &'a Live, related: &'a [Live]) -> impl Iterator<Item = &'a Live> {
    let schedule = related.iter().find(|live| live.kind == WatchedKind::CronJob && live.is_owned_by(owner));
    related.iter().filter(move |live| {
        live.kind == WatchedKind::Job
            && (live.is_owned_by(owner) || schedule.is_some_and(|schedule| live.is_owned_by(schedule)))
    })
}
