//! A container ends by itself, or its program cannot be started.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::cite_condition;
use crate::jobs::doctor::pod::ContainerView;
use crate::jobs::doctor::words::{Meaning, meaning_of};
use crate::jobs::doctor::{CauseId, Diagnosis};

const MEANINGS: &[Meaning] = &[
    Meaning {
        signs: &["exec format error"],
        explanation: "cannot start, since its image is built for another architecture",
        advice: "build the image for the nodes' platform",
    },
    Meaning {
        signs: &["not found in $PATH", ": exec: \"", "no command specified"],
        explanation: "cannot start, since its program is not in the image or may not be run",
        advice: "correct `command`, or the image's entry point",
    },
    Meaning {
        signs: &["error mounting \""],
        explanation: "cannot start, since the runtime cannot mount one of its volumes",
        advice: "correct the `mountPath` or `subPath` that the message names",
    },
    Meaning {
        signs: &["Read-only file system"],
        explanation: "writes to a file system that is read-only",
        advice: "mount an `emptyDir` where it writes",
    },
];

pub(super) fn check<'t>(_: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    let is_unstarted = matches!(container.waiting_reason(), "RunContainerError" | "CreateContainerError");
    let end = container.failure();
    let message = end.map(|end| end.get("message").text()).or(is_unstarted.then(|| container.waiting_message()))?;
    // The exit code of a container that never started is the runtime's own.
    let code = end.filter(|end| end.get("reason").text() != "StartError").and_then(|end| end.get("exitCode").int());
    let (what, advice) = match (meaning_of(message, MEANINGS), code) {
        (Some(meaning), _) => (meaning.explanation.into(), meaning.advice),
        (_, None) => ("cannot be started by the runtime".into(), "fix the error in the message"),
        (_, Some(0)) => {
            ("ends with no error, though it should keep running".into(), "have it serve, or run it as a Job")
        }
        (_, Some(126 | 127)) => (MEANINGS[1].explanation.into(), MEANINGS[1].advice),
        (_, Some(code)) => (format!("exits with code {code}"), "read why in its log, which plimsoll does not read"),
    };
    let diagnosis = Diagnosis::new(CauseId::Crash, format!("{} {what}", container.title()), advice);
    Some(match end {
        Some(end) => diagnosis.run(container.logs()).citing(container.cite_end(end)),
        None => diagnosis.citing(container.cite_waiting()),
    })
}

/// A Job whose containers restart in place deletes its pod when it gives up.
pub(super) fn check_run(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let failed = case
        .failed_run()
        .filter(|it| matches!(it.get("reason").text(), "BackoffLimitExceeded" | "PodFailurePolicy"))?;
    let job = case.maker?;
    let advice = "run it again with `restartPolicy: Never`, which keeps a failed pod and its log";
    let diagnosis =
        Diagnosis::new(CauseId::Crash, "its pods failed until the Job gave up, and none is left to say why", advice);
    Some(diagnosis.seen_as(format!("Job {} failed", job.name)).citing(cite_condition(job, failed)))
}
