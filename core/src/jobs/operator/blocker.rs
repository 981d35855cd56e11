//! Why a spec is not in effect, and when to try again.

use std::time::Duration;

use serde_json::Value;

use super::{PAUSED, WatchedKind, Write};
use crate::syntax::{Cause, FieldErrors, Invalid};

/// Keeps a message within the 1 KiB that an Event's note may have.
const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    pub reason: &'static str,
    pub message: String,
    /// Whether it may pass without an edit of the spec or the profile.
    pub is_transient: bool,
}

impl Blocker {
    pub(super) fn new(reason: &'static str, message: &str, is_transient: bool) -> Self {
        Self { reason, message: shorten(message), is_transient }
    }

    pub(super) fn paused() -> Self {
        Self::new(
            "Paused",
            &format!("nothing is changed or repaired until the annotation `{PAUSED}` is removed"),
            false,
        )
    }

    pub(super) fn is_pause(&self) -> bool {
        self.reason == "Paused"
    }

    /// Whether something is wrong that somebody must mend, rather than under way or wanted.
    pub(super) fn is_fault(&self) -> bool {
        !["NoProfile", "Terminating", "WriteFailed", "Adopting", "AwaitingKey", "AwaitingLinks", "Paused"]
            .contains(&self.reason)
    }

    /// What speaks against a write, now that its dry run has given `outcome`.
    pub fn rehearsed(write: &Write, outcome: &Value) -> Option<Self> {
        write.keeps_template.as_ref().filter(|template| **template != outcome["spec"]["template"])?;
        let message = format!(
            "StatefulSet `{}` has or is to have one pod, which adopting would restart because its template or config would change; give both it and the Agent two replicas, \
             or first apply what `plimsoll render` prints",
            write.name
        );
        Some(Self::new("WouldRestart", &message, true))
    }

    pub(super) fn invalid(errors: FieldErrors) -> Self {
        let any = |test: fn(Cause) -> bool| errors.0.iter().any(|error| test(error.cause));
        let (reason, is_transient) = if any(|cause| cause == Cause::Helm) {
            // The chart's repository may only be down.
            ("ChartFailed", true)
        } else if any(|cause| cause.rule().is_some()) {
            ("RuleViolation", false)
        } else {
            ("InvalidSpec", false)
        };
        Self::new(reason, &Invalid::from(errors).to_string(), is_transient)
    }

    /// A write failed, with this HTTP status if the API server answered.
    pub fn failed(write: &Write, code: Option<u16>, message: &str) -> Self {
        let (kind, name) = (write.kind.name(), &write.name);
        let is_fixed = ["field is immutable", "updates to statefulset spec", "may not change once set"];
        let (reason, advice) = match code {
            Some(422) if is_fixed.iter().any(|words| message.contains(words)) => {
                let keeps_pods = write.kind == WatchedKind::StatefulSet;
                let how = if keeps_pods { " with `--cascade=orphan`, which keeps its pods and volumes" } else { "" };
                (
                    "ImmutableField",
                    format!("cannot be changed so; undo the change, or delete it{how}, to have it recreated"),
                )
            }
            Some(404) if let Some(provider) = write.kind.provider() => ("Rejected", format!("needs {provider}")),
            Some(400 | 403 | 413 | 422) => ("Rejected", "was refused".into()),
            _ => ("WriteFailed", "could not be written".into()),
        };
        // A refusal may be a quota's or a policy's, and those change without a word to the operator.
        Self::new(reason, &format!("{kind} `{name}` {advice}: {message}"), true)
    }
}

pub(super) fn shorten(message: &str) -> String {
    let kept = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    format!("{kept}{}", if kept.len() < message.len() { "…" } else { "" })
}

/// The pause after so many failed passes in a row: a quarter of a second, doubling up to five minutes.
pub fn retry_delay(failures: u32) -> Duration {
    (Duration::from_millis(250) * 2_u32.pow(failures.clamp(1, 16) - 1)).min(Duration::from_secs(300))
}
