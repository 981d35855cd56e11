//! Scheduled and manual agents.

use plimsoll_tests::eventually;
use serde_json::{Value, json};

use crate::stage::{Space, Stage, text};

/// Waits until a request's Job has been let go and is in the history, and gives its name.
pub fn started(space: &Space<'_>, agent: &str, request: &str) -> String {
    let agent = space.until("Agent", agent, &format!("runs {request}"), |agent| {
        let Value::Object(run) = &agent["status"]["lastRun"] else { return false };
        run["request"] == request && run["job"] == agent["status"]["executionHistory"][0]["job"]
    });
    text(&agent["status"]["lastRun"]["job"]).into()
}

/// Puts a Job's pods in `phase` until the history says the same of it, and gives the Agent's status.
fn bring(space: &Space<'_>, agent: &str, job: &str, phase: &str) -> Value {
    let mut agent = space.until("Agent", agent, &format!("has {job} {phase}"), |agent| {
        space.set_pods(&format!("job-name={job}"), phase);
        agent["status"]["executionHistory"]
            .as_array()
            .unwrap()
            .iter()
            .any(|run| run["job"] == job && run["phase"] == phase)
    });
    agent["status"].take()
}

pub fn a_schedule_fills_the_history(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("ticker", json!({"role": "r", "executionMode": "scheduled", "schedule": "* * * * *"}));
    let agent = space.until("Agent", "ticker", "has run", |agent| agent["status"]["lastExecutionTime"].is_string());
    let job = space.get("Job", text(&agent["status"]["executionHistory"][0]["job"]));
    assert_eq!(job["metadata"]["ownerReferences"][0]["kind"], "CronJob");
    assert_eq!(agent["status"]["lastExecutionTime"], job["metadata"]["creationTimestamp"]);
    bring(&space, "ticker", text(&job["metadata"]["name"]), "Succeeded");
    space.event("ticker", "RunSucceeded");
}

pub fn each_request_is_one_run(stage: &Stage) {
    let space = stage.within("agents");
    let run = |request: &str| {
        space.ask_for_run("errand", request);
        started(&space, "errand", request)
    };
    let idle = space.deploy("errand", json!({"role": "r", "executionMode": "manual"}));
    assert_eq!(idle["status"]["phase"], "Pending");

    let first = run("a");
    assert_eq!(bring(&space, "errand", &first, "Running")["phase"], "Running");
    let status = bring(&space, "errand", &first, "Succeeded");
    assert_eq!(status["phase"], "Succeeded");
    assert!(status["executionHistory"][0]["completionTime"].is_string());

    let second = run("b");
    space.patch("Job", &second, json!({"spec": {"backoffLimit": 0}}));
    let status = bring(&space, "errand", &second, "Failed");
    assert_eq!([&status["phase"], &status["executionHistory"][0]["reason"]], ["Failed", "BackoffLimitExceeded"]);
    space.event("errand", "RunFailed");

    // An older value is a new request, and a Job that is deleted is not made again.
    let third = run("a");
    assert_ne!(third, first);
    space.delete("Job", &third);
    space.until("Agent", "errand", "has lost sight of its run", |agent| agent["status"]["phase"] == "Unknown");
    assert_eq!(space.list("Job", "app=errand").len(), 2);

    let latest: Vec<_> = (0..9).map(|request| run(&request.to_string())).collect();
    let history = space.get("Agent", "errand")["status"]["executionHistory"].take();
    let remembered: Vec<_> = history.as_array().unwrap().iter().map(|run| text(&run["job"])).collect();
    assert_eq!(remembered, latest.iter().rev().chain([&third]).collect::<Vec<_>>());
    eventually("the forgotten Jobs have gone", || (space.list("Job", "app=errand").len() == 9).then_some(()));
}
