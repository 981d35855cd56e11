//! Whether a caller could reach an agent, in every state that its Service and its pods have been stored in.

use std::collections::BTreeMap;
use std::process::Command;

use plimsoll_tests::{Daemon, eventually};
use serde_json::Value;

use crate::stage::{Space, condition, name, text};

const END: &str = "example.com/end";

pub struct Traffic<'a> {
    space: &'a Space<'a>,
    app: &'a str,
    watches: [Daemon; 2],
}

impl<'a> Traffic<'a> {
    /// Returns once the agent is seen to be reachable.
    pub fn watch(space: &'a Space<'a>, app: &'a str) -> Self {
        let selectors = [("Service", "fieldSelector=metadata.name"), ("Pod", "labelSelector=app")];
        let watches = selectors.map(|(kind, selector)| {
            let mut kubectl = Command::new("kubectl");
            kubectl.env("KUBECONFIG", space.cluster.kubeconfig("admin"));
            // With no version, the server waits for its cache to catch up, and may end the watch with an error instead.
            let watch = format!("{}?watch=1&resourceVersion=0&{selector}={app}", space.path(kind, ""));
            kubectl.args(["get", "--raw", &watch]);
            Daemon::start(&mut kubectl, &space.cluster.folder().join(format!("{app}-{kind}.log")))
        });
        let traffic = Self { space, app, watches };
        eventually(&format!("{app} can be reached"), || {
            traffic.moments().pop().filter(|(_, is_reachable)| *is_reachable)
        });
        traffic
    }

    #[track_caller]
    pub fn assert_unbroken(self) {
        let pod = self.space.list("Pod", &format!("app={}", self.app)).pop().expect("a pod");
        self.space.annotate("Pod", name(&pod), END, Some("now"));
        self.space.annotate("Service", self.app, END, Some("now"));
        eventually("the watches have caught up", || {
            self.watches.iter().all(|watch| watch.log().contains(END)).then_some(())
        });
        let mut since_start = self.moments().into_iter().skip_while(|(_, is_reachable)| !is_reachable);
        if let Some((event, _)) = since_start.find(|(_, is_reachable)| !is_reachable) {
            panic!("{} could not be reached after {event}", self.app);
        }
    }

    /// Each event, and whether the agent could be reached after it. There is one etcd, so versions give their order.
    fn moments(&self) -> Vec<(Value, bool)> {
        let logs = self.watches.each_ref().map(Daemon::log);
        let mut events: Vec<Value> =
            logs.iter().flat_map(|log| log.lines()).filter_map(|line| line.parse().ok()).collect();
        assert_eq!(events.iter().find(|event| event["type"] == "ERROR"), None, "a watch has failed");
        events.sort_by_key(|event| text(&event["object"]["metadata"]["resourceVersion"]).parse::<u64>().unwrap());
        let (mut stored, mut moments) = (BTreeMap::new(), Vec::new());
        for event in events {
            let uid = event["object"]["metadata"]["uid"].to_string();
            if event["type"] == "DELETED" {
                stored.remove(&uid);
            } else {
                stored.insert(uid, event["object"].clone());
            }
            let all = |kind: &'static str| stored.values().filter(move |object| object["kind"] == kind);
            moments.push((event, all("Service").any(|service| all("Pod").any(|pod| reaches(service, pod)))));
        }
        moments
    }
}

fn reaches(service: &Value, pod: &Value) -> bool {
    let (target, port) = (&service["spec"]["ports"][0]["targetPort"], &pod["spec"]["containers"][0]["ports"][0]);
    service["spec"]["selector"].as_object().unwrap().iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
        && pod["metadata"]["deletionTimestamp"].is_null()
        && condition(pod, "Ready")["status"] == "True"
        && [&port["containerPort"], &port["name"]].contains(&target)
}
